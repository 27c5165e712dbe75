//! What the pages of a pool are made of.

use std::ops::Range;

use wgpu::{BufferUsages, CommandEncoder, Origin3d, TextureUsages};

use super::memory::{Buffer, Memory, Refusal, Shape, Texture};

#[derive(Clone, Copy)]
pub enum Medium {
    /// Parallel buffers, with these bytes a unit in each.
    Buffers(&'static [u64], BufferUsages),
    /// A texture of this width and format, with a row a unit.
    Rows(u32, wgpu::TextureFormat),
    /// An array texture, with a layer of this shape a unit.
    Layers(Shape),
}

/// One page's buffers, or its texture.
pub struct Store {
    pub buffers: Vec<Buffer>,
    pub texture: Option<Texture>,
}

impl Medium {
    fn shape(self, units: u32) -> Option<Shape> {
        let copied = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        match self {
            Self::Buffers(..) => None,
            Self::Rows(width, format) => Some(Shape::new([width, units], format, copied)),
            Self::Layers(layer) => Some(Shape { layers: Some(units), usage: layer.usage | copied, ..layer }),
        }
    }

    pub fn unit_bytes(self) -> u64 {
        match self {
            Self::Buffers(strides, _) => strides.iter().sum(),
            _ => self.shape(1).map_or(0, |shape| shape.bytes()),
        }
    }

    /// Only `more` of its units count, since it replaces a store that has the rest.
    pub fn create_within_budget(
        self,
        memory: &Memory,
        label: &str,
        [units, more]: [u32; 2],
    ) -> Result<Store, Refusal> {
        memory.within_budget(self.unit_bytes() * u64::from(more), |memory| self.create(memory, label, units))
    }

    fn create(self, memory: &Memory, label: &str, units: u32) -> Store {
        let mut buffers = Vec::new();
        if let Self::Buffers(strides, usage) = self {
            buffers
                .extend(strides.iter().map(|stride| memory.buffer(label, stride * u64::from(units), usage)));
        }
        Store { buffers, texture: self.shape(units).map(|shape| memory.texture(label, shape)) }
    }

    /// Where a unit starts in a store's texture.
    pub fn texels(self, view: &wgpu::TextureView, unit: u32) -> wgpu::TexelCopyTextureInfo<'_> {
        let (y, z) = if matches!(self, Self::Layers(_)) { (0, unit) } else { (unit, 0) };
        wgpu::TexelCopyTextureInfo { origin: Origin3d { x: 0, y, z }, ..view.texture().as_image_copy() }
    }

    /// Copies `units` of one store to another, where they start at `first`.
    pub fn copy(self, encoder: &mut CommandEncoder, [from, to]: [&Store; 2], units: Range<u32>, first: u32) {
        let count = units.len() as u32;
        if let Self::Buffers(strides, _) = self {
            for ((from, to), stride) in from.buffers.iter().zip(&to.buffers).zip(strides) {
                let [start, first, count] =
                    [units.start, first, count].map(|units| stride * u64::from(units));
                encoder.copy_buffer_to_buffer(from, start, to, first, count);
            }
        }
        let (Some(from), Some(to), Some(shape)) = (&from.texture, &to.texture, self.shape(count)) else {
            return;
        };
        for mip_level in 0..shape.mips {
            let at = |view, unit| wgpu::TexelCopyTextureInfo { mip_level, ..self.texels(view, unit) };
            let [width, height] = shape.stored_size(mip_level);
            let size = wgpu::Extent3d { width, height, depth_or_array_layers: shape.layers.unwrap_or(1) };
            encoder.copy_texture_to_texture(at(from, units.start), at(to, first), size);
        }
    }
}
