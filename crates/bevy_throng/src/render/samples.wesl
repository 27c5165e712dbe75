// Which of Throng's surfaces a fragment stands for.
//
// For a multisampled camera Throng draws four to a pixel. Lighting each would cost four times as much, so those that are alike
// are lit together: the pixel is drawn once for each quarter, and a quarter that is like an earlier one is discarded.

struct Covering {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) quarter: u32,
    @location(1) @interpolate(flat) layer: u32,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Covering {
    let corner = index % 3u;
    return Covering(vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.5, 1.0), index / 3u % 4u, index / 12u);
}

struct Found {
    surface: ThrongSurface,
    // The first of its texels in Throng's picture, and their middle in pixels of the viewport.
    texel: vec2u,
    middle: vec2f,
    samples: u32,
}

// The samples that lie in a quarter of a pixel, in the standard patterns.
fn samples_in(quarter: u32) -> u32 {
    var masks = 0x08040201u;
    @if(THRONG_TWO_SAMPLES)
    masks = 0x01000002u;
    @if(THRONG_EIGHT_SAMPLES)
    masks = 0x44128128u;
    return (masks >> (8u * quarter)) & 255u;
}

fn are_alike(a: ThrongSurface, b: ThrongSurface) -> bool {
    return a.is_there && b.is_there && all(a.identity == b.identity) && a.is_unlit == b.is_unlit
        && abs(a.depth - b.depth) < 0.004 * abs(a.depth) && dot(a.normal, b.normal) > 0.95 && abs(a.metallic - b.metallic) < 0.3;
}

fn corner_of(quarter: u32) -> vec2u {
    return vec2u(quarter & 1u, quarter >> 1u);
}

@if(THRONG_SUPERSAMPLED)
fn find(in: Covering) -> Found {
    let first = 2u * vec2u(in.position.xy - view.main_pass_viewport.xy);
    let quarters = array(
        surface_at(first, in.layer),
        surface_at(first + corner_of(1u), in.layer),
        surface_at(first + corner_of(2u), in.layer),
        surface_at(first + corner_of(3u), in.layer),
    );
    // Each goes with the first leader that it is like, or leads.
    let second = select(1u, 0u, are_alike(quarters[0], quarters[1]));
    let third = select(select(2u, 1u, second == 1u && are_alike(quarters[1], quarters[2])), 0u, are_alike(quarters[0], quarters[2]));
    var fourth = select(3u, 2u, third == 2u && are_alike(quarters[2], quarters[3]));
    fourth = select(fourth, 1u, second == 1u && are_alike(quarters[1], quarters[3]));
    fourth = select(fourth, 0u, are_alike(quarters[0], quarters[3]));
    let has = vec4u(0u, second, third, fourth) == vec4u(in.quarter);
    let masks = select(vec4u(), vec4u(samples_in(0u), samples_in(1u), samples_in(2u), samples_in(3u)), has);
    var found = Found(surface_at(first + corner_of(in.quarter), in.layer), first + corner_of(in.quarter), vec2f(), masks.x | masks.y | masks.z | masks.w);
    if found.samples == 0u || !found.surface.is_there {
        discard;
    }
    let shares = vec4f(has) / dot(vec4f(has), vec4f(1.0));
    let a = quarters[0];
    let b = quarters[1];
    let c = quarters[2];
    let d = quarters[3];
    found.middle = vec2f(first) / 2.0 + 0.25 + 0.5 * (shares.yz + shares.w);
    found.surface.depth = dot(select(vec4f(), vec4f(a.depth, b.depth, c.depth, d.depth), has), shares);
    found.surface.normal = normalize(mat4x3f(a.normal, b.normal, c.normal, d.normal) * shares);
    found.surface.base_colour = mat4x3f(a.base_colour, b.base_colour, c.base_colour, d.base_colour) * shares;
    found.surface.emission = mat4x3f(a.emission, b.emission, c.emission, d.emission) * shares;
    found.surface.alpha = dot(vec4f(a.alpha, b.alpha, c.alpha, d.alpha), shares);
    found.surface.roughness = dot(vec4f(a.roughness, b.roughness, c.roughness, d.roughness), shares);
    return found;
}

@if(!THRONG_SUPERSAMPLED)
fn find(in: Covering) -> Found {
    let texel = vec2u(in.position.xy - view.main_pass_viewport.xy);
    let surface = surface_at(texel, in.layer);
    if !surface.is_there {
        discard;
    }
    return Found(surface, texel, vec2f(texel) + 0.5, 0u);
}

fn is_orthographic() -> bool {
    return view.clip_from_view[3].w == 1.0;
}

// In the view's space.
fn position_of(found: Found) -> vec4f {
    let ndc = (found.middle / view.main_pass_viewport.zw - 0.5) * vec2f(2.0, -2.0);
    let z = -found.surface.depth / length(view.world_from_view[2].xyz);
    // Solves the projection's first two rows for x and y.
    var m = view.clip_from_view;
    if is_orthographic() {
        // Bevy's jitter shears such a view, and Throng's only shifts it.
        m[2] = view.unjittered_clip_from_world * view.world_from_view[2];
    }
    let rest = ndc * (m[2].w * z + m[3].w) - m[2].xy * z - m[3].xy;
    let across = vec2f(m[1].y * rest.x - m[1].x * rest.y, m[0].x * rest.y - m[0].y * rest.x);
    return vec4f(across / (m[0].x * m[1].y - m[1].x * m[0].y), z, 1.0);
}

fn depth_of(found: Found) -> f32 {
    let clip = view.clip_from_view * position_of(found);
    return mix(bitcast<f32>(THRONG_LEAST_DEPTH), bitcast<f32>(THRONG_MOST_DEPTH), saturate(clip.z / clip.w));
}

