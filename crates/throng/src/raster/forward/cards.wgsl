// Impostors, shaded as they are drawn.

struct Between {
    @builtin(position) @invariant clip: vec4f,
    @location(0) point: vec3f,
    @location(1) @interpolate(flat) depth_row: vec4f,
    @location(2) @interpolate(flat) w_row: vec4f,
    @location(3) @interpolate(flat) direction: vec3f,
    @location(4) @interpolate(flat) grid: vec3f,
    // The fade, its seed, the instance's ID, and the part and level.
    @location(5) @interpolate(flat) words: vec4u,
    // The card's matrix, with its centre in the last components.
    @location(6) @interpolate(flat) axis_x: vec4f,
    @location(7) @interpolate(flat) axis_y: vec4f,
    @location(8) @interpolate(flat) axis_z: vec4f,
    @location(9) @interpolate(flat) colour: vec3f,
    @location(10) @interpolate(flat) parameters: vec4f,
}

@vertex
fn place_corner(corner: Corner) -> Between {
    let fetched = fetch(corner);
    let instance = fetched.instance;
    let card = make_card(instance);
    let rows = depth_rows(card);
    let point = card_corner(card, fetched.corner);
    return Between(
        select(vec4f(), to_clip(card.from_ball * point + card.centre), fetched.shown),
        point,
        rows[0],
        rows[1],
        card.direction,
        card.grid,
        vec4u(instance.fade, instance.id, fetched.word),
        vec4f(card.from_ball[0], card.centre.x),
        vec4f(card.from_ball[1], card.centre.y),
        vec4f(card.from_ball[2], card.centre.z),
        instance.colour,
        as_row(instance.parameters),
    );
}

fn card_between(in: Between) -> Card {
    let centre = vec3f(in.axis_x.w, in.axis_y.w, in.axis_z.w);
    return Card(mat3x3f(in.axis_x.xyz, in.axis_y.xyz, in.axis_z.xyz), centre, in.direction, in.grid);
}

fn hit_between(in: Between) -> CardHit {
    enter_part(in.words.w);
    let hit = hit_card(card_between(in), in.point, vec2u(in.clip.xy), in.words.y);
    if hit.texel.y == 0u || !fade_covers(in.words.xy, vec2u(in.clip.xy)) {
        discard;
    }
    return hit;
}

@fragment
fn paint_pixel(in: Between) -> Written {
    let hit = hit_between(in);
    let card = card_between(in);
    var instance: Instance;
    instance.colour = in.colour;
    instance.id = in.words.z;
    instance.parameters = as_parameters(in.parameters);
    let s = card_surface(card, hit.texel, card_position(card, hit), instance);
    let colour = shade(s, (hit.texel.x & TEXEL_UNLIT) != 0u, in.words.w >> PART_BITS, vec2u(in.clip.xy));
    var out = written(s, vec4f(colour, 1.0));
    out.depth = card_depth(mat2x4f(in.depth_row, in.w_row), hit);
    return out;
}

@fragment
fn cut_pixel(in: Between) -> @builtin(frag_depth) f32 {
    return card_depth(mat2x4f(in.depth_row, in.w_row), hit_between(in));
}
