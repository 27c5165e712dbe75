//! How much detail a scene asks for.

use serde::{Deserialize, Serialize};

/// How much detail is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Detail {
    /// Pixels of error allowed. `None` leaves it to each model, whose default is 1.
    pub tolerance: Option<f32>,
    /// The width of a cross-fade, as a share of the switch distance. 0 switches at once.
    pub fade: f32,
    /// The share of batch and scatter instances kept, 0 to 1. Less keeps a subset of more.
    pub density_scale: f32,
}

impl Default for Detail {
    fn default() -> Self {
        Self { tolerance: None, fade: 0.1, density_scale: 1.0 }
    }
}
