//! The WGSL that several stages share, and turning WGSL into pipelines.

pub mod compose;
pub mod flags;
pub mod groups;
pub mod hooks;
pub mod pipelines;
pub mod programs;
#[cfg(test)]
mod tests;
pub mod user_textures;
pub mod variant;
pub mod writes;
