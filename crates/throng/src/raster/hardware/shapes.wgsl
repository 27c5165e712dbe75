// Meshes in the hardware rasteriser, where it only finds what covers each pixel.

struct Between {
    @builtin(position) clip: vec4f,
    // The entry; its triangle (7 bits), view (2), fade (10) and layer; the fade's seed; the least alpha of a texel.
    @location(0) @interpolate(flat) words: vec4u,
#if CUTOUT
    @location(1) uv: vec2f,
#endif
}

@vertex
fn place_corner(@builtin(vertex_index) number: u32, @builtin(instance_index) batch: u32) -> Between {
    var out: Between;
    out.clip = NOWHERE;
    let picked = picked_for(number, batch);
    if !picked.shown {
        return out;
    }
    let instance = enter(picked.entry, picked.index);
    if !COMPUTE && is_left_to_twin(instance) {
        return out;
    }
    let corner = wound_corner(number, picked.entry);
    let placed = placed_corner(picked.entry, picked.triangle, corner, instance);
    out.clip = clip_of(corner, placed.position);
    out.words = vec4u(picked.index, picked.triangle | (view_number() << 7u) | (instance.fade.x << 9u), instance.fade.y, 0u);
#if CUTOUT
    out.uv = map_uv(part.maps[0], placed.uvs, 1.0);
    out.words.y |= part.maps[0].layer << (32u - LAYER_BITS);
    out.words.w = bitcast<u32>(part.cutoff / max(part.colour.a, 1e-9));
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
    let layer = in.words.y >> (32u - LAYER_BITS);
    var alpha = 1.0;
    if FOLDED {
        enter_part(entry_at(in.words.x).part);
        let map = part.maps[0];
        alpha = textureSampleGrad(colour_map, colour_sampler, fold(map, in.uv), layer, dpdx(in.uv) * map.scale, dpdy(in.uv) * map.scale).a;
    } else if COLOUR_MAP {
        alpha = textureSample(colour_map, colour_sampler, in.uv, layer).a;
    }
    solid = alpha >= bitcast<f32>(in.words.w);
#endif
    return solid && (!FADE || fade_covers(vec2u((in.words.y >> 9u) & 1023u, in.words.z), pixel));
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
