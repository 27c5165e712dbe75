// Hands what has been shaded to a pass: one triangle, which writes whatever the pass has attachments for.

@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> Covering {
    return covering(index, 0.5);
}

// 0 for the sky.
fn depth_at(pixel: vec2u) -> f32 {
#if COMPUTE
    // The last bits may be the entry's.
    let word = visibility[pixel.y * u32(frame.views[0].size.x) + pixel.x].y;
    return bitcast<f32>(select((word | frame.lists.entry_mask) >> 2u, 0u, word == 0u));
#else
    return textureLoad(depths, pixel, 0).x;
#endif
}

// A viewport does not scale the depth that a fragment shader sets. Where it put the `middle` shows its range, if that
// starts at 0 or ends at 1.
fn depth_range(middle: f32) -> vec2f {
    let is_known = any(frame.depth_range != vec2f(0.0, 1.0)) || abs(middle - 0.5) < 1e-4;
    return select(saturate(2.0 * middle - vec2f(1.0, 0.0)), frame.depth_range, is_known);
}

fn hand_over(pixel: vec2u, depth: f32, middle: f32) -> Written {
    var p: Pixel;
    p.coverage = f32(depth > 0.0);
    if COLOUR {
        p.colour = vec4f(textureLoad(picture, pixel, 0).rgb, 1.0);
    }
    if IDS {
        p.identity = textureLoad(identities, pixel, 0);
    }
    if SURFACES && depth > 0.0 {
        p = with_surface(p, textureLoad(surfaces, pixel, 0));
    }
    if MOTION {
        p.motion = bitcast<vec4f>(textureLoad(motions, pixel, 0));
    }
    let hosts = select(frame.far_depth, depth * frame.to_hosts_depth.x + frame.to_hosts_depth.y, depth > 0.0);
    let range = depth_range(middle);
    return written(p, select(depth, range.x + hosts * (range.y - range.x), HOSTED));
}

@fragment
fn things(in: Covering) -> Written {
    let pixel = covered_pixel(in);
    let depth = depth_at(pixel);
    if depth <= 0.0 {
        discard;
    }
    return hand_over(pixel, depth, in.clip.z);
}

@fragment
fn things_and_sky(in: Covering) -> Written {
    let pixel = covered_pixel(in);
    return hand_over(pixel, depth_at(pixel), in.clip.z);
}
