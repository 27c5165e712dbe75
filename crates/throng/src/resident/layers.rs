//! Fits images to the layers of a few sizes of array texture, so that materials share bindings.
//!
//! An image is never resampled to fit. A smaller one sits in the corner of its layer, with what its wrapping would show
//! all round it, and `fold` in `surface.wgsl` wraps its UVs.

use rayon::prelude::*;
use throng_model::{Blocks, Mip, MipKind, Texture, Wrap};
use wgpu::TextureUsages;

use super::compress::{blocks_of, compress, format_of};
use super::tiling::{Tiling, picked};
use crate::gpu::memory::Shape;
use crate::layout::tables::LAYER_BITS;

/// A larger image keeps its own size, since padding it could waste tens of megabytes.
const LARGEST_PADDED: u32 = 1024;
/// Layers are square up to this side, and never smaller than `SMALLEST`.
const LARGEST_SQUARE: u32 = 256;
const SMALLEST: u32 = 64;
/// A smaller image is often a palette, which compression would spoil to save next to nothing.
const SMALLEST_COMPRESSED: u32 = 128;

/// What the device and the settings allow.
#[derive(Clone, Copy, PartialEq)]
pub struct Fitting {
    longest: u32,
    pub most_layers: u32,
    pub blocks: Option<Blocks>,
    /// Whether images that did not come compressed are to be.
    pub compresses_all: bool,
}

impl Fitting {
    pub fn new(device: &wgpu::Device, compresses_all: bool) -> Self {
        let (limits, blocks) = (device.limits(), blocks_of(device.features()));
        let most_layers = limits.max_texture_array_layers.min(1 << LAYER_BITS);
        Self { longest: limits.max_texture_dimension_2d, most_layers, blocks, compresses_all }
    }
}

/// An image, and how it will be read.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub texture: &'a Texture,
    pub kind: MipKind,
    /// `None` if it must fill its layer.
    pub wrap: Option<[Wrap; 2]>,
    /// Whether its reader can find its way among tiles.
    pub may_tile: bool,
}

/// How an image lies in an array.
#[derive(Clone, Copy)]
pub struct Fit {
    /// Of one layer.
    pub shape: Shape,
    /// The image's in its first layer, once the mips that are too large for that are left out.
    pub size: [u32; 2],
    skipped: u32,
    pub blocks: Option<Blocks>,
    pub tiling: Option<Tiling>,
}

impl Fit {
    pub fn is_padded(&self) -> bool {
        self.shape.size != self.size
    }

    pub fn layers(&self) -> u32 {
        self.tiling.map_or(1, |tiling| tiling.layers())
    }
}

impl Source<'_> {
    fn is_cutout(&self) -> bool {
        matches!(self.kind, MipKind::Cutout { .. })
    }

    fn size_class(&self, size: [u32; 2]) -> [u32; 2] {
        // Filtering needs a texel of padding on each side.
        let padded = |side: u32, least: u32| match side.is_power_of_two() {
            true => side.max(least),
            false => (side + 2).next_power_of_two().max(least),
        };
        // A cut-out's last mips would be too coarse to keep its coverage.
        let longest = padded(size[0].max(size[1]), SMALLEST);
        size.map(|side| padded(side, if self.is_cutout() { 1 } else { longest.min(LARGEST_SQUARE) }))
    }

    pub fn fit(&self, Fitting { longest, most_layers, blocks, compresses_all }: Fitting) -> Fit {
        let full = [self.texture.width(), self.texture.height()];
        let (side, may_pad) = (full[0].max(full[1]), self.wrap.is_some());
        // GL may add a layer to an array.
        let tiling =
            (self.may_tile && side > longest).then(|| Tiling::new(full, longest, most_layers - 1)).flatten();
        let skipped = tiling
            .map_or_else(|| (0..).take_while(|mip| side >> mip > longest).count() as u32, |it| it.skipped);
        let size = full.map(|side| (side >> skipped).max(1));
        let came_compressed = self.texture.compressed().is_some();
        let blocks =
            blocks.filter(|_| came_compressed || (compresses_all && may_pad && side >= SMALLEST_COMPRESSED));
        let is_whole_blocks = |size: [u32; 2]| size.iter().all(|side| side.is_multiple_of(4));
        // Blocks cannot be padded, and padding them would take more than a byte a texel.
        let is_small =
            size[0].max(size[1]) <= LARGEST_PADDED.min(longest / 2) && !(came_compressed && blocks.is_some());
        let mut layer =
            tiling.map_or(if may_pad && is_small { self.size_class(size) } else { size }, |it| it.layer());
        if blocks.is_some() && may_pad {
            layer = layer.map(|side| {
                if side.is_multiple_of(4) { side } else { (side + 2).next_multiple_of(4).min(longest) }
            });
        }
        let blocks = blocks.filter(|_| is_whole_blocks(layer));
        let format = match self.kind {
            MipKind::Colour | MipKind::Cutout { .. } => format_of(blocks).add_srgb_suffix(),
            MipKind::Data | MipKind::Normal => format_of(blocks),
        };
        let shape =
            Shape { mips: self.kind.mip_count(layer), ..Shape::new(layer, format, TextureUsages::empty()) };
        Fit { shape, size, skipped, blocks, tiling }
    }

    /// One mip of the first layer, from the same `mip` of the image.
    fn pad(&self, fit: &Fit, level: u32, mip: &Mip) -> Mip {
        let [columns, rows] = [(0, mip.width), (1, mip.height)].map(|(axis, texels)| {
            let count = (fit.shape.size[axis] >> level).max(1);
            let source = |index: u32| {
                let (image, whole) = (fit.size[axis] as f32, fit.shape.size[axis] as f32);
                let at = (index as f32 + 0.5) * whole / count as f32;
                // The far half of the padding is read from the other side, as the sampler repeats.
                let at = if at > image.midpoint(whole) { at - whole } else { at };
                self.wrap.unwrap_or_default()[axis].texel((at / image * texels as f32).floor() as i32, texels)
            };
            (0..count).map(source).collect::<Vec<_>>()
        });
        picked(mip, &columns, &rows)
    }

    /// The bytes of each mip of each of its layers in turn, as the GPU holds them.
    pub fn mips(&self, fit: &Fit) -> Vec<Vec<u8>> {
        // A cut-out's own mips would not keep its coverage or its hue.
        let own = self.texture.compressed().zip(fit.blocks).filter(|_| !self.is_cutout() && !fit.is_padded());
        let kept: Vec<_> = (0..fit.shape.mips)
            .into_par_iter()
            .map(|level| own.and_then(|(own, blocks)| own.mip(fit.skipped + level, blocks)))
            .collect();
        if kept.iter().all(Option::is_some) {
            return kept.into_iter().flatten().collect();
        }
        let made = self.texture.mips(self.kind);
        if fit.blocks.is_none() && !fit.is_padded() {
            return made.into_iter().skip(fit.skipped as usize).map(|mip| mip.pixels).collect();
        }
        let mip = |number: u32| {
            let (layer, level) = (number / fit.shape.mips, number % fit.shape.mips);
            let made = |level: u32| &made[(level as usize).min(made.len() - 1)];
            let mip = match fit.tiling.filter(|_| layer > 0) {
                Some(tiling) => tiling.cut(layer - 1, level, made(level), self.wrap.unwrap_or_default()),
                None => self.pad(fit, level, made(fit.skipped + level)),
            };
            fit.blocks.map(|blocks| compress(&mip, blocks)).unwrap_or(mip.pixels)
        };
        let all = (0..fit.layers() * fit.shape.mips).into_par_iter();
        all.map(|number| kept.get(number as usize).cloned().flatten().unwrap_or_else(|| mip(number)))
            .collect()
    }
}
