//! Buffers and textures that count towards `gpu_bytes` and the budget for as long as they live.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::errors::catching;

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
pub struct Refusal {
    pub cause: String,
    /// Whether it is for want of memory, or for a limit of the device.
    pub is_for_room: bool,
}

impl Refusal {
    pub fn unusable(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), is_for_room: false }
    }
}

impl<T: Into<String>> From<T> for Refusal {
    fn from(cause: T) -> Self {
        Self { cause: cause.into(), is_for_room: true }
    }
}

/// Clones share their count.
#[derive(Clone)]
pub struct Memory {
    device: wgpu::Device,
    total: Arc<AtomicU64>,
    pub budget: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub size: [u32; 2],
    /// `None` if it is not an array.
    pub layers: Option<u32>,
    /// Whether its layers are a third dimension.
    pub is_volume: bool,
    pub mips: u32,
    pub format: TextureFormat,
    pub usage: TextureUsages,
}

impl Shape {
    pub fn new(size: [u32; 2], format: TextureFormat, usage: TextureUsages) -> Self {
        Self {
            size,
            layers: None,
            is_volume: false,
            mips: 1,
            format,
            usage: usage | TextureUsages::TEXTURE_BINDING,
        }
    }

    pub fn volume([width, height, depth]: [u32; 3], format: TextureFormat, usage: TextureUsages) -> Self {
        Self { layers: Some(depth), is_volume: true, ..Self::new([width, height], format, usage) }
    }

    /// The texels across and down a mip, in whole blocks.
    pub fn stored_size(&self, mip: u32) -> [u32; 2] {
        self.size.map(|side| (side >> mip).max(1).next_multiple_of(self.format.block_dimensions().0))
    }

    pub fn bytes(&self) -> u64 {
        let side = self.format.block_dimensions().0;
        let blocks =
            |mip: u32| self.stored_size(mip).iter().map(|texels| u64::from(texels / side)).product::<u64>();
        (0..self.mips).map(blocks).sum::<u64>()
            * u64::from(self.layers.unwrap_or(1) * self.format.block_copy_size(None).unwrap_or(4))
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

    pub fn can_afford(&self, bytes: u64) -> bool {
        bytes == 0 || self.budget.is_none_or(|budget| self.used() + bytes <= budget)
    }

    /// Makes something that adds `bytes` and that the picture can do without, unless it would not fit.
    pub fn within_budget<T>(&self, bytes: u64, make: impl FnOnce(&Self) -> T) -> Result<T, Refusal> {
        if let Some(budget) = self.budget.filter(|_| !self.can_afford(bytes)) {
            return Err(format!(
                "its {} do not fit in the GPU memory budget of {}",
                mebibytes(bytes),
                mebibytes(budget)
            )
            .into());
        }
        match catching(&self.device, || make(self)) {
            (made, None) => Ok(made),
            (_, Some(error)) => {
                Err(format!("GPU memory has no room for its {}: {error}", mebibytes(bytes)).into())
            }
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
                depth_or_array_layers: shape.layers.unwrap_or(1),
            },
            mip_level_count: shape.mips,
            sample_count: 1,
            dimension: if shape.is_volume { wgpu::TextureDimension::D3 } else { wgpu::TextureDimension::D2 },
            format: shape.format,
            usage: shape.usage,
            view_formats: &[],
        });
        let dimension =
            shape.layers.filter(|_| !shape.is_volume).map(|_| wgpu::TextureViewDimension::D2Array);
        self.count(
            texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() }),
            shape.bytes(),
        )
    }
}
