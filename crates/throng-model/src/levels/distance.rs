//! Measures how far one surface strays from another.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;

use super::topology::corners;
use crate::bvh::Bvh;

/// A coarse surface is sampled at about this many points, however few its triangles.
const FEWEST_SAMPLES: usize = 2000;

/// Triangles with a tree for finding the nearest.
pub(super) struct Surface {
    triangles: Vec<[Vec3; 3]>,
    tree: Bvh,
}

impl Surface {
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        Self { tree: Bvh::new(&triangles), triangles }
    }

    pub fn indexed(positions: &[Vec3], faces: &[[u32; 3]]) -> Self {
        Self::new(faces.iter().map(|&face| corners(positions, face)).collect())
    }

    /// The greatest distance from any of the points to this surface, or `floor` if that is more.
    ///
    /// Only the greatest matters, so a point is dropped as soon as any triangle is nearer than the record. The
    /// triangle that settled the point before usually is.
    pub fn farthest<T: Sync, P: Iterator<Item = Vec3>>(
        &self,
        items: &[T],
        floor: f32,
        points: impl Fn(&T) -> P + Sync,
    ) -> f32 {
        let Some(&first) = self.triangles.first() else { return floor };
        // Floats that are not negative order as their bits do.
        let record = AtomicU32::new((floor * floor).to_bits());
        let visit = |item: &T, hint: &mut [Vec3; 3]| {
            for point in points(item) {
                let enough = f32::from_bits(record.load(Relaxed));
                let nearest = self.nearest_squared(point, enough, hint);
                if nearest > enough && nearest.is_finite() {
                    record.fetch_max(nearest.to_bits(), Relaxed);
                }
            }
        };
        items.par_chunks(1024).for_each(|chunk| {
            let mut hint = first;
            chunk.iter().for_each(|item| visit(item, &mut hint));
        });
        f32::from_bits(record.into_inner()).sqrt()
    }

    /// The points further than `floor` from this surface, each with its distance.
    pub fn beyond(&self, points: &[Vec3], floor: f32) -> Vec<(f32, Vec3)> {
        let Some(mut hint) = self.triangles.first().copied() else { return Vec::new() };
        let distances =
            points.iter().map(|&point| (self.nearest_squared(point, floor * floor, &mut hint).sqrt(), point));
        distances.filter(|&(distance, _)| distance > floor).collect()
    }

    /// The squared distance to the nearest triangle, or to the first found that is near `enough`. It is left in `hint`.
    fn nearest_squared(&self, point: Vec3, enough: f32, hint: &mut [Vec3; 3]) -> f32 {
        let mut nearest = distance_squared(point, hint);
        if nearest > enough {
            self.tree.search(
                nearest,
                |bounds| bounds.distance_squared(point),
                |triangle, _| {
                    if nearest > enough {
                        let distance = distance_squared(point, triangle);
                        if distance < nearest {
                            (nearest, *hint) = (distance, *triangle);
                        }
                    }
                    if nearest <= enough { -1.0 } else { nearest }
                },
            );
        }
        nearest
    }

    /// The greatest distance from the insides and edges of `other`'s triangles to this surface.
    pub fn farthest_inside(&self, other: &Self, floor: f32) -> f32 {
        let steps = (2 * FEWEST_SAMPLES / other.triangles.len().max(1)).isqrt().clamp(2, 16);
        let lattice = (0..=steps).flat_map(|i| (0..=steps - i).map(move |j| [i, j, steps - i - j]));
        let weights: Vec<Vec3> = lattice
            .filter(|w| !w.contains(&steps))
            .map(|w| Vec3::from(w.map(|n| n as f32 / steps as f32)))
            .chain([Vec3::splat(1.0 / 3.0)])
            .collect();
        self.farthest(&other.triangles, floor, |&[a, b, c]| {
            weights.iter().map(move |w| a + (b - a) * w.y + (c - a) * w.z)
        })
    }

    /// The distance both ways between two surfaces that need have nothing in common.
    pub fn distance_to(&self, other: &Self) -> f32 {
        [(self, other), (other, self)].into_iter().fold(0.0, |floor, (a, b)| {
            a.farthest_inside(b, a.farthest(&b.triangles, floor, |corners| (*corners).into_iter()))
        })
    }

    pub fn len(&self) -> usize {
        self.triangles.len()
    }
}

fn distance_squared(point: Vec3, triangle: &[Vec3; 3]) -> f32 {
    let [a, b, c] = triangle.map(|corner| glam::Vec3A::from(corner - point));
    let normal = (b - a).cross(c - a);
    let outside = |from: glam::Vec3A, to: glam::Vec3A| from.cross(to - from).dot(normal) <= 0.0;
    if outside(a, b) || outside(b, c) || outside(c, a) {
        let edge = |from: glam::Vec3A, to: glam::Vec3A| {
            let along = to - from;
            (from
                + along * (-from.dot(along) / along.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0))
            .length_squared()
        };
        edge(a, b).min(edge(b, c)).min(edge(c, a))
    } else {
        a.dot(normal.normalize_or_zero()).powi(2)
    }
}
