
// `shared_layer` writes these.
fn throng_layer_words(pixel: vec2u, layer: u32) -> vec4u {
    switch layer {
        case 0u: { return textureLoad(throng_layer_0, pixel, 0); }
        case 1u: { return textureLoad(throng_layer_1, pixel, 0); }
        case 2u: { return textureLoad(throng_layer_2, pixel, 0); }
        default: { return textureLoad(throng_layer_3, pixel, 0); }
    }
}

// The optical depth of all that is behind the last layer. The hardware leaves its cover in a sheet; the compute rasteriser
// leaves the depth of everything in the last layer's `word`.
fn throng_depth_behind(pixel: vec2u, word: u32) -> f32 {
    var behind = unpack2x16float(word).y;
    for (var layer = 0u; layer < 4u; layer++) {
        let words = throng_layer_words(pixel, layer);
        behind += log(1.0 - min(f32((words.x >> 21u) & 511u) / 511.0 * (1.0 - f32(words.y >> 28u) / 15.0), 0.999));
    }
    let cover = textureLoad(throng_cover_behind, min(pixel, textureDimensions(throng_cover_behind) - 1u), 0).x;
    return max(behind, 0.0) - log(max(1.0 - cover, 1e-4));
}

fn throng_transparent_surface(pixel: vec2u, layer: u32) -> ThrongSurface {
    let words = throng_layer_words(pixel, layer);
    let first = throng_shares(words.x, vec4u(0u, 7u, 14u, 21u), vec4u(7u, 7u, 7u, 9u));
    let finish = throng_shares(words.y, vec4u(20u, 25u, 28u, 0u), vec4u(5u, 3u, 4u, 1u));
    let glow = throng_shares(words.z, vec4u(0u, 4u, 8u, 12u), vec4u(4u));
    let ndc = ((vec2f(pixel) + 0.5) / vec2f(textureDimensions(throng_layer_0)) - 0.5) * vec2f(2.0, -2.0);
    let clip = vec4f(ndc, bitcast<f32>(words.w), 1.0);
    var s: ThrongSurface;
    s.is_there = words.w != 0u;
    s.is_unlit = (words.x >> 31u) != 0u;
    s.receives_shadows = ((words.x >> 30u) & 1u) != 0u;
    s.depth = dot(throng_view.along, clip) / dot(throng_view.scale, clip);
    s.normal = throng_unfold(vec2f((vec2u(words.y) >> vec2u(0u, 10u)) & vec2u(1023u)) / 511.0 - 1.0);
    s.base_colour = select(first.rgb * first.rgb, vec3f(), s.is_unlit);
    s.emission = glow.rgb * exp2(round(glow.w * 15.0) - 6.0) + select(vec3f(), first.rgb * first.rgb, s.is_unlit);
    s.alpha = first.a;
    if layer == 3u && s.is_there {
        s.alpha = 1.0 - (1.0 - s.alpha) * exp(-throng_depth_behind(pixel, words.z));
    }
    s.occlusion = 1.0;
    s.roughness = finish.x;
    s.metallic = finish.y;
    s.transmission = finish.z;
    s.specular = 1.0;
    return s;
}
