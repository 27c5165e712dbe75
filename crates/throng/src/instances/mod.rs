//! Instances on the GPU: batches uploaded as they change, scatters grown, users' buffers expanded.

mod batches;
pub mod fill;
pub mod pool;
pub mod rings;

use std::ops::Range;
use std::sync::Arc;

use throng_scene::internal::{CellBounds, Spheres};
use throng_scene::{Batch, GpuInstances};

use self::batches::Batches;
use self::fill::Fills;
use self::pool::{Pool, Storage};
use self::rings::{GrownTile, Rings};
use crate::gpu::Context;
use crate::gpu::memory::Refusal;

/// A cell, whatever its source.
pub struct Cell {
    pub bounds: CellBounds,
    pub slots: Range<usize>,
    pub live: u32,
    /// Whether it may hold unmirrored instances, and whether mirrored ones.
    pub handed: [bool; 2],
}

/// Where a group's cells keep their instances.
pub enum Stored {
    Gpu(Arc<Storage>),
    CpuBatch(Batch, Arc<Spheres>),
    /// One tile for each cell.
    CpuTiles(Vec<Arc<GrownTile>>),
}

/// The frames over which something's contents have been as they are.
#[derive(Clone, Copy)]
struct Usage {
    since: u64,
    last: u64,
}

impl Usage {
    fn from(frame: u64) -> Self {
        Self { since: frame, last: frame }
    }

    /// Whether one of the `pending` frames, still to be drawn, reads these contents.
    fn is_pinned(self, pending: &[u64]) -> bool {
        pending.iter().any(|frame| (self.since..=self.last).contains(frame))
    }
}

/// What storing a frame's instances works with.
pub struct Upload<'a> {
    pub context: &'a mut Context,
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub fills: &'a mut Fills,
    /// This frame, and prepared ones that have not been drawn.
    pub pending: &'a [u64],
    pub bytes: &'a mut u64,
}

#[derive(Default)]
pub struct Instances {
    pub pool: Pool,
    pub batches: Batches,
    pub rings: Rings,
    /// Room for users' buffers, rewritten every frame.
    expanded: Vec<(Arc<Storage>, bool, Usage)>,
}

impl Instances {
    pub fn expand(
        &mut self,
        upload: &mut Upload<'_>,
        source: &GpuInstances,
        animated: bool,
    ) -> Result<Arc<Storage>, Refusal> {
        let buffer = source
            .buffer::<wgpu::Buffer>()
            .ok_or("its buffer is not a `wgpu::Buffer` of the wgpu version that Throng uses")?;
        let (count, floats) = (source.count() as usize, source.layout().floats());
        if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
            return Err("its buffer lacks `STORAGE` usage".into());
        }
        if buffer.size() < (4 * count * floats) as u64 {
            return Err(format!(
                "{count} instances of {floats} floats need {} bytes, but its buffer has {}",
                4 * count * floats,
                buffer.size()
            ));
        }
        let fits = |entry: &(Arc<Storage>, bool, Usage)| {
            (count..=2 * count + 256).contains(&entry.0.capacity) && entry.1 == animated
        };
        let storage =
            match self.expanded.iter().position(|entry| fits(entry) && !entry.2.is_pinned(upload.pending)) {
                Some(index) => self.expanded.swap_remove(index).0,
                None => Arc::new(self.pool.allocate(upload.context, count + count / 8, animated)?),
            };
        self.expanded.push((storage.clone(), animated, Usage::from(upload.context.frame)));
        upload.fills.expand(upload.context, buffer, floats, count, &storage);
        Ok(storage)
    }

    /// Frees what was last used before frame `oldest`, and what can never be drawn again.
    pub fn sweep(&mut self, frame: u64, oldest: u64, pending: &[u64]) {
        self.batches.sweep(oldest, pending);
        self.rings.sweep(oldest, pending);
        self.expanded.retain(|entry| entry.2.last >= oldest || entry.2.is_pinned(pending));
        // A page has usually waited out its contents' delay already.
        self.pool.sweep(frame, oldest.max(frame.saturating_sub(4)));
    }
}
