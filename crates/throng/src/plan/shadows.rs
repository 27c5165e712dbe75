//! Fits the sun's shadow cascades.
//!
//! A cascade covers a sphere whose radius depends only on the lens, and moves in whole texels, so
//! shadows hold still as the camera moves and turns.

use glam::{DMat4, DVec3, Mat3, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};
use throng_scene::cull::{Frustum, View};
use throng_scene::{Camera, Scene};

use super::casters::Slice;
use super::cells::{Seen, reach_along};
use super::lens::Lens;
use crate::layout::uniforms::{self, Frame, HostCascade, ThrongCascades};
use crate::target::HostShadows;

const CASCADES: usize = uniforms::CASCADES as usize;
/// Each cascade reaches three times as far as the last, so texels keep a steady size on screen.
const PERSPECTIVE_ENDS: [f32; CASCADES] = [1.0 / 9.0, 1.0 / 3.0, 1.0];
const ORTHOGRAPHIC_ENDS: [f32; CASCADES] = [1.0 / 3.0, 2.0 / 3.0, 1.0];
/// The texels of error allowed in a caster. A receiver is lifted by more than this.
const CASTER_ERROR: f32 = 0.75;

/// A sphere, from the camera, round what it sees between two distances.
fn enclosing_sphere(camera: &Camera, lens: &Lens, start: f32, end: f32) -> (Vec3, f32) {
    let projection = camera.projection(lens.aspect(), true);
    let off_centre = (projection.z_axis.xy() + projection.w_axis.xy()).abs();
    let corner = ((off_centre + 1.0) / Vec2::new(projection.x_axis.x, projection.y_axis.y)).length();
    if camera.is_orthographic() {
        return (camera.forward() * start.midpoint(end), corner.hypot((end - start) / 2.0));
    }
    let (sin, cos) = corner.atan().sin_cos();
    let (along, radius) = if sin > cos { (cos, sin) } else { (0.5 / cos, 0.5 / cos) };
    (camera.forward() * along * end, radius * end)
}

/// Narrows a `view` of the viewer's to the casters of a host's cascade, which is seen by `sun`. Returns the metres across
/// its texels.
pub fn aim_hosts(view: &mut View, sun: &Camera, lens: &Lens, viewer: &Camera, distances: [f32; 2]) -> f32 {
    /// Texels that a host's filter and its lift of receivers may reach.
    const REACH: f32 = 16.0;
    let (projection, axes) = (sun.projection(lens.aspect(), true), sun.rotation().transpose());
    let texels =
        Vec2::new(projection.x_axis.x * axes.x_axis.length(), projection.y_axis.y * axes.y_axis.length());
    let texel = 2.0 / (texels.abs() * Vec2::from(lens.size.map(|side| side as f32)));
    let pixel = if view.orthographic { 1.0 } else { distances[1] } / view.pixels_per_metre;
    view.frustum = Frustum::from_planes(Slice::between_planes(viewer, view.size, distances).caster_planes(
        [axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3::normalize),
        // The far plane is left out, since a host may draw beyond it.
        &view.frustum.planes()[..view.frustum.planes().len().min(4)],
        REACH * texel.max_element() + 2.0 * pixel,
    ));
    view.shadow_texel = Some(CASTER_ERROR * texel.min_element());
    texel.min_element()
}

/// The shadows that a frame has.
#[derive(Clone, Copy)]
pub struct Sunlit {
    pub to_sun: Vec3,
    /// Metres that they reach.
    distance: f32,
    /// Texels along the side of a cascade.
    pub size: u32,
}

impl Sunlit {
    pub fn new(scene: &Scene, to_sun: Option<Vec3>, size: u32) -> Option<Self> {
        let distance = scene.active_sun()?.shadow_distance.filter(|&distance| distance > 1e-6)?.min(1e6);
        Some(Self { to_sun: to_sun?, distance, size })
    }
}

struct Cascade {
    view: View,
    /// In the sun's axes, from the camera.
    centre: Vec3,
    radius: f32,
}

pub struct Cascades {
    pub sunlit: Sunlit,
    /// Across, up, and to the sun.
    axes: [Vec3; 3],
    ends: [f32; CASCADES],
    each: [Cascade; CASCADES],
}

impl Cascades {
    pub fn fit(camera: &Camera, camera_view: &View, lens: &Lens, sunlit: Sunlit) -> Self {
        let (Sunlit { to_sun, distance, .. }, size) = (sunlit, sunlit.size as f32);
        let ends = if camera_view.orthographic { ORTHOGRAPHIC_ENDS } else { PERSPECTIVE_ENDS }
            .map(|share| share * distance);
        let across = Vec3::Y.cross(to_sun).normalize_or(Vec3::X);
        let axes = [across, to_sun.cross(across), to_sun];
        let to_light = Mat3::from_cols(axes[0], axes[1], axes[2]).transpose();
        let cascade = |index: usize| {
            // Pixels spread into the next cascade from 12% before its start.
            let start = index.checked_sub(1).map_or(0.0, |last| ends[last] / 1.12);
            let (middle, radius) = enclosing_sphere(camera, lens, start, ends[index]);
            // Room for the filter, the receiver's lift and the snap.
            let radius = radius * size / (size - 12.0);
            let texel = 2.0 * radius / size;
            let eye = to_light.as_dmat3() * camera_view.position;
            let centre = (((eye + (to_light * middle).as_dvec3()) / f64::from(texel)).round()
                * f64::from(texel)
                - eye)
                .as_vec3();
            // Besides the filter and the lift, jitter and impostors put receivers a pixel or two outside the view.
            let pixel =
                if camera_view.orthographic { 1.0 } else { ends[index] } / camera_view.pixels_per_metre;
            let (slice, mut view) = (Slice::new(camera, lens.size, [start, ends[index]]), *camera_view);
            view.frustum = Frustum::from_planes(slice.caster_planes(
                axes,
                camera_view.frustum.planes(),
                6.0 * texel + 2.0 * pixel,
            ));
            view.shadow_texel = Some(CASTER_ERROR * texel);
            Cascade { view, centre, radius }
        };
        Self { sunlit, axes, ends, each: std::array::from_fn(cascade) }
    }

    pub fn views(&self) -> impl Iterator<Item = View> {
        self.each.iter().map(|cascade| cascade.view)
    }

    /// Metres across a texel.
    pub fn texel(&self, index: usize) -> f32 {
        2.0 * self.each[index].radius / self.sunlit.size as f32
    }

    /// What a host's shaders read of the cascades that `frame` describes. With none, everything is lit.
    pub fn shared(frame: &Frame, eye: DVec3) -> ThrongCascades {
        ThrongCascades {
            rows: frame.cascade_rows,
            ends: frame.cascade_ends,
            size: frame.views[1].size.x,
            texels: Vec3::from([1, 2, 3].map(|view| frame.views[view].texel)),
            orthographic: frame.now.orthographic,
            eye: eye.as_vec3().extend(0.0),
            back: frame.now.back.extend(0.0),
            to_sun: frame.views[1].to_viewer.extend(0.0),
        }
    }

    /// Adds what drawing and reading them takes. Each reaches as far towards the sun as the cells that it sees.
    pub fn describe(&self, seen: &[Seen], frame: &mut Frame) {
        let [across, up, to_sun] = self.axes;
        frame.cascade_ends = self.ends.into();
        for (index, &Cascade { centre, radius, .. }) in self.each.iter().enumerate() {
            let (far, near) = (
                centre.z - radius,
                reach_along(seen, 1 + index as u8, to_sun, 1000.0 * radius).max(centre.z + radius),
            );
            let rows = [
                across.extend(-centre.x) / radius,
                up.extend(-centre.y) / radius,
                to_sun.extend(-far) / (near - far),
            ];
            frame.cascade_rows[3 * index..][..3].copy_from_slice(&[
                (Vec4::W + rows[0]) / 2.0,
                (Vec4::W - rows[1]) / 2.0,
                rows[2],
            ]);
            let view = &mut frame.views[1 + index];
            view.clip_from_position = Mat4::from_cols(rows[0], rows[1], rows[2], Vec4::W).transpose();
            (view.texel, view.size) = (self.texel(index), Vec2::splat(self.sunlit.size as f32));
        }
    }
}

/// Adds the host's shadow map, as it is read from `eye`.
pub fn describe_hosts(shadows: &HostShadows, eye: DVec3, to_sun: Vec3, frame: &mut Frame) {
    let size = Vec2::new(shadows.map.texture().width() as f32, shadows.map.texture().height() as f32);
    for (cascade, matrix) in frame.host_cascades.iter_mut().zip(&shadows.cascades) {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row));
        // How depth changes towards the sun, in the middle of the map.
        let slope = (z - 0.5 * w).xyz().dot(to_sun);
        *cascade = HostCascade {
            clip_from_position: (matrix.as_dmat4() * DMat4::from_translation(eye - shadows.origin)).as_mat4(),
            texel: (2.0 / (size * Vec2::new(x.xyz().length(), y.xyz().length()))).max_element(),
            standard_depth: (slope < 0.0).into(),
            texel_share: size.recip(),
        };
    }
}
