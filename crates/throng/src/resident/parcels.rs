//! A model that has a hierarchy, packed as parcels: short runs of clusters over vertices of their own.
//!
//! Such a model is large, so a vertex is 24 bytes and an index 2, and its parcels can be dealt out among bindings.

use std::f32::consts::TAU;

use glam::{IVec3, Vec2, Vec3, Vec3A, Vec4};
use rayon::prelude::*;
use throng_model::hierarchy::{NO_GROUP, Patch, cluster_ranges};
use throng_model::{Model, Part, compact, sort_into_clusters};

use super::attributes::{for_normals, pack_colour};
use super::tangents::{Bumps, with_tangents};
use crate::layout::tables::Cluster;

/// Even with three vertices of its own for each triangle, a parcel then has fewer than 2¹⁶.
const MOST_CLUSTERS: usize = 128;

pub struct Parcel {
    pub level: usize,
    pub slot: usize,
    /// The bit of a part mask that hides it.
    pub hidden_by: u32,
    /// `NO_GROUP` at a level after the hierarchy's.
    pub group: u32,
    /// The streams, as `from_streams` in `deform.wgsl` reads them. Vertices and triangles are padded to even numbers.
    pub shapes: Vec<[u32; 4]>,
    pub uvs: Vec<[f32; 2]>,
    /// Empty unless the model has colours or a second set of UVs.
    pub more: Vec<[u32; 4]>,
    pub triangles: Vec<[u16; 3]>,
    /// Their places are within the parcel, and their sources are groups.
    pub clusters: Vec<Cluster>,
    pub longest_edge: f32,
}

/// A normal, as 11 bits each way on an octahedron; the turn of the tangent about it, in 9; and the handedness.
/// `unpack_frame` in `deform.wgsl` undoes it.
fn pack_frame(normal: Vec3, tangent: Vec3, is_left_handed: bool) -> u32 {
    let on_octahedron = normal / normal.abs().element_sum().max(f32::MIN_POSITIVE) * 1023.0;
    let mut at = (on_octahedron + Vec3::splat(0.5).copysign(on_octahedron)).as_ivec3();
    at.y = at.y.clamp(at.x.abs() - 1023, 1023 - at.x.abs());
    let height = 1023 - at.x.abs() - at.y.abs();
    let is_below = normal.z < 0.0 && height > 0;
    let side = if is_below { -1.0 } else { 1.0 };
    let unit = IVec3::new(at.x, at.y, if is_below { -height } else { height }).as_vec3().normalize();
    let folded = |own: i32, other: i32| (1023 - other.abs()) * if own < 0 { -1 } else { 1 };
    let [x, y] = if is_below { [folded(at.x, at.y), folded(at.y, at.x)] } else { [at.x, at.y] };

    let across = Vec3::X - (unit + Vec3::Z * side) * (unit.x / (1.0 + unit.z.abs()));
    let turn = tangent.dot(unit.cross(across)).atan2(tangent.dot(across));
    let turn = (turn * (512.0 / TAU) + 512.5) as u32 & 511;
    (x as u32 & 2047) | (y as u32 & 2047) << 11 | turn << 22 | u32::from(is_left_handed) << 31
}

/// With its sphere and cone, and the square of its longest edge.
fn bounded(cluster: Cluster, positions: &[[f32; 3]], faces: &[[u32; 3]]) -> (Cluster, f32) {
    let corners = |face: &[u32; 3]| face.map(|index| Vec3A::from(positions[index as usize]));
    let (mut low, mut high, mut longest) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY, 0.0_f32);
    let mut normals = [Vec3A::ZERO; 128];
    for (normal, [a, b, c]) in normals.iter_mut().zip(faces.iter().map(corners)) {
        (low, high) = (low.min(a).min(b).min(c), high.max(a).max(b).max(c));
        longest = longest.max(a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)));
        *normal = (b - a).cross(c - a).normalize_or_zero();
    }
    let (centre, axis) = (low.midpoint(high), normals.iter().sum::<Vec3A>().normalize_or_zero());
    let radius =
        faces.iter().flat_map(corners).map(|it| it.distance_squared(centre)).fold(0.0, f32::max).sqrt();
    let facing = normals.iter().filter(|&&it| it != Vec3A::ZERO).map(|it| it.dot(axis)).fold(1.0, f32::min);
    let spread =
        if facing > 0.1 && axis != Vec3A::ZERO { (1.0 - facing * facing).max(0.0).sqrt() } else { 1.0 };
    (Cluster { sphere: centre.extend(radius * 1.001), cone: axis.extend(spread), ..cluster }, longest)
}

/// One part at one level.
#[derive(Clone, Copy)]
struct Packer<'a> {
    model: &'a Model,
    bumps: &'a Bumps,
    level: usize,
    index: usize,
    has_more: bool,
}

impl Packer<'_> {
    fn part(&self) -> &Part {
        &self.model.levels()[self.level].parts[self.index]
    }

    /// `patches` are each one's source and number of `faces`.
    fn parcels(&self, group: u32, faces: &[[u32; 3]], patches: &[(u32, usize)]) -> Vec<Parcel> {
        let cut = |&(source, count): &(u32, usize)| cluster_ranges(count).map(move |own| (source, own.len()));
        let (clusters, mut rest): (Vec<_>, _) = (patches.iter().flat_map(cut).collect(), faces);
        let parcel = |clusters: &[(u32, usize)]| {
            let own = rest.split_off(..clusters.iter().map(|cluster| cluster.1).sum::<usize>())?;
            Some(self.parcel(group, own, clusters))
        };
        clusters.chunks(MOST_CLUSTERS).filter_map(parcel).collect()
    }

    fn parcel(&self, group: u32, faces: &[[u32; 3]], clusters: &[(u32, usize)]) -> Parcel {
        let (part, placement) = (self.part(), self.model.placement(self.part()));
        let (vertices, is_mirrored) = (part.mesh.vertices(), placement.matrix3.determinant() < 0.0);
        let (mut used, mut faces) = compact(faces, vertices.len());
        let bumped =
            self.bumps.uv_set(part).map(|set| with_tangents(&vertices.gather(&used), set, &mut faces).0);
        if let Some(bumped) = &bumped {
            used = (0..bumped.len() as u32).collect();
        }
        used.resize(used.len().next_multiple_of(2), used[0]);
        let mut own = bumped.as_ref().unwrap_or(vertices).gather(&used);
        own.positions.iter_mut().for_each(|at| *at = placement.transform_point3((*at).into()).into());
        faces.iter_mut().filter(|_| is_mirrored).for_each(|face| face.swap(1, 2));
        let for_normals = for_normals(placement.matrix3);
        let shape = |(index, (position, &normal)): (usize, (&[f32; 3], &[f32; 3]))| {
            let tangent = own.tangents.get(index).map_or(Vec4::ZERO, |&tangent| tangent.into());
            let (normal, along) =
                (for_normals * Vec3::from(normal), placement.transform_vector3(tangent.truncate()));
            let [x, y, z] = position.map(f32::to_bits);
            [x, y, z, pack_frame(normal, along, (tangent.w < 0.0) != is_mirrored)]
        };
        let shapes = own.positions.iter().zip(&own.normals).enumerate().map(shape).collect();
        own.uv0.resize(used.len(), Vec2::ZERO.into());
        let more = |index: usize| {
            let [rg, ba] = pack_colour(own.colours.get(index));
            let [u, v] = own.uv1.get(index).unwrap_or(&own.uv0[index]).map(f32::to_bits);
            [rg, ba, u, v]
        };
        let more = (0..used.len() * usize::from(self.has_more)).map(more).collect();

        let (hidden_by, mut first, mut longest) =
            (self.model.mask_bits()[self.level][self.index], 0, 0.0_f32);
        let cluster = |&(source, count): &(u32, usize)| {
            let (first_triangle, triangles) = (first as u32, count as u32);
            let plain = Cluster { first_triangle, triangles, hidden_by, source, ..Cluster::default() };
            let (cluster, edge) = bounded(plain, &own.positions, &faces[first..first + count]);
            (first, longest) = (first + count, longest.max(edge));
            cluster
        };
        let clusters = clusters.iter().map(cluster).collect();
        faces.resize(faces.len().next_multiple_of(2), [0; 3]);
        let triangles = faces.iter().map(|face| face.map(|index| index as u16)).collect();
        let (level, slot, longest_edge) = (self.level, part.material, longest.sqrt());
        Parcel {
            level,
            slot,
            hidden_by,
            group,
            shapes,
            uvs: own.uv0,
            more,
            triangles,
            clusters,
            longest_edge,
        }
    }

    fn whole(&self) -> Vec<Parcel> {
        let mesh = &self.part().mesh;
        let centre =
            |face: &[u32; 3]| face.iter().map(|&i| Vec3::from(mesh.vertices().positions[i as usize])).sum();
        let mut faces: Vec<_> =
            mesh.indices().as_chunks().0.iter().map(|face| (centre(face), *face)).collect();
        sort_into_clusters(&mut faces);
        let faces: Vec<_> = faces.into_iter().map(|face| face.1).collect();
        self.parcels(NO_GROUP, &faces, &[(NO_GROUP, faces.len())])
    }
}

/// Every level's, in order of level, material and mask bit. `None` if the model has no hierarchy.
pub fn parcels(model: &Model, bumps: &Bumps) -> Option<Vec<Parcel>> {
    let (hierarchy, levels) = (model.hierarchy()?, model.levels());
    let mut sets = levels.iter().flat_map(|level| &level.parts).map(|part| part.mesh.vertices());
    let has_more = sets.any(|set| !set.colours.is_empty() || !set.uv1.is_empty());
    let of_group = |patches: &[Patch]| {
        let (group, index) = (patches[0].group, patches[0].part as usize);
        let faces: Vec<_> = patches.iter().flat_map(|patch| hierarchy.faces(levels, patch)).collect();
        let patches: Vec<_> = patches.iter().map(|patch| (patch.source, patch.triangles.len())).collect();
        let level = hierarchy.groups[group as usize].level as usize;
        Packer { model, bumps, level, index, has_more }.parcels(group, &faces, &patches)
    };
    let packers = |level: usize| {
        (0..levels[level].parts.len()).map(move |index| Packer { model, bumps, level, index, has_more })
    };
    let whole = (hierarchy.top() + 1..levels.len()).flat_map(packers);
    let whole: Vec<_> = whole.filter(|packer| packer.part().mesh.triangles() > 0).collect();
    let groups = hierarchy.patches.par_chunk_by(|a, b| (a.group, a.part) == (b.group, b.part));
    let mut parcels: Vec<_> =
        groups.flat_map_iter(of_group).chain(whole.par_iter().flat_map_iter(Packer::whole)).collect();
    parcels.sort_by_key(|parcel| (parcel.level, parcel.slot, parcel.hidden_by));
    Some(parcels)
}
