// Before the hardware draws a section, finds which of its triangles can cover a pixel. Most cannot: at a pixel of
// error, half face away and many of the rest fall between pixels' centres. Each gets a bit, and each block a count.

// Pixels. It covers snapping, and the vertex shader's own rounding.
const SLACK = 1.0 / 64.0;

#if IMPOSTOR
fn passes(picked: Picked, flags: u32) -> bool {
    let screen = screen_card(enter(picked.entry, picked.index));
    let box = box_round(screen.centre - screen.half - SLACK, screen.centre + screen.half + SLACK);
    let is_behind = all(screen.half == vec2f());
    return (flags & ROUND_KEEPS_SMALL) != 0u || is_behind || (box_area(box) > 0u && box_matters(box, card_front(screen.card)));
}
#else
// A box of at most this many pixels is searched for one that the triangle covers.
const SEARCHED = 32u;

// `at` is the corners' x, and their y.
fn may_cover(at: mat2x3f, box: Box) -> bool {
    let x = at[0] - (f32(box.first.x) + 0.5);
    let y = at[1] - (f32(box.first.y) + 0.5);
    let across = y.yzx - y.zxy;
    let down = x.zxy - x.yzx;
    let margin = SLACK * (abs(across) + abs(down));
    let first = x.yzx * y.zxy - x.zxy * y.yzx;
    if box_area(box) > SEARCHED {
        return true;
    }
    // A sliver may be wound either way once it is snapped, so both are tried.
    for (var row = 0u; row < box.size.y; row++) {
        for (var column = 0u; column < box.size.x; column++) {
            let edges = first + across * f32(column) + down * f32(row);
            if all(edges >= -margin) || all(edges <= margin) {
                return true;
            }
        }
    }
    return false;
}

fn passes(picked: Picked, flags: u32) -> bool {
    let instance = enter(picked.entry, picked.index);
    if is_left_to_twin(instance) {
        return true;
    }
    let clip = corners_of(picked, instance).clip;
    let rows = transpose(clip);
    if is_beside_the_view(rows) {
        return false;
    }
    let at = transpose(mat3x2f(to_pixels(clip[0]), to_pixels(clip[1]), to_pixels(clip[2])));
    let low = -vec2f(largest(-at[0]), largest(-at[1]));
    let high = vec2f(largest(at[0]), largest(at[1]));
    // The hardware is left to judge whatever it must clip, or whose place is too large to be exact.
    if !all(rows[3] > vec3f()) || !all(high - low < vec2f(4096.0)) {
        return true;
    }
    // Rows run down the screen, so an anticlockwise triangle's area is negative.
    let area = flat_cross(vec2f(at[0].y, at[1].y) - vec2f(at[0].x, at[1].x), vec2f(at[0].z, at[1].z) - vec2f(at[0].x, at[1].x));
    let faces_away = select(area, -area, entry_is_mirrored(picked.entry)) > SLACK * dot(high - low, vec2f(1.0));
    if faces_away && !shows_backs(picked.entry) && (flags & ROUND_KEEPS_BACKS) == 0u {
        return false;
    }
    let box = box_round(low - SLACK, high + SLACK);
    return (flags & ROUND_KEEPS_SMALL) != 0u || (may_cover(at, box) && box_matters(box, largest(rows[2] / rows[3])));
}
#endif

var<workgroup> bits: array<atomic<u32>, BLOCK / 32u>;

@compute @workgroup_size(BLOCK)
fn sieve(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let section = load_section(call.subject);
    let queued = for_all(thread, atomicLoad(&counts[section.queue + QUEUE_TASKS]));
    for (var number = group.x; number < queued; number += call.workgroups) {
        if thread < BLOCK / 32u {
            atomicStore(&bits[thread], 0u);
        }
        workgroupBarrier();
        let task = queued_task(section, number);
        let picked = pick_in_task(task, thread);
        if picked.shown && passes(picked, section.flags) {
            atomicOr(&bits[thread / 32u], 1u << (thread % 32u));
        }
        workgroupBarrier();
        if thread < BLOCK / 32u {
            let word = atomicLoad(&bits[thread]);
            atomicStore(&counts[sieve_bits_of(task) + thread], word);
            atomicAdd(&counts[frame.lists.block_counts + task.first_entry / BLOCK], countOneBits(word));
        }
    }
}
