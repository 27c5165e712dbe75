// The material at one pixel. Texture gradients are explicit, so that compute shaders can call this.

struct Fragment {
    at: PlacedVertex,
    // How both UV sets change to the next pixel across and down.
    uvs_across: vec4f,
    uvs_down: vec4f,
    front: bool,
    parameters: Parameters,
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

// For the functions that hooks call, which take no gradients or pixel.
var<private> uv_gradients: vec4f;
var<private> shaded_pixel: vec2u;

fn map_uv(map: u32, uvs: vec4f, offset: f32) -> vec2f {
#if UV_TRANSFORM
    let across = material.map_rows[2u * map];
    let uv = vec3f(select(uvs.xy, uvs.zw, across.w != 0.0), offset);
    return vec2f(dot(across.xyz, uv), dot(material.map_rows[2u * map + 1u].xyz, uv));
#else
    return uvs.xy;
#endif
}

fn sample_map(image: texture_2d<f32>, filtering: sampler, map: u32, f: Fragment) -> vec4f {
    let uv = map_uv(map, f.at.uvs, 1.0);
#if COMPUTE
    return textureSampleGrad(image, filtering, uv, map_uv(map, f.uvs_across, 0.0), map_uv(map, f.uvs_down, 0.0));
#else
    return textureSample(image, filtering, uv);
#endif
}

fn ambient_from(direction: vec3f) -> vec3f {
    return mix(view.light_below, view.light_above, direction.y * 0.5 + 0.5);
}

fn eye_direction(position: vec3f) -> vec3f {
    return select(-normalize(position), view.back, view.orthographic != 0u);
}

fn material_surface(f: Fragment) -> Surface {
    var s: Surface;
    var colour = material.colour * f.at.colour;
#if COLOUR_MAP
    colour *= sample_map(colour_map, colour_sampler, 0u, f);
#endif
    s.colour = colour.rgb;
    s.alpha = 1.0;
#if CUTOUT || ADDITIVE
    s.alpha = colour.a;
#endif
    s.metallic = material.metallic;
    s.roughness = material.roughness;
#if METAL_MAP
    let metal = sample_map(metal_map, metal_sampler, 1u, f);
    s.metallic *= metal.b;
    s.roughness *= metal.g;
#endif
    // The tiny lean keeps a zero normal from becoming NaN.
    var normal = normalize(f.at.normal + vec3f(0.0, 1e-12, 0.0));
#if NORMAL_MAP
    let bump = sample_map(normal_map, normal_sampler, 2u, f).xyz * 2.0 - 1.0;
    let tangent = normalize(f.at.tangent.xyz - normal * dot(normal, f.at.tangent.xyz) + vec3f(1e-12, 0.0, 0.0));
    let bitangent = cross(normal, tangent) * sign(f.at.tangent.w);
    normal = normalize((tangent * bump.x + bitangent * bump.y) * material.normal_scale + normal * bump.z);
#endif
    s.normal = select(-normal, normal, f.front);
    s.occlusion = 1.0;
#if OCCLUSION_MAP
    s.occlusion = mix(1.0, sample_map(occlusion_map, occlusion_sampler, 3u, f).r, material.occlusion_strength);
#endif
    s.emissive = material.emissive;
#if EMISSIVE_MAP
    s.emissive *= sample_map(emissive_map, emissive_sampler, 4u, f).rgb;
#endif
    s.ambient = ambient_from(s.normal);
#if LIGHTMAP
    s.ambient = select(sample_map(light_map, light_sampler, 5u, f).rgb, s.ambient, f.level > 255u);
#endif
    s.specular = material.specular;
    s.translucency = material.translucency;
    s.position = f.at.position;
    s.to_eye = eye_direction(f.at.position);
    s.uv = f.at.uvs.xy;
    s.uv1 = f.at.uvs.zw;
    s.parameters = f.parameters;
    s.id = f.id;
    uv_gradients = vec4f(f.uvs_across.xy, f.uvs_down.xy);
#if SURFACE_HOOK
    s = surface(s);
#endif
    return s;
}

fn time() -> f32 {
    return view.time;
}

fn camera_position() -> vec3f {
    return vec3f(view.eye_tile) * TILE_METRES + view.eye_offset;
}

fn sample_texture(index: u32, uv: vec2f) -> vec4f {
    let across = uv_gradients.xy;
    let down = uv_gradients.zw;
    switch index {
        case 0u: { return textureSampleGrad(user_texture_0, user_sampler, uv, across, down); }
        case 1u: { return textureSampleGrad(user_texture_1, user_sampler, uv, across, down); }
        case 2u: { return textureSampleGrad(user_texture_2, user_sampler, uv, across, down); }
        default: { return textureSampleGrad(user_texture_3, user_sampler, uv, across, down); }
    }
}
