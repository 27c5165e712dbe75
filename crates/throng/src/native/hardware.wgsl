// Draws the triangles that the compute rasteriser handed over, into the same buffer.

@group(3) @binding(5) var<storage, read> headers: array<u32>;
@group(3) @binding(7) var<storage, read> handed: array<Handed>;

struct Between {
    @builtin(position) clip: vec4f,
    // The fade, and the ID.
    @location(0) @interpolate(flat) words: vec3u,
#if CUTOUT || SURFACE_HOOK
    @location(1) uv: vec2f,
#endif
}

// The `index`th of all this dispatch's triangles, for when the handed list overflowed.
fn nth_id(index: u32) -> u32 {
    var left = index;
    for (var i = 0u; i < work.run_count; i++) {
        let run = work.runs[i];
        let drawn = survivors_of(run) * run.triangles;
        if left < drawn.y {
            return run.first_id + drawn.x + left;
        }
        left -= drawn.y;
    }
    return 0u;
}

@vertex
fn place_corner(@builtin(vertex_index) vertex_number: u32, @builtin(instance_index) batch: u32) -> Between {
    var out: Between;
    let index = batch * 128u + vertex_number / 3u;
    let first = headers[work.header + 2u];
    if index >= headers[work.header + 3u] {
        return out;
    }
    var id: u32;
    if first == 0xffffffffu {
        id = nth_id(index);
    } else {
        id = handed[first + index].id;
    }
    let source = source_of(id);
    let instance = load_instance(survivor_index(source.run, source.survivor));
    let placed = placed_corner(source.run, source.triangle, vertex_number % 3u, instance);
    if first == 0xffffffffu {
        out.clip = to_clip(placed.position);
        let b = to_clip(placed_corner(source.run, source.triangle, (vertex_number + 1u) % 3u, instance).position).xyw;
        let c = to_clip(placed_corner(source.run, source.triangle, (vertex_number + 2u) % 3u, instance).position).xyw;
        let is_front = (dot(out.clip.xyw, cross(b - out.clip.xyw, c - out.clip.xyw)) > 0.0) != ((source.run.level & MIRRORED) != 0u);
        if !is_front && work.double_sided == 0u {
            // A corner that is not a number drops its triangle, even if the other two round the other way.
            out.clip = vec4f(bitcast<f32>(first));
        }
    } else {
        out.clip = handed[first + index].clip[vertex_number % 3u];
    }
    // Moved onto the compute rasteriser's grid, which the hardware then leaves as it is.
    if out.clip.w > 0.0 && all(abs(out.clip.xy) < vec2f(8.0 * out.clip.w)) {
        let ndc = (snapped(out.clip) / (SUBPIXELS * view.size) - 0.5) * vec2f(2.0, -2.0);
        out.clip = vec4f(ndc * out.clip.w, out.clip.zw);
    }
    out.words = vec3u(instance.fade, id);
#if CUTOUT || SURFACE_HOOK
    out.uv = map_uv(0u, placed.uvs, 1.0);
#endif
    return out;
}

@fragment
fn fill_pixel(in: Between) {
    let pixel = vec2u(in.clip.xy);
    var covered = in.clip.z > 0.0 && all(in.clip.xy < view.size);
#if CUTOUT || SURFACE_HOOK
    covered = is_solid(in.words.z, pixel, in.uv, dpdx(in.uv), dpdy(in.uv)) && covered;
#endif
#if FADE
    covered = covered && fade_covers(in.words.xy, pixel);
#endif
    if covered {
        write_pixel(pixel, in.clip.z, in.words.z);
    }
}
