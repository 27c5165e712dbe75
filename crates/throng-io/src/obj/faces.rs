//! Polygons to triangles, and corners to vertices.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use throng_model::{Vertices, linear_from_srgb};

use super::parse::{Corner, Group, Normal, Obj};
use crate::Error;
use crate::limits::Budget;

/// Cutting up a concave polygon can take time quadratic in this.
pub(super) const MOST_CORNERS: u64 = 1 << 14;

/// Appends triangles that cover a polygon, wound as it is.
pub(super) fn triangulate(corners: &[Corner], positions: &[[f32; 3]], triangles: &mut Vec<[Corner; 3]>) {
    let count = corners.len();
    let point = |index: usize| Vec3::from(positions[corners[index % count].position as usize]).as_dvec3();
    let turn = |[a, b, c]: [usize; 3]| (point(b) - point(a)).cross(point(c) - point(a));
    let fan = (2..count).map(|last| [0, last - 1, last]);
    let normal: DVec3 = if count == 3 { DVec3::ZERO } else { fan.clone().map(turn).sum() };
    let is_convex = || (0..count).all(|first| turn([first, first + 1, first + 2]).dot(normal) >= 0.0);
    let Some(unit) = normal.try_normalize().filter(|_| !is_convex()) else {
        return triangles.extend(fan.map(|triangle| triangle.map(|index| corners[index])));
    };
    let (across, up) = unit.any_orthonormal_pair();
    let flat =
        (0..count).map(|index| point(index) - point(0)).map(|offset| [offset.dot(across), offset.dot(up)]);
    let mut indices: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut indices);
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| index as usize);
        let wound = if turn([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] };
        triangles.push(wound.map(|index| corners[index]));
    }
}

/// One vertex for each distinct corner.
pub(super) fn weld(obj: &Obj, group: &Group, budget: &Budget) -> Result<(Vertices, Vec<u32>), Error> {
    let position = |corner: &Corner| obj.positions[corner.position as usize];
    // A flat face has one normal; a smooth one has one at each position, whatever the UV seams.
    let shared_by = |corner: &Corner| match corner.normal {
        Normal::Smooth(_) => (corner.normal, corner.position),
        _ => (corner.normal, 0),
    };
    let mut sums: HashMap<(Normal, u32), DVec3> = HashMap::new();
    for triangle in &group.triangles {
        let [a, b, c] = triangle.map(|corner| Vec3::from(position(&corner)).as_dvec3());
        for corner in triangle.iter().filter(|corner| !matches!(corner.normal, Normal::Given(_))) {
            *sums.entry(shared_by(corner)).or_default() += (b - a).cross(c - a);
        }
    }

    let corners = group.triangles.as_flattened();
    let mut distinct = Vec::new();
    let mut index_of = HashMap::new();
    let index = |corner: &Corner| {
        *index_of.entry(*corner).or_insert_with(|| {
            distinct.push(*corner);
            distinct.len() as u32 - 1
        })
    };
    let indices = corners.iter().map(index).collect();
    budget.spend(distinct.len(), size_of::<[f32; 12]>())?;

    let normal = |corner: &Corner| match corner.normal {
        Normal::Given(index) => obj.normals[index as usize],
        _ => sums[&shared_by(corner)].normalize_or(DVec3::Y).as_vec3().to_array(),
    };
    let mut vertices = Vertices::new(distinct.iter().map(position).collect());
    vertices.normals = distinct.iter().map(normal).collect();
    if distinct.iter().any(|corner| corner.uv.is_some()) {
        // OBJ's V points up, and glTF's down.
        let uv = |corner: &Corner| {
            corner.uv.map(|index| obj.uvs[index as usize]).map_or([0.0; 2], |[u, v]| [u, 1.0 - v])
        };
        vertices.uv0 = distinct.iter().map(uv).collect();
    }
    if !obj.colours.is_empty() {
        let colour = |corner: &Corner| obj.colours.get(corner.position as usize).copied();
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
