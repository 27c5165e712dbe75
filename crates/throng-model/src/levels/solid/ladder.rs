//! Ever simpler versions of a body.

use super::body::Body;
use super::simplify::Simplifier;
use crate::levels::paint::Paint;

/// Below this size a rung is made from a much finer one, which costs little and stops errors from piling up.
const CHEAP_TRIANGLES: usize = 4000;
/// Rungs this small are drawn in the greatest numbers and are quick to make, so they get several attempts.
const COARSE_TRIANGLES: usize = 400;
const FEW_TRIANGLES: usize = 240;

/// How a body is to be simplified.
#[derive(Clone, Copy)]
pub(in crate::levels) struct Plan {
    /// Each rung's share of the triangles of the one before.
    pub ratio: f32,
    /// The same, once there are very few.
    pub last_ratio: f32,
    /// No rung aims for fewer triangles.
    pub fewest: usize,
    pub most_rungs: usize,
}

/// One simpler version of a body.
pub(in crate::levels) struct Rung {
    pub faces: Vec<[u32; 3]>,
    /// The length of a typical edge, in model units.
    pub edge: f32,
}

/// Finest first. `made` is told of each, and its place in the list, as soon as there is one.
pub(in crate::levels) fn rungs(
    body: &Body,
    paints: &[Paint],
    plan: Plan,
    mut made: impl FnMut(usize, &Rung),
) -> Vec<Rung> {
    let simplifier = Simplifier::new(body, paints);
    let (mut rungs, mut target) = (Vec::<Rung>::new(), body.faces.len());
    while rungs.len() < plan.most_rungs {
        let all = || std::iter::once(&body.faces).chain(rungs.iter().map(|rung| &rung.faces));
        let last = all().next_back().unwrap_or(&body.faces);
        let ratio = if last.len() < FEW_TRIANGLES { plan.last_ratio } else { plan.ratio };
        target = (target.min(last.len()) as f32 * ratio) as usize;
        if target < plan.fewest.max(1) {
            break;
        }
        let from = all().find(|faces| faces.len() <= CHEAP_TRIANGLES.min(target * 5)).unwrap_or(last);
        let faces = match target <= COARSE_TRIANGLES && from.len() <= CHEAP_TRIANGLES {
            true => simplifier.reduce_closely(from, target),
            false => simplifier.reduce(from, target),
        };
        let worthwhile = last.len() as f32 * (0.6 + 0.4 * ratio);
        if !faces.is_empty() && faces.len() as f32 <= worthwhile {
            target = faces.len();
            rungs.push(Rung { edge: simplifier.scales.edge(faces.len()), faces });
            made(rungs.len() - 1, &rungs[rungs.len() - 1]);
        } else if faces.len() >= last.len() {
            break;
        }
    }
    rungs
}
