//! Moves a coarse rung's vertices to where its faces lie closest to the full surface.
//!
//! Collapses keep only points that there were, and eat the ends of limbs.

use glam::Vec3;
use rayon::prelude::*;

use super::body::Body;
use super::hit::{lattice, look_up, within};
use crate::levels::nearest::Nearest;
use crate::levels::topology::{area_vector, compact, corners, mix};

const ROUNDS: usize = 2;
/// How often the vertices are moved towards one set of targets.
const SWEEPS: usize = 4;
/// Moving a vertex closes only part of each gap, so it is moved further than the gaps are wide.
const OVERSHOOT: f32 = 1.5;
/// The points of the full surface that pull on a rung, for each of its faces, and the fewest in all.
const POINTS_A_FACE: usize = 3;
const FEWEST_POINTS: usize = 700;

/// Draws a point of the rung towards a point of the full surface.
struct Spring {
    face: [u32; 3],
    weights: Vec3,
    target: Vec3,
    stiffness: f32,
}

/// A point of the full surface.
struct Anchor {
    point: Vec3,
    normal: Vec3,
    island: u32,
}

/// Points spread evenly over a body.
pub(super) struct Anchors {
    /// The area of the body's faces, up to each.
    areas: Vec<f32>,
}

impl Anchors {
    pub fn new(body: &Body) -> Self {
        let sums = body.faces.iter().scan(0.0, |sum, &face| {
            *sum += f64::from(area_vector(corners(&body.points, face)).length());
            Some(*sum as f32)
        });
        Self { areas: sums.collect() }
    }

    fn area(&self) -> f32 {
        self.areas.last().copied().unwrap_or(0.0)
    }

    fn spread(&self, body: &Body, count: usize) -> Vec<Anchor> {
        let anchor = |i: usize| {
            let before = (i as f32 + 0.5) / count as f32 * self.area();
            let face =
                body.faces[self.areas.partition_point(|&area| area < before).min(body.faces.len() - 1)];
            let [u, v] = [0.754_877_7, 0.569_840_3].map(|step| (i as f32 * step).fract());
            let weights = if u + v < 1.0 {
                Vec3::new(u, v, 1.0 - u - v)
            } else {
                Vec3::new(1.0 - u, 1.0 - v, u + v - 1.0)
            };
            let points = corners(&body.points, face);
            Anchor {
                point: mix(points, weights),
                normal: area_vector(points),
                island: body.island[face[0] as usize],
            }
        };
        (0..count).map(anchor).collect()
    }
}

/// How far each corner of each face should move. Open edges and locked places stay.
pub(super) fn settle(body: &Body, anchors: &Anchors, rung: &[[u32; 3]]) -> Vec<[Vec3; 3]> {
    let places: Vec<[u32; 3]> = rung.iter().map(|&face| corners(&body.place, face)).collect();
    let (places, faces) = compact(&places, body.place.len());
    let start: Vec<Vec3> = places.iter().map(|&place| body.points[place as usize]).collect();
    let count = (POINTS_A_FACE * rung.len()).max(FEWEST_POINTS);
    let (share, anchors) = (anchors.area() / count as f32, anchors.spread(body, count));
    let (mut points, lattice) = (start.clone(), lattice(count / rung.len()));
    for _ in 0..ROUNDS {
        let (outwards, mut inwards) = rayon::join(
            || springs_from_rung(body, rung, &faces, &points, &lattice),
            || springs_from_full(body, rung, &faces, &points, &anchors),
        );
        // The error is a maximum, so the points that are worst served pull hardest.
        let stretch = |spring: &Spring| {
            mix(corners(&points, spring.face), spring.weights).distance_squared(spring.target)
        };
        let typical =
            inwards.iter().map(stretch).sum::<f32>() / inwards.len().max(1) as f32 + f32::MIN_POSITIVE;
        inwards
            .iter_mut()
            .for_each(|spring| spring.stiffness = share * (1.0 + 0.5 * stretch(spring) / typical).min(8.0));
        for _ in 0..SWEEPS {
            let mut pulls = vec![(Vec3::ZERO, 0.0); points.len()];
            for Spring { face, weights, target, stiffness } in outwards.iter().chain(&inwards) {
                let gap = target - mix(corners(&points, *face), *weights);
                for (&corner, weight) in face.iter().zip((weights * stiffness).to_array()) {
                    let (pull, total) = &mut pulls[corner as usize];
                    (*pull, *total) = (*pull + gap * weight, *total + weight);
                }
            }
            for (i, (pull, total)) in pulls.into_iter().enumerate().filter(|&(i, _)| body.is_free(places[i]))
            {
                points[i] +=
                    Some(pull / total * OVERSHOOT).filter(|step| step.is_finite()).unwrap_or_default();
            }
        }
    }
    faces.iter().map(|face| face.map(|i| points[i as usize] - start[i as usize])).collect()
}

fn springs_from_rung(
    body: &Body,
    rung: &[[u32; 3]],
    faces: &[[u32; 3]],
    points: &[Vec3],
    lattice: &[Vec3],
) -> Vec<Spring> {
    let run = |(rung, faces): (&[[u32; 3]], &[[u32; 3]])| {
        let (mut springs, mut hits, mut hint) = (Vec::new(), Vec::new(), 0);
        for (&in_body, &face) in rung.iter().zip(faces) {
            look_up(body, in_body, corners(points, face), lattice, &mut hint, &mut hits);
            let stiffness = area_vector(corners(points, face)).length() / lattice.len() as f32;
            springs.extend(hits.iter().filter(|hit| hit.face[0] != hit.face[1]).map(|hit| {
                let target = mix(corners(&body.points, hit.face), hit.on_full);
                Spring { face, weights: hit.on_rung, target, stiffness }
            }));
        }
        springs
    };
    rung.par_chunks(64).zip(faces.par_chunks(64)).flat_map_iter(run).collect()
}

fn springs_from_full(
    body: &Body,
    rung: &[[u32; 3]],
    faces: &[[u32; 3]],
    points: &[Vec3],
    anchors: &[Anchor],
) -> Vec<Spring> {
    let (tree, mut hint) = (Nearest::new(points, faces), 0);
    let normals: Vec<Vec3> = faces.iter().map(|&face| area_vector(corners(points, face))).collect();
    let mut kept: Vec<u32> = rung.iter().map(|face| body.island[face[0] as usize]).collect();
    kept.sort_unstable();
    let spring = |anchor: &Anchor| {
        let belongs = |found: usize| {
            rung.get(found).is_some_and(|face| {
                body.island[face[0] as usize] == anchor.island && normals[found].dot(anchor.normal) > 0.0
            })
        };
        kept.binary_search(&anchor.island).ok()?;
        hint = tree.closest(anchor.point, f32::INFINITY, hint, belongs)?;
        let weights = within(anchor.point, corners(points, faces[hint]));
        Some(Spring { face: faces[hint], weights, target: anchor.point, stiffness: 0.0 })
    };
    anchors.iter().filter_map(spring).collect()
}
