//! Where the compute rasteriser draws with 32-bit atomics.
//!
//! WebGPU allows a shader eight buffers, and the scene takes seven. So the eighth, the board, holds a copy of the start of
//! `counts`, and then the pixels: of solid things, of layers and of the cascades in turn. The first two are copied to
//! textures, and the last stay for shading to read.

use wgpu::{BufferUsages, CommandEncoder, TextureFormat, TextureUsages, TextureView};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Shape;
use crate::gpu::scratch::{Scratch, ScratchTexture};
use crate::layout::uniforms::Lists;
use crate::layout::work::VISIBILITY_ROW;
use crate::plan::Needs;

/// That of the texture which the pixels of solid things, or of layers, are copied to.
pub fn visibility_shape(needs: Needs) -> Shape {
    Shape::new([VISIBILITY_ROW, needs.rows() as u32], TextureFormat::Rg32Uint, TextureUsages::COPY_DST)
}

/// Kept from frame to frame.
#[derive(Default)]
pub struct BoardBuffers {
    board: Scratch,
    draws: Scratch,
    layers: ScratchTexture,
}

pub struct Board {
    pub buffer: wgpu::Buffer,
    /// The sections' queues, for a render pass, which cannot both read and write the board.
    pub draws: wgpu::Buffer,
    pub visibility: TextureView,
    pub layers: Option<TextureView>,
    /// Bytes to the end of the queues, and to the pixels.
    queues: u64,
    pub start: u64,
}

impl BoardBuffers {
    pub fn begin(
        &mut self,
        context: &Context,
        lists: &Lists,
        needs: Needs,
        visibility: &TextureView,
    ) -> Board {
        let [queues, start] = [lists.marks, lists.board].map(|words| 4 * u64::from(words));
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        Board {
            buffer: self.board.fit(context, "throng board", start + needs.pixel_bytes(), usage),
            draws: self.draws.fit(
                context,
                "throng draws",
                queues,
                BufferUsages::STORAGE | BufferUsages::INDIRECT,
            ),
            visibility: visibility.clone(),
            layers: needs
                .has_layers
                .then(|| self.layers.fit(context, "throng layers", visibility_shape(needs))),
            queues,
            start,
        }
    }

    pub fn rest(&mut self, context: &Context) {
        self.board.rest(context);
        self.draws.rest(context);
        self.layers.rest(context);
    }
}

impl Board {
    pub fn pixels(&self) -> Bound {
        Bound::Buffer(self.buffer.clone(), self.start, 0)
    }

    pub fn wipe(&self, encoder: &mut CommandEncoder, bytes: u64) {
        encoder.clear_buffer(&self.buffer, self.start, Some(bytes));
    }

    /// Takes the queues as culling left them, so that they can be filled anew.
    pub fn take_queues(&self, encoder: &mut CommandEncoder, counts: &wgpu::Buffer) {
        encoder.copy_buffer_to_buffer(counts, 0, &self.buffer, 0, self.queues);
    }

    /// Takes the marks, for casters, and the screen's tiles, for shading.
    pub fn take_marks(&self, encoder: &mut CommandEncoder, counts: &wgpu::Buffer) {
        encoder.copy_buffer_to_buffer(
            counts,
            self.queues,
            &self.buffer,
            self.queues,
            self.start - self.queues,
        );
    }

    pub fn give_draws(&self, encoder: &mut CommandEncoder) {
        encoder.copy_buffer_to_buffer(&self.buffer, 0, &self.draws, 0, self.queues);
    }
}
