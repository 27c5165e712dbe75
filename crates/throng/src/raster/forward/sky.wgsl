// The sky, wherever nothing has been drawn.

@vertex
fn cover_screen(@builtin(vertex_index) index: u32) -> Covering {
    return covering(index, select(0.0, frame.far_depth, HOSTED));
}

@fragment
fn fill_sky(in: Covering) -> Written {
    return written(sky_pixel(in.ndc), in.clip.z);
}
