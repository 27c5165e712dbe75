//! The frame: its stages in order, the textures that they fill, and what is left for the host's pass.

mod drawing;
mod passes;
mod rehearsal;
mod sheets;
mod stages;

pub use self::drawing::Drawing;
pub use self::passes::{HostPasses, OwnPasses};
pub use self::rehearsal::Rehearsal;
pub use self::sheets::Sheets;
pub use self::stages::{Stages, Workshop};
