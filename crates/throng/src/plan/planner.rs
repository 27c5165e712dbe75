//! From a scene to a frame's plan.

use glam::Mat4;
use throng_scene::internal::Group;
use throng_scene::{Counters, NoteKind, Notes, Rig, Scene};

use super::capacities::Demand;
use super::cells::{Seen, drawable, look};
use super::drafts::{Draft, Sorting};
use super::lens::Lens;
use super::route::{Abilities, LARGEST_TRIANGLE, Occlusion, Request, Route};
use super::setups::{Setup, Setups};
use super::shadows::Sunlit;
use super::streams::Streams;
use super::views::Views;
use super::work::{Order, Round, Sizes, Work, mark_words};
use crate::gpu::staging::Uniforms;
use crate::layout::uniforms::{Call, Frame};
use crate::layout::work::{ROUND_KEEPS_BACKS, ROUND_KEEPS_SMALL, ROUND_SIEVED};
use crate::resident::impostors::Strip;
use crate::resident::lights::PackedLights;
use crate::resident::thing::{Choosing, Thing};
use crate::resident::{Conditions, Resident, Upload, parts};
use crate::settings::{Lod, Settings, Show};
use crate::shader::flags::Flags;

/// One strip of an impostor, and how each piece of its model is drawn into it.
pub struct Bake {
    pub strip: Strip,
    /// Its first row in the texture that it is baked in. A bake at row 0 starts a new pass.
    pub row: u32,
    pub views: u32,
    pub pieces: Vec<Setup>,
}

pub struct Plan {
    pub route: Route,
    pub occlusion: Occlusion,
    pub lens: Lens,
    /// From position to the camera's clip space with reversed depth, whichever way the target has it.
    pub reversed_clip: Mat4,
    /// The side of a cascade, if there are shadows.
    pub shadow_size: Option<u32>,
    pub frame: Frame,
    pub uniforms: Uniforms,
    pub bakes: Vec<Bake>,
    /// Empty on the streamed route, as `streams` is on the others.
    pub work: Work,
    pub streams: Streams,
    /// For the sky, and for classifying pixels.
    pub screen: Setup,
    pub shading: Vec<Setup>,
    /// As far as the CPU knows them.
    pub counters: Counters,
    pub instances: u64,
}

impl Plan {
    /// The camera's rounds: the early one, and perhaps a late one. With forward shading they include additive things.
    pub fn camera_rounds(&self) -> &[Round] {
        self.work.rounds.first().map_or(&[], Vec::as_slice)
    }

    pub fn shadow_round(&self) -> Option<&Round> {
        self.work.rounds.get(1)?.first()
    }

    pub fn additive_round(&self) -> Option<&Round> {
        self.work.rounds.get(2)?.first()
    }
}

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

/// The scene as the views see it.
struct Sighting<'a> {
    resident: &'a Resident,
    views: &'a Views,
    seen: &'a [Seen],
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
            let mut orders = self.orders(route, occlusion, sighting);
            let shaded = std::mem::take(&mut orders[0].draft.shading);
            marks = Flags::MARKS
                .when(occlusion == Occlusion::TwoPhase && self.can_mark(sighting, &shaded, notes));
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

    /// The camera's, the cascades', and the additive things' if they are drawn apart.
    fn orders(&self, route: Route, occlusion: Occlusion, sighting: &Sighting<'_>) -> Vec<Order> {
        let Sighting { resident, views, seen } = *sighting;
        let order = |sorting, flags, pass, cells| Order {
            draft: Draft::new(sorting, &resident.buckets, cells),
            flags,
            pass,
            has_late_round: false,
        };
        let (is_forward, is_computed) = (route == Route::Forward, route == Route::Compute);
        let (sieved, is_wireframe) =
            (ROUND_SIEVED * u32::from(!is_computed), self.settings.show == Show::Wireframe);
        // A host's pass may be multisampled, and its viewport may not lie on whole pixels.
        let keeps = ROUND_KEEPS_SMALL * u32::from(is_forward) | ROUND_KEEPS_BACKS * u32::from(is_wireframe);
        let plain = Sorting { is_lit: false, splits_views: false, is_occludable: false };
        let camera = Sorting { is_lit: is_forward, is_occludable: occlusion != Occlusion::Off, ..plain };
        let in_picture = seen.iter().filter(|seen| seen.view == 0).count();
        let mut orders = vec![
            order(camera, sieved | keeps, Flags::LINES.when(is_wireframe), in_picture),
            order(
                Sorting { splits_views: !is_computed, ..plain },
                sieved,
                Flags::CASTERS,
                seen.len() - in_picture,
            ),
            order(Sorting { is_lit: true, ..plain }, ROUND_SIEVED, Flags::empty(), 0),
        ];
        orders[0].has_late_round = occlusion == Occlusion::TwoPhase;
        // The hardware skips what is behind nearer things. Lone cells keep the order stated, which settles their ties.
        let is_spread = |seen: &Seen| seen.view == 0 && seen.thing(&resident.things).0.copies.cells.len() > 1;
        let (mut near_first, rest): (Vec<&Seen>, Vec<&Seen>) =
            seen.iter().partition(|seen| !is_computed && is_spread(seen));
        near_first.sort_by_key(|seen| seen.place.nearest.to_bits());
        for seen in near_first.into_iter().chain(rest) {
            let (thing, tabled) = seen.thing(&resident.things);
            let order = if seen.view > 0 { 1 } else { 2 * usize::from(!is_forward && thing.is_additive()) };
            orders[order].draft.add(&resident.buckets, views, seen, thing, tabled);
        }
        orders
    }

    /// Whether it can be told from depths alone where the picture reads shadows.
    fn can_mark(&self, sighting: &Sighting<'_>, shaded: &[[u32; 2]], notes: &mut Notes) -> bool {
        let Some(size) = sighting.views.shadow_size() else { return false };
        let custom = |[bucket, _]: &[u32; 2]| sighting.resident.buckets.get(*bucket).recipe.custom.as_ref();
        let roams = shaded.iter().filter_map(custom).any(|custom| custom.hooks.roams);
        let cause = match 8 * mark_words(size) > self.abilities.largest_binding {
            true => "they are too large for one of this device's bindings",
            false if roams => "a shader in view moves or makes a `Surface`, and so may ask about any of them",
            false => return true,
        };
        notes.warn_of(
            NoteKind::AllCasters,
            "shadows",
            format!("those that are not seen are drawn too: {cause}"),
        );
        false
    }
}

impl Sighting<'_> {
    /// The counters that the first stage of culling settles, and the instances. Notes the impostors that are missed.
    fn counters(&self, notes: &mut Notes) -> (Counters, u64) {
        let (mut counters, mut instances, mut levels) = (Counters::default(), 0, 0);
        for (_, thing, _) in drawable(&self.resident.things) {
            levels = levels.max(thing.levels);
            instances += thing.copies.instances;
            counters.cells_considered += thing.copies.cells.len() as u64;
        }
        counters.instances_per_level = vec![0; levels];
        let mut noted = None;
        for seen in self.seen.iter().filter(|seen| seen.view == 0) {
            let (thing, tabled) = seen.thing(&self.resident.things);
            counters.cells_drawn += 1;
            counters.instances_considered += u64::from(thing.copies.cells[seen.cell as usize].live);
            let is_missed =
                tabled.missed_impostor.is_some_and(|start| start > 0.0 && seen.measures[1] > start);
            if is_missed && noted.replace(seen.thing) != Some(seen.thing) {
                note_missed_impostor(thing, notes);
            }
        }
        (counters, instances)
    }
}

fn note_missed_impostor(thing: &Thing, notes: &mut Notes) {
    let is_careful =
        thing.moves_vertices() && thing.stated.style.shader().is_some_and(|shader| shader.detail().is_none());
    let advice = if is_careful { "; stating the shader's detail would let them be coarser" } else { "" };
    let cause = thing
        .impostor_bar()
        .map_or("the budget for impostors is spent".into(), |bar| format!("its shader {bar}"));
    let message = format!("far copies are drawn as meshes, not as its impostor, since {cause}{advice}");
    notes.warn_of(NoteKind::NoImpostor, &thing.stated.key, message);
}

fn bakes(strips: Vec<Strip>, resident: &Resident, setups: &mut Setups<'_>) -> Vec<Bake> {
    let mut next_row = 0;
    let bake = |strip: Strip| {
        let thing = resident.things[strip.thing].as_ref()?;
        let (tabled, size) = (thing.tabled.as_ref()?, strip.size);
        let row = if next_row + size.view_size > crate::layout::tables::ROW_TEXELS { 0 } else { next_row };
        next_row = row + size.view_size;
        let call = Call { subject: row, first: strip.number * size.views_in_row(), ..Call::default() };
        let piece = |slot: usize| {
            let mut setup = setups.unlit(tabled.buckets[slot], call, Flags::STREAMED);
            setup.flags -= Flags::WIND | Flags::FADE | Flags::FOLDED | Flags::SURFACE_CUTS;
            setup.offsets.part = setups.uniforms.push(&parts::for_baking(thing, &tabled.parts[slot], size));
            setup
        };
        let pieces = thing.look.geometry.levels[0].iter().map(|piece| piece.slot).map(piece).collect();
        Some(Bake { strip, row, views: size.views_in_row().min(size.views.pow(2) - call.first), pieces })
    };
    strips.into_iter().filter_map(bake).collect()
}
