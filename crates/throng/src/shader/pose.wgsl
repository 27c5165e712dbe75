// Skins and morphs, read from the table that `motion.rs` lays out.

#if SKIN
fn motion_texel(index: u32) -> vec4f {
    return bitcast<vec4f>(textureLoad(model_rows, vec2u(index % ROW_TEXELS, part.first_row + index / ROW_TEXELS), 0));
}

fn frame_texel(index: u32) -> vec4f {
    if HELD_POSE {
        return bitcast<vec4f>(frame_row(index));
    }
    return motion_texel(index);
}

// The frame at or before `seconds` into a looping clip, and how far it is on to the next.
fn find_frame(clip_index: u32, seconds: f32, stride: u32) -> vec2f {
    let clip = motion_texel(1u + clip_index);
    let at = fract(seconds / clip.x) * clip.x;
    var texel = u32(motion_texel(u32(clip.y) + u32(at * clip.z)).x);
    var span = motion_texel(texel);
    // The last frame's span never ends, and there are fewer frames than texels before the clip's buckets.
    for (var left = u32(clip.y); left > 0u && at >= span.y; left--) {
        texel += stride;
        span = motion_texel(texel);
    }
    return vec2f(f32(texel), saturate((at - span.x) * span.z));
}

fn add_frame(texel: u32, share: f32, stored: StoredVertex, rows: ptr<function, mat3x4f>) {
    if share <= 0.0 {
        return;
    }
    let joints = vec4u(stored.skin.x & 0xffffu, stored.skin.x >> 16u, stored.skin.y & 0xffffu, stored.skin.y >> 16u);
    let weights = vec4f(unpack2x16unorm(stored.skin.z), unpack2x16unorm(stored.skin.w)) * share;
    for (var i = 0; i < 4; i++) {
        if weights[i] > 0.0 {
            let at = texel + 1u + 3u * joints[i];
            *rows += mat3x4f(frame_texel(at), frame_texel(at + 1u), frame_texel(at + 2u)) * weights[i];
        }
    }
}

fn pose_vertex(stored: StoredVertex, own: Playback, v: ptr<function, Vertex>, tangent: ptr<function, vec3f>) {
    // Clips, texels a frame, joints, and the rest frame.
    let header = vec4u(motion_texel(0u));
    var frames = vec4u(header.w);
    var shares = vec4f(1.0, 0.0, 0.0, 0.0);
    var clips = own.clips;
    var timing = vec3f(own.time, own.speed, own.blend);
    if (clips & 0xffffu) == 0xffffu {
        let outer = part.playback;
        clips = outer.clips;
        timing = vec3f(timing.x + outer.time, timing.y * outer.speed, outer.blend);
    }
    let seconds = timing.x + timing.y * moment().time;
    if HELD_POSE {
        frames = vec4u(part.held_pose);
    } else if (clips & 0xffffu) < header.x {
        let first = find_frame(clips & 0xffffu, seconds, header.y);
        frames = u32(first.x) + vec4u(0u, header.y, 0u, 0u);
        shares = vec4f(1.0 - first.y, first.y, 0.0, 0.0);
        if timing.z > 0.0 && (clips >> 16u) < header.x {
            let second = find_frame(clips >> 16u, seconds, header.y);
            frames = vec4u(frames.xy, u32(second.x) + vec2u(0u, header.y));
            shares = vec4f(shares.xy * (1.0 - timing.z), vec2f(1.0 - second.y, second.y) * timing.z);
        }
    }
    if MORPH && stored.paint.w != 0u {
        // The number of targets and the first weight, then two deltas a target.
        let morph = vec2u(motion_texel(stored.paint.w).xy);
        for (var t = 0u; t < morph.x; t++) {
            let index = morph.y + t;
            var weight = 0.0;
            for (var f = 0; f < 4; f++) {
                if shares[f] > 0.0 {
                    weight += shares[f] * frame_texel(frames[f] + 1u + 3u * header.z + index / 4u)[index % 4u];
                }
            }
            if weight != 0.0 {
                (*v).position += weight * motion_texel(stored.paint.w + 1u + 2u * t).xyz;
                (*v).normal += weight * motion_texel(stored.paint.w + 2u + 2u * t).xyz;
            }
        }
    }
    var rows = mat3x4f();
    add_frame(frames.x, shares.x, stored, &rows);
    add_frame(frames.y, shares.y, stored, &rows);
    add_frame(frames.z, shares.z, stored, &rows);
    add_frame(frames.w, shares.w, stored, &rows);
    (*v).position = vec4f((*v).position, 1.0) * rows;
    (*v).normal = normalize(vec4f((*v).normal, 0.0) * rows);
    *tangent = vec4f(*tangent, 0.0) * rows;
}
#endif
