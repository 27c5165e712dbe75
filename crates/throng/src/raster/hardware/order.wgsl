// Lists the triangles that passed the sieve in the order of their entries, so that ties in depth never flicker.

const THREADS = 256u;

fn blocks_in(section: Section) -> u32 {
    return (stored_entries(section) + BLOCK - 1u) / BLOCK;
}

fn block_count_at(entry: u32) -> u32 {
    return frame.lists.block_counts + (entry + BLOCK - 1u) / BLOCK;
}

// If the list has no room for a block's triangles, the hardware is given all of them, and of every later block.
fn write_draw(section: Section) {
    let first_block = block_count_at(min(section.first_entry, frame.lists.capacity));
    let first = atomicLoad(&counts[first_block]);
    var low = 0u;
    var high = blocks_in(section) + 1u;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if atomicLoad(&counts[first_block + middle]) <= frame.lists.triangle_capacity {
            low = middle;
        } else {
            high = middle;
        }
    }
    let triangles = atomicLoad(&counts[first_block + low]) - first;
    let sieved = min(low * BLOCK, section.entries);
    let entries_in_batch = BLOCK / section.stride;
    let batches = (triangles + BLOCK - 1u) / BLOCK + (section.entries - sieved + entries_in_batch - 1u) / entries_in_batch;
    atomicStore(&counts[section.queue + QUEUE_FIRST_TRIANGLE], first);
    atomicStore(&counts[section.queue + QUEUE_TRIANGLES], triangles);
    atomicStore(&counts[section.queue + QUEUE_FIRST_UNSIEVED], section.first_entry + sieved);
    atomicStore(&counts[section.queue + QUEUE_VERTEX_COUNT], BLOCK * section.corners);
    atomicStore(&counts[section.queue + QUEUE_INSTANCE_COUNT], batches);
    atomicStore(&counts[section.queue + QUEUE_UNPOSED_VERTEX_COUNT], BLOCK * section.corners);
    atomicStore(&counts[section.queue + QUEUE_UNPOSED_INSTANCE_COUNT], batches * atomicLoad(&counts[section.queue + QUEUE_HAS_UNPOSED]));
}

// Turns the blocks' counts into running sums, and writes each section's draw.
@compute @workgroup_size(THREADS)
fn sum_blocks(@builtin(local_invocation_index) thread: u32) {
    let round = load_round(call.subject);
    let first = block_count_at(min(load_section(round.first_section).first_entry, frame.lists.capacity));
    let end = block_count_at(min(atomicLoad(&counts[TOTALS_ENTRIES]), frame.lists.capacity));
    let own = first + stretch_of(thread, THREADS, end - first);
    var triangles = 0u;
    for (var at = own.x; at < own.y; at++) {
        triangles += atomicLoad(&counts[at]);
    }
    let sums = sum_before(thread, THREADS, triangles);
    triangles = sums.x;
    for (var at = own.x; at < own.y; at++) {
        let more = atomicLoad(&counts[at]);
        atomicStore(&counts[at], triangles);
        triangles += more;
    }
    if thread == 0u {
        atomicStore(&counts[end], sums.y);
        atomicMax(&counts[TOTALS_SIEVED], sums.y);
    }
    storageBarrier();
    for (var i = thread; i < round.sections; i += THREADS) {
        write_draw(load_section(round.first_section + SECTION_WORDS * i));
    }
}

fn list_task(task: Task, thread: u32) {
    let bits = sieve_bits_of(task);
    let passed = (atomicLoad(&counts[bits + thread / 32u]) >> (thread % 32u)) & 1u;
    // Each thread also counts one of the tasks that come before this one in its block.
    var earlier = 0u;
    if thread < (task.extent & 127u) {
        for (var word = 0u; word < BLOCK / 32u; word++) {
            earlier += countOneBits(atomicLoad(&counts[bits - (thread + 1u) * (BLOCK / 32u) + word]));
        }
    }
    let sums = sum_before(thread, BLOCK, passed | (earlier << 8u));
    let place = atomicLoad(&counts[frame.lists.block_counts + task.first_entry / BLOCK]) + (sums.y >> 8u) + (sums.x & 255u);
    if passed != 0u && place < frame.lists.triangle_capacity {
        let picked = pick_in_task(task, thread);
        atomicStore(&counts[frame.lists.triangles + place], (picked.index << 7u) | picked.triangle);
    }
}

@compute @workgroup_size(BLOCK)
fn list_triangles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let round = load_round(call.subject);
    let sections = for_all(thread, round.sections);
    var turn = group.x;
    for (var i = 0u; i < sections; i++) {
        let section = load_section(round.first_section + SECTION_WORDS * i);
        let queued = for_all(thread, atomicLoad(&counts[section.queue + QUEUE_TASKS]));
        for (; turn < queued; turn += call.workgroups) {
            list_task(queued_task(section, turn), thread);
        }
        turn -= queued;
    }
}
