// Shades each pixel once. A dispatch takes the pixels of one bucket, in the tiles that have any.

fn shade_visible(pixel: vec2u, visible: Visible, entry: Entry) {
#if IMPOSTOR
    let instance = enter(entry, visible.index);
    let screen = screen_card(instance);
    var texel: vec4u;
    var position: vec3f;
    if COMPUTE {
        let hit = hit_pixel(screen, pixel, instance.fade.y);
        texel = hit.texel;
        position = card_position(screen.card, hit);
    } else {
        texel = textureLoad(model_rows, vec2u(visible.detail % ROW_TEXELS, visible.detail / ROW_TEXELS), 0);
        position = position_at(pixel, visible.depth);
    }
    let s = card_surface(screen.card, texel, position, instance);
    let unlit = (texel.x & TEXEL_UNLIT) != 0u;
    if MOTION {
        earlier_position = carried_back(screen.card, position, earlier_place());
    }
#else
    let s = material_surface(resolve(entry, visible.index, visible.detail & 127u, pixel));
    let unlit = part_is(PART_UNLIT);
#endif
#if LAYERED
    var words = layer_of(s, entry_level(entry), pixel);
    let tally = visibility_at(place_in_layer(pixel, LAYERS));
    if call.view + 1u == LAYERS && tally.y > LAYERS {
        words.z |= pack2x16float(vec2f(0.0, min(f32(tally.x) / f32(DEPTH_UNITS), 1000.0)));
    }
    textureStore(identities, pixel, vec4u(words.xyz, bitcast<u32>(visible.depth)));
#else
    store_pixel(pixel, pixel_of(s, unlit, entry_level(entry), pixel, 1.0));
#endif
}

@compute @workgroup_size(SCREEN_TILE_WIDTH, SCREEN_TILE_HEIGHT)
fn shade_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) within: vec3u) {
    for (var i = 0u; i < SHADED_TILES * SHADED_TILES; i++) {
        let tile = group.xy * SHADED_TILES + vec2u(i % SHADED_TILES, i / SHADED_TILES);
        if any(tile * SCREEN_TILE >= vec2u(view_size())) || (!LAYERED && (counted[screen_tile_at(tile)] & (1u << (call.subject % 32u))) == 0u) {
            continue;
        }
        let pixel = tile * SCREEN_TILE + within.xy;
        let visible = visible_at(pixel);
        if visible.depth > 0.0 {
            let entry = entry_at(visible.index);
            if load_part(part_row(entry.part)).shading == call.subject && (entry.part >> PART_BITS) == call.page {
                shade_visible(pixel, visible, entry);
            }
        }
    }
}
