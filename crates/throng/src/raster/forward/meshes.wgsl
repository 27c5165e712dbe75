// Meshes, shaded as they are drawn.

struct Between {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) colour: vec4f,
    @location(4) uvs: vec4f,
    // The fade, its seed, the instance's ID, and the part and level.
    @location(5) @interpolate(flat) words: vec4u,
    @location(6) @interpolate(flat) parameters: vec4f,
    @location(7) earlier_position: vec3f,
    @location(8) @interpolate(flat) data: vec4f,
}

fn between(clip: vec4f, v: PlacedVertex, instance: Instance, word: u32) -> Between {
    let words = vec4u(instance.fade, instance.id, word);
    return Between(clip, v.position, v.normal, v.tangent, v.colour, v.uvs, words, as_row(instance.parameters), vec3f(), instance.data);
}

@vertex
fn place_corner(corner: Corner) -> Between {
    let fetched = fetch(corner);
    let placed = deform(fetched.stored, fetched.instance);
    var out = between(clip_in_pass(placed.position, fetched.shown), placed, fetched.instance, fetched.word);
    if MOTION {
        out.earlier_position = deform(fetched.stored, recall()).position;
    }
    return out;
}

struct Covered {
    surface: Surface,
    // The share of the pixel's samples.
    share: f32,
}

// Discards what is cut out or faded away.
fn covered_by(in: Between, front: bool) -> Covered {
    enter_part(in.words.w);
    let at = PlacedVertex(in.position, in.normal, in.tangent, in.colour, in.uvs);
    let parameters = as_parameters(in.parameters);
    var s = material_surface(Fragment(at, dpdx(in.uvs), dpdy(in.uvs), front, parameters, select(vec4f(), in.data, RICH), in.words.z, in.words.w >> PART_BITS));
    var share = 1.0;
    if COVERAGE {
        share = saturate((s.alpha - part.cutoff) / max(fwidth(s.alpha), 1e-4) + 0.5);
    } else if (CUTOUT || SURFACE_CUTS) && !ADDITIVE {
        share = f32(s.alpha >= part.cutoff);
    }
    if FADE && ADDITIVE {
        s.alpha *= f32((in.words.x >> 5u) + 1u - (in.words.x & 31u)) / f32(FADE_STEPS);
    }
    if share <= 0.0 || (FADE && !ADDITIVE && !fade_covers(in.words.xy, vec2u(in.clip.xy))) {
        discard;
    }
    return Covered(s, share);
}

@fragment
fn paint_pixel(in: Between, @builtin(front_facing) front: bool) -> Written {
    let covered = covered_by(in, front);
    earlier_position = in.earlier_position;
    return written(pixel_of(covered.surface, part_is(PART_UNLIT), in.words.w >> PART_BITS, vec2u(in.clip.xy), covered.share), in.clip.z);
}

// Alpha-to-coverage needs a colour, so depth alone is drawn only where every sample is sure to be covered.
@fragment
fn cut_pixel(in: Between, @builtin(front_facing) front: bool) {
    if covered_by(in, front).share < 1.0 {
        discard;
    }
}
