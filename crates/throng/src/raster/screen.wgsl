// Where a triangle or a card lands on the screen: what the compute rasteriser and the sieve both work out.

// The first pixel whose centre may be covered, and how many across and down.
struct Box {
    first: vec2u,
    size: vec2u,
}

fn box_between(first: vec2i, last: vec2i) -> Box {
    let start = max(first, vec2i());
    return Box(vec2u(start), vec2u(max(min(last, vec2i(view_size()) - 1) - start + 1, vec2i())));
}

// `low` and `high` are in pixels.
fn box_round(low: vec2f, high: vec2f) -> Box {
    let first = clamp(ceil(low - 0.5), vec2f(), view_size());
    return box_between(vec2i(first), vec2i(clamp(floor(high - 0.5), vec2f(-1.0), view_size())));
}

fn box_area(box: Box) -> u32 {
    return box.size.x * box.size.y;
}

fn box_matters(box: Box, nearest_depth: f32) -> bool {
    return !MARKS || may_shade(vec2f(box.first), vec2f(box.first + box.size) - 1.0, nearest_depth);
}

fn largest(values: vec3f) -> f32 {
    return max(values.x, max(values.y, values.z));
}

fn shows_backs(entry: Entry) -> bool {
    return part_is(PART_DOUBLE_SIDED) && (entry.packed & SEEN_FROM_OUTSIDE) == 0u;
}

struct Corners {
    clip: mat3x4f,
    // The colour map's.
    u: vec3f,
    v: vec3f,
}

fn corners_of(picked: Picked, instance: Instance) -> Corners {
    var corners: Corners;
    // All three are fetched at once, and then placed by one call in a loop, so that a corner gets the same
    // instructions whichever it is.
    var next = stored_corner(picked.entry, picked.triangle, 0u);
    var second = stored_corner(picked.entry, picked.triangle, 1u);
    let third = stored_corner(picked.entry, picked.triangle, 2u);
    for (var corner = 0u; corner < 3u; corner++) {
        let placed = deform(next, instance);
        next = second;
        second = third;
        let uv = map_uv(part.maps[0], placed.uvs, 1.0);
        corners.clip = mat3x4f(corners.clip[1], corners.clip[2], to_clip(placed.position));
        corners.u = vec3f(corners.u.yz, uv.x);
        corners.v = vec3f(corners.v.yz, uv.y);
    }
    return corners;
}

// `rows` are the x, y, z and w of a triangle's corners in clip space.
fn is_beside_the_view(rows: mat4x3f) -> bool {
    let w = rows[3];
    let beside = all(rows[0] > w) || all(rows[0] < -w) || all(rows[1] > w) || all(rows[1] < -w);
    return beside || all(rows[2] > w) || all(rows[2] < vec3f());
}
