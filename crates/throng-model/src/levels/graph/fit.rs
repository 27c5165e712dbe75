//! Fits the normals and colours of a group's simpler version to the group.
//!
//! A vertex that kept its own would spread one speck of a rough surface over a whole face, and the blotches would hold
//! the level back until its triangles were far smaller than a pixel.

use glam::{Vec3, Vec3A};

use super::sheet::Sheet;
use crate::levels::nearest::Nearest;
use crate::levels::solid::within;
use crate::levels::topology::{area_vector, corners, mix};

/// Each round of least squares takes a little more than a plain step, which would leave half of what is wrong.
const ROUNDS: usize = 3;
const STRIDE: f32 = 1.3;

/// A point of a group at or by one of its vertices, and the point of the simpler version that stands for it.
pub(super) struct Sample {
    /// A face, and barycentric weights on it.
    pub from: ([u32; 3], Vec3),
    /// `None` if its whole part has gone from the group.
    pub to: Option<([u32; 3], Vec3)>,
    pub area: f32,
}

/// One for each vertex. `tree` is of the `simpler` faces.
pub(super) fn samples(sheet: &Sheet, simpler: &[[u32; 3]], tree: &Nearest) -> Vec<Sample> {
    let (points, mut kept_in) = (&sheet.points, vec![None; sheet.points.len()]);
    for (number, face) in simpler.iter().enumerate() {
        face.iter().for_each(|&vertex| kept_in[vertex as usize] = Some(number));
    }
    let (mut areas, mut firsts) = (vec![0.0; points.len()], vec![None; points.len()]);
    for &face in &sheet.faces {
        let area = area_vector(corners(points, face)).length() / 3.0;
        for (corner, vertex) in face.into_iter().enumerate() {
            areas[vertex as usize] += area;
            firsts[vertex as usize].get_or_insert((face, corner));
        }
    }
    let mut hint = 0;
    let sample = |(face, corner): ([u32; 3], usize)| {
        let (vertex, part) = (face[corner] as usize, sheet.part_of(face[0]));
        // On a seam or a crease, a step into the face says which side is meant.
        let inwards = if sheet.is_split[vertex] && kept_in[vertex].is_none() { 0.5 } else { 0.0 };
        let here = Vec3::AXES[corner].lerp(Vec3::splat(1.0 / 3.0), inwards);
        let point = mix(corners(points, face), here);
        let is_alike = |at: usize| simpler.get(at).is_some_and(|other| sheet.part_of(other[0]) == part);
        let found = kept_in[vertex].or_else(|| tree.closest(point, 1e18, hint, is_alike));
        hint = found.unwrap_or(hint);
        let there = |other: [u32; 3]| match kept_in[vertex] {
            Some(_) => Vec3::from(other.map(|at| f32::from(at as usize == vertex))),
            None => within(point, corners(points, other)),
        };
        Sample {
            from: (face, here),
            to: found.map(|at| (simpler[at], there(simpler[at]))),
            area: areas[vertex],
        }
    };
    firsts.into_iter().flatten().map(sample).collect()
}

/// For each vertex, the area that it stands for in the simpler version.
pub(super) fn masses(samples: &[Sample], vertices: usize) -> Vec<f32> {
    let mut masses = vec![0.0; vertices];
    for (area, (face, weights)) in samples.iter().filter_map(|sample| Some((sample.area, sample.to?))) {
        (0..3).for_each(|corner| masses[face[corner] as usize] += area * weights[corner]);
    }
    masses
}

/// `values`, with those of the vertices that are left changed so that the samples are met most nearly.
pub(super) fn fitted(values: &[Vec3A], samples: &[Sample], masses: &[f32]) -> Vec<Vec3A> {
    let wanted: Vec<Vec3A> = samples.iter().map(|it| mix(corners(values, it.from.0), it.from.1)).collect();
    let mut fitted = values.to_vec();
    for _ in 0..ROUNDS {
        let mut pulls = vec![Vec3A::ZERO; values.len()];
        for (sample, wanted) in samples.iter().zip(&wanted) {
            let Some((face, weights)) = sample.to else { continue };
            let short = (wanted - mix(corners(&fitted, face), weights)) * sample.area;
            (0..3).for_each(|corner| pulls[face[corner] as usize] += short * weights[corner]);
        }
        for ((value, pull), mass) in fitted.iter_mut().zip(pulls).zip(masses).filter(|it| it.1.is_normal()) {
            *value += pull * (STRIDE / mass);
        }
    }
    fitted
}
