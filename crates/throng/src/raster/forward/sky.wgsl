// The sky, wherever forward shading has drawn nothing.

@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, frame.far_depth, 1.0);
}

@fragment
fn fill_sky(@builtin(position) pixel: vec4f) -> Written {
    var out: Written;
    out.colour = background(pixel.xy);
    return out;
}
