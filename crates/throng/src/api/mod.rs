//! What users see of the renderer, and the state behind it.

mod calibration;
mod engine;
mod frame;
mod renderer;
mod slots;

pub use self::frame::Frame;
pub use self::renderer::{Identity, Renderer};
