// Loads one scene and builds its levels, off the page's thread. A worker may wait, so it reads files as they are asked for.

import { fileAt } from './dropped.js';
import { buildGallery, initSync, loadFile } from './throng_web.js';

/**
 * @param {string} path From the site's root.
 * @returns {Uint8Array | undefined}
 */
function download(path) {
  const request = new XMLHttpRequest();
  request.open('GET', location.origin + path.split('/').map(encodeURIComponent).join('/'), false);
  request.responseType = 'arraybuffer';
  try {
    request.send();
  } catch {
    throw new Error('it could not be downloaded');
  }
  // Some sites answer with their front page in place of what they lack.
  if (request.status === 404 || request.getResponseHeader('Content-Type')?.startsWith('text/html')) return undefined;
  if (request.status !== 200) throw new Error(`the server answered ${request.status} ${request.statusText}`);
  return new Uint8Array(request.response);
}

/**
 * @param {string} path
 * @param {import('./dropped.js').Dropped | undefined} files
 * @returns {Uint8Array | undefined}
 */
function read(path, files) {
  postMessage({ activity: `Reading ${path.split('/').at(-1)}` });
  if (!files) return path.startsWith('/') ? download(path) : undefined;
  const file = fileAt(files, path);
  return file && new Uint8Array(new FileReaderSync().readAsArrayBuffer(file));
}

let shownPercent = -1;

/** @param {number} share */
function advance(share) {
  if (shownPercent === Math.floor(100 * share)) return;
  shownPercent = Math.floor(100 * share);
  // A small model is built in one step.
  postMessage({ activity: 'Building levels', share: share > 0 ? share : undefined });
}

onmessage = (/** @type {MessageEvent<import('./loader.js').Job & { module: WebAssembly.Module }>} */ { data }) => {
  const { module, name, isGallery, count, files } = data;
  try {
    initSync({ module });
    const packed = isGallery ? buildGallery(name, count) : loadFile(name, (/** @type {string} */ it) => read(it, files), advance);
    postMessage({ packed }, { transfer: [packed.buffer] });
  } catch (error) {
    // A decoder's panic, or a want of memory, ends the worker and nothing else.
    const stopped = `${name}: it is damaged, or needs more memory than a page can have`;
    postMessage({ failure: error instanceof Error && error.name === 'Error' ? error.message : stopped });
  }
};
