//! Pages of instance slots, each small enough for one binding.
//!
//! Small batches share pages, so one dispatch culls them all. A large one gets pages of its own size.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages;

use crate::gpu::memory::{Buffer, Refusal};
use crate::gpu::{Context, lock};

const SHARED_PAGE_SLOTS: u32 = 1 << 14;
/// A survivor has 22 bits for its slot.
const MOST_PAGE_SLOTS: u64 = 1 << 22;

/// Records, parameters and playbacks: parallel buffers at one index.
pub struct Page {
    pub records: Buffer,
    pub parameters: Buffer,
    pub playbacks: Buffer,
    pub animated: bool,
    /// In order, and never touching.
    free: Mutex<Vec<Range<u32>>>,
}

/// Consecutive slots of one page, given back when dropped.
pub struct Segment {
    pub page: Arc<Page>,
    pub slots: Range<u32>,
}

impl Drop for Segment {
    fn drop(&mut self) {
        let mut free = lock(&self.page.free);
        let index = free.partition_point(|range| range.start < self.slots.start);
        free.insert(index, self.slots.clone());
        free.dedup_by(|next, range| {
            let touches = range.end == next.start;
            range.end = if touches { next.end } else { range.end };
            touches
        });
    }
}

/// One batch's slots. Every segment but the last holds `segment_size` of them.
#[derive(Default)]
pub struct Storage {
    pub segments: Vec<Segment>,
    pub segment_size: usize,
    pub capacity: usize,
}

impl Storage {
    /// Cuts a run of the batch's slots where segments end: each piece's segment, first slot in the page, and slots.
    pub fn pieces(&self, slots: Range<usize>) -> impl Iterator<Item = (usize, u32, Range<usize>)> {
        let size = self.segment_size;
        (slots.start / size..slots.end.div_ceil(size)).map(move |index| {
            let piece = slots.start.max(index * size)..slots.end.min((index + 1) * size);
            (index, self.segments[index].slots.start + (piece.start % size) as u32, piece)
        })
    }
}

#[derive(Default)]
pub struct Pool {
    /// Each with the last frame in which it held something.
    pages: Vec<(Arc<Page>, u64)>,
}

impl Pool {
    pub fn allocate(
        &mut self,
        context: &Context,
        capacity: usize,
        animated: bool,
    ) -> Result<Storage, Refusal> {
        let limit = (context.largest_binding() / 64).min(MOST_PAGE_SLOTS);
        let segment_size =
            limit.min(u64::from(context.limits.max_compute_workgroups_per_dimension) * 256) as usize & !255;
        let sizes =
            (0..capacity).step_by(segment_size).map(|start| segment_size.min(capacity - start) as u32);
        let segments = sizes
            .map(|slots| self.segment(context, slots, segment_size as u32, animated))
            .collect::<Result<_, _>>()?;
        Ok(Storage { segments, segment_size, capacity })
    }

    fn segment(
        &mut self,
        context: &Context,
        slots: u32,
        most: u32,
        animated: bool,
    ) -> Result<Segment, Refusal> {
        for (page, _) in self.pages.iter().filter(|(page, _)| page.animated == animated) {
            let mut free = lock(&page.free);
            // A small batch must not keep a large page alive.
            let suits = page.records.size() <= 64 * u64::from(SHARED_PAGE_SLOTS.max(2 * slots));
            if let Some(index) = free.iter().position(|range| suits && range.end - range.start >= slots) {
                let start = free[index].start;
                free[index].start += slots;
                free.retain(|range| !range.is_empty());
                return Ok(Segment { page: page.clone(), slots: start..start + slots });
            }
        }
        let capacity = slots.max(SHARED_PAGE_SLOTS.min(most));
        let sizes = [64, 16, if animated { 16 } else { 0 }].map(|bytes| bytes * u64::from(capacity));
        let [records, parameters, playbacks] =
            context.memory.within_budget(sizes.iter().sum(), |memory| {
                sizes.map(|bytes| memory.buffer("throng instances", bytes, BufferUsages::STORAGE))
            })?;
        let free = Mutex::new(std::iter::once(slots..capacity).collect());
        let page = Arc::new(Page { records, parameters, playbacks, animated, free });
        self.pages.push((page.clone(), context.frame));
        Ok(Segment { page, slots: 0..slots })
    }

    /// Frees pages that have been empty since before frame `oldest`.
    pub fn sweep(&mut self, frame: u64, oldest: u64) {
        self.pages.retain_mut(|(page, last_used)| {
            if Arc::strong_count(page) > 1 {
                *last_used = frame;
            }
            Arc::strong_count(page) > 1 || *last_used >= oldest
        });
    }
}
