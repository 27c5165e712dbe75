// Marks where the picture reads the shadow cascades, so that casters elsewhere are not drawn.
//
// The marks follow the cascades in the shadow buffer. A cascade has three levels of them, for blocks of
// 8, 32 and 128 texels. A mark is how far from the sun the block's farthest receiver is, or 0 for none.

#if RECEIVERS
const MARK_LEVELS = 3u;

fn mark_index(cascade: u32, level: u32, block: vec2u) -> u32 {
    let size = u32(view.shadow_size);
    let side = (size + 7u) / 8u;
    return 3u * size * size + ((cascade * MARK_LEVELS + level) * side + block.y) * side + block.x;
}

// The steps are coarse so that few receivers raise a mark.
fn steps_from_sun(depth: f32) -> u32 {
    return u32(saturate(1.0 - depth) * 1024.0);
}
#endif

#if RECEIVERS && !DEPTH_ONLY
@group(3) @binding(5) var<storage, read_write> marks: array<atomic<u32>>;

// Stands in for the filter, so that whatever reads a shadow, a hook included, marks it.
fn shadow_filter(cascade: u32, at: vec3f) -> f32 {
    let texel = vec2u(clamp(at.xy * view.shadow_size, vec2f(), vec2f(view.shadow_size - 1.0)));
    // One step more than needed, since the shading pass may round differently.
    let mark = steps_from_sun(at.z) + 2u;
    for (var level = 0u; level < MARK_LEVELS; level++) {
        let index = mark_index(cascade, level, texel >> vec2u(3u + 2u * level));
        // Whoever raises a mark goes on to raise the coarser ones.
        if atomicLoad(&marks[index]) >= mark || atomicMax(&marks[index], mark) >= mark {
            break;
        }
    }
    return 1.0;
}
#endif

#if RECEIVERS && DEPTH_ONLY
// Whether something from texel `first` to `last`, no nearer the sun than `depth`, may shade the picture.
fn may_shade(first: vec2f, last: vec2f, depth: f32) -> bool {
    // The filter reaches one texel from a receiver; the second is for rounding.
    let low = vec2u(clamp(first - 2.0, vec2f(), view.size - 1.0));
    let high = vec2u(clamp(last + 2.0, vec2f(), view.size - 1.0));
    let extent = max(high.x - low.x, high.y - low.y);
    let level = u32(extent > 16u) + u32(extent > 96u);
    let shift = 3u + 2u * level;
    let steps = steps_from_sun(depth);
    for (var row = low.y >> shift; row <= high.y >> shift; row++) {
        let start = mark_index(view.cascade, level, vec2u(0u, row));
        for (var column = low.x >> shift; column <= high.x >> shift; column++) {
            if steps < atomicLoad(&nearest[start + column]) {
                return true;
            }
        }
    }
    return false;
}

fn sphere_may_shade(centre: vec3f, radius: f32) -> bool {
    let clip = to_clip(centre);
    let texels = radius / view.cascade_texels[view.cascade];
    let front = to_clip(centre + view.to_viewer * radius);
    return may_shade(to_pixels(clip) - texels, to_pixels(clip) + texels, front.z);
}
#endif
