//! The corners of faces to vertices.

use glam::DVec3;
use rustc_hash::FxHashMap;
use throng_model::{Vertices, linear_from_srgb};

use super::{Corner, Faces, Normal};
use crate::Error;
use crate::limits::Budget;

/// One vertex for each distinct corner, measured from `origin`.
pub(super) fn weld(
    faces: &Faces,
    triangles: &[[Corner; 3]],
    origin: DVec3,
    budget: &Budget,
) -> Result<(Vertices, Vec<u32>), Error> {
    let position = |corner: &Corner| faces.positions[corner.position as usize];
    // A flat face has one normal; a smooth one has one at each position, whatever the UV seams.
    let shared_by = |corner: &Corner| match corner.normal {
        Normal::Smooth(_) => (corner.normal, corner.position),
        _ => (corner.normal, 0),
    };
    let mut sums: FxHashMap<(Normal, u32), DVec3> = FxHashMap::default();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| position(&corner));
        for corner in triangle.iter().filter(|corner| !matches!(corner.normal, Normal::Given(_))) {
            *sums.entry(shared_by(corner)).or_default() += (b - a).cross(c - a);
        }
    }

    let corners = triangles.as_flattened();
    let mut distinct = Vec::new();
    let mut index_of = FxHashMap::default();
    let index = |corner: &Corner| {
        *index_of.entry(*corner).or_insert_with(|| {
            distinct.push(*corner);
            distinct.len() as u32 - 1
        })
    };
    let indices = corners.iter().map(index).collect();
    budget.spend(distinct.len(), size_of::<[f32; 12]>())?;

    let normal = |corner: &Corner| match corner.normal {
        Normal::Given(index) => faces.normals[index as usize],
        _ => sums[&shared_by(corner)].normalize_or(DVec3::Y).as_vec3().to_array(),
    };
    let mut vertices =
        Vertices::new(distinct.iter().map(|corner| (position(corner) - origin).as_vec3().into()).collect());
    vertices.normals = distinct.iter().map(normal).collect();
    if distinct.iter().any(|corner| corner.uv.is_some()) {
        // OBJ's V points up, and glTF's down.
        let uv = |corner: &Corner| {
            corner.uv.map(|index| faces.uvs[index as usize]).map_or([0.0; 2], |[u, v]| [u, 1.0 - v])
        };
        vertices.uv0 = distinct.iter().map(uv).collect();
    }
    if !faces.colours.is_empty() {
        let colour = |corner: &Corner| faces.colours.get(corner.position as usize).copied();
        // Some scanners write bytes in place of fractions.
        let full = if distinct.iter().filter_map(colour).flatten().any(|channel| channel > 1.5) {
            255.0
        } else {
            1.0
        };
        let linear = |[r, g, b]: [f32; 3]| {
            [r, g, b, full].map(|channel| linear_from_srgb((channel / full).clamp(0.0, 1.0)))
        };
        vertices.colours = distinct.iter().map(|corner| colour(corner).map_or([1.0; 4], linear)).collect();
    }
    Ok((vertices, indices))
}
