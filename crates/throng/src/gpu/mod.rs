//! Thin layers over wgpu: counted memory, pools, uploads, cached bind groups and timing. They know nothing of scenes.

pub mod binding;
pub mod cache;
mod clock;
mod context;
mod errors;
pub mod medium;
pub mod memory;
mod order;
pub mod pool;
pub mod scratch;
pub mod shelf;
pub mod staging;
pub mod timer;

pub use self::clock::{Clock, KEEP_FRAMES};
pub use self::context::Context;
pub use self::errors::{catching, late_error, lock};
