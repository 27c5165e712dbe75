// Blends a jittered picture with the frames before it. The history's alpha is how fast the thing at each pixel was
// moving by itself, in pixels a frame.

// Catmull-Rom, from five bilinear taps. Plain bilinear sampling would blur whatever moves.
fn history_at(spot: vec2f, size: vec2f) -> vec3f {
    let first = floor(spot - 0.5) + 0.5;
    let t = spot - first;
    let before = t * (t * (1.0 - 0.5 * t) - 0.5);
    let after = t * t * (0.5 * t - 0.5);
    let inner = 1.0 - before - after;
    let middle = (first + t * (0.5 + t * (2.0 - 1.5 * t)) / inner) / size;
    let low = (first - 1.0) / size;
    let high = (first + 2.0) / size;
    let sum = history_tap(middle) * (inner.x * inner.y)
        + (history_tap(vec2f(low.x, middle.y)) * before.x + history_tap(vec2f(high.x, middle.y)) * after.x) * inner.y
        + (history_tap(vec2f(middle.x, low.y)) * before.y + history_tap(vec2f(middle.x, high.y)) * after.y) * inner.x;
    return max(sum.rgb / sum.a, vec3f());
}

fn history_tap(uv: vec2f) -> vec4f {
    return vec4f(textureSampleLevel(history, bilinear, uv, 0.0).rgb, 1.0);
}

// A NaN or an infinity would stay in the history for good, and spread.
fn light_at(pixel: vec2i) -> vec3f {
    let light = textureLoad(picture, pixel, 0).rgb;
    return select(light, vec3f(), (bitcast<vec3u>(light) & vec3u(0x7f800000u)) == vec3u(0x7f800000u));
}

fn peak_of(light: vec3f) -> f32 {
    return max(max(light.r, light.g), max(light.b, 0.0));
}

fn blended(pixel: vec2u) -> vec4f {
    let size = frame.views[0].size;
    let now = light_at(vec2i(pixel));
    var low = now;
    var high = now;
    var mean = vec3f();
    var squares = vec3f();
    var nearest = vec4f(0.0, 0.0, 3e38, 0.0);
    var speed = 0.0;
    for (var i = 0; i < 9; i++) {
        let at = clamp(vec2i(pixel) + vec2i(i % 3 - 1, i / 3 - 1), vec2i(), vec2i(size) - 1);
        let neighbour = light_at(at);
        low = min(low, neighbour);
        high = max(high, neighbour);
        mean += neighbour / 9.0;
        squares += neighbour * neighbour / 9.0;
        // An edge moves with the thing in front.
        let motion = bitcast<vec4f>(textureLoad(motions, at, 0));
        nearest = select(nearest, motion, motion.z < nearest.z);
        speed = max(speed, motion.w);
    }
    let spot = vec2f(pixel) + 0.5 - nearest.xy;
    if frame.history_share == 0.0 || any(spot < vec2f()) || any(spot > size) {
        return vec4f(now, speed);
    }
    let aside = vec2f(2.0, -2.0) / 3.0;
    let mean_before = 0.25 * (history_tap((spot + aside.xx) / size) + history_tap((spot + aside.xy) / size)
        + history_tap((spot + aside.yx) / size) + history_tap((spot + aside.yy) / size)).rgb;
    // Something faster has left this place, so its history is of that.
    let speed_before = textureLoad(history, min(vec2u(spot), vec2u(size) - 1u), 0).a;
    let uncovered = saturate(5.0 * (speed_before - 2.0 * speed - 0.03));
    // The whole neighbourhood has changed by more than its noise explains, as when a shadow passes.
    let noise = length(sqrt(max(squares - mean * mean, vec3f()))) + 0.02 * length(mean) + 1e-4;
    let changed = saturate(distance(mean, mean_before) / noise - 1.0);
    // Distant foliage is noise that nine pixels sample poorly, so a still pixel is held loosely.
    let moving = saturate(length(nearest.xy));
    let slack = (high - low) * (0.5 * (1.0 - max(moving, saturate(10.0 * speed))));
    let kept = clamp(history_at(spot, size), low - slack, high + slack);
    let share = frame.history_share * (1.0 - 0.08 * moving) * (1.0 - uncovered) * (1.0 - 0.7 * changed);
    // Bright samples count for less, or one glint would outweigh all the frames before it, and flicker.
    let weights = vec2f(1.0 - share, share) / (1.0 + vec2f(peak_of(now), peak_of(kept)));
    return vec4f(mix(now, kept, weights.y / (weights.x + weights.y)), speed);
}

fn shown(kept: vec4f) -> vec4f {
    return vec4f(select(kept.rgb, encode_srgb(saturate(kept.rgb)), ENCODE_SRGB), 1.0);
}

#if COMPUTE
@compute @workgroup_size(SCREEN_TILE_WIDTH, SCREEN_TILE_HEIGHT)
fn blend(@builtin(global_invocation_id) pixel: vec3u) {
    if all(pixel.xy < vec2u(frame.views[0].size)) {
        let kept = blended(pixel.xy);
        textureStore(next_history, pixel.xy, kept);
        textureStore(colours, pixel.xy, shown(kept));
    }
}
#else
@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> Covering {
    return covering(index, 0.0);
}

struct Blended {
    @location(0) next_history: vec4f,
    @location(1) colour: vec4f,
}

@fragment
fn blend(in: Covering) -> Blended {
    let kept = blended(covered_pixel(in, frame.views[0].size));
    return Blended(kept, shown(kept));
}
#endif
