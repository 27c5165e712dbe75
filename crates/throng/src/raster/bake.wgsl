// Bakes one strip of an impostor's views: an instance for each, side by side.

@vertex
fn place_in_view(
    @location(0) shape: vec4u,
    @location(1) uvs: vec4u,
    @location(2) paint: vec4u,
    @location(3) skin: vec4u,
    @builtin(instance_index) nth: u32,
) -> Between {
    enter_part(0u);
    var instance: Instance;
    instance.basis = rotation_axes(vec4f(0.0, 0.0, 0.0, 1.0));
    instance.position = -part.sphere.xyz;
    instance.colour = vec3f(1.0);
    instance.parameters = NEUTRAL;
#if SKIN
    instance.palette = NONE;
    instance.cue = cue_of(plain_extras(NEUTRAL).playback, vec2u(), vec2f());
#endif
    let placed = deform(from_streams(shape, uvs, paint, skin), instance);
    let views = u32(part.last_view) + 1u;
    let cell = vec2f(vec2u((call.first + nth) % views, (call.first + nth) / views));
    // The model fits its sphere, so each instance stays inside its own view's square.
    let ball = placed.position * view_axes(cell) / part.sphere.w;
    let texel = (vec2f(f32(nth), 0.0) + ball.xy * vec2f(0.5, -0.5) + 0.5) * part.view_size + vec2f(0.0, f32(call.subject));
    let ndc = texel / f32(ROW_TEXELS) * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0);
    return between(vec4f(ndc, ball.z * 0.25 + 0.5, 1.0), placed, instance, 0u);
}

@fragment
fn bake_texel(in: Between, @builtin(front_facing) front: bool) -> @location(0) vec4u {
    let s = covered_by(in, front).surface;
    let flags = select(0u, TEXEL_UNLIT, part_is(PART_UNLIT)) | select(0u, TEXEL_TINTED, part_is(PART_TINTED));
    return pack_texel(s, in.clip.z * 4.0 - 2.0, flags);
}
