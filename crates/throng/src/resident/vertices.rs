//! A model's levels flattened into one set of vertex streams, one index list, and clusters.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;
use throng_model::{Binding, Model, Part, Vertices};

use super::attributes::{for_normals, pack_colour, pack_halves};
use super::closed::in_closed_shells;
use super::clusters::Clustered;
use super::palette::PaletteLayout;
use super::shards::{Contents, Piece, Run};
use super::tangents::Bumps;
use super::tracks::{Texel, texel};
use crate::layout::tables::{Cluster, MIRRORED_AT_REST, MORPH_BITS};
use crate::shader::flags::Flags;

#[derive(Default)]
pub struct Flattened {
    /// Shape, UVs, paint and skin, as `StoredVertex` in `deform.wgsl`. A static model has no skin.
    pub streams: [Vec<[u32; 4]>; 4],
    pub indices: Vec<u32>,
    pub clusters: Vec<Cluster>,
    pub levels: Vec<Vec<Piece>>,
}

fn pack_direction(direction: Vec3) -> u32 {
    let [x, y, z] =
        (direction.normalize_or_zero() * 511.0).round().as_ivec3().to_array().map(|part| part as u32 & 1023);
    x | y << 10 | z << 20
}

/// What each material slot's vertices call for.
pub fn slot_flags(model: &Model) -> Vec<Flags> {
    let mut flags = vec![Flags::empty(); model.materials().len()];
    for part in model.levels().iter().flat_map(|level| &level.parts).filter(|part| part.mesh.triangles() > 0)
    {
        let vertices = part.mesh.vertices();
        flags[part.material] |= Flags::SURFACE_CUTS
            .when(vertices.colours.iter().any(|colour| colour[3] < 1.0))
            | Flags::MORPH.when(!vertices.targets.is_empty())
            | Flags::SKIN.when(model.is_animated())
            | Flags::COMPACT.when(model.has_hierarchy());
    }
    flags
}

/// Appends one vertex's morph targets to the motion table, as `morphed` in `pose.wgsl` reads them, and returns where.
fn add_morphs(table: &mut Vec<Texel>, vertices: &Vertices, vertex: usize, first_row: u32) -> u32 {
    let (block, targets) = (table.len() as u32, vertices.targets.len() as u32);
    let triangle = if vertices.is_faceted() { block - vertex as u32 % 3 * (2 + 2 * targets) } else { 0 };
    let own =
        |list: &[[f32; 3]]| texel(list.get(vertex).map_or(Vec4::ZERO, |&it| Vec3::from(it).extend(0.0)));
    table.extend([[targets, first_row, triangle, 0], own(&vertices.positions)]);
    table.extend(vertices.targets.iter().flat_map(|target| [own(&target.positions), own(&target.normals)]));
    block
}

/// A vertex's joints, heaviest first, and their weights, which add up to exactly 1.
fn pack_skin(layout: &PaletteLayout, binding: Binding, vertices: &Vertices, vertex: usize) -> [u32; 4] {
    let mut pulls = match binding.skinned {
        true => std::array::from_fn(|k| (vertices.joints[vertex][k], vertices.weights[vertex][k])),
        false => [(0, 1.0), (0, 0.0), (0, 0.0), (0, 0.0)],
    };
    pulls.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut weights = pulls.map(|(_, weight)| (weight * 65535.0).round() as u16);
    weights[0] = u16::MAX - weights[1] - weights[2] - weights[3];
    let joints = pulls.map(|(joint, _)| layout.joint_place(binding.first_joint + usize::from(joint)));
    bytemuck::cast([pack_halves(joints), pack_halves(weights)])
}

/// Empty unless it could save drawing a figure's back faces.
fn closed_triangles(model: &Model, part: &Part) -> Vec<bool> {
    let vertices = part.mesh.vertices();
    if !model.is_animated() || !model.materials()[part.material].double_sided || !vertices.targets.is_empty()
    {
        return Vec::new();
    }
    let key = |at: usize| {
        let weights = vertices.weights.get(at).map(|weights| weights.map(f32::to_bits));
        (vertices.positions[at].map(|along| (along + 0.0).to_bits()), vertices.joints.get(at), weights)
    };
    in_closed_shells(part.mesh.indices(), &vertices.positions, key)
}

impl Flattened {
    /// Morph targets are appended to `motion`, the motion table.
    pub fn new(model: &Model, bumps: &Bumps, layout: &PaletteLayout, motion: &mut Vec<Texel>) -> Self {
        let mut flat = Self::default();
        let (levels, mut added) = (bumps.parts(model), HashMap::new());
        let mut pieces: BTreeMap<(usize, usize), BTreeMap<_, Vec<u32>>> = BTreeMap::new();
        for (level, (own, bits)) in levels.iter().zip(model.mask_bits()).enumerate() {
            for (part, &bit) in own.iter().zip(bits).filter(|(part, _)| part.mesh.triangles() > 0) {
                let key = (Arc::as_ptr(part.mesh.vertices()), part.node, part.skin, part.material, bit);
                let (first, mirrored) =
                    &*added.entry(key).or_insert_with(|| flat.add_vertices(model, layout, part, bit, motion));
                let (closed, groups) =
                    (closed_triangles(model, part), pieces.entry((level, part.material)).or_default());
                for (number, &[a, b, c]) in part.mesh.indices().as_chunks::<3>().0.iter().enumerate() {
                    let wound = if mirrored[a as usize] { [a, c, b] } else { [a, b, c] };
                    let group = groups.entry((closed.get(number) == Some(&true), bit)).or_default();
                    group.extend(wound.map(|index| first + index));
                }
            }
        }
        let clustered: Vec<_> = pieces
            .into_par_iter()
            .map(|(key, groups)| (key, Clustered::new(&flat.streams[0], groups)))
            .collect();
        flat.levels.resize_with(model.levels().len(), Vec::new);
        for ((level, slot), clustered) in clustered {
            let piece = flat.add_piece(slot, clustered);
            flat.levels[level].push(piece);
        }
        flat
    }

    pub fn contents(&self) -> Contents<'_> {
        use bytemuck::cast_slice;
        let streams = self.streams.iter().map(|stream| cast_slice(stream)).collect();
        Contents::new(
            self.streams[0].len(),
            streams,
            vec![cast_slice(&self.clusters)],
            vec![cast_slice(&self.indices)],
        )
    }

    /// Returns the first vertex, and which are mirrored at rest. `bit` is that of the masks that hide the part.
    fn add_vertices(
        &mut self,
        model: &Model,
        layout: &PaletteLayout,
        part: &Part,
        bit: u32,
        motion: &mut Vec<Texel>,
    ) -> (u32, Vec<bool>) {
        let (vertices, binding, animated) =
            (part.mesh.vertices(), model.skeleton().binding(part), model.is_animated());
        let rest = model.rest_palette();
        let mirrored: Vec<bool> = (0..vertices.len() as u32)
            .map(|vertex| rest.basis(part, binding, vertex).determinant() < 0.0)
            .collect();
        let placed = if animated { Affine3A::IDENTITY } else { rest.joints[binding.first_joint] };
        let for_normals = for_normals(placed.matrix3);

        let first = self.streams[0].len() as u32;
        for (i, (&position, &normal)) in vertices.positions.iter().zip(&vertices.normals).enumerate() {
            let [x, y, z] = placed.transform_point3(position.into()).to_array().map(f32::to_bits);
            self.streams[0].push([
                x,
                y,
                z,
                pack_direction(for_normals * Vec3::from(normal))
                    | (MIRRORED_AT_REST * u32::from(mirrored[i])),
            ]);
            let uv0 = vertices.uv0.get(i).copied().unwrap_or_default();
            self.streams[1].push(bytemuck::cast([uv0, vertices.uv1.get(i).copied().unwrap_or(uv0)]));
            let [rg, ba] = pack_colour(vertices.colours.get(i));
            let tangent = vertices.tangents.get(i).map_or(Vec4::ZERO, |&tangent| tangent.into());
            let tangent = pack_direction(placed.transform_vector3(tangent.truncate()))
                | u32::from((tangent.w < 0.0) != mirrored[i]) << 31;
            let morphs = match vertices.targets.is_empty() {
                true => 0,
                false => add_morphs(motion, vertices, i, layout.weight_row(binding.first_weight)),
            };
            self.streams[2].push([rg, ba, tangent, morphs | bit.trailing_zeros() << MORPH_BITS]);
            self.streams[3].extend(animated.then(|| pack_skin(layout, binding, vertices, i)));
        }
        (first, mirrored)
    }

    fn add_piece(&mut self, slot: usize, Clustered { indices, clusters, apart }: Clustered) -> Piece {
        let mut add = |clusters: Vec<Cluster>| {
            let first = self.clusters.len() as u32;
            self.clusters.extend(clusters);
            first..self.clusters.len() as u32
        };
        let (clusters, apart) = (add(clusters), add(apart));
        let position = |index: u32| Vec3::from_slice(bytemuck::cast_slice(&self.streams[0][index as usize]));
        let (first, count) = (self.indices.len() as u32 / 3, indices.len() as u32 / 3);
        let edges = indices.as_chunks::<3>().0.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
        let piece = Piece {
            slot,
            shard: 0,
            hidden_by: 0,
            runs: vec![Run { first_vertex: 0, triangles: first..first + count }],
            apart: if apart.is_empty() { clusters.clone() } else { apart },
            clusters,
            longest_edge: edges
                .map(|(a, b)| position(a).distance_squared(position(b)))
                .fold(0.0, f32::max)
                .sqrt(),
        };
        self.indices.extend(indices);
        piece
    }
}
