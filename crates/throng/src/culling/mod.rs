//! The second and third stages of culling, instances and clusters, which fill the list; and the depth pyramid.

pub mod pyramid;
mod round;

pub use self::round::{cull, kernels};
