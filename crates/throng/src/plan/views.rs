//! The camera's view and the shadow cascades': what each culls by.

use glam::{Mat4, Vec3, Vec4Swizzles};
use throng_scene::cull::{Frustum, View};
use throng_scene::{Camera, Scene};

use super::cells::Seen;
use super::lamp_shadows::LampShadows;
use super::lens::Lens;
use super::shadows::{Cascades, Sunlit, aim_hosts};
use crate::resident::thing::{Tabled, Thing};
use crate::settings::{Cull, Settings};

/// Sway, and a quarter as much flutter.
const WIND_REACH: f32 = 1.25;

pub struct Views {
    pub lens: Lens,
    /// The camera's, then each cascade's, then each of the lamps' faces.
    pub culled: Vec<View>,
    /// Metres that wind may move a vertex, for a sway of 1.
    pub wind_reach: f32,
    /// The camera that positions are measured from, and that billboards face: the scene's, or a shadow map's viewer.
    pub viewer: Camera,
    pub is_mirrored: bool,
    pub cascades: Option<Cascades>,
    pub lamps: LampShadows,
    /// Metres across a texel, if the picture is a host's cascade.
    hosts_texel: Option<f32>,
    /// The way to an orthographic camera.
    back: Option<Vec3>,
    /// How much perspective stretches things in the corners.
    stretch: f32,
    /// Pixels of the target for each of those that levels are chosen by.
    zoom: f32,
    /// The metres within which something may cross the near plane, or infinity if distances say nothing of sizes.
    too_near: f32,
}

pub fn wind_of(scene: &Scene) -> Vec3 {
    scene
        .wind
        .map(|wind| throng_scene::internal::unit(wind.direction).unwrap_or_default() * wind.strength)
        .filter(|wind| wind.is_finite())
        .unwrap_or_default()
}

fn view_of(camera: &Camera, lens: &Lens) -> View {
    let mut view = View::new(camera, lens.detail_size);
    let clip = lens.jitter() * camera.projection(lens.aspect(), true) * Mat4::from_mat3(camera.rotation());
    view.frustum = Frustum::from_planes(
        Frustum::from_matrix(clip).planes().iter().copied().take(view.frustum.planes().len()),
    );
    view
}

impl Views {
    /// `lamps` aims the lamps' faces, given the camera's view.
    pub fn aim(
        scene: &Scene,
        settings: &Settings,
        lens: Lens,
        sunlit: Option<Sunlit>,
        lamps: impl FnOnce(&View) -> LampShadows,
    ) -> Self {
        let (camera, own) =
            (&scene.camera, view_of(&scene.camera, &lens).density_scale(scene.detail.density_scale));
        let frozen = settings.culling_camera.filter(|camera| camera.problem().is_none());
        let mut culled =
            vec![frozen.map_or(own, |camera| view_of(&camera, &lens).density_scale(own.density_scale))];
        let mut hosts_texel = None;
        if let Some((viewer, size)) = lens.viewer {
            let shift = (viewer.position() - camera.position()).as_vec3();
            let reach = lens.reach.map(|metres| (-camera.forward()).extend(metres));
            let planes = own
                .frustum
                .planes()
                .iter()
                .chain(&reach)
                .map(|plane| plane.with_w(plane.w + plane.xyz().dot(shift)));
            culled[0] = View::new(&viewer, size).density_scale(own.density_scale);
            match lens.slice {
                Some(distances) => {
                    hosts_texel = Some(aim_hosts(&mut culled[0], camera, &lens, &viewer, distances))
                }
                None => culled[0].frustum = Frustum::from_planes(planes),
            }
        }
        if settings.cull == Cull::Off {
            culled[0].frustum = Frustum::EVERYTHING;
        }
        let cascades = sunlit.map(|sunlit| Cascades::fit(camera, &own, &lens, sunlit));
        culled.extend(cascades.iter().flat_map(Cascades::views));
        let lamps = lamps(&own);
        culled.extend(lamps.rounds.iter().flat_map(|round| &round.faces).map(|face| face.culled));
        let sharpness = View::new(camera, lens.size).pixels_per_metre;
        let stretch =
            1.0 + (lens.size[0] as f32).hypot(lens.size[1] as f32).powi(2) / (2.0 * sharpness).powi(2);
        let depth_row = camera.projection(lens.aspect(), true).row(2);
        // A mirror's near plane may be oblique.
        let knows_sizes = !own.orthographic
            && frozen.is_none()
            && lens.viewer.is_none()
            && depth_row.xy() == glam::Vec2::ZERO;
        Self {
            lens,
            culled,
            wind_reach: (wind_of(scene).length() * WIND_REACH).min(1e30),
            viewer: lens.viewer.map_or(*camera, |viewer| viewer.0),
            is_mirrored: camera.is_mirrored(),
            cascades,
            lamps,
            hosts_texel,
            back: own.orthographic.then(|| -camera.forward()),
            stretch,
            zoom: sharpness / own.pixels_per_metre,
            too_near: if knows_sizes { 2.0 * depth_row.w.abs() * stretch } else { f32::INFINITY },
        }
    }

    /// The view that the tables of levels are made for.
    pub fn of_viewer(&self) -> View {
        let mut view = self.culled[0];
        view.shadow_texel = None;
        view
    }

    pub fn shadow_size(&self) -> Option<u32> {
        self.cascades.as_ref().map(|cascades| cascades.sunlit.size)
    }

    /// How many are the camera's and the sun's.
    pub fn before_lamps(&self) -> usize {
        self.culled.len() - self.lamps.layers() as usize
    }

    /// The lamps' round that a view is drawn in, if it is a lamp's; and its number in the frame that it is drawn with.
    #[inline]
    pub fn place_of(&self, view: usize) -> (Option<usize>, u32) {
        match view.checked_sub(self.before_lamps()).map(|layer| self.lamps.round_of(layer as u32)) {
            Some((round, number)) => (Some(round), number),
            None => (None, view as u32),
        }
    }

    /// The way to a view's viewer, if that is the same everywhere.
    pub fn way_to_viewer(&self, view: usize) -> Option<Vec3> {
        let to_sun = self
            .cascades
            .as_ref()
            .filter(|_| view < self.before_lamps())
            .map(|cascades| cascades.sunlit.to_sun);
        if view == 0 { self.back } else { to_sun }
    }

    /// An upper bound on how many pixels across a triangle of a cell can be.
    #[inline]
    pub fn pixels_across(&self, view: usize, seen: &Seen, thing: &Thing, tabled: &Tabled) -> f32 {
        if view >= self.before_lamps() {
            return f32::INFINITY;
        }
        match self.cascades.as_ref().filter(|_| view > 0).map(|it| it.texel(view - 1)).or(self.hosts_texel) {
            Some(texel) => {
                (tabled.longest_edge * seen.place.scales[1] + 2.0 * thing.padding(self.wind_reach)) / texel
            }
            _ if seen.place.nearest < self.too_near || thing.padding(1.0) != 0.0 => f32::INFINITY,
            _ => tabled.longest_edge * self.stretch * self.zoom * 1.5 / seen.measures[0],
        }
    }
}
