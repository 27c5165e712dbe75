// What the compute path's triangles leave at a pixel: two words with the nearest depth, its entry and its triangle; or
// a shadow's depth alone. `wide.wgsl` and `narrow.wgsl` are the two ways to store them.
//
// A depth has 30 bits of the upper word. A view that may hold more entries than the rest can number takes the bits that
// it needs from the end of the depth. Entries are inverted, so that of equal depths the first wins, as in hardware.

fn pixel_index(pixel: vec2u) -> u32 {
    let size = vec2u(view_size());
    return ((view_number() - u32(CASTERS)) * size.y + pixel.y) * size.x + pixel.x;
}

fn pixel_count() -> u32 {
    return u32(view_size().x) * u32(view_size().y);
}

// The greatest upper word that anything at this depth has.
fn depth_word(depth: f32) -> u32 {
    return (bitcast<u32>(depth) << 2u) | frame.lists.entry_mask;
}

fn upper_word(depth: f32, index: u32) -> u32 {
    return depth_word(depth) - (index >> LOWER_ENTRY_BITS);
}

fn lower_word(index: u32, triangle: u32) -> u32 {
    return ~((extractBits(index, 0u, LOWER_ENTRY_BITS) << 7u) | triangle);
}

#if LAYERED
// A pixel keeps its nearest few transparent surfaces in order. After them come the sum of all their optical depths, and
// their count.
fn write_layer(pixel: vec2u, depth: f32, index: u32, triangle: u32, alpha: f32) {
    let at = pixel_index(pixel);
    if alpha > 0.0 && depth_word(depth) > (visibility_at(at).y | frame.lists.entry_mask) {
        let optical_depth = u32(0.5 - log(1.0 - layer_cover(alpha)) * f32(DEPTH_UNITS));
        insert_layer(at, upper_word(depth, index), lower_word(index, triangle), optical_depth);
    }
}
#endif
