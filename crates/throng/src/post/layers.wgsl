// Blends each pixel's nearest transparent surfaces, back to front. `shader/layer.wgsl` packs them.

struct Layer {
    light: vec3f,
    through: vec3f,
    // 0 if there is none.
    depth: f32,
}

fn layer_words(pixel: vec2u, number: u32) -> vec4u {
    switch number {
        case 0u: { return textureLoad(layer_0, pixel, 0); }
        case 1u: { return textureLoad(layer_1, pixel, 0); }
        case 2u: { return textureLoad(layer_2, pixel, 0); }
        default: { return textureLoad(layer_3, pixel, 0); }
    }
}

// What is not in use is bound as one empty texel.
fn load_or_zero(sheet: texture_2d<f32>, pixel: vec2u) -> f32 {
    return textureLoad(sheet, min(pixel, textureDimensions(sheet) - 1u), 0).x;
}

// The optical depth of all that is behind the last layer. The hardware leaves its cover in a sheet; the compute
// rasteriser leaves the depth of everything beside the last layer's own.
fn depth_behind(pixel: vec2u, of_last: vec2f) -> f32 {
    var behind = of_last.y - of_last.x;
    for (var number = 0u; number + 1u < LAYERS; number++) {
        behind -= unpack2x16float(layer_words(pixel, number).z).x;
    }
    return max(behind, 0.0) - log(max(1.0 - load_or_zero(cover_behind, pixel), 1e-4));
}

fn layer_at(pixel: vec2u, number: u32) -> Layer {
    let words = layer_words(pixel, number);
    let through = vec3f((vec3u(words.y) >> vec3u(0u, 10u, 20u)) & vec3u(1023u)) / 1023.0;
    var layer = Layer(unpack_colour(words.x), through, bitcast<f32>(words.w));
    if number + 1u == LAYERS && words.w != 0u {
        // The last one stands for those behind it too: it is repeated until it hides as much as they do.
        let own = unpack2x16float(words.z);
        let times = 1.0 + depth_behind(pixel, own) / max(own.x, 1e-3);
        let once = clamp(through, vec3f(1e-4), vec3f(0.9995));
        layer.through = pow(once, vec3f(times));
        layer.light *= (1.0 - layer.through) / (1.0 - once);
    }
    return layer;
}

#if HOSTED
// Each layer is a triangle with its own depth, so that the host's things hide those behind them.

struct Sheet {
    @builtin(position) clip: vec4f,
    @location(0) ndc: vec2f,
    @location(1) @interpolate(flat) number: u32,
}

// Three vertices a layer, farthest first.
@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> Sheet {
    let covered = covering(index % 3u, 0.5);
    return Sheet(covered.clip, covered.ndc, LAYERS - 1u - index / 3u);
}

fn layer_in(in: Sheet) -> Layer {
    let layer = layer_at(covered_pixel(Covering(in.clip, in.ndc), frame.views[0].size), in.number);
    if layer.depth <= 0.0 {
        discard;
    }
    return layer;
}

fn for_blending(in: Sheet, layer: Layer, colour: vec4f) -> Written {
    var p: Pixel;
    p.colour = colour;
    return written(p, depth_for_pass(layer.depth, in.clip.z));
}

fn cover_of(layer: Layer) -> f32 {
    return 1.0 - dot(layer.through, vec3f(1.0 / 3.0));
}

// A target that holds encoded colour blends as paint does, so it gets colour that is not yet multiplied by alpha.
@fragment
fn lay_over(in: Sheet) -> Written {
    let layer = layer_in(in);
    if ENCODE_SRGB {
        let alpha = clamp(max(cover_of(layer), max(layer.light.r, max(layer.light.g, layer.light.b))), 1e-4, 1.0);
        return for_blending(in, layer, vec4f(layer.light / alpha, alpha));
    }
    return for_blending(in, layer, vec4f(layer.light, cover_of(layer)));
}

// Tinted glass takes two draws, since one alpha cannot say what it lets through.
@fragment
fn tint_behind(in: Sheet) -> Written {
    let layer = layer_in(in);
    return for_blending(in, layer, vec4f(layer.through, 1.0 - cover_of(layer)));
}

@fragment
fn add_light(in: Sheet) -> Written {
    let layer = layer_in(in);
    return for_blending(in, layer, vec4f(layer.light, cover_of(layer)));
}
#else
fn blended(pixel: vec2u) -> vec4f {
    let solid = load_or_zero(depths, pixel);
    var light = vec3f();
    var through = vec3f(1.0);
    for (var number = 0u; number < LAYERS; number++) {
        let layer = layer_at(pixel, number);
        if layer.depth <= solid {
            break;
        }
        light += through * layer.light;
        through *= layer.through;
    }
    light += through * textureLoad(picture, pixel, 0).rgb;
    return vec4f(select(light, encode_srgb(saturate(light)), ENCODE_SRGB), 1.0);
}

#if COMPUTE
@compute @workgroup_size(SCREEN_TILE_WIDTH, SCREEN_TILE_HEIGHT)
fn blend(@builtin(global_invocation_id) pixel: vec3u) {
    if all(pixel.xy < vec2u(frame.views[0].size)) {
        textureStore(colours, pixel.xy, blended(pixel.xy));
    }
}
#else
@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> Covering {
    return covering(index, 0.0);
}

@fragment
fn blend(in: Covering) -> @location(0) vec4f {
    return blended(covered_pixel(in, frame.views[0].size));
}
#endif
#endif
