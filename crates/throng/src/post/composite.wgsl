// Hands what has been shaded to a pass: one triangle, which writes whatever the pass has attachments for.

@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> Covering {
    return covering(index, 0.5);
}

// Two triangles for each strip of a shadow map, as wide as its casters are.
@vertex
fn cover_strips(@builtin(vertex_index) index: u32) -> Covering {
    let strip = index / 6u;
    let row = frame.covered_rows[strip / 2u];
    let ends = select(row.xy, row.zw, strip % 2u == 1u);
    let corner = (vec2u(0x32u, 0x2cu) >> vec2u(index % 6u)) & vec2u(1u);
    let ndc = vec2f(select(ends.x, ends.y, corner.x == 1u), f32(strip + corner.y) * (2.0 / f32(COVER_STRIPS)) - 1.0);
    return Covering(vec4f(ndc, 0.5, 1.0), ndc);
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
