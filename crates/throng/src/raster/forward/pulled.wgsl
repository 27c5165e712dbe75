// Forward shading of a section of the list.

struct Corner {
    @builtin(vertex_index) number: u32,
    @builtin(instance_index) batch: u32,
}

fn fetch(corner: Corner) -> Fetched {
    var fetched: Fetched;
    let picked = picked_for(corner.number, corner.batch);
    if picked.shown {
        let instance = enter(picked.entry, picked.index);
        let number = wound_corner(corner.number, picked.entry);
        let stored = stored_corner(picked.entry, picked.triangle, number);
        fetched = Fetched(true, instance, stored, number, part_row(picked.entry.part) | (entry_level(picked.entry) << PART_BITS));
    }
    return fetched;
}
