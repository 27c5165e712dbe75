//! The rasterisers. `compute` and `hardware` find what covers each pixel of a view, for `shade` to colour. `forward`
//! shades as it draws: for multisampled targets, for additive things, and without compute shaders.

pub mod bake;
pub mod compute;
pub mod forward;
pub mod hardware;
mod output;

pub use self::output::{DEPTH_FORMAT, Output};
