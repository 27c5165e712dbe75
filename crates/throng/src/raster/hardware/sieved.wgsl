// Which triangle a vertex of a section's draw belongs to. Each of the draw's instances is `BLOCK` triangles or cards:
// first those that passed the sieve, then all of any entries that it had no room for.

fn picked_for(number: u32, batch: u32) -> Picked {
    let queue = call.first;
    let nth = number / CORNERS;
    let triangles = counted[queue + QUEUE_TRIANGLES];
    if batch * BLOCK + nth < triangles {
        let word = counted[frame.lists.triangles + counted[queue + QUEUE_FIRST_TRIANGLE] + batch * BLOCK + nth];
        return Picked(true, word >> 7u, listed(word >> 7u), word & 127u);
    }
    let section = load_section(call.subject);
    let sieved_batches = (triangles + BLOCK - 1u) / BLOCK;
    let index = counted[queue + QUEUE_FIRST_UNSIEVED] + (batch - sieved_batches) * (BLOCK / section.stride) + nth / section.stride;
    if batch < sieved_batches || index - section.first_entry >= section.entries {
        return Picked();
    }
    let entry = entry_at(index);
    return Picked(nth % section.stride < entry_triangles(entry), index, entry, nth % section.stride);
}

fn clip_of(corner: u32, position: vec3f) -> vec4f {
    return to_clip(position);
}
