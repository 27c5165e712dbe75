// One look at every pixel: paints the sky, notes which buckets each tile needs, and marks where shadows are read.

fn mark_pixel(pixel: vec2u, depth: f32) {
    let position = position_at(pixel, depth);
    let distance = dot(position, -eye_direction(position));
    if distance * 0.999 < frame.cascade_ends.z {
        // Shading finds its position another way, and may round into the next cascade.
        for (var cascade = cascade_at(distance * 0.999, pixel); cascade <= cascade_at(distance * 1.001, pixel); cascade++) {
            mark_receiver(cascade, in_cascade(cascade, position));
        }
    }
}

var<workgroup> buckets: atomic<u32>;

@compute @workgroup_size(SCREEN_TILE_WIDTH, SCREEN_TILE_HEIGHT)
fn classify(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(global_invocation_id) pixel: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    if thread == 0u {
        atomicStore(&buckets, 0u);
    }
    workgroupBarrier();
    let visible = visible_at(pixel.xy);
    // A lone bucket needs no telling from others.
    var bits = NONE;
    if (visible.depth > 0.0) & (MARKS | (call.count > 1u)) {
        enter_part(entry_at(visible.index).part);
        bits = 1u << (part.shading % 32u);
        if MARKS && part_is(PART_SHADOWED) {
            mark_pixel(pixel.xy, visible.depth);
        }
    }
    if visible.depth > 0.0 {
        atomicOr(&buckets, bits);
    } else if all(pixel.xy < vec2u(view_size())) {
        store_pixel(pixel.xy, sky_pixel(ndc_at(pixel.xy)));
    }
    workgroupBarrier();
    if thread == 0u {
        atomicStore(&counts[screen_tile_at(tile.xy)], atomicLoad(&buckets));
    }
}

#if LAYERED
// Transparent things have few buckets, so their tiles are not binned.
@compute @workgroup_size(SCREEN_TILE_WIDTH, SCREEN_TILE_HEIGHT)
fn classify_layer(@builtin(global_invocation_id) pixel: vec3u) {
    let visible = visible_at(pixel.xy);
    if visible.depth <= 0.0 && all(pixel.xy < vec2u(view_size())) {
        textureStore(identities, pixel.xy, vec4u());
    } else if MARKS && visible.depth > 0.0 {
        mark_pixel(pixel.xy, visible.depth);
    }
}
#endif
