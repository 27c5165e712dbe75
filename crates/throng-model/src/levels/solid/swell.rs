//! Swells or shrinks a rung until it covers as much as the full model.
//!
//! Faces between points of a curved surface lie inside it. A limb or a pebble is then too thin, which many of them
//! show even when no one does.

use glam::Vec3;

use super::body::Body;
use super::dress::{Corner, with_corners};
use crate::Part;
use crate::levels::judge::Judge;
use crate::levels::topology::{area_vector, compact};
use crate::levels::workshop::Workshop;

/// Coverage within this share of the full model's is left alone.
pub(super) const SAME_COVERAGE: f32 = 0.02;
/// The furthest that a vertex goes, as a share of [`bulges`].
const MOST_SWELLING: f32 = 0.5;
/// How far outside the full model's bounds a vertex may go, in radii. Every copy is culled by the widest level.
const MOST_OUTSIDE: f32 = 0.05;

/// For each corner, the way out, as long as the faces round it are wide and bent. Flat and open places stay.
fn bulges(body: &Body, faces: &[[Corner; 3]]) -> Vec<Vec3> {
    let places: Vec<[u32; 3]> =
        faces.iter().map(|face| face.map(|corner| body.place[corner.at as usize])).collect();
    let (places, numbers) = compact(&places, body.place.len());
    let mut sums = vec![(Vec3::ZERO, 0.0, 0.0); places.len()];
    for (face, numbers) in faces.iter().zip(&numbers) {
        let normal = area_vector(face.map(|corner| body.points[corner.at as usize] + corner.shift));
        for &number in numbers {
            let (normals, area, count) = &mut sums[number as usize];
            (*normals, *area, *count) = (*normals + normal, *area + normal.length(), *count + 1.0);
        }
    }
    let bulge = |&number: &u32| {
        let (normal, area, count): (Vec3, f32, f32) = sums[number as usize];
        let is_free = body.is_free(places[number as usize]);
        normal.normalize_or_zero() * ((area - normal.length()).max(0.0) / count).sqrt() * f32::from(is_free)
    };
    numbers.as_flattened().iter().map(bulge).collect()
}

/// The sample's parts, from these faces. `change` is how far off their coverage is, if that is known.
pub(super) fn swollen(
    workshop: &Workshop,
    body: &Body,
    judge: &Judge,
    faces: Vec<[Corner; 3]>,
    change: Option<f32>,
) -> Vec<Part> {
    let coverage_change = |parts: &[Part]| judge.coverage_change(&workshop.figure_of(parts));
    let bulges = bulges(body, &faces);
    let (bounds, sphere) = workshop.sample.model.rest_envelope();
    let margin = MOST_OUTSIDE * sphere.radius;
    let held_in = |point: Vec3| {
        let in_box = point.clamp(bounds.min - margin, bounds.max + margin);
        sphere.centre + (in_box - sphere.centre).clamp_length_max(sphere.radius + margin)
    };
    let by = |share: f32| {
        let mut faces = faces.clone();
        for (corner, &bulge) in faces.as_flattened_mut().iter_mut().zip(&bulges) {
            corner.shift += bulge * share;
            if corner.shift != Vec3::ZERO {
                let point = body.points[corner.at as usize];
                corner.shift = held_in(point + corner.shift) - point;
            }
        }
        with_corners(&workshop.sample, body, faces)
    };
    let mut unswollen = None;
    let change = change.unwrap_or_else(|| coverage_change(unswollen.insert(by(0.0))));
    if change.abs() < SAME_COVERAGE {
        return unswollen.unwrap_or_else(|| by(0.0));
    }
    // Coverage is nearly linear in the swelling, so one trial finds the amount that restores it.
    let trial = -change.signum() * MOST_SWELLING / 2.0;
    let share = change / (change - coverage_change(&by(trial)));
    by(if share > 0.0 { trial * share.min(2.0) } else { 0.0 })
}
