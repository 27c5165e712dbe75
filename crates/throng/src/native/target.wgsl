// Where both rasterisers write: the nearest depth, with its ID below it unless this is a shadow map.

#if DEPTH_ONLY
@group(3) @binding(3) var<storage, read_write> nearest: array<atomic<u32>>;
#else
@group(3) @binding(3) var<storage, read_write> nearest: array<atomic<u64>>;
#endif

// A triangle handed to the hardware, with the corners that the compute pass worked out, so that
// the two cannot round a shared edge differently.
struct Handed {
    clip: mat3x4f,
    id: u32,
}

fn pixel_index(pixel: vec2u) -> u32 {
    return view.first_pixel + pixel.y * u32(view.size.x) + pixel.x;
}

// Whether a depth is worth a texture fetch. Ties count, so timing cannot change the winner.
fn may_win(pixel: vec2u, depth: f32) -> bool {
#if DEPTH_ONLY
    return bitcast<u32>(depth) > atomicLoad(&nearest[pixel_index(pixel)]);
#endif
#if !DEPTH_ONLY && WIDE_LOADS
    return bitcast<u32>(depth) >= u32(atomicLoad(&nearest[pixel_index(pixel)]) >> 32u);
#endif
#if !DEPTH_ONLY && !WIDE_LOADS
    return true;
#endif
}

fn write_pixel(pixel: vec2u, depth: f32, id: u32) {
#if DEPTH_ONLY
    atomicMax(&nearest[pixel_index(pixel)], bitcast<u32>(depth));
#else
    atomicMax(&nearest[pixel_index(pixel)], (u64(bitcast<u32>(depth)) << 32u) | u64(id));
#endif
}

// Corners snap to 1/256 of a pixel, as they do in hardware.
const SUBPIXELS = 256.0;

fn snapped(clip: vec4f) -> vec2f {
    return round(to_pixels(clip) * SUBPIXELS);
}

#if !IMPOSTOR
// The cut-out test. `uv` is the colour map's, with its change across and down.
fn is_solid(id: u32, pixel: vec2u, uv: vec2f, across: vec2f, down: vec2f) -> bool {
#if SURFACE_HOOK || CUTOUT && VERTEX_ALPHA
    return material_surface(resolve(source_of(id), pixel)).alpha >= material.cutoff;
#else
    var alpha = material.colour.a;
#if COLOUR_MAP
    alpha *= textureSampleGrad(colour_map, colour_sampler, uv, across, down).a;
#endif
    return alpha >= material.cutoff;
#endif
}
#endif
