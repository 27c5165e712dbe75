//! From a scene to a frame's plan.

use throng_scene::internal::Groups;
use throng_scene::{NoteKind, Notes, Scene};

use super::aside::Aside;
use super::bakes::bakes;
use super::capacities::Demand;
use super::cells::{Seen, drawable, look};
use super::frame::Plan;
use super::lamp_grid::lamp_grid;
use super::lens::Lens;
use super::outline::Outline;
use super::palettes::Palettes;
use super::rounds::{CAMERA, CASCADES, FIRST_LAMP, Order, Sizes, TRANSPARENT};
use super::route::{Abilities, LARGEST_TRIANGLE, Occlusion, Route};
use super::setups::{Setup, Setups};
use super::shadows::{Cascades, describe_hosts};
use super::sighting::Sighting;
use super::streams::Streams;
use super::uniforms::shared_view;
use super::views::Views;
use super::work::Work;
use crate::layout::uniforms::{Call, Frame};
use crate::layout::work::LAYERS;
use crate::recall::{Changes, Memory};
use crate::resident::impostors::Strip;
use crate::resident::{Conditions, Resident, Upload};
use crate::settings::{Settings, Show};
use crate::shader::flags::Flags;
use crate::target::{Target, Turn};

/// With at most this many entries, compute draws an open scene a tenth to a fifth faster in one round than in two, and a
/// walled one cannot lose much.
const ONE_ROUND_ENTRIES: u64 = 1 << 18;

pub struct Planner<'a> {
    pub scene: &'a Scene,
    pub groups: &'a Groups,
    pub settings: &'a Settings,
    pub target: &'a Target,
    pub lens: Lens,
    pub abilities: Abilities,
    pub demand: Demand,
    /// The view's last frame, if motion is wanted.
    pub memory: Option<&'a Memory>,
    /// Pixels across past which the hardware takes over a triangle.
    pub triangle_size: u32,
    pub waits_for_impostors: bool,
    /// Whether a prepass has drawn this view, which must therefore show the same levels.
    pub follows_prepass: bool,
}

/// For each bucket and page: the setup that shades it, in one `layer` if the `pass` has those.
fn shading_of(shaded: &[[u32; 2]], layer: u32, pass: Flags, setups: &mut Setups<'_>) -> Vec<Setup> {
    let setup = |&[subject, page]: &[u32; 2]| {
        setups.lit(subject, Call { subject, page, view: layer, ..Call::default() }, pass)
    };
    shaded.iter().map(setup).collect()
}

impl Planner<'_> {
    pub fn plan(&self, upload: &mut Upload<'_>, resident: &mut Resident, notes: &mut Notes) -> Plan {
        let mut outline =
            Outline::new(self.scene, self.settings, self.target, self.lens, &self.abilities, notes);
        let mut strips = Vec::new();
        loop {
            let (mut own_notes, views) = (Notes::default(), &outline.views);
            resident.update(upload, self.scene, self.groups, self.conditions(&outline), &mut own_notes);
            let seen = self.look_and_bake(upload, resident, views, &mut strips, &mut own_notes);
            let sighting = Sighting { resident, views, seen: &seen };
            if let Some(plan) =
                self.lay_out(&outline, &sighting, &upload.context.limits, &mut strips, &mut own_notes)
            {
                notes.merge(&own_notes);
                self.note_missing_viewer(resident, notes);
                return plan;
            }
            let message = "instances are culled on the CPU: a model, or what is in view, is more than this device can bind";
            notes.warn_of(NoteKind::CpuCulling, "cull", message);
            outline.route = Route::Streamed;
        }
    }

    fn conditions(&self, Outline { route, views, choosing, scene_flags, .. }: &Outline) -> Conditions {
        let Settings { impostor_budget, memory_budget, .. } = *self.settings;
        Conditions {
            on_gpu: *route != Route::Streamed,
            compresses_textures: self.settings.compress_textures,
            is_occluded: scene_flags.contains(Flags::OCCLUDED),
            windy: views.wind_reach > 0.0,
            choosing: *choosing,
            impostor_budget: memory_budget.map_or(impostor_budget, |budget| impostor_budget.min(budget / 4)),
            view: views.of_viewer(),
        }
    }

    fn note_missing_viewer(&self, resident: &Resident, notes: &mut Notes) {
        let may_be_sun =
            self.lens.casters_only && self.lens.viewer.is_none() && self.scene.camera.is_orthographic();
        if may_be_sun
            && drawable(&resident.things, self.lens.render_layers)
                .any(|(_, thing, _)| thing.range().is_some() && thing.stated.style.casts_shadows)
        {
            let message =
                "ranges and scatters are measured from this camera; for a light's, use `Target::shadow_map`";
            notes.warn_of(NoteKind::NoViewer, "target", message);
        }
    }

    /// What each view sees, once the impostors that it would show are baked or have been put off.
    fn look_and_bake(
        &self,
        upload: &mut Upload<'_>,
        resident: &mut Resident,
        views: &Views,
        strips: &mut Vec<Strip>,
        notes: &mut Notes,
    ) -> Vec<Seen> {
        let look = |resident: &Resident| look(&resident.things, &views.culled, &views.lens, views.wind_reach);
        let seen = look(resident);
        let is_unbaked =
            |seen: &&Seen| seen.thing(&resident.things).1.unbaked_step == Some(seen.steps[1].into());
        let mut wanted: Vec<_> = seen
            .iter()
            .filter(is_unbaked)
            .map(|seen| (seen.place.nearest.to_bits(), seen.thing as usize))
            .collect();
        if wanted.is_empty() {
            return seen;
        }
        wanted.sort_unstable();
        let mut is_listed = vec![false; resident.things.len()];
        let mut wanted: Vec<_> = wanted
            .into_iter()
            .map(|it| it.1)
            .filter(|&thing| !std::mem::replace(&mut is_listed[thing], true))
            .collect();
        let mut is_held = vec![false; resident.things.len()];
        if self.follows_prepass && !self.waits_for_impostors {
            for seen in seen.iter().filter(|seen| seen.view == 0).filter(is_unbaked) {
                is_held[seen.thing as usize] = true;
            }
        }
        let held: Vec<_> = wanted.extract_if(.., |thing| is_held[*thing]).collect();
        strips.extend(resident.bake(upload, [&wanted, &held], self.waits_for_impostors, notes));
        look(resident)
    }

    /// Whether occlusion would cost more than it could save: no later frame wants its pyramid, and there is little to draw.
    fn is_best_in_one_round(&self, route: Route, orders: &[Order]) -> bool {
        self.target.turn == Turn::Only
            && route.is_computed()
            && orders[TRANSPARENT].draft.spans.is_empty()
            && orders[CAMERA].draft.load().entries <= ONE_ROUND_ENTRIES
    }

    /// The offset of the frame that each order sees.
    fn frames(
        &self,
        Sighting { resident, views, seen }: &Sighting<'_>,
        occlusion: Occlusion,
        setups: &mut Setups<'_>,
    ) -> Vec<u32> {
        let mut frames = vec![0; FIRST_LAMP];
        if drawable(&resident.things, views.lens.render_layers).any(|(.., tabled)| tabled.has_layers) {
            let is_solid = |seen: &Seen| {
                let (thing, tabled) = seen.thing(&resident.things);
                seen.view == 0 && tabled.has_solids && !thing.is_additive()
            };
            let has_own_occluder = occlusion.is_own && seen.iter().any(is_solid);
            frames[TRANSPARENT] =
                setups.set_aside(Aside::Layers { is_after_filter: views.lens.is_hosted, has_own_occluder });
        }
        frames.extend(
            views
                .lamps
                .rounds
                .iter()
                .map(|round| setups.set_aside(Aside::Lamp(round.clone(), views.lamps.size))),
        );
        frames
    }

    /// `None` if the route cannot hold the frame.
    fn lay_out(
        &self,
        outline: &Outline,
        sighting: &Sighting<'_>,
        limits: &wgpu::Limits,
        strips: &mut Vec<Strip>,
        notes: &mut Notes,
    ) -> Option<Plan> {
        let Sighting { resident, views, seen } = *sighting;
        let (route, mut setups, mut streams) =
            (outline.route, outline.setups(limits, &resident.buckets), Streams::new(limits));
        let mut texels = bytemuck::cast_slice(&resident.held_poses).to_vec();
        let grid = outline.scene_flags.contains(Flags::CLUSTERED).then(|| {
            let lamps = &outline.lights.lamps[outline.lights.sun.casting_count as usize..];
            lamp_grid(lamps, &self.scene.camera, &views.lens, &mut texels)
        });
        let mut changes = Changes::new(
            texels,
            self.memory,
            self.scene,
            self.groups,
            resident,
            self.abilities.longest_side,
            notes,
        );
        setups.earlier_uniforms = std::mem::take(&mut changes.uniforms);
        let mut occlusion = self.abilities.occlusion(self.settings, self.target, route, notes);
        let (mut counters, instances) = sighting.counters(notes);
        let (mut work, mut shading, mut marks) = (Work::default(), Vec::new(), Flags::empty());
        let (mut layer_shading, frames) = (Vec::new(), self.frames(sighting, occlusion, &mut setups));
        if route == Route::Streamed {
            let mut palettes = Palettes::new(changes.texels.len(), self.abilities.longest_side);
            let times = (self.scene.time, self.memory.map(|memory| memory.time.unwrap_or(self.scene.time)));
            streams.cull(
                &self.groups.groups,
                sighting,
                &outline.choosing,
                times,
                &mut palettes,
                &mut counters,
            );
            let pass = Flags::LINES.when(self.settings.show == Show::Wireframe);
            streams.set_up(outline, resident, &mut setups, (pass, &frames), !palettes.is_short);
            work.is_short = palettes.is_short;
            palettes.write(resident, &mut changes.texels);
        } else {
            let mut orders = sighting.orders(outline, occlusion, self.settings, &self.abilities, notes);
            let may_mark = occlusion.is_own;
            if occlusion.is_own && self.is_best_in_one_round(route, &orders) {
                occlusion.is_own = false;
                orders = sighting.orders(outline, occlusion, self.settings, &self.abilities, notes);
            }
            orders.iter_mut().zip(&frames).for_each(|(order, &frame)| order.frame = frame);
            let [shaded, layered] =
                [CAMERA, TRANSPARENT].map(|order| std::mem::take(&mut orders[order].draft.shading));
            // The hardware shades layers as it finds them, so where they read shadows is not known beforehand.
            marks = Flags::MARKS.when(
                may_mark
                    && !self.target.shares_cascades
                    && (layered.is_empty() || route.is_computed())
                    && sighting.can_mark(&[&shaded[..], &layered].concat(), &self.abilities, notes),
            );
            orders[CASCADES].pass |= marks;
            let sizes = Sizes {
                abilities: &self.abilities,
                demand: self.demand,
                things: resident.things.len(),
                screen: if route.shades_once() { views.lens.size } else { [0; 2] },
                shadow_size: views.shadow_size().unwrap_or(0),
                marks_receivers: !marks.is_empty(),
                recalls: views.lens.sheets.contains(Flags::MOTION),
                triangle_size: self.triangle_size.clamp(1, LARGEST_TRIANGLE),
                has_board: route == Route::NARROW,
            };
            work = Work::new(orders, &sizes, &mut setups)?;
            if route.shades_once() {
                shading = shading_of(&shaded, 0, Flags::empty(), &mut setups);
            }
            setups.frame = frames[TRANSPARENT];
            layer_shading.extend((0..LAYERS).filter(|_| route.is_computed() && !layered.is_empty()).map(
                |view| {
                    let classifying = setups.plain(&Call { view, ..Call::default() }, marks);
                    (classifying, shading_of(&layered, view, Flags::LAYERED, &mut setups))
                },
            ));
            setups.frame = 0;
        }
        setups.note_losses(notes);
        if work.is_short {
            let message = "a view holds more than this device can list, so some of it is drawn without being culled, or posed vertex by vertex";
            notes.warn_of(NoteKind::ListFull, "cull", message);
        }
        let (eye, (frame, hosts_clip)) = (
            views.viewer.position(),
            views.frame(self.scene, outline.sky.as_ref(), self.settings, self.target, seen),
        );
        let mut frame =
            Frame { lists: work.lists, first_changed: changes.list[0], changed: changes.list[1], ..frame };
        (frame.lamp_grid, frame.lamp_maps) = (grid.unwrap_or_default(), views.lamps.maps);
        if let Some((before, from)) = self.memory.and_then(|memory| memory.moment) {
            (frame.before, frame.eye_moved) = (before, (eye - from).as_vec3());
        }
        if let Some((shadows, to_sun)) = outline.host_shadows.as_ref().zip(outline.lights.to_sun) {
            describe_hosts(shadows, eye, to_sun, &mut frame);
        }
        let shared_cascades =
            self.target.shares_cascades.then(|| setups.uniforms.push(&Cascades::shared(&frame, eye)));
        let shared_view = views.lens.is_shared.then(|| setups.uniforms.push(&shared_view(&frame)));
        let (bakes, screen) = (
            bakes(std::mem::take(strips), resident, &mut setups),
            setups.plain(
                &Call { count: shading.len() as u32, ..Call::default() },
                marks | (outline.scene_flags & Flags::BACKGROUND),
            ),
        );
        let (lens, shadow_size, uniforms) = (views.lens, views.shadow_size(), setups.uniforms);
        Some(Plan {
            route,
            occlusion,
            lens,
            eye,
            hosts_clip,
            host_shadows: outline.host_shadows.clone(),
            shared_cascades,
            shared_view,
            changes,
            shadow_size,
            lamp_shadows: views.lamps.clone(),
            sun: outline.lights.sun,
            sky: outline.sky.clone(),
            scene_flags: outline.scene_flags,
            frame,
            asides: setups.asides,
            uniforms,
            bakes,
            work,
            streams,
            screen,
            shading,
            layer_shading,
            is_empty: seen.iter().all(|seen| seen.view != 0),
            has_tints: views.lens.is_hosted && sighting.has_tints(),
            counters,
            instances,
        })
    }
}
