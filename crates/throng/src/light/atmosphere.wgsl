// The Earth's air under a sun of one lux. `plan/air.rs` dims the sun by the same arithmetic.

// Molecules, then dust.
const HALF_DEPTHS = vec2f(MOLECULE_HEIGHT, DUST_HEIGHT);
const AIR_STEPS = 24u;
const TOP_OF_AIR = 60000.0;
// Of dust: the share of what it stops that it scatters, and how much of that goes onwards.
const DUST_ALBEDO = 0.9;
const FORWARDNESS = 0.72;
const LAND_ALBEDO = vec3f(0.16, 0.17, 0.14);

// Metres of air at its thickest that equal the way to space, by an approximation of Chapman's function.
fn air_towards(height: f32, up: f32) -> vec2f {
    let radii = (EARTH_RADIUS + height) / HALF_DEPTHS;
    let level = sqrt(0.5 * PI * radii);
    let rising = level / ((level - 1.0) * abs(up) + 1.0);
    let dipping = 2.0 * level * exp(min(radii * (1.0 - sqrt(saturate(1.0 - up * up))), vec2f(40.0))) - rising;
    return HALF_DEPTHS * exp(-height / HALF_DEPTHS) * select(dipping, rising, up >= 0.0);
}

fn let_by(air: vec2f) -> vec3f {
    return exp(-(filtering.molecules + filtering.ozone) * air.x - filtering.dust * air.y);
}

// Light that has been scattered more than once: even, bluer than the sun, and lasting into twilight.
fn glow_at(up: f32) -> vec3f {
    let day = smoothstep(-0.25, 0.3, up);
    return vec3f(0.7, 1.08, 1.3) * (0.11 * day * day + 0.03 * saturate(up));
}

fn sky_above(direction: vec3f) -> vec3f {
    let to_sun = filtering.to_sun;
    let cosine = dot(direction, to_sun);
    let by_molecules = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
    let squared = FORWARDNESS * FORWARDNESS;
    let by_dust = (1.0 - squared) / (4.0 * PI * pow(1.0 + squared - 2.0 * FORWARDNESS * cosine, 1.5));
    let below = EARTH_RADIUS * direction.y;
    let reach = sqrt(below * below + TOP_OF_AIR * (2.0 * EARTH_RADIUS + TOP_OF_AIR)) - below;
    var light = vec3f();
    var air = vec2f();
    for (var i = 0u; i < AIR_STEPS; i++) {
        // Steps lengthen as the air thins.
        let shares = (f32(i) + vec3f(0.0, 0.5, 1.0)) / f32(AIR_STEPS);
        let ends = reach * shares * shares * shares;
        let height = ends.y * direction.y + ends.y * ends.y * (1.0 - direction.y * direction.y) / (2.0 * EARTH_RADIUS);
        let up = dot(normalize(direction * ends.y + vec3f(0.0, EARTH_RADIUS, 0.0)), to_sun);
        let here = exp(-height / HALF_DEPTHS) * (ends.z - ends.x);
        let sun = let_by(air_towards(height, up));
        let glow = glow_at(up);
        let scattered = filtering.molecules * here.x * (sun * by_molecules + glow) + DUST_ALBEDO * filtering.dust * here.y * (sun * by_dust + glow);
        let thickness = max((filtering.molecules + filtering.ozone) * here.x + filtering.dust * here.y, vec3f(1e-3));
        light += let_by(air) * scattered * (1.0 - exp(-thickness)) / thickness;
        air += here;
    }
    // A sun straight overhead is as bright as stated.
    return light / let_by(HALF_DEPTHS);
}

@fragment
fn scatter_air(in: Covering) -> @location(0) vec4f {
    let direction = direction_at(place_in(in));
    let sky = sky_above(normalize(vec3f(direction.x, max(direction.y, 0.0), direction.z)));
    let up = filtering.to_sun.y;
    let on_land = let_by(air_towards(0.0, up) - HALF_DEPTHS) * saturate(up) / PI + 0.6 * glow_at(up);
    let light = mix(LAND_ALBEDO * on_land, sky, exp(8.0 * min(direction.y, 0.0)));
    return vec4f(light * filtering.colour, 1.0);
}
