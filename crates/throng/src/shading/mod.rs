//! The WGSL that both rasterisers share, and turning it into pipelines.

pub mod compose;
pub mod flags;
pub mod hooks;
pub mod layouts;
pub mod pipelines;
#[cfg(test)]
mod tests;
pub mod uniforms;
