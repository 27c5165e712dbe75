// Meshes in the hardware rasteriser, where it only finds what covers each pixel.

struct Between {
    @builtin(position) clip: vec4f,
    // The entry; its triangle and view; the fade; and the fade's seed.
    @location(0) @interpolate(flat) words: vec4u,
#if CUTOUT
    @location(1) uv: vec2f,
    // The layer, the material's alpha and cutoff, and the part.
    @location(2) @interpolate(flat) cut: vec4u,
#endif
}

@vertex
fn place_corner(@builtin(vertex_index) number: u32, @builtin(instance_index) batch: u32) -> Between {
    var out: Between;
    let picked = picked_for(number, batch);
    if !picked.shown {
        return out;
    }
    let instance = enter(picked.entry);
    let corner = wound_corner(number, picked.entry);
    let placed = placed_corner(picked.entry, picked.triangle, corner, instance);
    out.clip = clip_of(corner, placed.position);
    out.words = vec4u(picked.index, picked.triangle | (view_number() << 7u), instance.fade);
#if CUTOUT
    out.uv = map_uv(part.maps[0], placed.uvs, 1.0);
    out.cut = vec4u(part.maps[0].layer, bitcast<vec2u>(vec2f(part.colour.a, part.cutoff)), picked.entry.part);
#endif
    return out;
}

fn covers(in: Between) -> bool {
    let pixel = vec2u(in.clip.xy);
    var solid = true;
#if SURFACE_CUTS
    solid = surface_is_solid(in.words.x, in.words.y & 127u, pixel);
#endif
#if CUTOUT && !SURFACE_CUTS
    var alpha = bitcast<f32>(in.cut.y);
    if FOLDED {
        enter_part(in.cut.w);
        let map = part.maps[0];
        alpha *= textureSampleGrad(colour_map, colour_sampler, fold(map, in.uv), in.cut.x, dpdx(in.uv) * map.scale, dpdy(in.uv) * map.scale).a;
    } else if COLOUR_MAP {
        alpha *= textureSample(colour_map, colour_sampler, in.uv, in.cut.x).a;
    }
    solid = alpha >= bitcast<f32>(in.cut.z);
#endif
    return solid && (!FADE || fade_covers(in.words.zw, pixel));
}

@fragment
fn mark_pixel(in: Between) -> @location(0) vec2u {
    if (CUTOUT || SURFACE_CUTS || FADE) && !covers(in) {
        discard;
    }
    return in.words.xy;
}

@fragment
fn cut_pixel(in: Between) {
    if !covers(in) {
        discard;
    }
}
