import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { parseArgs } from 'node:util';

import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';
import { parse as parseToml } from 'smol-toml';
import { SunLight } from 'three/addons/lights/SunLight.js';
import { SunLightNode } from 'three/addons/lights/SunLightNode.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { MeshletDrawingPipeline } from 'three/addons/pipelines/MeshletDrawingPipeline.js';
import { VisibilityBufferDrawingPipeline } from 'three/addons/pipelines/VisibilityBufferDrawingPipeline.js';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { ImpostorAtlas } from 'three/addons/utils/ImpostorAtlas.js';
import * as THREE from 'three/webgpu';
import * as dawn from 'webgpu';

const USAGE = `Times three.js, off screen, on one of the benchmark scenes, and prints one line of JSON.
Try the flags and quote the fastest result whose picture is right.

node peer.mjs SCENE.toml [flags] [--frames N] [--size WxH] [--png FILE]

  (no flag)          plain InstancedMesh at full detail: the reference picture
  --culling          the GPU-driven pipeline; each of the next six implies it
  --occlusion        two-phase occlusion culling
  --lod              generated levels, at one pixel of error
  --dag              the same as a cluster hierarchy
  --impostors R      impostors below a radius of R pixels (three.js suggests 24)
  --compute-raster   compute raster of small opaque, one-sided triangles
  --prepass          depth first; compute raster ignores it
  --one-sided        cull the back faces of opaque parts, whatever the model says
  --leaf-mips        cut-out mipmaps that keep their coverage, as Throng's do`;

const FRAME_SECONDS = 1 / 60;
// Where `throng bench` ends. Counting back from it gives the same picture for any frame count.
const LAST_MOMENT = 2;
const FRAMES_IN_FLIGHT = 3;
const STEADY_FRAMES = 8;
const MAX_WARM_UP_FRAMES = 100;

const PIPELINE_FLAGS = ['culling', 'occlusion', 'lod', 'dag', 'impostors', 'compute-raster', 'prepass'];
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...Object.fromEntries([...PIPELINE_FLAGS, 'one-sided', 'leaf-mips'].map((name) => [name, { type: 'boolean' }])),
    impostors: { type: 'string' },
    frames: { type: 'string', default: '60' },
    size: { type: 'string', default: '1920x1080' },
    png: { type: 'string' },
  },
});
const gpuDriven = PIPELINE_FLAGS.some((name) => flags[name]);
const frames = Number(flags.frames);
const [width, height] = flags.size.split('x').map(Number);
const counts = [frames, width, height, Number(flags.impostors ?? 1)];
if (positionals.length !== 1 || !counts.every((n) => Number.isInteger(n) && n > 0)) fail(USAGE);

function fail(message) {
  console.error(message);
  process.exit(1);
}

async function createRenderer() {
  // Dawn lives only as long as this object, so a global holds it.
  globalThis.gpu = dawn.create([]);
  const adapter = await globalThis.gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) fail('no WebGPU adapter');
  // At the default limits the pipeline hands anything over a million instances back to plain drawing.
  const requiredLimits = {};
  for (const name in adapter.limits) requiredLimits[name] = adapter.limits[name];
  const device = await adapter.requestDevice({ requiredLimits, requiredFeatures: [...adapter.features] });

  // three.js expects a browser, but here `draw` starts each frame and no canvas is shown.
  const nothing = () => {};
  Object.assign(globalThis, dawn.globals, { self: { requestAnimationFrame: nothing } });
  const renderer = new THREE.WebGPURenderer({ device, canvas: { width, height }, antialias: false });
  renderer.onError = renderer.onDeviceLost = ({ message }) => fail(`nothing to time: ${message}`);
  renderer.frameAutoUpdate = false;
  renderer.toneMapping = THREE.ReinhardToneMapping;
  renderer.shadowMap.enabled = true;
  if (gpuDriven) renderer.drawingPipeline = createPipeline();
  await renderer.init();
  renderer.setOutputRenderTarget(new THREE.RenderTarget(width, height, { depthBuffer: false }));
  return { renderer, queue: device.queue, adapter: `${adapter.info.device} (${adapter.info.description})` };
}

function createPipeline() {
  const Pipeline = flags['compute-raster'] ? VisibilityBufferDrawingPipeline : MeshletDrawingPipeline;
  const pixels = flags.lod || flags.dag ? 1 : 0;
  return new Pipeline({
    lodThreshold: pixels,
    shadowLodThreshold: pixels,
    dag: Boolean(flags.dag),
    occlusionCulling: Boolean(flags.occlusion),
    depthPrepass: Boolean(flags.prepass),
  });
}

/** Stands in for the browser's image decoders. */
function texturePlugin(parser) {
  const { materials = [], textures, images } = parser.json;
  // The Bevy peer ignores these too, and they would select three.js's slower physical material.
  for (const material of materials) delete material.extensions;
  const loadTexture = async (index) => {
    const { bufferView, mimeType } = images[textures[index].source];
    const bytes = Buffer.from(await parser.getDependency('bufferView', bufferView));
    const image = mimeType === 'image/png' ? PNG.sync.read(bytes) : jpeg.decode(bytes);
    return Object.assign(new THREE.DataTexture(new Uint8Array(image.data), image.width, image.height), {
      wrapS: THREE.RepeatWrapping,
      wrapT: THREE.RepeatWrapping,
      magFilter: THREE.LinearFilter,
      minFilter: THREE.LinearMipmapLinearFilter,
      generateMipmaps: true,
      needsUpdate: true,
    });
  };
  return { name: 'node-textures', loadTexture };
}

/** Weights by alpha, as the clear texels of a leaf card hold any colour. */
function halve({ data, width, height }) {
  const [columns, rows] = [Math.max(width >> 1, 1), Math.max(height >> 1, 1)];
  const [right, down] = [width > 1 ? 4 : 0, height > 1 ? 4 * width : 0];
  const half = new Uint8ClampedArray(4 * columns * rows);
  for (let i = 0; i < columns * rows; i++) {
    const at = 8 * (Math.floor(i / columns) * width + (i % columns));
    const sum = (of) => of(at) + of(at + right) + of(at + down) + of(at + right + down);
    const alpha = sum((t) => data[t + 3]);
    for (let c = 0; c < 3; c++) half[4 * i + c] = sum((t) => data[t + c] * (data[t + 3] + 1)) / (alpha + 4);
    half[4 * i + 3] = alpha / 4;
  }
  return { data: half, width: columns, height: rows };
}

/** three.js's own mipmaps fade below the cut-off, which leaves distant trees bare even at full detail. */
function keepCoverage({ map, alphaTest }) {
  const cutOff = 255 * alphaTest;
  const sortedAlphas = ({ data }) => data.filter((_, i) => i % 4 === 3).sort();
  let level = map.image;
  const clearShare = sortedAlphas(level).findIndex((alpha) => alpha >= cutOff) / (level.width * level.height);
  Object.assign(map, { mipmaps: [level], generateMipmaps: false });
  while (level.width > 1 || level.height > 1) {
    level = halve(level);
    const alphas = sortedAlphas(level);
    const gain = Math.ceil(cutOff) / Math.max(1, alphas[Math.floor(clearShare * alphas.length)]);
    map.mipmaps.push({ ...level, data: level.data.map((value, i) => (i % 4 === 3 ? value * gain : value)) });
  }
}

/** Makes one mesh of all the parts, so that they share their transforms and one impostor. */
async function loadModel(name, folder) {
  if (name === 'cube') {
    const color = new THREE.Color(0.6, 0.6, 0.6);
    return new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshStandardMaterial({ color, roughness: 0.5 }));
  }
  const bytes = new Uint8Array(readFileSync(resolve(folder, name)));
  const { scene } = await new GLTFLoader().register(texturePlugin).parseAsync(bytes.buffer, '');
  scene.updateMatrixWorld();
  const parts = scene.getObjectsByProperty('isMesh', true);
  // The pipeline would store and weld by the unused second set of coordinates.
  const shapes = parts.map((part) => part.geometry.clone().deleteAttribute('uv1').applyMatrix4(part.matrixWorld));
  const materials = parts.map((part) => part.material);
  if (flags['one-sided']) materials.filter((m) => !m.alphaTest).forEach((m) => (m.side = THREE.FrontSide));
  if (flags['leaf-mips']) materials.filter((m) => m.alphaTest && m.map).forEach(keepCoverage);
  if (parts.length === 1) return new THREE.Mesh(shapes[0], materials[0]);
  return new THREE.Mesh(mergeGeometries(shapes, true) ?? fail(`the parts of ${name} do not merge`), materials);
}

/** Reads the benchmark's own `x,y,z,yaw,scale` files into one flat array. */
function readPlacements(path) {
  const rows = readFileSync(path, 'utf8').trim().split('\n').slice(1);
  const placements = new Float32Array(rows.length * 5);
  rows.forEach((row, i) => placements.set(row.split(',').map(Number), i * 5));
  return placements;
}

/** Writes the matrices directly, as `setMatrixAt` would be most of a moving scene's frame. */
function place(mesh, placements, turn) {
  const m = mesh.instanceMatrix.array;
  for (let from = 0, to = 0; from < placements.length; from += 5, to += 16) {
    const yaw = placements[from + 3] * THREE.MathUtils.DEG2RAD + turn;
    const scale = (m[to + 5] = placements[from + 4]);
    m[to] = m[to + 10] = Math.cos(yaw) * scale;
    m[to + 8] = Math.sin(yaw) * scale;
    m[to + 2] = -m[to + 8];
    for (let axis = 0; axis < 3; axis++) m[to + 12 + axis] = placements[from + axis];
  }
  mesh.instanceMatrix.needsUpdate = true;
}

function createSun({ direction, shadow_distance: distance }) {
  SunLight.registerNode(SunLightNode);
  const sun = new SunLight(0xffffff, 5);
  sun.position.fromArray(direction).negate();
  sun.castShadow = distance !== undefined;
  sun.shadow.camera.far = distance ?? 100;
  // Throng's and Bevy's size. They draw three and four cascades; this light always draws two.
  sun.shadow.mapSize.set(2048, 2048);
  sun.shadow.normalBias = sun.shadow.camera.far / 1000;
  return sun;
}

async function loadScene(path, renderer) {
  const { camera: view, sun, object: objects = [], batch: batches = [], ...rest } = parseToml(readFileSync(path, 'utf8'));
  const unknown = Object.keys(rest);
  for (const { name, model, placements, spin, ...more } of [...objects, ...batches]) unknown.push(...Object.keys(more));
  if (unknown.length) fail(`this peer cannot draw: ${[...new Set(unknown)].join(', ')}`);

  // Compute raster rules out reversed depth, so the near plane has to stand well off.
  const camera = new THREE.PerspectiveCamera(view.fov, width / height, 0.5, 2e4);
  const [start, velocity] = [view.position, view.velocity ?? [0, 0, 0]].map((v) => new THREE.Vector3(...v));
  camera.position.copy(start);
  camera.lookAt(...view.target);
  const movers = [(time) => camera.position.copy(start).addScaledVector(velocity, time)];

  // A static bundle spares three.js from walking these meshes and comparing their transforms each frame.
  // With plain drawing it would replay one cascade's camera in both.
  const shadows = sun.shadow_distance !== undefined;
  const still = gpuDriven || !shadows ? new THREE.BundleGroup() : new THREE.Group();
  const scene = new THREE.Scene().add(createSun(sun), new THREE.HemisphereLight(0xbfd4ff, 0x666055, 1.5), still);
  scene.background = new THREE.Color(0.5, 0.7, 1);
  for (const item of [...objects, ...batches]) {
    const model = await loadModel(item.model, dirname(path));
    let mesh = model;
    if (item.placements) {
      const placements = readPlacements(resolve(dirname(path), item.placements));
      mesh = new THREE.InstancedMesh(model.geometry, model.material, placements.length / 5);
      place(mesh, placements, 0);
      if (item.spin) movers.push((time) => place(mesh, placements, item.spin * time));
      if (flags.impostors) renderer.drawingPipeline.setImpostor(mesh, createAtlas(model));
    } else if (item.spin) {
      movers.push((time) => (mesh.rotation.y = item.spin * time));
    }
    mesh.castShadow = mesh.receiveShadow = shadows;
    mesh.matrixAutoUpdate = Boolean(item.spin);
    (item.spin ? scene : still).add(mesh);
  }
  return { scene, camera, movers };
}

function createAtlas(model) {
  const screenRadius = Number(flags.impostors);
  // Its shadows switch at half the radius, as by default.
  const atlas = Object.assign(new ImpostorAtlas(model), { screenRadius, shadowScreenRadius: screenRadius / 2 });
  atlas.tileWidth = Math.max(atlas.tileWidth, 2 * screenRadius);
  // Without MSAA this only leaves dark fringes.
  atlas.material.alphaToCoverage = false;
  // The atlas does not record roughness.
  atlas.material.roughness = [model.material].flat()[0].roughness;
  return atlas;
}

async function savePng(renderer, path) {
  const png = new PNG({ width, height });
  png.data.set(await renderer.readRenderTargetPixelsAsync(renderer.getOutputRenderTarget(), 0, 0, width, height));
  writeFileSync(path, PNG.sync.write(png));
}

const { renderer, queue, adapter } = await createRenderer();
const loadStart = performance.now();
const { scene, camera, movers } = await loadScene(positionals[0], renderer);
const drawn = renderer.drawingPipeline.info ?? {};
let cpuMs = 0;

function draw(frame) {
  const start = performance.now();
  for (const move of movers) move(LAST_MOMENT - (frames - 1 - frame) * FRAME_SECONDS);
  renderer.updateFrame(FRAME_SECONDS);
  renderer.render(scene, camera);
  cpuMs += performance.now() - start;
  return queue.onSubmittedWorkDone();
}

// Left alone, the pipeline would make the levels of one model a frame.
await renderer.drawingPipeline.prepareAsync?.(scene, camera);
// It also drops clusters until its buffers have grown to fit the counts that it reads back.
for (let steady = 0, tries = 0; steady < STEADY_FRAMES && tries < MAX_WARM_UP_FRAMES; tries++) {
  const before = { ...drawn };
  await draw(0);
  await nextTurn();
  const same = (name) => Math.abs(drawn[name] - before[name]) <= 0.01 * before[name];
  steady = Object.keys(drawn).every(same) ? steady + 1 : 0;
}

const timedStart = performance.now();
const finished = [];
cpuMs = 0;
for (let frame = 0; frame < frames; frame++) {
  // The turn of the event loop delivers those counts, as it would between a browser's frames.
  await Promise.all([finished[frame - FRAMES_IN_FLIGHT], nextTurn()]);
  finished.push(draw(frame));
}
await finished.at(-1);
const timedMs = performance.now() - timedStart;

if (flags.png) await savePng(renderer, flags.png);
const round = (value, digits) => value && Number(value.toFixed(digits));
const result = {
  frame_ms: round(timedMs / frames, 3),
  load_s: round((timedStart - loadStart) / 1000, 1),
  adapter,
  cpu_ms: round(cpuMs / frames, 3),
  triangles: drawn.triangles,
  impostors: drawn.impostors,
  // Above 1, the buffers were full and three.js allowed itself that many pixels of error.
  lod_bias: round(drawn.lodBias, 2),
};
// Dawn would keep the process alive.
process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit(0));
