// Forward shading of instances that the CPU has culled, from vertex buffers.

struct Corner {
#if IMPOSTOR
    @builtin(vertex_index) number: u32,
#else
    @location(0) shape: vec4u,
    @location(1) uvs: vec4u,
    @location(2) paint: vec4u,
    @location(3) skin: vec4u,
#endif
    @location(4) row_x: vec4f,
    @location(5) row_y: vec4f,
    @location(6) row_z: vec4f,
    @location(7) words: vec4u,
    @location(8) parameters: vec4u,
    // It has its level in place of a slot.
    @location(9) survivor: u32,
#if RICH
    @location(10) data: vec4u,
    @location(11) clips: vec4u,
    @location(12) starts: vec4u,
    @location(13) next: vec4u,
    // Texels of `frame_rows`: in this frame, and in the last if its playback is as it was.
    @location(14) palettes: vec2u,
#endif
}

fn enter_part(word: u32) {
    part = streamed_part;
    current_view = call.view;
}

fn fetch(corner: Corner) -> Fetched {
    enter_part(0u);
    let record = Record(array(corner.row_x, corner.row_y, corner.row_z), corner.words.xy, corner.words.z, corner.words.w);
#if RICH
    let more = as_extras(array(corner.parameters, corner.data, corner.clips, corner.starts, corner.next));
    let palettes = corner.palettes;
#else
    let more = plain_extras(as_parameters(bitcast<vec4f>(corner.parameters)));
    let palettes = vec2u(NONE);
#endif
    let instance = make_instance(record, more, corner.survivor, palettes);
    let level = (corner.survivor & SLOT_MASK) << PART_BITS;
#if IMPOSTOR
    return Fetched(true, instance, StoredVertex(), corner_for(corner.number), level);
#else
    let bit = corner.paint.w >> MORPH_BITS;
    let hidden_by = select(select(0u, 1u << bit, bit < 32u), part.hidden_by, COMPACT);
    let is_shown = (more.playback.hidden & hidden_by) == 0u;
    return Fetched(is_shown, instance, from_streams(corner.shape, corner.uvs, corner.paint, corner.skin), 0u, level);
#endif
}
