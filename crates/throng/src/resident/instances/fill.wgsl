// The two sources that write instances on the GPU: scatters, and users' own buffers.

fn float_at(word: u32) -> f32 {
    return bitcast<f32>(source[word]);
}

fn vector_at(word: u32) -> vec3f {
    return vec3f(float_at(word), float_at(word + 1u), float_at(word + 2u));
}

fn store(index: u32, record: Record, parameters: Parameters) {
    records[fill.first_slot + index] = record;
    let row = extras_row(fill.first_slot + index, fill.animated);
    extras[row] = bitcast<vec4u>(as_row(parameters));
    if fill.animated != 0u {
        extras[row + 1u] = vec4u(NONE, bitcast<vec3u>(vec3f(0.0, 1.0, 0.0)));
    }
}

fn is_finite(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7f800000u) != 0x7f800000u;
}

@compute @workgroup_size(JOB_SLOTS)
fn expand(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= fill.count {
        return;
    }
    let at = fill.skipped + thread.x * fill.floats;
    var position = vector_at(at);
    var basis = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    if fill.floats == 16u {
        basis = mat3x3f(position, vector_at(at + 4u), vector_at(at + 8u));
        position = vector_at(at + 12u);
    } else if fill.floats > 3u {
        var q = vec4f(0.0, 0.0, 0.0, 1.0);
        if fill.floats == 5u {
            q = vec4f(0.0, sin(float_at(at + 4u) / 2.0), 0.0, cos(float_at(at + 4u) / 2.0));
        } else if fill.floats == 8u {
            q = normalize(vec4f(vector_at(at + 4u), float_at(at + 7u)));
        }
        basis = mat3x3f(turned(q, basis[0]), turned(q, basis[1]), turned(q, basis[2])) * float_at(at + 3u);
    }
    let volume = determinant(basis);
    var record: Record;
    if volume != 0.0 && is_finite(volume) && is_finite(position.x + position.y + position.z) {
        let tile = round(position / TILE_METRES);
        record = make_record(basis, vec3i(tile), position - tile * TILE_METRES, fill.first + thread.x);
    }
    store(thread.x, record, NEUTRAL);
}

fn turned(q: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

// A scatter's tile, as `Tile::write` in throng-scene lays it out: the words of its `Sowing`, then these.
const ALLOWED = SOWING_WORDS;
const BUCKET_STARTS = ALLOWED + TILE_SQUARES * TILE_SQUARES / 32u;
const BUCKET_MEMBERS = BUCKET_STARTS + TILE_BUCKETS * TILE_BUCKETS + 1u;

fn random(id: u32, draw: u32) -> f32 {
    return f32(hash(id ^ hash(draw)) >> 8u) / 16777216.0;
}

// The upward normal and the height of the highest surface at `spot`. The normal is zero if there is none.
fn top_surface(spot: vec2f, spacing: f32) -> vec4f {
    const SLACK = 1e-4;
    let square = min(vec2u(spot * (f32(TILE_BUCKETS) / (f32(TILE_SQUARES) * spacing))), vec2u(TILE_BUCKETS - 1u));
    let bucket = fill.first + BUCKET_STARTS + square.y * TILE_BUCKETS + square.x;
    let triangles = fill.first + BUCKET_MEMBERS + source[fill.first + BUCKET_MEMBERS - 1u];
    var top = vec4f(0.0, 0.0, 0.0, -1e38);
    for (var member = source[bucket]; member < source[bucket + 1u]; member++) {
        let at = triangles + 9u * source[fill.first + BUCKET_MEMBERS + member];
        let a = vector_at(at);
        let ab = vector_at(at + 3u) - a;
        let ac = vector_at(at + 6u) - a;
        let area = flat_cross(ab.xz, ac.xz);
        let u = flat_cross(spot - a.xz, ac.xz) / area;
        let v = flat_cross(ab.xz, spot - a.xz) / area;
        let height = a.y + u * ab.y + v * ac.y;
        if u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK && height > top.w {
            top = vec4f(normalize(cross(ac, ab)) * sign(area), height);
        }
    }
    return top;
}

// The twin of `Field::plants`.
@compute @workgroup_size(JOB_SLOTS)
fn grow(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= fill.count {
        return;
    }
    let sowing = load_sowing(fill.first);
    let seed = fill.skipped + thread.x;
    let square = vec2u(seed % TILE_SQUARES, seed / TILE_SQUARES);
    let in_grid = bitcast<vec2u>(sowing.first_square) + square;
    let id = hash(in_grid.x ^ hash(in_grid.y ^ hash(sowing.seed)));
    let spot = (vec2f(square) + vec2f(random(id, 1u), random(id, 2u))) * sowing.spacing;
    let top = top_surface(spot, sowing.spacing);
    let allowed = ((source[fill.first + ALLOWED + seed / 32u] >> (seed % 32u)) & 1u) == 1u;
    let at_altitude = top.w >= sowing.altitude.x && top.w <= sowing.altitude.y;
    let on_slope = top.y >= sowing.upness.x && top.y <= sowing.upness.y;
    var record: Record;
    if allowed && at_altitude && on_slope {
        let scale = sowing.scale * (1.0 + sowing.size_variation * (2.0 * random(id, 3u) - 1.0));
        let turn = sowing.turn_variation * (random(id, 4u) - 0.5);
        let up = normalize(mix(vec3f(0.0, 1.0, 0.0), top.xyz, sowing.align));
        let front = normalize(cross(vec3f(cos(turn), 0.0, -sin(turn)), up));
        let offset = sowing.offset + vec3f(spot.x, top.w, spot.y);
        record = make_record(mat3x3f(cross(up, front), up, front) * scale, sowing.world_tile, offset, id);
    }
    let phase = 1.5 * random(id, 6u) - sowing.phase - sowing.gust * (spot.x + spot.y);
    store(thread.x, record, Parameters(random(id, 5u), phase, 1.0, 1.0));
}
