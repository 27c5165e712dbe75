// What a visitor does: opens files, steers, shares, saves, and meets with trouble.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import {
  assertMatchesNative, BACKENDS, drawn, drop, failure, ORIGIN, SCRATCH, screenshot, SIZE, STILL, throng, until, visit, write,
} from './browser.mjs';

await throng('lod', 'boulder', '-o', 'park/models/rock.glb');
const ROCK = readFileSync(join(SCRATCH, 'park/models/rock.glb'));
const PARK = `
[camera]
position = [0, 2, 9]
target = [0, 0, 0]

[[batch]]
name = "rocks"
model = "models/rock.glb"
placements = "tables/röcks 100%.csv"
`;
const TABLE = 'x,y,z\n-3,0,0\n0,0,0\n3,0,0\n';
write('park/park.toml', PARK);
write('park/tables/röcks 100%.csv', TABLE);
write('bare.toml', '');
const SHOW_PARK = `scene=../data/park/park.toml&${STILL}`;
const SHOW_NOTHING = `scene=../data/bare.toml&${STILL}`;

/** A bumpy sheet with no levels, as an OBJ file whose material is in another. */
function sheet(side) {
  const corners = Array.from({ length: side * side }, (_, at) => [at % side, Math.floor(at / side)]);
  const vertices = corners.map(([x, y]) => `v ${x} ${y} ${2 * Math.sin(x / 5) * Math.cos(y / 7)}`);
  const faces = corners.flatMap(([x, y], at) => (Math.max(x, y) + 1 < side ? `f ${at + 1} ${at + 2} ${at + side + 2} ${at + side + 1}` : []));
  return ['mtllib sheet.mtl', 'usemtl red', ...vertices, ...faces].join('\n');
}

async function frames(page, count) {
  for (let frame = 0; frame < count; frame++) await page.evaluate('new Promise(requestAnimationFrame)');
}

const cameraOf = (page) => new URL(page.url()).searchParams.get('camera');

async function nextCamera(page, act) {
  const before = cameraOf(page);
  await act();
  await page.waitForURL(() => cameraOf(page) !== before);
  await frames(page, 4);
  await page.waitForTimeout(600);
  return cameraOf(page)?.split(',').map(Number);
}

const distance = (camera) => Math.hypot(...[0, 1, 2].map((axis) => camera[axis] - camera[axis + 3]));

for (const [backend, tier] of Object.entries(BACKENDS)) {
  test(`files that are dropped are drawn, or explained, on ${backend}`, async (t) => {
    const page = await visit(t, `${SHOW_NOTHING}&backend=${backend}&ui=off`);
    await drawn(page);
    page.requests.length = 0;

    await drop(page, { 'park.toml': PARK, 'rock.glb': ROCK, 'röcks 100%.csv': TABLE });
    assert.deepEqual((await drawn(page, 'park.toml')).notes, []);
    await assertMatchesNative(`park-${backend}`, await screenshot(page), 'park/park.toml', '--tier', tier);

    const name = '<img src=x onerror=alert(1)>.glb';
    await drop(page, { [name]: ROCK.subarray(0, ROCK.length / 2) });
    const message = await failure(page);
    assert.ok(message.startsWith(`${name}: `) && /cut short|truncated|ends/.test(message), message);
    assert.equal(await page.locator('img').count(), 0);
    assert.equal((await drawn(page, 'park.toml', true)).instances, 3);

    await drop(page, { 'rock.glb': ROCK, 'hill.tif': 'II*' });
    const { instances_per_level: levels, triangles_drawn: triangles } = await drawn(page, 'rock.glb');
    assert.ok(levels.length > 3 && levels.every((count) => count === 1) && triangles > 1000, `${levels}`);
    assert.match(await page.textContent('#notes'), /hill\.tif is not drawn/);

    await drop(page, { 'rows.csv': `${TABLE}9,0,0\n`, 'rock.glb': ROCK });
    assert.equal((await drawn(page, 'rows.csv')).instances_drawn, 4);
    await drop(page, { 'lacking.toml': PARK, 'rock.glb': ROCK });
    await drawn(page, 'lacking.toml');
    assert.match(await page.innerText('#notes li.error'), /röcks 100%\.csv: no such file/);

    assert.deepEqual(page.requests.filter((it) => !new RegExp(`^GET ${ORIGIN}/viewer/\\w+\\.js$`).test(it)), []);
    assert.deepEqual(page.errors, []);
  });

  test(`a lost device is told of and replaced, on ${backend}`, async (t) => {
    const script = `{
      const [{ requestDevice }, { getContext }] = [GPUAdapter.prototype, HTMLCanvasElement.prototype];
      GPUAdapter.prototype.requestDevice = async function (...all) {
        const device = await requestDevice.apply(this, all);
        window.lose = () => device.destroy();
        return device;
      };
      HTMLCanvasElement.prototype.getContext = function (kind, ...all) {
        const context = getContext.call(this, kind, ...all);
        if (kind === 'webgl2') window.lose = () => context.getExtension('WEBGL_lose_context').loseContext();
        return context;
      };
    }`;
    const page = await visit(t, `${SHOW_PARK}&backend=${backend}&ui=off`, { script });
    await drawn(page);
    await page.evaluate('lose()');
    assert.match(await failure(page), /device was lost/);
    await drawn(page, 'park.toml', true);
    await assertMatchesNative(`restored-${backend}`, await screenshot(page), 'park/park.toml', '--tier', tier);
  });

  test(`the library alone draws a picture on ${backend}`, async (t) => {
    write('example/index.html', '<link rel="icon" href="data:,">');
    const script = backend === 'webgl' && 'delete Navigator.prototype.gpu';
    const page = await visit(t, '', { path: '/data/example/', script });
    const draw = async ([bytes, { width, height }]) => {
      const program = await import('./browser.js');
      await program.default();
      return [...(await program.draw(Uint8Array.from(bytes), width, height))];
    };
    const picture = Buffer.from(await page.evaluate(draw, [[...ROCK], SIZE]));
    write('park/row.csv', 'x,y,z\n-2,0,0\n0,0,0\n2,0,0\n');
    write('park/row.toml', PARK.replace('9]', '6]').replace(/tables.*csv/, 'row.csv'));
    await assertMatchesNative(`library-${backend}`, picture, 'park/row.toml', '--samples', '8', '--tier', tier);
    assert.deepEqual(page.errors, []);
  });
}

test('levels are built while the page goes on drawing, and it shows how far they are', async (t) => {
  const page = await visit(t, 'scene=../data/bare.toml&backend=webgl');
  await drawn(page);
  await page.evaluate(`window.seen = [];
    new MutationObserver(() => seen.push([loading.innerText, document.querySelector('progress').position, throng.frames]))
      .observe(loading, { subtree: true, childList: true })`);
  const [obj, mtl] = [write('sheet.obj', sheet(120)), write('sheet.mtl', 'newmtl red\nKd 1 0 0\n')];
  await page.setInputFiles('#files', [obj, mtl]);
  const report = await drawn(page, 'sheet.obj');
  const during = (await page.evaluate('seen')).filter(([activity]) => activity.includes('Building levels'));
  assert.ok(during.at(-1)[1] === 1 && during.at(-1)[2] > during[0][2], JSON.stringify(during));
  // A model is shown with sky occlusion, which WebGL2 cannot give.
  assert.deepEqual([report.notes.map((note) => note.kind), await page.isVisible('#loading')], [['sky_occlusion'], false]);
  const native = await throng('lod', 'sheet.obj', '-o', 'sheet.glb');
  assert.equal(report.instances_per_level.length, native.levels.length + Number(Boolean(native.impostor)));
});

test('the mouse and keys steer and pick, the address keeps the view, and the picture can be saved', async (t) => {
  const page = await visit(t, `${SHOW_PARK}&backend=webgl&ui=off`);
  await drawn(page);
  await page.mouse.click(SIZE.width / 2, SIZE.height / 2 - 4);
  await until(page, 'throng.selected');
  assert.deepEqual(await page.evaluate('throng.selected'), { key: 'rocks', instance: 1 });
  await page.keyboard.press('Escape');
  await until(page, '!throng.selected');

  const turned = await nextCamera(page, async () => {
    await page.mouse.down();
    await page.mouse.move(SIZE.width / 2 + 80, SIZE.height / 2, { steps: 8 });
    await frames(page, 4);
    await page.mouse.up();
  });
  assert.ok(turned[0] < -1 && Math.abs(distance(turned) - Math.hypot(2, 9)) < 0.01, `${turned}`);
  write('park/turned.toml', PARK.replace('[0, 2, 9]', `[${turned.slice(0, 3)}]`));
  const shared = await visit(t, new URL(page.url()).search.slice(1).replace('ui=off', 'ui=on'));
  await drawn(shared);
  const [download] = await Promise.all([shared.waitForEvent('download'), shared.click('#save')]);
  assert.equal(download.suggestedFilename(), 'park.png');
  await assertMatchesNative('saved', readFileSync(await download.path()), 'park/turned.toml', '--tier', 'downlevel');
  await shared.close();

  assert.ok(distance(await nextCamera(page, () => page.mouse.wheel(0, -200))) < 0.9 * distance(turned));
  assert.equal(await nextCamera(page, () => page.keyboard.press('r')), undefined);
  assert.deepEqual(page.errors, []);
});

test('a phone gets every pixel, and steers by touch', async (t) => {
  const phone = { viewport: { width: 200, height: 340 }, deviceScaleFactor: 2.5, isMobile: true, hasTouch: true };
  const page = await visit(t, `${SHOW_PARK}&backend=webgl&ui=off`, phone);
  await drawn(page);
  assert.equal(await page.locator('canvas').getAttribute('width'), '500');
  await assertMatchesNative('phone', await screenshot(page), 'park/park.toml', '--tier', 'downlevel');
  await page.touchscreen.tap(100, 165);
  await until(page, 'throng.selected');
  const session = await page.context().newCDPSession(page);
  const swipe = async (...paths) => {
    for (const step of [0, 1, 2, 3]) {
      const touchPoints = paths.map(([x, by], id) => ({ id, x: x + (by * step) / 3, y: 250 }));
      await session.send('Input.dispatchTouchEvent', { type: step ? 'touchMove' : 'touchStart', touchPoints });
      await frames(page, 3);
    }
    await session.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  };
  const turned = await nextCamera(page, () => swipe([60, 90]));
  assert.ok(turned[0] < -1, `${turned}`);
  const pinched = await nextCamera(page, () => swipe([70, -30], [130, 30]));
  assert.ok(Math.abs(distance(pinched) / distance(turned) - 0.5) < 0.05, `${pinched}`);
  assert.deepEqual(page.errors, []);
});

test('a bad address is explained, and the page goes on working', async (t) => {
  for (const [query, expected] of [
    ['scene=../data/gone.glb', /gone\.glb: no such file/],
    ['scene=forrest', /forrest: no such file, nor a gallery scene \(forest, /],
    [`scene=${ORIGIN.replace('127.0.0.1', 'localhost')}/data/bare.toml`, /must be on the same site/],
    [`${SHOW_NOTHING}&count=many`, /count=many is not used/],
  ]) {
    const page = await visit(t, `${query}&backend=webgl`);
    assert.match(await failure(page), expected);
    await drop(page, { 'good.toml': '' });
    await drawn(page, 'good.toml');
    assert.deepEqual(page.requests.filter((it) => !it.startsWith(`GET ${ORIGIN}/`)), []);
    await page.close();
  }
});

test('with no WebGPU it takes WebGL2 and says so, and with neither it says what is needed', async (t) => {
  const script = 'delete Navigator.prototype.gpu;';
  const page = await visit(t, SHOW_NOTHING, { script });
  assert.equal((await drawn(page)).tier, 'downlevel');
  assert.match(await page.innerText('#backend'), /WebGL2, since this browser has no WebGPU/);
  await page.close();
  const bare = await visit(t, SHOW_NOTHING, { script: `${script} HTMLCanvasElement.prototype.getContext = () => null;` });
  assert.match(await failure(bare), /needs WebGPU or WebGL2/);
});
