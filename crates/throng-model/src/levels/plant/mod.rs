//! Levels for models that are mostly leaf cards, fitted to pictures of the full model.

mod cards;
mod descent;
mod picture;
mod raster;
mod second_look;
mod shape;
mod thinning;

use rayon::prelude::*;

use self::cards::{Foliage, face_all_ways};
use self::descent::{Descent, Stage};
use self::picture::{Studio, Verdict};
pub(super) use self::second_look::second_look;
use self::shape::{Canopy, Shape};
use super::figure::Figure;
use super::judge::Judge;
use super::topology::area;
use super::workshop::Workshop;
use super::{LAST_LEVEL_TRIANGLES, Level};

/// With less of its picture in leaves than this, a model is a solid: a wall with ivy, or a pot with a plant in it.
const LEAST_LEAF_SHARE: f32 = 0.6;
/// A level must have at most this share of the triangles of the one before.
const WORTHWHILE: f32 = 0.8;
/// A level whose coverage is further off than this from any side ends the chain.
const COVERAGE_LIMIT: f32 = 0.04;
/// A level whose mean colour is further off than this waits until the model is [`TINY_PIXELS`] across, or less.
const COLOUR_LIMIT: f32 = 0.03;
const TINY_PIXELS: f32 = 64.0;
/// Once a level has to wait until the model is this small, a simpler one could not keep the coverage.
const LAST_LEVEL_PIXELS: f32 = 50.0;
const FITTING_ROUNDS: usize = 3;

pub(super) struct Plant<'a> {
    workshop: &'a Workshop,
    canopy: Canopy<'a>,
    descent: Descent,
    /// Rates the ways of making each level.
    chooser: Studio,
}

/// How far a level simplifies surfaces, and what share of the cards it keeps.
#[derive(Clone, Copy, PartialEq)]
struct Recipe {
    steps: usize,
    keep: f32,
}

impl<'a> Plant<'a> {
    /// Nothing if the model is not a plant.
    pub fn new(workshop: &'a Workshop) -> Option<Self> {
        let sample = &workshop.sample;
        let find = |(index, part)| {
            if sample.leads(index) { Foliage::of(&sample.model, part) } else { Foliage::default() }
        };
        let foliage: Vec<Foliage> = sample.model.parts().par_iter().enumerate().map(find).collect();
        if !face_all_ways(foliage.iter().flat_map(|found| &found.cards)) {
            return None;
        }
        let canopy = Canopy::new(sample, foliage);
        let chooser =
            Studio::new(&canopy.model, &canopy.sheets(&canopy.full_shapes()), 3, 96, FITTING_ROUNDS + 1);
        if chooser.leaf_share() < LEAST_LEAF_SHARE {
            return None;
        }
        let leaf_area: f32 = canopy.foliage.iter().flat_map(|found| &found.cards).map(|card| card.area).sum();
        let woods = canopy
            .foliage
            .iter()
            .zip(&canopy.positions)
            .map(|(found, positions)| area(positions, &found.solid));
        // A twig lost inside a canopy is judged by the pictures. A pole that holds one up is not a twig.
        let descent = Descent::new(workshop, &canopy.foliage, woods.sum::<f32>() > leaf_area);
        Some(Self { workshop, canopy, descent, chooser })
    }

    /// The sample with the twins that its levels keep, if it has any to drop. A judge shows the first of two surfaces that
    /// coincide, where a GPU shows either, so it would hold the choice against a level.
    pub fn without_twins(&self) -> Option<Figure> {
        let (sample, shapes) = (&self.workshop.sample, self.canopy.full_shapes());
        let kept: usize = shapes.iter().map(|shape| shape.faces.len()).sum();
        (kept < sample.leading_triangles(sample.model.parts()))
            .then(|| self.workshop.figure_of(&self.canopy.parts(&shapes)))
    }

    /// Levels of the sample, finest first. `make_judge` is called while they are fitted.
    pub fn levels<'j>(&self, most: usize, make_judge: impl FnOnce() -> Judge<'j> + Send) -> Vec<Level> {
        let (mut levels, mut judge) = rayon::join(|| self.fitted_levels(most), make_judge);
        let figures: Vec<Figure> =
            levels.par_iter().map(|level| self.workshop.figure_of(&level.parts)).collect();
        for (level, figure) in levels.iter_mut().zip(&figures).filter(|(level, _)| level.error > 0.0) {
            level.error = second_look(&mut judge, figure.into(), level.error);
        }
        levels
    }

    fn fitted_levels(&self, most: usize) -> Vec<Level> {
        let (canopy, full) = (&self.canopy, self.canopy.full_shapes());
        let studio = |views, size, set| Studio::new(&canopy.model, &canopy.sheets(&full), views, size, set);
        let ((blocks, fitters), recipes): ((Studio, Vec<Studio>), _) = rayon::join(
            || {
                rayon::join(
                    || studio(8, 192, 0),
                    || (1..=FITTING_ROUNDS).into_par_iter().map(|set| studio(8, 96, set)).collect(),
                )
            },
            || self.recipes(most),
        );
        let finish = |&recipe: &Recipe| {
            let mut growth = vec![0.0; canopy.cards()];
            let mut shapes = self.shapes(recipe, &growth);
            // Cards that all stay are best left exactly as they are, if the coverage allows.
            let untouched = (recipe.keep == 1.0).then(|| blocks.judge(&canopy.sheets(&shapes)));
            let verdict =
                untouched.filter(|verdict| verdict.coverage < COVERAGE_LIMIT / 2.0).unwrap_or_else(|| {
                    for studio in &fitters {
                        let wanted = studio.wanted_growth(&canopy.sheets(&shapes), growth.len());
                        growth
                            .iter_mut()
                            .zip(wanted)
                            .for_each(|(growth, more)| *growth = (*growth + more).clamp(-1.5, 1.5));
                        shapes = self.shapes(recipe, &growth);
                    }
                    blocks.judge(&canopy.sheets(&shapes))
                });
            (verdict.coverage <= COVERAGE_LIMIT)
                .then(|| Level::new(canopy.parts(&shapes), self.error(recipe, &verdict)))
        };
        let levels: Vec<Option<Level>> = recipes.par_iter().map(finish).collect();
        levels.into_iter().map_while(|level| level).collect()
    }

    fn recipes(&self, most: usize) -> Vec<Recipe> {
        let (mut recipes, ungrown) = (Vec::new(), vec![0.0; self.canopy.cards()]);
        let sample = &self.workshop.sample;
        let (mut last, mut triangles) =
            (Recipe { steps: 0, keep: 1.0 }, sample.leading_triangles(sample.model.parts()));
        while recipes.len() < most && triangles / 2 >= LAST_LEVEL_TRIANGLES {
            let rate = |recipe: Recipe| {
                let shapes = self.shapes(recipe, &ungrown);
                let count: usize = shapes.iter().map(|shape| shape.faces.len()).sum();
                let error = self.error(recipe, &self.chooser.judge(&self.canopy.sheets(&shapes)));
                (count > 0 && count as f32 <= triangles as f32 * WORTHWHILE).then_some((
                    error * count as f32,
                    recipe,
                    count,
                ))
            };
            let rated: Vec<_> =
                self.candidates(last, triangles / 2).into_par_iter().filter_map(rate).collect();
            let Some((rating, recipe, count)) = rated.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            recipes.push(recipe);
            (last, triangles) = (recipe, count);
            if rating / count as f32 > self.chooser.diameter() / LAST_LEVEL_PIXELS {
                break;
            }
        }
        recipes
    }

    /// A shift of colour does not average out over a forest, however small each tree is.
    fn error(&self, recipe: Recipe, verdict: &Verdict) -> f32 {
        let colour =
            (verdict.colour / COLOUR_LIMIT).powi(3).min(16.0) * self.chooser.diameter() / TINY_PIXELS;
        verdict.error.max(self.descent.after(recipe.steps)[0].error).max(colour)
    }

    /// Ways to reach about `target` triangles, from mostly thinning to mostly simplifying.
    fn candidates(&self, last: Recipe, target: usize) -> Vec<Recipe> {
        let triangles = |steps: usize| self.descent.after(steps).map(|stage| stage.triangles);
        let total = |steps: usize| triangles(steps).iter().sum::<usize>();
        let mut recipes: Vec<Recipe> = Vec::new();
        for steps in last.steps..=self.descent.steps() {
            let [wood, leaves] = triangles(steps);
            let keep = (target as f32 - wood as f32) / leaves.max(1) as f32;
            // Very nearly enough is not worth moving every leaf for.
            let enough = keep >= last.keep * 0.85;
            let distinct = recipes
                .last()
                .is_none_or(|before| (total(before.steps) - total(steps)) * 200 > total(last.steps));
            if enough || (keep > last.keep * 0.25 && distinct) {
                recipes.push(Recipe { steps, keep: if enough { last.keep } else { keep } });
            }
            if enough {
                break;
            }
        }
        if recipes.is_empty() {
            return vec![Recipe { steps: self.descent.steps(), keep: last.keep * 0.5 }];
        }
        let mut spread: Vec<Recipe> =
            (0..4).map(|i| recipes[(i * (recipes.len() - 1)).div_ceil(3)]).collect();
        spread.dedup();
        spread
    }

    fn shapes(&self, recipe: Recipe, growth: &[f32]) -> Vec<Shape> {
        self.canopy.shapes(
            self.descent.after(recipe.steps).map(|stage: &Stage| &stage.parts[..]),
            recipe.keep,
            growth,
        )
    }
}
