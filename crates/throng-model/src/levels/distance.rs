//! Measures how far one surface strays from another.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;

use super::figure::Figure;
use super::nearest::Nearest;
use super::topology::{corners, mix};

/// A coarse surface is sampled at about this many points, however few its triangles.
const FEWEST_SAMPLES: usize = 2000;
/// With more triangles than this, a full surface's vertices alone sample it well enough.
const DENSE_TRIANGLES: usize = 2000;

/// The greatest distance from any of the points to a surface, or `floor` if that is more.
///
/// Only the greatest matters, so a point is dropped as soon as any triangle is nearer than the record. The triangles
/// that settled the point before often are.
fn farthest<T: Sync>(
    surface: &Nearest,
    items: &[T],
    floor: f32,
    each: impl Fn(&T, &mut Search) + Sync,
) -> f32 {
    // Floats that are not negative order as their bits do.
    let record = AtomicU32::new((floor * floor).to_bits());
    items.par_chunks(256).for_each(|chunk| {
        let mut search = Search { surface, record: &record, hint: 0 };
        chunk.iter().for_each(|item| each(item, &mut search));
    });
    f32::from_bits(record.into_inner()).sqrt()
}

struct Search<'a> {
    surface: &'a Nearest,
    /// The greatest squared distance so far.
    record: &'a AtomicU32,
    hint: usize,
}

impl Search<'_> {
    fn enough(&self) -> f32 {
        f32::from_bits(self.record.load(Relaxed))
    }

    fn visit(&mut self, point: Vec3) {
        let enough = self.enough();
        let nearest = self.surface.squared(point, enough, &mut self.hint);
        if nearest > enough && nearest.is_finite() {
            self.record.fetch_max(nearest.to_bits(), Relaxed);
        }
    }
}

pub(super) fn farthest_point(surface: &Nearest, points: &[Vec3], floor: f32) -> f32 {
    // Where points far outnumber triangles, four in a row are usually settled by the same one.
    let (fours, rest) =
        if points.len() > 4 * surface.triangles() { points.as_chunks() } else { (&[][..], points) };
    let floor = farthest(surface, rest, floor, |&point, search| search.visit(point));
    farthest(surface, fours, floor, |&four, search| {
        let beyond = surface.beyond_one(four, search.enough(), search.hint);
        (0..4).filter(|&i| beyond[i]).for_each(|i| search.visit(four[i]));
    })
}

/// The greatest distance from the insides and edges of some triangles to a surface, or `floor` if that is more.
pub(super) fn farthest_inside(surface: &Nearest, positions: &[Vec3], faces: &[[u32; 3]], floor: f32) -> f32 {
    if faces.len() > 2 * FEWEST_SAMPLES {
        // A triangle strays most along its longest edge, and with so many, one point of each will do.
        return farthest(surface, faces, floor, |&face, search| {
            let [a, b, c] = corners(positions, face);
            let longer = |(p, q): (Vec3, Vec3), (r, s): (Vec3, Vec3)| {
                if p.distance_squared(q) >= r.distance_squared(s) { (p, q) } else { (r, s) }
            };
            let (start, end) = longer(longer((a, b), (b, c)), (c, a));
            search.visit(start.midpoint(end));
        });
    }
    let steps = (2 * FEWEST_SAMPLES / faces.len().max(1)).isqrt().clamp(2, 16);
    let lattice = (0..=steps).flat_map(|i| (0..=steps - i).map(move |j| [i, j, steps - i - j]));
    let weights: Vec<Vec3> = lattice
        .filter(|w| !w.contains(&steps))
        .map(|w| Vec3::from(w.map(|n| n as f32 / steps as f32)))
        .chain([Vec3::splat(1.0 / 3.0)])
        .collect();
    farthest(surface, faces, floor, |&face, search| {
        let points = corners(positions, face);
        weights.iter().for_each(|&weights| search.visit(mix(points, weights)));
    })
}

/// What is measured between a simpler figure and the full one, besides how far its triangles stray.
#[derive(Clone, Copy)]
pub(super) struct Measure {
    /// How far the full figure is from the simpler one, which is what finds lost pieces.
    pub losses: bool,
    /// How far its vertices are, if they are not the full figure's.
    pub vertices: bool,
}

impl Figure {
    /// The greatest distance between this figure and a simpler one, in any of their poses.
    pub fn distance_to(&self, simpler: &Self, measure: Measure) -> f32 {
        self.poses.iter().zip(&simpler.poses).fold(0.0, |mut distance, (full, simple)| {
            if measure.losses {
                distance = farthest_point(&simple.tree, &full.positions, distance);
                if self.faces.len() < DENSE_TRIANGLES {
                    distance = farthest_inside(&simple.tree, &full.positions, &self.faces, distance);
                }
            }
            if measure.vertices {
                distance = farthest_point(&full.tree, &simple.positions, distance);
            }
            farthest_inside(&full.tree, &simple.positions, &simpler.faces, distance)
        })
    }
}
