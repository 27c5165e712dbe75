//! How much a file may ask for.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Error, ErrorKind};

/// The most that one file may ask for. The defaults are well above real use; a file past one is refused
/// with [`ErrorKind::TooLarge`] before the memory is allocated.
///
/// To change one, start from `Limits::default()` and set the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in any one file. Default: 2 GiB, or 1 GiB on a 32-bit target.
    pub file_bytes: u64,
    /// Bytes that a model may unpack to in all: side files, geometry, animation and pixels. Default: 8 GiB, or 1 GiB on a 32-bit target.
    pub decoded_bytes: u64,
    /// Vertices in a model. Default: 100 million.
    pub vertices: u64,
    /// Triangles in a model, counting a mesh once for each use. Default: 100 million.
    pub triangles: u64,
    /// Nodes, parts, materials, textures or clips in a model, each. Default: 1 million.
    pub objects: u64,
    /// Width or height of a texture, in pixels. Default: 16,384.
    pub texture_side: u32,
    /// Depth of a node hierarchy. Default: 1,024.
    pub nesting: u32,
    /// Instances or placements in a file. Default: 100 million.
    pub instances: u64,
}

impl Default for Limits {
    fn default() -> Self {
        let [file_bytes, decoded_bytes] = if usize::BITS > 32 { [2 << 30, 8 << 30] } else { [1 << 30; 2] };
        Self {
            file_bytes,
            decoded_bytes,
            vertices: 100_000_000,
            triangles: 100_000_000,
            objects: 1_000_000,
            texture_side: 16_384,
            nesting: 1_024,
            instances: 100_000_000,
        }
    }
}

/// Refuses `count` of `what` (a plural noun) if that is more than `limit`.
pub(crate) fn check(what: &str, count: u64, limit: u64) -> Result<(), Error> {
    if count > limit {
        return Err(Error::new(ErrorKind::TooLarge, format!("{count} {what}, but the limit is {limit}")));
    }
    Ok(())
}

/// One model's running total of unpacked bytes. Many small requests can add up to an absurd one.
#[derive(Debug)]
pub(crate) struct Budget {
    pub limits: Limits,
    spent: AtomicU64,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, spent: AtomicU64::new(0) }
    }

    /// Refuses work that is known beforehand not to fit. It spends nothing.
    pub fn foresee(&self, bytes: u64) -> Result<(), Error> {
        check(
            "bytes once unpacked",
            self.spent.load(Relaxed).saturating_add(bytes),
            self.limits.decoded_bytes,
        )
    }

    /// Accounts for `count` items of `size` bytes. Call it before allocating them.
    pub fn spend(&self, count: usize, size: usize) -> Result<(), Error> {
        let bytes = (count as u64).saturating_mul(size as u64);
        let add = |spent: u64| spent.saturating_add(bytes);
        let (Ok(before) | Err(before)) = self.spent.fetch_update(Relaxed, Relaxed, |spent| Some(add(spent)));
        check("bytes once unpacked", add(before), self.limits.decoded_bytes)
    }
}
