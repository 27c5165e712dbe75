//! From a scene to a frame's plan.

use throng_scene::internal::Group;
use throng_scene::{NoteKind, Notes, Rig, Scene};

use super::bakes::bakes;
use super::capacities::Demand;
use super::cells::{Seen, look};
use super::frame::Plan;
use super::lens::Lens;
use super::rounds::Sizes;
use super::route::{Abilities, LARGEST_TRIANGLE, Occlusion, Request, Route};
use super::setups::Setups;
use super::shadows::Sunlit;
use super::sighting::Sighting;
use super::streams::Streams;
use super::views::Views;
use super::work::Work;
use crate::gpu::staging::Uniforms;
use crate::layout::uniforms::Call;
use crate::resident::impostors::Strip;
use crate::resident::lights::PackedLights;
use crate::resident::thing::Choosing;
use crate::resident::{Conditions, Resident, Upload};
use crate::settings::{Lod, Settings, Show};
use crate::shader::flags::Flags;

pub struct Planner<'a> {
    pub scene: &'a Scene,
    pub groups: &'a [Group],
    pub settings: &'a Settings,
    pub request: &'a Request<'a>,
    pub abilities: Abilities,
    pub demand: Demand,
    /// Pixels across past which the hardware takes over a triangle.
    pub triangle_size: u32,
    pub waits_for_impostors: bool,
}

impl Planner<'_> {
    pub fn plan(&self, upload: &mut Upload<'_>, resident: &mut Resident, notes: &mut Notes) -> Plan {
        let (scene, settings, target) = (self.scene, self.settings, self.request.target);
        let lamps = scene.rig.as_ref().map_or(&[][..], Rig::lights);
        let lights = PackedLights::new(scene.active_sun(), lamps, scene.camera.position());
        lights.note_losses("lights", notes);
        let size = settings.shadow_size.clamp(64, self.abilities.longest_side.min(8192));
        let sunlit = Sunlit::new(scene, lights.to_sun, size)
            .filter(|_| target.colour.is_some() && settings.show == Show::Colour);
        let views = Views::aim(scene, settings, Lens::new(self.request), sunlit);
        let mut route =
            self.abilities.route(settings, self.request, sunlit.map_or(0, |sunlit| sunlit.size), notes);
        let mut strips = Vec::new();
        loop {
            let mut own_notes = Notes::default();
            resident.update(upload, scene, self.groups, self.conditions(route, &views), &mut own_notes);
            let seen = self.look_and_bake(upload, resident, &views, &mut strips, &mut own_notes);
            let uniforms = Uniforms::new(&upload.context.limits);
            let setups = Setups::new(uniforms, &resident.buckets, scene, &lights, settings, sunlit.is_some());
            let (sighting, streams) =
                (Sighting { resident, views: &views, seen: &seen }, Streams::new(&upload.context.limits));
            if let Some(plan) = self.lay_out(route, &sighting, setups, streams, &mut strips, &mut own_notes) {
                notes.merge(&own_notes);
                return plan;
            }
            let message = "instances are culled on the CPU: a model, or what is in view, is more than this device can bind";
            notes.warn_of(NoteKind::CpuCulling, "cull", message);
            route = Route::Streamed;
        }
    }

    fn choosing(&self) -> Choosing {
        let forced = match self.settings.lod {
            Lod::Auto => None,
            Lod::Off => Some(0),
            Lod::Level(level) => Some(level),
        };
        let mut detail = self.scene.detail;
        detail.density_scale = 1.0;
        Choosing { detail, forced }
    }

    fn conditions(&self, route: Route, views: &Views) -> Conditions {
        let Settings { impostor_budget, memory_budget, .. } = *self.settings;
        Conditions {
            on_gpu: route != Route::Streamed,
            windy: views.wind_reach > 0.0,
            choosing: self.choosing(),
            impostor_budget: memory_budget.map_or(impostor_budget, |budget| impostor_budget.min(budget / 4)),
            view: views.culled[0],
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
        let look = |resident: &Resident| {
            look(&resident.things, &views.culled, views.lens.casters_only, views.wind_reach)
        };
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
        let wanted: Vec<_> = wanted
            .into_iter()
            .map(|it| it.1)
            .filter(|&thing| !std::mem::replace(&mut is_listed[thing], true))
            .collect();
        strips.extend(resident.bake(upload, &wanted, self.waits_for_impostors, notes));
        look(resident)
    }

    /// `None` if the route cannot hold the frame.
    fn lay_out(
        &self,
        route: Route,
        sighting: &Sighting<'_>,
        mut setups: Setups<'_>,
        mut streams: Streams,
        strips: &mut Vec<Strip>,
        notes: &mut Notes,
    ) -> Option<Plan> {
        let Sighting { resident, views, seen } = *sighting;
        let occlusion = self.abilities.occlusion(self.settings, self.request.target, route, notes);
        let (mut counters, instances) = sighting.counters(notes);
        let (mut work, mut shading, mut marks) = (Work::default(), Vec::new(), Flags::empty());
        if route == Route::Streamed {
            streams.cull(self.groups, resident, &self.choosing(), views, seen, &mut counters);
            streams.set_up(resident, &mut setups, Flags::LINES.when(self.settings.show == Show::Wireframe));
        } else {
            let mut orders = sighting.orders(route, occlusion, self.settings);
            let shaded = std::mem::take(&mut orders[0].draft.shading);
            marks = Flags::MARKS
                .when(occlusion == Occlusion::TwoPhase && sighting.can_mark(&shaded, &self.abilities, notes));
            orders[1].pass |= marks;
            let sizes = Sizes {
                abilities: &self.abilities,
                demand: self.demand,
                things: resident.things.len(),
                screen: if route.shades_once() { views.lens.size } else { [0; 2] },
                shadow_size: views.shadow_size().unwrap_or(0),
                marks_receivers: !marks.is_empty(),
                triangle_size: self.triangle_size.clamp(1, LARGEST_TRIANGLE),
            };
            work = Work::new(orders, &sizes, &mut setups)?;
            let shade = |[subject, page]: [u32; 2]| {
                setups.lit(subject, Call { subject, page, ..Call::default() }, Flags::empty())
            };
            shading.extend(shaded.into_iter().filter(|_| route.shades_once()).map(shade));
        }
        if work.is_short {
            let message =
                "a view holds more than this device can list, so some of it is drawn without being culled";
            notes.warn_of(NoteKind::ListFull, "cull", message);
        }
        let (mut frame, reversed_clip) = views.frame(self.scene, self.settings, seen, occlusion);
        frame.lists = work.lists;
        let (bakes, screen) = (
            bakes(std::mem::take(strips), resident, &mut setups),
            setups.plain(&Call { count: shading.len() as u32, ..Call::default() }, marks),
        );
        let (lens, shadow_size, uniforms) = (views.lens, views.shadow_size(), setups.uniforms);
        Some(Plan {
            route,
            occlusion,
            lens,
            reversed_clip,
            shadow_size,
            frame,
            uniforms,
            bakes,
            work,
            streams,
            screen,
            shading,
            counters,
            instances,
        })
    }
}
