//! Builds a model's chain of automatic levels.

use rayon::prelude::*;

use super::ladder::{Descent, Ladder, Plan};
use super::picture::Studio;
use super::raster::Sheet;
use super::topology::area;
use super::{Level, LevelOptions, MAX_LEVELS, plant, poses};
use crate::{Mesh, Model, Part, Texture};

/// Smaller models gain too little from levels.
pub(super) const FEWEST_TRIANGLES: usize = 300;
/// No level aims for fewer triangles than this.
pub(super) const LAST_LEVEL_TRIANGLES: usize = 16;
/// A level must have at most this share of the triangles of the one before.
pub(super) const WORTHWHILE: f32 = 0.8;
/// Losing a share of the coverage counts as an error of that share of the model's diameter, times this. Struts thinner
/// than a pixel stay within a pixel of where they were as they wither, yet together they are plain to see.
const LOST_COVERAGE_ERROR: f32 = 0.125;
const TEST_TEXTURE_SIZE: u32 = 256;

pub(super) fn build(model: &Model, options: LevelOptions) -> Vec<Level> {
    let model = &with_small_textures(model);
    let most = if options.levels == 0 { MAX_LEVELS - 1 } else { options.levels.min(MAX_LEVELS - 1) };
    if let Some(levels) = options.thin_leaves.then(|| plant::build(model, most)).flatten() {
        return levels;
    }
    let descent = descent(model, (model.triangles() >> most).max(LAST_LEVEL_TRIANGLES), 0.5);
    let mut stops = vec![0];
    while stops.len() <= most {
        let last = stops[stops.len() - 1];
        let before = descent.triangles[last];
        let worthwhile = descent.triangles.iter().position(|&n| n as f32 <= before as f32 * WORTHWHILE);
        let Some(first) = worthwhile.filter(|_| before / 2 >= LAST_LEVEL_TRIANGLES) else { break };
        stops.push(descent.nearest(before / 2).max(first));
    }
    solid_levels(model, &descent, &stops[1..])
}

/// One level with about `ratio` of the triangles.
pub(super) fn at_ratio(model: &Model, ratio: f32) -> Option<Level> {
    let target = ((model.triangles() as f32 * ratio) as usize).max(1);
    let descent = descent(model, target, ratio);
    let steps = descent.nearest(target);
    solid_levels(model, &descent, &[steps]).pop().filter(|_| steps > 0)
}

/// Ladders deep enough for the whole model to reach `fewest` triangles.
fn descent(model: &Model, fewest: usize, ratio: f32) -> Descent {
    let trials = poses::trial_poses(model);
    let total = model.triangles() as f32;
    let ladder = |part: &Part| {
        let share = part.mesh.triangles() as f32 / total;
        // Among several parts, finer and deeper ladders let each give up triangles where they matter least.
        let (ratio, depth) = if share > 0.9 { (ratio, 0.9) } else { (0.65, 0.25) };
        let plan = Plan {
            ratio,
            fewest: ((fewest as f32 * share * depth) as usize).max(4),
            prune: true,
            both_ways: true,
        };
        Ladder::new(model, part, part.mesh.faces(), &trials, plan)
    };
    Descent::new(model.parts().par_iter().map(ladder).collect())
}

fn solid_levels(model: &Model, descent: &Descent, stops: &[usize]) -> Vec<Level> {
    let surface = |steps: usize| -> f32 {
        descent
            .after(steps)
            .iter()
            .zip(&descent.ladders)
            .map(|((faces, _), ladder)| area(&ladder.positions, faces))
            .sum()
    };
    let sheets = |steps: usize| -> Vec<Sheet> {
        let rungs = descent.after(steps).into_iter().zip(&descent.ladders).zip(model.parts());
        rungs.map(|(((faces, _), ladder), part)| Sheet::new(model, part, &ladder.positions, faces)).collect()
    };
    // Coverage cannot change much unless the area does, so most levels need no pictures.
    let full_area = surface(0);
    let first_withered = stops.iter().position(|&steps| (surface(steps) / full_area - 1.0).abs() > 0.04);
    let studio = first_withered.map(|first| (first, Studio::new(model, &sheets(0), 6, 96, 0)));
    let level = |(index, &steps): (usize, &usize)| {
        let rungs = descent.after(steps);
        let mut error = rungs.iter().map(|&(_, error)| error).fold(0.0, f32::max);
        if let Some((_, studio)) = studio.as_ref().filter(|(first, _)| index >= *first) {
            error = error
                .max(studio.coverage_change(&sheets(steps)).abs() * studio.diameter() * LOST_COVERAGE_ERROR);
        }
        Level::new(
            model.parts().iter().zip(rungs).map(|(part, (faces, _))| with_faces(part, faces)).collect(),
            error,
        )
    };
    stops.par_iter().enumerate().map(level).collect()
}

/// The part with other triangles over the same vertices.
pub(super) fn with_faces(part: &Part, faces: &[[u32; 3]]) -> Part {
    if faces == part.mesh.faces() {
        return part.clone();
    }
    part.with_mesh(Mesh::trusted(part.mesh.vertices().clone(), faces.as_flattened().to_vec()))
}

/// Test pictures are small, and would spend their time on cache misses. Picking texels, not averaging them, keeps
/// the coverage of cut-outs.
fn with_small_textures(model: &Model) -> Model {
    let mut small = model.clone();
    for slot in 0..model.materials().len() {
        let Some(map) = small.material_mut(slot).and_then(|material| material.colour_map.as_mut()) else {
            continue;
        };
        let full = map.texture.clone();
        let [width, height] = [full.width(), full.height()].map(|side| side.min(TEST_TEXTURE_SIZE));
        let pick =
            |i: u32, small: u32, full: u32| (2 * i as usize + 1) * full as usize / (2 * small as usize);
        map.texture = Texture::from_fn(width, height, |x, y| {
            full.pixels().as_chunks().0
                [pick(y, height, full.height()) * full.width() as usize + pick(x, width, full.width())]
        });
    }
    small
}
