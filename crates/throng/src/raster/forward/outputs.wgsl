// What forward shading starts from, and what it writes.

struct Fetched {
    shown: bool,
    instance: Instance,
    stored: StoredVertex,
    // Which of a card's.
    corner: u32,
    // The part's row, and above it the level.
    word: u32,
}

struct Written {
    @location(0) colour: vec4f,
#if IDS
    @location(1) identity: vec4u,
#endif
#if IMPOSTOR
    @builtin(frag_depth) depth: f32,
#endif
}

fn written(s: Surface, colour: vec4f) -> Written {
    var out: Written;
    out.colour = colour;
#if IDS
    out.identity = identity_of(s);
#endif
    return out;
}
