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
#if OCCLUDED
    // The rows of its instance's `body`.
    @location(9) @interpolate(flat) body_x: vec4f,
    @location(10) @interpolate(flat) body_y: vec4f,
    @location(11) @interpolate(flat) body_z: vec4f,
#endif
}

fn between(clip: vec4f, v: PlacedVertex, instance: Instance, word: u32) -> Between {
    let words = vec4u(instance.fade, instance.id, word);
    let rows = transpose(body_of(instance));
    return Between(
        clip, v.position, v.normal, v.tangent, v.colour, v.uvs, words, as_row(instance.parameters), vec3f(), instance.data,
#if OCCLUDED
        rows[0], rows[1], rows[2],
#endif
    );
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
#if OCCLUDED
    body = transpose(mat3x4f(in.body_x, in.body_y, in.body_z));
#endif
    let at = PlacedVertex(in.position, in.normal, in.tangent, in.colour, in.uvs);
    let parameters = as_parameters(in.parameters);
    var s = material_surface(Fragment(at, dpdx(in.uvs), dpdy(in.uvs), front, parameters, select(vec4f(), in.data, RICH), in.words.z, in.words.w >> PART_BITS));
    var share = 1.0;
    if LAYERED {
        share = layer_alpha(s.alpha, parameters.fade);
    } else if COVERAGE {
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

#if LAYERED
// Each pass keeps the nearest of what is behind the last one's layer. The first has a single texel, nearer than anything.
fn peel(in: Between) {
    if in.clip.z >= bitcast<f32>(textureLoad(peeled, min(vec2u(in.clip.xy), textureDimensions(peeled) - 1u), 0).w) {
        discard;
    }
}

@fragment
fn keep_layer(in: Between, @builtin(front_facing) front: bool) -> @location(0) vec4u {
    peel(in);
    let words = layer_of(covered_by(in, front).surface, in.words.w >> PART_BITS, vec2u(in.clip.xy));
    return vec4u(words.xyz, bitcast<u32>(in.clip.z));
}

// What is solid has been drawn with the opaque things.
@fragment
fn add_cover(in: Between, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    peel(in);
    let alpha = covered_by(in, front).share;
    return vec4f(select(layer_cover(alpha), 0.0, !SHEER && alpha >= part.cutoff));
}
#endif
