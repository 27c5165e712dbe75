//! Generated models for the tests.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use glam::{IVec3, Vec3};
use throng_model::{Level, LevelOptions, Material, Mesh, Model, Vertices};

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

/// The ends of a level's open edges, in order. Points that only rounding has parted count as one.
pub fn open_points(model: &Model, level: &Level) -> Vec<Vec3> {
    let mut numbers: HashMap<IVec3, usize> = HashMap::new();
    let (mut points, mut balances) = (Vec::new(), BTreeMap::new());
    for part in &level.parts {
        let positions = model.posed_positions(part, model.rest_palette());
        for face in part.mesh.indices().chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|k| {
                let point = positions[face[k] as usize];
                let cell = (point * 2e4).round().as_ivec3();
                let near =
                    (0..27).find_map(|i| numbers.get(&(cell + IVec3::new(i % 3, i / 3 % 3, i / 9) - 1)));
                near.copied().unwrap_or_else(|| {
                    numbers.insert(cell, points.len());
                    points.push(point);
                    points.len() - 1
                })
            });
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *balances.entry([from.min(to), from.max(to)]).or_insert(0) += from.cmp(&to) as i32;
            }
        }
    }
    let ends: BTreeSet<usize> =
        balances.into_iter().filter(|&(_, balance)| balance != 0).flat_map(|(ends, _)| ends).collect();
    let mut open: Vec<Vec3> = ends.into_iter().map(|end| points[end]).collect();
    open.sort_by(|a, b| a.to_array().partial_cmp(&b.to_array()).unwrap());
    open
}
