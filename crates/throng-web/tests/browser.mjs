// A real browser on the built page, and the command's pictures to hold it to. scripts/test-web.sh sets the variables.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';
import { after } from 'node:test';
import { promisify } from 'node:util';

const { chromium } = createRequire(import.meta.url)('playwright-core');
const run = promisify(execFile);

export const { THRONG, THRONG_SITE: SITE, THRONG_SCRATCH: SCRATCH } = process.env;
export const SIZE = { width: 320, height: 192 };
export const STILL = 'time=0&antialias=off';
/** The tier that each back end has. */
export const BACKENDS = { webgpu: 'portable', webgl: 'downlevel' };
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.wasm': 'application/wasm' };

// The page is under /viewer/, and the files that tests write are under /data/.
const server = createServer((request, response) => {
  const path = decodeURIComponent(new URL(request.url, 'http://localhost').pathname).replace(/\/$/, '/index.html');
  const [, folder, ...rest] = path.split('/');
  try {
    const bytes = readFileSync(join(folder === 'viewer' ? SITE : SCRATCH, ...rest));
    response.writeHead(200, { 'Content-Type': TYPES[extname(path)] ?? 'application/octet-stream' }).end(bytes);
  } catch {
    response.writeHead(404).end();
  }
});
await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
export const ORIGIN = `http://127.0.0.1:${server.address().port}`;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    '--enable-unsafe-webgpu',
    '--enable-unsafe-swiftshader',
    '--enable-features=Vulkan',
    '--use-vulkan=swiftshader',
    '--use-angle=swiftshader',
    '--use-webgpu-adapter=swiftshader',
    // A software device takes longer over a frame than the browser would allow a real one.
    '--disable-gpu-watchdog',
  ],
});
after(async () => {
  await browser.close();
  server.close();
});

/** Opens a page for the length of a test, with all that it logs as errors in `errors`, and all that it asks for in `requests`. */
export async function visit(test, query, { script, path = '/viewer/', ...options } = {}) {
  const context = await browser.newContext({ viewport: SIZE, ...options });
  test.after(() => context.close());
  const page = Object.assign(await context.newPage(), { errors: [], requests: [] });
  page.setDefaultTimeout(600_000);
  // A browser logs what its graphics device refuses as a warning.
  const isRefusal = (line) => line.type() === 'warning' && /invalid|error/i.test(line.text());
  page.on('console', (line) => (line.type() === 'error' || isRefusal(line)) && page.errors.push(line.text()));
  page.on('pageerror', (error) => page.errors.push(String(error)));
  context.on('request', (request) => page.requests.push(`${request.method()} ${request.url()}`));
  if (script) await page.addInitScript(script);
  await page.goto(`${ORIGIN}${path}?${query}`);
  return page;
}

/** Waits for a condition in the page. It fails at once if the page shows a failure first, unless one is `expected`. */
export async function until(page, condition, expected = false) {
  const failure = "document.querySelector('#failure pre').textContent";
  await page.waitForFunction(`(${condition}) || (${!expected} && ${failure})`, undefined, { polling: 100 });
  assert.ok(await page.evaluate(`Boolean(${condition})`), `${await page.evaluate(failure)}\n${page.errors.join('\n')}`);
}

/** The report, once a scene of this title is on screen. */
export async function drawn(page, title = '', expected = false) {
  await until(page, `window.throng?.report && document.title.startsWith(${JSON.stringify(title)})`, expected);
  return page.evaluate('throng.report');
}

export async function failure(page) {
  await page.waitForSelector('#failure', { state: 'visible' });
  return page.textContent('#failure pre');
}

export function write(name, contents) {
  const path = join(SCRATCH, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
  return path;
}

export async function throng(...args) {
  // An error among the notes gives status 1, with a picture and a report all the same.
  const { stdout, stderr } = await run(THRONG, [...args, '--json'], { cwd: SCRATCH }).catch((error) => error);
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
}

/** Has the command draw the picture that `assertAlike` takes under this name, and returns its report. */
export function drawNatively(name, size, scene, ...switches) {
  return throng('render', scene, '-o', `${name}-native.png`, '--size', size, ...switches);
}

/** Checks the page's `picture` by `bench/compare.py`. */
export async function assertAlike(name, picture) {
  const [seen, native] = [write(`${name}-page.png`, picture), join(SCRATCH, `${name}-native.png`)];
  const { code, stdout } = await run('python3', ['bench/compare.py', native, seen]).catch((error) => error);
  console.log(`${name}: ${stdout.trim()}`);
  assert.equal(code, undefined, `${seen} differs from ${native}: ${stdout}`);
}

/** Both of those, at the picture's size, and with one sample unless the `switches` say otherwise. */
export async function assertMatchesNative(name, picture, scene, ...switches) {
  const samples = switches.includes('--samples') ? [] : ['--samples', '1'];
  await drawNatively(name, `${picture.readUInt32BE(16)}x${picture.readUInt32BE(20)}`, scene, ...samples, ...switches);
  await assertAlike(name, picture);
}

/** The canvas as it is on screen, without the messages that lie over it. */
export function screenshot(page) {
  return page.locator('canvas').screenshot({ style: '#messages { display: none }' });
}

/** Drops files, given as their names and their contents, as a desktop does. */
export async function drop(page, files) {
  const listed = Object.entries(files).map(([name, contents]) => [name, [...Buffer.from(contents)]]);
  const dataTransfer = await page.evaluateHandle((all) => {
    const transfer = new globalThis.DataTransfer();
    all.forEach(([name, bytes]) => transfer.items.add(new File([Uint8Array.from(bytes)], name)));
    return transfer;
  }, listed);
  await page.dispatchEvent('canvas', 'drop', { dataTransfer });
}
