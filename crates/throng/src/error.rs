//! Failures that leave no picture. Anything less is a note.

use crate::tier::Tier;

const WHAT_IS_NEEDED: &str = if cfg!(target_family = "wasm") {
    "The browser must have WebGPU or WebGL2"
} else {
    "Install your GPU's Vulkan driver, or Mesa's software one (Debian and Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1)"
};

/// Why no picture could be made or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No graphics adapter was found.
    #[error("no graphics adapter was found. {WHAT_IS_NEEDED}")]
    NoAdapter,
    /// None of the adapters is the one asked for.
    #[error("no adapter matches `{wanted}`; there are: {}", found.join(", "))]
    NoSuchAdapter {
        /// The name or index asked for.
        wanted: String,
        /// The names of those that exist.
        found: Vec<String>,
    },
    /// The adapter cannot run the tier asked for.
    #[error("{adapter} cannot run the {wanted} tier; its best is {best}")]
    TierUnavailable {
        /// The adapter's name.
        adapter: String,
        /// The tier asked for.
        wanted: Tier,
        /// The highest it can run.
        best: Tier,
    },
    /// The picture has no pixels, or too many.
    #[error("a picture of {}x{} pixels cannot be drawn: each side must be from 1 to {limit}", size[0], size[1])]
    Size {
        /// The width and height asked for.
        size: [u32; 2],
        /// The device's longest side.
        limit: u32,
    },
    /// The device could not be opened, ran out of memory, or was lost.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// The picture's [`Progress`](crate::Headless::set_progress) was cancelled.
    #[error("the picture was cancelled")]
    Cancelled,
    /// A file could not be written.
    #[cfg(feature = "io")]
    #[error(transparent)]
    File(#[from] throng_io::Error),
}
