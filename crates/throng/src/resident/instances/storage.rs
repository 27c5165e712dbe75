//! Pages of instance slots, each small enough for one binding.

use std::ops::Range;
use std::sync::Arc;

use wgpu::BufferUsages;

use crate::gpu::Context;
use crate::gpu::medium::Medium;
use crate::gpu::memory::Refusal;
use crate::gpu::pool::{Block, PageSizes, Pool};
use crate::layout::tables::SLOT_BITS;
use crate::layout::work::{JOB_SLOTS, PART_BITS};
use crate::resident::upload::Upload;

/// One batch's slots. Every segment but the last holds `segment_size` of them.
pub struct Storage {
    segments: Vec<Arc<Block>>,
    segment_size: usize,
    pub capacity: usize,
    pub animated: bool,
}

/// Consecutive slots of a batch, in one page.
#[derive(Clone)]
pub struct Stretch {
    /// Odd pages are of animated models.
    pub page: u32,
    pub first_in_page: u32,
    pub slots: Range<usize>,
}

impl Storage {
    /// Cuts a run of the batch's slots where segments end.
    #[inline]
    pub fn stretches(&self, slots: Range<usize>) -> impl Iterator<Item = Stretch> {
        let size = self.segment_size;
        let segments =
            if self.segments.len() == 1 { 0..1 } else { slots.start / size..slots.end.div_ceil(size) };
        segments.map(move |index| {
            let (slots, block) =
                (slots.start.max(index * size)..slots.end.min((index + 1) * size), &self.segments[index]);
            let first_in_page = block.start() + (slots.start - index * size) as u32;
            Stretch { page: 2 * block.page + u32::from(self.animated), first_in_page, slots }
        })
    }
}

pub struct Pages {
    /// Records and parameters; and the same with playbacks.
    pub pools: [Pool; 2],
}

impl Pages {
    pub fn new(context: &Context) -> Self {
        let by_jobs = u64::from(context.limits.max_compute_workgroups_per_dimension) * u64::from(JOB_SLOTS);
        let most =
            (context.largest_binding() / 64).min(1 << SLOT_BITS).min(by_jobs) as u32 / JOB_SLOTS * JOB_SLOTS;
        let pool = |strides| {
            let medium = Medium::Buffers(strides, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
            Pool::new("throng instances", medium, PageSizes { least: 1 << 14, most, movable: true })
        };
        Self { pools: [pool(&[64, 16]), pool(&[64, 32])] }
    }

    /// A page's records and extras.
    pub fn buffers(&self, page: u32) -> Option<[&wgpu::Buffer; 2]> {
        let store = self.pools[page as usize % 2].store(page / 2)?;
        Some([&store.buffers[0], &store.buffers[1]])
    }

    pub fn allocate(
        &mut self,
        upload: &mut Upload<'_>,
        capacity: usize,
        animated: bool,
    ) -> Result<Arc<Storage>, Refusal> {
        let pool = &mut self.pools[usize::from(animated)];
        let segment_size = pool.sizes.most as usize;
        let segment = |start: usize| {
            let block =
                pool.allocate(upload.context, upload.encoder, segment_size.min(capacity - start) as u32)?;
            let is_numbered = 2 * block.page < 1 << (32 - PART_BITS);
            Some(block)
                .filter(|_| is_numbered)
                .ok_or(Refusal::from("the scene has more instances than this device can bind"))
        };
        let segments = (0..capacity).step_by(segment_size).map(segment).collect::<Result<_, _>>()?;
        Ok(Arc::new(Storage { segments, segment_size, capacity, animated }))
    }
}
