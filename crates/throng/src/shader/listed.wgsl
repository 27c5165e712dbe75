// From an entry of the list to its instance, its vertices, and what it shows at a pixel.

fn enter_part(word: u32) {
    part = load_part(part_row(word));
}

// Makes an entry the thing that is being drawn, with these palettes.
fn enter_posed(entry: Entry, palettes: vec2u) -> Instance {
    enter_part(entry.part);
    current_view = entry_view(entry);
    let slot = entry.survivor & SLOT_MASK;
    let row = extras_row(slot, entry.part >> PART_BITS);
    var more = plain_extras(NEUTRAL);
    if SKIN && (MOTION || (!STORED_POSES && palettes.x == NONE)) {
        more.playback = as_extras(array(vec4u(), vec4u(), extras[row + 2u], extras[row + 3u], extras[row + 4u])).playback;
    }
    if part_is(PART_PARAMETERS) || WIND || RICH {
        more.parameters = as_parameters(bitcast<vec4f>(extras[row]));
    }
    if RICH {
        more.data = bitcast<vec4f>(extras[row + 1u]);
    }
    return make_instance(records[slot], more, entry.survivor, palettes);
}

fn palette_word(index: u32) -> u32 {
    return frame.lists.palettes + 2u * index;
}

// `index` is the entry's place in the list.
fn enter(entry: Entry, index: u32) -> Instance {
    var palettes = vec2u(NONE);
    if SKIN && !HELD_POSE && index < frame.lists.capacity {
        palettes = vec2u(work[palette_word(index)], work[palette_word(index) + 1u]);
    }
    return enter_posed(entry, palettes);
}

// Figures that have palettes are rasterised by one pipeline, and the rest by its twin.
fn is_left_to_twin(instance: Instance) -> bool {
#if SKIN
    return !HELD_POSE && (instance.palette == NONE) == STORED_POSES;
#else
    return false;
#endif
}

// Two indices share a word, and two vertices' UVs a row.
fn compact_corner(entry: Entry, triangle: u32, corner: u32) -> StoredVertex {
    let cluster = load_cluster(entry.first_triangle);
    let index = 3u * (part.first_triangle + cluster.first_triangle + triangle) + corner;
    let own = cluster.first_vertex + ((indices[index / 2u] >> (index % 2u * 16u)) & 0xffffu);
    let pair = vertices[part.first_vertex + part.vertex_count + own / 2u];
    let more = select(0u, part.vertex_count + part.vertex_count / 2u, part_is(PART_MORE));
    let at = part.first_vertex + own;
    return from_streams(vertices[at], select(pair, pair.zwxy, own % 2u == 1u), vertices[at + more], vec4u());
}

fn stored_corner(entry: Entry, triangle: u32, corner: u32) -> StoredVertex {
    if COMPACT {
        return compact_corner(entry, triangle, corner);
    }
    let at = part.first_vertex + indices[3u * (entry.first_triangle + triangle) + corner];
    let next = part.vertex_count;
    return StoredVertex(vertices[at], vertices[at + next], vertices[at + 2u * next], vertices[at + select(0u, 3u * next, SKIN)]);
}

fn placed_corner(entry: Entry, triangle: u32, corner: u32, instance: Instance) -> PlacedVertex {
    return deform(stored_corner(entry, triangle, corner), instance);
}

// Perspective-correct weights, not yet summing to 1. This form holds for corners behind the camera too.
fn weights_at(ndc: vec2f, a: vec4f, b: vec4f, c: vec4f) -> vec3f {
    let pa = a.xy - ndc * a.w;
    let pb = b.xy - ndc * b.w;
    let pc = c.xy - ndc * c.w;
    return vec3f(flat_cross(pb, pc), flat_cross(pc, pa), flat_cross(pa, pb));
}

fn normalised(weights: vec3f) -> vec3f {
    let sum = weights.x + weights.y + weights.z;
    return select(weights / sum, vec3f(1.0 / 3.0), sum == 0.0);
}

fn resolve(entry: Entry, index: u32, triangle: u32, pixel: vec2u) -> Fragment {
    let instance = enter(entry, index);
    let a = placed_corner(entry, triangle, 0u, instance);
    let b = placed_corner(entry, triangle, 1u, instance);
    let c = placed_corner(entry, triangle, 2u, instance);
    let clip = mat3x4f(to_clip(a.position), to_clip(b.position), to_clip(c.position));
    let per_pixel = vec2f(2.0, -2.0) / view_size();
    let ndc = (vec2f(pixel) + 0.5) * per_pixel + vec2f(-1.0, 1.0);
    let raw = weights_at(ndc, clip[0], clip[1], clip[2]);
    let exact = normalised(raw);
    // Snapping can cover a pixel just outside a sliver, where the weights run wild.
    let weights = normalised(max(exact, vec3f()));
    let uvs = mat3x4f(a.uvs, b.uvs, c.uvs);
    body = body_of(instance);
    var f: Fragment;
    f.at = PlacedVertex(
        mat3x3f(a.position, b.position, c.position) * weights,
        mat3x3f(a.normal, b.normal, c.normal) * weights,
        mat3x4f(a.tangent, b.tangent, c.tangent) * weights,
        mat3x4f(a.colour, b.colour, c.colour) * weights,
        uvs * weights,
    );
    f.uvs_across = uvs * (normalised(weights_at(ndc + vec2f(per_pixel.x, 0.0), clip[0], clip[1], clip[2])) - exact);
    f.uvs_down = uvs * (normalised(weights_at(ndc + vec2f(0.0, per_pixel.y), clip[0], clip[1], clip[2])) - exact);
    f.front = !part_is(PART_DOUBLE_SIDED) || (raw.x + raw.y + raw.z > 0.0) != entry_is_mirrored(entry);
    f.parameters = instance.parameters;
    f.data = instance.data;
    f.id = instance.id;
    f.level = entry_level(entry);
    if MOTION {
        let earlier = recall();
        earlier_position = vec3f();
        for (var corner = 0u; corner < 3u; corner++) {
            earlier_position += placed_corner(entry, triangle, corner, earlier).position * weights[corner];
        }
        is_recalling = false;
    }
    return f;
}

// The cut-out test, where it takes the whole surface.
fn surface_is_solid(index: u32, triangle: u32, pixel: vec2u) -> bool {
    let alpha = material_surface(resolve(entry_at(index), index, triangle, pixel)).alpha;
    return alpha >= part.cutoff;
}

fn surface_alpha(index: u32, triangle: u32, pixel: vec2u) -> f32 {
    let s = material_surface(resolve(entry_at(index), index, triangle, pixel));
    return layer_alpha(s.alpha, s.parameters.fade);
}

// Mirrored triangles are turned round, so that one pipeline culls every back face.
fn wound_corner(number: u32, entry: Entry) -> u32 {
    let corner = corner_for(number);
    return select(corner, (3u - corner) % 3u, !IMPOSTOR && entry_is_mirrored(entry));
}
