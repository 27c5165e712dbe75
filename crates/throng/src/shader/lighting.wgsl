// From a surface to a pixel: light, air and tone mapping.

fn sun_direction() -> vec3f {
    return lights.sun.to_sun;
}

fn sun_light() -> vec3f {
    return lights.sun.light;
}

fn standard_lighting(s: Surface) -> vec3f {
    let lobes = lobes_of(s);
    var light = s.emissive + from_surroundings(s, lobes) * s.occlusion;
    if dot(s.normal, lights.sun.to_sun) > 0.0 || s.translucency > 0.0 {
        light += reflected(s, lobes, lights.sun.to_sun) * lights.sun.light * sun_shadow(s);
    }
    if LAMPS {
        light += from_lamps(s, lobes);
    }
    return light;
}

fn built_in_lighting(s: Surface) -> vec3f {
    let lit = standard_lighting(s);
    return select(lit, s.colour + s.emissive, is_unlit);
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
    return colour;
}

fn sky_pixel(ndc: vec2f) -> Pixel {
    let ray = mat3x3f(frame.sky_rays[0].xyz, frame.sky_rays[1].xyz, frame.sky_rays[2].xyz) * vec3f(ndc, 1.0);
    var p: Pixel;
    p.colour = vec4f(select(to_target(background(normalize(ray))), vec3f(), frame.show == SHOW_MASK), 1.0);
    if MOTION {
        p.motion = sky_motion(ray);
    }
    return p;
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
        // What shows through has had its own fog.
        let clear = clearness(s.position, s.to_eye);
        let share = select(vec3f(f32(!ADDITIVE)), 1.0 - let_through(s), LAYERED);
        light = light * clear + air_colour(-s.to_eye) * (1.0 - clear) * share;
    }
    return to_target(light);
}

// The top two bits of a word that `api/surfaces.wgsl` reads.
fn shared_bits(unlit: bool) -> u32 {
    return (u32(unlit || DIAGNOSTIC) << 31u) | (u32(part_is(PART_SHADOWED)) << 30u);
}

// What `api/transparent_surfaces.wgsl` reads. The third word's upper half, and the last word, are left as `pack_layer` does.
fn shared_layer(s: Surface, alpha: f32, level: u32, pixel: vec2u) -> vec4u {
    var colour = s.colour;
    if DIAGNOSTIC {
        colour = shade(s, true, level, pixel);
    }
    let first = vec4u(saturate(vec4f(sqrt(saturate(colour)), alpha)) * vec4f(127.0, 127.0, 127.0, 511.0) + 0.5) << vec4u(0u, 7u, 14u, 21u);
    let normal = vec2u(fold_normal(normalize(s.normal)) * 511.0 + 511.5) << vec2u(0u, 10u);
    let finish = vec3u(saturate(vec3f(s.roughness, s.metallic, transmission)) * vec3f(31.0, 7.0, 15.0) + 0.5) << vec3u(20u, 25u, 28u);
    let exponent = clamp(ceil(log2(max(max(s.emissive.r, 1e-9), max(s.emissive.g, s.emissive.b)))), -6.0, 9.0);
    let glow = vec4u(vec4f(saturate(s.emissive / exp2(exponent)) * 15.0, exponent + 6.0) + 0.5) << vec4u(0u, 4u, 8u, 12u);
    return vec4u(
        first.x | first.y | first.z | first.w | shared_bits(part_is(PART_UNLIT)),
        normal.x | normal.y | finish.x | finish.y | finish.z,
        glow.x | glow.y | glow.z | glow.w,
        0u,
    );
}

// `coverage` is the share of the pixel that the surface covers.
fn pixel_of(s: Surface, unlit: bool, level: u32, pixel: vec2u, coverage: f32) -> Pixel {
    var p: Pixel;
    p.coverage = coverage;
    if COLOUR {
        p.colour = vec4f(shade(s, unlit, level, pixel), select(coverage, 1.0, SAMPLE_MASK));
    }
    p.base_colour = select(s.colour, vec3f(), unlit);
    p.normal = normalize(s.normal);
    p.material = vec4f(s.occlusion * share_seen(openness, s.normal), s.roughness, s.metallic, s.translucency);
    p.emission = s.emissive + select(vec3f(), s.colour, unlit);
    if MOTION {
        p.motion = motion_of(s.position);
    }
    // What `Renderer::identify` reads: the thing, the instance, and metres along the view.
    p.identity = vec4u(part.thing, s.id, bitcast<u32>(-dot(s.position, frame.now.back)), 0u);
    if SHARED {
        let coat = select(vec2f(), vec2f(part.clearcoat, part.clearcoat_roughness), COATED);
        p.identity.w = pack_bytes(vec4f(0.5 * sqrt(max(s.specular, 0.0)), coat, 0.0)) | shared_bits(unlit);
        if DIAGNOSTIC {
            p.base_colour = vec3f();
            p.emission = shade(s, unlit, level, pixel);
        }
    }
    return p;
}

// As `pack_layer` has it.
fn layer_of(s: Surface, level: u32, pixel: vec2u) -> vec4u {
    let alpha = select(layer_alpha(s.alpha, s.parameters.fade), 1.0, DIAGNOSTIC);
    if SHARED {
        return shared_layer(s, alpha, level, pixel);
    }
    let through = select(let_through(s), vec3f(), DIAGNOSTIC || part_is(PART_UNLIT));
    return pack_layer(shade(s, part_is(PART_UNLIT), level, pixel) * alpha, mix(vec3f(1.0), through, alpha), alpha);
}
