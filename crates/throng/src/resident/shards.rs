//! A model's data as it lies in the pools: one shard, or for a model with a hierarchy, as many as bindings call for.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::cast_slice;
use throng_model::hierarchy::{Group, Hierarchy, NO_GROUP};

use super::parcels::Parcel;
use crate::layout::describe::Shared;
use crate::layout::tables::{Cluster, NONE};

/// Triangles that one indexed draw can take.
#[derive(Clone)]
pub struct Run {
    /// What its indices count from, in its shard.
    pub first_vertex: u32,
    pub triangles: Range<u32>,
}

/// Everything of one material in one level and one shard; in a model with a hierarchy, of one mask bit too.
#[derive(Clone, Default)]
pub struct Piece {
    pub slot: usize,
    pub shard: usize,
    pub hidden_by: u32,
    pub runs: Vec<Run>,
    pub clusters: Range<u32>,
    /// The clusters to draw instead if parts may be hidden.
    pub apart: Range<u32>,
    pub longest_edge: f32,
}

impl Piece {
    pub fn triangles(&self) -> u32 {
        self.runs.iter().map(|run| run.triangles.len() as u32).sum()
    }
}

/// One parcel of a group.
pub struct Node {
    pub group: Group,
    pub slot: usize,
    pub shard: usize,
    pub hidden_by: u32,
    pub clusters: Range<u32>,
    /// Each patch, with a node of its source, or `NONE`.
    pub patches: Vec<(u32, Run)>,
    /// The clusters and triangles of the nodes so far, with its own.
    pub so_far: [u64; 2],
}

/// One shard's bytes, each list to be laid end to end.
#[derive(Default)]
pub struct Contents<'a> {
    pub vertices: Vec<&'a [u8]>,
    pub triangles: Vec<&'a [u8]>,
    pub vertex_count: u32,
    /// The row where the clusters start.
    pub first_cluster: u32,
}

fn length(slices: &[&[u8]]) -> u64 {
    slices.iter().map(|bytes| bytes.len() as u64).sum()
}

impl<'a> Contents<'a> {
    pub fn new(
        vertex_count: usize,
        mut streams: Vec<&'a [u8]>,
        clusters: Vec<&'a [u8]>,
        triangles: Vec<&'a [u8]>,
    ) -> Self {
        let first_cluster = (length(&streams) / 16) as u32;
        streams.extend(clusters);
        Self { vertices: streams, triangles, vertex_count: vertex_count as u32, first_cluster }
    }

    /// In the pool of vertices, and in that of triangles.
    pub fn units(&self) -> [u64; 2] {
        [length(&self.vertices) / 16, length(&self.triangles) / 12]
    }

    pub fn of_parcels(parcels: &'a [Parcel]) -> Self {
        let each = |bytes: fn(&Parcel) -> &[u8]| parcels.iter().map(bytes).collect::<Vec<_>>();
        let streams = [
            each(|it| cast_slice(&it.shapes)),
            each(|it| cast_slice(&it.uvs)),
            each(|it| cast_slice(&it.more)),
        ];
        let count = parcels.iter().map(|parcel| parcel.shapes.len()).sum();
        Self::new(
            count,
            streams.concat(),
            each(|it| cast_slice(&it.clusters)),
            each(|it| cast_slice(&it.triangles)),
        )
    }
}

/// Parcels that have been dealt out.
#[derive(Default)]
pub struct Deal {
    /// The parcels of each.
    pub shards: Vec<Range<usize>>,
    pub levels: Vec<Vec<Piece>>,
    /// Those with the greatest errors first, so that a distant instance need try only the first few.
    pub nodes: Vec<Node>,
}

impl Deal {
    /// No shard has more than `most` bytes of vertices, or of the lines of its wireframe. Clusters are given their
    /// places in it, and their sources become nodes.
    pub fn new(parcels: &mut [Parcel], hierarchy: &Hierarchy, levels: usize, most: u64) -> Self {
        let group = |parcel: &Parcel| hierarchy.groups[parcel.group as usize];
        let mut by_error: Vec<usize> =
            (0..parcels.len()).filter(|&at| parcels[at].group != NO_GROUP).collect();
        by_error.sort_by(|&a, &b| group(&parcels[b]).error.total_cmp(&group(&parcels[a]).error));
        let node_of: HashMap<u32, u32> = by_error.iter().map(|&at| parcels[at].group).zip(0..).collect();

        let mut deal = Self { levels: vec![Vec::new(); levels], ..Self::default() };
        let (mut places, mut used, mut next) = (Vec::new(), [u64::MAX; 2], [0; 3]);
        for (number, parcel) in parcels.iter_mut().enumerate() {
            let rows = parcel.shapes.len() * 3 / 2
                + parcel.more.len()
                + parcel.clusters.len() * Cluster::ROWS as usize;
            let bytes = [16 * rows as u64, 12 * parcel.triangles.len() as u64];
            used = [0, 1].map(|pool| used[pool].saturating_add(bytes[pool]));
            if used[0].max(used[1]) > most {
                deal.shards.push(number..number);
                (used, next) = (bytes, [0; 3]);
            }
            let (shard, [first_vertex, first_triangle, first_cluster]) = (deal.shards.len() - 1, next);
            deal.shards[shard].end += 1;
            for cluster in &mut parcel.clusters {
                (cluster.first_vertex, cluster.first_triangle) =
                    (first_vertex, first_triangle + cluster.first_triangle);
                cluster.source = node_of.get(&cluster.source).copied().unwrap_or(NONE);
            }
            next = [
                first_vertex + parcel.shapes.len() as u32,
                first_triangle + parcel.triangles.len() as u32,
                first_cluster + parcel.clusters.len() as u32,
            ];
            deal.add_to_piece(parcel, shard, first_cluster..next[2]);
            places.push((shard, first_cluster..next[2]));
        }
        let mut so_far = [0; 2];
        for at in by_error {
            let (parcel @ Parcel { slot, hidden_by, .. }, (shard, clusters)) =
                (&parcels[at], places[at].clone());
            let patches = parcel.clusters.chunk_by(|a, b| a.source == b.source);
            let patches = patches.map(|own| (own[0].source, run_of(own))).collect();
            so_far = [so_far[0] + clusters.len() as u64, so_far[1] + parcel.triangles.len() as u64];
            let (group, slot, hidden_by) = (group(parcel), *slot, *hidden_by);
            deal.nodes.push(Node { group, slot, shard, hidden_by, clusters, patches, so_far });
        }
        deal
    }

    fn add_to_piece(&mut self, parcel: &Parcel, shard: usize, clusters: Range<u32>) {
        let (&Parcel { slot, hidden_by, .. }, pieces) = (parcel, &mut self.levels[parcel.level]);
        if pieces
            .last()
            .is_none_or(|last| (last.slot, last.shard, last.hidden_by) != (slot, shard, hidden_by))
        {
            pieces.push(Piece { slot, shard, hidden_by, clusters: clusters.clone(), ..Piece::default() });
        }
        let Some(piece) = pieces.last_mut() else { return };
        piece.runs.push(run_of(&parcel.clusters));
        piece.clusters.end = clusters.end;
        (piece.apart, piece.longest_edge) =
            (piece.clusters.clone(), piece.longest_edge.max(parcel.longest_edge));
    }
}

fn run_of(clusters: &[Cluster]) -> Run {
    let (first, last) = (&clusters[0], &clusters[clusters.len() - 1]);
    Run {
        first_vertex: first.first_vertex,
        triangles: first.first_triangle..last.first_triangle + last.triangles,
    }
}
