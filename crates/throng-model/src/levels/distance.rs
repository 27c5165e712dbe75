//! Measures how far one surface strays from another.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;

use super::nearest::Nearest;
use super::topology::corners;

/// A coarse surface is sampled at about this many points, however few its triangles.
const FEWEST_SAMPLES: usize = 2000;

/// Triangles with a tree for finding the nearest.
pub(super) struct Surface {
    triangles: Vec<[Vec3; 3]>,
    tree: Nearest,
}

impl Surface {
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        Self { tree: Nearest::new(&triangles), triangles }
    }

    pub fn indexed(positions: &[Vec3], faces: &[[u32; 3]]) -> Self {
        Self::new(faces.iter().map(|&face| corners(positions, face)).collect())
    }

    /// The greatest distance from any of the points to this surface, or `floor` if that is more.
    ///
    /// Only the greatest matters, so a point is dropped as soon as any triangle is nearer than the record. The
    /// triangles that settled the point before often are.
    pub fn farthest<T: Sync, P: Iterator<Item = Vec3>>(
        &self,
        items: &[T],
        floor: f32,
        points: impl Fn(&T) -> P + Sync,
    ) -> f32 {
        if self.triangles.is_empty() {
            return floor;
        }
        // Floats that are not negative order as their bits do.
        let record = AtomicU32::new((floor * floor).to_bits());
        let visit = |item: &T, hint: &mut usize| {
            for point in points(item) {
                let enough = f32::from_bits(record.load(Relaxed));
                let nearest = self.tree.squared(point, enough, hint);
                if nearest > enough && nearest.is_finite() {
                    record.fetch_max(nearest.to_bits(), Relaxed);
                }
            }
        };
        items.par_chunks(1024).for_each(|chunk| {
            let mut hint = 0;
            chunk.iter().for_each(|item| visit(item, &mut hint));
        });
        f32::from_bits(record.into_inner()).sqrt()
    }

    /// The points further than `floor` from this surface, each with its distance.
    pub fn beyond(&self, points: &[Vec3], floor: f32) -> Vec<(f32, Vec3)> {
        if self.triangles.is_empty() {
            return Vec::new();
        }
        let mut hint = 0;
        let distances =
            points.iter().map(|&point| (self.tree.squared(point, floor * floor, &mut hint).sqrt(), point));
        distances.filter(|&(distance, _)| distance > floor).collect()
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
