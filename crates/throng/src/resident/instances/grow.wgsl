// Grows a scatter's tile.

// It is as `Tile::write` in throng-scene lays it out: the words of its `Sowing`, then these.
const ALLOWED = SOWING_WORDS;
const BUCKET_STARTS = ALLOWED + TILE_SQUARES * TILE_SQUARES / 32u;
const BUCKET_MEMBERS = BUCKET_STARTS + TILE_BUCKETS * TILE_BUCKETS + 1u;

fn random(id: u32, draw: u32) -> f32 {
    return f32(hash(id ^ hash(draw)) >> 8u) / 16777216.0;
}

#if HEIGHTS
fn map_height(sowing: Sowing, texel: vec2u) -> f32 {
    let value = textureLoad(heights, texel, 0).x;
    return saturate((value - sowing.map_values.x) / (sowing.map_values.y - sowing.map_values.x)) * sowing.map_height;
}

// The upward normal and the height of the height map at `spot`.
fn map_surface(sowing: Sowing, spot: vec2f) -> vec4f {
    let last = textureDimensions(heights) - 1u;
    let at = saturate(sowing.map_corner + spot * sowing.map_step) * vec2f(last);
    let low = min(vec2u(at), max(last, vec2u(1u)) - 1u);
    let high = min(low + 1u, last);
    let t = at - vec2f(low);
    let left = vec2f(map_height(sowing, low), map_height(sowing, vec2u(low.x, high.y)));
    let right = vec2f(map_height(sowing, vec2u(high.x, low.y)), map_height(sowing, high));
    let between = mix(left, right, t.x);
    let slope = vec2f(mix(right.x - left.x, right.y - left.y, t.y), between.y - between.x) * vec2f(last) * sowing.map_step;
    return vec4f(normalize(vec3f(-slope.x, 1.0, -slope.y)), mix(between.x, between.y, t.y));
}
#endif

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
    var top = top_surface(spot, sowing.spacing);
#if HEIGHTS
    top = select(top, map_surface(sowing, spot), top.y > 0.0);
#endif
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
        let place = (sowing.first_numbered + square) % max(sowing.numbered, vec2u(1u));
        let name = select(id, place.y * sowing.numbered.x + place.x, sowing.numbered.x > 0u);
        record = make_record(mat3x3f(cross(up, front), up, front) * scale, sowing.world_tile, offset, name);
    }
    let phase = 1.5 * random(id, 6u) - sowing.phase - sowing.gust * (spot.x + spot.y);
    store(fill.first_slot + thread.x, record, plain_extras(Parameters(random(id, 5u), phase, 1.0, 1.0)));
}
