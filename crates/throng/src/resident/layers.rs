//! Fits images to the layers of a few sizes of array texture, so that materials share bindings.
//!
//! An image is never resampled to fit. A smaller one sits in the corner of its layer, with what its wrapping would show
//! all round it, and `fold` in `surface.wgsl` wraps its UVs.

use throng_model::{Mip, MipKind, Texture, Wrap};
use wgpu::{TextureFormat, TextureUsages};

use crate::gpu::memory::Shape;

/// A larger image keeps its own size, since padding it could waste tens of megabytes.
const LARGEST_PADDED: u32 = 1024;
/// Layers are square up to this side, and never smaller than `SMALLEST`.
const LARGEST_SQUARE: u32 = 256;
const SMALLEST: u32 = 64;

/// An image, and how it will be read.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub texture: &'a Texture,
    pub kind: MipKind,
    /// `None` if it must fill its layer.
    pub wrap: Option<[Wrap; 2]>,
}

impl Source<'_> {
    /// Its size, once mips with a side over `limit` are left out.
    pub fn size(&self, limit: u32) -> [u32; 2] {
        let mut size = [self.texture.width(), self.texture.height()];
        while size[0].max(size[1]) > limit {
            size = size.map(|side| (side / 2).max(1));
        }
        size
    }

    pub fn layer(&self, limit: u32) -> Shape {
        let (mut size, is_cutout) = (self.size(limit), matches!(self.kind, MipKind::Cutout { .. }));
        if self.wrap.is_some() && size[0].max(size[1]) <= LARGEST_PADDED.min(limit / 2) {
            // Filtering needs a texel of padding on each side.
            let padded = |side: u32, least: u32| match side.is_power_of_two() {
                true => side.max(least),
                false => (side + 2).next_power_of_two().max(least),
            };
            // A cut-out's last mips would be too coarse to keep its coverage.
            let longest = padded(size[0].max(size[1]), SMALLEST);
            size = size.map(|side| padded(side, if is_cutout { 1 } else { longest.min(LARGEST_SQUARE) }));
        }
        let format = match self.kind {
            MipKind::Colour | MipKind::Cutout { .. } => TextureFormat::Rgba8UnormSrgb,
            MipKind::Data | MipKind::Normal => TextureFormat::Rgba8Unorm,
        };
        Shape { mips: self.kind.mip_count(size), ..Shape::new(size, format, TextureUsages::empty()) }
    }

    /// The mips of its layer.
    pub fn mips(&self, limit: u32) -> Vec<Mip> {
        let (mut own, size, layer) = (self.texture.mips(self.kind), self.size(limit), self.layer(limit));
        own.retain(|mip| mip.width.max(mip.height) <= limit);
        let Some(wrap) = self.wrap.filter(|_| layer.size != size) else { return own };
        let pad = |level: u32| {
            let mip = &own[(level as usize).min(own.len() - 1)];
            let [columns, rows] = [(0, mip.width), (1, mip.height)].map(|(axis, texels)| {
                let count = (layer.size[axis] >> level).max(1);
                let source = |index: u32| {
                    let (image, whole) = (size[axis] as f32, layer.size[axis] as f32);
                    let at = (index as f32 + 0.5) * whole / count as f32;
                    // The far half of the padding is read from the other side, as the sampler repeats.
                    let at = if at > image.midpoint(whole) { at - whole } else { at };
                    wrap[axis].texel((at / image * texels as f32).floor() as i32, texels)
                };
                (0..count).map(source).collect::<Vec<_>>()
            });
            let texels = mip.pixels.as_chunks::<4>().0;
            let row = |&y: &usize| columns.iter().flat_map(move |x| texels[y * mip.width as usize + x]);
            Mip {
                width: columns.len() as u32,
                height: rows.len() as u32,
                pixels: rows.iter().flat_map(row).collect(),
            }
        };
        (0..layer.mips).map(pad).collect()
    }
}
