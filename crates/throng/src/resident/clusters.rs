//! Cuts triangles into compact clusters, and bounds each.

use std::collections::BTreeMap;

use glam::Vec3;
use meshopt::VertexDataAdapter;

use crate::layout::tables::Cluster;
use crate::layout::work::BLOCK;

const CLUSTER_TRIANGLES: usize = BLOCK as usize;

/// One material of one level.
#[derive(Default)]
pub struct Clustered {
    pub indices: Vec<u32>,
    pub clusters: Vec<Cluster>,
    /// The same triangles, in clusters that one bit of a part mask hides whole. Empty if `clusters` are so already.
    pub apart: Vec<Cluster>,
}

fn bounded(positions: &VertexDataAdapter<'_>, indices: &[u32], cluster: Cluster) -> Cluster {
    let own = &indices[3 * cluster.first_triangle as usize..][..3 * cluster.triangles as usize];
    let bounds = meshopt::compute_cluster_bounds(own, positions);
    Cluster {
        sphere: Vec3::from(bounds.center).extend(bounds.radius * 1.001),
        cone: Vec3::from(bounds.cone_axis).extend(bounds.cone_cutoff),
        ..cluster
    }
}

impl Clustered {
    /// `groups` are the triangles' indices, by whether they are of closed shells, and by the bit that hides them.
    pub fn new(shapes: &[[u32; 4]], groups: BTreeMap<(bool, u32), Vec<u32>>) -> Self {
        let positions = VertexDataAdapter::new(bytemuck::cast_slice(shapes), 16, 0)
            .expect("a shape starts with a position");
        let (mut indices, mut apart) = (Vec::new(), Vec::new());
        for ((is_closed, hidden_by), own) in groups {
            let mut add = |corners: &mut dyn Iterator<Item = u32>| {
                let first_triangle = indices.len() as u32 / 3;
                indices.extend(corners);
                let triangles = indices.len() as u32 / 3 - first_triangle;
                apart.push(bounded(
                    &positions,
                    &indices,
                    Cluster {
                        first_triangle,
                        triangles,
                        hidden_by,
                        is_closed: is_closed.into(),
                        ..Cluster::default()
                    },
                ));
            };
            if own.len() <= 3 * CLUSTER_TRIANGLES {
                add(&mut own.into_iter());
                continue;
            }
            for meshlet in meshopt::build_meshlets(&own, &positions, 255, CLUSTER_TRIANGLES, 0.25).iter() {
                add(&mut meshlet.triangles.iter().map(|&corner| meshlet.vertices[corner as usize]));
            }
        }
        let mut clusters = apart.clone();
        clusters.dedup_by(|next, last| {
            let triangles = last.triangles + next.triangles;
            let joins =
                last.hidden_by != next.hidden_by && last.is_closed == next.is_closed && triangles <= BLOCK;
            if joins {
                *last =
                    bounded(&positions, &indices, Cluster { triangles, hidden_by: next.hidden_by, ..*last });
            }
            joins
        });
        apart.truncate(if apart.len() == clusters.len() { 0 } else { apart.len() });
        Self { indices, clusters, apart }
    }
}
