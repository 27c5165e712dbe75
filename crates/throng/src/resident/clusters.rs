//! Cuts triangles into compact clusters, and bounds each.

use std::collections::BTreeMap;

use glam::Vec3;
use meshoptimizer_rs::{MeshletSettings, Positions, Workspace, build_meshlets, compute_cluster_bounds};
use rayon::prelude::*;
use throng_model::hierarchy::cluster_ranges;
use throng_model::sort_into_clusters;

use crate::layout::tables::Cluster;
use crate::layout::work::BLOCK;

const CLUSTER_TRIANGLES: usize = BLOCK as usize;
/// meshoptimizer grows rounder clusters, but on one core. More triangles than this are split at medians, on all.
const MOST_GROWN: usize = 2_000_000;

/// One material of one level.
#[derive(Default)]
pub struct Clustered {
    pub indices: Vec<u32>,
    pub clusters: Vec<Cluster>,
    /// The same triangles, in clusters that one bit of a part mask hides whole. Empty if `clusters` are so already.
    pub apart: Vec<Cluster>,
}

fn position(shapes: &[[u32; 4]], index: u32) -> Vec3 {
    Vec3::from_slice(bytemuck::cast_slice(&shapes[index as usize]))
}

fn bounded(shapes: &[[u32; 4]], indices: &[u32], cluster: Cluster) -> Cluster {
    let own = &indices[3 * cluster.first_triangle as usize..][..3 * cluster.triangles as usize];
    // The library checks every position that it is given, so it gets only these.
    let corners: Vec<[f32; 3]> = own.iter().map(|&index| position(shapes, index).into()).collect();
    let numbers = Vec::from_iter(0..own.len() as u32);
    let Ok(bounds) =
        compute_cluster_bounds(&numbers, Positions::from_packed(&corners), &mut Workspace::default())
    else {
        // Its numbers overflowed. These never cull.
        return Cluster { sphere: Vec3::ZERO.extend(f32::MAX), cone: Vec3::ZERO.extend(1.0), ..cluster };
    };
    Cluster {
        sphere: Vec3::from(bounds.center).extend(bounds.radius * 1.001),
        cone: Vec3::from(bounds.cone_axis).extend(bounds.cone_cutoff),
        ..cluster
    }
}

impl Clustered {
    /// `groups` are the triangles' indices, by whether they are of closed shells, and by the bit that hides them.
    pub fn new(shapes: &[[u32; 4]], groups: BTreeMap<(bool, u32), Vec<u32>>) -> Self {
        let grow = |own: &[u32]| {
            let positions =
                Positions::from_interleaved(bytemuck::cast_slice(shapes), shapes.len(), 4, 0).ok()?;
            let sizes = MeshletSettings { max_vertices: 255, max_triangles: CLUSTER_TRIANGLES };
            build_meshlets(own, positions, sizes, 0.25, &mut Workspace::default()).ok()
        };
        let (mut indices, mut apart) = (Vec::new(), Vec::new());
        for ((is_closed, hidden_by), own) in groups {
            let mut add = |corners: &mut dyn Iterator<Item = u32>| {
                let first_triangle = indices.len() as u32 / 3;
                indices.extend(corners);
                let triangles = indices.len() as u32 / 3 - first_triangle;
                let is_closed = is_closed.into();
                apart.push(Cluster { first_triangle, triangles, hidden_by, is_closed, ..Cluster::default() });
            };
            if own.len() <= 3 * CLUSTER_TRIANGLES {
                add(&mut own.into_iter());
                continue;
            }
            let Some(grown) = (own.len() <= 3 * MOST_GROWN).then(|| grow(&own)).flatten() else {
                let corner = |index| position(shapes, index);
                let placed = |face: &[u32; 3]| (face.map(corner).iter().sum(), *face);
                let mut faces: Vec<_> = own.as_chunks().0.par_iter().map(placed).collect();
                sort_into_clusters(&mut faces);
                for range in cluster_ranges(faces.len()) {
                    add(&mut faces[range].iter().flat_map(|face| face.1));
                }
                continue;
            };
            for meshlet in &grown.meshlets {
                let corners = &grown.triangles[meshlet.triangle_offset as usize..]
                    [..3 * meshlet.triangle_count as usize];
                add(&mut corners
                    .iter()
                    .map(|&corner| grown.vertices[meshlet.vertex_offset as usize + usize::from(corner)]));
            }
        }
        apart.par_iter_mut().with_min_len(1024).for_each(|it| *it = bounded(shapes, &indices, *it));
        let mut clusters = apart.clone();
        clusters.dedup_by(|next, last| {
            let triangles = last.triangles + next.triangles;
            let joins =
                last.hidden_by != next.hidden_by && last.is_closed == next.is_closed && triangles <= BLOCK;
            if joins {
                *last = bounded(shapes, &indices, Cluster { triangles, hidden_by: next.hidden_by, ..*last });
            }
            joins
        });
        apart.truncate(if apart.len() == clusters.len() { 0 } else { apart.len() });
        Self { indices, clusters, apart }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_mesh_keeps_every_triangle_in_small_clusters() {
        let point = |at: u32| [(at % 1002) as f32, 0.0, (at / 1002) as f32, 0.0].map(f32::to_bits);
        let shapes: Vec<_> = (0..1002 * 1002).map(point).collect();
        let cells = (0..1001 * 1001).map(|cell| cell / 1001 * 1002 + cell % 1001);
        let indices: Vec<u32> = cells.flat_map(|a| [a, a + 1002, a + 1, a + 1, a + 1002, a + 1003]).collect();
        assert!(indices.len() > 3 * MOST_GROWN);
        let clustered = Clustered::new(&shapes, BTreeMap::from([((false, 0), indices.clone())]));
        assert!(clustered.clusters.iter().all(|it| it.triangles <= BLOCK && it.sphere.w < 16.0));
        let [mut before, mut after] = [&indices, &clustered.indices].map(|it| it.as_chunks::<3>().0.to_vec());
        rayon::join(|| before.sort_unstable(), || after.sort_unstable());
        assert!(before == after);
    }
}
