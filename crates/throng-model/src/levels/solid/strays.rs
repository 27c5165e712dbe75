//! Finds what a rung has left furthest behind.
//!
//! Edge collapses minimise a mean, and cheaply eat a spike, the tip of a limb or a small piece that stands alone. The
//! error is a maximum.

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Body;
use crate::levels::nearest::Nearest;

/// The vertices tried, of those that were simplified.
const MOST_TRIED: usize = 3000;

/// A rung in each of its body's poses.
pub(super) struct Remains<'a> {
    body: &'a Body<'a>,
    trees: Vec<Nearest>,
}

impl<'a> Remains<'a> {
    pub fn new(body: &'a Body<'a>, faces: &[[u32; 3]]) -> Self {
        Self {
            body,
            trees: body.figure.poses.iter().map(|pose| Nearest::new(&pose.positions, faces)).collect(),
        }
    }

    /// How far the furthest of these vertices is from the rung, in any pose, or `floor` if that is more.
    fn farthest(&self, vertices: impl Iterator<Item = u32> + Clone, floor: f32) -> f32 {
        let mut record = floor * floor;
        for (pose, tree) in self.body.figure.poses.iter().zip(&self.trees) {
            let mut hint = 0;
            for vertex in vertices.clone() {
                record = record.max(tree.squared(pose.positions[vertex as usize], record, &mut hint));
            }
        }
        record.sqrt()
    }

    pub fn error(&self, vertices: &[u32]) -> f32 {
        self.farthest(vertices.iter().copied(), 0.0)
    }

    /// Up to `most` points at rest, well apart, of the vertices that are further than `floor` from the rung.
    pub fn worst_served(&self, vertices: &[u32], floor: f32, most: usize) -> Vec<Vec3> {
        let mut distances = vec![0.0_f32; vertices.len()];
        for (pose, tree) in self.body.figure.poses.iter().zip(&self.trees) {
            let mut hint = 0;
            for (distance, &vertex) in distances.iter_mut().zip(vertices) {
                *distance = distance
                    .max(tree.squared(pose.positions[vertex as usize], floor * floor, &mut hint).sqrt());
            }
        }
        let mut strays: Vec<(f32, &u32)> =
            distances.into_iter().zip(vertices).filter(|&(distance, _)| distance > floor).collect();
        strays.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut points: Vec<Vec3> = Vec::new();
        for (distance, &vertex) in strays {
            let point = self.body.points[vertex as usize];
            if points.len() < most && points.iter().all(|other| other.distance(point) > 2.0 * distance) {
                points.push(point);
            }
        }
        points
    }
}

/// The pieces of `from` that `faces` has lost, and that lie further from it than anything else does: furthest first.
pub(super) fn missed_pieces(body: &Body, from: &[[u32; 3]], faces: &[[u32; 3]]) -> Vec<Vec<[u32; 3]>> {
    let island = |face: &[u32; 3]| body.island[face[0] as usize];
    let kept: FxHashSet<u32> =
        faces.chunk_by(|a, b| island(a) == island(b)).map(|run| island(&run[0])).collect();
    let mut lost: FxHashMap<u32, Vec<[u32; 3]>> = FxHashMap::default();
    for run in from.chunk_by(|a, b| island(a) == island(b)).filter(|run| !kept.contains(&island(&run[0]))) {
        lost.entry(island(&run[0])).or_default().extend(run);
    }
    if lost.is_empty() || faces.is_empty() {
        return Vec::new();
    }
    let remains = Remains::new(body, faces);
    let others = from.iter().step_by(1 + from.len() / MOST_TRIED).filter(|face| kept.contains(&island(face)));
    let floor = 1.2 * remains.farthest(others.map(|face| face[0]), 0.0);
    let measured = lost.into_values().map(|piece| {
        let some = piece.iter().step_by(1 + piece.len() / 4).map(|face| face[0]);
        (remains.farthest(some, floor), piece)
    });
    let mut missed: Vec<_> = measured.filter(|&(distance, _)| distance > 1.001 * floor).collect();
    missed.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1[0].cmp(&b.1[0])));
    missed.into_iter().map(|(_, piece)| piece).collect()
}
