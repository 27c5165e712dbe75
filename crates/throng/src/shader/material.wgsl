// How a surface gives back light: Appendix B of the glTF specification, with its sheen and clearcoat.

// The mesh's own normal, which a clearcoat keeps whatever the normal map says.
var<private> coat_normal: vec3f;
// The share of the diffuse colour that is let through instead.
var<private> transmission: f32;

// What is the same for every light.
struct Lobes {
    diffuse: vec3f,
    // The cosine to the eye.
    view: f32,
    alpha_squared: f32,
    // The share that the coat reflects, and the share that the coat and the sheen leave for the base.
    coat: f32,
    base: f32,
}

fn fifth_power(x: f32) -> f32 {
    return x * x * (x * x) * x;
}

fn alpha_of(roughness: f32) -> f32 {
    return max(roughness * roughness, 0.002);
}

// Schlick's weight, averaged over a GGX lobe. The fit is within 0.03 of the integral.
fn mean_grazing(view: f32, roughness: f32) -> f32 {
    let alpha = roughness * roughness;
    return pow(1.0001 - view, 5.0 - 4.1 * roughness) / (1.0 + alpha * (6.6 + 37.0 * alpha));
}

// The share of even light that a white sheen gives back. It is a fit, and is rough at grazing angles.
fn sheen_albedo(view: f32) -> f32 {
    let roughness = part.sheen_roughness;
    return saturate((1.49 - 1.23 * roughness) * pow(1.0001 - view, 2.8 / (roughness + 0.54)) + 0.215 * roughness * roughness);
}

fn lobes_of(s: Surface) -> Lobes {
    let alpha = alpha_of(s.roughness);
    var lobes = Lobes(s.colour * (1.0 - s.metallic), min(abs(dot(s.normal, s.to_eye)), 1.0), alpha * alpha, 0.0, 1.0);
    if LAYERED {
        lobes.diffuse *= 1.0 - transmission;
    }
    if COATED {
        lobes.coat = part.clearcoat * mix(0.04, 1.0, fifth_power(1.0 - min(abs(dot(coat_normal, s.to_eye)), 1.0)));
        lobes.base = (1.0 - lobes.coat) * (1.0 - max(part.sheen.r, max(part.sheen.g, part.sheen.b)) * sheen_albedo(lobes.view));
    }
    return lobes;
}

// GGX times Smith's visibility, times π. The cosines are to the light, the eye and the vector between them.
fn gloss(alpha_squared: f32, cosines: vec3f) -> f32 {
    let spread = cosines.z * cosines.z * (alpha_squared - 1.0) + 1.0;
    let masked = cosines.xy + sqrt(mix(cosines.xy * cosines.xy, vec2f(1.0), alpha_squared));
    return select(0.0, alpha_squared / (spread * spread * masked.x * masked.y), cosines.z > 0.0);
}

// Estevez and Kulla's distribution, with Neubelt and Pettineo's visibility, times π.
fn sheen_gloss(cosines: vec3f) -> f32 {
    let per_alpha = 1.0 / max(part.sheen_roughness * part.sheen_roughness, 0.05);
    let fibres = (2.0 + per_alpha) * pow(max(1.0 - cosines.z * cosines.z, 1e-6), 0.5 * per_alpha);
    return fibres / (8.0 * max(cosines.x + cosines.y - cosines.x * cosines.y, 1e-3));
}

// For light of one lux.
fn reflected(s: Surface, lobes: Lobes, to_light: vec3f) -> vec3f {
    let facing = dot(s.normal, to_light);
    let sum = to_light + s.to_eye;
    let between = sum * inverseSqrt(max(dot(sum, sum), 1e-8));
    let cosines = vec3f(saturate(facing), lobes.view, min(dot(s.normal, between), 1.0));
    let grazing = fifth_power(saturate(1.0 - dot(s.to_eye, between)));
    let of_dielectric = s.specular * mix(0.04, 1.0, grazing);
    let mirrored = mix(vec3f(of_dielectric), mix(s.colour, vec3f(1.0), grazing), s.metallic);
    var light = (lobes.diffuse * (1.0 - of_dielectric) + mirrored * gloss(lobes.alpha_squared, cosines)) * cosines.x;
    light += lobes.diffuse * (s.translucency * saturate(-facing));
    if COATED {
        let alpha = alpha_of(part.clearcoat_roughness);
        let of_coat = min(vec3f(saturate(dot(coat_normal, to_light)), abs(dot(coat_normal, s.to_eye)), dot(coat_normal, between)), vec3f(1.0));
        light = light * lobes.base + part.sheen * ((1.0 - lobes.coat) * sheen_gloss(cosines) * cosines.x);
        light += lobes.coat * gloss(alpha * alpha, of_coat) * of_coat.x;
    }
    return light / PI;
}

// A rough lobe leans towards the normal.
fn mirrored_surroundings(normal: vec3f, to_eye: vec3f, roughness: f32) -> vec3f {
    let direction = normalize(mix(reflect(-to_eye, normal), normal, 0.99 * roughness * roughness));
    return past_what_is_near(sky_reflection(direction, roughness), normal, direction, roughness);
}

// Whatever one lobe does not reflect goes to the next, however often it meets the surface on its way. So a white
// thing gives back all of an even light.
fn from_surroundings(s: Surface, lobes: Lobes) -> vec3f {
    let roughness = saturate(s.roughness);
    let grazing = mean_grazing(lobes.view, roughness);
    let of_dielectric = s.specular * mix(0.04, 1.0, grazing);
    let mirrored = mix(vec3f(of_dielectric), mix(s.colour, vec3f(1.0), grazing), s.metallic);
    var light = lobes.diffuse * (1.0 - of_dielectric) * s.ambient + mirrored * mirrored_surroundings(s.normal, s.to_eye, roughness);
    if COATED {
        light = light * lobes.base + part.sheen * ((1.0 - lobes.coat) * sheen_albedo(lobes.view)) * s.ambient;
        light += lobes.coat * mirrored_surroundings(coat_normal, s.to_eye, part.clearcoat_roughness);
    }
    return light;
}

// The share of what is behind a surface that shows through it, where it is wholly there.
fn let_through(s: Surface) -> vec3f {
    let lobes = lobes_of(s);
    let of_dielectric = s.specular * mix(0.04, 1.0, mean_grazing(lobes.view, saturate(s.roughness)));
    return saturate(s.colour * (transmission * (1.0 - s.metallic) * (1.0 - of_dielectric) * lobes.base));
}
