// What forward shading starts from, and how it meets its pass.

struct Fetched {
    shown: bool,
    instance: Instance,
    stored: StoredVertex,
    // Which of a card's.
    corner: u32,
    // The part's row, and above it the level.
    word: u32,
}

fn depth_in_pass(depth: f32) -> f32 {
    let hosts = depth * frame.to_hosts_depth.x + frame.to_hosts_depth.y;
    return select(depth, frame.depth_range.x + hosts * (frame.depth_range.y - frame.depth_range.x), HOSTED);
}

fn clip_in_pass(position: vec3f, shown: bool) -> vec4f {
    var clip = to_clip(position);
    if HOSTED {
        clip.z = dot(clip.zw, frame.to_hosts_depth);
    }
    if ADDITIVE {
        clip -= vec4f(frame.resolved_jitter * clip.w, 0.0, 0.0);
    }
    return select(NOWHERE, clip, shown);
}
