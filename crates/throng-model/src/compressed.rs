//! Textures that stay compressed on the GPU.

use std::panic::{RefUnwindSafe, UnwindSafe};

/// A format of 16 bytes for each 4 × 4 texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
#[allow(missing_docs)]
pub enum Blocks {
    Bc7,
    Astc,
    Etc2,
}

/// A texture as its file had it, which can become blocks with no more loss.
#[doc(hidden)]
pub trait Compressed: Send + Sync + RefUnwindSafe + UnwindSafe {
    /// The blocks of one mip, in rows. `None` if the file lacks it, or it is damaged.
    fn mip(&self, level: u32, blocks: Blocks) -> Option<Vec<u8>>;

    /// The file.
    fn bytes(&self) -> &[u8];
}
