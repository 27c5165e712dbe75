// Makes a sky map: a panorama whose first mips are sharp, and whose last are blurred by ever rougher GGX lobes.

const PI = 3.14159265;
const BRIGHTEST = 60000.0;

@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> Covering {
    return covering(index, 0.0);
}

fn place_in(in: Covering) -> vec2f {
    return in.ndc * vec2f(0.5, -0.5) + 0.5;
}

fn direction_at(uv: vec2f) -> vec3f {
    let angles = vec2f(2.0 * uv.x - 1.0, uv.y) * PI;
    return vec3f(sin(angles.x) * sin(angles.y), cos(angles.y), -cos(angles.x) * sin(angles.y));
}

fn read_source(uv: vec2f) -> vec3f {
#if CUBE
    return textureSampleLevel(source_map, sky_sampler, direction_at(uv), 0.0).rgb;
#else
    return textureSampleLevel(source_map, sky_sampler, uv, 0.0).rgb;
#endif
}

// The mean of `filtering.samples` places across and down the texel. A host's texture may hold anything.
@fragment
fn resample(in: Covering) -> @location(0) vec4f {
    var sum = vec3f();
    for (var i = 0u; i < filtering.samples * filtering.samples; i++) {
        let within = (vec2f(vec2u(i % filtering.samples, i / filtering.samples)) + 0.5) / f32(filtering.samples) - 0.5;
        let light = read_source(place_in(in) + within * filtering.texel);
        sum += select(vec3f(), min(light, vec3f(BRIGHTEST)), light > vec3f());
    }
    return vec4f(sum / f32(filtering.samples * filtering.samples), 1.0);
}

#if !CUBE
// Samples follow the lobe, and each reads the mip whose texels are as large as its share of it. The eye is taken to be on
// the normal, so the roughest lobe is the cosine's, and its mip is the diffuse light.
@fragment
fn blur(in: Covering) -> @location(0) vec4f {
    let uv = place_in(in);
    let normal = direction_at(uv);
    let across = direction_at(vec2f(uv.x + 0.25, 0.5));
    let axes = mat3x3f(across, cross(normal, across), normal);
    let alpha_squared = filtering.alpha * filtering.alpha;
    // Past this share of the lobe, light would come from behind.
    let in_front = 1.0 / (1.0 + alpha_squared);
    let count = f32(filtering.samples);
    let texel = PI / f32(textureDimensions(source_map).y);
    var sum = vec4f();
    for (var i = 0u; i < filtering.samples; i++) {
        let share = (f32(i) + 0.5) / count * in_front;
        let squared = (1.0 - share) / (1.0 + (alpha_squared - 1.0) * share);
        let up = 2.0 * squared - 1.0;
        let turn = f32(i) * 2.399963;
        let direction = axes * vec3f(vec2f(cos(turn), sin(turn)) * sqrt(saturate(1.0 - up * up)), up);
        let spread = squared * (alpha_squared - 1.0) + 1.0;
        let steradians = 4.0 * PI * spread * spread / alpha_squared * in_front / count;
        let at = vec2f(atan2(direction.x, 1e-9 - direction.z) * (0.5 / PI) + 0.5, acos(clamp(direction.y, -1.0, 1.0)) / PI);
        sum += up * vec4f(textureSampleLevel(source_map, sky_sampler, at, 0.5 * log2(steradians / (texel * texel)) + 0.5).rgb, 1.0);
    }
    return sum / sum.w;
}
#endif
