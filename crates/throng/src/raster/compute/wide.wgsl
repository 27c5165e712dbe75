// With 64-bit atomics, a pixel's two words are raised as one. The queues have buffers of their own.

// Whether something no nearer than this is worth a texture fetch. Ties count, so timing cannot change the winner.
fn may_win(pixel: vec2u, depth: f32) -> bool {
#if CASTERS
    return bitcast<u32>(depth) > atomicLoad(&nearest[pixel_index(pixel)]);
#else
#if WIDE_LOADS
    return depth_word(depth) >= u32(atomicLoad(&nearest[pixel_index(pixel)]) >> 32u);
#else
    return true;
#endif
#endif
}

fn has_lost(pixel: vec2u, depth: f32, index: u32) -> bool {
    return false;
}

fn write_pixel(pixel: vec2u, depth: f32, index: u32, triangle: u32) {
#if CASTERS
    atomicMax(&nearest[pixel_index(pixel)], bitcast<u32>(depth));
#else
    atomicMax(&nearest[pixel_index(pixel)], (u64(upper_word(depth, index)) << 32u) | u64(lower_word(index, triangle)));
#endif
}

#if LAYERED
// Each place holds the greater of two, and passes the other on.
fn insert_layer(at: u32, upper: u32, lower: u32, optical_depth: u32) {
    atomicAdd(&nearest[LAYERS * pixel_count() + at], (1lu << 32u) | u64(optical_depth));
    var word = (u64(upper) << 32u) | u64(lower);
    for (var layer = 0u; layer < LAYERS && word != 0lu; layer++) {
        let held = atomicMax(&nearest[layer * pixel_count() + at], word);
        // A triangle is drawn twice when the hardware's list has filled.
        word = select(min(held, word), 0lu, held == word);
    }
}
#endif

fn handed_capacity() -> u32 {
    return arrayLength(&handed);
}

fn handed_triangle(number: u32) -> Handed {
    return handed[number];
}
