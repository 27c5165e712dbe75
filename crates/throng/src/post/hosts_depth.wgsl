// Throng's depth, as a fragment shader must give it to a host's pass.

// A viewport does not scale the depth that a fragment shader sets. Where it put the `middle` shows its range, if that
// starts at 0 or ends at 1.
fn depth_range(middle: f32) -> vec2f {
    let is_known = any(frame.depth_range != vec2f(0.0, 1.0)) || abs(middle - 0.5) < 1e-4;
    return select(saturate(2.0 * middle - vec2f(1.0, 0.0)), frame.depth_range, is_known);
}

fn depth_for_pass(depth: f32, middle: f32) -> f32 {
    let hosts = select(frame.far_depth, saturate(depth * frame.to_hosts_depth.x + frame.to_hosts_depth.y), depth > 0.0);
    let range = depth_range(middle);
    return select(depth, range.x + hosts * (range.y - range.x), HOSTED);
}
