// Transparent things, a layer at a time.

fn surface_at(texel: vec2u, layer: u32) -> ThrongSurface {
    return throng_transparent_surface(texel, layer);
}

// The share of what is behind it that shows. A non-metal reflects about 4%.
fn let_through(s: ThrongSurface) -> vec3f {
    return mix(vec3f(1.0), s.base_colour * (0.96 * s.transmission * (1.0 - s.metallic)), s.alpha);
}

fn cover_of(s: ThrongSurface) -> f32 {
    return 1.0 - dot(let_through(s), vec3f(1.0 / 3.0));
}

// Glass takes two draws, since one alpha cannot say what it lets through.
@fragment
fn tint(in: Covering) -> Lit {
    let found = find(in);
    return lit_as(found, vec4f(let_through(found.surface), 1.0 - cover_of(found.surface)), depth_of(found));
}

@fragment
fn blend(in: Covering) -> Lit {
    let found = find(in);
    let pbr = input_of(found, in.position.xy);
    return lit_as(found, vec4f(light_of(pbr, found.surface) * found.surface.alpha, cover_of(found.surface)), pbr.frag_coord.z);
}

