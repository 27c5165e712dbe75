// What the kernels that write instances have in common.

// The slot of the instance with this ID, or `NONE` if another dispatch has it.
fn slot_of(id: u32) -> u32 {
    return select(NONE, fill.first_slot + id - fill.first_id, id - fill.first_id < fill.slots);
}

fn store(slot: u32, record: Record, more: Extras) {
    records[slot] = record;
    let row = extras_row(slot, fill.page);
    extras[row] = bitcast<vec4u>(as_row(more.parameters));
    if (fill.page & RICH_PAGE) != 0u {
        let p = more.playback;
        extras[row + 1u] = bitcast<vec4u>(more.data);
        extras[row + 2u] = vec4u(p.clips, bitcast<vec3u>(vec3f(p.time, p.speed, p.blend)));
        extras[row + 3u] = vec4u(p.start, p.next_start);
        extras[row + 4u] = vec4u(bitcast<vec2u>(vec2f(p.next_time, p.next_speed)), p.hidden, 0u);
    }
}

fn is_finite(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7f800000u) != 0x7f800000u;
}

fn can_draw(basis: mat3x3f, position: vec3f) -> bool {
    let volume = determinant(basis);
    return volume != 0.0 && is_finite(volume) && is_finite(position.x + position.y + position.z);
}
