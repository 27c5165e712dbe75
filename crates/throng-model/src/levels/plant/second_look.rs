//! A judge of foliage that the fit never sees.
//!
//! Leaves are fitted to block averages, which stay right while leaves grow coarse, or while a bough goes and the gap
//! beside it fills. This looks for those two faults, from other sides and through the solids' rasteriser.

use crate::levels::judge::{Judge, Subject};

/// How far the contrast between neighbouring pixels may change.
const MOST_GRAIN: f32 = 0.2;
/// Single leaves move, so the test for solids is made at pixels this many times as large.
const LEAF_PIXELS: f32 = 4.0;
/// The share of those pixels that may be wrong.
const MOST_MOVED: f32 = 0.03;
/// A plant smaller than this has no grain or shape to judge.
const SMALLEST: f32 = 16.0;

/// `error`, or as much more as it takes for the subject to pass.
pub(in crate::levels) fn second_look(judge: &mut Judge, mut subject: Subject, mut error: f32) -> f32 {
    while judge.diameter() / error >= SMALLEST {
        let size = judge.diameter() / error;
        let mut excess = judge.verdict(&mut subject, size / LEAF_PIXELS).wrong / MOST_MOVED;
        if excess <= 1.0 {
            excess = judge.verdict(&mut subject, size).change_of_grain().abs() / MOST_GRAIN;
        }
        if excess <= 1.0 || excess.is_nan() {
            break;
        }
        // Both faults shrink about as fast as the picture does.
        error *= excess.clamp(1.15, 2.0);
    }
    error
}
