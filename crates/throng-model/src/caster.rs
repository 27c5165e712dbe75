//! The full mesh at rest, prepared for many searches.

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::bvh::Bvh;
use crate::{Binding, Bounds, Palette, Part, Skeleton};

/// A large model has about this many runs, unless they would be longer than `LONGEST_RUN`.
const RUNS: usize = 1 << 19;
const LONGEST_RUN: usize = 32;
const CUT_AT_ONCE: usize = 1 << 14;

/// Consecutive triangles of one part that lie together.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Run {
    part: u32,
    first: u32,
    count: u32,
}

#[derive(Serialize, Deserialize)]
struct AtRest {
    parts: Vec<(Part, Binding)>,
    palette: Palette,
}

impl AtRest {
    #[inline]
    fn corners(&self, part: usize, face: usize) -> [Vec3; 3] {
        let (part, binding) = &self.parts[part];
        let place = |vertex| self.palette.place(part, *binding, vertex);
        let [a, b, c] = part.mesh.faces()[face];
        [place(a), place(b), place(c)]
    }

    fn runs(&self, part: usize, first: usize, longest: usize) -> Vec<(Bounds, Run)> {
        let mut runs: Vec<(Bounds, Run)> = Vec::new();
        for face in first..self.parts[part].0.mesh.triangles().min(first + CUT_AT_ONCE) {
            let own = Bounds::of(self.corners(part, face));
            let takes_it = |(bounds, run): &&mut (Bounds, Run)| {
                let gap = (own.min - bounds.max).max(bounds.min - own.max).max_element();
                (run.count as usize) < longest && gap <= own.size().max_element()
            };
            match runs.last_mut().filter(takes_it) {
                Some((bounds, run)) => (*bounds, run.count) = (bounds.union(own), run.count + 1),
                None => runs.push((own, Run { part: part as u32, first: face as u32, count: 1 })),
            }
        }
        runs
    }
}

/// Finds a model's triangles by where they are. It shares the model's meshes, and copies none of them.
#[derive(Serialize, Deserialize)]
#[doc(hidden)]
pub struct Caster {
    at_rest: AtRest,
    tree: Bvh<Run>,
}

impl Caster {
    pub(crate) fn new(parts: &[Part], skeleton: &Skeleton, rest: &Palette) -> Self {
        let bound = parts.iter().map(|part| (part.clone(), skeleton.binding(part))).collect();
        let at_rest = AtRest { parts: bound, palette: rest.clone() };
        let longest =
            (parts.iter().map(|part| part.mesh.triangles()).sum::<usize>() / RUNS).clamp(1, LONGEST_RUN);
        let starts = |(index, part): (usize, &Part)| {
            (0..part.mesh.triangles()).step_by(CUT_AT_ONCE).map(move |first| (index, first))
        };
        let starts: Vec<_> = parts.iter().enumerate().flat_map(starts).collect();
        let runs: Vec<_> = starts
            .into_par_iter()
            .flat_map_iter(|(part, first)| at_rest.runs(part, first, longest))
            .collect();
        Self { tree: Bvh::new(&runs), at_rest }
    }

    /// Visits triangles, those in the cheapest boxes first, and skips boxes that cost more than the limit. `test` gets a
    /// triangle's corners in model space, its part and its face in that part, and returns the new limit.
    pub fn search(
        &self,
        limit: f32,
        cost: impl Fn(&Bounds) -> f32,
        mut test: impl FnMut(&[Vec3; 3], usize, usize) -> f32,
    ) {
        self.tree.search(limit, cost, |Run { part, first, count }| {
            let (part, faces) = (part as usize, first as usize..(first + count) as usize);
            faces.fold(limit, |_, face| test(&self.at_rest.corners(part, face), part, face))
        });
    }
}
