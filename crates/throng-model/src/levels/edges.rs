//! How far apart each level's vertices are, which is what a vertex hook's detail depends on.

use std::collections::HashSet;

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::Level;
use super::topology::{bits, compact};
use crate::{Model, Part};

/// Each edge of a part, as a key for its two ends and its length in model units.
fn edges(model: &Model, part: &Part) -> impl Iterator<Item = ([[u32; 3]; 2], f32)> {
    let (vertices, binding) = (part.mesh.vertices(), model.skeleton().binding(part));
    let (used, faces) = compact(part.mesh.faces(), vertices.len());
    let placed: Vec<Vec3> = used.iter().map(|&i| model.rest_palette().place(part, binding, i)).collect();
    faces.into_iter().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).map(move |[a, b]| {
        let ends = [a, b].map(|i| bits(&vertices.positions, used[i as usize] as usize));
        ([ends[0].min(ends[1]), ends[0].max(ends[1])], placed[a as usize].distance(placed[b as usize]))
    })
}

impl Model {
    /// For each level, the longest of its edges that the full model lacks, in model units.
    #[doc(hidden)]
    pub fn longest_new_edges(&self) -> &[f32] {
        self.geometry().cache.longest_new_edges.get_or_init(|| {
            let mut seen = HashSet::new();
            let distinct = self.parts().iter().filter(|part| seen.insert(part.mesh.identity()));
            let with_levels = distinct.filter(|_| self.levels().len() > 1);
            let full: FxHashSet<_> =
                with_levels.flat_map(|part| edges(self, part)).map(|(ends, _)| ends).collect();
            let longest = |level: &Level| {
                let all = level.parts.iter().flat_map(|part| edges(self, part));
                all.fold(
                    0.0,
                    |longest, (ends, length)| {
                        if length > longest && !full.contains(&ends) { length } else { longest }
                    },
                )
            };
            std::iter::once(0.0).chain(self.levels()[1..].iter().map(longest)).collect()
        })
    }
}
