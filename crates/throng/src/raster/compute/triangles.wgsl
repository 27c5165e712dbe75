// Triangles in the compute rasteriser.

// A thread fills at most this many pixels itself, since its neighbours wait for it.
const SMALL = 256u;
// A caster of at most this many texels is cheaper to fill than to look up in the marks.
const UNTESTED = 16u;

fn triangle_box(t: Triangle) -> Box {
    let low = vec2i(min(t.x.x, min(t.x.y, t.x.z)), min(t.y.x, min(t.y.y, t.y.z)));
    let high = vec2i(max(t.x.x, max(t.x.y, t.x.z)), max(t.y.x, max(t.y.y, t.y.z)));
    return box_between((low + 127) >> vec2u(8u), (high - 128) >> vec2u(8u));
}

// Products of lengths in 256ths of a pixel need 39 bits, so they are kept as 256 × x + y. The sign is exact.
fn joined(parts: vec2i) -> f32 {
    return f32(parts.x + (parts.y >> 8u)) * 256.0 + f32(parts.y & 255);
}

fn split(length: i32) -> vec2i {
    return vec2i(length >> 8u, length & 255);
}

fn twice_area(t: Triangle) -> f32 {
    return joined((t.x.y - t.x.x) * split(t.y.z - t.y.x) - (t.y.y - t.y.x) * split(t.x.z - t.x.x));
}

// The mip for a pixel. Its u, v and 1 are `here`, all over w, and change by `across` and `down`.
fn mip_at(here: vec3f, across: vec3f, down: vec3f) -> f32 {
    let uv = here.xy / here.z;
    let texels = vec2f(textureDimensions(colour_map)) * part.maps[0].scale / here.z;
    let x = (across.xy - uv * across.z) * texels;
    let y = (down.xy - uv * down.z) * texels;
    return 0.5 * log2(max(dot(x, x), dot(y, y)));
}

fn map_alpha(uv: vec2f, mip: f32) -> f32 {
    var alpha = part.colour.a;
    if COLOUR_MAP {
        alpha *= textureSampleLevel(colour_map, colour_sampler, select(uv, fold(part.maps[0], uv), FOLDED), part.maps[0].layer, mip).a;
    }
    return alpha;
}

// Visits every `stride`th pixel of `box`, from `start`. Every value at a pixel is worked out from the
// triangle's own first pixel, so it is the same whichever thread or pass comes to it.
fn fill_triangle(t: Triangle, box: Box, start: vec2u, stride: vec2u) {
    let origin = triangle_box(t).first;
    // Edge i lies opposite corner i, and is positive inside.
    let across = t.y.yzx - t.y.zxy;
    let down = t.x.zxy - t.x.yzx;
    let centre = vec2i(origin) * 256 + 128;
    let x = centre.x - t.x.yzx;
    let y = centre.y - t.y.yzx;
    let coarse = across * (x >> vec3u(8u)) + down * (y >> vec3u(8u));
    let fine = across * (x & vec3i(255)) + down * (y & vec3i(255));
    // The top-left rule: other edges do not own the pixels exactly on them. A pixel's step is a
    // multiple of 256, so dropping eight bits keeps the sign exact and the rest within 32 bits.
    let owns = (across > vec3i()) | ((across == vec3i()) & (down > vec3i()));
    let carried = (fine - select(vec3i(1), vec3i(), owns)) >> vec3u(8u);
    let edges = coarse + carried;
    let per_area = 1.0 / twice_area(t);
    let weights_at_zero = vec3f(fine - carried * 256) * per_area;
    let depth_steps = t.depth - t.depth.x;
    let over_w = mat3x3f(t.u * t.per_w, t.v * t.per_w, t.per_w);
    let over_w_across = vec3f(across) * (256.0 * per_area) * over_w;
    let over_w_down = vec3f(down) * (256.0 * per_area) * over_w;
    // Sampling by gradients is several times slower than by mip, and one mip serves a triangle that hardly recedes.
    let recedes = !CASTERS && largest(t.per_w) > -1.05 * largest(-t.per_w);
    var mip = mip_at(vec3f(1.0 / 3.0) * over_w, over_w_across, over_w_down);
    var at = start;
    while at.y < box.size.y && start.x < box.size.x {
        let pixel = box.first + at;
        let offset = vec2i(pixel - origin);
        let inside = edges + across * offset.x + down * offset.y;
        at.x += stride.x;
        if at.x >= box.size.x {
            at = vec2u(start.x, at.y + stride.y);
        }
        if (inside.x | inside.y | inside.z) < 0 || (FADE && !fade_covers(vec2u(t.fade, t.seed), pixel)) {
            continue;
        }
        let weights = vec3f(inside) * (256.0 * per_area) + weights_at_zero;
        let depth = t.depth.x + dot(depth_steps.yz, weights.yz);
        if has_lost(pixel, depth, t.entry) {
            continue;
        }
        let here = weights * over_w;
        if CUTOUT && !SURFACE_CUTS && recedes {
            mip = mip_at(here, over_w_across, over_w_down);
        }
#if LAYERED
        if depth > 0.0 && SURFACE_CUTS {
            write_layer(pixel, depth, t.entry, t.place & 127u, surface_alpha(t.entry, t.place & 127u, pixel));
        } else if depth > 0.0 {
            write_layer(pixel, depth, t.entry, t.place & 127u, layer_alpha(map_alpha(here.xy / here.z, mip), t.presence));
        }
#else
        // Testing depth first would save fetches, but waiting for it was measured to cost more.
        var solid = depth > 0.0;
        if SURFACE_CUTS {
            solid = solid && surface_is_solid(t.entry, t.place & 127u, pixel);
        } else if CUTOUT {
            solid &= map_alpha(here.xy / here.z, mip) >= part.cutoff;
        }
        if solid {
            write_pixel(pixel, depth, t.entry, t.place & 127u);
        }
#endif
    }
}

fn fill_tile(t: Triangle, start: vec2u) {
    enter_part(t.part);
    current_view = (t.place >> 7u) & 3u;
    fill_triangle(t, tile_of(triangle_box(t), t.place), start, vec2u(8u, 4u));
}

fn hand_to_hardware(section: Section, picked: Picked, clip: mat3x4f) {
    let place = atomicLoad(&counts[TOTALS_HANDED]) + atomicAdd(&counts[section.queue + QUEUE_TRIANGLES], 1u);
    let given = Handed(array(clip[0], clip[1], clip[2]), picked.index, picked.triangle, vec2u());
    if place < handed_capacity() {
#if NARROW
        store_handed(handed_row(place), given);
#else
        handed[place] = given;
#endif
    }
}

fn draw_picked(section: Section, picked: Picked) {
    let instance = enter(picked.entry, picked.index);
    if is_left_to_twin(instance) {
        return;
    }
    let placed = corners_of(picked, instance);
    let clip = placed.clip;
    let rows = transpose(clip);
    let w = rows[3];
    if is_beside_the_view(rows) {
        return;
    }
    let corners = transpose(mat3x2f(snapped(clip[0]), snapped(clip[1]), snapped(clip[2])));
    let extent = max(abs(corners[0] - corners[0].yzx), abs(corners[1] - corners[1].yzx));
    let mirrored = entry_is_mirrored(picked.entry);
    if !all(rows[2] <= w) || !all(w > vec3f()) || !all(extent <= vec3f(f32(section.largest) * SUBPIXELS)) {
        // The sign of this volume is the facing, wherever the corners are.
        let volume = dot(clip[0].xyw, cross(clip[1].xyw - clip[0].xyw, clip[2].xyw - clip[0].xyw));
        if shows_backs(picked.entry) || (volume > 0.0) != mirrored {
            hand_to_hardware(section, picked, clip);
        }
        return;
    }
    var t = Triangle(
        vec3i(corners[0]), picked.index,
        vec3i(corners[1]), place_of(picked),
        rows[2] / w, instance.fade.x,
        1.0 / w, instance.fade.y,
        placed.u, picked.entry.part,
        placed.v, select(0.0, instance.parameters.fade, LAYERED),
    );
    let box = triangle_box(t);
    let area = twice_area(t);
    // Rows run down the screen, so an anticlockwise triangle's area is negative.
    let is_front = (area < 0.0) != mirrored;
    if box_area(box) == 0u || area == 0.0 || (!is_front && !shows_backs(picked.entry)) {
        return;
    }
    if box_area(box) > UNTESTED && !box_matters(box, largest(t.depth)) {
        return;
    }
    if area < 0.0 {
        t = Triangle(t.x.xzy, t.entry, t.y.xzy, t.place, t.depth.xzy, t.fade, t.per_w.xzy, t.seed, t.u.xzy, t.part, t.v.xzy, t.presence);
    }
    if box_area(box) <= SMALL || !queue_tiles(section, t, box) {
        fill_triangle(t, box, vec2u(), vec2u(1u));
    }
}
