//! Chooses fewer triangles over a body's own vertices.

use glam::Vec3;
use meshoptimizer_rs::{SimplifyOptions, SimplifySettings, VertexFlags};
use rayon::prelude::*;

use super::body::Body;
use super::strays::{Remains, missed_pieces};
use super::weighing::{Scales, Weighing};
use crate::Bounds;
use crate::levels::collapse::{collapse_edges, merge_on_grid};
use crate::levels::distance::farthest_inside;
use crate::levels::paint::Paint;
use crate::levels::topology::{chance, compact};

const ATTEMPTS: usize = 3;
/// More faces than this are simplified in chunks, which fit a core's cache and keep every core busy.
const CHUNK_FACES: usize = 24_000;
/// How many patches are simplified on trial, to find the error at which all chunks should stop.
const TRIAL_PATCHES: usize = 12;
/// A piece that is put back gets about this many triangles, and all of them at most this share of the rung's.
const PIECE_TRIANGLES: usize = 8;
const PIECES_SHARE: f32 = 0.15;

pub(super) struct Simplifier<'a> {
    body: &'a Body<'a>,
    pub scales: Scales<'a>,
}

/// When collapsing stops.
#[derive(Clone, Copy)]
struct Goal {
    triangles: usize,
    /// By meshoptimizer's own figure, which is fit for comparing one piece with another and for nothing else.
    error: f32,
}

impl Goal {
    fn of(triangles: usize) -> Self {
        Self { triangles, error: f32::MAX }
    }
}

/// Some faces, numbered over their own vertices.
struct Patch {
    vertices: Vec<u32>,
    faces: Vec<[u32; 3]>,
    points: Vec<Vec3>,
    flags: Vec<VertexFlags>,
}

impl Patch {
    fn new(body: &Body, faces: &[[u32; 3]]) -> Self {
        let (vertices, faces) = compact(faces, body.points.len());
        let flag = |&i: &u32| match body.locked[body.place[i as usize] as usize] {
            true => VertexFlags::LOCK,
            false => VertexFlags::EMPTY,
        };
        let points = vertices.iter().map(|&i| body.points[i as usize]).collect();
        Self { points, flags: vertices.iter().map(flag).collect(), vertices, faces }
    }

    /// A piece of a larger surface, in which `uses` counts the faces at each place. Where it was cut out stays.
    fn cut_out(body: &Body, faces: &[[u32; 3]], uses: &[u32]) -> Self {
        let mut patch = Self::new(body, faces);
        let places: Vec<[u32; 3]> = patch.vertices.iter().map(|&i| [body.place[i as usize]; 3]).collect();
        let (places, numbers) = compact(&places, body.place.len());
        let mut own = vec![0; places.len()];
        patch.faces.as_flattened().iter().for_each(|&i| own[numbers[i as usize][0] as usize] += 1);
        for (flag, [number, ..]) in patch.flags.iter_mut().zip(numbers) {
            if own[number as usize] < uses[places[number as usize] as usize] {
                *flag = VertexFlags::LOCK;
            }
        }
        patch
    }

    fn in_body(&self, indices: &[u32]) -> Vec<[u32; 3]> {
        indices.as_chunks().0.iter().map(|face: &[u32; 3]| face.map(|i| self.vertices[i as usize])).collect()
    }

    /// The faces that are left, and the error reached.
    fn collapse(&self, weighing: &Weighing, goal: Goal) -> (Vec<[u32; 3]>, f32) {
        // Any seam may be crossed, at what the attributes say that it costs.
        let settings = SimplifySettings {
            target_index_count: goal.triangles * 3,
            target_error: goal.error,
            options: SimplifyOptions::PERMISSIVE
                | SimplifyOptions::PRESERVE_FOLDS
                | SimplifyOptions::ERROR_CLAMPED
                | SimplifyOptions::ERROR_ABSOLUTE,
        };
        let collapse = || {
            collapse_edges(
                &self.faces,
                &self.points,
                weighing.attributes(&self.vertices),
                &self.flags,
                settings,
            )
        };
        match (goal.triangles < self.faces.len()).then(collapse).flatten() {
            Some(left) => (self.in_body(&left.indices), left.error),
            None => (self.in_body(self.faces.as_flattened()), 0.0),
        }
    }
}

impl<'a> Simplifier<'a> {
    pub fn new(body: &'a Body<'a>, paints: &'a [Paint]) -> Self {
        Self { body, scales: Scales::new(body, paints) }
    }

    /// About `target` triangles in place of `from`.
    pub fn reduce(&self, from: &[[u32; 3]], target: usize) -> Vec<[u32; 3]> {
        let weighing = self.scales.weigh(from, target);
        if from.len() > CHUNK_FACES {
            let faces = self.reduce_in_chunks(from, target, &weighing);
            if faces.len() < (from.len() + target) / 2 {
                return self.with_missed_pieces(from, faces, &weighing);
            }
        }
        self.with_missed_pieces(
            from,
            self.reduce_whole(&Patch::new(self.body, from), target, &weighing),
            &weighing,
        )
    }

    fn with_missed_pieces(
        &self,
        from: &[[u32; 3]],
        mut faces: Vec<[u32; 3]>,
        weighing: &Weighing,
    ) -> Vec<[u32; 3]> {
        let most = faces.len() + (faces.len() as f32 * PIECES_SHARE) as usize;
        for piece in missed_pieces(self.body, from, &faces) {
            let simpler = Patch::new(self.body, &piece).collapse(weighing, Goal::of(PIECE_TRIANGLES)).0;
            let piece = if simpler.is_empty() { piece } else { simpler };
            if faces.len() + piece.len() > most {
                break;
            }
            faces.extend(piece);
        }
        faces
    }

    fn reduce_whole(&self, patch: &Patch, target: usize, weighing: &Weighing) -> Vec<[u32; 3]> {
        let mut faces = patch.collapse(weighing, Goal::of(target)).0;
        let blocked = faces.len() > (patch.faces.len() + target) / 2 && faces.len() * 3 > target * 4;
        let free = self.body.moves_as_one && !patch.flags.contains(&VertexFlags::LOCK);
        if blocked
            && free
            && let Some(merged) = merge_on_grid(&patch.faces, &patch.points, target)
        {
            faces = patch.in_body(&merged);
        }
        faces
    }

    /// Every chunk stops at one error, so triangles still go where they matter least.
    fn reduce_in_chunks(&self, from: &[[u32; 3]], target: usize, weighing: &Weighing) -> Vec<[u32; 3]> {
        let mut uses = vec![0; self.body.place.len()];
        from.as_flattened().iter().for_each(|&i| uses[self.body.place[i as usize] as usize] += 1);
        let ratio = target as f32 / from.len() as f32;
        let collapse = |faces: &[[u32; 3]], ratio: f32, error: f32| {
            let goal = Goal { triangles: (faces.len() as f32 * ratio) as usize, error };
            Patch::cut_out(self.body, faces, &uses).collapse(weighing, goal)
        };
        // A small patch has more of its vertices held at the cut, so it is asked for a little less.
        let stride = from.len() / TRIAL_PATCHES;
        let trial =
            |faces: &[[u32; 3]]| collapse(&faces[..(stride / 10).min(2048)], ratio.powf(0.9), f32::MAX).1;
        let mut errors: Vec<f32> = from.par_chunks_exact(stride).map(trial).collect();
        errors.sort_by(f32::total_cmp);
        let error = errors[errors.len() * 2 / 3];
        let chunks = self.chunks(from.to_vec(), from.len() as u32);
        chunks.par_iter().map(|faces| collapse(faces, 0.9 * ratio, error).0).collect::<Vec<_>>().concat()
    }

    /// Halves the faces in space until each lot is small. The cuts turn with `seed`, so none is held twice.
    fn chunks(&self, faces: Vec<[u32; 3]>, seed: u32) -> Vec<Vec<[u32; 3]>> {
        if faces.len() <= CHUNK_FACES * 2 / 3 {
            return vec![faces];
        }
        let point = |face: &[u32; 3]| self.body.points[face[0] as usize];
        let some: Vec<Vec3> = faces.iter().step_by(faces.len() / 256).map(point).collect();
        let lean = Vec3::from([0, 1, 2].map(|k| chance(seed.wrapping_mul(3).wrapping_add(k)))) - 0.5;
        let across = Vec3::AXES[Bounds::of(some.iter().copied()).size().max_position()] + lean * 0.5;
        let mut heights: Vec<f32> = some.iter().map(|point| point.dot(across)).collect();
        let middle = *heights.select_nth_unstable_by(some.len() / 2, f32::total_cmp).1;
        let (low, high): (Vec<_>, Vec<_>) = faces.iter().partition(|face| point(face).dot(across) < middle);
        if low.len().min(high.len()) < faces.len() / 8 {
            return vec![faces];
        }
        let (mut low, high) = rayon::join(
            || self.chunks(low, seed.wrapping_add(1)),
            || self.chunks(high, seed.wrapping_add(7)),
        );
        low.extend(high);
        low
    }

    /// Like [`Self::reduce`], but tries again with the worst-served vertices last to go, and keeps the closest result.
    pub fn reduce_closely(&self, from: &[[u32; 3]], target: usize) -> Vec<[u32; 3]> {
        let (weighing, mut patch) = (self.scales.weigh(from, target), Patch::new(self.body, from));
        let mut best = (f32::INFINITY, from.to_vec());
        for attempt in 1..=ATTEMPTS {
            let faces =
                self.with_missed_pieces(from, self.reduce_whole(&patch, target, &weighing), &weighing);
            if faces.is_empty() {
                break;
            }
            let remains = Remains::new(self.body, &faces);
            let lost = remains.error(&patch.vertices);
            let error = farthest_inside(&self.body.figure.rest().tree, &self.body.points, &faces, lost);
            // A result that misses the target must be closer in proportion.
            let rating = error * faces.len().max(target) as f32;
            if rating < best.0 {
                best = (rating, faces);
            }
            let pins = if attempt < ATTEMPTS {
                remains.worst_served(&patch.vertices, 0.8 * error, 1 + target / 16)
            } else {
                Vec::new()
            };
            if pins.is_empty() {
                break;
            }
            let pinned = patch.flags.iter_mut().zip(&patch.points).filter(|(_, point)| pins.contains(point));
            pinned.for_each(|(flag, _)| *flag |= VertexFlags::PRIORITY);
        }
        best.1
    }
}
