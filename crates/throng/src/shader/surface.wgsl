// The material at one pixel. Texture gradients are explicit, so that compute shaders can call this.

struct Fragment {
    at: PlacedVertex,
    // How both UV sets change to the next pixel across and down.
    uvs_across: vec4f,
    uvs_down: vec4f,
    front: bool,
    parameters: Parameters,
    data: vec4f,
    id: u32,
    level: u32,
}

struct Surface {
    colour: vec3f,
    alpha: f32,
    emissive: vec3f,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
    specular: f32,
    translucency: f32,
    normal: vec3f,
    ambient: vec3f,
    position: vec3f,
    to_eye: vec3f,
    uv: vec2f,
    uv1: vec2f,
    parameters: Parameters,
    id: u32,
}

// For the functions that hooks call, which take no pixel.
var<private> shaded_pixel: vec2u;
var<private> is_unlit: bool;

// `offset` is 1 for a place, and 0 for a change.
fn map_uv(map: Map, uvs: vec4f, offset: f32) -> vec2f {
    let uv = vec3f(select(uvs.xy, uvs.zw, map.second_uvs != 0u), offset);
    return vec2f(dot(map.across, uv), dot(map.down, uv));
}

// The place in a layer that stands for `uv`. Along a side that the image fills, the sampler does the wrapping.
fn fold(map: Map, uv: vec2f) -> vec2f {
    return select(uv, wrapped(map, uv) * map.scale, map.scale < vec2f(1.0));
}

fn wrapped(map: Map, uv: vec2f) -> vec2f {
    let mirrored = 1.0 - abs(2.0 * fract(uv * 0.5) - 1.0);
    return select(select(fract(uv), saturate(uv), map.wrap == vec2u(WRAP_CLAMP)), mirrored, map.wrap == vec2u(WRAP_MIRROR));
}

fn sample_map(images: texture_2d_array<f32>, filtering: sampler, map: Map, f: Fragment) -> vec4f {
    let across = map_uv(map, f.uvs_across, 0.0) * map.scale;
    let down = map_uv(map, f.uvs_down, 0.0) * map.scale;
    return textureSampleGrad(images, filtering, fold(map, map_uv(map, f.at.uvs, 1.0)), map.layer, across, down);
}

// `tiling.rs` cuts the tiles.
fn sample_colour(f: Fragment) -> vec4f {
    let map = part.maps[0];
    if !PHOTOGRAPH {
        return sample_map(colour_map, colour_sampler, map, f);
    }
    let uv = map_uv(map, f.at.uvs, 1.0);
    let across = map_uv(map, f.uvs_across, 0.0);
    let down = map_uv(map, f.uvs_down, 0.0);
    let texels = vec2f(textureDimensions(colour_map)) * map.scale;
    let steps = vec2f(length(across * texels), length(down * texels));
    var at = fold(map, uv);
    var scale = map.scale;
    var layer = map.layer;
    // Anisotropic filtering reads mips up to four times as fine as the longer step.
    if part.tiles.x > 0.0 && max(min(steps.x, steps.y), max(steps.x, steps.y) / 4.0) < 1.0 {
        let in_tiles = wrapped(map, uv) * part.tiles;
        let tile = min(floor(in_tiles), ceil(part.tiles) - 1.0);
        at = (in_tiles - tile - 0.5) * part.tile_share + 0.5;
        scale = part.tiles * part.tile_share;
        layer += 1u + u32(tile.y * ceil(part.tiles.x) + tile.x);
    }
    let texel = textureSampleGrad(colour_map, colour_sampler, at, layer, across * scale, down * scale);
    let within = saturate(0.5 + min(uv, 1.0 - uv) / max(abs(across) + abs(down), vec2f(1e-12)));
    return mix(texel, part.border, part.border.w * (1.0 - within.x * within.y));
}

fn has_map(map: Map) -> bool {
    return MORE_MAPS && map.layer != NONE;
}

fn eye_direction(position: vec3f) -> vec3f {
    return select(-normalize(position), frame.now.back, frame.now.orthographic != 0u);
}

fn material_surface(f: Fragment) -> Surface {
    var s: Surface;
    var colour = part.colour * f.at.colour;
    if COLOUR_MAP {
        colour *= sample_colour(f);
    }
    s.colour = colour.rgb;
    s.alpha = select(1.0, colour.a, CUTOUT || ADDITIVE);
    s.metallic = part.metallic;
    s.roughness = part.roughness;
    if has_map(part.maps[1]) {
        let metal = sample_map(metal_map, metal_sampler, part.maps[1], f);
        s.metallic *= metal.b;
        s.roughness *= metal.g;
    }
    // The tiny lean keeps a zero normal from becoming NaN.
    var normal = normalize(f.at.normal + vec3f(0.0, 1e-12, 0.0));
    let side = select(-1.0, 1.0, f.front || part_is(PART_KEEPS_NORMALS));
    coat_normal = normal * side;
    if has_map(part.maps[2]) {
        let bump = sample_map(normal_map, normal_sampler, part.maps[2], f).xyz * 2.0 - 1.0;
        let tangent = normalize(f.at.tangent.xyz - normal * dot(normal, f.at.tangent.xyz) + vec3f(1e-12, 0.0, 0.0));
        let bitangent = cross(normal, tangent) * sign(f.at.tangent.w);
        normal = normalize((tangent * bump.x + bitangent * bump.y) * part.normal_scale + normal * bump.z);
    }
    s.normal = normal * side;
    s.occlusion = 1.0;
    if has_map(part.maps[3]) {
        s.occlusion = mix(1.0, sample_map(occlusion_map, occlusion_sampler, part.maps[3], f).r, part.occlusion_strength);
    }
    s.emissive = part.emissive;
    if has_map(part.maps[4]) {
        s.emissive *= sample_map(emissive_map, emissive_sampler, part.maps[4], f).rgb;
    }
    s.ambient = ambient_on(f.at.position, s.normal, s.colour);
    transmission = part.transmission;
    if has_map(part.maps[5]) {
        let texel = sample_map(light_map, light_sampler, part.maps[5], f).rgb;
        if part_is(PART_MAPS_TRANSMISSION) {
            transmission *= texel.r;
        } else if f.level < HAND_MADE {
            s.ambient = texel;
        }
    }
    s.specular = part.specular;
    s.translucency = part.translucency;
    s.position = f.at.position;
    s.to_eye = eye_direction(f.at.position);
    s.uv = f.at.uvs.xy;
    s.uv1 = f.at.uvs.zw;
    s.parameters = f.parameters;
    s.id = f.id;
    uv_gradients = vec4f(f.uvs_across.xy, f.uvs_down.xy);
    current_data = f.data;
    return surface(s);
}
