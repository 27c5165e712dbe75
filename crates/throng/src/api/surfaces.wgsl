
// `pixel_of` and `pack_surface` write these.
fn throng_surface(pixel: vec2u) -> ThrongSurface {
    let identity = textureLoad(throng_identities, pixel, 0);
    let words = textureLoad(throng_surfaces, pixel, 0);
    let root = throng_shares(words.x, vec4u(0u, 10u, 20u, 0u), vec4u(10u)).rgb;
    let material = throng_shares(words.z, vec4u(0u, 8u, 16u, 24u), vec4u(8u));
    let finish = throng_shares(identity.w, vec4u(0u, 8u, 16u, 24u), vec4u(8u));
    var s: ThrongSurface;
    s.is_there = identity.x != 0u;
    s.is_unlit = (identity.w >> 31u) != 0u;
    s.receives_shadows = ((identity.w >> 30u) & 1u) != 0u;
    s.depth = bitcast<f32>(identity.z);
    s.normal = throng_unfold(unpack2x16snorm(words.y));
    s.base_colour = root * root;
    s.emission = vec3f((vec3u(words.w) >> vec3u(0u, 9u, 18u)) & vec3u(511u)) * bitcast<f32>(((words.w >> 27u) + 103u) << 23u);
    s.alpha = 1.0;
    s.occlusion = material.x;
    s.roughness = material.y;
    s.metallic = material.z;
    s.translucency = material.w;
    s.specular = 4.0 * finish.x * finish.x;
    s.clearcoat = finish.y;
    s.clearcoat_roughness = finish.z;
    s.identity = identity.xy;
    return s;
}

fn throng_motion(pixel: vec2u) -> vec2f {
    return bitcast<vec2f>(textureLoad(throng_motions, min(pixel, textureDimensions(throng_motions) - 1u), 0).xy);
}
