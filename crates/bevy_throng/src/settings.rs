//! What holds for everything that Throng draws.

use bevy::prelude::*;

/// How Throng works. Any of it may be changed between frames.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct ThrongSettings {
    /// The pixels of error allowed, the width of fades and the share of instances kept.
    pub detail: throng::Detail,
    /// What sways batches and scatters of plants. `None`, the default, is still air.
    pub wind: Option<throng::Wind>,
    /// Whether Throng's things hide ambient light from each other. Off by default.
    pub sky_occlusion: bool,
    /// Whether a multisampled camera draws them with four samples a pixel, and not one. On by default.
    pub multisample: bool,
    /// Whether pointers find them. On by default.
    pub picking: bool,
    /// The renderer's own. Its shadow size and its temporal filter do not apply, since Bevy's are used.
    pub renderer: throng::Settings,
}

impl Default for ThrongSettings {
    fn default() -> Self {
        let (detail, renderer) = default();
        Self { detail, wind: None, sky_occlusion: false, multisample: true, picking: true, renderer }
    }
}
