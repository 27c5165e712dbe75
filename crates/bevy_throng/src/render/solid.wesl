// Solid things: into the prepasses, and lit.

fn surface_at(texel: vec2u, layer: u32) -> ThrongSurface {
    return throng_surface(texel);
}

struct Prepassed {
    @if(NORMAL_PREPASS) @location(0) normal: vec4f,
    @if(MOTION_VECTOR_PREPASS) @location(1) motion: vec2f,
    @if(DEFERRED_PREPASS) @location(2) g_buffer: vec4u,
    @if(DEFERRED_PREPASS) @location(3) lighting_pass: u32,
    @builtin(frag_depth) depth: f32,
    @if(THRONG_SUPERSAMPLED) @builtin(sample_mask) samples: u32,
}

@fragment
fn prepass(in: Covering) -> Prepassed {
    let found = find(in);
    var out: Prepassed;
    out.depth = depth_of(found);
    @if(THRONG_SUPERSAMPLED)
    out.samples = found.samples;
    @if(NORMAL_PREPASS)
    out.normal = vec4f(found.surface.normal * 0.5 + 0.5, 1.0);
    @if(MOTION_VECTOR_PREPASS)
    out.motion = throng_motion(found.texel) / vec2f(textureDimensions(throng_identities));
    @if(DEFERRED_PREPASS) {
        let pbr = input_of(found, in.position.xy);
        out.g_buffer = deferred_gbuffer_from_pbr_input(pbr);
        out.lighting_pass = pbr.material.deferred_lighting_pass_id;
    }
    return out;
}

@fragment
fn light(in: Covering) -> Lit {
    let found = find(in);
    var pbr = input_of(found, in.position.xy);
    @if(SCREEN_SPACE_AMBIENT_OCCLUSION) {
        let open = textureLoad(screen_space_ambient_occlusion_texture, vec2i(in.position.xy - view.viewport.xy), 0).r;
        pbr.diffuse_occlusion = min(pbr.diffuse_occlusion, ssao_multibounce(open, found.surface.base_colour));
        // Lagarde and de Rousiers' estimate, which Bevy uses for its own things.
        let alpha = pow(clamp(found.surface.roughness, 0.089, 1.0), 2.0);
        pbr.specular_occlusion = saturate(pow(max(dot(pbr.N, pbr.V), 1e-4) + open, exp2(-16.0 * alpha - 1.0)) - 1.0 + open);
    }
    // A little nearer, so that rounding cannot lose it to its own prepass.
    return lit_as(found, vec4f(light_of(pbr, found.surface), 1.0), min(pbr.frag_coord.z * 1.000001, 1.0));
}

