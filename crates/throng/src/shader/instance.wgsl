// Instances as stored. `record.rs` in throng-scene packs them.

const WHITE = 0x84020100u;
const NEUTRAL = Parameters(0.0, 0.0, 1.0, 1.0);

fn hash(value: u32) -> u32 {
    var x = value + 0x9e3779b9u;
    x = (x ^ (x >> 16u)) * 0x85ebca6bu;
    x = (x ^ (x >> 13u)) * 0xc2b2ae35u;
    return x ^ (x >> 16u);
}

fn record_basis(record: Record) -> mat3x3f {
    return transpose(mat3x3f(record.rows[0].xyz, record.rows[1].xyz, record.rows[2].xyz));
}

fn record_position(record: Record, eye_tile: vec3i, eye_offset: vec3f) -> vec3f {
    let words = bitcast<vec2i>(record.tile);
    let tile = vec3i(words.x >> 8u, ((words.y << 24u) >> 16u) | (words.x & 255), words.y >> 8u);
    return vec3f(tile - eye_tile) * TILE_METRES + (vec3f(record.rows[0].w, record.rows[1].w, record.rows[2].w) - eye_offset);
}

fn make_record(basis: mat3x3f, tile: vec3i, offset: vec3f, id: u32) -> Record {
    let rows = transpose(basis);
    let words = bitcast<vec2u>(vec2i((tile.x << 8u) | (tile.y & 255), (tile.z << 8u) | ((tile.y >> 8u) & 255)));
    return Record(array(vec4f(rows[0], offset.x), vec4f(rows[1], offset.y), vec4f(rows[2], offset.z)), words, WHITE, id);
}

// The row of `extras` with a slot's parameters. In a rich page the rest of its `Extras` follow.
fn extras_row(slot: u32, page: u32) -> u32 {
    return slot * select(1u, RICH_ROWS, (page & RICH_PAGE) != 0u);
}

fn as_parameters(row: vec4f) -> Parameters {
    return Parameters(row.x, row.y, row.z, row.w);
}

fn as_row(parameters: Parameters) -> vec4f {
    return vec4f(parameters.tint, parameters.wind_phase, parameters.scale, parameters.fade);
}

fn as_extras(rows: array<vec4u, RICH_ROWS>) -> Extras {
    let timing = bitcast<vec3f>(rows[2].yzw);
    let next = bitcast<vec2f>(rows[4].xy);
    let playback = Playback(rows[2].x, timing.x, timing.y, timing.z, rows[3].xy, rows[3].zw, next.x, next.y, rows[4].z, 0u);
    return Extras(as_parameters(bitcast<vec4f>(rows[0])), bitcast<vec4f>(rows[1]), playback);
}

// With no data, clip or mask of its own.
fn plain_extras(parameters: Parameters) -> Extras {
    return Extras(parameters, vec4f(), Playback(NO_CLIP * 0x10001u, 0.0, 1.0, 0.0, vec2u(), vec2u(), 0.0, 1.0, 0u, 0u));
}

// `q` is a unit quaternion.
fn rotation_axes(q: vec4f) -> mat3x3f {
    let squares = 2.0 * q.xyz * q.xyz;
    let products = 2.0 * q.yzx * q.zxy;
    let turns = 2.0 * q.w * q.xyz;
    let kept = 1.0 - squares.yzx - squares.zxy;
    let ahead = products + turns;
    let behind = products - turns;
    return mat3x3f(kept.x, ahead.z, behind.y, behind.z, kept.y, ahead.x, ahead.y, behind.x, kept.z);
}

fn flat_cross(a: vec2f, b: vec2f) -> f32 {
    return a.x * b.y - a.y * b.x;
}

fn unpack_colour(word: u32) -> vec3f {
    return vec3f((vec3u(word) >> vec3u(0u, 9u, 18u)) & vec3u(511u)) * bitcast<f32>(((word >> 27u) + 103u) << 23u);
}

fn pack_colour(colour: vec3f) -> u32 {
    let held = clamp(colour, vec3f(0.0), vec3f(60000.0));
    let exponent = max(bitcast<u32>(max(held.r, max(held.g, held.b))) >> 23u, 111u) - 111u;
    let parts = min(vec3u(held * bitcast<f32>((151u - exponent) << 23u) + 0.5), vec3u(511u));
    return parts.r | (parts.g << 9u) | (parts.b << 18u) | (exponent << 27u);
}

fn largest_scale(basis: mat3x3f) -> f32 {
    let xy = abs(dot(basis[0], basis[1]));
    let xz = abs(dot(basis[0], basis[2]));
    let yz = abs(dot(basis[1], basis[2]));
    let x = dot(basis[0], basis[0]) + xy + xz;
    return sqrt(max(max(x, dot(basis[1], basis[1]) + xy + yz), dot(basis[2], basis[2]) + xz + yz));
}

// The inverse transpose, but for a positive factor: it carries normals, mirrored or sheared.
fn normal_basis(basis: mat3x3f) -> mat3x3f {
    let x = cross(basis[1], basis[2]);
    return mat3x3f(x, cross(basis[2], basis[0]), cross(basis[0], basis[1])) * (1.0 / dot(x, basis[0]));
}
