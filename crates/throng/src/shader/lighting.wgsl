// Light, fog and tone mapping: from a surface to a pixel.

const PI = 3.14159265;

fn sun_direction() -> vec3f {
    return lights.sun.to_sun;
}

fn sun_light() -> vec3f {
    return lights.sun.light;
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
    return colour;
}

fn sky_pixel(ndc: vec2f) -> Pixel {
    let ray = mat3x3f(frame.sky_rays[0].xyz, frame.sky_rays[1].xyz, frame.sky_rays[2].xyz) * vec3f(ndc, 1.0);
    var p: Pixel;
    p.colour = vec4f(select(to_target(sky_colour(normalize(ray))), vec3f(), frame.show == SHOW_MASK), 1.0);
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
        let clear = exp(dot(s.position, s.to_eye) * frame.fog_density);
        light = light * clear + sky_colour(-s.to_eye) * select(1.0 - clear, 0.0, ADDITIVE);
    }
    return to_target(light);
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
    p.material = vec4f(s.occlusion, s.roughness, s.metallic, s.translucency);
    p.emission = s.emissive + select(vec3f(), s.colour, unlit);
    if MOTION {
        p.motion = motion_of(s.position);
    }
    // What `Renderer::identify` reads: the thing, the instance, and metres along the view.
    p.identity = vec4u(part.thing, s.id, bitcast<u32>(-dot(s.position, frame.now.back)), 0u);
    return p;
}
