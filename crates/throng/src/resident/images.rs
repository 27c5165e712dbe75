//! Every image, as a layer of an array texture. Images with the same texels are stored once.

use std::sync::Arc;

use glam::Vec2;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use throng_model::{Mip, MipKind, Wrap};
use wgpu::FilterMode;

use super::layers::Source;
use super::upload::Upload;
use crate::gpu::Context;
use crate::gpu::cache::Cache;
use crate::gpu::medium::Medium;
use crate::gpu::memory::{Refusal, Shape};
use crate::gpu::pool::{Block, PageSizes, Pool};
use crate::gpu::shelf::Shelf;
use crate::layout::tables::LAYER_BITS;

/// Growing an array copies it, which this keeps brief.
const ARRAY_BYTES: u64 = 512 << 20;
/// Where arrays cannot grow, each is about this large.
const FIXED_ARRAY_BYTES: u64 = 1 << 20;
/// Mips are made for this many bytes of images at a time.
const BYTES_IN_HAND: u64 = 256 << 20;

pub struct Image {
    pub shape: Shape,
    pub layer: Arc<Block>,
    /// The share of its layer that it fills.
    pub scale: Vec2,
}

/// One array texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Array {
    shape: Shape,
    page: u32,
}

impl Image {
    pub fn array(&self) -> Array {
        Array { shape: self.shape, page: self.layer.page }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub wrap: [Wrap; 2],
    pub nearest: bool,
    pub anisotropic: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    texels: u128,
    kind: u32,
    /// It shapes the padding, if there is any.
    wrap: Option<[Wrap; 2]>,
}

impl Key {
    fn of(source: &Source<'_>, limit: u32) -> Self {
        let kind = match source.kind {
            MipKind::Cutout { cutoff } => cutoff.to_bits(),
            MipKind::Colour => u32::MAX,
            MipKind::Normal => u32::MAX - 1,
            MipKind::Data => u32::MAX - 2,
        };
        let wrap = source.wrap.filter(|_| source.layer(limit).size != source.size(limit));
        Self { texels: source.texture.fingerprint(), kind, wrap }
    }
}

pub fn stock(shelf: &Shelf<Key, Vec<Mip>>, source: &Source<'_>, limit: u32) {
    shelf.stock(Key::of(source, limit), source.texture.life(), || {
        (source.mips(limit), source.layer(limit).bytes() as usize)
    });
}

fn mips(shelf: &Shelf<Key, Vec<Mip>>, source: &Source<'_>, limit: u32) -> Vec<Mip> {
    shelf.take(&Key::of(source, limit)).unwrap_or_else(|| source.mips(limit))
}

pub struct Images {
    pub known: Cache<Key, Arc<Image>>,
    pub shelf: Shelf<Key, Vec<Mip>>,
    pub arrays: FxHashMap<Shape, Pool>,
    can_grow: bool,
}

impl Images {
    pub fn new(can_grow: bool, shelf: Shelf<Key, Vec<Mip>>) -> Self {
        Self { known: Cache::default(), shelf, arrays: FxHashMap::default(), can_grow }
    }

    pub fn view(&self, array: Array) -> Option<&wgpu::TextureView> {
        self.arrays.get(&array.shape)?.texture(array.page)
    }

    fn pool(&mut self, context: &Context, shape: Shape) -> &mut Pool {
        self.arrays.entry(shape).or_insert_with(|| {
            let layers = |bytes: u64| {
                (bytes / shape.bytes())
                    .clamp(1, context.limits.max_texture_array_layers.min(1 << LAYER_BITS).into())
                    as u32
            };
            let least = if self.can_grow { 1 } else { layers(FIXED_ARRAY_BYTES) };
            let sizes = PageSizes { least, most: layers(ARRAY_BYTES), movable: self.can_grow };
            Pool::new("throng images", Medium::Layers(shape), sizes)
        })
    }

    /// Makes the mips of new images on all cores, and uploads them. One that is refused is left for `get` to report.
    pub fn prefetch(&mut self, upload: &mut Upload<'_>, sources: &[Source<'_>]) {
        let (limit, mut listed) = (upload.context.limits.max_texture_dimension_2d, FxHashSet::default());
        let keys: Vec<_> = sources.par_iter().with_min_len(8).map(|source| Key::of(source, limit)).collect();
        let new: Vec<&Source<'_>> = keys
            .iter()
            .zip(sources)
            .filter(|&(key, _)| !self.known.contains(key) && listed.insert(key))
            .map(|pair| pair.1)
            .collect();
        new.iter().for_each(|source| self.pool(upload.context, source.layer(limit)).expected += 1);
        let largest = new.iter().map(|source| source.layer(limit).bytes()).max().unwrap_or(1);
        for some in new.chunks((BYTES_IN_HAND / largest).max(1) as usize) {
            let mips: Vec<_> = some.par_iter().map(|source| mips(&self.shelf, source, limit)).collect();
            for (source, mips) in some.iter().zip(mips) {
                if let Ok(image) = self.store(upload, source, || mips) {
                    self.known.get(Key::of(source, limit), upload.context.clock.call, |_| image);
                }
            }
        }
    }

    pub fn get(&mut self, upload: &mut Upload<'_>, source: &Source<'_>) -> Result<Arc<Image>, Refusal> {
        let (limit, call) = (upload.context.limits.max_texture_dimension_2d, upload.context.clock.call);
        let (mut known, shelf) = (std::mem::take(&mut self.known), self.shelf.clone());
        let found = known
            .try_get(Key::of(source, limit), call, |_| {
                self.store(upload, source, || mips(&shelf, source, limit))
            })
            .cloned();
        self.known = known;
        found
    }

    fn store(
        &mut self,
        upload: &mut Upload<'_>,
        source: &Source<'_>,
        mips: impl FnOnce() -> Vec<Mip>,
    ) -> Result<Arc<Image>, Refusal> {
        let Upload { context, encoder, .. } = upload;
        let limit = context.limits.max_texture_dimension_2d;
        let (shape, size) = (source.layer(limit), source.size(limit));
        let pool = self.pool(context, shape);
        let layer = pool.allocate(context, encoder, 1)?;
        for (mip_level, mip) in (0..).zip(mips()) {
            let target = wgpu::TexelCopyTextureInfo { mip_level, ..pool.texels(&layer) };
            context.staging.write_rows(encoder, target, mip.width, &mip.pixels);
        }
        let scale = glam::UVec2::from(size).as_vec2() / glam::UVec2::from(shape.size).as_vec2();
        Ok(Arc::new(Image { shape, layer, scale }))
    }
}

impl Sampling {
    pub fn create(self, context: &Context) -> wgpu::Sampler {
        let [address_mode_u, address_mode_v] = self.wrap.map(|wrap| match wrap {
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            Wrap::Repeat => wgpu::AddressMode::Repeat,
        });
        context.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter: if self.nearest { FilterMode::Nearest } else { FilterMode::Linear },
            min_filter: FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            anisotropy_clamp: if self.anisotropic && !self.nearest && !context.is_software { 4 } else { 1 },
            ..Default::default()
        })
    }
}
