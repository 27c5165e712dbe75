// How much of the sun's light gets past Throng's things, from 0 to 1, at a point in the world with this unit normal.
fn throng_sun_shadow(position: vec3f, normal: vec3f) -> f32 {
    return throng_sun_shadow_from_eye(position - throng_cascades.eye.xyz, normal);
}

// The same, for a point that is measured from the camera. It stays exact far from the origin.
fn throng_sun_shadow_from_eye(offset: vec3f, normal: vec3f) -> f32 {
    let ends = throng_cascades.ends;
    let away = select(length(offset), -dot(offset, throng_cascades.back.xyz), throng_cascades.orthographic != 0u);
    if ends.z <= 0.0 || away >= ends.z {
        return 1.0;
    }
    let cascade = u32(away > ends.x) + u32(away > ends.y);
    var lit = throng_cascade_shadow(cascade, offset, normal);
    // The next cascade takes over by degrees, so that no line shows.
    let onward = saturate((away / ends[cascade] - 0.9) * 10.0);
    if onward > 0.0 && cascade < 2u {
        lit = mix(lit, throng_cascade_shadow(cascade + 1u, offset, normal), onward);
    }
    return mix(1.0, lit, saturate((ends.z - away) / (0.15 * ends.z)));
}

fn throng_cascade_shadow(cascade: u32, offset: vec3f, normal: vec3f) -> f32 {
    let to_sun = throng_cascades.to_sun.xyz;
    let facing = dot(normal, to_sun);
    let lift = normal * (sign(facing) * (0.4 + 1.8 * sqrt(saturate(1.0 - facing * facing)))) + to_sun;
    let row = 3u * cascade;
    let rows = mat3x4f(throng_cascades.rows[row], throng_cascades.rows[row + 1u], throng_cascades.rows[row + 2u]);
    let at = vec4f(offset + lift * throng_cascades.texels[cascade], 1.0) * rows;
    if any(at != saturate(at)) {
        return 1.0;
    }
    let centre = clamp(at.xy * throng_cascades.size, vec2f(1.0), vec2f(throng_cascades.size - 1.001));
    let across = vec3f(1.0 - fract(centre.x), 1.0, fract(centre.x));
    let down = vec3f(1.0 - fract(centre.y), 1.0, fract(centre.y));
    var lit = 0.0;
    for (var i = 0; i < 9; i++) {
        let depth = textureLoad(throng_cascade_depths, vec2i(centre) + vec2i(i % 3 - 1, i / 3 - 1), cascade, 0).x;
        lit += step(depth, at.z) * across[i % 3] * down[i / 3];
    }
    return lit * 0.25;
}
