//! The room that a picture's pixels take in the compute rasteriser's buffers, and in `counts`.

use crate::layout::uniforms::CASCADES;
use crate::layout::work::{LAYERS, MARK_LEVELS, SCREEN_TILE_HEIGHT, SCREEN_TILE_WIDTH, VISIBILITY_ROW};

#[derive(Clone, Copy)]
pub struct Needs {
    pub size: [u32; 2],
    /// 0 if there are no shadows.
    pub shadow_size: u32,
    pub has_layers: bool,
}

impl Needs {
    /// Rows of `VISIBILITY_ROW` pixels that hold the solid things; or the layers and their tallies, if it has those.
    pub fn rows(self) -> u64 {
        let planes = if self.has_layers { LAYERS + 1 } else { 1 };
        (u64::from(planes) * u64::from(self.size[0]) * u64::from(self.size[1]))
            .div_ceil(VISIBILITY_ROW.into())
    }

    pub fn row_bytes(self) -> u64 {
        8 * u64::from(VISIBILITY_ROW) * self.rows()
    }

    pub fn shadow_bytes(self) -> u64 {
        4 * u64::from(CASCADES) * u64::from(self.shadow_size).pow(2)
    }

    /// Of the largest of those.
    pub fn pixel_bytes(self) -> u64 {
        self.row_bytes().max(self.shadow_bytes())
    }

    pub fn solid(self) -> Self {
        Self { has_layers: false, ..self }
    }
}

pub fn mark_words(shadow_size: u32) -> u64 {
    u64::from(CASCADES * MARK_LEVELS) * u64::from(shadow_size.div_ceil(8)).pow(2)
}

pub fn screen_tile_words([width, height]: [u32; 2]) -> u64 {
    u64::from(width.div_ceil(SCREEN_TILE_WIDTH)) * u64::from(height.div_ceil(SCREEN_TILE_HEIGHT))
}
