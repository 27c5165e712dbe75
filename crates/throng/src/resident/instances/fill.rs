//! The dispatches that write instances on the GPU, gathered while a frame is planned and run before culling.

use std::ops::Range;
use std::sync::Arc;

use throng_scene::Layout;
use throng_scene::internal::{Record, Source};

use super::storage::{Pages, Storage, Stretch};
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::pool::{Block, Pool};
use crate::gpu::scratch::Scratch;
use crate::gpu::staging::Uniforms;
use crate::gpu::timer::Recorder;
use crate::layout::tables::NONE;
use crate::layout::uniforms::Fill;
use crate::layout::work::JOB_SLOTS;
use crate::shader::flags::Flags;
use crate::shader::pipelines::{Pipelines, Tally};
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Variant};

/// What instances are made from.
pub enum Origin {
    /// A user's buffer, and perhaps another with the byte of its count.
    Buffer(wgpu::Buffer, Option<(wgpu::Buffer, u64)>),
    /// One of `Fills::tiles`, and the height map if there is one.
    Tile(usize, Option<wgpu::TextureView>),
    /// This many slots of holders, and their model's motion table if it moves the joint.
    Holders(Arc<Storage>, usize, Option<Arc<Block>>),
}

/// Its slots' places are looked up only when it is run, since pages may be packed before then.
pub struct Order {
    pub origin: Origin,
    /// All that does not depend on where things are.
    pub fill: Fill,
    pub storage: Arc<Storage>,
    pub slots: Range<usize>,
}

#[derive(Default)]
pub struct Fills {
    pub orders: Vec<Order>,
    /// Scatter tiles' words, in runs that each fit a binding.
    tiles: Vec<Vec<u32>>,
}

/// What fills read, besides what their orders hold.
pub struct Stock<'a> {
    pub pages: &'a Pages,
    pub motion: &'a Pool,
}

/// A kernel, its uniforms, and what it reads.
type Dispatch = (Key, Fill, Vec<Bound>);

fn expanding(agents: bool) -> Key {
    Variant::new(Program::Fill, Flags::RICH.when(agents)).compute(if agents {
        "expand_agents"
    } else {
        "expand"
    })
}

fn growing(has_heights: bool) -> Key {
    Variant::new(Program::Fill, Flags::HEIGHTS.when(has_heights)).compute("grow")
}

fn holding(is_moved: bool) -> Key {
    Variant::new(Program::Hold, Flags::SKIN.when(is_moved)).compute("hold")
}

impl Order {
    /// Whether any of its sources may go to any slot, so that the slots must be emptied first.
    fn goes_by_id(&self) -> bool {
        self.fill.ids > 0
    }

    /// What fills one stretch of its slots.
    fn dispatches(
        &self,
        context: &Context,
        stock: &Stock<'_>,
        tiles: &[wgpu::Buffer],
        stretch: &Stretch,
    ) -> Vec<Dispatch> {
        let (first_id, slots) = (stretch.slots.start as u32, stretch.slots.len() as u32);
        let fill = Fill {
            first_slot: stretch.first_in_page,
            page: stretch.page,
            first_id,
            slots,
            count: slots,
            ..self.fill
        };
        let alignment = u64::from(context.limits.min_storage_buffer_offset_alignment);
        // A window on some bytes of a buffer, and the word of it where they start.
        let window = |buffer: &wgpu::Buffer, bytes: Range<u64>| {
            let offset = bytes.start - bytes.start % alignment;
            (Bound::Buffer(buffer.clone(), offset, bytes.end - offset), (bytes.start - offset) as u32 / 4)
        };
        match &self.origin {
            Origin::Buffer(buffer, counter) => {
                let (bytes, read) = (
                    4 * u64::from(fill.floats),
                    if self.goes_by_id() { &self.slots } else { &stretch.slots },
                );
                let most = ((context.largest_binding() - alignment) / bytes)
                    .min(stock.pages.most_slots().into()) as usize;
                let piece = |start: usize| {
                    let end = read.end.min(start + most);
                    let (source, skipped) = window(buffer, bytes * start as u64..bytes * end as u64);
                    let (count, counter) = counter
                        .as_ref()
                        .map_or((source.clone(), NONE), |(buffer, at)| window(buffer, *at..at + 4));
                    let fill =
                        Fill { first: start as u32, count: (end - start) as u32, skipped, counter, ..fill };
                    let rows = self.goes_by_id().then(|| source.clone());
                    (expanding(self.goes_by_id()), fill, [source, count].into_iter().chain(rows).collect())
                };
                read.clone().step_by(most).map(piece).collect()
            }
            Origin::Tile(run, heights) => {
                let read =
                    [&tiles[*run]; 2].map(Bound::all).into_iter().chain(heights.iter().map(Bound::texture));
                let fill = Fill { skipped: first_id - self.slots.start as u32, ..fill };
                vec![(growing(heights.is_some()), fill, read.collect())]
            }
            Origin::Holders(holders, count, motion) => {
                let rows =
                    motion.as_ref().and_then(|block| stock.motion.texture(block.page)).map(Bound::texture);
                let motion_row = motion.as_ref().map_or(0, |block| block.start());
                let piece = |theirs: Stretch| {
                    let read = stock.pages.buffers(theirs.page).into_iter().flatten().map(Bound::all);
                    let fill = Fill {
                        first: theirs.first_in_page,
                        count: theirs.slots.len() as u32,
                        motion_row,
                        ..fill
                    };
                    (holding(rows.is_some()), fill, read.chain(rows.clone()).collect())
                };
                holders.stretches(0..*count).map(piece).collect()
            }
        }
    }
}

impl Fills {
    /// Returns false if the tile has too many triangles for one binding.
    pub fn grow(
        &mut self,
        context: &Context,
        words: &[u32],
        heights: Option<wgpu::TextureView>,
        storage: &Arc<Storage>,
        slots: Range<usize>,
    ) -> bool {
        let most = (context.largest_binding() / 4) as usize;
        if words.len() > most {
            return false;
        }
        if self.tiles.last().is_none_or(|run| run.len() + words.len() > most) {
            self.tiles.push(Vec::new());
        }
        let run = self.tiles.len() - 1;
        let fill = Fill { first: self.tiles[run].len() as u32, ..Fill::default() };
        self.orders.push(Order { origin: Origin::Tile(run, heights), fill, storage: storage.clone(), slots });
        self.tiles[run].extend(words);
        true
    }

    /// The pipeline that fills a source's slots, if the GPU does that.
    pub fn key_for(source: &Source) -> Option<Key> {
        match source {
            Source::Scatter(parts) => Some(growing(parts.0.heights.is_some())),
            Source::Gpu(buffer) => Some(expanding(buffer.layout() == Layout::Agent)),
            Source::Socket(held, _) => Some(holding(held.node.is_some())),
            _ => None,
        }
    }

    /// Returns the number of dispatches.
    pub fn run(
        self,
        context: &mut Context,
        pipelines: &Pipelines,
        recorder: &mut Recorder<'_>,
        stock: &Stock<'_>,
        scratch: &mut Vec<Scratch>,
        tally: &mut Tally,
    ) -> u64 {
        if self.orders.is_empty() {
            return 0;
        }
        scratch.resize_with(self.tiles.len() + 1, Scratch::default);
        let upload = |(words, scratch): (&Vec<u32>, &mut Scratch)| {
            scratch.upload(
                context,
                recorder.encoder(),
                bytemuck::cast_slice(words),
                wgpu::BufferUsages::STORAGE,
            )
        };
        let tiles: Vec<_> = self.tiles.iter().zip(&mut scratch[1..]).map(upload).collect();
        let (mut uniforms, mut dispatches) = (Uniforms::new(&context.limits), Vec::new());
        for order in &self.orders {
            for stretch in order.storage.stretches(order.slots.clone()) {
                let Some(written) = stock.pages.buffers(stretch.page) else { continue };
                if order.goes_by_id() {
                    let [first, count] = [stretch.first_in_page as usize, stretch.slots.len()]
                        .map(|slots| (slots * size_of::<Record>()) as u64);
                    recorder.encoder().clear_buffer(written[0], first, Some(count));
                }
                for (key, fill, read) in order.dispatches(context, stock, &tiles, &stretch) {
                    dispatches.push((key, uniforms.push(&fill), fill.count, written, read));
                }
            }
        }
        let uniforms =
            scratch[0].upload(context, recorder.encoder(), uniforms.finish(), wgpu::BufferUsages::UNIFORM);
        let (pass, made) = (recorder.compute("make instances"), dispatches.len() as u64);
        for (key, offset, count, written, read) in dispatches {
            let bound =
                [Bound::window::<Fill>(&uniforms)].into_iter().chain(written.map(Bound::all)).chain(read);
            let group = key.variant().program.groups(key.variant().flags)[0];
            if pipelines.set_compute(pass, key, tally) {
                pass.set_bind_group(0, &pipelines.bind(context, group, bound.collect()), &[offset]);
                pass.dispatch_workgroups(count.div_ceil(JOB_SLOTS), 1, 1);
            }
        }
        made
    }
}
