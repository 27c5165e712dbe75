//! Each model as it hides the sky: its facets and surfels for the field, and its own openness for shading.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use throng_model::occluder::{Facet, Occluder};
use throng_model::{Material, Model, Revision};
use throng_scene::{NoteKind, Notes, Style};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::materials::materials_of;
use super::transparency::blends;
use super::upload::Upload;
use crate::gpu::Context;
use crate::gpu::cache::Cache;
use crate::gpu::medium::Medium;
use crate::gpu::memory::{Refusal, Shape, Texture};
use crate::gpu::pool::{Block, PageSizes, Pool};
use crate::gpu::shelf::Shelf;
use crate::layout::light::{OPENNESS_SIDE, Occluding};

/// The most facets for a model with many copies, and for one that may be a whole land or town.
const MOST_FACETS: [usize; 2] = [1 << 15, 1 << 18];
/// Blocks along each side of the atlas at its largest, which WebGL2 allows.
const ATLAS_BLOCKS: u32 = 16;

/// A model's geometry, the most facets that it gets, and all that matters of its materials.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(Revision, usize, Vec<(Option<Revision>, Vec<u32>)>);

/// A thing that wants an occluder.
pub struct Wish<'a> {
    pub key: Key,
    model: &'a Model,
    materials: Vec<Material>,
}

/// As `Part` has them.
#[derive(Clone, Copy, Default)]
pub struct Foliage {
    pub leafiness: f32,
    pub clump_shade: f32,
}

/// An occluder as the GPU reads it.
pub struct Packed {
    described: Occluding,
    foliage: Foliage,
    shapes: Vec<u32>,
    openness: Arc<[u8]>,
}

/// The same, once it is there. A part that did not fit is missing.
#[derive(Default)]
pub struct Stowed {
    /// Its places count from the start of `shapes`.
    pub described: Occluding,
    pub foliage: Foliage,
    pub shapes: Option<Arc<Block>>,
    pub block: Option<u32>,
    /// Keeps the block from being reused.
    _openness: Option<Arc<[u8]>>,
    /// What is missing, and why.
    pub loss: Option<String>,
}

pub struct Occluders {
    pub known: Cache<Key, Arc<Stowed>>,
    pub shelf: Shelf<Key, Option<Packed>>,
    /// Only its first page is ever bound.
    pub shapes: Pool,
    pub atlas: Option<Texture>,
    /// What each block of the atlas holds. It is written afresh when it grows, since not every device can copy it.
    blocks: Vec<Arc<[u8]>>,
    has_storage: bool,
}

impl<'a> Wish<'a> {
    pub fn new(model: &'a Model, style: &Style, is_many: bool) -> Self {
        let blended = |material: &Material| material.clone().with_transparent(blends(style, material));
        let materials: Vec<_> = materials_of(model, style).map(blended).collect();
        let of_material = |it: &Material| {
            let map = it.colour_map.as_ref();
            let switches = [it.unlit, it.transparent, it.vertex_colours].map(f32::from);
            let laid = map
                .into_iter()
                .flat_map(|map| map.transform.to_cols_array().into_iter().chain([map.uv_set.into()]));
            let numbers =
                [&it.colour[..], &it.tint[0], &switches, &[it.transmission, it.cutoff.unwrap_or(-1.0)]]
                    .concat();
            (
                map.map(|map| map.texture.revision()),
                numbers.into_iter().chain(laid).map(f32::to_bits).collect(),
            )
        };
        let key = Key(
            model.geometry_revision(),
            MOST_FACETS[usize::from(!is_many)],
            materials.iter().map(of_material).collect(),
        );
        Self { key, model, materials }
    }

    /// `None` if nothing of it stops light.
    fn pack(&self) -> Option<Packed> {
        let occluder = Occluder::new(self.model, &self.materials.iter().collect::<Vec<_>>(), self.key.1)?;
        let (corner, side) = (occluder.cube.0 - occluder.cube.1, 2.0 * occluder.cube.1);
        let in_cube = |point: Vec3| ((point - corner) / side).to_array();
        let pair = |low: f32, high: f32| [low, high].map(|it| (it.clamp(0.0, 1.0) * 65535.0).round() as u32);
        let word = |low, high| pair(low, high).into_iter().rev().fold(0, |word, half| word << 16 | half);
        let facet = |facet: &Facet| {
            let [[a, b, c], [d, e, f], [g, h, i]] = facet.corners.map(in_cube);
            let thickness = facet.thickness.map_or(0.0, |units| (units / side).max(1.0 / 65535.0));
            let [red, green, blue] =
                (facet.colour.map(f32::sqrt) * 255.0).round().to_array().map(|it| it as u8);
            let last = (facet.coverage * 127.0).round() as u8 | u8::from(facet.is_leaf) << 7;
            [
                word(a, b),
                word(c, d),
                word(e, f),
                word(g, h),
                word(i, thickness),
                u32::from_le_bytes([red, green, blue, last]),
            ]
        };
        let mut shapes: Vec<u32> = occluder.facets.iter().flat_map(facet).collect();
        let first_surfel = shapes.len() as u32;
        for surfel in &occluder.surfels {
            let [x, y, z] = in_cube(surfel.position);
            shapes.extend([word(x, y), word(z, surfel.openness), surfel.facet]);
        }
        shapes.resize(shapes.len().next_multiple_of(4), 0);
        // Zero is exact, so that an open place is just that.
        let texel = |it: &Vec4| {
            (*it * Vec4::new(200.0, 200.0, 200.0, 255.0) + Vec3::splat(128.0).extend(0.0)).round()
        };
        Some(Packed {
            described: Occluding {
                corner,
                side,
                halves: self.model.rest_envelope().0.size() / (2.0 * side),
                area: occluder.area / side.powi(2),
                facets: occluder.facets.len() as u32,
                first_surfel,
                thinning: occluder.thinning as f32,
                clumping: occluder.clumping.0,
                error: occluder.error / side,
                ..Occluding::default()
            },
            foliage: Foliage { leafiness: occluder.leafiness, clump_shade: occluder.clump_shade() },
            shapes,
            openness: occluder
                .openness
                .0
                .iter()
                .flat_map(|it| texel(it).to_array().map(|it| it as u8))
                .collect(),
        })
    }

    /// Packs it ahead of the frame that needs it.
    pub fn stock(&self, shelf: &Shelf<Key, Option<Packed>>) {
        shelf.stock(self.key.clone(), self.model.life(), || {
            let packed = self.pack();
            let bytes = packed.as_ref().map_or(0, |it| 4 * it.shapes.len() + it.openness.len());
            (packed, bytes)
        });
    }
}

impl Stowed {
    pub fn note_loss(&self, subject: &throng_scene::Key, notes: &mut Notes) {
        self.loss.iter().for_each(|loss| notes.warn_of(NoteKind::SkyOcclusion, subject, loss));
    }
}

impl Occluders {
    pub fn new(context: &Context, has_storage: bool, shelf: Shelf<Key, Option<Packed>>) -> Self {
        let sizes = PageSizes {
            least: 1 << 14,
            most: (context.largest_binding() / 16).min(1 << 26) as u32,
            movable: true,
        };
        let rows = Medium::Buffers(&[16], BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let shapes = Pool::new("throng occluders", rows, sizes);
        Self { known: Cache::default(), shelf, shapes, atlas: None, blocks: Vec::new(), has_storage }
    }

    /// One for each wish. Those that are new are made on all cores.
    pub fn get(&mut self, upload: &mut Upload<'_>, wishes: &[Wish<'_>]) -> Vec<Arc<Stowed>> {
        let new: FxHashMap<_, _> =
            wishes.iter().filter(|it| !self.known.contains(&it.key)).map(|it| (&it.key, it)).collect();
        let pack = |(key, wish): (&&Key, &&Wish<'_>)| {
            ((*key).clone(), self.shelf.take(key).unwrap_or_else(|| wish.pack()))
        };
        let mut packed: FxHashMap<_, _> = Vec::from_iter(&new).into_par_iter().map(pack).collect();
        let call = upload.context.clock.call;
        let get = |wish: &Wish<'_>| {
            let stowed = packed.remove(&wish.key).flatten().map(|packed| self.stow(upload, packed));
            self.known.get(wish.key.clone(), call, |_| Arc::new(stowed.unwrap_or_default())).clone()
        };
        wishes.iter().map(get).collect()
    }

    fn stow(
        &mut self,
        upload: &mut Upload<'_>,
        Packed { described, foliage, shapes, openness }: Packed,
    ) -> Stowed {
        let block = self.place_openness(upload, &openness);
        let shapes = self.has_storage.then(|| self.place_shapes(upload, &shapes)).transpose();
        let loss = match (&shapes, &block) {
            (Err(refusal), _) => Some(format!("it hides the sky from nothing else: {}", refusal.cause)),
            (_, Err(refusal)) => Some(format!("far copies do not shade themselves: {}", refusal.cause)),
            _ => None,
        };
        Stowed {
            described,
            foliage,
            shapes: shapes.ok().flatten(),
            block: block.ok(),
            _openness: Some(openness),
            loss,
        }
    }

    fn place_shapes(
        &mut self,
        Upload { context, encoder, .. }: &mut Upload<'_>,
        words: &[u32],
    ) -> Result<Arc<Block>, Refusal> {
        let rows = words.len() as u32 / 4;
        let block = (rows <= self.shapes.sizes.most)
            .then(|| self.shapes.allocate(context, encoder, rows))
            .transpose()?;
        let block = block
            .filter(|block| block.page == 0)
            .ok_or("the scene has more models than this device can bind")?;
        context.staging.write(
            encoder,
            self.shapes.buffer(&block, 0),
            16 * u64::from(block.start()),
            bytemuck::cast_slice(words),
        );
        Ok(block)
    }

    fn place_openness(&mut self, upload: &mut Upload<'_>, texels: &Arc<[u8]>) -> Result<u32, Refusal> {
        if let Some(free) = self.blocks.iter().position(|held| Arc::strong_count(held) == 1) {
            self.blocks[free] = texels.clone();
            self.write_block(upload, free as u32);
            return Ok(free as u32);
        }
        let number = self.blocks.len() as u32;
        if number == ATLAS_BLOCKS.pow(3) {
            return Err(format!("only {number} models can").into());
        }
        let blocks = (number + 1).next_power_of_two().max(ATLAS_BLOCKS);
        let is_grown = self.atlas.is_none() || (number >= ATLAS_BLOCKS && number.is_power_of_two());
        if is_grown {
            let [rows, slabs] =
                [(blocks / ATLAS_BLOCKS).min(ATLAS_BLOCKS), blocks.div_ceil(ATLAS_BLOCKS.pow(2))];
            let size = [ATLAS_BLOCKS, rows, slabs].map(|blocks| blocks * OPENNESS_SIDE);
            let shape = Shape::volume(size, TextureFormat::Rgba8Unorm, TextureUsages::COPY_DST);
            let make = |memory: &crate::gpu::memory::Memory| memory.texture("throng openness", shape);
            self.atlas = Some(upload.context.memory.within_budget(shape.bytes(), make)?);
        }
        self.blocks.push(texels.clone());
        (if is_grown { 0 } else { number }..=number).for_each(|block| self.write_block(upload, block));
        Ok(number)
    }

    fn write_block(&self, upload: &mut Upload<'_>, number: u32) {
        let Some(atlas) = &self.atlas else { return };
        let [x, y, z] = [0, 1, 2].map(|axis| number / ATLAS_BLOCKS.pow(axis) % ATLAS_BLOCKS * OPENNESS_SIDE);
        for (z, slice) in (z..).zip(self.blocks[number as usize].chunks(4 * OPENNESS_SIDE.pow(2) as usize)) {
            let to = wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x, y, z },
                ..atlas.texture().as_image_copy()
            };
            upload.context.staging.write_rows(upload.encoder, to, OPENNESS_SIDE, slice);
        }
    }

    /// Lets go of what was last held before call `oldest`.
    pub fn sweep(&mut self, oldest: u64) {
        self.known.sweep(oldest);
        if self.blocks.iter().all(|held| Arc::strong_count(held) == 1) {
            (self.atlas, self.blocks) = (None, Vec::new());
        }
    }
}
