struct ThrongSurface {
    // False where there is none. The rest then means nothing.
    is_there: bool,
    // An unlit one has its colour in its emission, and a black base colour.
    is_unlit: bool,
    receives_shadows: bool,
    // Metres along the view.
    depth: f32,
    // The unit shading normal, in world axes.
    normal: vec3f,
    // Linear RGB, the second before exposure.
    base_colour: vec3f,
    emission: vec3f,
    // These run from 0 to 1, and mean what a `Material`'s do. Roughness is perceptual.
    alpha: f32,
    roughness: f32,
    metallic: f32,
    occlusion: f32,
    translucency: f32,
    transmission: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    // A non-metal reflects 0.04 times this, seen head on.
    specular: f32,
    // The first two words of `Attachment::Identity`.
    identity: vec2u,
}
