//! Buffers and textures that count towards `gpu_bytes` and the budget for as long as they live.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::{Context, KEEP_FRAMES, catching};

pub struct Counted<T> {
    value: T,
    bytes: u64,
    total: Arc<AtomicU64>,
}

impl<T> Deref for Counted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Counted<T> {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

pub type Buffer = Counted<wgpu::Buffer>;
/// A texture, by a view of all of it.
pub type Texture = Counted<wgpu::TextureView>;

/// Why something is not drawn, in words for a note.
pub type Refusal = String;

pub struct Memory {
    device: wgpu::Device,
    total: Arc<AtomicU64>,
    pub budget: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub size: [u32; 2],
    pub layers: u32,
    pub mips: u32,
    pub format: TextureFormat,
    pub usage: TextureUsages,
}

impl Shape {
    pub fn new(size: [u32; 2], format: TextureFormat, usage: TextureUsages) -> Self {
        Self { size, layers: 1, mips: 1, format, usage: usage | TextureUsages::TEXTURE_BINDING }
    }

    pub fn bytes(&self) -> u64 {
        let texels = |mip: u32| self.size.iter().map(|side| u64::from(side >> mip).max(1)).product::<u64>();
        (0..self.mips).map(texels).sum::<u64>()
            * u64::from(self.layers * self.format.block_copy_size(None).unwrap_or(4))
    }
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / 1_048_576.0)
}

impl Memory {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), total: Arc::default(), budget: None }
    }

    pub fn used(&self) -> u64 {
        self.total.load(Relaxed)
    }

    fn count<T>(&self, value: T, bytes: u64) -> Counted<T> {
        self.total.fetch_add(bytes, Relaxed);
        Counted { value, bytes, total: self.total.clone() }
    }

    /// Makes something of `bytes` that the picture can do without, unless it would not fit.
    pub fn within_budget<T>(&self, bytes: u64, make: impl FnOnce(&Self) -> T) -> Result<T, Refusal> {
        if let Some(budget) = self.budget.filter(|&budget| self.used() + bytes > budget) {
            return Err(format!(
                "its {} do not fit in the GPU memory budget of {}",
                mebibytes(bytes),
                mebibytes(budget)
            ));
        }
        match catching(&self.device, || make(self)) {
            (made, None) => Ok(made),
            (_, Some(error)) => Err(format!("GPU memory has no room for its {}: {error}", mebibytes(bytes))),
        }
    }

    pub fn buffer(&self, label: &str, bytes: u64, usage: BufferUsages) -> Buffer {
        // Even an unused binding must hold one element of the largest array.
        let (size, usage) = (bytes.max(128).next_multiple_of(16), usage | BufferUsages::COPY_DST);
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        self.count(self.device.create_buffer(&descriptor), size)
    }

    pub fn texture(&self, label: &str, shape: Shape) -> Texture {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d {
                width: shape.size[0],
                height: shape.size[1],
                depth_or_array_layers: shape.layers,
            },
            mip_level_count: shape.mips,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: shape.format,
            usage: shape.usage,
            view_formats: &[],
        });
        self.count(texture.create_view(&Default::default()), shape.bytes())
    }

    /// The texture in `kept`, made again if it has another size or format.
    pub fn fit(&self, kept: &mut Option<Texture>, label: &str, shape: Shape) -> wgpu::TextureView {
        let fits = |texture: &wgpu::Texture| {
            ([texture.width(), texture.height()], texture.format()) == (shape.size, shape.format)
        };
        kept.take_if(|view| !fits(view.texture()));
        wgpu::TextureView::clone(kept.get_or_insert_with(|| self.texture(label, shape)))
    }
}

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
            self.last_well_used = context.frame;
        }
        if size < bytes || context.frame > self.last_well_used + KEEP_FRAMES {
            self.buffer = None;
        }
        let limit = if usage.contains(BufferUsages::STORAGE) {
            context.largest_binding()
        } else {
            context.limits.max_buffer_size
        };
        // Slack saves growing again next frame; large buffers get less of it.
        let roomy = if bytes < 1 << 20 { bytes.max(4096).next_power_of_two() } else { bytes + bytes / 16 };
        let make = || context.memory.buffer(label, roomy.min(limit & !15).max(bytes), usage);
        wgpu::Buffer::clone(self.buffer.get_or_insert_with(make))
    }

    /// Lets go of the buffer if it has not been needed for a while.
    pub fn rest(&mut self, context: &Context) {
        self.buffer.take_if(|_| context.frame > self.last_well_used + KEEP_FRAMES);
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
