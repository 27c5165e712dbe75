//! Levels for solid surfaces.

mod body;
mod dress;
mod hit;
mod ladder;
mod refit;
mod remap;
mod settle;
mod simplify;
mod stiffen;
mod strays;
mod swell;
mod weighing;

use std::sync::OnceLock;

pub(super) use self::body::{Body, Joins};
pub(super) use self::dress::plain;
use self::dress::{dressed, unchanged};
pub(super) use self::hit::within;
use self::ladder::Rung;
pub(super) use self::ladder::{Plan, rungs};
use self::settle::{Anchors, settle};
use self::stiffen::{clip_poses, stiffened};
use self::swell::{SAME_COVERAGE, swollen};
use super::Level;
use super::distance::Measure;
use super::figure::{Figure, map_all};
use super::judge::Judge;
use super::workshop::Workshop;
use crate::Part;

/// A rung is refitted if its pictures hold it back to less than this share of the size that its shape allows.
const HELD_BACK: f32 = 0.8;
/// A finer rung than this is refitted only if it is also a small share of the model. The others keep most seams, and
/// would cost more than all the rest.
const MOST_REFITTED: usize = 4000;
const SMALL_SHARE: f32 = 0.08;
/// A rung that strays by this share of the model's diameter, or has lost this share of its coverage, is past mending.
const HOPELESS: f32 = 0.25;
const MOST_LOST: f32 = 0.5;
/// Up to this many triangles, refitting looks for better places for vertices too.
const MOST_SETTLED: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Care {
    pub lock_borders: bool,
    /// Whether a level may have vertices of its own.
    pub refit: bool,
    /// The triangles of the model that the body is a level of, or 0 if it is the full one.
    pub stands_for: usize,
}

/// A rung as it would be drawn.
struct Candidate {
    parts: Vec<Part>,
    figure: Figure,
    distance: f32,
}

impl Candidate {
    fn new(workshop: &Workshop, parts: Vec<Part>, moved: bool) -> Self {
        let figure = workshop.figure_of(&parts);
        let distance = workshop.figure.distance_to(&figure, Measure { losses: true, vertices: moved });
        Self { parts, figure, distance }
    }

    fn error(&self, judge: &mut Judge, served: f32) -> f32 {
        judge.error((&self.figure).into(), self.distance, served)
    }
}

/// Levels of the workshop's sample, finest first. `make_judge` is called while the rungs are made.
pub(super) fn levels<'j>(
    workshop: &Workshop,
    plan: Plan,
    care: Care,
    make_judge: impl FnOnce() -> Judge<'j> + Send,
) -> Vec<Level> {
    let slots: Vec<OnceLock<Candidate>> = (0..plan.most_rungs).map(|_| OnceLock::new()).collect();
    let ((body, rungs), mut judge) = rayon::join(
        || {
            let body = Body::new(&workshop.figure, &workshop.sample, Joins::Weld, care.lock_borders);
            // Each rung is measured while the next is made.
            let rungs = rayon::scope(|scope| {
                rungs(&body, &workshop.paints, plan, |index, rung| {
                    let (slot, faces, body) = (&slots[index], rung.faces.clone(), &body);
                    scope.spawn(move |_| {
                        _ = slot.set(Candidate::new(workshop, plain(&workshop.sample, body, &faces), false))
                    });
                })
            });
            (body, rungs)
        },
        make_judge,
    );
    let (anchors, candidates) =
        (Anchors::new(&body), slots.into_iter().filter_map(OnceLock::into_inner).collect::<Vec<_>>());

    let (model, poses) = (&workshop.sample.model, clip_poses(&workshop.sample.model));
    let full = body.faces.len().max(care.stands_for);
    // From the smallest picture up, each level serves until it can be seen, and the next finer one takes over.
    let (mut levels, mut served) = (Vec::new(), judge.greatest_error());
    for (rung, mut candidate) in rungs.iter().zip(candidates).rev() {
        let mut error = candidate.error(&mut judge, served);
        let could_gain = error * HELD_BACK > candidate.distance || candidate.distance >= served;
        let worth_trying =
            could_gain && error > judge.least_error() && candidate.distance < judge.diameter() * HOPELESS;
        let wanted = Some(rung).filter(|_| care.refit && worth_trying);
        if let Some(parts) =
            wanted.and_then(|rung| mended(workshop, &body, &anchors, &judge, rung, &candidate, full))
        {
            let refitted = Candidate::new(workshop, parts, true);
            let less = refitted.error(&mut judge, served);
            if less < error {
                (candidate, error) = (refitted, less);
                // Its pictures are at rest, so the distance that they leave to spare can be spent in poses.
                let slack = (error - candidate.distance).min(error / 2.0);
                candidate.parts = workshop
                    .sample
                    .with_meshes(|part| stiffened(model, &poses, &candidate.parts[part], slack).mesh);
            }
        }
        levels.push(Level::new(candidate.parts, error));
        served = served.min(error);
    }
    levels.reverse();
    levels
}

/// The rung with vertices of its own, and with as much done to them as its size can afford.
fn mended(
    workshop: &Workshop,
    body: &Body,
    anchors: &Anchors,
    judge: &Judge,
    rung: &Rung,
    plain: &Candidate,
    full_triangles: usize,
) -> Option<Vec<Part>> {
    let (triangles, change) = (rung.faces.len(), judge.coverage_change(&plain.figure));
    let can_refit = triangles <= MOST_REFITTED.max((full_triangles as f32 * SMALL_SHARE) as usize);
    if change < -MOST_LOST || (!can_refit && change.abs() < SAME_COVERAGE) {
        return None;
    }
    let shifts = if triangles <= MOST_SETTLED { settle(body, anchors, &rung.faces) } else { Vec::new() };
    let faces = match can_refit {
        true => refit::refit(body, &workshop.paints, rung, &shifts),
        false => map_all(&rung.faces, |&face| unchanged(body, dressed(body, face))),
    };
    Some(swollen(workshop, body, judge, faces, shifts.is_empty().then_some(change)))
}
