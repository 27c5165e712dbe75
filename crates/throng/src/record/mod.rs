//! The frame: its stages in order, the textures that they fill, and what is left for the host's pass.

mod drawing;
mod passes;
mod rehearsal;
mod shadows;
mod sheets;
mod stages;
mod transparent;

pub use self::drawing::Drawing;
pub use self::passes::{Blended, HostPasses, OwnPasses};
pub use self::rehearsal::Rehearsal;
pub use self::sheets::{Canvas, Sheets};
pub use self::stages::{Stages, Workshop};
