// The hardware's share of the compute path: the triangles that were handed over, drawn into the same buffer.

// The handed triangle that this vertex belongs to, or `NONE` if the list had no room and all tasks are drawn.
var<private> handed_at: u32 = NONE;

fn picked_for(number: u32, batch: u32) -> Picked {
    let section = load_section(call.subject);
    let first = counted[section.queue + QUEUE_FIRST_TRIANGLE];
    if first == NONE {
        return pick(section, counted[section.queue + QUEUE_TASKS], batch, number / 3u);
    }
    let nth = batch * BLOCK + number / 3u;
    if nth >= counted[section.queue + QUEUE_TRIANGLES] {
        return Picked();
    }
    handed_at = first + nth;
    let given = handed_triangle(handed_at);
    return Picked(true, given.entry, entry_at(given.entry), given.triangle);
}

fn clip_of(corner: u32, position: vec3f) -> vec4f {
    var clip = to_clip(position);
    if handed_at != NONE {
        let corners = handed_triangle(handed_at).clip;
        clip = select(select(corners[0], corners[1], corner == 1u), corners[2], corner == 2u);
    }
    // Moved onto the compute rasteriser's grid, which the hardware then leaves as it is.
    if clip.w > 0.0 && all(abs(clip.xy) < vec2f(8.0 * clip.w)) {
        let ndc = (snapped(clip) / (SUBPIXELS * view_size()) - 0.5) * vec2f(2.0, -2.0);
        clip = vec4f(ndc * clip.w, clip.zw);
    }
    return clip;
}

@fragment
fn store_pixel(in: Between) {
#if LAYERED
    let pixel = vec2u(in.clip.xy);
    if in.clip.z > 0.0 && all(in.clip.xy < view_size()) && (!FADE || fade_covers(vec2u((in.words.y >> 9u) & 1023u, in.words.z), pixel)) {
        write_layer(pixel, in.clip.z, in.words.x, in.words.y & 127u, surface_alpha(in.words.x, in.words.y & 127u, pixel));
    }
#else
    if covers(in) && in.clip.z > 0.0 && all(in.clip.xy < view_size()) {
        current_view = (in.words.y >> 7u) & 3u;
        write_pixel(vec2u(in.clip.xy), in.clip.z, in.words.x, in.words.y & 127u);
    }
#endif
}
