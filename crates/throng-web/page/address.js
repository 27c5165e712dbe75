// The page's address, which holds the view so that it can be shared.

/**
 * @typedef {object} Place
 * @property {string} [scene] A gallery scene's name, or a URL on this site.
 * @property {number} [count]
 * @property {number[]} [camera] The eye, and the point that it looks at.
 */

const MOST_COPIES = 10_000_000;
// Safari refuses more than a hundred changes of address in half a minute.
const WRITE_DELAY_MS = 400;

/**
 * @param {string} text
 * @returns {number}
 */
function numberIn(text) {
  return text.trim() === '' ? NaN : Number(text);
}

/** What the address asks for, and a message for each thing in it that cannot be used. */
export function readAddress() {
  const query = new URLSearchParams(location.search);
  /** @type {string[]} */
  const mistakes = [];
  /**
   * @template T
   * @param {string} name
   * @param {string} expected
   * @param {(text: string) => T | undefined} parse
   */
  const value = (name, expected, parse) => {
    const text = query.get(name);
    const parsed = text ? parse(text) : undefined;
    if (text && parsed === undefined) mistakes.push(`The address's ${name}=${text} is not used: it must be ${expected}.`);
    return parsed;
  };
  /** @type {(name: string, words: string[]) => string | undefined} */
  const word = (name, words) => value(name, words.join(' or '), (text) => words.find((it) => it === text.toLowerCase()));
  /** @type {Place} */
  const place = {
    scene: query.get('scene') || 'forest',
    count: value('count', `a whole number up to ${MOST_COPIES}`, (text) =>
      [numberIn(text)].find((count) => Number.isInteger(count) && count >= 0 && count <= MOST_COPIES),
    ),
    camera: value('camera', 'six numbers', (text) =>
      [text.split(',').map(numberIn)].find((numbers) => numbers.length === 6 && numbers.every(Number.isFinite)),
    ),
  };
  const options = {
    webgl: word('backend', ['webgpu', 'webgl']) === 'webgl',
    raster: word('raster', ['auto', 'compute', 'hardware']),
    time: value('time', 'a number of seconds', (text) => [numberIn(text)].find(Number.isFinite)),
    antialias: word('antialias', ['on', 'off']) !== 'off',
    sky_occlusion: { on: true, off: false }[word('sky_occlusion', ['on', 'off']) ?? ''],
    ui: word('ui', ['on', 'off']) !== 'off',
  };
  return { place, options, mistakes };
}

/** @type {Place | undefined} */
let unwritten;

/** @param {Place} place What it leaves out is taken out of the address. */
export function writeAddress(place) {
  if (!unwritten) setTimeout(write, WRITE_DELAY_MS);
  unwritten = place;
}

function write() {
  const query = new URLSearchParams(location.search);
  const { scene, count, camera } = unwritten ?? {};
  unwritten = undefined;
  // Five digits of the distance between the two points, whether it is millimetres or kilometres.
  const distance = camera ? Math.hypot(...[0, 1, 2].map((axis) => camera[axis] - camera[axis + 3])) : 1;
  const decimals = Math.min(Math.max(4 - Math.floor(Math.log10(distance)), 0), 20);
  for (const [name, value] of Object.entries({ scene, count, camera: camera?.map((it) => Number(it.toFixed(decimals))) })) {
    if (value === undefined) query.delete(name);
    else query.set(name, String(value));
  }
  const search = query.toString().replaceAll('%2C', ',').replaceAll('%2F', '/');
  if (search !== location.search.slice(1)) history.replaceState(null, '', `${location.pathname}${search && '?'}${search}`);
}
