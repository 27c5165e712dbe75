// The files that a user drops or chooses, and the scene that they make.

/** @typedef {Map<string, Blob>} Dropped By path, with `/` between folders. */

const MODEL = /\.(glb|gltf|vrm|obj|ply|stl)$/i;
const LAND = /\.tiff?$/i;
const TABLE = /\.(csv|tsv|geojson|geojsonl)$/i;
const SCENE = /\.toml$/i;

/**
 * @param {FileSystemEntry} entry
 * @param {Dropped} files Gets the file, or all that is under the folder.
 */
async function gather(entry, files) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    files.set(entry.fullPath.slice(1), file);
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} */
  const some = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let entries = await some(); entries.length > 0; entries = await some()) {
    await Promise.all(entries.filter((it) => !it.name.startsWith('.')).map((it) => gather(it, files)));
  }
}

/**
 * @param {DataTransfer} transfer
 * @returns {Promise<Dropped>}
 */
export async function filesIn(transfer) {
  /** @type {Dropped} */
  const files = new Map();
  const add = (/** @type {DataTransferItem} */ item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? gather(entry, files) : file && files.set(file.name, file);
  };
  await Promise.all([...transfer.items].map(add));
  return files;
}

/**
 * The path to open, which may be that of a scene file that it adds to `files`, and a remark on what it assumed.
 * @param {Dropped} files
 * @returns {{ path: string, remark?: string }}
 */
export function sceneAmong(files) {
  const paths = [...files.keys()].sort();
  const [scenes, models, tiffs, tables] = [SCENE, MODEL, LAND, TABLE].map((kind) => paths.filter((it) => kind.test(it)));
  if (scenes.length > 0) {
    return { path: scenes[0], remark: scenes.length > 1 ? `there are ${scenes.length} scene files, and this is the first` : undefined };
  }
  // Beside a model alone, a TIFF is more often the source of one of its images than a height map.
  const lands = models.length > 0 && tables.length === 0 ? [] : tiffs;
  const objects = [...lands, ...(tables.length > 0 ? [] : models)];
  const unused = lands.length === tiffs.length ? undefined : `${tiffs[0]} is not drawn; if it is land, name it in a scene file`;
  // The loader tells what a lone file is by its content, or says why it cannot.
  if (tables.length === 0 && (objects.length === 1 || paths.length === 1)) return { path: objects[0] ?? paths[0], remark: unused };
  if (tables.length + objects.length === 0) {
    throw new Error(`There is no model, table or scene file among these: ${paths.slice(0, 8).join(', ') || 'an empty folder'}`);
  }
  const quoted = JSON.stringify;
  const ground = lands.length === 1 ? `on = ${quoted(lands[0])}\n` : '';
  const text = [
    ...objects.map((it) => `[[object]]\nname = ${quoted(it)}\nmodel = ${quoted(it)}\n`),
    ...tables.map((it) => `[[batch]]\nname = ${quoted(it)}\nplacements = ${quoted(it)}\nmodel = ${quoted(models[0] ?? 'tree')}\n${ground}`),
  ];
  const path = `${(tables[0] ?? objects[0]).split('/').at(-1)}.toml`;
  files.set(path, new Blob(text));
  if (tables.length === 0) return { path, remark: `each model stands at its own coordinates${unused ? `, and ${unused}` : ''}` };
  if (models.length === 0) return { path, remark: 'each row is drawn as a tree; drop a model with the table to use that' };
  return { path, remark: models.length > 1 ? `each row is drawn as ${models[0]}; a scene file can use the other models` : undefined };
}

/**
 * The file that a scene or a model means by `path`. A chooser gives no folders, so a name that only one file has will do.
 * @param {Dropped} files
 * @param {string} path
 * @returns {Blob | undefined}
 */
export function fileAt(files, path) {
  const plain = (/** @type {string} */ it) => it.normalize().toLowerCase();
  const name = (/** @type {string} */ it) => plain(it).split('/').at(-1);
  const paths = [...files.keys()];
  const namesakes = paths.filter((it) => name(it) === name(path));
  const found = files.has(path) ? path : namesakes.find((it) => namesakes.length === 1 || plain(it) === plain(path));
  return found === undefined ? undefined : files.get(found);
}
