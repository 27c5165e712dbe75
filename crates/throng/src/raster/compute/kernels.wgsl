// The compute rasteriser. `rasterise` gives each triangle or impostor a thread, which fills it if it is small, queues
// it in tiles for `fill_tiles` if not, and hands it to the hardware if it is very large or crosses the near plane.

fn place_of(picked: Picked) -> u32 {
    return picked.triangle | (entry_view(picked.entry) << 7u);
}

fn tile_of(box: Box, place: u32) -> Box {
    let offset = vec2u((place >> 9u) & 255u, place >> 17u) * QUEUED_TILE;
    return Box(box.first + offset, min(max(box.size, offset) - offset, vec2u(QUEUED_TILE)));
}

// Returns false if the queue could not take every tile; the caller then fills the whole box itself.
fn queue_tiles(section: Section, triangle: Triangle, box: Box) -> bool {
    let capacity = frame.lists.tile_capacity * section.queues_tiles;
    if atomicLoad(&counts[section.queue + QUEUE_TILES]) >= capacity {
        return false;
    }
    let tiles = (box.size + QUEUED_TILE - 1u) / QUEUED_TILE;
    let count = tiles.x * tiles.y;
    let first = atomicAdd(&counts[section.queue + QUEUE_TILES], count);
    let fits = first + count <= capacity;
    var queued = triangle;
    for (var i = 0u; i < count && first + i < capacity; i++) {
        // If only some fit, they are put outside the box, so that nothing is drawn twice.
        queued.place = triangle.place | ((i % tiles.x) << 9u) | (select(tiles.y, i / tiles.x, fits) << 17u);
#if NARROW
        store_triangle(tile_row(first + i), queued);
#else
        tile_queue[first + i] = queued;
#endif
    }
    return fits;
}

@compute @workgroup_size(BLOCK)
fn rasterise(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let section = load_section(call.subject);
    let queued = atomicLoad(&counts[section.queue + QUEUE_TASKS]);
    let is_idle = SKIN && !HELD_POSE && !STORED_POSES && atomicLoad(&counts[section.queue + QUEUE_HAS_UNPOSED]) == 0u;
    for (var task = group.x; task < select(task_count(section, queued), 0u, is_idle); task += call.workgroups) {
        let picked = pick(section, queued, task, thread);
        if picked.shown {
            draw_picked(section, picked);
        }
    }
}

// If the handed list had no room, the hardware draws all the section's tasks, so nothing is lost.
fn write_handed_draw(section: Section) {
    let first = atomicLoad(&counts[TOTALS_HANDED]);
    let triangles = atomicLoad(&counts[section.queue + QUEUE_TRIANGLES]);
    let fits = first + triangles <= handed_capacity();
    let tasks = task_count(section, atomicLoad(&counts[section.queue + QUEUE_TASKS]));
    atomicStore(&counts[TOTALS_HANDED], first + select(0u, triangles, fits));
    atomicStore(&counts[section.queue + QUEUE_FIRST_TRIANGLE], select(NONE, first, fits));
    atomicStore(&counts[section.queue + QUEUE_VERTEX_COUNT], 3u * select(BLOCK, min(triangles, BLOCK), fits));
    atomicStore(&counts[section.queue + QUEUE_INSTANCE_COUNT], select(tasks, (triangles + BLOCK - 1u) / BLOCK, fits));
}

// Thirty-two threads, 8 × 4, sweep each queued tile.
@compute @workgroup_size(BLOCK)
fn fill_tiles(@builtin(global_invocation_id) thread: vec3u) {
    let section = load_section(call.subject);
    let count = min(atomicLoad(&counts[section.queue + QUEUE_TILES]), frame.lists.tile_capacity);
    for (var i = thread.x / 32u; i < count; i += call.tile_workgroups * BLOCK / 32u) {
#if NARROW
        let queued = load_triangle(tile_row(i));
#else
        let queued = tile_queue[i];
#endif
        fill_tile(queued, vec2u(thread.x % 8u, thread.x / 8u % 4u));
    }
    if thread.x == 0u {
        write_handed_draw(section);
    }
}
