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
#if MOTION
    // The rows of its earlier place.
    @location(11) @interpolate(flat) earlier_x: vec4f,
    @location(12) @interpolate(flat) earlier_y: vec4f,
    @location(13) @interpolate(flat) earlier_z: vec4f,
#endif
#if RICH
    @location(14) @interpolate(flat) data: vec4f,
#endif
}

@vertex
fn place_corner(corner: Corner) -> Between {
    let fetched = fetch(corner);
    let instance = fetched.instance;
    let card = make_card(instance);
    let rows = depth_rows(card);
    let point = card_corner(card, fetched.corner);
#if MOTION
    let earlier = transpose(earlier_place());
#endif
    return Between(
        clip_in_pass(card.from_ball * point + card.centre, fetched.shown),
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
#if MOTION
        earlier[0],
        earlier[1],
        earlier[2],
#endif
#if RICH
        instance.data,
#endif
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
#if RICH
    instance.data = in.data;
#endif
    let position = card_position(card, hit);
    let s = card_surface(card, hit.texel, position, instance);
#if MOTION
    earlier_position = carried_back(card, position, transpose(mat3x4f(in.earlier_x, in.earlier_y, in.earlier_z)));
#endif
    let p = pixel_of(s, (hit.texel.x & TEXEL_UNLIT) != 0u, in.words.w >> PART_BITS, vec2u(in.clip.xy), 1.0);
    return written(p, depth_in_pass(card_depth(mat2x4f(in.depth_row, in.w_row), hit)));
}

@fragment
fn cut_pixel(in: Between) -> @builtin(frag_depth) f32 {
    return depth_in_pass(card_depth(mat2x4f(in.depth_row, in.w_row), hit_between(in)));
}
