//! What has been built of a hierarchy, and the laying of a level's groups end to end.

use std::sync::Arc;

use rayon::prelude::*;

use super::drift::Drift;
use crate::hierarchy::Outline;
use crate::joined::joined;
use crate::levels::topology::compact;
use crate::{Level, Mesh, Part, Vertices};

#[derive(Default)]
pub(in crate::levels) struct Graph {
    /// After the full one. Their errors are still to be set.
    pub levels: Vec<Level>,
    pub outline: Outline,
    /// Of each group's simpler version.
    pub(super) drifts: Vec<Drift>,
}

impl Graph {
    pub(super) fn add_groups(&mut self, level: usize, drifts: &[Drift]) {
        self.outline.groups.extend(drifts.iter().map(|drift| (level as u32, drift.error)));
        self.drifts.extend(drifts);
    }
}

pub(super) fn concatenated<const N: usize>(lists: &[&[[u32; N]]]) -> Vec<u32> {
    let lengths: Vec<usize> = lists.iter().map(|list| list.len()).collect();
    joined(&lengths, |number, place| place.copy_from_slice(lists[number]))
}

/// The part with these groups of faces, each over copies of its own vertices. `dress` is told which those are.
pub(in crate::levels) fn with_own_vertices(
    part: &Part,
    groups: Vec<Vec<[u32; 3]>>,
    dress: impl FnOnce(&[u32], &mut Vertices),
) -> Part {
    let count = part.mesh.vertices().len();
    let groups: Vec<_> = groups.into_par_iter().map(|faces| compact(&faces, count)).collect();
    let used = concatenated::<1>(&groups.iter().map(|group| group.0.as_chunks().0).collect::<Vec<_>>());
    let firsts: Vec<u32> = groups
        .iter()
        .scan(0, |next, group| Some(std::mem::replace(next, *next + group.0.len() as u32)))
        .collect();
    let indices =
        joined::<3>(&groups.iter().map(|group| group.1.len()).collect::<Vec<_>>(), |number, place| {
            place
                .iter_mut()
                .zip(&groups[number].1)
                .for_each(|(to, face)| *to = face.map(|at| firsts[number] + at));
        });
    let mut vertices = part.mesh.vertices().gather(&used);
    dress(&used, &mut vertices);
    part.with_mesh(Mesh::trusted(Arc::new(vertices), indices))
}
