// What either rasteriser left at a pixel.

struct Visible {
    // 0 for the sky.
    depth: f32,
    index: u32,
    // Its triangle, in the low seven bits. The hardware leaves an impostor's texel here.
    detail: u32,
}

fn place_in_layer(pixel: vec2u, layer: u32) -> u32 {
    return (layer * u32(view_size().y) + pixel.y) * u32(view_size().x) + pixel.x;
}

fn visible_at(pixel: vec2u) -> Visible {
    if any(pixel >= vec2u(view_size())) {
        return Visible();
    }
#if COMPUTE
    let words = visibility_at(place_in_layer(pixel, select(0u, call.view, LAYERED)));
    if NARROW && words.x == 0u {
        return Visible();
    }
    let index = extractBits(~words.x, 7u, LOWER_ENTRY_BITS) | ((~words.y & frame.lists.entry_mask) << LOWER_ENTRY_BITS);
    return Visible(bitcast<f32>(words.y >> 2u), index, ~words.x & 127u);
#else
    let words = textureLoad(seen_entries, pixel, 0);
    return Visible(textureLoad(seen_depths, pixel, 0).x, words.x, words.y);
#endif
}

fn ndc_at(pixel: vec2u) -> vec2f {
    return ((vec2f(pixel) + 0.5) / view_size() - 0.5) * vec2f(2.0, -2.0);
}

fn position_at(pixel: vec2u, depth: f32) -> vec3f {
    let position = frame.position_from_clip * vec4f(ndc_at(pixel), depth, 1.0);
    return position.xyz / position.w;
}

const SCREEN_TILE = vec2u(SCREEN_TILE_WIDTH, SCREEN_TILE_HEIGHT);

// The word of `counts` with a bit for each bucket that has a pixel in the tile. Buckets 32 apart share a bit.
fn screen_tile_at(tile: vec2u) -> u32 {
    let across = (u32(view_size().x) + SCREEN_TILE_WIDTH - 1u) / SCREEN_TILE_WIDTH;
    return frame.lists.screen_tiles + tile.y * across + tile.x;
}

fn store_pixel(pixel: vec2u, p: Pixel) {
#if COLOUR
    var colour = p.colour;
    if ENCODE_SRGB {
        colour = vec4f(encode_srgb(colour.rgb), 1.0);
    }
    textureStore(colours, pixel, colour);
#endif
#if IDS
    textureStore(identities, pixel, p.identity);
#endif
#if SURFACES
    textureStore(surfaces, pixel, pack_surface(p));
#endif
#if MOTION
    textureStore(motions, pixel, bitcast<vec4u>(p.motion));
#endif
}
