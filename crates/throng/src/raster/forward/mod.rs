//! The hardware rasteriser, shading as it draws.

mod draws;
pub mod mesh;

pub use self::draws::{Draws, Layer, Look, peeling_outputs, sky_pipeline};
