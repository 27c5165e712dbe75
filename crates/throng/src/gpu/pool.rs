//! Many things' data in a few large pages, so that one binding reaches them all.
//!
//! A page with no hole that fits, or that has become mostly holes, is packed into a new one by copies on the GPU. So a
//! page never holds more than three times what is in it for long, whatever comes and goes. Frames that were prepared
//! before keep the old page alive, and go on reading it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use range_alloc::RangeAllocator;
use wgpu::CommandEncoder;

use super::context::Context;
use super::medium::{Medium, Store};
use super::memory::Refusal;
use super::order::Order;

/// Frames that a page stays mostly empty for before it shrinks.
const PATIENCE: usize = 4;

/// Consecutive units of one page. They are the pool's again once nothing else holds this.
pub struct Block {
    pub page: u32,
    start: AtomicU32,
    pub units: u32,
}

impl Block {
    /// It changes when the page is packed.
    pub fn start(&self) -> u32 {
        self.start.load(Relaxed)
    }

    fn range(&self) -> Range<u32> {
        self.start()..self.start() + self.units
    }
}

struct Page {
    store: Store,
    capacity: u32,
    holes: RangeAllocator<u32>,
    blocks: Vec<Arc<Block>>,
    /// Units let go of, each with the call in which that was noticed. Earlier calls may still read them.
    retired: Vec<(Range<u32>, u64)>,
    used: u32,
    well_used_in: u64,
}

/// The sizes of a pool's pages, in units.
#[derive(Clone, Copy)]
pub struct PageSizes {
    pub least: u32,
    /// Only a block that is larger than this gets a larger page.
    pub most: u32,
    /// Whether the device can copy a page, and so grow, shrink and pack it.
    pub movable: bool,
}

pub struct Pool {
    label: &'static str,
    medium: Medium,
    pub sizes: PageSizes,
    pages: Vec<Option<Page>>,
    /// Units that are about to be asked for, so that a page need grow only once.
    pub expected: u32,
    /// Raised whenever a block moves.
    pub moved: bool,
    order: Option<Order>,
    /// The last call that asked for more room than there is.
    asked_in: u64,
}

impl Pool {
    pub fn new(label: &'static str, medium: Medium, sizes: PageSizes) -> Self {
        let sizes = PageSizes { least: sizes.least.min(sizes.most), ..sizes };
        Self { label, medium, sizes, pages: Vec::new(), expected: 0, moved: false, order: None, asked_in: 0 }
    }

    pub fn store(&self, page: u32) -> Option<&Store> {
        Some(&self.pages.get(page as usize)?.as_ref()?.store)
    }

    pub fn buffer(&self, block: &Block, index: usize) -> &wgpu::Buffer {
        &self.store(block.page).expect("a block keeps its page").buffers[index]
    }

    pub fn texture(&self, page: u32) -> Option<&wgpu::TextureView> {
        self.store(page)?.texture.as_deref()
    }

    /// Where a block of a texture starts.
    pub fn texels(&self, block: &Block) -> wgpu::TexelCopyTextureInfo<'_> {
        self.medium.texels(self.texture(block.page).expect("a block keeps its page"), block.start())
    }

    pub fn is_unused(&self) -> bool {
        self.pages.iter().all(Option::is_none)
    }

    /// `units` is not 0.
    pub fn allocate(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        units: u32,
    ) -> Result<Arc<Block>, Refusal> {
        self.expected = self.expected.saturating_sub(units);
        let has_hole = |page: &mut Page| page.holes.allocate_range(units).ok();
        // An outsize page may be too large to bind. GL may have added a layer to one that is not.
        let is_shared = |page: &&mut Page| page.capacity <= self.sizes.most + 1;
        let found = (0..)
            .zip(&mut self.pages)
            .find_map(|(index, page)| Some((index, has_hole(page.as_mut().filter(is_shared)?)?)));
        let (index, range) = match found {
            Some(found) => found,
            None => {
                let index = self.make_room(context, encoder, units)?;
                (index as u32, self.pages[index].as_mut().and_then(has_hole).expect("room was made"))
            }
        };
        let block = Arc::new(Block { page: index, start: range.start.into(), units });
        if let Some(page) = &mut self.pages[index as usize] {
            page.used += units;
            page.blocks.push(block.clone());
        }
        Ok(block)
    }

    /// Whether `allocate` would not have to wait for a large page. If it would, that is being made: ask again next frame.
    pub fn is_ready_for(&mut self, context: &Context, units: u32) -> bool {
        let has_hole = |page: &mut Page| {
            page.holes.allocate_range(units).map(|range| page.holes.free_range(range)).is_ok()
        };
        if context.is_gl || self.pages.iter_mut().flatten().any(has_hole) {
            return true;
        }
        let (index, [ample, needed]) = self.growth(units);
        let sizes = [ample, ample.saturating_sub(self.capacity_of(index))];
        let is_new =
            std::mem::replace(&mut self.asked_in, context.clock.call) < context.clock.ago(PATIENCE).max(1);
        if self.order.as_ref().is_none_or(|order| order.capacity < needed) {
            if !Order::is_worthwhile(&context.memory, self.medium, sizes) {
                return true;
            }
            // The frame that first asks is allocating for a newcomer, and would queue behind the order.
            if is_new {
                return false;
            }
            self.order = Order::place(&context.memory, self.medium, self.label, sizes);
        }
        self.order.as_ref().is_none_or(Order::is_ready)
    }

    fn capacity_of(&self, index: usize) -> u32 {
        self.pages.get(index).and_then(Option::as_ref).map_or(0, |page| page.capacity)
    }

    /// The page to pack or make for `units` more, with the capacity that it should have and the least that it must.
    fn growth(&self, units: u32) -> (usize, [u32; 2]) {
        let PageSizes { least, most, movable } = self.sizes;
        // Packing a full-sized page must leave some room, or the next block would pack it again.
        let can_take = |page: &Page| {
            movable && page.used + units <= if page.capacity < most { most } else { most - most / 8 }
        };
        let roomy = self.pages.iter().position(|page| page.as_ref().is_some_and(can_take));
        let index = roomy.or(self.pages.iter().position(Option::is_none)).unwrap_or(self.pages.len());
        let used = self.pages.get(index).and_then(Option::as_ref).map_or(0, |page| page.used);
        let (needed, before) = (used + units, self.capacity_of(index).min(used + units));
        let ample =
            needed.saturating_add(self.expected).max(before + before / 2).clamp(least, most).max(needed);
        (index, [ample, needed])
    }

    fn make_room(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        units: u32,
    ) -> Result<usize, Refusal> {
        let (index, [ample, needed]) = self.growth(units);
        self.pages.resize_with(self.pages.len().max(index + 1), || None);
        let order = self.order.take().filter(|order| order.capacity >= needed);
        match order.and_then(|order| Some((order.capacity, order.collect()?))) {
            Some((capacity, store)) => self.move_into(context, encoder, index, capacity, store),
            None => self
                .pack(context, encoder, index, ample)
                .or_else(|_| self.pack(context, encoder, index, needed))?,
        }
        Ok(index)
    }

    /// Moves a page's blocks, if it has any, to the start of a new store.
    fn pack(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        index: usize,
        mut capacity: u32,
    ) -> Result<(), Refusal> {
        // wgpu's GL back end takes one layer for a plain texture, and a multiple of six for a cube.
        if context.is_gl && matches!(self.medium, Medium::Layers(_)) {
            capacity += u32::from(capacity == 1 || capacity.is_multiple_of(6));
        }
        let more = capacity.saturating_sub(self.capacity_of(index));
        let store = self.medium.create_within_budget(&context.memory, self.label, [capacity, more])?;
        self.move_into(context, encoder, index, capacity, store);
        Ok(())
    }

    fn move_into(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        index: usize,
        capacity: u32,
        store: Store,
    ) {
        let (mut blocks, mut used) = (Vec::new(), 0);
        if let Some(old) = self.pages[index].take() {
            blocks = old.blocks;
            blocks.sort_by_key(|block| block.start());
            let runs: Vec<_> = blocks.chunk_by(|a, b| a.range().end == b.start()).collect();
            for run in runs {
                let units = run[0].start()..run[run.len() - 1].range().end;
                self.moved |= units.start != used;
                self.medium.copy(encoder, [&old.store, &store], units, used);
                for block in run {
                    block.start.store(used, Relaxed);
                    used += block.units;
                }
            }
        }
        let mut holes = RangeAllocator::new(0..capacity);
        if used > 0 {
            _ = holes.allocate_range(used);
        }
        let (retired, well_used_in) = (Vec::new(), context.clock.call);
        self.pages[index] = Some(Page { store, capacity, holes, blocks, retired, used, well_used_in });
    }

    /// Takes back the blocks that nothing holds, once no call before `oldest_reader` can read them.
    pub fn collect(&mut self, call: u64, oldest_reader: u64) {
        self.expected = 0;
        for page in self.pages.iter_mut().flatten() {
            for block in page.blocks.extract_if(.., |block| Arc::strong_count(block) == 1) {
                page.used -= block.units;
                page.retired.push((block.range(), call));
            }
            for (range, _) in page.retired.extract_if(.., |(_, noticed)| *noticed <= oldest_reader) {
                page.holes.free_range(range);
            }
        }
    }

    /// Shrinks or frees the pages that have been mostly empty for a while; or, if `urgent`, any with room to spare.
    pub fn tidy(&mut self, context: &Context, encoder: &mut CommandEncoder, urgent: bool) {
        self.order.take_if(|_| urgent || self.asked_in < context.clock.ago(PATIENCE));
        for index in 0..self.pages.len() {
            let Some(page) = &mut self.pages[index] else { continue };
            let snug = if urgent { page.used } else { page.used + page.used / 2 }.max(self.sizes.least);
            let is_sparse = if urgent { snug + 1 < page.capacity } else { 2 * snug <= page.capacity };
            if page.used > 0 && !is_sparse {
                page.well_used_in = context.clock.call;
            } else if urgent || page.well_used_in < context.clock.ago(PATIENCE) {
                if page.used == 0 {
                    self.pages[index] = None;
                } else if self.sizes.movable {
                    // If there is no memory for the smaller page, the larger one serves.
                    _ = self.pack(context, encoder, index, snug);
                }
            }
        }
    }
}
