// The sky as a background, as diffuse light and as a reflection; and the air between a thing and the eye.

const PI = 3.14159265;

// The sky map is a panorama whose last mips are blurred for ever rougher surfaces. `light/sky_map.wgsl` makes it.
fn from_sky_map(direction: vec3f, mip: f32) -> vec3f {
#if SKY_MAP
    let around = atan2(direction.x, 1e-9 - direction.z) * (0.5 / PI) + 0.5 + frame.air.turn;
    return textureSampleLevel(sky_map, sky_sampler, vec2f(around, acos(clamp(direction.y, -1.0, 1.0)) / PI), mip).rgb * frame.air.gain;
#else
    return vec3f();
#endif
}

fn mip_for_roughness(roughness: f32) -> f32 {
    return frame.air.mirror_mip + f32(BLURRED_MIPS) * pow(clamp(roughness, 1e-6, 1.0), 2.0 / 3.0);
}

fn sky_colour(direction: vec3f) -> vec3f {
    if SKY_MAP {
        return from_sky_map(direction, frame.air.background_mip);
    }
    let left = 1.0 - abs(direction.y);
    return mix(select(frame.ground, frame.zenith, direction.y > 0.0), frame.horizon, left * left * left * left);
}

// The mean of the light on a surface that faces this way.
fn ambient_from(direction: vec3f) -> vec3f {
    if SKY_MAP {
        return from_sky_map(direction, frame.air.mirror_mip + f32(BLURRED_MIPS));
    }
    return mix(frame.light_below, frame.light_above, direction.y * 0.5 + 0.5);
}

// A plain sky states its background and its light apart. A mirror shows the one, and a rough surface the other.
fn sky_reflection(direction: vec3f, roughness: f32) -> vec3f {
    if SKY_MAP {
        return from_sky_map(direction, mip_for_roughness(roughness));
    }
    let ambient = ambient_from(direction);
    return mix(sky_colour(direction) * frame.air.gain + ambient * frame.air.fill, ambient, smoothstep(0.1, 0.7, roughness));
}

// The mean density between two heights, of air whose density is exp(`profile`.x - `profile`.y × height).
fn mean_density(profile: vec2f, heights: vec2f) -> f32 {
    let ends = min(profile.x - profile.y * heights, vec2f(30.0));
    let apart = ends.x - ends.y;
    return select((exp(ends.x) - exp(ends.y)) / apart, exp(0.5 * (ends.x + ends.y)), abs(apart) < 0.05);
}

// The share of a surface's light that gets to the eye.
fn clearness(position: vec3f, to_eye: vec3f) -> vec3f {
    let distance = -dot(position, to_eye);
    if !HAZE {
        return vec3f(exp(-distance * frame.fog_density));
    }
    let heights = position.y + vec2f(0.0, to_eye.y * distance);
    let grey = mean_density(frame.air.fog, heights) + mean_density(frame.air.dust, heights);
    return exp(-distance * (grey + frame.air.molecules * mean_density(frame.air.molecule_profile, heights)));
}

// Air in front of the ground is lit as that at the horizon is, and shows nothing of the detail behind it.
fn air_colour(direction: vec3f) -> vec3f {
    if SKY_MAP {
        return from_sky_map(normalize(vec3f(direction.x, max(direction.y, 0.03), direction.z)), frame.air.haze_mip);
    }
    return sky_colour(direction);
}

// All that is seen where there is nothing.
fn background(direction: vec3f) -> vec3f {
    var light = sky_colour(direction);
    if SKY_MAP {
        let within = (frame.air.sun_radius - distance(direction, lights.sun.to_sun)) / frame.air.sun_edge + 0.5;
        light += frame.air.sun_disc * saturate(within) * step(0.0, direction.y);
        if HAZE && frame.air.fog.y > 0.0 {
            light = mix(air_colour(direction), light, exp(-exp(min(frame.air.fog.x, 30.0)) / (frame.air.fog.y * max(direction.y, 1e-4))));
        }
    }
    return light;
}
