//! A model's levels flattened into one set of vertex streams, one index list, and clusters.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use half::f16;
use rayon::prelude::*;
use throng_model::{Model, Part, Vertices};

use crate::layout::tables::Cluster;
use crate::layout::work::BLOCK;
use crate::shader::flags::Flags;

const CLUSTER_TRIANGLES: usize = BLOCK as usize;

/// Everything of one material in one level.
pub struct Piece {
    pub slot: usize,
    pub triangles: Range<u32>,
    pub clusters: Range<u32>,
    pub longest_edge: f32,
}

#[derive(Default)]
pub struct Flattened {
    /// Shape, UVs, paint and skin, as `StoredVertex` in `deform.wgsl`. A static model has no skin.
    pub streams: [Vec<[u32; 4]>; 4],
    pub indices: Vec<u32>,
    pub clusters: Vec<Cluster>,
    pub levels: Vec<Vec<Piece>>,
    pub slot_flags: Vec<Flags>,
}

fn pack_direction(direction: Vec3) -> u32 {
    let [x, y, z] =
        (direction.normalize_or_zero() * 511.0).round().as_ivec3().to_array().map(|part| part as u32 & 1023);
    x | y << 10 | z << 20
}

fn pack_halves([a, b, c, d]: [u16; 4]) -> [u32; 2] {
    [u32::from(a) | u32::from(b) << 16, u32::from(c) | u32::from(d) << 16]
}

fn tangents_from_uvs(vertices: &Vertices, uvs: &[[f32; 2]], indices: &[u32]) -> Vec<[f32; 4]> {
    let mut sums = vec![[Vec3::ZERO; 2]; uvs.len()];
    for corners in indices.as_chunks::<3>().0.iter().filter(|_| !uvs.is_empty()) {
        let [p, q, r] = corners.map(|i| Vec3::from(vertices.positions[i as usize]));
        let [a, b, c] = corners.map(|i| Vec2::from(uvs[i as usize]));
        let (ab, ac) = (b - a, c - a);
        // Up in a normal map is towards smaller v.
        let axes = [(q - p) * ac.y - (r - p) * ab.y, (q - p) * ac.x - (r - p) * ab.x]
            .map(|axis| axis * ab.perp_dot(ac).signum());
        corners.iter().for_each(|&i| sums[i as usize] = [0, 1].map(|k| sums[i as usize][k] + axes[k]));
    }
    let tangent = |([along, up], normal): ([Vec3; 2], &[f32; 3])| {
        along.extend(Vec3::from(*normal).cross(along).dot(up).signum()).to_array()
    };
    sums.into_iter().zip(&vertices.normals).map(tangent).collect()
}

/// What each material slot's vertices call for.
pub fn slot_flags(model: &Model) -> Vec<Flags> {
    let mut flags = vec![Flags::empty(); model.materials().len()];
    for part in model.levels().iter().flat_map(|level| &level.parts) {
        let vertices = part.mesh.vertices();
        flags[part.material] |= Flags::SURFACE_CUTS
            .when(vertices.colours.iter().any(|colour| colour[3] < 1.0))
            | Flags::MORPH.when(!vertices.targets.is_empty())
            | Flags::SKIN.when(model.is_animated());
    }
    flags
}

impl Flattened {
    /// Morph deltas are appended to `morphs`, the motion table.
    pub fn new(model: &Model, morphs: &mut Vec<Vec4>) -> Self {
        let mut flat = Self { slot_flags: slot_flags(model), ..Self::default() };
        let mut added = HashMap::new();
        let mut pieces: BTreeMap<(usize, usize), Vec<u32>> = BTreeMap::new();
        for (level, part) in model
            .levels()
            .iter()
            .enumerate()
            .flat_map(|(l, level)| level.parts.iter().map(move |part| (l, part)))
        {
            let key = (Arc::as_ptr(part.mesh.vertices()), part.node, part.skin, part.material);
            let (first, flipped) =
                *added.entry(key).or_insert_with(|| flat.add_vertices(model, part, morphs));
            let triangles = part.mesh.indices().as_chunks::<3>().0.iter();
            let wound = triangles.flat_map(|&[a, b, c]| if flipped { [a, c, b] } else { [a, b, c] });
            pieces.entry((level, part.material)).or_default().extend(wound.map(|index| first + index));
        }
        pieces.retain(|_, indices| !indices.is_empty());
        let clustered: Vec<_> =
            pieces.into_par_iter().map(|(key, indices)| (key, cluster(&flat.streams[0], indices))).collect();
        flat.levels.resize_with(model.levels().len(), Vec::new);
        for ((level, slot), (indices, clusters)) in clustered {
            let piece = flat.add_piece(slot, &indices, &clusters);
            flat.levels[level].push(piece);
        }
        flat
    }

    /// Returns the first vertex, and whether the part's node mirrors it.
    fn add_vertices(&mut self, model: &Model, part: &Part, morphs: &mut Vec<Vec4>) -> (u32, bool) {
        let (vertices, binding, animated) =
            (part.mesh.vertices(), model.skeleton().binding(part), model.is_animated());
        let rest = model.rest_palette().joints[binding.first_joint];
        let flipped = !binding.skinned && rest.matrix3.determinant() < 0.0;
        let placed = if animated { Affine3A::IDENTITY } else { rest };
        let for_normals = placed.matrix3.inverse().transpose();
        let made_tangents = vertices.tangents.is_empty().then(|| {
            let second_set =
                model.materials()[part.material].normal_map.as_ref().is_some_and(|map| map.uv_set == 1);
            tangents_from_uvs(
                vertices,
                if second_set { &vertices.uv1 } else { &vertices.uv0 },
                part.mesh.indices(),
            )
        });
        let tangents = made_tangents.as_ref().unwrap_or(&vertices.tangents);

        let first = self.streams[0].len() as u32;
        for (i, (&position, &normal)) in vertices.positions.iter().zip(&vertices.normals).enumerate() {
            let [x, y, z] = placed.transform_point3(position.into()).to_array().map(f32::to_bits);
            self.streams[0].push([x, y, z, pack_direction(for_normals * Vec3::from(normal))]);
            let uv0 = vertices.uv0.get(i).copied().unwrap_or_default();
            self.streams[1].push(bytemuck::cast([uv0, vertices.uv1.get(i).copied().unwrap_or(uv0)]));
            let [rg, ba] =
                pack_halves(vertices.colours.get(i).unwrap_or(&[1.0; 4]).map(|c| f16::from_f32(c).to_bits()));
            let tangent = tangents.get(i).map_or(Vec4::ZERO, |&tangent| tangent.into());
            let tangent = pack_direction(placed.transform_vector3(tangent.truncate()))
                | u32::from((tangent.w < 0.0) != flipped) << 31;
            let morph = if vertices.targets.is_empty() { 0 } else { morphs.len() as u32 };
            if morph != 0 {
                morphs.push(Vec4::new(vertices.targets.len() as f32, binding.first_weight as f32, 0.0, 0.0));
                let delta = |deltas: &Vec<[f32; 3]>| {
                    deltas.get(i).map_or(Vec4::ZERO, |&delta| Vec3::from(delta).extend(0.0))
                };
                morphs.extend(
                    vertices
                        .targets
                        .iter()
                        .flat_map(|target| [delta(&target.positions), delta(&target.normals)]),
                );
            }
            self.streams[2].push([rg, ba, tangent, morph]);
            if animated {
                let (joints, weights) = if binding.skinned {
                    (vertices.joints[i], vertices.weights[i])
                } else {
                    ([0; 4], [1.0, 0.0, 0.0, 0.0])
                };
                let joints = pack_halves(joints.map(|joint| joint.wrapping_add(binding.first_joint as u16)));
                self.streams[3].push(bytemuck::cast([
                    joints,
                    pack_halves(weights.map(|weight| (weight * 65535.0).round() as u16)),
                ]));
            }
        }
        (first, flipped)
    }

    fn add_piece(&mut self, slot: usize, indices: &[u32], clusters: &[Cluster]) -> Piece {
        let position = |index: u32| Vec3::from_slice(bytemuck::cast_slice(&self.streams[0][index as usize]));
        let (first, count) = (self.indices.len() as u32 / 3, indices.len() as u32 / 3);
        let edges = indices.as_chunks::<3>().0.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
        let piece = Piece {
            slot,
            triangles: first..first + count,
            clusters: self.clusters.len() as u32..(self.clusters.len() + clusters.len()) as u32,
            longest_edge: edges
                .map(|(a, b)| position(a).distance_squared(position(b)))
                .fold(0.0, f32::max)
                .sqrt(),
        };
        self.indices.extend(indices);
        self.clusters.extend(clusters);
        piece
    }
}

/// Reorders triangles into compact clusters, and bounds each.
fn cluster(shapes: &[[u32; 4]], indices: Vec<u32>) -> (Vec<u32>, Vec<Cluster>) {
    let adapter = meshopt::VertexDataAdapter::new(bytemuck::cast_slice(shapes), 16, 0).ok();
    let Some(positions) = adapter.filter(|_| indices.len() > 3 * CLUSTER_TRIANGLES) else {
        let triangles = indices.len() as u32 / 3;
        return (indices, vec![Cluster { triangles, ..Cluster::default() }]);
    };
    let (mut ordered, mut clusters) = (Vec::with_capacity(indices.len()), Vec::new());
    for meshlet in meshopt::build_meshlets(&indices, &positions, 255, CLUSTER_TRIANGLES, 0.25).iter() {
        let bounds = meshopt::compute_meshlet_bounds(meshlet, &positions);
        clusters.push(Cluster {
            sphere: Vec3::from(bounds.center).extend(bounds.radius * 1.001),
            cone: Vec3::from(bounds.cone_axis).extend(bounds.cone_cutoff),
            first_triangle: ordered.len() as u32 / 3,
            triangles: meshlet.triangles.len() as u32 / 3,
            unused: [0; 2],
        });
        ordered.extend(meshlet.triangles.iter().map(|&corner| meshlet.vertices[corner as usize]));
    }
    (ordered, clusters)
}
