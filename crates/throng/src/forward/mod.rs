//! The hardware path: lists of draws, and recording them in a render pass.

mod deferring;
pub mod lists;
mod look;

use std::ops::Range;

pub use self::deferring::MOST_OWNERS;
pub use self::look::{KEPT_FORMAT, Output};
use self::look::{Look, streams_of};
use crate::culling::streams::Streamed;
use crate::shading::compose::Program;
use crate::shading::flags::Flags;
use crate::shading::pipelines::{Pipelines, Variant};
use crate::shading::uniforms::Offsets;

#[derive(Clone)]
pub enum Instances {
    /// A page, and consecutive commands.
    Indirect(usize, Range<u32>),
    /// A stream buffer, the first survivor in it, their count, and the indices.
    Streamed(usize, usize, u32, Range<u32>),
    /// One for each of an impostor's views, and the indices.
    Views(u32, Range<u32>),
    /// The whole screen, to shade a deferred surface from this page.
    Screen(usize),
}

#[derive(Clone)]
pub struct Call {
    look: Look,
    offsets: Offsets,
    material: wgpu::BindGroup,
    vertices: wgpu::Buffer,
    vertex_count: u32,
    indices: wgpu::Buffer,
    instances: Instances,
    /// Calls are drawn in this order.
    rank: (u8, usize),
}

/// Which of a list's calls to draw.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Opaque,
    /// The shading of deferred surfaces. The pass must have what they kept in group 3.
    Resolve,
    Additive,
}

/// What a frame's calls refer to by index.
#[derive(Clone)]
pub struct Bindings {
    pub pipelines: Pipelines,
    /// Group 0, and the same with no shadow maps, for drawing into them.
    pub frame: [wgpu::BindGroup; 2],
    pub pages: Vec<[wgpu::BindGroup; 2]>,
    pub commands: Option<wgpu::Buffer>,
    pub streams: Vec<wgpu::Buffer>,
}

impl Call {
    pub fn layer(&self) -> Layer {
        match self.look.flags {
            flags if flags.contains(Flags::ADDITIVE) => Layer::Additive,
            flags if flags.contains(Flags::RESOLVE) => Layer::Resolve,
            _ => Layer::Opaque,
        }
    }
}

impl Bindings {
    /// Makes the pipelines that drawing `calls` will need.
    pub fn compile(&self, calls: &[Call], output: &Output) {
        for run in calls
            .chunk_by(|a, b| a.look == b.look)
            .filter(|run| output.colour.is_some() || run[0].layer() == Layer::Opaque)
        {
            run[0].look.pipeline(&self.pipelines, run[0].look.flags_in(output), output);
        }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, calls: &[Call], layer: Layer, output: &Output) {
        for run in calls.chunk_by(|a, b| a.look == b.look).filter(|run| run[0].layer() == layer) {
            let flags = run[0].look.flags_in(output);
            pass.set_pipeline(&run[0].look.pipeline(&self.pipelines, flags, output));
            run.iter().for_each(|call| self.draw_call(pass, call, flags));
        }
    }

    fn draw_call(&self, pass: &mut wgpu::RenderPass<'_>, call: &Call, flags: Flags) {
        pass.set_bind_group(
            0,
            &self.frame[usize::from(flags.contains(Flags::DEPTH_ONLY))],
            call.offsets.as_slice(),
        );
        pass.set_bind_group(1, &call.material, &[]);
        pass.set_index_buffer(call.indices.slice(..), wgpu::IndexFormat::Uint32);
        let stream_bytes = 16 * u64::from(call.vertex_count);
        for (slot, stream) in (0..).zip(streams_of(flags)) {
            pass.set_vertex_buffer(
                slot,
                call.vertices.slice(stream as u64 * stream_bytes..(stream as u64 + 1) * stream_bytes),
            );
        }
        if let Instances::Indirect(page, _) | Instances::Screen(page) = call.instances {
            pass.set_bind_group(2, &self.pages[page][usize::from(flags.contains(Flags::PARAMETERS))], &[]);
        }
        match (&call.instances, &self.commands) {
            (Instances::Indirect(_, numbers), Some(commands)) => {
                pass.multi_draw_indexed_indirect(
                    commands,
                    20 * u64::from(numbers.start),
                    numbers.len() as u32,
                );
            }
            (Instances::Streamed(buffer, first, count, indices), _) => {
                // WebGL2 cannot start a draw at an instance, so the buffer starts there instead.
                let survivors = self.streams[*buffer].slice((first * size_of::<Streamed>()) as u64..);
                pass.set_vertex_buffer(streams_of(flags).count() as u32, survivors);
                pass.draw_indexed(indices.clone(), 0, 0..*count);
            }
            (Instances::Views(count, indices), _) => pass.draw_indexed(indices.clone(), 0, 0..*count),
            (Instances::Screen(_), _) => pass.draw(0..3, 0..1),
            (Instances::Indirect(..), None) => {}
        }
    }

    /// Fills what nothing has been drawn over.
    pub fn draw_sky(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        (offsets, flags): (Offsets, Flags),
        output: &Output,
    ) {
        let variant = Variant::new(Program::Forward, flags | output.flags() | Flags::SKY | Flags::STREAMED);
        pass.set_pipeline(
            &self.pipelines.render(variant, output.state("cover_screen", "fill_sky", true, false)),
        );
        pass.set_bind_group(0, &self.frame[0], offsets.as_slice());
        pass.draw(0..3, 0..1);
    }
}
