//! What follows shading: blending over time, and handing the result to a pass.

pub mod composite;
pub mod temporal;
