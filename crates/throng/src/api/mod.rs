//! What users see of the renderer, and the state behind it.

mod calibration;
mod call;
mod cascades;
mod engine;
mod frame;
mod renderer;
mod slots;
mod views;
mod warmer;

pub use self::cascades::Cascades;
pub use self::frame::Frame;
pub(crate) use self::renderer::Owner;
pub use self::renderer::{Identity, Renderer};
pub use self::warmer::Warmer;
