//! Buffers and textures whose contents last one frame.

use wgpu::BufferUsages;

use super::context::Context;
use super::memory::{Buffer, Shape, Texture};

/// A buffer whose contents last one frame. It grows at once, and shrinks after a while.
#[derive(Default)]
pub struct Scratch {
    buffer: Option<Buffer>,
    last_well_used: u64,
}

impl Scratch {
    pub fn fit(&mut self, context: &Context, label: &str, bytes: u64, usage: BufferUsages) -> wgpu::Buffer {
        let size = self.buffer.as_ref().map_or(0, |buffer| buffer.size());
        if bytes >= size / 4 || size <= 1 << 16 {
            self.last_well_used = context.clock.call;
        }
        if size < bytes || self.last_well_used < context.clock.oldest_kept() {
            self.buffer = None;
        }
        let limit = if usage.contains(BufferUsages::STORAGE) {
            context.largest_binding()
        } else {
            context.limits.max_buffer_size
        };
        // Slack saves growing again next frame. One that has had to grow is likely to again.
        let slack = if (1..bytes).contains(&size) { (bytes / 2).min(16 << 20) } else { 0 }.max(bytes / 16);
        let roomy = if bytes < 1 << 20 { bytes.max(4096).next_power_of_two() } else { bytes + (slack & !15) };
        let make = || context.memory.buffer(label, roomy.min(limit & !15).max(bytes), usage);
        wgpu::Buffer::clone(self.buffer.get_or_insert_with(make))
    }

    /// Lets go of the buffer if it has not been needed for a while.
    pub fn rest(&mut self, context: &Context) {
        self.buffer.take_if(|_| self.last_well_used < context.clock.oldest_kept());
    }

    /// Fits the buffer to `bytes` and fills it with them.
    pub fn upload(
        &mut self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        bytes: &[u8],
        usage: BufferUsages,
    ) -> wgpu::Buffer {
        let buffer = self.fit(context, "throng frame data", bytes.len() as u64, usage);
        context.staging.write(encoder, &buffer, 0, bytes);
        buffer
    }
}

/// A texture that is made again when its size or format changes.
#[derive(Default)]
pub struct ScratchTexture {
    texture: Option<Texture>,
    last_used: u64,
}

impl ScratchTexture {
    pub fn fit(&mut self, context: &Context, label: &str, shape: Shape) -> wgpu::TextureView {
        let fits = |texture: &wgpu::Texture| {
            ([texture.width(), texture.height()], texture.format(), texture.usage())
                == (shape.size, shape.format, shape.usage)
                && texture.depth_or_array_layers() >= shape.layers.unwrap_or(1)
        };
        self.texture.take_if(|view| !fits(view.texture()));
        self.last_used = context.clock.call;
        wgpu::TextureView::clone(self.texture.get_or_insert_with(|| context.memory.texture(label, shape)))
    }

    /// Zero if there is no texture.
    pub fn size(&self) -> [u32; 2] {
        self.texture.as_ref().map_or([0; 2], |view| [view.texture().width(), view.texture().height()])
    }

    /// Lets go of the texture if it has not been needed for a while.
    pub fn rest(&mut self, context: &Context) {
        self.texture.take_if(|_| self.last_used < context.clock.oldest_kept());
    }
}
