//! The camera's view and the shadow cascades': their uniforms, and the cells each sees.

use std::f64::consts::TAU;

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use throng_scene::cull::{Frustum, View};
use throng_scene::internal::{Rule, Source, split_position};
use throng_scene::{Camera, Notes, Scene, ToneMapping};

use super::{Item, Seen, shadows};
use crate::shading::flags::Flags;
use crate::shading::uniforms::ViewValues;
use crate::{Cull, Lod, Settings, Show};

pub struct Sight {
    pub view: View,
    pub values: ViewValues,
    /// From position to clip space with reversed depth, whichever way the target has it.
    pub reversed_clip: Mat4,
    /// Where `values` are in the frame's uniforms.
    pub offset: u32,
    pub seen: Vec<Seen>,
}

/// How the camera's view meets its target.
#[derive(Clone, Copy)]
pub struct Lens {
    pub size: [u32; 2],
    pub reversed: bool,
    /// Whether the depth buffer is the host's, whose range Throng may not fit to the scene.
    pub shares_depth: bool,
    pub casters_only: bool,
    /// Which of a run of anti-aliasing samples this is. `None` is not jittered.
    pub sample: Option<u32>,
}

impl Lens {
    /// A shift of clip space by less than a pixel.
    pub fn jitter(&self) -> Mat4 {
        let radical_inverse = |mut index: u32, base: u32| {
            let (mut value, mut unit) = (0.0, 1.0);
            while index > 0 {
                unit /= base as f32;
                value += unit * (index % base) as f32;
                index /= base;
            }
            value
        };
        let pixels = self
            .sample
            .map_or(Vec2::ZERO, |n| Vec2::new(radical_inverse(n + 1, 2), radical_inverse(n + 1, 3)) - 0.5);
        Mat4::from_translation((2.0 * pixels / Vec2::from(self.size.map(|side| side as f32))).extend(0.0))
    }

    pub fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }
}

pub fn wind_of(scene: &Scene) -> Vec3 {
    scene
        .wind
        .map(|wind| wind.direction.normalize_or_zero() * wind.strength)
        .filter(|wind| wind.is_finite())
        .unwrap_or_default()
}

/// The first stage of culling, for every item that `wanted` accepts.
pub fn look(
    items: &[Item<'_>],
    view: &View,
    scene: &Scene,
    settings: &Settings,
    casters_only: bool,
) -> Vec<Seen> {
    let forced = match settings.lod {
        Lod::Auto => None,
        Lod::Off => Some(0),
        Lod::Level(level) => Some(level),
    };
    let casts = |item: &Item<'_>| item.style.casts_shadows && !item.flags.contains(Flags::ADDITIVE);
    let seen = |(index, item): (usize, &Item<'_>)| {
        let objects = matches!(item.group.source, Source::Objects(_));
        let view = view.density_scale(if objects { 1.0 } else { scene.detail.density_scale });
        let rule =
            Rule::new(&item.group.model, &item.style, &scene.detail, &view, forced, item.may_use_impostor);
        let rule = Rule { padding: item.padding, ..rule };
        let in_view = |(index, cell): (usize, &crate::instances::Cell)| {
            Some((index, cell.bounds.in_view(&rule, &view)?))
        };
        let mut cells: Vec<_> = item.cells.iter().enumerate().filter_map(in_view).collect();
        if view.shadow_texel.is_none() {
            cells.sort_by_key(|(_, cell)| cell.distance.to_bits());
        }
        let fades = item.faded || item.style.range.is_some() || rule.starts != rule.ends;
        (!cells.is_empty()).then_some(Seen { item: index, rule, cells, fades })
    };
    items.iter().enumerate().filter(|(_, item)| !casters_only || casts(item)).filter_map(seen).collect()
}

/// Says which things would be impostors in this view but for their hooks.
pub fn note_barred_impostors(
    items: &[Item<'_>],
    sight: &Sight,
    scene: &Scene,
    settings: &Settings,
    notes: &mut Notes,
) {
    for seen in sight.seen.iter().filter(|_| settings.lod == Lod::Auto) {
        let item = &items[seen.item];
        let (Some(reason), model) = (item.impostor_barred, &item.group.model) else { continue };
        let rule = Rule::new(model, &item.style, &scene.detail, &sight.view, None, true);
        let cells =
            seen.cells.iter().filter_map(|(index, _)| item.cells[*index].bounds.in_view(&rule, &sight.view));
        if cells.into_iter().any(|cell| item.reaches_impostor(&rule, &cell)) {
            let is_careful = item.flags.contains(Flags::VERTEX_HOOK)
                && item.style.shader().is_some_and(|shader| shader.detail().is_none());
            let advice =
                if is_careful { "; stating the shader's detail would let them be coarser" } else { "" };
            let message = format!(
                "far copies are drawn as meshes, not as its impostor, since its shader {reason}{advice}"
            );
            notes.warn(&item.group.key, message);
        }
    }
}

/// How far the seen cells reach along `direction`, up to a power of two of at most `most` metres.
pub fn reach_along(seen: &[Seen], direction: Vec3, most: f32) -> f32 {
    let reaches = seen
        .iter()
        .flat_map(|seen| &seen.cells)
        .map(|(_, cell)| cell.centre.dot(direction) + cell.half.dot(direction.abs()));
    (reaches.fold(1e-3, f32::max) * 1.01).log2().ceil().exp2().min(most)
}

fn view_of(camera: &Camera, lens: &Lens) -> View {
    let mut view = View::new(camera, lens.size);
    let clip = lens.jitter() * camera.projection(lens.aspect(), true) * Mat4::from_mat3(camera.rotation());
    view.frustum = Frustum::from_planes(
        Frustum::from_matrix(clip).planes().iter().copied().take(view.frustum.planes().len()),
    );
    view
}

/// `shadows` is the way to the sun, and the metres that its shadows reach.
pub fn sights(
    items: &[Item<'_>],
    scene: &Scene,
    settings: &Settings,
    lens: &Lens,
    shadows: Option<(Vec3, f32, u32)>,
) -> Vec<Sight> {
    let camera = &scene.camera;
    let mut view = view_of(
        settings.culling_camera.as_ref().filter(|camera| camera.problem().is_none()).unwrap_or(camera),
        lens,
    );
    if settings.cull == Cull::Off {
        view.frustum = Frustum::EVERYTHING;
    }
    let seen = look(items, &view, scene, settings, lens.casters_only);
    let fits_depth = camera.is_orthographic() && !lens.shares_depth && settings.culling_camera.is_none();
    let far = if fits_depth { reach_along(&seen, camera.forward(), 1e7) } else { 65_536.0 };
    let clip = |reversed| {
        lens.jitter()
            * camera.projection_to(lens.aspect(), reversed, far)
            * Mat4::from_mat3(camera.rotation())
    };
    let clip_from_position = clip(lens.reversed);
    let values = ViewValues {
        clip_from_position,
        position_from_clip: clip_from_position.as_dmat4().inverse().as_mat4(),
        ..shared_values(scene, settings, lens)
    };
    let mut sights = vec![Sight { view, values, reversed_clip: clip(true), offset: 0, seen }];
    if let Some(sun) = shadows {
        let cascades = shadows::cascades(
            items,
            scene,
            settings,
            (&view_of(camera, lens), lens),
            sun,
            &mut sights[0].values,
        );
        sights.extend(cascades);
    }
    sights
}

fn shared_values(scene: &Scene, settings: &Settings, lens: &Lens) -> ViewValues {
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
    ViewValues {
        eye_tile,
        show: [Show::Levels, Show::Wireframe, Show::Mask]
            .iter()
            .position(|&show| show == settings.show)
            .map_or(0, |index| index as u32 + 1),
        eye_offset,
        time: time as f32,
        right: axes.x_axis.normalize(),
        exposure: scene.exposure,
        up: axes.y_axis.normalize(),
        tone_mapped: (scene.tone_mapping != ToneMapping::None).into(),
        back,
        orthographic: orthographic.into(),
        to_viewer: if orthographic { back } else { Vec3::ZERO },
        size: lens.size.map(|side| side as f32).into(),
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
        ..ViewValues::default()
    }
}
