// Skins and morphs. A palette is held by the thing, or was stored by `posing.wgsl` or the CPU; or else is worked out on the spot.

#if SKIN
fn first_motion_row() -> u32 {
    return part.first_row;
}

fn has_palette(instance: Instance) -> bool {
    return HELD_POSE || (STORED_POSES && !MOTION) || instance.palette != NONE;
}

fn palette_row(instance: Instance, row: u32) -> vec4f {
#if !STREAMED
    if !HELD_POSE {
        return bitcast<vec4f>(list[instance.palette + row]);
    }
#endif
    return bitcast<vec4f>(frame_row(select(instance.palette, part.held_pose, HELD_POSE) + row));
}

fn stored_joint(instance: Instance, joint: u32) -> mat3x4f {
    return mat3x4f(palette_row(instance, 3u * joint), palette_row(instance, 3u * joint + 1u), palette_row(instance, 3u * joint + 2u));
}

// A crowd's cues are rounded, by less than can be seen from the camera, so that many figures share a pose.
fn cue_for(instance: Instance, own: Playback) -> Cue {
    let scale = largest_scale(instance.basis);
    let nearest = length(instance.position) - 2.0 * scale * (length(part.sphere.xyz) + part.sphere.w);
    let distances = frame.views[0].distances;
    let grain = part.pose_grain * clamp(nearest, distances.x, distances.y) / (scale * frame.views[0].pixels_per_metre);
    // From one clip to another, a vertex goes at most about halfway round the model.
    return cue_of(playback_within(own, part.playback), moment().clock, vec2f(grain, grain / (3.0 * part.sphere.w)));
}

// A vertex's block is its number of targets, its first row of weights and its triangle's first block if it is faceted;
// then its position; then two deltas a target. This gives the position, and the change to the normal.
fn morphed(block: u32, instance: Instance) -> mat2x3f {
    let header = motion_texel(block);
    var sums = mat2x3f(motion_floats(block + 1u).xyz, vec3f());
    var weights = vec4f();
    for (var nth = 0u; nth < header.x; nth++) {
        if nth % 4u != 0u {
            weights = weights.yzww;
        } else if has_palette(instance) {
            weights = palette_row(instance, header.y + nth / 4u);
        } else {
            weights = sampled_weights(header.y + nth / 4u, instance.cue);
        }
        if weights.x != 0.0 {
            sums += mat2x3f(motion_floats(block + 2u + 2u * nth).xyz, motion_floats(block + 3u + 2u * nth).xyz) * weights.x;
        }
    }
    return sums;
}

fn morph_vertex(block: u32, instance: Instance, v: ptr<function, Vertex>) {
    let own = morphed(block, instance);
    (*v).position = own[0];
    (*v).normal += own[1];
    let header = motion_texel(block);
    if header.z != 0u {
        var corners = mat3x3f();
        for (var corner = 0u; corner < 3u; corner++) {
            corners = mat3x3f(corners[1], corners[2], morphed(header.z + corner * (2u + 2u * header.x), instance)[0]);
        }
        let area = cross(corners[1] - corners[0], corners[2] - corners[0]);
        (*v).normal = select((*v).normal, normalize(area), dot(area, area) > 1e-36);
    }
}

// A vertex's joints come heaviest first.
fn skin_rows(stored: StoredVertex, instance: Instance) -> mat3x4f {
    var joints = vec4u(stored.skin.x & 0xffffu, stored.skin.x >> 16u, stored.skin.y & 0xffffu, stored.skin.y >> 16u);
    var weights = vec4f(unpack2x16unorm(stored.skin.z), unpack2x16unorm(stored.skin.w));
    var rows = mat3x4f();
    if has_palette(instance) {
        rows = stored_joint(instance, joints.x) * weights.x;
        if weights.y > 0.0 {
            rows += stored_joint(instance, joints.y) * weights.y;
            if weights.z > 0.0 {
                rows += stored_joint(instance, joints.z) * weights.z + stored_joint(instance, joints.w) * weights.w;
            }
        }
        return rows;
    }
    for (var i = 0u; i < 4u && weights.x > 0.0; i++) {
        rows += sampled_joint(joints.x, instance.cue) * weights.x;
        joints = joints.yzww;
        weights = weights.yzww;
    }
    return rows;
}

fn pose_vertex(stored: StoredVertex, instance: Instance, v: ptr<function, Vertex>, tangent: ptr<function, vec3f>) {
    let block = stored.paint.w & ((1u << MORPH_BITS) - 1u);
    if MORPH && block != 0u {
        morph_vertex(block, instance, v);
    }
    let rows = skin_rows(stored, instance);
    (*v).position = vec4f((*v).position, 1.0) * rows;
    // Cofactors carry a normal under any scale, and turn it over with its triangle. Those that are mirrored at rest have
    // been wound the other way. Those that a clip mirrors show their backs, which turns their normals out again.
    let wound = select(1.0, -1.0, (stored.shape.w & MIRRORED_AT_REST) != 0u);
    let cofactors = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    let normal = (*v).normal * cofactors * wound;
    let longest = max(abs(normal.x), max(abs(normal.y), abs(normal.z)));
    (*v).normal = select((*v).normal, normalize(normal / longest), longest > 1e-36);
    *tangent = vec4f(*tangent, 0.0) * rows * select(wound, -wound, dot(cofactors[0], rows[0].xyz) < 0.0);
}
#endif
