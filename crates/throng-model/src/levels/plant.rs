//! Levels for models with leaf cards, fitted to pictures of the full model and judged by them.

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::Level;
use super::cards::Foliage;
use super::chain::{LAST_LEVEL_TRIANGLES, WORTHWHILE, with_faces};
use super::ladder::{Descent, Ladder, Plan};
use super::picture::Studio;
use super::poses::trial_poses;
use super::raster::Sheet;
use super::thinning::Merges;
use super::topology::{area, area_vector, compact, corners};
use crate::{Bounds, Mesh, Model, Part};

/// A level whose coverage is further off than this from any side ends the chain.
const COVERAGE_LIMIT: f32 = 0.04;
/// A level whose mean colour is further off than this waits until the model is [`TINY_PIXELS`] across, or less.
const COLOUR_LIMIT: f32 = 0.03;
const TINY_PIXELS: f32 = 64.0;
/// Once a level has to wait until the model is this small, a simpler one could not keep the coverage.
const LAST_LEVEL_PIXELS: f32 = 50.0;
const FITTING_ROUNDS: usize = 3;

struct Plant<'a> {
    model: &'a Model,
    foliage: Vec<Foliage>,
    merges: Vec<Merges>,
    /// Where each part's cards start in a numbering of all of them, and then their total.
    first_card: Vec<usize>,
    /// By part and vertex, the card in that numbering.
    card_numbers: Vec<Vec<u32>>,
    /// Two ladders for each part: its solid triangles, then its leaves.
    descent: Descent,
}

/// How far a level simplifies surfaces, and what share of the cards it keeps.
#[derive(Clone, Copy, PartialEq)]
struct Recipe {
    steps: usize,
    keep: f32,
}

/// One part of a level, in model space, over the numbering of the full part's vertices.
struct Shape {
    positions: Vec<Vec3>,
    faces: Vec<[u32; 3]>,
    moved: bool,
}

/// The levels, or nothing if the model has no leaf cards.
pub(super) fn build(model: &Model, most: usize) -> Option<Vec<Level>> {
    let plant = Plant::new(model)?;
    let ungrown = vec![0.0; plant.first_card[model.parts().len()]];
    let mut last = Recipe { steps: 0, keep: 1.0 };
    let full = plant.shapes(last, &ungrown);
    let full = plant.sheets(&full);
    let (judge, fitters): (Studio, Vec<Studio>) = rayon::join(
        || Studio::new(model, &full, 8, 192, 0),
        || (1..=FITTING_ROUNDS).into_par_iter().map(|set| Studio::new(model, &full, 8, 96, set)).collect(),
    );
    let chooser = Studio::new(model, &full, 3, 96, FITTING_ROUNDS + 1);

    let mut recipes = Vec::new();
    let mut triangles = model.triangles();
    while recipes.len() < most && triangles / 2 >= LAST_LEVEL_TRIANGLES {
        let rate = |recipe: Recipe| {
            let shapes = plant.shapes(recipe, &ungrown);
            let count: usize = shapes.iter().map(|shape| shape.faces.len()).sum();
            let verdict = chooser.judge(&plant.sheets(&shapes));
            let error =
                verdict.error.max(plant.solid_error(recipe)).max(colour_error(verdict.colour, &judge));
            (count as f32 <= triangles as f32 * WORTHWHILE).then_some((error * count as f32, recipe, count))
        };
        let rated: Vec<_> = plant.candidates(last, triangles / 2).into_par_iter().filter_map(rate).collect();
        let Some((rating, recipe, count)) = rated.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
            break;
        };
        recipes.push(recipe);
        (last, triangles) = (recipe, count);
        if rating / count as f32 > judge.diameter() / LAST_LEVEL_PIXELS {
            break;
        }
    }

    let finish = |&recipe: &Recipe| {
        let mut growth = ungrown.clone();
        let mut shapes = plant.shapes(recipe, &growth);
        let fit = |growth: &mut Vec<f32>, shapes: &mut Vec<Shape>| {
            for studio in &fitters {
                let wanted = studio.wanted_growth(&plant.sheets(shapes), growth.len());
                growth
                    .iter_mut()
                    .zip(wanted)
                    .for_each(|(growth, more)| *growth = (*growth + more).clamp(-1.5, 1.5));
                *shapes = plant.shapes(recipe, growth);
            }
        };
        // Cards that all stay are best left exactly as they are, if the coverage allows.
        let untouched = (recipe.keep == 1.0).then(|| judge.judge(&plant.sheets(&shapes)));
        let verdict =
            untouched.filter(|verdict| verdict.coverage < COVERAGE_LIMIT / 2.0).unwrap_or_else(|| {
                fit(&mut growth, &mut shapes);
                judge.judge(&plant.sheets(&shapes))
            });
        let error = verdict.error.max(plant.solid_error(recipe)).max(colour_error(verdict.colour, &judge));
        let parts = model.parts().iter().zip(&shapes).map(|(part, shape)| plant.part(part, shape));
        (verdict.coverage <= COVERAGE_LIMIT).then(|| Level::new(parts.collect(), error))
    };
    let levels: Vec<Option<Level>> = recipes.par_iter().map(finish).collect();
    Some(levels.into_iter().map_while(|level| level).collect())
}

/// A shift of colour does not average out over a forest, however small each tree is.
fn colour_error(shift: f32, studio: &Studio) -> f32 {
    (shift / COLOUR_LIMIT).powi(3).min(16.0) * studio.diameter() / TINY_PIXELS
}

impl<'a> Plant<'a> {
    fn new(model: &'a Model) -> Option<Self> {
        let foliage: Vec<Foliage> = model.parts().par_iter().map(|part| Foliage::of(model, part)).collect();
        let mut first_card = vec![0];
        foliage
            .iter()
            .for_each(|found| first_card.push(first_card[first_card.len() - 1] + found.cards.len()));
        if first_card[foliage.len()] == 0 {
            return None;
        }
        let parts = || model.parts().par_iter().zip(&foliage);
        let leaf_area: f32 = foliage.iter().flat_map(|found| &found.cards).map(|card| card.area).sum();
        let solid_areas: Vec<f32> = parts()
            .map(|(part, found)| area(&model.posed_positions(part, model.rest_palette()), &found.solid))
            .collect();
        // A twig lost inside a canopy is judged by the pictures. A wall beside a pot plant is not a twig.
        let both_ways = solid_areas.iter().sum::<f32>() > leaf_area;
        let trials = trial_poses(model);
        let ladders = parts().flat_map(|(part, found)| {
            let solid = Plan { ratio: 0.7, fewest: 8, prune: true, both_ways };
            let leaves = Plan { ratio: 0.7, fewest: 3 * found.cards.len(), prune: false, both_ways: true };
            [(&found.solid, solid), (&found.leaves, leaves)]
                .into_par_iter()
                .map(|(faces, plan)| Ladder::new(model, part, faces, &trials, plan))
        });
        let (ladders, merges) = rayon::join(
            || ladders.collect(),
            || foliage.par_iter().map(|found| Merges::new(&found.cards)).collect(),
        );
        let numbers = |(found, &first): (&Foliage, &usize)| {
            found.card_of.iter().map(|card| card.saturating_add(first as u32)).collect()
        };
        let card_numbers = foliage.iter().zip(&first_card).map(numbers).collect();
        Some(Self { model, foliage, merges, first_card, card_numbers, descent: Descent::new(ladders) })
    }

    fn solid_error(&self, recipe: Recipe) -> f32 {
        self.descent.after(recipe.steps).iter().step_by(2).map(|&(_, error)| error).fold(0.0, f32::max)
    }

    /// Ways to reach about `target` triangles, from mostly thinning to mostly simplifying.
    fn candidates(&self, last: Recipe, target: usize) -> Vec<Recipe> {
        let now = self.descent.triangles[last.steps];
        let mut recipes: Vec<Recipe> = Vec::new();
        let mut counts = Vec::new();
        for steps in last.steps..self.descent.triangles.len() {
            let solid: usize =
                self.descent.after(steps).iter().step_by(2).map(|(faces, _)| faces.len()).sum();
            let leaves = self.descent.triangles[steps] - solid;
            let keep = (target as f32 - solid as f32) / leaves.max(1) as f32;
            // Very nearly enough is not worth moving every leaf for.
            let enough = keep >= last.keep * 0.85;
            let distinct = counts
                .last()
                .is_none_or(|&before: &usize| (before - self.descent.triangles[steps]) * 200 > now);
            if enough || (keep > last.keep * 0.25 && distinct) {
                recipes.push(Recipe { steps, keep: if enough { last.keep } else { keep } });
                counts.push(self.descent.triangles[steps]);
            }
            if enough {
                break;
            }
        }
        if recipes.is_empty() {
            return vec![Recipe { steps: self.descent.triangles.len() - 1, keep: last.keep * 0.5 }];
        }
        let mut spread: Vec<Recipe> =
            (0..4).map(|i| recipes[(i * (recipes.len() - 1)).div_ceil(3)]).collect();
        spread.dedup();
        spread
    }

    /// `growth` is the logarithm of a further change in each card's area.
    fn shapes(&self, recipe: Recipe, growth: &[f32]) -> Vec<Shape> {
        let rungs = self.descent.after(recipe.steps);
        let shape = |i: usize| {
            let mut shape = Shape {
                positions: self.descent.ladders[2 * i].positions.clone(),
                faces: rungs[2 * i].0.to_vec(),
                moved: false,
            };
            let growth = &growth[self.first_card[i]..self.first_card[i + 1]];
            shape.moved = !growth.is_empty() && (recipe.keep < 1.0 || growth.iter().any(|&g| g != 0.0));
            if shape.moved {
                self.thin(i, rungs[2 * i + 1].0, recipe.keep, growth, &mut shape);
            } else {
                shape.faces.extend(rungs[2 * i + 1].0);
            }
            shape
        };
        (0..self.foliage.len()).map(shape).collect()
    }

    fn thin(&self, part: usize, leaves: &[[u32; 3]], keep: f32, growth: &[f32], shape: &mut Shape) {
        let Foliage { cards, card_of, leaves: all_leaves, .. } = &self.foliage[part];
        let clusters = self.merges[part].keeping(cards, keep);
        let card = |vertex: u32| card_of[vertex as usize] as usize;
        let areas = |faces: &[[u32; 3]]| {
            let mut areas = vec![0.0; cards.len()];
            faces.iter().for_each(|&face| {
                areas[card(face[0])] += area_vector(corners(&shape.positions, face)).length()
            });
            areas
        };
        let (before, now) = (areas(all_leaves), areas(leaves));
        let whole = |face: &[u32; 3]| {
            face.iter().all(|&i| card(i) == card(face[0])) && clusters[card(face[0])].is_some()
        };
        let kept: Vec<[u32; 3]> = leaves.iter().copied().filter(whole).collect();
        let (bounds, binding) =
            (self.model.bounds(), self.model.skeleton().binding(&self.model.parts()[part]));
        let mut reach = vec![Bounds::EMPTY; cards.len()];
        let used = compact(&kept, card_of.len()).0;
        for &vertex in &used {
            let (index, position) = (card(vertex), &mut shape.positions[vertex as usize]);
            let (card, Some(cluster)) = (&cards[index], clusters[index]) else { continue };
            let factor =
                cluster.area / card.area * (before[index] / now[index]).min(2.0) * growth[index].exp();
            // A blade or frond spans much of its plant, so it widens where it stands; a small leaf grows all round.
            let rooted = (3.0 * card.length / bounds.size().max_element() - 0.6).clamp(0.0, 1.0);
            let lengthen = factor.powf(0.5 - 0.45 * rooted);
            let offset = *position - card.centre;
            let widened = card.across * offset.dot(card.across) * (factor / lengthen - lengthen);
            let centre = if binding.skinned { card.centre } else { cluster.centre.lerp(card.centre, rooted) };
            *position = centre + offset * lengthen + widened;
            reach[index] = reach[index].including(*position);
        }
        // Grown cards are nudged back towards the model's box, which keeps the outline and the bounds tight.
        let slack = bounds.size() * 0.03;
        for &vertex in &used {
            let reach = reach[card(vertex)];
            shape.positions[vertex as usize] += (bounds.min - slack - reach.min).max(Vec3::ZERO)
                + (bounds.max + slack - reach.max).min(Vec3::ZERO);
        }
        shape.faces.extend(kept);
    }

    fn sheets<'s>(&'s self, shapes: &'s [Shape]) -> Vec<Sheet<'s>> {
        let sheet = |(i, shape): (usize, &'s Shape)| {
            let mut sheet = Sheet::new(self.model, &self.model.parts()[i], &shape.positions, &shape.faces);
            sheet.cards = &self.card_numbers[i];
            sheet
        };
        shapes.iter().enumerate().map(sheet).collect()
    }

    fn part(&self, part: &Part, shape: &Shape) -> Part {
        if shape.faces.is_empty() {
            return with_faces(part, &part.mesh.faces()[..part.mesh.triangles().min(1)]);
        }
        if !shape.moved {
            return with_faces(part, &shape.faces);
        }
        let (used, faces) = compact(&shape.faces, shape.positions.len());
        let mut vertices = part.mesh.vertices().gather(&used);
        let (binding, palette) = (self.model.skeleton().binding(part), self.model.rest_palette());
        let to_mesh: Affine3A = palette.joint(binding.first_joint).inverse();
        for (position, &i) in vertices.positions.iter_mut().zip(&used) {
            let shift =
                to_mesh.transform_vector3(shape.positions[i as usize] - palette.place(part, binding, i));
            if shift.is_finite() {
                *position = (Vec3::from(*position) + shift).into();
            }
        }
        part.with_mesh(Mesh::trusted(vertices.into(), faces.into_flattened()))
    }
}
