// Hands what has been shaded to a pass: one triangle, which writes whatever the pass has attachments for.

@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> Covering {
    return covering(index, 0.5);
}

// 0 for the sky.
fn depth_at(pixel: vec2u) -> f32 {
#if COMPUTE
    // The last bits may be the entry's.
    let word = visibility_at(pixel.y * u32(frame.views[0].size.x) + pixel.x).y;
    return bitcast<f32>(select((word | frame.lists.entry_mask) >> 2u, 0u, word == 0u));
#else
    return textureLoad(depths, pixel, 0).x;
#endif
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
    return written(p, depth_for_pass(depth, middle));
}

@fragment
fn things(in: Covering) -> Written {
    let pixel = covered_pixel(in, frame.views[0].size);
    let depth = depth_at(pixel);
    if depth <= 0.0 {
        discard;
    }
    return hand_over(pixel, depth, in.clip.z);
}

@fragment
fn things_and_sky(in: Covering) -> Written {
    let pixel = covered_pixel(in, frame.views[0].size);
    return hand_over(pixel, depth_at(pixel), in.clip.z);
}
