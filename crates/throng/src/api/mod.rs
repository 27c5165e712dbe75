//! What users see of the renderer, and the state behind it.

mod bindings;
mod calibration;
mod call;
mod cascades;
mod engine;
mod frame;
mod renderer;
mod shared;
mod slots;
mod surfaces;
mod views;
mod warmer;

pub use self::cascades::Cascades;
pub use self::frame::Frame;
pub(crate) use self::renderer::Owner;
pub use self::renderer::{Identity, Renderer};
pub use self::surfaces::{Surfaces, TransparentSurfaces};
pub use self::warmer::Warmer;
