//! The first stage of culling. The CPU tests cells in double precision, which bounds everything that follows.

use glam::{DVec3, Vec3, Vec4};
use throng_scene::cull::View;
use throng_scene::internal::{CellBounds, CellFromEye};
use throng_scene::{Placement, Scene};

use super::culled::distances;
use super::lens::Lens;
use crate::resident::thing::{Tabled, Thing};

/// A cell that a view sees.
#[derive(Clone, Copy)]
pub struct Seen {
    pub thing: u32,
    pub cell: u32,
    /// 0 is the camera's.
    pub view: u8,
    pub place: CellFromEye,
    /// The least and greatest distance over scale and pixels a metre, by which levels are chosen.
    pub measures: [f32; 2],
    /// The first and last steps that its instances may draw.
    pub steps: [u8; 2],
}

/// The things that can be drawn on any of these layers, with their numbers.
pub fn drawable(
    things: &[Option<Thing>],
    render_layers: u32,
) -> impl Iterator<Item = (usize, &Thing, &Tabled)> {
    things.iter().enumerate().filter_map(move |(index, thing)| {
        let thing = thing.as_ref().filter(|thing| {
            thing.stated.style.visible && thing.is_on(render_layers) && !thing.copies.cells.is_empty()
        })?;
        Some((index, thing, thing.tabled.as_ref()?))
    })
}

impl Seen {
    #[inline]
    pub fn thing<'a>(&self, things: &'a [Option<Thing>]) -> (&'a Thing, &'a Tabled) {
        let thing = things[self.thing as usize].as_ref();
        thing.and_then(|thing| Some((thing, thing.tabled.as_ref()?))).expect("only what is drawable is seen")
    }
}

/// What the views see, thing by thing, and within a thing nearest first.
pub fn look(things: &[Option<Thing>], views: &[View], lens: &Lens, wind_reach: f32) -> Vec<Seen> {
    let mut seen: Vec<Seen> = Vec::with_capacity(things.len() * views.len());
    let clamps: Vec<_> = views.iter().map(distances).collect();
    for (index, thing, Tabled { rule, has_solids, .. }) in drawable(things, lens.render_layers) {
        let casts = thing.stated.style.casts_shadows && !thing.is_additive() && *has_solids;
        let is_in_picture = if lens.casters_only { casts } else { !thing.stated.style.casts_only };
        let numbers = u8::from(!is_in_picture)..if casts { views.len() as u8 } else { 1 };
        let (padding, first) = (thing.padding(wind_reach), seen.len());
        for (cell, own) in (0..).zip(&thing.copies.cells) {
            let mut known: Option<(DVec3, CellFromEye)> = None;
            for number in numbers.clone() {
                let (view, [least, greatest]) = (&views[usize::from(number)], &clamps[usize::from(number)]);
                known.take_if(|known| known.0 != view.position);
                let place = known
                    .get_or_insert_with(|| (view.position, own.bounds.seen_from(view.position, padding)))
                    .1;
                if place.nearest < rule.range && view.frustum.touches_box(place.centre, place.half) {
                    let measure = |distance: f32, scale: f32| {
                        distance.max(*least).min(*greatest) / (scale * view.pixels_per_metre)
                    };
                    let measures =
                        [measure(place.nearest, place.scales[1]), measure(place.farthest, place.scales[0])];
                    let steps = rule.steps_between(measures[0], measures[1]).map(|step| step as u8);
                    seen.push(Seen { thing: index as u32, cell, view: number, place, measures, steps });
                }
            }
        }
        if thing.copies.cells.len() > 1 {
            seen[first..].sort_by_cached_key(|seen| seen.place.nearest.to_bits());
        }
    }
    seen
}

/// How far the cells that a view sees reach in front of a plane: a power of two, within `least` and `most`.
pub fn reach_from(seen: &[Seen], view: u8, plane: Vec4, [least, most]: [f32; 2]) -> f32 {
    let reaches = seen.iter().filter(|seen| seen.view == view).map(|Seen { place, .. }| {
        plane.dot(place.centre.extend(1.0)) + plane.truncate().abs().dot(place.half)
    });
    (reaches.fold(least, f32::max) * 1.01).log2().ceil().exp2().min(most)
}

/// The same in metres along a unit `direction`, from the eye.
pub fn reach_along(seen: &[Seen], view: u8, direction: Vec3, most: f32) -> f32 {
    reach_from(seen, view, direction.extend(0.0), [1e-3, most])
}

/// The least and greatest corner, in metres, of every cell of a scene's visible batches.
pub fn cell_bounds(scene: &Scene) -> Vec<[DVec3; 2]> {
    let mut boxes = Vec::new();
    for placed in scene.placed().iter().filter(|placed| placed.style.visible) {
        if let Placement::Batch(batch) = &placed.placement {
            let batch = &batch.moved_to(placed.model.origin());
            let (sphere, cells) = (placed.style.sphere(placed.model.about_own_origin()), batch.cells());
            boxes.extend(
                cells
                    .cells
                    .iter()
                    .filter_map(|cell| CellBounds::new(cell, sphere, batch))
                    .map(|b| [b.min, b.max]),
            );
        }
    }
    boxes
}
