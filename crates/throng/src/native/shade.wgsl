// Shades each pixel of the visibility buffer once. A dispatch takes the pixels whose IDs are its own.

@group(3) @binding(3) var<storage, read> visibility: array<vec2u>;
#if HALF_FLOAT
@group(3) @binding(6) var colours: texture_storage_2d<rgba16float, write>;
#endif
#if !HALF_FLOAT && !RECEIVERS
@group(3) @binding(6) var colours: texture_storage_2d<rgba8unorm, write>;
#endif
#if IDS
@group(3) @binding(7) var identities: texture_storage_2d<rgba32uint, write>;
#endif

@compute @workgroup_size(16, 8)
fn shade_pixel(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= vec2u(view.size)) {
        return;
    }
    let id = visibility[pixel.y * u32(view.size.x) + pixel.x].x;
#if SKY
    if id == 0u {
        textureStore(colours, pixel, background(vec2f(pixel) + 0.5));
#if IDS
        textureStore(identities, pixel, vec4u());
#endif
    }
#else
    if id < work.runs[0].first_id || id >= work.end_id {
        return;
    }
    let source = source_of(id);
#if IMPOSTOR
    let instance = load_instance(survivor_index(source.run, source.survivor));
    let screen = screen_card(instance);
    let hit = hit_pixel(screen, pixel, instance.fade.y);
    let s = card_surface(screen.card, hit.texel, card_position(screen.card, hit), paint_of(instance));
    let unlit = (hit.texel.x & TEXEL_UNLIT) != 0u;
#else
    let s = material_surface(resolve(source, pixel));
    let unlit = IS_UNLIT;
#endif
    let colour = shade(s, unlit, source.run.level, pixel);
#if !RECEIVERS
    textureStore(colours, pixel, vec4f(colour, 1.0));
#endif
#if IDS
    textureStore(identities, pixel, identity_of(s));
#endif
#endif
}
