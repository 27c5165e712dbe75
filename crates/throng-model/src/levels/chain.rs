//! Builds a model's chain of automatic levels.

use super::distance::Measure;
use super::figure::Figure;
use super::judge::{Bake, Judge};
use super::plant::{Plant, second_look};
use super::solid::{self, Care, Plan};
use super::workshop::Workshop;
use super::{Impostor, LAST_LEVEL_TRIANGLES, Level, LevelOptions, MAX_LEVELS};
use crate::Model;

#[derive(Default)]
pub(super) struct Chain {
    /// After the full one.
    pub levels: Vec<Level>,
    pub impostor_error: Option<f32>,
}

/// If `model` is a level of a larger one, `stands_for` is that one's triangles, and otherwise 0.
pub(super) fn build(model: &Model, options: LevelOptions, stands_for: usize) -> Chain {
    let most_rungs = options.levels_within(MAX_LEVELS - 1);
    let workshop = Workshop::new(model);
    let plant = (options.thin_leaves && !options.lock_borders).then(|| Plant::new(&workshop)).flatten();
    let views = if plant.is_some() { Judge::PLANT_VIEWS } else { Judge::SOLID_VIEWS };
    let bake = (options.impostor && !options.lock_borders).then(|| Bake::of(model));
    let measure = |judge: &mut Judge, bake: Bake| {
        let (impostor, texel) = judge.impostor(bake);
        match plant {
            Some(_) => second_look(judge, impostor, texel),
            None => judge.error(impostor, texel, judge.greatest_error()),
        }
    };
    // The judge that sees the levels can measure the impostor meanwhile, if it sees every copy, and only at rest.
    let shares_judge = workshop.sample.is_whole() && workshop.trials.is_empty();
    let mut impostor_error = None;
    let thinned = plant.as_ref().and_then(Plant::without_twins);
    let make_judge = || {
        let mut judge = workshop.judge(thinned.as_ref().unwrap_or(&workshop.figure), views);
        impostor_error = bake.filter(|_| shares_judge).map(|bake| measure(&mut judge, bake));
        judge
    };
    let levels = match &plant {
        Some(plant) => plant.levels(most_rungs, make_judge),
        None => {
            // A crowd has no impostor, so most of it is drawn with the last few levels, and smaller steps pay.
            let last_ratio = if model.is_animated() && options.levels == 0 { 0.8 } else { 0.5 };
            let plan = Plan { ratio: 0.5, last_ratio, fewest: LAST_LEVEL_TRIANGLES, most_rungs };
            let care = Care { lock_borders: options.lock_borders, refit: options.thin_leaves, stands_for };
            solid::levels(&workshop, plan, care, make_judge)
        }
    };
    let levels = workshop.spread(model, levels);
    if let Some(bake) = bake.filter(|_| !shares_judge) {
        // Among many copies, none is large enough in the impostor for more than a coarse level to be needed.
        let is_enough = |level: &&Level| level.error <= bake.radius / Impostor::VIEW_SIZE as f32;
        let enough = levels.iter().take_while(is_enough).last().filter(|_| !workshop.sample.is_whole());
        let figure = Figure::new(model, enough.map_or(model.parts(), |level| &level.parts), &[]);
        impostor_error = Some(measure(&mut workshop.judge(&figure, views), bake));
    }
    Chain { levels, impostor_error }
}

/// One level with about `ratio` of the triangles.
pub(super) fn at_ratio(model: &Model, ratio: f32) -> Option<Level> {
    let workshop = Workshop::new(model);
    let plan = Plan { ratio, last_ratio: ratio, fewest: 1, most_rungs: 1 };
    let levels =
        solid::levels(&workshop, plan, Care { lock_borders: false, refit: false, stands_for: 0 }, || {
            workshop.judge(&workshop.figure, Judge::SOLID_VIEWS)
        });
    workshop.spread(model, levels).pop()
}

/// The greatest distance between the surfaces of two models at rest, which need have nothing in common.
pub(super) fn distance_between(full: &Model, simpler: &Model) -> f32 {
    let [full, simpler] = [full, simpler].map(|model| Figure::new(model, model.parts(), &[]));
    full.distance_to(&simpler, Measure { losses: true, vertices: true })
}
