// Impostors on the hardware path.

#if IMPOSTOR && !RESOLVE
struct Between {
    @builtin(position) @invariant clip: vec4f,
    @location(0) point: vec3f,
    @location(1) @interpolate(flat) depth_row: vec4f,
    @location(2) @interpolate(flat) w_row: vec4f,
    @location(3) @interpolate(flat) direction: vec3f,
    @location(4) @interpolate(flat) grid: vec3f,
    @location(5) @interpolate(flat) fade: vec2u,
#if DEFERRED
    @location(6) @interpolate(flat) slot: u32,
#endif
#if !DEPTH_ONLY && !DEFERRED
    // The card's matrix, with its centre in the last components.
    @location(6) @interpolate(flat) axis_x: vec4f,
    @location(7) @interpolate(flat) axis_y: vec4f,
    @location(8) @interpolate(flat) axis_z: vec4f,
    @location(9) @interpolate(flat) colour: vec3f,
    @location(10) @interpolate(flat) tint_and_id: vec2u,
#if SURFACE_HOOK || LIGHTING_HOOK
    @location(11) @interpolate(flat) parameters: vec4f,
#endif
#endif
}

@vertex
fn place_corner(corner: Corner) -> Between {
    let instance = instance_of(corner);
    let card = make_card(instance);
    let rows = depth_rows(card);
    var out: Between;
    out.point = card_sides(card) * (vec2f(vec2u(corner.index & 1u, corner.index >> 1u)) * 2.0 - 1.0);
    out.clip = view.clip_from_position * vec4f(card.from_ball * out.point + card.centre, 1.0);
    out.depth_row = rows[0];
    out.w_row = rows[1];
    out.direction = card.direction;
    out.grid = card.grid;
    out.fade = instance.fade;
#if DEFERRED
    out.slot = survivors[bins[draw.bin].first + corner.instance] & SLOT_MASK;
#endif
#if !DEPTH_ONLY && !DEFERRED
    out.axis_x = vec4f(card.from_ball[0], card.centre.x);
    out.axis_y = vec4f(card.from_ball[1], card.centre.y);
    out.axis_z = vec4f(card.from_ball[2], card.centre.z);
    out.colour = instance.colour;
    out.tint_and_id = vec2u(pack_colour(tint_of(instance)), instance.id);
#if SURFACE_HOOK || LIGHTING_HOOK
    let p = instance.parameters;
    out.parameters = vec4f(p.tint, p.wind_phase, p.scale, p.fade);
#endif
#endif
    return out;
}

@fragment
fn fill_pixel(in: Between) -> Written {
    let pixel = vec2u(in.clip.xy);
    var card = Card(mat3x3f(), vec3f(), in.direction, in.grid);
    let hit = hit_card(card, in.point, pixel, in.fade.y);
    if hit.texel.y == 0u || !fade_covers(in.fade, pixel) {
        discard;
    }
    var out: Written;
    out.depth = card_depth(mat2x4f(in.depth_row, in.w_row), hit);
#if DEFERRED
    out.kept = keep_card(in.slot, hit.spot);
#endif
#if !DEPTH_ONLY && !DEFERRED
    card.from_ball = mat3x3f(in.axis_x.xyz, in.axis_y.xyz, in.axis_z.xyz);
    card.centre = vec3f(in.axis_x.w, in.axis_y.w, in.axis_z.w);
    var paint = CardPaint(in.colour, unpack_colour(in.tint_and_id.x), Parameters(), in.tint_and_id.y);
#if SURFACE_HOOK || LIGHTING_HOOK
    paint.parameters = Parameters(in.parameters.x, in.parameters.y, in.parameters.z, in.parameters.w);
#endif
    let s = card_surface(card, hit.texel, card_position(card, hit), paint);
    out.colour = vec4f(shade(s, (hit.texel.x & TEXEL_UNLIT) != 0u, draw.level, pixel), 1.0);
#if IDS
    out.identity = identity_of(s);
#endif
#endif
    return out;
}
#endif
