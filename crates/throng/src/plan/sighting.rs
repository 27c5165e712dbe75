//! The scene as the views see it: what each must draw, and what that adds up to.

use throng_scene::{Counters, NoteKind, Notes};

use super::cells::{Seen, drawable};
use super::drafts::{Draft, Sorting};
use super::needs::mark_words;
use super::outline::Outline;
use super::rounds::{ADDITIVE, CAMERA, CASCADES, FIRST_LAMP, Order, TRANSPARENT};
use super::route::{Abilities, Occlusion, Route};
use super::views::Views;
use crate::layout::work::{ROUND_KEEPS_BACKS, ROUND_KEEPS_SMALL, ROUND_SIEVED};
use crate::resident::Resident;
use crate::resident::thing::Thing;
use crate::settings::{Settings, Show};
use crate::shader::flags::Flags;

pub struct Sighting<'a> {
    pub resident: &'a Resident,
    pub views: &'a Views,
    pub seen: &'a [Seen],
}

impl Sighting<'_> {
    /// In the places that `rounds.rs` gives them. Additive things have their own only if they are drawn apart.
    pub fn orders(
        &self,
        &Outline { route, draws_layers, .. }: &Outline,
        occlusion: Occlusion,
        settings: &Settings,
        abilities: &Abilities,
        notes: &mut Notes,
    ) -> Vec<Order> {
        let Sighting { resident, views, seen } = *self;
        let order = |sorting, flags, pass, cells| Order {
            draft: Draft::new(sorting, &resident.buckets, cells, abilities.largest_binding),
            flags,
            pass,
            has_late_round: false,
            frame: 0,
        };
        let (is_forward, is_computed) = (route == Route::Forward, route.is_computed());
        let (sieved, is_wireframe) =
            (ROUND_SIEVED * u32::from(!is_computed), settings.show == Show::Wireframe);
        // A host's pass may be multisampled, and its viewport may not lie on whole pixels. Additive things lose a jitter.
        let keeps =
            (ROUND_KEEPS_SMALL * u32::from(is_forward)) | (ROUND_KEEPS_BACKS * u32::from(is_wireframe));
        let plain = Sorting { is_lit: false, splits_views: false, is_occludable: false, is_layered: false };
        let loses_jitter = ROUND_KEEPS_SMALL * u32::from(views.lens.is_hosted || views.lens.is_filtered);
        let camera = Sorting { is_lit: is_forward, is_occludable: occlusion.is_own, ..plain };
        let in_picture = seen.iter().filter(|seen| seen.view == 0).count();
        let mut orders = vec![
            order(
                camera,
                sieved | keeps,
                Flags::LINES.when(is_wireframe) | Flags::OCCLUDER.when(occlusion.is_hosts),
                in_picture,
            ),
            order(
                Sorting { is_lit: !is_computed, is_layered: true, ..plain },
                sieved | keeps | loses_jitter,
                Flags::LAYERED
                    | Flags::LINES.when(is_wireframe)
                    | Flags::OCCLUDER.when(occlusion.is_own || occlusion.is_hosts),
                0,
            ),
            order(
                Sorting { splits_views: !is_computed, ..plain },
                sieved,
                Flags::CASTERS,
                seen.len() - in_picture,
            ),
            order(Sorting { is_lit: true, ..plain }, ROUND_SIEVED | loses_jitter, Flags::empty(), 0),
        ];
        let of_lamp = |_| order(Sorting { splits_views: true, ..plain }, ROUND_SIEVED, Flags::CASTERS, 0);
        orders.extend(views.lamps.rounds.iter().map(of_lamp));
        orders[CAMERA].has_late_round = occlusion.is_own;
        // The hardware skips what is behind nearer things. Lone cells keep the order stated, which settles their ties.
        let is_spread = |seen: &Seen| seen.view == 0 && seen.thing(&resident.things).0.copies.cells.len() > 1;
        let (mut near_first, rest): (Vec<&Seen>, Vec<&Seen>) =
            seen.iter().partition(|seen| !is_computed && is_spread(seen));
        near_first.sort_by_key(|seen| seen.place.nearest.to_bits());
        for seen in near_first.into_iter().chain(rest) {
            let (thing, tabled) = seen.thing(&resident.things);
            let solid = match views.place_of(seen.view.into()) {
                (Some(round), _) => FIRST_LAMP + round,
                (None, 1..) => CASCADES,
                _ if !is_forward && thing.is_additive() => ADDITIVE,
                _ => CAMERA,
            };
            if tabled.has_solids {
                orders[solid].draft.add(&resident.buckets, views, seen, thing, tabled);
            }
            if tabled.has_layers && seen.view == 0 && draws_layers {
                orders[TRANSPARENT].draft.add(&resident.buckets, views, seen, thing, tabled);
            }
        }
        // With nothing solid in view, no pyramid is built.
        if orders[CAMERA].draft.spans.is_empty() && !occlusion.is_hosts {
            orders[TRANSPARENT].pass -= Flags::OCCLUDER;
        }
        for thing in orders.iter().filter_map(|order| resident.things[order.draft.uncut? as usize].as_ref()) {
            let message = "some near copies are drawn at one level each: too many may be near for their hierarchy to be cut";
            notes.warn_of(NoteKind::WholeLevels, &thing.stated.key, message);
        }
        orders
    }

    /// Whether glass in view may colour what is behind it.
    pub fn has_tints(&self) -> bool {
        let tints = |thing: &Thing| thing.stated.materials().any(|material| material.transmission > 0.0);
        let mut things =
            self.seen.iter().filter(|seen| seen.view == 0).map(|seen| seen.thing(&self.resident.things));
        things.any(|(thing, tabled)| tabled.has_layers && tints(thing))
    }

    /// Whether it can be told from depths alone where the picture reads shadows.
    pub fn can_mark(&self, shaded: &[[u32; 2]], abilities: &Abilities, notes: &mut Notes) -> bool {
        let Some(size) = self.views.shadow_size() else { return false };
        let custom = |[bucket, _]: &[u32; 2]| self.resident.buckets.get(*bucket).recipe.custom.as_ref();
        let roams = shaded.iter().filter_map(custom).any(|custom| custom.hooks.roams);
        let cause = match 8 * mark_words(size) > abilities.largest_binding {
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

    /// The counters that the first stage of culling settles, and the instances. Notes the impostors that are missed.
    pub fn counters(&self, notes: &mut Notes) -> (Counters, u64) {
        let (mut counters, mut instances, mut levels) = (Counters::default(), 0, 0);
        for (_, thing, _) in drawable(&self.resident.things, self.views.lens.render_layers) {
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
    let cause = match thing.impostor_bar() {
        _ if thing.copies.traits.masked => "its instances may hide parts".into(),
        Some(bar) => format!("its shader {bar}"),
        None => "the budget for impostors is spent".into(),
    };
    let message = format!("far copies are drawn as meshes, not as its impostor, since {cause}{advice}");
    notes.warn_of(NoteKind::NoImpostor, &thing.stated.key, message);
}
