//! What a view remembers of its last frame, for motion vectors.
//!
//! Nothing is stored twice while it is still. A static batch is remembered by a snapshot, which shares its chunks, and
//! only the instances that differ are sent. A large dynamic batch or a user's buffer is copied on the GPU.

mod changes;
mod memory;

pub use self::changes::{Changes, DenseRows};
pub use self::memory::Memory;
