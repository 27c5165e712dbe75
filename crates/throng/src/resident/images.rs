//! Every image, as a layer of an array texture. Images with the same texels are stored once.

use std::sync::Arc;

use glam::{UVec2, Vec2};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use throng_model::{Blocks, Map, MipKind, Mipmaps, Wrap};
use wgpu::FilterMode;

use super::layers::{Fit, Fitting, Source};
use super::upload::Upload;
use crate::gpu::Context;
use crate::gpu::cache::Cache;
use crate::gpu::medium::Medium;
use crate::gpu::memory::{Refusal, Shape};
use crate::gpu::pool::{Block, PageSizes, Pool};
use crate::gpu::shelf::Shelf;

/// Growing an array copies it, which this keeps brief.
const ARRAY_BYTES: u64 = 512 << 20;
/// Where arrays cannot grow, each is about this large.
const FIXED_ARRAY_BYTES: u64 = 1 << 20;
/// Mips are made for this many bytes of images at a time.
const BYTES_IN_HAND: u64 = 256 << 20;

pub struct Image {
    pub fit: Fit,
    /// One, unless it is tiled.
    pub layers: Arc<Block>,
}

/// The bytes of each mip of each layer.
pub type Mips = Vec<Vec<u8>>;

/// One array texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Array {
    shape: Shape,
    page: u32,
}

impl Image {
    pub fn array(&self) -> Array {
        Array { shape: self.fit.shape, page: self.layers.page }
    }

    /// The share of its first layer that it fills.
    pub fn scale(&self) -> Vec2 {
        UVec2::from(self.fit.size).as_vec2() / UVec2::from(self.fit.shape.size).as_vec2()
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    wrap: [Wrap; 2],
    /// When magnified, and when shrunk.
    nearest: [bool; 2],
    mipmaps: Mipmaps,
    anisotropic: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    texels: u128,
    kind: u32,
    /// It shapes the padding, if there is any.
    wrap: Option<[Wrap; 2]>,
    blocks: Option<Blocks>,
    is_tiled: bool,
}

impl Key {
    fn of(source: &Source<'_>, fit: &Fit) -> Self {
        let kind = match source.kind {
            MipKind::Cutout { cutoff } => cutoff.to_bits(),
            MipKind::Colour => u32::MAX,
            MipKind::Normal => u32::MAX - 1,
            MipKind::Data => u32::MAX - 2,
        };
        let (wrap, is_tiled) = (source.wrap.filter(|_| fit.is_padded()), fit.tiling.is_some());
        Self { texels: source.texture.fingerprint(), kind, wrap, blocks: fit.blocks, is_tiled }
    }
}

fn bytes(fit: &Fit) -> u64 {
    fit.shape.bytes() * u64::from(fit.layers())
}

pub fn stock(shelf: &Shelf<Key, Mips>, source: &Source<'_>, fitting: Fitting) {
    let fit = source.fit(fitting);
    shelf.stock(Key::of(source, &fit), source.texture.life(), || (source.mips(&fit), bytes(&fit) as usize));
}

fn mips(shelf: &Shelf<Key, Mips>, source: &Source<'_>, fit: &Fit) -> Mips {
    shelf.take(&Key::of(source, fit)).unwrap_or_else(|| source.mips(fit))
}

pub struct Images {
    pub known: Cache<Key, Arc<Image>>,
    pub shelf: Shelf<Key, Mips>,
    pub arrays: FxHashMap<Shape, Pool>,
    pub fitting: Fitting,
    can_grow: bool,
}

impl Images {
    pub fn new(context: &Context, can_grow: bool, shelf: Shelf<Key, Mips>) -> Self {
        let fitting = Fitting::new(&context.device, false);
        Self { known: Cache::default(), shelf, arrays: FxHashMap::default(), fitting, can_grow }
    }

    pub fn view(&self, array: Array) -> Option<&wgpu::TextureView> {
        self.arrays.get(&array.shape)?.texture(array.page)
    }

    fn pool(&mut self, context: &Context, shape: Shape) -> &mut Pool {
        self.arrays.entry(shape).or_insert_with(|| {
            let layers =
                |bytes: u64| (bytes / shape.bytes()).clamp(1, self.fitting.most_layers.into()) as u32;
            // GL copies a texture by drawing it, which it cannot do with blocks.
            let movable = self.can_grow && !(context.is_gl && shape.format.is_compressed());
            let least = if movable { 1 } else { layers(FIXED_ARRAY_BYTES) };
            Pool::new(
                "throng images",
                Medium::Layers(shape),
                PageSizes { least, most: layers(ARRAY_BYTES), movable },
            )
        })
    }

    /// Makes the mips of new images on all cores, and uploads them. One that is refused is left for `get` to report.
    pub fn prefetch(&mut self, upload: &mut Upload<'_>, sources: &[Source<'_>]) {
        let (fits, mut listed): (Vec<_>, _) =
            (sources.iter().map(|it| it.fit(self.fitting)).collect(), FxHashSet::default());
        let keys: Vec<_> =
            sources.par_iter().zip(&fits).with_min_len(8).map(|(source, fit)| Key::of(source, fit)).collect();
        let new: Vec<(&Source<'_>, &Fit)> = keys
            .iter()
            .zip(sources.iter().zip(&fits))
            .filter(|&(key, _)| !self.known.contains(key) && listed.insert(key))
            .map(|pair| pair.1)
            .collect();
        new.iter().for_each(|(_, fit)| self.pool(upload.context, fit.shape).expected += fit.layers());
        let largest = new.iter().map(|(_, fit)| bytes(fit)).max().unwrap_or(1);
        for some in new.chunks((BYTES_IN_HAND / largest).max(1) as usize) {
            let mips: Vec<_> = some.par_iter().map(|(source, fit)| mips(&self.shelf, source, fit)).collect();
            for (&(source, fit), mips) in some.iter().zip(mips) {
                if let Ok(image) = self.store(upload, *fit, || mips) {
                    self.known.get(Key::of(source, fit), upload.context.clock.call, |_| image);
                }
            }
        }
    }

    pub fn get(&mut self, upload: &mut Upload<'_>, source: &Source<'_>) -> Result<Arc<Image>, Refusal> {
        let (fit, call) = (source.fit(self.fitting), upload.context.clock.call);
        let (mut known, shelf) = (std::mem::take(&mut self.known), self.shelf.clone());
        let found = known
            .try_get(Key::of(source, &fit), call, |_| self.store(upload, fit, || mips(&shelf, source, &fit)))
            .cloned();
        self.known = known;
        found
    }

    fn store(
        &mut self,
        upload: &mut Upload<'_>,
        fit: Fit,
        mips: impl FnOnce() -> Mips,
    ) -> Result<Arc<Image>, Refusal> {
        let Upload { context, encoder, .. } = upload;
        let pool = self.pool(context, fit.shape);
        let layers = pool.allocate(context, encoder, fit.layers())?;
        for (number, bytes) in (0..).zip(mips()) {
            let mut target =
                wgpu::TexelCopyTextureInfo { mip_level: number % fit.shape.mips, ..pool.texels(&layers) };
            target.origin.z += number / fit.shape.mips;
            let [width, height] = fit.shape.stored_size(target.mip_level);
            if context.is_gl && fit.blocks.is_some() {
                // GL refuses the padded rows of blocks that an encoder insists on. Such a page never moves, so order is moot.
                let layout =
                    wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() };
                let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
                context.queue.write_texture(target, &bytes, layout, size);
            } else {
                context.staging.write_rows(encoder, target, width, &bytes);
            }
        }
        Ok(Arc::new(Image { fit, layers }))
    }
}

impl Sampling {
    pub fn of(map: &Map, wrap: [Wrap; 2], anisotropic: bool) -> Self {
        let (nearest, mipmaps) = ([map.nearest, map.shrink_nearest], map.mipmaps);
        Self {
            wrap,
            nearest,
            mipmaps,
            anisotropic: anisotropic && nearest == [false; 2] && mipmaps == Mipmaps::Linear,
        }
    }

    pub fn create(self, context: &Context) -> wgpu::Sampler {
        let [address_mode_u, address_mode_v] = self.wrap.map(|wrap| match wrap {
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            Wrap::Repeat => wgpu::AddressMode::Repeat,
        });
        let [mag_filter, min_filter] =
            self.nearest.map(|it| if it { FilterMode::Nearest } else { FilterMode::Linear });
        context.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter,
            min_filter,
            mipmap_filter: match self.mipmaps {
                Mipmaps::Linear => wgpu::MipmapFilterMode::Linear,
                _ => wgpu::MipmapFilterMode::Nearest,
            },
            // This rounds to the first mip. At 0, the device would take every image for magnified.
            lod_max_clamp: if self.mipmaps == Mipmaps::Off { 0.25 } else { 32.0 },
            anisotropy_clamp: if self.anisotropic && !context.is_software { 4 } else { 1 },
            ..Default::default()
        })
    }
}
