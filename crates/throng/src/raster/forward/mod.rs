//! The hardware rasteriser, shading as it draws.

mod draws;
pub mod mesh;

pub use self::draws::{Draws, Layer, Look, sky_pipeline};
