// The view that is being drawn: the camera's, or with `CASTERS` a cascade's.

var<private> current_view: u32;

fn view_number() -> u32 {
    return select(0u, current_view, CASTERS);
}

fn view_size() -> vec2f {
    return frame.views[u32(CASTERS)].size;
}

// Where the viewer is, if at a point: at the eye, unless it is the light of a host's shadow map.
fn viewer_position() -> vec3f {
    return frame.views[0].viewer.xyz;
}

// Zero if the viewer is at a point.
fn way_to_viewer() -> vec3f {
    return frame.views[u32(CASTERS)].to_viewer;
}

fn clip_from_position() -> mat4x4f {
    return frame.views[view_number()].clip_from_position;
}

fn to_clip(position: vec3f) -> vec4f {
    return clip_from_position() * vec4f(position, 1.0);
}

// The clip position of a vertex that is not drawn. A triangle of them has no area, and is out of view too.
const NOWHERE = vec4f(2.0, 2.0, 2.0, 1.0);

fn to_pixels(clip: vec4f) -> vec2f {
    return (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * view_size();
}

// Corners snap to 1/256 of a pixel, as they do in hardware.
const SUBPIXELS = 256.0;

fn snapped(clip: vec4f) -> vec2f {
    return round(to_pixels(clip) * SUBPIXELS);
}

// Vertices that the hardware runs for a triangle, or for an impostor's card.
const CORNERS = 3u << (u32(IMPOSTOR) + u32(LINES));

// The corner for one of those vertices. Lines join each corner to the next.
fn corner_for(number: u32) -> u32 {
    let own = number % CORNERS;
    return select(own, own / 6u * 3u + (own % 6u + 1u) / 2u % 3u, LINES);
}
