
// Fields of a word, each from 0 to 1.
fn throng_shares(word: u32, starts: vec4u, bits: vec4u) -> vec4f {
    let most = (vec4u(1u) << bits) - 1u;
    return vec4f((vec4u(word) >> starts) & most) / vec4f(most);
}

fn throng_unfold(square: vec2f) -> vec3f {
    let z = 1.0 - abs(square.x) - abs(square.y);
    return normalize(vec3f(square + select(vec2f(1.0), vec2f(-1.0), square >= vec2f()) * max(-z, 0.0), z));
}
