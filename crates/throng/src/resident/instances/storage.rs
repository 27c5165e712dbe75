//! Pages of instance slots, each small enough for one binding.

use std::ops::Range;
use std::sync::Arc;

use throng_scene::internal::Extras;
use wgpu::BufferUsages;

use crate::gpu::Context;
use crate::gpu::medium::Medium;
use crate::gpu::memory::Refusal;
use crate::gpu::pool::{Block, PageSizes, Pool};
use crate::layout::tables::{RICH_PAGE, SLOT_BITS};
use crate::layout::work::{JOB_SLOTS, PART_BITS};
use crate::resident::upload::Upload;

const KINDS: u32 = 4;
const RICH_BYTES: u64 = size_of::<Extras>() as u64;

/// One batch's slots. Every segment but the last holds `segment_size` of them.
pub struct Storage {
    segments: Vec<Arc<Block>>,
    segment_size: usize,
    pub capacity: usize,
    /// `RICH_PAGE` and `HELD_PAGE`.
    pub kind: u32,
}

/// Consecutive slots of a batch, in one page.
#[derive(Clone)]
pub struct Stretch {
    /// Its low bits are its kind.
    pub page: u32,
    pub first_in_page: u32,
    pub slots: Range<usize>,
}

impl Storage {
    pub fn is_rich(&self) -> bool {
        self.kind & RICH_PAGE != 0
    }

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
            Stretch { page: KINDS * block.page + self.kind, first_in_page, slots }
        })
    }
}

pub struct Pages {
    /// Records and extras, for each kind of page.
    pub pools: [Pool; KINDS as usize],
}

impl Pages {
    pub fn new(context: &Context) -> Self {
        let by_jobs = u64::from(context.limits.max_compute_workgroups_per_dimension) * u64::from(JOB_SLOTS);
        let pool = |kind: usize| {
            let strides: &[u64] = if kind as u32 & RICH_PAGE == 0 { &[64, 16] } else { &[64, RICH_BYTES] };
            let most =
                (context.largest_binding() / strides[0].max(strides[1])).min(1 << SLOT_BITS).min(by_jobs);
            let sizes =
                PageSizes { least: 1 << 14, most: most as u32 / JOB_SLOTS * JOB_SLOTS, movable: true };
            Pool::new(
                "throng instances",
                Medium::Buffers(strides, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
                sizes,
            )
        };
        Self { pools: std::array::from_fn(pool) }
    }

    /// The most that one page holds, which one dispatch can reach.
    pub fn most_slots(&self) -> u32 {
        self.pools[0].sizes.most
    }

    /// A page's records and extras.
    pub fn buffers(&self, page: u32) -> Option<[&wgpu::Buffer; 2]> {
        let store = self.pools[(page % KINDS) as usize].store(page / KINDS)?;
        Some([&store.buffers[0], &store.buffers[1]])
    }

    pub fn allocate(
        &mut self,
        upload: &mut Upload<'_>,
        capacity: usize,
        kind: u32,
    ) -> Result<Arc<Storage>, Refusal> {
        let pool = &mut self.pools[kind as usize];
        let segment_size = pool.sizes.most as usize;
        let segment = |start: usize| {
            let block =
                pool.allocate(upload.context, upload.encoder, segment_size.min(capacity - start) as u32)?;
            let is_numbered = KINDS * block.page < 1 << (32 - PART_BITS);
            Some(block)
                .filter(|_| is_numbered)
                .ok_or(Refusal::from("the scene has more instances than this device can bind"))
        };
        let segments = (0..capacity).step_by(segment_size).map(segment).collect::<Result<_, _>>()?;
        Ok(Arc::new(Storage { segments, segment_size, capacity, kind }))
    }
}
