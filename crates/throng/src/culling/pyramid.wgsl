// Builds a whole depth pyramid in one dispatch: a workgroup reduces one 64-pixel tile.

var<workgroup> farthest: array<f32, 256>;

fn depth_at(pixel: vec2u) -> f32 {
#if COMPUTE
    return bitcast<f32>(visibility_at(pixel.y * reduction.size.x + pixel.x).y >> 2u);
#else
    return textureLoad(depths, pixel, 0).x * reduction.to_reversed.x + reduction.to_reversed.y;
#endif
}

@compute @workgroup_size(16, 16)
fn reduce(@builtin(global_invocation_id) block: vec3u, @builtin(local_invocation_index) thread: u32) {
    var depth = 1.0;
    for (var i = 0u; i < 16u; i++) {
        depth = min(depth, depth_at(min(block.xy * 4u + vec2u(i & 3u, i >> 2u), reduction.size - 1u)));
    }
    for (var level = 0u; level < PYRAMID_LEVELS; level++) {
        let span = 1u << level;
        if all(block.xy % span == vec2u()) {
            if level > 0u {
                let half = span / 2u;
                depth = min(min(depth, farthest[thread + half]), min(farthest[thread + 16u * half], farthest[thread + 17u * half]));
            }
            farthest[thread] = depth;
            pyramids[reduction.first + pyramid_index(reduction.size, level, block.xy / span)] = depth;
        }
        workgroupBarrier();
    }
}
