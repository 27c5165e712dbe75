//! The camera's view and the shadow cascades': what each culls by, and the frame's uniforms.

use std::f64::consts::TAU;

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use throng_scene::cull::{Frustum, View};
use throng_scene::internal::{kept_below, split_position};
use throng_scene::{Camera, Scene, ToneMapping};

use super::cells::{Seen, distances, reach_along};
use super::lens::Lens;
use super::route::Occlusion;
use super::shadows::{Cascades, Sunlit};
use crate::layout::uniforms::{self, Frame};
use crate::resident::thing::{Tabled, Thing};
use crate::settings::{Cull, Settings, Show};

/// Sway, and a quarter as much flutter.
const WIND_REACH: f32 = 1.25;
/// With no earlier pyramid, an instance is an occluder if its radius is this share of the view's height.
const LOOMING: f32 = 0.1;

pub struct Views {
    pub lens: Lens,
    /// The camera's, then each cascade's.
    pub culled: Vec<View>,
    /// Metres that wind may move a vertex, for a sway of 1.
    pub wind_reach: f32,
    cascades: Option<Cascades>,
    /// The way to an orthographic camera.
    back: Option<Vec3>,
    /// How much perspective stretches things in the corners; and the metres within which something may cross the
    /// near plane, or infinity if distances say nothing of sizes.
    stretch: f32,
    too_near: f32,
}

fn wind_of(scene: &Scene) -> Vec3 {
    scene
        .wind
        .map(|wind| wind.direction.normalize_or_zero() * wind.strength)
        .filter(|wind| wind.is_finite())
        .unwrap_or_default()
}

fn view_of(camera: &Camera, lens: &Lens) -> View {
    let mut view = View::new(camera, lens.size);
    let clip = lens.jitter() * camera.projection(lens.aspect(), true) * Mat4::from_mat3(camera.rotation());
    view.frustum = Frustum::from_planes(
        Frustum::from_matrix(clip).planes().iter().copied().take(view.frustum.planes().len()),
    );
    view
}

impl Views {
    pub fn aim(scene: &Scene, settings: &Settings, lens: Lens, sunlit: Option<Sunlit>) -> Self {
        let (camera, own) =
            (&scene.camera, view_of(&scene.camera, &lens).density_scale(scene.detail.density_scale));
        let frozen = settings.culling_camera.filter(|camera| camera.problem().is_none());
        let mut culled =
            vec![frozen.map_or(own, |camera| view_of(&camera, &lens).density_scale(own.density_scale))];
        if settings.cull == Cull::Off {
            culled[0].frustum = Frustum::EVERYTHING;
        }
        let cascades = sunlit.map(|sunlit| Cascades::fit(camera, &own, &lens, sunlit));
        culled.extend(cascades.iter().flat_map(Cascades::views));
        let stretch = 1.0
            + (lens.size[0] as f32).hypot(lens.size[1] as f32).powi(2) / (2.0 * own.pixels_per_metre).powi(2);
        let near = camera.projection(lens.aspect(), true).w_axis.z.abs();
        Self {
            lens,
            culled,
            wind_reach: (wind_of(scene).length() * WIND_REACH).min(1e30),
            cascades,
            back: own.orthographic.then(|| -camera.forward()),
            stretch,
            too_near: if own.orthographic || frozen.is_some() { f32::INFINITY } else { 2.0 * near * stretch },
        }
    }

    pub fn shadow_size(&self) -> Option<u32> {
        self.cascades.as_ref().map(|cascades| cascades.sunlit.size)
    }

    /// The way to a view's viewer, if that is the same everywhere.
    pub fn way_to_viewer(&self, view: usize) -> Option<Vec3> {
        self.cascades.as_ref().filter(|_| view > 0).map(|cascades| cascades.sunlit.to_sun).or(self.back)
    }

    /// An upper bound on how many pixels across a triangle of a cell can be.
    #[inline]
    pub fn pixels_across(&self, view: usize, seen: &Seen, thing: &Thing, tabled: &Tabled) -> f32 {
        match &self.cascades {
            Some(cascades) if view > 0 => {
                (tabled.longest_edge * seen.place.scales[1] + 2.0 * self.wind_reach * thing.sway.abs())
                    / cascades.texel(view - 1)
            }
            _ if seen.place.nearest < self.too_near || thing.sway != 0.0 => f32::INFINITY,
            _ => tabled.longest_edge * self.stretch * 1.5 / seen.measures[0],
        }
    }

    /// The frame's uniforms, and the camera's matrix with reversed depth. Depth ranges are fitted to what is `seen`.
    pub fn frame(
        &self,
        scene: &Scene,
        settings: &Settings,
        seen: &[Seen],
        occlusion: Occlusion,
    ) -> (Frame, Mat4) {
        let (camera, lens) = (&scene.camera, &self.lens);
        let fits_depth = camera.is_orthographic() && !lens.shares_depth && settings.culling_camera.is_none();
        let far = if fits_depth { reach_along(seen, 0, camera.forward(), 1e7) } else { 65_536.0 };
        let clip = |reversed| {
            lens.jitter()
                * camera.projection_to(lens.aspect(), reversed, far)
                * Mat4::from_mat3(camera.rotation())
        };
        let mut frame = Frame { wind_reach: self.wind_reach, ..shared_values(scene, settings, lens) };
        for (index, (values, view)) in frame.views.iter_mut().zip(&self.culled).enumerate() {
            let planes = view.frustum.planes();
            (values.eye_tile, values.eye_offset) = split_position(view.position);
            (values.pixels_per_metre, values.distances) = (view.pixels_per_metre, distances(view).into());
            (values.kept_below, values.plane_count) = (kept_below(view.density_scale), planes.len() as u32);
            values.planes[..planes.len()].copy_from_slice(planes);
            values.to_viewer = self.way_to_viewer(index).unwrap_or_default();
        }
        let own = &mut frame.views[0];
        (own.clip_from_position, own.size) =
            (clip(lens.reversed), Vec2::from(lens.size.map(|side| side as f32)));
        // Without a late round nothing may be put off for being small.
        own.looming = if occlusion == Occlusion::TwoPhase { LOOMING * own.size.y } else { 0.0 };
        frame.position_from_clip = own.clip_from_position.as_dmat4().inverse().as_mat4();
        if let Some(cascades) = &self.cascades {
            cascades.describe(seen, &mut frame);
        }
        (frame, clip(true))
    }
}

fn shared_values(scene: &Scene, settings: &Settings, lens: &Lens) -> Frame {
    let (camera, sky) = (&scene.camera, &scene.sky);
    let (eye_tile, eye_offset) = split_position(camera.position());
    let (axes, orthographic) = (camera.rotation().inverse(), camera.is_orthographic());
    let back = -camera.forward();
    // Parallel rays would see one colour, so an orthographic camera gets the sky of a narrow lens.
    let projection = if orthographic { camera.fov(0.5) } else { *camera }.projection(lens.aspect(), true);
    let (across, up) = (projection.x_axis.x.recip(), projection.y_axis.y.recip());
    let rays = axes
        * Mat3::from_cols(
            Vec3::X * across,
            Vec3::Y * up,
            Vec3::new(projection.z_axis.x * across, projection.z_axis.y * up, -1.0),
        );
    let time = if scene.time.is_finite() { scene.time } else { 0.0 };
    // Wrapped here, in double precision, so that wind stays smooth however long a program runs.
    let phase = |radians_a_second: f64| (time * radians_a_second).rem_euclid(TAU) as f32;
    Frame {
        eye_tile,
        show: match settings.show {
            Show::Colour => 0,
            Show::Levels => uniforms::SHOW_LEVELS,
            Show::Wireframe => uniforms::SHOW_WIREFRAME,
            Show::Mask => uniforms::SHOW_MASK,
        },
        eye_offset,
        time: time as f32,
        right: axes.x_axis.normalize(),
        exposure: scene.exposure,
        up: axes.y_axis.normalize(),
        tone_mapped: (scene.tone_mapping != ToneMapping::None).into(),
        back,
        orthographic: orthographic.into(),
        noise: lens.sample.unwrap_or(0).wrapping_mul(0x9e37_79b9),
        zenith: sky.zenith.into(),
        fog_density: scene.fog.map_or(0.0, |fog| 3.0 / fog.distance.max(1e-6)),
        horizon: sky.horizon.into(),
        ground: sky.ground.into(),
        sway_phase: phase(1.3),
        light_above: sky.light_above.into(),
        gust_phase: phase(2.9),
        light_below: sky.light_below.into(),
        flutter_phase: phase(6.1),
        wind: wind_of(scene),
        far_depth: f32::from(!lens.reversed),
        sky_rays: [rays.x_axis, rays.y_axis, rays.z_axis].map(|column| Vec4::from((column, 0.0))),
        ..Frame::default()
    }
}
