// One transparent surface at one pixel. `post/layers.wgsl` blends them.

// How much of the surface is there, given the material's alpha and the instance's fade. At 0 it takes up no layer.
fn layer_alpha(alpha: f32, fade: f32) -> f32 {
    let blended = select(1.0, saturate(alpha), part_is(PART_BLENDS)) * part.opacity * select(1.0, saturate(fade), part_is(PART_FADES));
    return select(0.0, blended, alpha >= part.least_alpha && blended >= 1.0 / 512.0);
}

// The share of what is behind it that it hides, as far as that is known without shading it.
fn layer_cover(alpha: f32) -> f32 {
    return min(alpha * (1.0 - part.clearness), 0.999);
}

// Culling has cut the dither's range down by the instance's fade, which blends here instead.
fn undithered(range: u32, fade: f32) -> u32 {
    let steps = max(u32(saturate(fade) * f32(FADE_STEPS) + 0.5), 1u);
    let ends = vec2u(range & 31u, (range >> 5u) + 1u) * FADE_STEPS / steps;
    return min(ends.x, 31u) | ((min(ends.y, FADE_STEPS) - 1u) << 5u);
}

// Its light, the share that it lets through, and its optical depth. The last word is left for its depth.
fn pack_layer(light: vec3f, through: vec3f, alpha: f32) -> vec4u {
    let tenths = vec3u(saturate(through) * 1023.0 + 0.5) << vec3u(0u, 10u, 20u);
    return vec4u(pack_colour(light), tenths.x | tenths.y | tenths.z, pack2x16float(vec2f(-log(1.0 - layer_cover(alpha)), 0.0)), 0u);
}
