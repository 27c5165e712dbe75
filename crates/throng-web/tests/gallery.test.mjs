// Each gallery scene, on each back end, against the command's picture on the same tier.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { assertAlike, BACKENDS, drawn, drawNatively, screenshot, SITE, SIZE, STILL, visit } from './browser.mjs';

const COUNTS = { forest: 400, meadow: 3000, boulders: 40, cubes: 2000, crowd: 60, battle: 200, sparks: 2000, lanterns: 20 };

test('the download is at most 4 MB compressed', () => {
  const bytes = readdirSync(SITE).reduce((sum, name) => sum + gzipSync(readFileSync(join(SITE, name))).length, 0);
  console.log(`${bytes} bytes with gzip`);
  assert.ok(bytes <= 4e6);
});

/** `switches` are the command's, and with `_` for `-` the page's too. */
function query(scene, backend, switches) {
  const named = Object.entries(switches).map(([name, value]) => `${name.replace('-', '_')}=${value}`);
  return [`scene=${scene}`, `count=${COUNTS[scene]}`, `backend=${backend}`, 'ui=off', STILL, ...named].join('&');
}

async function check(page, scene, backend, switches) {
  const name = [scene, backend, ...Object.values(switches)].join('-');
  const all = Object.entries({ count: COUNTS[scene], tier: BACKENDS[backend], ...switches });
  const size = `${SIZE.width}x${SIZE.height}`;
  // The command draws meanwhile, since each spends much of its time compiling on one core.
  const [native, report] = await Promise.all([
    drawNatively(name, size, scene, '--samples', '1', ...all.flatMap(([flag, value]) => [`--${flag}`, value])),
    drawn(page, scene),
  ]);
  await assertAlike(name, await screenshot(page));
  assert.deepEqual(page.errors, []);
  const facts = (it) => [it.tier, it.raster, it.instances, it.notes.filter((note) => note.severity === 'error')];
  assert.deepEqual(facts(report), facts(native));
}

// The browser's software device takes over a minute to light the sky's field round a landscape. THRONG_WEB_FULL=1 does that too.
const LIGHT = process.env.THRONG_WEB_FULL ? {} : { 'sky-occlusion': 'off' };

for (const backend of Object.keys(BACKENDS)) {
  test(`the gallery on ${backend}`, async (t) => {
    const [scenes, switches] = [Object.keys(COUNTS), backend === 'webgpu' ? LIGHT : {}];
    const page = await visit(t, query(scenes[0], backend, switches));
    for (const scene of scenes) {
      // One page keeps its pipelines.
      const address = `?${query(scene, backend, switches)}`;
      if (scene !== scenes[0]) await page.evaluate(`history.pushState(null, '', '${address}'); dispatchEvent(new Event('popstate'))`);
      await t.test(scene, () => check(page, scene, backend, switches));
    }
    const listed = await page.locator('#gallery option').evaluateAll((options) => options.map((it) => it.value));
    assert.deepEqual(listed.slice(1), scenes);
  });
}

test("the compute rasteriser and the sky's field on webgpu", async (t) => {
  const switches = { raster: 'compute' };
  await check(await visit(t, query('cubes', 'webgpu', switches)), 'cubes', 'webgpu', switches);
});

test('the compute rasteriser on webgpu, with levels and shadows', async (t) => {
  const switches = { raster: 'compute', ...LIGHT };
  await check(await visit(t, query('boulders', 'webgpu', switches)), 'boulders', 'webgpu', switches);
});
