// The page: what is shown, and what changes it.

import { readAddress, writeAddress } from './address.js';
import { instantiate, startView } from './device.js';
import { filesIn, sceneAmong } from './dropped.js';
import { downloadProgram, load, pathOnSite } from './loader.js';
import { element, showFailure, showNotes, showProgress } from './messages.js';

/** @typedef {import('./address.js').Place & { files?: import('./dropped.js').Dropped }} Wish A place, or files in place of its scene. */

// A scene that stops the viewer twice within this time is not tried again.
const RELAPSE_MS = 60_000;

/** For scripts. Each is unset until a frame of the scene is on screen. */
const throng = { report: undefined, frames: undefined, selected: undefined };
Object.assign(window, { throng });

const address = readAddress();
const gallery = /** @type {HTMLSelectElement} */ (element('#gallery'));
const chooser = /** @type {HTMLInputElement} */ (element('#files'));
element('#bar').hidden = !address.options.ui;

const downloaded = downloadProgram();
/** @type {import('./device.js').Program} */
let program;
/** @type {import('./throng_web.js').View | undefined} */
let view;
/** Settles when there is a view, or can be none. */
let started = start(true);
let lastStop = -Infinity;
/** @type {{ wish: Wish, name: string, notes: import('./messages.js').Note[] } | undefined} */
let shown;
/** Counts the calls of `open`, of which only the last may show its scene. */
let opened = 0;
let awaitsFrame = false;

/** @param {boolean} needsInstance */
async function start(needsInstance) {
  if (needsInstance) program = await instantiate(await downloaded);
  if (gallery.length === 1) gallery.append(...program.galleryNames().map((name) => new Option(name[0].toUpperCase() + name.slice(1), name)));
  const options = { ...address.options, panel: address.options.ui && Math.min(innerWidth, 1.5 * innerHeight) >= 700 };
  /** @type {typeof view} */
  let own = undefined;
  // The viewer tells of things in the middle of a frame, when it cannot be called.
  own = view = await startView(program, options, (event, details) => queueMicrotask(() => own && own === view && hear(event, details)));
}

/**
 * Starts again on a new device, with the same scene and camera.
 * @param {string} cause
 * @param {boolean} hasCrashed Whether the instance's memory is past using.
 */
function restart(cause, hasCrashed) {
  if (!view) return;
  const [stopped, wish, relapsed] = [view, shown?.wish, performance.now() - lastStop < RELAPSE_MS];
  [view, shown, lastStop, throng.report] = [undefined, undefined, performance.now(), undefined];
  try {
    stopped.stop();
  } catch {
    hasCrashed = true;
  }
  started = start(hasCrashed);
  started.catch(showFailure);
  showNotes([]);
  showProgress(null);
  showFailure(`${cause} ${wish && !relapsed ? 'The scene is loaded again.' : 'Choose a smaller scene to go on.'}`);
  if (wish && !relapsed) open(wish);
}

const CRASH = 'The viewer stopped, perhaps for want of memory.';

/** @param {Wish} wish If it cannot be loaded, what is shown stays. */
async function open(wish) {
  const { scene = '', count, camera, files } = wish;
  const turn = ++opened;
  try {
    await started;
    const exhibit = files ? undefined : program.galleryNames().find((name) => name === scene.toLowerCase());
    const { path: name, remark } = files ? sceneAmong(files) : { path: exhibit ?? pathOnSite(scene), remark: undefined };
    const packed = await load(await downloaded, { name, isGallery: exhibit !== undefined, count, files });
    await started;
    if (turn !== opened || !view) return;
    showProgress(`Drawing ${name}`);
    view.show(name, packed, count);
    if (camera && !view.setCamera(Float64Array.from(camera))) showFailure("The address's camera is not used: it looks at itself.");
    shown = { wish, name, notes: remark ? [{ subject: name.replace(/(\.\w+)\.toml$/, '$1'), severity: 'warning', message: remark }] : [] };
    [awaitsFrame, throng.report, throng.frames, gallery.value] = [true, undefined, undefined, exhibit ?? ''];
    document.title = `${name.split('/').at(-1)} - Throng`;
  } catch (error) {
    if (turn !== opened) return;
    showProgress(null);
    const isUnknownName = !files && /^\w+$/.test(scene) && view && String(error).includes('no such file');
    if (error instanceof WebAssembly.RuntimeError) restart(CRASH, true);
    else showFailure(isUnknownName ? `${scene}: no such file, nor a gallery scene (${program.galleryNames().join(', ')})` : error);
  }
}

/** @param {Wish} wish */
function choose(wish) {
  showFailure(null);
  awaitsFrame = false;
  element('canvas').focus();
  open(wish);
}

/** @type {import('./device.js').Listener} */
function hear(event, details) {
  if (event === 'frame' && shown) {
    const { report, frames, selected, camera, count } = JSON.parse(details);
    Object.assign(throng, { report, frames, selected });
    showNotes([...shown.notes, ...report.notes]);
    if (awaitsFrame) showProgress(null);
    awaitsFrame = false;
    shown.wish = { ...shown.wish, count: count ?? undefined, camera: camera ?? undefined };
    writeAddress(shown.wish.files ? {} : shown.wish);
  } else if (event === 'open') {
    const { scene, count } = JSON.parse(details);
    choose({ scene, count: count ?? undefined });
  } else if (event === 'picture') {
    const href = URL.createObjectURL(new Blob([details], { type: 'image/png' }));
    const download = `${shown?.name.split('/').at(-1)?.split('.')[0] || 'throng'}.png`;
    Object.assign(document.createElement('a'), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } else if (event === 'lost') {
    restart(`The graphics device was lost${details ? ` (${details.replace(/\.$/, '')})` : ''}.`, false);
  } else if (event === 'failure') {
    showFailure(details);
  }
}

gallery.addEventListener('change', () => choose({ scene: gallery.value }));
element('#open').addEventListener('click', () => chooser.click());
element('#save').addEventListener('click', () => view?.savePicture());
element('#dials').addEventListener('click', () => view?.togglePanel());
// Keys go to the canvas only while it has the focus.
element('#bar').addEventListener('click', (event) => event.detail > 0 && event.target !== gallery && element('canvas').focus());
chooser.addEventListener('change', () => {
  if (chooser.files?.length) choose({ files: new Map([...chooser.files].map((file) => [file.name, file])) });
  chooser.value = '';
});

// These come before the canvas's own listeners, which know nothing of folders.
for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
  const listen = (/** @type {DragEvent} */ event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    event.stopPropagation();
    element('#drop').hidden = type !== 'dragover';
    if (type === 'drop') filesIn(event.dataTransfer).then((files) => choose({ files }), showFailure);
  };
  addEventListener(type, listen, { capture: true });
}

// A script may move the page to another scene through its history.
addEventListener('popstate', () => choose(readAddress().place));
addEventListener('error', (event) => event.error instanceof WebAssembly.RuntimeError && restart(CRASH, true));

if (address.mistakes.length > 0) showFailure(address.mistakes.join('\n'));
open(address.place);
