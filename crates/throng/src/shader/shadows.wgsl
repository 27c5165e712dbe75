// The sun's shadows: Throng's own cascades, and the host's map.

#if SHADOWS && COMPUTE
fn shadow_depth(at: u32) -> f32 {
#if NARROW
    return bitcast<f32>(counted[frame.lists.board + at]);
#else
    return shadow_depths[at];
#endif
}

// The same 3 × 3 texel filter as the four bilinear taps below.
fn shadow_filter(cascade: u32, at: vec3f) -> f32 {
    let size = u32(frame.views[1].size.x);
    let centre = clamp(at.xy * frame.views[1].size.x, vec2f(1.0), vec2f(frame.views[1].size.x - 1.001));
    let part = fract(centre);
    var lit = vec3f();
    for (var row = 0u; row < 3u; row++) {
        let first = (cascade * size + u32(centre.y) + row - 1u) * size + u32(centre.x) - 1u;
        let depths = vec3f(shadow_depth(first), shadow_depth(first + 1u), shadow_depth(first + 2u));
        lit += step(depths, vec3f(at.z)) * vec3f(1.0 - part.y, 1.0, part.y)[row];
    }
    return dot(lit, vec3f(1.0 - part.x, 1.0, part.x)) * 0.25;
}
#endif
#if SHADOWS && !COMPUTE
fn shadow_filter(cascade: u32, at: vec3f) -> f32 {
    let aside = vec2f(0.5, -0.5) / frame.views[1].size.x;
    return 0.25 * (textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + aside.xx, cascade, at.z)
        + textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + aside.xy, cascade, at.z)
        + textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + aside.yx, cascade, at.z)
        + textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + aside.yy, cascade, at.z));
}
#endif

// Pixels move to the next cascade a few at a time, so that no line shows.
fn cascade_at(distance: f32, pixel: vec2u) -> u32 {
    let spread = distance * (1.0 + 0.12 * f32(dither(pixel, frame.noise) >> 24u) / 256.0);
    return u32(spread > frame.cascade_ends.x) + u32(spread > frame.cascade_ends.y);
}

// A position's (u, v, depth) in a cascade.
fn in_cascade(cascade: u32, position: vec3f) -> vec3f {
    let row = 3u * cascade;
    return vec4f(position, 1.0) * mat3x4f(frame.cascade_rows[row], frame.cascade_rows[row + 1u], frame.cascade_rows[row + 2u]);
}

// Texels that a surface is moved before it is looked up. The filter reaches two, so a slope needs that much clearance; a
// facing surface needs little.
fn shadow_lift(normal: vec3f) -> vec3f {
    let facing = dot(normal, lights.sun.to_sun);
    return normal * (sign(facing) * (0.4 + 1.8 * sqrt(saturate(1.0 - facing * facing)))) + lights.sun.to_sun;
}

fn own_shadow(s: Surface) -> f32 {
#if SHADOWS
    let distance = dot(s.position, -s.to_eye);
    let strength = saturate((frame.cascade_ends.z - distance) / (0.15 * frame.cascade_ends.z));
    if (strength <= 0.0) | !part_is(PART_SHADOWED) {
        return 1.0;
    }
    let cascade = cascade_at(distance, shaded_pixel);
    let at = in_cascade(cascade, s.position + shadow_lift(s.normal) * frame.views[1u + cascade].texel);
    return mix(1.0, shadow_filter(cascade, at), strength);
#else
    return 1.0;
#endif
}

#if HOST_SHADOWS
fn host_tap(layer: u32, uv: vec2f, depth: f32) -> f32 {
#if HOST_LAYERS
    return textureSampleCompareLevel(host_shadow_map, shadow_sampler, uv, layer, depth);
#else
    return textureSampleCompareLevel(host_shadow_map, shadow_sampler, uv, depth);
#endif
}

fn host_shadow(s: Surface) -> f32 {
    for (var layer = 0u; layer < HOST_CASCADES && part_is(PART_SHADOWED); layer++) {
        let cascade = frame.host_cascades[layer];
        let texel = cascade.texel * (cascade.clip_from_position * vec4f(s.position, 1.0)).w;
        let clip = cascade.clip_from_position * vec4f(s.position + shadow_lift(s.normal) * texel, 1.0);
        if clip.w > 0.0 && all(abs(clip.xy) < clip.w * (1.0 - 3.0 * cascade.texel_share)) && clip.z >= 0.0 && clip.z <= clip.w {
            let uv = clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5;
            let aside = 0.5 * cascade.texel_share;
            let depth = clip.z / clip.w;
            let beyond = 0.25 * (host_tap(layer, uv + aside, depth) + host_tap(layer, uv - aside, depth)
                + host_tap(layer, uv + aside * vec2f(1.0, -1.0), depth) + host_tap(layer, uv - aside * vec2f(1.0, -1.0), depth));
            return select(beyond, 1.0 - beyond, cascade.standard_depth != 0u);
        }
    }
    return 1.0;
}
#endif

// The share of the sun's light that reaches a surface.
fn sun_shadow(s: Surface) -> f32 {
#if HOST_SHADOWS
    return min(own_shadow(s), host_shadow(s));
#else
    return own_shadow(s);
#endif
}
