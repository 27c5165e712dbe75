// Impostors in the hardware rasteriser, where it only finds what covers each pixel.

struct Between {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
    @location(1) @interpolate(flat) depth_row: vec4f,
    @location(2) @interpolate(flat) w_row: vec4f,
    @location(3) @interpolate(flat) direction: vec3f,
    @location(4) @interpolate(flat) grid: vec3f,
    // The entry, the part, the fade, and the fade's seed.
    @location(5) @interpolate(flat) words: vec4u,
}

@vertex
fn place_corner(@builtin(vertex_index) number: u32, @builtin(instance_index) batch: u32) -> Between {
    let picked = picked_for(number, batch);
    if !picked.shown {
        return Between(NOWHERE, vec3f(), vec4f(), vec4f(), vec3f(), vec3f(), vec4u());
    }
    let instance = enter(picked.entry, picked.index);
    let card = make_card(instance);
    let rows = depth_rows(card);
    let point = card_corner(card, corner_for(number));
    let words = vec4u(picked.index, picked.entry.part, instance.fade);
    return Between(to_clip(card.from_ball * point + card.centre), point, rows[0], rows[1], card.direction, card.grid, words);
}

struct Marked {
    // The entry, and the texel of the atlas.
    @location(0) words: vec2u,
    @builtin(frag_depth) depth: f32,
}

fn hit_between(in: Between) -> Marked {
    enter_part(in.words.y);
    let pixel = vec2u(in.clip.xy);
    let hit = hit_card(Card(mat3x3f(), vec3f(), in.direction, in.grid), in.point, pixel, in.words.w);
    if hit.texel.y == 0u || !fade_covers(in.words.zw, pixel) {
        discard;
    }
    let texel = hit.corner + vec2u(hit.spot);
    return Marked(vec2u(in.words.x, texel.y * ROW_TEXELS + texel.x), card_depth(mat2x4f(in.depth_row, in.w_row), hit));
}

@fragment
fn mark_pixel(in: Between) -> Marked {
    return hit_between(in);
}

@fragment
fn cut_pixel(in: Between) -> @builtin(frag_depth) f32 {
    return hit_between(in).depth;
}
