// Each gallery scene, on each back end, against the command's picture on the same tier.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { assertMatchesNative, BACKENDS, drawn, screenshot, SITE, STILL, visit } from './browser.mjs';

const COUNTS = { forest: 400, meadow: 3000, boulders: 40, cubes: 2000, crowd: 60, battle: 200, sparks: 2000, lanterns: 20 };

test('the download is at most 4 MB compressed', () => {
  const bytes = readdirSync(SITE).reduce((sum, name) => sum + gzipSync(readFileSync(join(SITE, name))).length, 0);
  console.log(`${bytes} bytes with gzip`);
  assert.ok(bytes <= 4e6);
});

async function check(t, backend, scene, raster = 'auto') {
  const page = await visit(t, `scene=${scene}&count=${COUNTS[scene]}&backend=${backend}&raster=${raster}&ui=off&${STILL}`);
  const [report, picture] = [await drawn(page), await screenshot(page)];
  const names = await page.locator('#gallery option').evaluateAll((options) => options.map((it) => it.value));
  await page.close();
  assert.deepEqual(names.slice(1), Object.keys(COUNTS));
  assert.deepEqual(page.errors, []);
  const switches = ['--count', COUNTS[scene], '--tier', BACKENDS[backend], '--raster', raster];
  const native = await assertMatchesNative(`${scene}-${backend}-${raster}`, picture, scene, ...switches);
  const errors = ({ notes }) => notes.filter((note) => note.severity === 'error');
  const facts = (it) => [it.tier, it.raster, it.instances, errors(it)];
  assert.deepEqual(facts(report), facts(native));
}

for (const backend of Object.keys(BACKENDS)) {
  for (const scene of Object.keys(COUNTS)) test(`${scene} on ${backend}`, (t) => check(t, backend, scene));
}

test('the compute rasteriser on webgpu', (t) => check(t, 'webgpu', 'boulders', 'compute'));
