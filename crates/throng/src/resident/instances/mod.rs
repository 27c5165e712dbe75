//! Instances on the GPU: batches uploaded as they change, scatters grown, users' buffers expanded.

mod batches;
mod cells;
mod fill;
pub mod rings;
pub mod storage;

use std::sync::Arc;

use throng_scene::GpuInstances;

use self::batches::Batches;
pub use self::batches::Demands;
use self::cells::Usage;
pub use self::cells::{Cell, Stored};
pub use self::fill::Fills;
use self::rings::Rings;
use self::storage::{Pages, Storage};
use super::upload::Upload;
use crate::gpu::Context;
use crate::gpu::memory::Refusal;

pub struct Instances {
    pub pages: Pages,
    pub batches: Batches,
    pub rings: Rings,
    pub fills: Fills,
    /// Room for users' buffers, rewritten every frame.
    expanded: Vec<(Arc<Storage>, Usage)>,
}

impl Instances {
    pub fn new(context: &Context) -> Self {
        let (batches, rings, fills, expanded) = Default::default();
        Self { pages: Pages::new(context), batches, rings, fills, expanded }
    }

    pub fn expand(
        &mut self,
        upload: &mut Upload<'_>,
        source: &GpuInstances,
        animated: bool,
    ) -> Result<Arc<Storage>, Refusal> {
        let buffer = source.buffer::<wgpu::Buffer>().ok_or_else(|| {
            Refusal::unusable("its buffer is not a `wgpu::Buffer` of the wgpu version that Throng uses")
        })?;
        let (count, floats) = (source.count() as usize, source.layout().floats());
        if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
            return Err(Refusal::unusable("its buffer lacks `STORAGE` usage"));
        }
        if buffer.size() < (4 * count * floats) as u64 {
            return Err(Refusal::unusable(format!(
                "{count} instances of {floats} floats need {} bytes, but its buffer has {}",
                4 * count * floats,
                buffer.size()
            )));
        }
        let is_free = |(storage, usage): &(Arc<Storage>, Usage)| {
            (count..=2 * count + 256).contains(&storage.capacity)
                && storage.animated == animated
                && !usage.is_pinned(upload.pending)
        };
        let storage = match self.expanded.iter().position(is_free) {
            Some(index) => self.expanded.swap_remove(index).0,
            None => self.pages.allocate(upload, count + count / 8, animated)?,
        };
        self.expanded.push((storage.clone(), Usage::starting(upload.context.clock.call)));
        self.fills.expand(upload.context, buffer, floats, count, &storage);
        Ok(storage)
    }

    /// Lets go of what was last used before frame `oldest`, and of what can never be drawn again.
    pub fn sweep(&mut self, oldest: u64) {
        self.batches.sweep(oldest);
        self.rings.sweep(oldest);
        self.expanded.retain(|entry| entry.1.last >= oldest);
    }
}
