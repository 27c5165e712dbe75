//! The compute path: rasterising into a visibility buffer, and shading each pixel once.

pub mod passes;
pub mod work;
