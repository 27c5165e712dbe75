//! Fits the sun's shadow cascades.
//!
//! A cascade covers a sphere whose radius depends only on the lens, and moves in whole texels, so
//! shadows hold still as the camera moves and turns.

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};
use throng_scene::Scene;
use throng_scene::cull::{Frustum, View};

use super::casters::Slice;
use super::sights::{look, reach_along};
use super::{Item, Lens, Sight};
use crate::Settings;
use crate::shading::uniforms::ViewValues;

pub const CASCADES: usize = 3;
/// Each cascade reaches three times as far as the last, so texels keep a steady size on screen.
const PERSPECTIVE_ENDS: [f32; CASCADES] = [1.0 / 9.0, 1.0 / 3.0, 1.0];
const ORTHOGRAPHIC_ENDS: [f32; CASCADES] = [1.0 / 3.0, 2.0 / 3.0, 1.0];
/// The texels of error allowed in a caster. A receiver is lifted by more than this.
const CASTER_ERROR: f32 = 0.75;

/// A sphere, from the camera, round what it sees between two distances.
fn enclosing_sphere(scene: &Scene, lens: &Lens, start: f32, end: f32) -> (Vec3, f32) {
    let (camera, projection) = (&scene.camera, scene.camera.projection(lens.aspect(), true));
    let off_centre = (projection.z_axis.xy() + projection.w_axis.xy()).abs();
    let corner = ((off_centre + 1.0) / Vec2::new(projection.x_axis.x, projection.y_axis.y)).length();
    if camera.is_orthographic() {
        return (camera.forward() * start.midpoint(end), corner.hypot((end - start) / 2.0));
    }
    let (sin, cos) = corner.atan().sin_cos();
    let (along, radius) = if sin > cos { (cos, sin) } else { (0.5 / cos, 0.5 / cos) };
    (camera.forward() * along * end, radius * end)
}

/// The cascades' views. What shading needs to read them goes in `camera_values`.
pub fn cascades(
    items: &[Item<'_>],
    scene: &Scene,
    settings: &Settings,
    (camera_view, lens): (&View, &Lens),
    (to_sun, distance, size): (Vec3, f32, u32),
    camera_values: &mut ViewValues,
) -> Vec<Sight> {
    let ends = if camera_view.orthographic { ORTHOGRAPHIC_ENDS } else { PERSPECTIVE_ENDS }
        .map(|share| share * distance);
    let across = Vec3::Y.cross(to_sun).normalize_or(Vec3::X);
    let up = to_sun.cross(across);
    let to_light = Mat3::from_cols(across, up, to_sun).transpose();
    camera_values.cascade_ends = Vec3::from(ends).extend(0.0);
    camera_values.shadow_size = size as f32;
    let cascade = |index: usize| {
        // Pixels spread into the next cascade from 12% before its start.
        let start = index.checked_sub(1).map_or(0.0, |last| ends[last] / 1.12);
        let (middle, radius) = enclosing_sphere(scene, lens, start, ends[index]);
        // Room for the filter, the receiver's lift and the snap.
        let radius = radius * size as f32 / (size as f32 - 12.0);
        let texel = 2.0 * radius / size as f32;
        let eye = to_light.as_dmat3() * camera_view.position;
        let centre = (((eye + (to_light * middle).as_dvec3()) / f64::from(texel)).round() * f64::from(texel)
            - eye)
            .as_vec3();
        let slice = Slice::new(&scene.camera, lens.size, [start, ends[index]]);
        let mut view = *camera_view;
        // Besides the filter and the lift, jitter and impostors put receivers a pixel or two outside the view.
        let pixel = if camera_view.orthographic { 1.0 } else { ends[index] } / camera_view.pixels_per_metre;
        let margin = 6.0 * texel + 2.0 * pixel;
        view.frustum = Frustum::from_planes(slice.caster_planes(
            [across, up, to_sun],
            camera_view.frustum.planes(),
            margin,
        ));
        view.shadow_texel = Some(CASTER_ERROR * texel);
        let seen = look(items, &view, scene, settings, true);
        let (far, near) =
            (centre.z - radius, reach_along(&seen, to_sun, 1000.0 * radius).max(centre.z + radius));
        let rows = [
            across.extend(-centre.x) / radius,
            up.extend(-centre.y) / radius,
            to_sun.extend(-far) / (near - far),
        ];
        let clip = Mat4::from_cols(rows[0], rows[1], rows[2], Vec4::W).transpose();
        camera_values.cascade_texels[index] = texel;
        camera_values.cascade_rows[3 * index..][..3].copy_from_slice(&[
            (Vec4::W + rows[0]) / 2.0,
            (Vec4::W - rows[1]) / 2.0,
            rows[2],
        ]);
        let values = ViewValues {
            clip_from_position: clip,
            to_viewer: to_sun,
            first_pixel: index as u32 * size * size,
            cascade: index as u32,
            size: Vec2::splat(size as f32),
            ..*camera_values
        };
        Sight { view, values, reversed_clip: clip, offset: 0, seen }
    };
    (0..CASCADES).map(cascade).collect()
}
