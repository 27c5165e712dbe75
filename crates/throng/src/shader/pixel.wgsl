// Everything that can be asked of a pixel, and how it is kept between shading and the host's pass.

struct Pixel {
    colour: vec4f,
    // The share of it that a thing covers: 0 for the sky.
    coverage: f32,
    base_colour: vec3f,
    normal: vec3f,
    // Occlusion, roughness, metallic and translucency.
    material: vec4f,
    emission: vec3f,
    // Pixels moved across and down, metres along the view, and how many of those pixels were not the camera's doing.
    motion: vec4f,
    identity: vec4u,
}

fn octahedral_direction(square: vec2f) -> vec3f {
    let y = 1.0 - abs(square.x) - abs(square.y);
    let xz = square + select(vec2f(1.0), vec2f(-1.0), square >= vec2f()) * max(-y, 0.0);
    return normalize(vec3f(xz.x, y, xz.y));
}

fn octahedral_square(direction: vec3f) -> vec2f {
    let d = direction / dot(abs(direction), vec3f(1.0));
    return select(d.xz, (1.0 - abs(d.zx)) * select(vec2f(-1.0), vec2f(1.0), d.xz >= vec2f()), d.y < 0.0);
}

// About Z, as most engines have it.
fn fold_normal(normal: vec3f) -> vec2f {
    return select(octahedral_square(normal.xzy), vec2f(), all(normal == vec3f()));
}

fn pack_bytes(values: vec4f) -> u32 {
    let bytes = vec4u(saturate(values) * 255.0 + 0.5) << vec4u(0u, 8u, 16u, 24u);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}

fn unpack_bytes(word: u32) -> vec4f {
    return vec4f((vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u)) / 255.0;
}

// The colour's square root has ten bits a channel, so that dark ones keep their hue.
fn pack_surface(p: Pixel) -> vec4u {
    let root = vec3u(sqrt(saturate(p.base_colour)) * 1023.0 + 0.5) << vec3u(0u, 10u, 20u);
    return vec4u(root.x | root.y | root.z, pack2x16snorm(fold_normal(p.normal)), pack_bytes(p.material), pack_colour(p.emission));
}

fn with_surface(pixel: Pixel, words: vec4u) -> Pixel {
    var p = pixel;
    let root = vec3f((vec3u(words.x) >> vec3u(0u, 10u, 20u)) & vec3u(1023u)) / 1023.0;
    p.base_colour = root * root;
    p.normal = octahedral_direction(unpack2x16snorm(words.y)).xzy;
    p.material = unpack_bytes(words.z);
    p.emission = unpack_colour(words.w);
    return p;
}
