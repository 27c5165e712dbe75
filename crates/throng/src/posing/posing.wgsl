// Stores a palette for each pose that a section's entries show, once however many figures and views share it.
//
// A hash table in `counts` has a slot for each cue. Palettes follow the entries in `list`. An entry that finds no room
// gets `NONE`, and its vertices are posed one by one, to the same result.

const MOST_PROBES = 16u;

fn slot_word(slot: u32, word: u32) -> u32 {
    return frame.lists.pose_slots + POSE_WORDS * slot + word;
}

// 0 if the word holds something else, 1 if it held `wanted` already, and 2 if this thread put that there.
fn offer(at: u32, wanted: u32) -> u32 {
    var held = atomicLoad(&counts[at]);
    if held == 0u {
        let outcome = atomicCompareExchangeWeak(&counts[at], 0u, wanted);
        if outcome.exchanged {
            return 2u;
        }
        held = outcome.old_value;
    }
    return u32(held == wanted);
}

// Sets rows aside, and orders each of their joints.
fn order_palette(slot: u32, part_word: u32) {
    let first = atomicAdd(&counts[TOTALS_JOINTS], part.palette_length);
    let room = max(frame.lists.joint_capacity, first) - first;
    let fits = part.palette_length <= room;
    atomicStore(&counts[slot_word(slot, POSE_FIRST_JOINT)], select(NONE, first, fits));
    atomicStore(&counts[slot_word(slot, POSE_PART)], part_word);
    for (var joint = 0u; joint < min(part.palette_length, room); joint++) {
        work[frame.lists.joint_orders + first + joint] = select(NONE, slot, fits);
    }
}

// A slot's key is settled a word at a time, by whoever comes first. Whoever settles the last has matched them all, so no
// thread ever waits for another. No word of a key is 0.
fn slot_for(cue: Cue, part_word: u32) -> u32 {
    let key = ~vec4u(cue.clips.x | (cue.clips.y << 16u), bitcast<vec3u>(abs(vec3f(cue.seconds, cue.weight))));
    let first = hash(part.thing ^ hash(key.x ^ hash(key.y ^ hash(key.z ^ hash(key.w)))));
    for (var probe = 0u; probe < MOST_PROBES; probe++) {
        let slot = (first + probe) & frame.lists.pose_mask;
        var outcome = offer(slot_word(slot, POSE_THING), part.thing);
        var words = key;
        for (var word = 0u; word < 4u && outcome != 0u; word++) {
            outcome = offer(slot_word(slot, POSE_KEY + word), words.x);
            words = words.yzww;
        }
        if outcome == 2u {
            order_palette(slot, part_word);
        }
        if outcome != 0u {
            return slot;
        }
    }
    atomicAdd(&counts[TOTALS_UNSLOTTED_JOINTS], part.palette_length);
    return NONE;
}

// Gives each entry the slot of its pose, and of the one that it had in the view's last frame.
@compute @workgroup_size(BLOCK)
fn claim_poses(@builtin(global_invocation_id) thread: vec3u) {
    let section = load_section(call.subject);
    for (var nth = thread.x; nth < stored_entries(section); nth += call.count * BLOCK) {
        let index = section.first_entry + nth;
        let entry = listed(index);
        var slots = vec2u(NONE);
        if entry_triangles(entry) > 0u {
            let instance = enter_posed(entry, vec2u(NONE));
            slots.x = slot_for(instance.cue, entry.part);
            if MOTION {
                slots.y = slot_for(recall().cue, entry.part);
                is_recalling = false;
            }
        }
        work[palette_word(index)] = slots.x;
        work[palette_word(index) + 1u] = slots.y;
    }
}

fn palette_of(slot: u32) -> u32 {
    if slot == NONE {
        return NONE;
    }
    let first = atomicLoad(&counts[slot_word(slot, POSE_FIRST_JOINT)]);
    return select(frame.lists.capacity + 3u * first, NONE, first == NONE);
}

fn fill_joint(place: u32, slot: u32) {
    enter_part(atomicLoad(&counts[slot_word(slot, POSE_PART)]));
    let at = slot_word(slot, POSE_KEY);
    let key = ~vec4u(atomicLoad(&counts[at]), atomicLoad(&counts[at + 1u]), atomicLoad(&counts[at + 2u]), atomicLoad(&counts[at + 3u]));
    let cue = Cue(vec2u(key.x & 0xffffu, key.x >> 16u), bitcast<vec2f>(key.yz), bitcast<f32>(key.w));
    let joint = place - atomicLoad(&counts[slot_word(slot, POSE_FIRST_JOINT)]);
    let is_matrix = joint < motion_texel(0u).y;
    var rows = mat3x4f();
    if is_matrix {
        rows = sampled_joint(joint, cue);
    }
    for (var row = 0u; row < 3u; row++) {
        var words = bitcast<vec4u>(rows[0]);
        if !is_matrix {
            words = bitcast<vec4u>(sampled_weights(3u * joint + row, cue));
        }
        list[frame.lists.capacity + 3u * place + row] = words;
        rows = mat3x4f(rows[1], rows[2], rows[2]);
    }
}

// Turns the entries' slots into rows, and carries out the orders, a thread for each joint.
@compute @workgroup_size(BLOCK)
fn fill_palettes(@builtin(global_invocation_id) thread: vec3u) {
    let section = load_section(call.subject);
    for (var nth = thread.x; nth < stored_entries(section); nth += call.count * BLOCK) {
        let at = palette_word(section.first_entry + nth);
        let palette = palette_of(work[at]);
        work[at] = palette;
        if palette == NONE && entry_triangles(listed(section.first_entry + nth)) > 0u {
            atomicStore(&counts[section.queue + QUEUE_HAS_UNPOSED], 1u);
        }
        if MOTION {
            work[at + 1u] = palette_of(work[at + 1u]);
        }
    }
    if thread.x == 0u && stored_entries(section) < section.entries {
        atomicStore(&counts[section.queue + QUEUE_HAS_UNPOSED], 1u);
    }
    // This section's orders are the last.
    let ordered = min(atomicLoad(&counts[TOTALS_JOINTS]), frame.lists.joint_capacity);
    for (var nth = thread.x; nth < ordered; nth += call.count * BLOCK) {
        let place = ordered - 1u - nth;
        let slot = work[frame.lists.joint_orders + place];
        if slot == DONE {
            break;
        }
        work[frame.lists.joint_orders + place] = DONE;
        if slot != NONE {
            fill_joint(place, slot);
        }
    }
}

const DONE = NONE - 1u;
