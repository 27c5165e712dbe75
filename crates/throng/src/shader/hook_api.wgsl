// The functions that hooks may call, but for those of lighting.

// What they need, since they take no gradients or instance.
var<private> uv_gradients: vec4f;
var<private> current_data: vec4f;

fn instance_data() -> vec4f {
    return current_data;
}

fn time() -> f32 {
    return moment().time;
}

fn cycle(period: f32) -> f32 {
    let clock = moment().clock;
    let turns = f32(clock_product(clock_magnitude(clock), as_clock(1.0 / clamp(period, 1e-6, 1e9))).y) * TICK;
    return fract(select(turns, -turns, clock_is_negative(clock)));
}

fn camera_position() -> vec3f {
    return vec3f(moment().eye_tile) * TILE_METRES + moment().eye_offset;
}

fn read_user_texture(index: u32, uv: vec2f, layer: u32, gradients: vec4f) -> vec4f {
    // One of Throng's own images is a layer among others'. Only a host's texture has layers to choose from.
    let layers = select(call.user_layers, vec4u(layer), call.user_layers == vec4u(NONE));
    switch index {
        case 0u: { return read_user_texture_0(uv, layers.x, gradients.xy, gradients.zw); }
        case 1u: { return read_user_texture_1(uv, layers.y, gradients.xy, gradients.zw); }
        case 2u: { return read_user_texture_2(uv, layers.z, gradients.xy, gradients.zw); }
        default: { return read_user_texture_3(uv, layers.w, gradients.xy, gradients.zw); }
    }
}

fn texture_size(index: u32) -> vec2u {
    switch index {
        case 0u: { return size_of_user_texture_0(); }
        case 1u: { return size_of_user_texture_1(); }
        case 2u: { return size_of_user_texture_2(); }
        default: { return size_of_user_texture_3(); }
    }
}

fn sample_texture(index: u32, uv: vec2f) -> vec4f {
    return read_user_texture(index, uv, 0u, uv_gradients);
}

fn sample_layer(index: u32, uv: vec2f, layer: u32) -> vec4f {
    return read_user_texture(index, uv, layer, uv_gradients);
}

fn sample_level(index: u32, uv: vec2f, layer: u32, level: f32) -> vec4f {
    let texel = select(exp2(level), 0.0, level <= 0.0) / vec2f(texture_size(index));
    return read_user_texture(index, uv, layer, vec4f(texel.x, 0.0, 0.0, texel.y));
}
