//! What shaders are told of a view that is culled.

use throng_scene::cull::View;
use throng_scene::internal::{kept_below, split_position};

use crate::layout::uniforms;

/// The range that a view clamps distances to before a level is chosen. A shadow's texels hide some error.
pub fn distances(view: &View) -> [f32; 2] {
    let hidden = view.shadow_texel.map_or(0.0, |texel| texel * view.pixels_per_metre);
    if view.orthographic { [1.0; 2] } else { [0.0, f32::MAX] }.map(|distance| distance.max(hidden))
}

/// All that culling reads, and nothing of how it is drawn.
pub fn described(view: &View) -> uniforms::View {
    let (planes, (eye_tile, eye_offset)) = (view.frustum.planes(), split_position(view.position));
    let mut values = uniforms::View {
        eye_tile,
        eye_offset,
        pixels_per_metre: view.pixels_per_metre,
        distances: distances(view).into(),
        kept_below: kept_below(view.density_scale),
        plane_count: planes.len() as u32,
        ..uniforms::View::default()
    };
    values.planes[..planes.len()].copy_from_slice(planes);
    values
}
