// Full-screen passes: copying a picture, exporting the visibility buffer's depth, and temporal blending.

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

#if COMPUTE
@fragment
fn export_depth(@builtin(position) pixel: vec4f) -> @builtin(frag_depth) f32 {
    return bitcast<f32>(visibility[u32(pixel.y) * u32(blending.size.x) + u32(pixel.x)].y >> 2u);
}
#else
@fragment
fn copy(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var colour = textureLoad(picture, vec2u(pixel.xy), 0).rgb;
    if ENCODE_SRGB {
        colour = encode_srgb(saturate(colour));
    }
    return vec4f(colour, 1.0);
}

@fragment
fn blend_history(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let now = textureLoad(picture, vec2u(pixel.xy), 0).rgb;
    var low = now;
    var high = now;
    var depth = 0.0;
    for (var i = 0; i < 9; i++) {
        let at = clamp(vec2i(pixel.xy) + vec2i(i % 3 - 1, i / 3 - 1), vec2i(), vec2i(blending.size) - 1);
        let neighbour = textureLoad(picture, at, 0).rgb;
        low = min(low, neighbour);
        high = max(high, neighbour);
        // The nearest depth, so that an edge moves with the thing in front.
        depth = max(depth, textureLoad(depths, at, 0).x);
    }
    let before = blending.reprojection * vec4f((pixel.xy / blending.size - 0.5) * vec2f(2.0, -2.0), depth, 1.0);
    let uv = before.xy / before.w * vec2f(0.5, -0.5) + 0.5;
    if before.w <= 0.0 || any(uv != saturate(uv)) {
        return vec4f(now, 1.0);
    }
    // Distant foliage is noise that nine pixels sample poorly, so a still pixel is held loosely.
    // A moving one forgets faster, since each resampling blurs it.
    let motion = saturate(length(uv * blending.size - pixel.xy));
    let slack = (high - low) * 0.5 * (1.0 - motion);
    let kept = clamp(textureSampleLevel(history, bilinear, uv, 0.0).rgb, low - slack, high + slack);
    return vec4f(mix(now, kept, blending.history_share * (1.0 - 0.12 * motion)), 1.0);
}
#endif
