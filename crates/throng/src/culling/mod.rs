//! The second stage of culling: instances, on the GPU or the CPU, and the depth pyramid.

pub mod dispatch;
pub mod pyramid;
pub mod streams;
pub mod tables;
