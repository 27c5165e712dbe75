// One triangle over the whole viewport. A viewport may start anywhere, so a pixel's place comes from its corners.

struct Covering {
    @builtin(position) clip: vec4f,
    @location(0) ndc: vec2f,
}

fn covering(index: u32, depth: f32) -> Covering {
    let ndc = vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Covering(vec4f(ndc, depth, 1.0), ndc);
}

fn covered_pixel(in: Covering, size: vec2f) -> vec2u {
    return vec2u(clamp((in.ndc * vec2f(0.5, -0.5) + 0.5) * size, vec2f(), size - 1.0));
}
