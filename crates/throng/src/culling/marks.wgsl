// Where the picture reads the shadow cascades, so that casters elsewhere are not drawn.
//
// A mark is how far from the sun its block's farthest receiver is, or 0 for none.

fn mark_index(cascade: u32, level: u32, block: vec2u) -> u32 {
    let side = (u32(frame.views[1].size.x) + 7u) / 8u;
    return frame.lists.marks + ((cascade * MARK_LEVELS + level) * side + block.y) * side + block.x;
}

// The steps are coarse so that few receivers raise a mark.
fn steps_from_sun(depth: f32) -> u32 {
    return u32(saturate(1.0 - depth) * 1024.0);
}

// `at` is a receiver's (u, v, depth).
fn mark_receiver(cascade: u32, at: vec3f) {
    let size = frame.views[1].size;
    let texel = vec2u(clamp(at.xy * size, vec2f(), size - 1.0));
    // One step more than needed, since shading may round differently.
    let mark = steps_from_sun(at.z) + 2u;
    for (var level = 0u; level < MARK_LEVELS; level++) {
        let index = mark_index(cascade, level, texel >> vec2u(3u + 2u * level));
        // Whoever raises a mark goes on to raise the coarser ones.
        if atomicLoad(&counts[index]) >= mark || atomicMax(&counts[index], mark) >= mark {
            break;
        }
    }
}

// Whether something from texel `first` to `last`, no nearer the sun than `depth`, may shade the picture.
fn may_shade(first: vec2f, last: vec2f, depth: f32) -> bool {
    // A receiver is lifted up to 2.2 texels sideways, the filter reaches one more, and the rest is for rounding.
    const MARGIN = 4.5;
    let low = vec2u(clamp(first - MARGIN, vec2f(), view_size() - 1.0));
    let high = vec2u(clamp(last + MARGIN, vec2f(), view_size() - 1.0));
    let extent = max(high.x - low.x, high.y - low.y);
    // Looking would take longer than it could save.
    if extent > 512u {
        return true;
    }
    let level = u32(extent > 20u) + u32(extent > 96u);
    let shift = 3u + 2u * level;
    let steps = steps_from_sun(depth);
    for (var row = low.y >> shift; row <= high.y >> shift; row++) {
        let start = mark_index(max(view_number(), 1u) - 1u, level, vec2u(0u, row));
        var farthest = 0u;
        for (var column = low.x >> shift; column <= high.x >> shift; column++) {
            farthest = max(farthest, atomicLoad(&counts[start + column]));
        }
        if steps < farthest {
            return true;
        }
    }
    return false;
}

fn sphere_may_shade(centre: vec3f, radius: f32) -> bool {
    let middle = to_pixels(to_clip(centre));
    let texels = radius / frame.views[view_number()].texel;
    return may_shade(middle - texels, middle + texels, to_clip(centre + way_to_viewer() * radius).z);
}
