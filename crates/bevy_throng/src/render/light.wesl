// A surface of Throng's, as Bevy lights it.

struct Lit {
    @location(0) colour: vec4f,
    @builtin(frag_depth) depth: f32,
    @if(THRONG_SUPERSAMPLED) @builtin(sample_mask) samples: u32,
}

fn lit_as(found: Found, colour: vec4f, depth: f32) -> Lit {
    var out: Lit;
    out.colour = colour;
    out.depth = depth;
    @if(THRONG_SUPERSAMPLED)
    out.samples = found.samples;
    return out;
}

fn input_of(found: Found, pixel: vec2f) -> PbrInput {
    let s = found.surface;
    var pbr = pbr_input_new();
    pbr.material.base_color = vec4f(select(s.base_colour, s.emission, s.is_unlit), 1.0);
    pbr.material.emissive = vec4f(s.emission, 0.0);
    pbr.material.perceptual_roughness = s.roughness;
    pbr.material.metallic = s.metallic;
    pbr.material.reflectance = vec3f(0.5 * sqrt(s.specular));
    pbr.material.specular_transmission = s.transmission;
    pbr.material.clearcoat = s.clearcoat;
    pbr.material.clearcoat_perceptual_roughness = s.clearcoat_roughness;
    pbr.material.flags = STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT | select(0u, STANDARD_MATERIAL_FLAGS_UNLIT_BIT, s.is_unlit);
    pbr.flags = select(0u, MESH_FLAGS_SHADOW_RECEIVER_BIT | MESH_FLAGS_TRANSMITTED_SHADOW_RECEIVER_BIT, s.receives_shadows);
    pbr.diffuse_occlusion = vec3f(s.occlusion);
    pbr.frag_coord = vec4f(pixel, depth_of(found), 1.0);
    pbr.world_position = view.world_from_view * position_of(found);
    pbr.world_normal = s.normal;
    pbr.N = s.normal;
    pbr.clearcoat_N = s.normal;
    pbr.is_orthographic = is_orthographic();
    pbr.V = pbr_functions::calculate_view(pbr.world_position, pbr.is_orthographic);
    return pbr;
}

fn light_of(input: PbrInput, s: ThrongSurface) -> vec3f {
    var pbr = input;
    var colour = pbr.material.base_color;
    if !s.is_unlit {
        @if(STANDARD_MATERIAL_DIFFUSE_TRANSMISSION) {
            // Throng adds the light that passes through, and Bevy takes it from what is reflected.
            pbr.material.base_color = vec4f(s.base_colour * (1.0 + s.translucency), 1.0);
            pbr.material.diffuse_transmission = s.translucency / (1.0 + s.translucency);
        }
        colour = pbr_functions::apply_pbr_lighting(pbr);
    }
    return pbr_functions::main_pass_post_lighting_processing(pbr, colour).rgb;
}

