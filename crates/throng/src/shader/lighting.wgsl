// Light, shadow, fog and tone mapping: from a surface to the value written.

const PI = 3.14159265;

fn sun_direction() -> vec3f {
    return lights.sun.to_sun;
}

fn sun_light() -> vec3f {
    return lights.sun.light;
}

#if SHADOWS && COMPUTE
// The same 3 × 3 texel filter as the four bilinear taps below.
fn shadow_filter(cascade: u32, at: vec3f) -> f32 {
    let size = u32(frame.views[1].size.x);
    let centre = clamp(at.xy * frame.views[1].size.x, vec2f(1.0), vec2f(frame.views[1].size.x - 1.001));
    let part = fract(centre);
    var lit = vec3f();
    for (var row = 0u; row < 3u; row++) {
        let first = (cascade * size + u32(centre.y) + row - 1u) * size + u32(centre.x) - 1u;
        let depths = vec3f(shadow_depths[first], shadow_depths[first + 1u], shadow_depths[first + 2u]);
        lit += step(depths, vec3f(at.z)) * vec3f(1.0 - part.y, 1.0, part.y)[row];
    }
    return dot(lit, vec3f(1.0 - part.x, 1.0, part.x)) * 0.25;
}
#endif
#if SHADOWS && !COMPUTE
fn shadow_filter(cascade: u32, at: vec3f) -> f32 {
    let aside = vec2f(0.5, -0.5) / frame.views[1].size.x;
    return 0.25 * (textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + aside.xx, cascade, at.z)
        + textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + aside.xy, cascade, at.z)
        + textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + aside.yx, cascade, at.z)
        + textureSampleCompareLevel(shadow_maps, shadow_sampler, at.xy + aside.yy, cascade, at.z));
}
#endif

// Pixels move to the next cascade a few at a time, so that no line shows.
fn cascade_at(distance: f32, pixel: vec2u) -> u32 {
    let spread = distance * (1.0 + 0.12 * f32(dither(pixel, frame.noise) >> 24u) / 256.0);
    return u32(spread > frame.cascade_ends.x) + u32(spread > frame.cascade_ends.y);
}

// A position's (u, v, depth) in a cascade.
fn in_cascade(cascade: u32, position: vec3f) -> vec3f {
    let row = 3u * cascade;
    return vec4f(position, 1.0) * mat3x4f(frame.cascade_rows[row], frame.cascade_rows[row + 1u], frame.cascade_rows[row + 2u]);
}

// The share of the sun's light that reaches a surface.
fn sun_shadow(s: Surface) -> f32 {
#if SHADOWS
    let distance = dot(s.position, -s.to_eye);
    let strength = saturate((frame.cascade_ends.z - distance) / (0.15 * frame.cascade_ends.z));
    if (strength <= 0.0) | !part_is(PART_SHADOWED) {
        return 1.0;
    }
    let cascade = cascade_at(distance, shaded_pixel);
    // The filter reaches two texels, so a slope needs that much clearance; a facing surface needs little.
    let facing = dot(s.normal, lights.sun.to_sun);
    let lift = s.normal * (sign(facing) * (0.4 + 1.8 * sqrt(saturate(1.0 - facing * facing)))) + lights.sun.to_sun;
    let at = in_cascade(cascade, s.position + lift * frame.views[1u + cascade].texel);
    return mix(1.0, shadow_filter(cascade, at), strength);
#else
    return 1.0;
#endif
}

// Lambert and GGX for light of one lux. Visibility is Kelemen and Szirmay-Kalos's 1 / (4 (l·h)²).
fn reflected(s: Surface, diffuse: vec3f, head_on: vec3f, to_light: vec3f) -> vec3f {
    let facing = dot(s.normal, to_light);
    let between = to_light + s.to_eye;
    let length_squared = max(dot(between, between), 1e-4);
    let along = dot(s.normal, between);
    let alpha = max(s.roughness * s.roughness, 0.002);
    let spread = along * along / length_squared * (alpha * alpha - 1.0) + 1.0;
    let gloss = alpha * alpha / (spread * spread * max(length_squared, 0.4));
    let through = s.translucency * saturate(-facing);
    return ((diffuse + head_on * gloss) * saturate(facing) + diffuse * through) / PI;
}

fn standard_lighting(s: Surface) -> vec3f {
    let diffuse = s.colour * (1.0 - s.metallic);
    let head_on = mix(vec3f(0.04 * s.specular), s.colour, s.metallic);
    var light = s.emissive + (diffuse * s.ambient + head_on * ambient_from(reflect(-s.to_eye, s.normal))) * s.occlusion;
    if dot(s.normal, lights.sun.to_sun) > 0.0 || s.translucency > 0.0 {
        light += reflected(s, diffuse, head_on, lights.sun.to_sun) * lights.sun.light * sun_shadow(s);
    }
    for (var i = 0u; LAMPS && i < lights.sun.lamp_count; i++) {
        let lamp = lights.lamps[i];
        var to_light = -lamp.direction;
        var share = 1.0;
        // A negative range marks a directional light.
        if lamp.per_range_squared >= 0.0 {
            let offset = lamp.position - s.position;
            let distance_squared = max(dot(offset, offset), 1e-4);
            let reach = distance_squared * lamp.per_range_squared;
            if reach >= 1.0 {
                continue;
            }
            to_light = offset * inverseSqrt(distance_squared);
            let cone = saturate(dot(-to_light, lamp.direction) * lamp.cone_scale + lamp.cone_offset);
            share = (1.0 - reach * reach) * cone * cone / distance_squared;
        }
        light += reflected(s, diffuse, head_on, to_light) * lamp.light * share;
    }
    return light;
}

fn built_in_lighting(s: Surface) -> vec3f {
    let lit = standard_lighting(s);
    return select(lit, s.colour + s.emissive, is_unlit);
}

fn sky_colour(direction: vec3f) -> vec3f {
    let left = 1.0 - abs(direction.y);
    return mix(select(frame.ground, frame.zenith, direction.y > 0.0), frame.horizon, left * left * left * left);
}

fn level_colour(level: u32) -> vec3f {
    // Golden-ratio steps round the hue circle keep neighbouring levels far apart.
    let hue = 0.5 + 0.5 * cos(2.0 * PI * (f32(level % HAND_MADE) * 0.381966 + vec3f(0.0, 0.333, 0.667)));
    return 0.04 + 0.8 * hue * hue;
}

fn to_target(light: vec3f) -> vec3f {
    var colour = max(light * frame.exposure, vec3f());
    let peak = max(colour.r, max(colour.g, colour.b));
    if frame.tone_mapped != 0u && peak > 0.7 {
        // Meets the identity at 0.7 with the same slope, and approaches 1.
        let squeezed = 1.0 - 0.09 / (peak - 0.4);
        colour = mix(vec3f(squeezed), colour * (squeezed / peak), 1.0 / (1.0 + 0.15 * (peak - squeezed)));
    }
    if ENCODE_SRGB {
        colour = encode_srgb(colour);
    }
    return colour;
}

fn background(pixel: vec2f) -> vec4f {
    let ndc = (pixel / view_size() * 2.0 - 1.0) * vec2f(1.0, -1.0);
    let ray = mat3x3f(frame.sky_rays[0].xyz, frame.sky_rays[1].xyz, frame.sky_rays[2].xyz) * vec3f(ndc, 1.0);
    return vec4f(select(to_target(sky_colour(normalize(ray))), vec3f(), frame.show == SHOW_MASK), 1.0);
}

fn shade(s: Surface, unlit: bool, level: u32, pixel: vec2u) -> vec3f {
    if DIAGNOSTIC {
        let form = select(0.65 + 0.35 * dot(s.normal, s.to_eye), 0.3, frame.show == SHOW_WIREFRAME);
        return select(to_target(level_colour(level) * form), vec3f(1.0), frame.show == SHOW_MASK);
    }
    shaded_pixel = pixel;
    is_unlit = unlit;
    var light = lighting(s);
    if ADDITIVE {
        light *= saturate(s.alpha);
    }
    if FOG {
        let clear = exp(dot(s.position, s.to_eye) * frame.fog_density);
        light = light * clear + sky_colour(-s.to_eye) * select(1.0 - clear, 0.0, ADDITIVE);
    }
    return to_target(light);
}

// What `Renderer::identify` reads: the thing, the instance, and metres along the view.
fn identity_of(s: Surface) -> vec4u {
    return vec4u(part.thing, s.id, bitcast<u32>(-dot(s.position, frame.back)), 0u);
}
