//! The frame's uniforms.

use std::f64::consts::TAU;

use glam::{DMat4, Mat3, Mat4, Vec2, Vec3, Vec4};
use throng_scene::internal::{fixed_time, split_position};
use throng_scene::{Camera, Scene, ToneMapping};

use super::air::{SkySource, air_of, fog_density};
use super::cells::{Seen, reach_along, reach_from};
use super::cover::covered_rows;
use super::culled::described;
use super::lens::Lens;
use super::views::{Views, wind_of};
use crate::layout::uniforms::{self, Frame, Moment, ThrongView};
use crate::settings::{Cull, Settings, Show};
use crate::target::Target;

/// With no earlier pyramid, an instance is an occluder if its radius is this share of the view's height.
const LOOMING: f32 = 0.1;
/// Metres that a host's depth reaches under an orthographic lens, as `Camera::projection` has it.
const HOSTS_REACH: f32 = 65_536.0;

impl Views {
    /// The frame's uniforms, and the host's matrix with reversed depth. Throng's own depth is always reversed, and its
    /// range is fitted to what is `seen`.
    pub fn frame(
        &self,
        scene: &Scene,
        sky: Option<&SkySource>,
        settings: &Settings,
        target: &Target,
        seen: &[Seen],
    ) -> (Frame, Mat4) {
        let (camera, lens) = (&scene.camera, &self.lens);
        let fits_depth =
            camera.is_orthographic() && settings.culling_camera.is_none() && lens.viewer.is_none();
        let most = if lens.is_hosted { HOSTS_REACH } else { 1e7 };
        let far = if fits_depth { reach_along(seen, 0, camera.forward(), most) } else { HOSTS_REACH };
        let [own, hosts] = [far, HOSTS_REACH].map(|far| camera.projection_to(lens.aspect(), true, far));
        let from_camera = self.viewer.position() - camera.position();
        let clip = |projection: Mat4| {
            let at_camera = lens.jitter() * projection * Mat4::from_mat3(camera.rotation());
            (at_camera.as_dmat4() * DMat4::from_translation(from_camera)).as_mat4()
        };
        let now = moment(scene, &self.viewer, lens.aspect());
        let scale = if own == hosts { 1.0 } else { far / HOSTS_REACH };
        let (own, to_hosts_depth) = match lens.slice {
            // Casters may be any distance before the host's near plane.
            Some(_) => {
                // Past this, too little precision would be left for what is inside the map.
                let nearest = reach_from(seen, 0, clip(hosts).row(2), [1.0, 1e9]);
                (Mat4::from_scale(Vec3::new(1.0, 1.0, nearest.recip())) * hosts, Vec2::new(nearest, 0.0))
            }
            None => (own, Vec2::new(scale, 1.0 - scale)),
        };
        let mut frame = Frame {
            position_from_clip: clip(own).as_dmat4().inverse().as_mat4(),
            now,
            before: now,
            wind_reach: self.wind_reach,
            noise: lens.number.wrapping_mul(0x9e37_79b9),
            to_hosts_depth: if target.reversed { to_hosts_depth } else { Vec2::Y - to_hosts_depth },
            resolved_jitter: if lens.is_filtered { lens.shift } else { Vec2::ZERO },
            far_depth: f32::from(!target.reversed),
            depth_range: target.depth_range.into(),
            samples: target.samples as f32,
            ..air(scene, sky, settings, lens)
        };
        for (index, (values, view)) in
            frame.views.iter_mut().zip(&self.culled[..self.before_lamps()]).enumerate()
        {
            *values = uniforms::View {
                to_viewer: self.way_to_viewer(index).unwrap_or_default(),
                ..described(view)
            };
        }
        frame.views[0] = uniforms::View {
            clip_from_position: clip(own),
            size: Vec2::from(lens.size.map(|side| side as f32)),
            looming: LOOMING * lens.size[1] as f32,
            mirrored: self.is_mirrored.into(),
            viewer: (-from_camera).as_vec3().extend(0.0),
            back: -camera.forward().extend(0.0),
            ..frame.views[0]
        };
        if let Some(cascades) = &self.cascades {
            cascades.describe(seen, &mut frame);
        }
        if lens.casters_only {
            let is_sure = settings.cull != Cull::Off && settings.culling_camera.is_none();
            let planes = self.culled[0].frustum.planes();
            frame.covered_rows = covered_rows(is_sure.then_some((seen, planes)), clip(own), lens.size);
        }
        (frame, clip(hosts))
    }
}

/// What a host's shaders need to turn a depth into metres along the view.
pub fn shared_view(frame: &Frame) -> ThrongView {
    let rows = frame.position_from_clip.transpose();
    ThrongView { along: rows * -frame.now.back.extend(0.0), scale: rows.w_axis }
}

fn moment(scene: &Scene, camera: &Camera, aspect: f32) -> Moment {
    let ((eye_tile, eye_offset), axes) = (split_position(camera.position()), camera.rotation().inverse());
    let time = if scene.time.is_finite() { scene.time } else { 0.0 };
    // Wrapped here, in double precision, so that wind stays smooth however long a program runs.
    let phase = |radians_a_second: f64| (time * radians_a_second).rem_euclid(TAU) as f32;
    Moment {
        clip_from_position: camera.projection(aspect, true) * Mat4::from_mat3(camera.rotation()),
        eye_tile,
        time: time as f32,
        eye_offset,
        sway_phase: phase(1.3),
        // A billboard is a thing in the world, so a mirror shows it mirrored.
        right: axes.x_axis.normalize() * axes.determinant().signum(),
        gust_phase: phase(2.9),
        up: axes.y_axis.normalize(),
        flutter_phase: phase(6.1),
        back: -camera.forward(),
        orthographic: camera.is_orthographic().into(),
        wind: wind_of(scene),
        clock: fixed_time(time),
        ..Moment::default()
    }
}

/// The sky, the fog, and how light is shown.
fn air(scene: &Scene, source: Option<&SkySource>, settings: &Settings, lens: &Lens) -> Frame {
    let (camera, sky, aspect) = (&scene.camera, &scene.sky, lens.aspect());
    // Parallel rays would see one colour, so an orthographic camera gets the sky of a narrow lens.
    let projection =
        if camera.is_orthographic() { camera.fov(0.5) } else { *camera }.projection(aspect, true);
    let (across, up) = (projection.x_axis.x.recip(), projection.y_axis.y.recip());
    let upwards = Vec3::new(-projection.y_axis.x * across, 1.0, 0.0) * up;
    let middle = Vec3::new(projection.z_axis.x * across, 0.0, -1.0) + upwards * projection.z_axis.y;
    let rays = camera.rotation().inverse() * Mat3::from_cols(Vec3::X * across, upwards, middle);
    Frame {
        show: match settings.show {
            Show::Colour => 0,
            Show::Levels => uniforms::SHOW_LEVELS,
            Show::Wireframe => uniforms::SHOW_WIREFRAME,
            Show::Mask => uniforms::SHOW_MASK,
        },
        exposure: scene.exposure,
        tone_mapped: (scene.tone_mapping != ToneMapping::None).into(),
        air: air_of(scene, source, 2.0 * up.abs() / lens.size[1] as f32),
        zenith: sky.zenith.into(),
        fog_density: scene.fog.map_or(0.0, fog_density),
        horizon: sky.horizon.into(),
        ground: sky.ground.into(),
        light_above: sky.light_above.into(),
        light_below: sky.light_below.into(),
        sky_rays: [rays.x_axis, rays.y_axis, rays.z_axis].map(|column| Vec4::from((column, 0.0))),
        ..Frame::default()
    }
}
