//! The CPU culler: the reference for the renderer's compute shader, and its path without one.
//!
//! ```
//! # use throng_model::Model;
//! # use throng_scene::{Batch, Camera, Instance, cull::*};
//! let row: Batch = (-50..50).map(|z| Instance::at([0, 0, z * 10 + 5])).collect();
//! let view = View::new(&Camera::look_at([0, 0, 0], [0, 0, -1]), [1920, 1080]);
//! let culled = cull(&[Cullable::new(&Model::cube(), &row)], &view);
//! assert_eq!(culled.counters.instances_drawn, 50);
//! ```

pub(crate) mod rule;
pub(crate) mod spheres;
pub(crate) mod view;

use glam::DAffine3;
use throng_model::Model;

use self::rule::{FADE_STEPS, MAX_STEPS, Rule, switch_distance};
use self::spheres::{CellBounds, Kept, Spheres};
pub use self::view::{Frustum, View};
use crate::{Batch, Detail, InstanceParameters, Style};

/// What culling one view came to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Cells tested as objects.
    pub cells_considered: u64,
    /// Cells that passed.
    pub cells_drawn: u64,
    /// Instances in those cells.
    pub instances_considered: u64,
    /// Instances that passed. One in mid-fade counts once.
    pub instances_drawn: u64,
    /// The same by level, the full mesh first. One in mid-fade counts under its finer level.
    pub instances_per_level: Vec<u64>,
    /// Triangles in the levels drawn, both levels of a fade included.
    pub triangles_drawn: u64,
    /// The kinds of thing drawn: one for each model, level, material and handedness. Many share one draw call.
    pub draws: u64,
}

/// A batch and its model, prepared for culling many times.
#[derive(Clone)]
pub struct Cullable {
    model: Model,
    batch: Batch,
    spheres: Spheres,
    style: Style,
    detail: Detail,
}

impl Cullable {
    /// Sorts `batch` into cells, unless it has been already, and works out each instance's sphere.
    pub fn new(model: &Model, batch: &Batch) -> Self {
        let spheres = Spheres::new(batch, model.bounding_sphere().centre);
        Self {
            model: model.clone(),
            batch: batch.clone(),
            spheres,
            style: Style::default(),
            detail: Detail::default(),
        }
    }

    /// Allows this many pixels of error, instead of the model's tolerance.
    pub fn tolerance(mut self, pixels: f32) -> Self {
        self.style.tolerance = Some(pixels);
        self
    }

    /// Sets the cross-fade's width, as a share of the switch distance.
    pub fn fade(mut self, share: f32) -> Self {
        self.style.fade = Some(share);
        self
    }

    /// Fades instances out by this distance, in metres.
    pub fn range(mut self, metres: f32) -> Self {
        self.style.range = Some(metres);
        self
    }
}

/// An instance that is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Survivor {
    /// Its ID in its batch.
    pub id: u32,
    /// Its level; in mid-fade, the finer of the two.
    pub level: u8,
    /// The share of its pixels drawn at `level`.
    pub share: f32,
    /// The share drawn at the next level in use.
    pub next_share: f32,
}

/// What one surviving cell drew.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CellDrawn {
    /// The index of its batch among those given.
    pub batch: usize,
    /// Its part of [`Culled::survivors`].
    pub survivors: std::ops::Range<usize>,
    /// How many of them are at each level.
    pub instances_per_level: Vec<u32>,
}

/// The result of [`cull`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Culled {
    /// Each cell that passed.
    pub cells: Vec<CellDrawn>,
    /// Each instance that passed, compacted across cells.
    pub survivors: Vec<Survivor>,
    /// The survivors' transforms, at the same indices. Empty from [`cull_indices`].
    pub transforms: Vec<DAffine3>,
    /// The survivors' parameters, at the same indices. Empty from [`cull_indices`].
    pub parameters: Vec<InstanceParameters>,
    /// The totals.
    pub counters: Counters,
}

/// Culls cells, then their instances, gives each survivor a level, and gathers their data.
///
/// The scale parameter is folded into each transform, as on the GPU.
pub fn cull(batches: &[Cullable], view: &View) -> Culled {
    let mut culled = Culled::default();
    cull_indices(batches, view, &mut culled);
    for cell in &culled.cells {
        let batch = &batches[cell.batch].batch;
        for instance in
            culled.survivors[cell.survivors.clone()].iter().filter_map(|s| batch.get(s.id as usize))
        {
            culled.transforms.push(instance.transform());
            culled.parameters.push(instance.parameters);
        }
    }
    culled
}

/// As [`cull`], but stops at the list of survivors. It runs on the calling thread.
///
/// The result replaces `culled`, in its memory: filling a new list each frame takes as long as culling.
pub fn cull_indices(batches: &[Cullable], view: &View, culled: &mut Culled) {
    let mut survivors = std::mem::take(&mut culled.survivors);
    survivors.clear();
    *culled = Culled { survivors, ..Culled::default() };
    let mut kept: Vec<Kept> = Vec::new();
    for (index, Cullable { model, batch, spheres, style, detail }) in batches.iter().enumerate() {
        let rule = Rule::new(model, style, detail, view, None, model.impostor().map(|it| it.error));
        let levels = model.levels().len() + usize::from(model.impostor().is_some());
        let Culled { cells, survivors, counters, .. } = &mut *culled;
        counters.instances_per_level.resize(levels.max(counters.instances_per_level.len()), 0);
        let mut bins = [[0u64; 2]; MAX_STEPS + 1];
        for (number, cell) in spheres.cells.cells.iter().enumerate() {
            let Some(bounds) = CellBounds::new(cell, rule.sphere, batch) else { continue };
            counters.cells_considered += 1;
            let Some(seen) = bounds.in_view(&rule, view) else { continue };
            counters.cells_drawn += 1;
            counters.instances_considered += u64::from(cell.live);
            kept.clear();
            spheres.cull(number, &seen, &rule, view, &mut kept);
            let (start, mut instances_per_level) = (survivors.len(), vec![0; levels]);
            // One count for each instance: by step, handedness, and which of its two levels it draws.
            let mut tally = [[0u32; 8]; MAX_STEPS];
            survivors.extend(kept.iter().map(|&Kept { slot, step, split, present, mirrored }| {
                let step = usize::from(step) % MAX_STEPS;
                let kind =
                    usize::from(mirrored) | usize::from(split > 0) << 1 | usize::from(present > split) << 2;
                tally[step][kind] += 1;
                Survivor {
                    id: spheres.cells.id_at(slot as usize) as u32,
                    level: rule.levels[step],
                    share: f32::from(split) / FADE_STEPS as f32,
                    next_share: f32::from(present - split) / FADE_STEPS as f32,
                }
            }));
            for step in seen.steps[0]..=seen.steps[1] {
                for (kind, &count) in tally[step].iter().enumerate() {
                    bins[step][kind & 1] += u64::from(count) * (kind as u64 >> 1 & 1);
                    bins[step + 1][kind & 1] += u64::from(count) * (kind as u64 >> 2);
                    instances_per_level[usize::from(rule.levels[step])] += count;
                }
            }
            counters
                .instances_per_level
                .iter_mut()
                .zip(&instances_per_level)
                .for_each(|(sum, &n)| *sum += u64::from(n));
            cells.push(CellDrawn { batch: index, survivors: start..survivors.len(), instances_per_level });
        }
        for (&level, sides) in rule.levels.iter().zip(bins).take(rule.steps) {
            let (triangles, materials) = model.levels().get(usize::from(level)).map_or((2, 1), |level| {
                let slots: std::collections::BTreeSet<_> =
                    level.parts.iter().map(|part| part.material).collect();
                (level.triangles() as u64, slots.len() as u64)
            });
            counters.triangles_drawn += (sides[0] + sides[1]) * triangles;
            counters.draws += sides.iter().filter(|&&count| count > 0).count() as u64 * materials;
        }
    }
    culled.counters.instances_drawn = culled.survivors.len() as u64;
}

/// For each of `model`'s levels, then its impostor, the distance in metres from which its error is
/// within tolerance, for an instance of this `scale`. The cross-fade starts there.
///
/// Distances are to the nearest point of the bounding sphere. Once the impostor's distance is
/// reached, mesh levels with a greater one are used only where an impostor cannot be. In an
/// orthographic view, a level is in use if its figure is at most 1.
pub fn switch_distances(model: &Model, view: &View, scale: f32) -> Vec<f32> {
    let tolerance = model.tolerance().max(1e-9);
    let meshes = model
        .levels()
        .iter()
        .map(|level| switch_distance(level, level.error, model.bounding_sphere().radius, view, tolerance));
    let impostor = model.impostor().map(|impostor| impostor.error * view.pixels_per_metre / tolerance);
    meshes.chain(impostor).map(|distance| distance * scale).collect()
}
