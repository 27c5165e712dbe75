// Testing a box against a depth pyramid.
//
// A pyramid holds the farthest reversed depth in blocks of 4, 8, 16, 32 and 64 pixels, level after
// level, over the view padded to whole 64-pixel tiles.

fn pyramid_index(size: vec2u, level: u32, block: vec2u) -> u32 {
    let tiles = (size + PYRAMID_TILE - 1u) / PYRAMID_TILE;
    // A tile has 256 + 64 + 16 + 4 + 1 blocks; this is how many come before `level`.
    let before = (1024u - (1024u >> (2u * level))) / 3u;
    return tiles.x * tiles.y * before + block.y * (tiles.x << (4u - level)) + block.x;
}

// Whether nothing in the box `centre ± axes` can show.
fn is_hidden(occluder: Occluder, centre: vec3f, axes: mat3x3f) -> bool {
    let middle = occluder.clip_from_position * vec4f(centre, 1.0);
    let x = occluder.clip_from_position * vec4f(axes[0], 0.0);
    let y = occluder.clip_from_position * vec4f(axes[1], 0.0);
    let z = occluder.clip_from_position * vec4f(axes[2], 0.0);
    if (occluder.present == 0u) | !(middle.w - abs(x.w) - abs(y.w) - abs(z.w) > 1e-6) {
        return false;
    }
    var low = vec2f(1e30);
    var high = vec3f(-1e30);
    for (var corner = 0u; corner < 8u; corner++) {
        let side = vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) * 2.0 - 1.0;
        let clip = middle + x * side.x + y * side.y + z * side.z;
        let ndc = clip.xyz / clip.w * vec3f(1.0, -1.0, 1.0);
        low = min(low, ndc.xy);
        high = max(high, ndc);
    }
    // The margins cover snapping to the pixel grid, and rounding in depth.
    let size = vec2f(occluder.size);
    let first = vec2u(clamp((low * 0.5 + 0.5) * size - 0.5, vec2f(), size - 1.0));
    let last = vec2u(clamp((high.xy * 0.5 + 0.5) * size + 0.5, vec2f(), size - 1.0));
    let nearest = high.z * 1.0001;
    let extent = max(last.x - first.x, last.y - first.y);
    let level = min(firstLeadingBit((extent >> 3u) | 1u), PYRAMID_LEVELS - 1u);
    let shift = level + 2u;
    for (var row = first.y >> shift; row <= last.y >> shift; row++) {
        let start = occluder.first + pyramid_index(occluder.size, level, vec2u(0u, row));
        for (var column = first.x >> shift; column <= last.x >> shift; column++) {
            if !(nearest < pyramids[start + column]) {
                return false;
            }
        }
    }
    return true;
}

fn cube_axes(half: vec3f) -> mat3x3f {
    return mat3x3f(half.x, 0.0, 0.0, 0.0, half.y, 0.0, 0.0, 0.0, half.z);
}
