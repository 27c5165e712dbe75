// Mixes one picture into another, by the pass's blend constant.

@group(0) @binding(0) var picture: texture_2d<f32>;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn plain(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(textureLoad(picture, vec2u(pixel.xy), 0).rgb, 1.0);
}

@fragment
fn encoded(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(encode_srgb(saturate(textureLoad(picture, vec2u(pixel.xy), 0).rgb)), 1.0);
}
