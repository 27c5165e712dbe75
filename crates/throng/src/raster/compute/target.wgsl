// Where the compute path's triangles end: the nearest depth, with its entry and triangle unless this is a shadow.
//
// A depth has 30 bits, which leaves 34 for the rest. A view that may hold more than 2²⁷ entries takes the bits that it
// needs from the end of the depth. Entries are inverted, so that of equal depths the first wins, as in hardware.

fn pixel_index(pixel: vec2u) -> u32 {
    let size = vec2u(view_size());
    return ((view_number() - u32(CASTERS)) * size.y + pixel.y) * size.x + pixel.x;
}

// Whether a depth is worth a texture fetch. Ties count, so timing cannot change the winner.
fn may_win(pixel: vec2u, depth: f32) -> bool {
#if CASTERS
    return bitcast<u32>(depth) > atomicLoad(&nearest[pixel_index(pixel)]);
#else
#if WIDE_LOADS
    return ((bitcast<u32>(depth) << 2u) | frame.lists.entry_mask) >= u32(atomicLoad(&nearest[pixel_index(pixel)]) >> 32u);
#else
    return true;
#endif
#endif
}

fn write_pixel(pixel: vec2u, depth: f32, index: u32, triangle: u32) {
#if CASTERS
    atomicMax(&nearest[pixel_index(pixel)], bitcast<u32>(depth));
#else
    let high = ((bitcast<u32>(depth) << 2u) | frame.lists.entry_mask) - (index >> 25u);
    atomicMax(&nearest[pixel_index(pixel)], (u64(high) << 32u) | u64(~((index << 7u) | triangle)));
#endif
}

#if LAYERED
// Keeps the nearest few in order: each place holds the greater of two, and passes the other on. After them come the count
// of all the pixel's transparent surfaces, and the sum of their optical depths.
fn write_layer(pixel: vec2u, depth: f32, index: u32, triangle: u32, alpha: f32) {
    let at = pixel_index(pixel);
    let pixels = u32(view_size().x) * u32(view_size().y);
    let high = (bitcast<u32>(depth) << 2u) | frame.lists.entry_mask;
    if alpha <= 0.0 || high <= (visibility[at].y | frame.lists.entry_mask) {
        return;
    }
    atomicAdd(&nearest[LAYERS * pixels + at], (1lu << 32u) | u64(u32(0.5 - log(1.0 - layer_cover(alpha)) * f32(DEPTH_UNITS))));
    var word = (u64(high - (index >> 25u)) << 32u) | u64(~((index << 7u) | triangle));
    for (var layer = 0u; layer < LAYERS && word != 0lu; layer++) {
        let held = atomicMax(&nearest[layer * pixels + at], word);
        // A triangle is drawn twice when a queue has filled.
        word = select(min(held, word), 0lu, held == word);
    }
}
#endif
