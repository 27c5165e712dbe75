// Gets the program, and has workers load scenes.

import { showProgress } from './messages.js';
import { WASM_BYTES } from './size.js';

/**
 * @typedef {object} Job
 * @property {string} name A gallery scene's, or a file's path: among `files`, or else from the site's root.
 * @property {boolean} isGallery
 * @property {number} [count]
 * @property {import('./dropped.js').Dropped} [files]
 */

/** @returns {Promise<WebAssembly.Module>} */
export async function downloadProgram() {
  const response = await fetch(new URL('throng_web_bg.wasm', import.meta.url));
  if (!response.ok || !response.body) throw new Error(`Throng could not be downloaded: the server answered ${response.status}`);
  let bytes = 0;
  const counter = new TransformStream({
    transform(chunk, output) {
      showProgress('Downloading Throng', (bytes += chunk.length) / WASM_BYTES);
      output.enqueue(chunk);
    },
  });
  // Not every server knows the type, without which a browser will not compile it as it comes.
  const headers = { 'Content-Type': 'application/wasm' };
  return WebAssembly.compileStreaming(new Response(response.body.pipeThrough(counter), { headers }));
}

/** @type {Worker | undefined} */
let worker;

/**
 * The packed scene. It never settles if another load is begun first.
 * @param {WebAssembly.Module} module
 * @param {Job} job
 * @returns {Promise<Uint8Array>}
 */
export function load(module, job) {
  worker?.terminate();
  const own = (worker = new Worker(new URL('worker.js', import.meta.url), { type: 'module' }));
  showProgress(`Loading ${job.name}`);
  own.postMessage({ ...job, module });
  return new Promise((resolve, reject) => {
    own.onerror = (event) => reject(new Error(`The loader stopped: ${event.message ?? 'it could not be downloaded'}`));
    own.onmessage = ({ data: { activity, share, packed, failure } }) => {
      if (own !== worker) return;
      if (activity) return showProgress(activity, share);
      own.terminate();
      if (packed) resolve(packed);
      else reject(new Error(failure));
    };
  });
}

/**
 * The path from the site's root of a URL on it.
 * @param {string} scene
 * @returns {string}
 */
export function pathOnSite(scene) {
  // A link takes any text, where `new URL` would throw.
  const url = Object.assign(document.createElement('a'), { href: scene });
  if (url.origin !== location.origin) throw new Error(`${scene}: a scene must be on the same site as this page`);
  // A `%` that starts no escape is part of the name.
  return decodeURIComponent(url.pathname.replace(/%(?![0-9a-f]{2})/gi, '%25'));
}
