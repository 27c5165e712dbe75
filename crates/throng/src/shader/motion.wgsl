// Where things were in the view's last frame. `recall/changes.rs` lays out what is read here.

// Where the surface that is being shaded was, measured from where the eye was.
var<private> earlier_position: vec3f;

// The first of `count` rising numbers that is at least `wanted`. They are word `word` of rows `stride` apart.
fn search_rows(first: u32, stride: u32, word: u32, count: u32, wanted: u32) -> u32 {
    var low = 0u;
    var high = count;
    while low < high {
        let middle = (low + high) / 2u;
        if frame_row(first + stride * middle)[word] < wanted {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

fn plays_alike(a: Playback, b: Playback) -> bool {
    let timings = array(vec4f(a.time, a.speed, a.next_time, a.next_speed), vec4f(b.time, b.speed, b.next_time, b.next_speed));
    return a.clips == b.clips && a.blend == b.blend && all(timings[0] == timings[1]) && all(vec4u(a.start, a.next_start) == vec4u(b.start, b.next_start));
}

// The last instance that was made, as it was. Until `is_recalling` is cleared, `deform` places vertices as they were.
fn recall() -> Instance {
    var record = made_from;
    var more = made_with;
    let outer = part.playback;
    let nth = search_rows(frame.first_changed, CHANGED_ROWS, 0u, frame.changed, part.thing);
    let changed = load_changed(frame.first_changed + CHANGED_ROWS * nth);
    if nth < frame.changed && changed.thing == part.thing {
        part.playback = changed.playback;
        part.held_pose = changed.held_pose;
        var place = made_from.id;
        if changed.is_dense == 0u {
            place = search_rows(changed.records + RECORD_ROWS - 1u, RECORD_ROWS, 3u, changed.count, made_from.id);
        }
        let found = load_record(changed.records + RECORD_ROWS * place);
        // An instance that has only just appeared has no record, or an empty one.
        if place < changed.count && found.id == made_from.id && any(found.rows[0].xyz != vec3f()) {
            record = found;
            let at = changed.extras + changed.stride * place;
            if RICH && changed.stride == RICH_ROWS {
                more = as_extras(array(frame_row(at), frame_row(at + 1u), frame_row(at + 2u), frame_row(at + 3u), frame_row(at + 4u)));
            } else if changed.stride > 0u {
                more.parameters = as_parameters(bitcast<vec4f>(frame_row(at)));
            }
        }
    }
    if STREAMED && !(plays_alike(outer, part.playback) && plays_alike(more.playback, made_with.playback)) {
        earlier_palette = NONE;
    }
    is_recalling = true;
    return make_instance(record, more, 0u, vec2u(earlier_palette));
}

#if IMPOSTOR
fn earlier_place() -> mat4x3f {
    let place = card_place(recall());
    is_recalling = false;
    return place;
}
#endif

// `point` has a w of 0 if it is a direction. What was behind the eye has come from far outside the picture.
fn pixels_in(clip_from_position: mat4x4f, point: vec4f) -> vec2f {
    let clip = clip_from_position * point;
    return clamp(clip.xy / max(clip.w, 1e-9) * vec2f(0.5, -0.5) * view_size(), vec2f(-3e4), vec2f(3e4));
}

fn motion_of(position: vec3f) -> vec4f {
    let then = pixels_in(frame.before.clip_from_position, vec4f(earlier_position, 1.0));
    let if_still = pixels_in(frame.before.clip_from_position, vec4f(position + frame.eye_moved, 1.0));
    let moved = pixels_in(frame.now.clip_from_position, vec4f(position, 1.0)) - then;
    return vec4f(moved, -dot(position, frame.now.back), distance(then, if_still));
}

fn sky_motion(ray: vec3f) -> vec4f {
    let moved = pixels_in(frame.now.clip_from_position, vec4f(ray, 0.0)) - pixels_in(frame.before.clip_from_position, vec4f(ray, 0.0));
    return vec4f(select(moved, vec2f(), (frame.now.orthographic | frame.before.orthographic) != 0u), 1e30, 0.0);
}
