//! Ever simpler versions of each surface, measured, and the order in which a model takes them.

use std::sync::OnceLock;

use glam::Vec3;
use rayon::prelude::*;

use super::distance::Surface;
use super::simplify::Simplifier;
use super::topology::compact;
use crate::{Model, Palette, Part};

/// Below this size a rung is made from a much finer one, which costs little and stops errors from piling up.
const CHEAP_TRIANGLES: usize = 8000;
/// Rungs this small are drawn in the greatest numbers and are quick to make, so they get several attempts.
const COARSE_TRIANGLES: usize = 400;
/// With more triangles than this, a surface's vertices alone sample it well enough.
const DENSE_TRIANGLES: usize = 2000;

/// How a surface is to be simplified and judged.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// Each rung's share of the triangles of the one before.
    pub ratio: f32,
    /// No rung aims for fewer triangles.
    pub fewest: usize,
    /// Whether separate pieces may vanish.
    pub prune: bool,
    /// Whether to measure from the full surface to the rung as well, which is what finds lost pieces.
    pub both_ways: bool,
}

/// The rungs of one surface, finest first.
pub(super) struct Ladder {
    /// Model-space positions at rest.
    pub positions: Vec<Vec3>,
    pub rungs: Vec<Vec<[u32; 3]>>,
    /// In model units, never decreasing.
    pub errors: Vec<f32>,
}

impl Ladder {
    pub fn new(model: &Model, part: &Part, faces: &[[u32; 3]], trials: &[Palette], plan: Plan) -> Self {
        let binding = model.skeleton().binding(part);
        let deforms = binding.skinned || !part.mesh.vertices().targets.is_empty();
        let palettes = std::iter::once(model.rest_palette()).chain(trials.iter().filter(|_| deforms));
        let mut poses: Vec<Vec<Vec3>> =
            palettes.map(|palette| model.posed_positions(part, palette)).collect();
        poses.dedup();
        // A rigid part's error grows only if a clip scales it up.
        let size = |palette: &Palette| {
            palette
                .joint(binding.first_joint)
                .matrix3
                .to_cols_array()
                .iter()
                .map(|v| v * v)
                .sum::<f32>()
                .sqrt()
        };
        let rest_size = size(model.rest_palette()).max(f32::MIN_POSITIVE);
        let swell =
            trials.iter().filter(|_| !deforms).map(|palette| size(palette) / rest_size).fold(1.0, f32::max);

        let steps = std::iter::successors(Some(faces.len() as f32 * plan.ratio), |n| Some(n * plan.ratio));
        let targets: Vec<usize> =
            steps.map(|n| n as usize).take_while(|&n| n >= plan.fewest.max(1)).collect();
        let mut rungs = vec![faces.to_vec()];
        let mut errors = vec![0.0];
        if !targets.is_empty() {
            let ((simplifier, mut first), (full, points)) = rayon::join(
                || {
                    // A fine rung can be made without the full surface's tree, so it need not wait for it.
                    let simplifier = Simplifier::new(part.mesh.vertices(), &poses, faces);
                    let first = (targets[0] > COARSE_TRIANGLES)
                        .then(|| simplifier.reduce(&simplifier.faces, targets[0], plan.prune, &[]));
                    (simplifier, first)
                },
                || {
                    let full: Vec<Surface> =
                        poses.par_iter().map(|pose| Surface::indexed(pose, faces)).collect();
                    (full, compact(faces, poses[0].len()).0)
                },
            );
            let measure = |rung: &[[u32; 3]]| {
                poses.iter().zip(&full).fold(0.0, |mut error, (pose, full)| {
                    let simple = Surface::indexed(pose, rung);
                    if plan.both_ways {
                        error = simple.farthest(&points, error, |&i| std::iter::once(pose[i as usize]));
                        if full.len() < DENSE_TRIANGLES {
                            error = simple.farthest_inside(full, error);
                        }
                    }
                    full.farthest_inside(&simple, error)
                })
            };
            let measured: Vec<OnceLock<f32>> = targets.iter().map(|_| OnceLock::new()).collect();
            // Each rung is measured while the next is made.
            rayon::scope(|scope| {
                for (&target, slot) in targets.iter().zip(&measured) {
                    let last = rungs.len() - 1;
                    let from = rungs
                        .iter()
                        .position(|rung| rung.len() <= CHEAP_TRIANGLES.min(target * 5))
                        .unwrap_or(last);
                    let from = if from == 0 { &simplifier.faces } else { &rungs[from] };
                    let rung = if let Some(first) = first.take() {
                        first
                    } else if target <= COARSE_TRIANGLES {
                        simplifier.reduce_closely(from, target, plan.prune, &full[0])
                    } else {
                        simplifier.reduce(from, target, plan.prune, &[])
                    };
                    if !rung.is_empty() && rung.len() * 10 < rungs[last].len() * 9 {
                        rungs.push(rung.clone());
                        scope.spawn(move |_| {
                            slot.get_or_init(|| measure(&rung));
                        });
                    }
                }
            });
            for error in measured.into_iter().filter_map(OnceLock::into_inner) {
                errors.push((error * swell).max(errors[errors.len() - 1]));
            }
        }
        Self { positions: poses.swap_remove(0), rungs, errors }
    }
}

/// Every step down any of a model's ladders, least error first. The first `n` steps make one version of the model.
pub(super) struct Descent {
    pub ladders: Vec<Ladder>,
    /// The ladder that each step descends.
    steps: Vec<usize>,
    /// The triangles left after each number of steps.
    pub triangles: Vec<usize>,
}

impl Descent {
    pub fn new(ladders: Vec<Ladder>) -> Self {
        let mut steps: Vec<(usize, usize)> = ladders
            .iter()
            .enumerate()
            .flat_map(|(i, ladder)| (1..ladder.rungs.len()).map(move |rung| (i, rung)))
            .collect();
        steps.sort_by(|a, b| ladders[a.0].errors[a.1].total_cmp(&ladders[b.0].errors[b.1]));
        let mut triangles = vec![ladders.iter().map(|ladder| ladder.rungs[0].len()).sum::<usize>()];
        for &(i, rung) in &steps {
            triangles.push(
                triangles[triangles.len() - 1]
                    - (ladders[i].rungs[rung - 1].len() - ladders[i].rungs[rung].len()),
            );
        }
        Self { ladders, steps: steps.into_iter().map(|(i, _)| i).collect(), triangles }
    }

    /// The number of steps that comes nearest to a triangle count, by ratio.
    pub fn nearest(&self, target: usize) -> usize {
        let miss = |steps: &usize| (self.triangles[*steps].max(1) as f32 / target.max(1) as f32).ln().abs();
        (0..self.triangles.len()).min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(0)
    }

    /// Each ladder's triangles and error after some steps.
    pub fn after(&self, steps: usize) -> Vec<(&[[u32; 3]], f32)> {
        let mut rungs = vec![0; self.ladders.len()];
        self.steps[..steps].iter().for_each(|&ladder| rungs[ladder] += 1);
        self.ladders
            .iter()
            .zip(rungs)
            .map(|(ladder, rung)| (&ladder.rungs[rung][..], ladder.errors[rung]))
            .collect()
    }
}
