// From a cue to a joint's matrix, by the rules of glTF. `motion.rs` and `tracks.rs` lay out what is read here.

#if SKIN
fn motion_texel(index: u32) -> vec4u {
    return textureLoad(model_rows, vec2u(index % ROW_TEXELS, first_motion_row() + index / ROW_TEXELS), 0);
}

fn motion_floats(index: u32) -> vec4f {
    return bitcast<vec4f>(motion_texel(index));
}

// The short way round.
fn slerp(a: vec4f, b: vec4f, t: f32) -> vec4f {
    let cosine = dot(a, b);
    var shares = vec2f(1.0 - t, t);
    if abs(cosine) < 0.998 {
        shares = sin(shares * acos(abs(cosine)));
    }
    return normalize(a * shares.x + b * select(shares.y, -shares.y, cosine < 0.0));
}

fn key_time(first: u32, key: u32) -> f32 {
    let four = motion_floats(first + key / 4u);
    let two = select(four.xy, four.zw, (key & 2u) != 0u);
    return select(two.x, two.y, (key & 1u) != 0u);
}

fn sample_track(at: u32, seconds: f32, is_rotation: bool) -> vec4f {
    let track = motion_texel(at);
    if track.w == NONE {
        return vec4f(bitcast<vec3f>(track.xyz), 0.0);
    }
    let last = track.y & ((1u << TRACK_KEY_BITS) - 1u);
    let mode = track.y >> TRACK_KEY_BITS;
    let place = clamp((seconds - bitcast<f32>(track.z)) * bitcast<f32>(track.w), 0.0, f32(last));
    var key = u32(place);
    var t = fract(place);
    var span = 1.0 / max(bitcast<f32>(track.w), 1e-30);
    if track.w == 0u {
        key = 0u;
        // WebGL2 has no `firstLeadingBit`, so a float's exponent gives it.
        for (var reach = 1u << ((bitcast<u32>(f32(last | 1u)) >> 23u) - 127u); reach > 0u; reach /= 2u) {
            key += select(0u, reach, key + reach <= last && key_time(track.z, key + reach) <= seconds);
        }
        let time = key_time(track.z, key);
        span = key_time(track.z, min(key + 1u, last)) - time;
        t = select(0.0, saturate((seconds - time) / span), span > 0.0);
    }
    let next = min(key + 1u, last);
    if mode == TRACK_CUBIC {
        let start = motion_floats(track.x + 3u * key + 1u);
        let slopes = motion_floats(track.x + 3u * key + 2u) * (1.0 - t) - motion_floats(track.x + 3u * next) * t;
        let value = mix(start, motion_floats(track.x + 3u * next + 1u), t * t * (3.0 - 2.0 * t)) + slopes * (span * t * (1.0 - t));
        return select(value, normalize(value + vec4f(0.0, 0.0, 0.0, 1e-12)), is_rotation);
    }
    let start = motion_floats(track.x + key);
    if mode == TRACK_STEP {
        return start;
    }
    let end = motion_floats(track.x + next);
    if is_rotation {
        return slerp(start, end, t);
    }
    return mix(start, end, t);
}

// The first track of each of a cue's clips.
fn tracks_of(cue: Cue) -> vec2u {
    return vec2u(motion_texel(1u + 2u * cue.clips.x).z, motion_texel(1u + 2u * cue.clips.y).z);
}

// `inner` leads into the space of the node with this link. The result leads on into the model's.
fn carried_up(first_link: u32, inner: mat4x3f, cue: Cue) -> mat4x3f {
    let tracks = tracks_of(cue);
    var whole = inner;
    var at = first_link;
    // A node's parent is never itself or below it, and the count ends the loop whatever the texture holds.
    for (var depth = 0u; at != 0u && depth < 65536u; depth++) {
        let link = motion_texel(at);
        var translation = vec3f();
        var rotation = vec4f();
        var scale = vec3f();
        for (var which = 0u; which <= u32(link.y != NONE && cue.weight > 0.0); which++) {
            let track = select(select(tracks.x, tracks.y, which == 1u) + link.y, link.z, link.y == NONE);
            let seconds = select(cue.seconds.x, cue.seconds.y, which == 1u);
            let share = select(1.0, cue.weight, which == 1u);
            let turn = sample_track(track + 1u, seconds, true);
            translation = translation * (1.0 - share) + sample_track(track, seconds, false).xyz * share;
            scale = scale * (1.0 - share) + sample_track(track + 2u, seconds, false).xyz * share;
            if which == 1u {
                rotation = slerp(rotation, turn, share);
            } else {
                rotation = turn;
            }
        }
        let axes = rotation_axes(rotation);
        whole = mat3x3f(axes[0] * scale.x, axes[1] * scale.y, axes[2] * scale.z) * whole;
        whole[3] += translation;
        at = link.x;
    }
    return whole;
}

// The rows of one of a palette's matrices.
fn sampled_joint(joint: u32, cue: Cue) -> mat3x4f {
    let at = motion_texel(0u).z + 4u * joint;
    let bind = mat3x4f(motion_floats(at), motion_floats(at + 1u), motion_floats(at + 2u));
    return transpose(carried_up(motion_texel(at + 3u).x, transpose(bind), cue));
}

// One of the rows of morph weights that follow them.
fn sampled_weights(row: u32, cue: Cue) -> vec4f {
    let header = motion_texel(0u);
    let link = motion_texel(header.w + row - 3u * header.y);
    let tracks = select(tracks_of(cue) + link.y, link.zz, link.y == NONE);
    var weights = vec4f();
    for (var which = 0u; which <= u32(cue.weight > 0.0); which++) {
        let own = sample_track(select(tracks.x, tracks.y, which == 1u), select(cue.seconds.x, cue.seconds.y, which == 1u), false);
        weights += own * select(1.0 - cue.weight, cue.weight, which == 1u);
    }
    return weights;
}
#endif
