//! Generated models for the tests.

use glam::Vec3;
use throng_model::{LevelOptions, Material, Mesh, Model, Vertices};

pub fn with_levels(mut model: Model) -> Model {
    model.build_levels(LevelOptions::default());
    model
}

pub fn bare_boulder() -> Model {
    let mut model = Model::boulder();
    model.clear_levels();
    model
}

/// Unwelded and flat-shaded.
pub fn soup(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Model {
    let positions: Vec<[f32; 3]> = triangles.into_iter().flatten().map(Into::into).collect();
    let indices = (0..positions.len() as u32).collect();
    Model::new(Mesh::new(Vertices::new(positions), indices).unwrap(), Material::default())
}

/// A flat square, 2 across, in the XZ plane.
pub fn grid(cells: u32) -> Model {
    Model::height_field(cells, cells, [2.0; 2], |_, _| 0.0, Material::default()).unwrap()
}

pub fn counts(model: &Model) -> Vec<usize> {
    model.levels().iter().map(|level| level.triangles()).collect()
}

pub fn random_point(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}

/// The distance from a point to the nearest triangle, by brute force.
pub fn distance(point: Vec3, positions: &[Vec3], indices: &[u32]) -> f32 {
    let to_triangle = |face: &[u32]| {
        let corners = [0, 1, 2].map(|k| positions[face[k] as usize]);
        let edges = [0, 1, 2].map(|k| (corners[k], corners[(k + 1) % 3] - corners[k]));
        let normal = edges[0].1.cross(edges[1].1).normalize_or_zero();
        if edges.iter().all(|&(from, along)| along.cross(point - from).dot(normal) > 0.0) {
            return (point - corners[0]).dot(normal).abs();
        }
        let to_edge = |(from, along): (Vec3, Vec3)| {
            point
                .distance(from + along * ((point - from).dot(along) / along.length_squared()).clamp(0.0, 1.0))
        };
        edges.map(to_edge).into_iter().fold(f32::INFINITY, f32::min)
    };
    indices.chunks(3).map(to_triangle).fold(f32::INFINITY, f32::min)
}
