//! Builds a model's chain of automatic levels.

use super::{Level, LevelOptions};
use crate::Model;

/// Smaller models gain too little from levels.
pub(super) const FEWEST_TRIANGLES: usize = 300;

pub(super) fn build(_model: &Model, _options: LevelOptions) -> Vec<Level> {
    Vec::new()
}
