//! The dispatches of `fill.wgsl`, gathered while a frame is planned and run before culling.

use std::ops::Range;
use std::sync::Arc;

use super::storage::{Pages, Storage};
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::scratch::Scratch;
use crate::gpu::staging::Uniforms;
use crate::gpu::timer::Recorder;
use crate::layout::uniforms::Fill;
use crate::layout::work::JOB_SLOTS;
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::pipelines::{Pipelines, Tally};
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Variant};

enum Source {
    /// A user's buffer, and the floats of each instance.
    User(wgpu::Buffer, usize),
    /// One of `Fills::tiles`, and the word of it where the tile starts.
    Tile(usize, u32),
}

/// Its slots' places are looked up only when it is run, since pages may be packed before then.
struct Order {
    source: Source,
    storage: Arc<Storage>,
    slots: Range<usize>,
}

#[derive(Default)]
pub struct Fills {
    orders: Vec<Order>,
    /// Scatter tiles' words, in runs that each fit a binding.
    tiles: Vec<Vec<u32>>,
}

impl Fills {
    pub fn expand(
        &mut self,
        context: &Context,
        buffer: &wgpu::Buffer,
        floats: usize,
        count: usize,
        storage: &Arc<Storage>,
    ) {
        let alignment = u64::from(context.limits.min_storage_buffer_offset_alignment);
        let step = ((context.largest_binding() - alignment) / (4 * floats as u64)) as usize;
        self.orders.extend((0..count).step_by(step).map(|start| Order {
            source: Source::User(buffer.clone(), floats),
            storage: storage.clone(),
            slots: start..count.min(start + step),
        }));
    }

    /// Returns false if the tile has too many triangles for one binding.
    pub fn grow(
        &mut self,
        context: &Context,
        words: &[u32],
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
        self.orders.push(Order {
            source: Source::Tile(run, self.tiles[run].len() as u32),
            storage: storage.clone(),
            slots,
        });
        self.tiles[run].extend(words);
        true
    }

    /// The pipeline that fills a source's slots, if the GPU does that.
    pub fn key_for(source: &throng_scene::internal::Source) -> Option<Key> {
        match source {
            throng_scene::internal::Source::Scatter(_) => Some(Self::key("grow")),
            throng_scene::internal::Source::Gpu(_) => Some(Self::key("expand")),
            _ => None,
        }
    }

    fn key(entry: &'static str) -> Key {
        Variant::new(Program::Fill, Flags::empty()).compute(entry)
    }

    /// Returns the number of dispatches.
    pub fn run(
        self,
        context: &mut Context,
        pipelines: &Pipelines,
        recorder: &mut Recorder<'_>,
        pages: &Pages,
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
        let alignment = u64::from(context.limits.min_storage_buffer_offset_alignment);
        for Order { source, storage, slots } in &self.orders {
            for stretch in storage.stretches(slots.clone()) {
                let (first_slot, count) = (stretch.first_in_page, stretch.slots.len() as u32);
                let fill = Fill { first_slot, count, animated: storage.animated.into(), ..Fill::default() };
                let (entry, fill, source) = match *source {
                    Source::User(ref buffer, floats) => {
                        let [start, end] =
                            [stretch.slots.start, stretch.slots.end].map(|slot| (4 * slot * floats) as u64);
                        let (offset, first) = (start - start % alignment, stretch.slots.start as u32);
                        let fill = Fill {
                            first,
                            floats: floats as u32,
                            skipped: (start - offset) as u32 / 4,
                            ..fill
                        };
                        ("expand", fill, Bound::Buffer(buffer.clone(), offset, end - offset))
                    }
                    Source::Tile(run, first) => (
                        "grow",
                        Fill { first, skipped: (stretch.slots.start - slots.start) as u32, ..fill },
                        Bound::all(&tiles[run]),
                    ),
                };
                dispatches.push((entry, uniforms.push(&fill), source, stretch));
            }
        }
        let uniforms =
            scratch[0].upload(context, recorder.encoder(), uniforms.finish(), wgpu::BufferUsages::UNIFORM);
        let pass = recorder.compute("make instances");
        for (entry, offset, source, stretch) in &dispatches {
            let written = pages.buffers(stretch.page).into_iter().flatten().map(Bound::all);
            let bound =
                [Bound::window::<Fill>(&uniforms), source.clone()].into_iter().chain(written).collect();
            if !pipelines.set_compute(pass, Self::key(entry), tally) {
                continue;
            }
            pass.set_bind_group(0, &pipelines.bind(context, Group::Fill, bound), &[*offset]);
            pass.dispatch_workgroups((stretch.slots.len() as u32).div_ceil(JOB_SLOTS), 1, 1);
        }
        dispatches.len() as u64
    }
}
