//! One group, numbered over its own vertices, and its simpler version.

use glam::{Vec2, Vec2Swizzles, Vec3, Vec3A, Vec4};
use meshoptimizer_rs::{SimplifyOptions, SimplifySettings, VertexFlags};

use super::divide::{Legacy, Share};
use super::looks::Looks;
use super::surface::Surface;
use crate::levels::collapse::collapse_edges;
use crate::levels::paint::{Paint, uv_density};
use crate::levels::topology::{area, compact, corners};

/// On a rough surface, which is what takes many triangles, shading shows long before shape does.
const NORMAL_WEIGHT: f32 = 0.35;
const COLOUR_WEIGHT: f32 = 0.8;
/// For a texel that moves by the length of an edge.
const TEXEL_WEIGHT: f32 = 0.7;
/// The seams of UVs that no map reads are kept too, for a hook or another material, unless this share is on them.
const MOST_IDLE_SEAMS: f32 = 0.25;

/// Lists are by vertex.
#[derive(Default)]
pub(super) struct Sheet {
    pub faces: Vec<[u32; 3]>,
    pub points: Vec<Vec3>,
    pub normals: Vec<Vec3A>,
    pub uvs: Vec<Vec4>,
    /// Empty if the surface has none.
    pub colours: Vec<Vec3A>,
    /// Its part, and its index there.
    pub sources: Vec<[u32; 2]>,
    /// The surface's.
    pub places: Vec<u32>,
    /// The first vertex at the same place.
    twins: Vec<u32>,
    /// Whether there is another.
    pub is_split: Vec<bool>,
}

impl Sheet {
    pub fn new(surface: &Surface, looks: &Looks, legacies: &[Legacy], shares: &[Share]) -> Self {
        let (mut sheet, part_of) = (Self::default(), |share: &Share| legacies[share.legacy].part);
        for own in shares.chunk_by(|a, b| part_of(a) == part_of(b)) {
            let (part, mut faces) = (part_of(&own[0]), Vec::new());
            let (piece, first) = (&surface.pieces[part as usize], sheet.points.len() as u32);
            for share in own {
                let all = &legacies[share.legacy].faces;
                faces.extend(share.faces.iter().map(|&at| piece.wound(all[at as usize])));
            }
            let vertices = piece.part.mesh.vertices();
            let (used, faces) = compact(&faces, vertices.len());
            sheet.faces.extend(faces.into_iter().map(|face| face.map(|index| first + index)));
            for index in used {
                let (i, global) = (index as usize, (piece.first + index) as usize);
                let uv = vertices.uv0.get(i).map_or(Vec2::ZERO, |&uv| uv.into());
                sheet.points.push(surface.points[global]);
                sheet.normals.push(Vec3A::from(looks.normals[global]).normalize_or(Vec3A::Y));
                sheet.uvs.push((uv, vertices.uv1.get(i).map_or(uv, |&uv| uv.into())).into());
                sheet.colours.extend(looks.colours.get(global).map(|&colour| Vec3A::from(colour)));
                sheet.sources.push([part, index]);
                sheet.places.push(surface.place[global]);
            }
        }
        sheet.find_twins(surface);
        sheet
    }

    fn find_twins(&mut self, surface: &Surface) {
        let count = self.places.len();
        (self.twins, self.is_split) = ((0..count as u32).collect(), vec![false; count]);
        let is_own_place = |(&[part, index], &place): (&[u32; 2], &u32)| {
            part == self.sources[0][0] && surface.pieces[part as usize].first + index == place
        };
        if self.sources.iter().zip(&self.places).all(is_own_place) {
            return;
        }
        let mut sorted: Vec<(u32, u32)> = self.places.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        for twins in sorted.chunk_by(|a, b| a.0 == b.0).filter(|twins| twins.len() > 1) {
            for &(_, vertex) in twins {
                (self.twins[vertex as usize], self.is_split[vertex as usize]) = (twins[0].1, true);
            }
        }
    }

    #[inline]
    pub fn part_of(&self, vertex: u32) -> u32 {
        self.sources[vertex as usize][0]
    }

    fn flags(&self, is_textured: bool, is_locked: impl Fn(u32) -> bool) -> Vec<VertexFlags> {
        let seams = |differs: &dyn Fn(usize, usize) -> bool| {
            let mut on_seam = vec![false; self.twins.len()];
            for (vertex, &twin) in self.twins.iter().enumerate() {
                on_seam[twin as usize] |= vertex != twin as usize && differs(vertex, twin as usize);
            }
            on_seam
        };
        let other_part = |a: usize, b: usize| self.sources[a][0] != self.sources[b][0];
        let mut on_seam = seams(&|a, b| other_part(a, b) || self.uvs[a] != self.uvs[b]);
        let count = on_seam.iter().filter(|&&on_seam| on_seam).count();
        if !is_textured && count as f32 > MOST_IDLE_SEAMS * self.faces.len() as f32 / 2.0 {
            on_seam = seams(&other_part);
        }
        let flag = |(&place, &twin): (&u32, &u32)| match (is_locked(place), on_seam[twin as usize]) {
            (true, _) => VertexFlags::LOCK,
            (_, true) => VertexFlags::PROTECT,
            _ => VertexFlags::EMPTY,
        };
        self.places.iter().zip(&self.twins).map(flag).collect()
    }

    /// Those that vary, interleaved, and their weights. Quadrics are in single precision, so values are kept near zero.
    fn attributes(&self, reads: [bool; 2], target: usize) -> (Vec<f32>, Vec<f32>) {
        let some: Vec<[u32; 3]> = self.faces.iter().step_by(1 + self.faces.len() / 64).copied().collect();
        let density = |&face: &[u32; 3]| uv_density(corners(&self.points, face), corners(&self.uvs, face));
        let density = some.iter().map(density).sum::<Vec2>() / some.len() as f32;
        let edge = (2.0 * area(&self.points, &some) / some.len() as f32 * self.faces.len() as f32
            / target as f32)
            .sqrt();
        let per_edge = (density * edge).recip().xxyy();
        let is_coloured = self.colours.iter().any(|&colour| colour != self.colours[0]);
        let sets: Vec<usize> = (0..4).filter(|&lane| reads[lane / 2] && per_edge[lane].is_normal()).collect();
        let weights = [
            vec![NORMAL_WEIGHT; 3],
            vec![COLOUR_WEIGHT; 3 * usize::from(is_coloured)],
            vec![TEXEL_WEIGHT; sets.len()],
        ]
        .concat();
        let mut values = Vec::with_capacity(weights.len() * self.points.len());
        for (vertex, (normal, uvs)) in self.normals.iter().zip(&self.uvs).enumerate() {
            values.extend(normal.to_array());
            if is_coloured {
                values.extend(self.colours[vertex].abs().sqrt().to_array());
            }
            let uvs = (uvs - self.uvs[0]) * per_edge;
            values.extend(sets.iter().map(|&lane| uvs[lane]));
        }
        (values, weights)
    }

    /// About `ratio` of its faces. `paint_of` takes a part, and `is_locked` one of the surface's places.
    pub fn simplified<'p>(
        &self,
        ratio: f32,
        paint_of: impl Fn(u32) -> &'p Paint,
        is_locked: impl Fn(u32) -> bool,
    ) -> Vec<[u32; 3]> {
        let parts = self.sources.chunk_by(|a, b| a[0] == b[0]).map(|own| paint_of(own[0][0]).sets_read());
        let reads = parts.fold([false; 2], |all, own| [all[0] | own[0], all[1] | own[1]]);
        let target = (self.faces.len() as f32 * ratio).ceil() as usize;
        // Creases and changes of colour may be crossed, at what the attributes say that it costs.
        let settings = SimplifySettings {
            target_index_count: 3 * target.min(self.faces.len()),
            target_error: f32::MAX,
            options: SimplifyOptions::PERMISSIVE | SimplifyOptions::ERROR_ABSOLUTE,
        };
        let flags = self.flags(reads.contains(&true), is_locked);
        let left =
            collapse_edges(&self.faces, &self.points, self.attributes(reads, target), &flags, settings);
        let left = left.map(|left| left.indices).unwrap_or_default();
        let faces: Option<Vec<_>> = left.as_chunks().0.iter().map(|&face| self.in_one_part(face)).collect();
        faces.filter(|faces| !faces.is_empty()).unwrap_or_else(|| self.faces.clone())
    }

    /// The face over vertices of one part, if some part has a vertex at each of its corners.
    fn in_one_part(&self, face: [u32; 3]) -> Option<[u32; 3]> {
        let within = |part: u32| {
            let [a, b, c] = face.map(|vertex| {
                let is_twin = |&other: &u32| self.twins[other as usize] == self.twins[vertex as usize];
                let all = self.twins[vertex as usize]..self.twins.len() as u32;
                [vertex].into_iter().chain(all.filter(is_twin)).find(|&other| self.part_of(other) == part)
            });
            Some([a?, b?, c?])
        };
        face.into_iter().find_map(|vertex| within(self.part_of(vertex)))
    }
}
