// Starts the viewer on the best device that the browser has.

import { element } from './messages.js';

/** @typedef {typeof import('./throng_web.js')} Program */
/** @typedef {(event: string, details: any) => void} Listener */

const NEITHER =
  'Throng needs WebGPU or WebGL2, and this browser offers neither. Use a current Chrome, Edge, Firefox or Safari, ' +
  'with graphics acceleration turned on.';

let instances = 0;

/**
 * A new instance, with memory of its own.
 * @param {WebAssembly.Module} module
 * @returns {Promise<Program>}
 */
export async function instantiate(module) {
  // A browser runs a script once for each address.
  const program = await import(`./throng_web.js${instances++ > 0 ? `?${instances}` : ''}`);
  await program.default({ module_or_path: module });
  return program;
}

/** Where Chrome emulates a phone, its count of device pixels ignores the pixel ratio. eframe works that out if there is none. */
async function dropWrongPixelCounts() {
  /** @type {ResizeObserverEntry} */
  const entry = await new Promise((resolve) => {
    new ResizeObserver(([first], observer) => {
      observer.disconnect();
      resolve(first);
    }).observe(document.body);
  });
  const counted = entry.devicePixelContentBoxSize?.[0].inlineSize;
  if (Math.abs(counted - entry.contentRect.width * devicePixelRatio) > 2) {
    Reflect.deleteProperty(ResizeObserverEntry.prototype, 'devicePixelContentBoxSize');
  }
}

/** @returns {Promise<boolean>} */
async function hasWebGpu() {
  const { gpu } = /** @type {{ gpu?: { requestAdapter(): Promise<unknown> } }} */ (navigator);
  return Boolean(await gpu?.requestAdapter().catch(() => null));
}

/**
 * @param {Program} program
 * @param {{ webgl: boolean, panel: boolean }} options And the rest that `View.start` reads.
 * @param {Listener} listener
 * @returns {Promise<import('./throng_web.js').View>}
 */
export async function startView(program, options, listener) {
  const start = async (/** @type {boolean} */ webgl, /** @type {string} */ label) => {
    // A canvas keeps the first kind of context that it gave.
    const canvas = document.createElement('canvas');
    element('canvas').replaceWith(canvas);
    canvas.addEventListener('webglcontextlost', () => listener('lost', ''));
    const view = await program.View.start(canvas, { ...options, webgl }, listener);
    element('#backend').textContent = label;
    canvas.focus();
    return view;
  };
  await dropWrongPixelCounts();
  let reason = 'as the address asks';
  if (!options.webgl) {
    const isOffered = await hasWebGpu();
    const view = isOffered && (await start(false, 'WebGPU').catch(() => undefined));
    if (view) return view;
    reason = isOffered ? 'since WebGPU did not start' : `since ${isSecureContext ? 'this browser has no WebGPU' : 'WebGPU needs HTTPS'}`;
  }
  return start(true, `WebGL2, ${reason}. It is slower.`).catch(() => {
    throw new Error(options.webgl ? 'This browser has no WebGL2. Take backend=webgl out of the address to try WebGPU.' : NEITHER);
  });
}
