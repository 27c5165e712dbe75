//! The dispatches of `fill.wgsl`, gathered while a frame is planned and run before culling.

use std::sync::Arc;

use super::pool::{Page, Storage};
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::measure::Timer;
use crate::gpu::memory::Scratch;
use crate::gpu::staging::Uniforms;
use crate::shading::compose::Program;
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::pipelines::Variant;

enum Source {
    User(Bound),
    /// An index into `Fills::tiles`.
    Tiles(usize),
}

struct Fill {
    /// `Fill` in the WGSL.
    values: [u32; 6],
    source: Source,
    page: Arc<Page>,
}

#[derive(Default)]
pub struct Fills {
    fills: Vec<Fill>,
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
        storage: &Storage,
    ) {
        let alignment = u64::from(context.limits.min_storage_buffer_offset_alignment);
        let step = ((context.largest_binding() - alignment) / (4 * floats as u64)) as usize;
        for (segment, first, slots) in
            (0..count).step_by(step).flat_map(|start| storage.pieces(start..count.min(start + step)))
        {
            let [start, end] = [slots.start, slots.end].map(|slot| (4 * slot * floats) as u64);
            let (offset, page) = (start - start % alignment, storage.segments[segment].page.clone());
            let values = [
                first,
                slots.len() as u32,
                slots.start as u32,
                floats as u32,
                (start - offset) as u32 / 4,
                page.animated.into(),
            ];
            self.fills.push(Fill {
                values,
                source: Source::User(Bound::Buffer(buffer.clone(), offset, end - offset)),
                page,
            });
        }
    }

    /// Returns false if the tile has too many triangles for one binding.
    pub fn grow(
        &mut self,
        context: &Context,
        words: &[u32],
        storage: &Storage,
        slots: std::ops::Range<usize>,
    ) -> bool {
        let most = (context.largest_binding() / 4) as usize;
        if words.len() > most {
            return false;
        }
        if self.tiles.last().is_none_or(|run| run.len() + words.len() > most) {
            self.tiles.push(Vec::new());
        }
        let run = self.tiles.len() - 1;
        for (segment, first, piece) in storage.pieces(slots.clone()) {
            let page = storage.segments[segment].page.clone();
            let values = [
                first,
                piece.len() as u32,
                self.tiles[run].len() as u32,
                0,
                (piece.start - slots.start) as u32,
                page.animated.into(),
            ];
            self.fills.push(Fill { values, source: Source::Tiles(run), page });
        }
        self.tiles[run].extend(words);
        true
    }

    pub fn run(
        self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        timer: &mut Timer,
        scratch: &mut Vec<Scratch>,
    ) {
        if self.fills.is_empty() {
            return;
        }
        let mut uniforms = Uniforms::new(&context.limits);
        let offsets: Vec<_> = self.fills.iter().map(|fill| uniforms.push(&fill.values)).collect();
        scratch.resize_with(self.tiles.len() + 1, Scratch::default);
        let uniforms = scratch[0].upload(context, encoder, uniforms.finish(), wgpu::BufferUsages::UNIFORM);
        let upload = |(words, scratch): (&Vec<u32>, &mut Scratch)| {
            scratch.upload(context, encoder, bytemuck::cast_slice(words), wgpu::BufferUsages::STORAGE)
        };
        let tiles: Vec<_> = self.tiles.iter().zip(&mut scratch[1..]).map(upload).collect();
        let mut pass = timer.compute(encoder, "make instances");
        for (Fill { values, source, page }, offset) in self.fills.into_iter().zip(offsets) {
            let (entry, source) = match source {
                Source::User(bound) => ("expand", bound),
                Source::Tiles(run) => ("grow", Bound::all(&tiles[run])),
            };
            let bound = vec![
                Bound::window::<[u32; 6]>(&uniforms),
                source,
                Bound::all(&page.records),
                Bound::all(&page.parameters),
                Bound::all(&page.playbacks),
            ];
            pass.set_pipeline(&context.pipelines.compute(Variant::new(Program::Fill, Flags::empty()), entry));
            pass.set_bind_group(0, &context.bind(Group::Fill, bound), &[offset]);
            pass.dispatch_workgroups(values[1].div_ceil(256), 1, 1);
        }
    }
}
