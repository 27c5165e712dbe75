//! How a level differs from the full model at one size, and how much it may.

use glam::{Vec2, Vec4};

use super::picture::UNSEEN;

/// The share of the model's pixels that may be wrong. It is low because a few views stand for all.
pub(in crate::levels) const MOST_WRONG: f32 = 0.008;
/// The share of any one window that may be wrong, however small a part of the model that is.
const MOST_WRONG_IN_A_WINDOW: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::levels) struct Verdict {
    /// The share of the model's pixels that are wrong.
    pub wrong: f32,
    pub worst_window: f32,
    /// The change in its mean shade. A distant crowd shows nothing else.
    pub shift: Vec4,
    /// How far pixels stand out from their neighbours, in all: the full model's, then the level's.
    pub grain: Vec2,
}

impl Verdict {
    /// Over 1 if the level can be seen.
    pub fn excess(&self) -> f32 {
        let shift = self.shift.abs().max_element();
        (self.wrong / MOST_WRONG).max(self.worst_window / MOST_WRONG_IN_A_WINDOW).max(shift / UNSEEN)
    }

    /// As a share of the full model's.
    pub fn change_of_grain(&self) -> f32 {
        (self.grain.y - self.grain.x) / self.grain.x.max(f32::MIN_POSITIVE)
    }
}
