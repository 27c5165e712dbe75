//! What follows shading: blending transparent things, blending over time, and handing the result to a pass.

pub mod composite;
pub mod layers;
pub mod temporal;
