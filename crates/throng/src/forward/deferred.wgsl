// Shades piled-up impostors and cut-outs once a pixel, after everything is drawn.
//
// An impostor writes its own depth, so the hardware cannot skip a hidden one. A leaf covers few of the
// pixels that are shaded together, and the rest wait for it. `DEFERRED` draws therefore only keep two words
// a pixel, which `RESOLVE` then lights. The first word has the owner in its top ten bits; other draws zero it.
//
// | Owner | Rest of the first word | Second word |
// |---|---|---|
// | A lane's impostors | The instance's slot | The texel of the atlas |
// | A lane's cut-out material | The normal | The colour |

#if DEFERRED || RESOLVE
const NORMAL_STEPS = 1023.0;
#endif

#if DEFERRED
fn keep_leaf(s: Surface) -> vec2u {
    let normal = vec2u(octahedral_square(s.normal) * NORMAL_STEPS + (NORMAL_STEPS + 0.5));
    return vec2u((draw.owner << SLOT_BITS) | normal.x | (normal.y << 11u), pack_colour(s.colour));
}

fn keep_card(slot: u32, spot: vec2f) -> vec2u {
    return vec2u((draw.owner << SLOT_BITS) | slot, u32(spot.x) | (u32(spot.y) << 16u));
}
#endif

#if RESOLVE
@group(3) @binding(0) var kept_words: texture_2d<u32>;
@group(3) @binding(1) var kept_depths: texture_2d<f32>;

@fragment
fn shade_kept(@builtin(position) clip: vec4f) -> Written {
    let pixel = vec2u(clip.xy);
    let kept = textureLoad(kept_words, pixel, 0).xy;
    if kept.x >> SLOT_BITS != draw.owner {
        discard;
    }
    let ndc = (clip.xy / view.size - 0.5) * vec2f(2.0, -2.0);
    let position = view.position_from_clip * vec4f(ndc, textureLoad(kept_depths, pixel, 0).x, 1.0);
#if IMPOSTOR
    let instance = load_survivor(kept.x & SLOT_MASK);
    let texel = textureLoad(impostor_atlas, vec2u(kept.y & 0xffffu, kept.y >> 16u), 0);
    let s = card_surface(make_card(instance), texel, position.xyz / position.w, paint_of(instance));
    let unlit = (texel.x & TEXEL_UNLIT) != 0u;
#else
    var f: Fragment;
    f.front = true;
    f.at.position = position.xyz / position.w;
    f.at.normal = octahedral_direction(vec2f(vec2u(kept.x, kept.x >> 11u) & vec2u(2047u)) / NORMAL_STEPS - 1.0);
    var s = material_surface(f);
    s.colour = unpack_colour(kept.y);
    let unlit = false;
#endif
    var out: Written;
    out.colour = vec4f(shade(s, unlit, draw.level, pixel), 1.0);
#if IDS
    out.identity = identity_of(s);
#endif
    return out;
}
#endif
