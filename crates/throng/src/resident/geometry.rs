//! Every model's vertices, clusters, triangles and motion, in shared pools.

use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use throng_model::{Model, Revision};
use throng_scene::internal::Group;
use wgpu::BufferUsages;

use super::motion::Motion;
use super::palette::PaletteLayout;
use super::parcels::{Parcel, parcels};
use super::shards::{Contents, Deal, Node, Piece};
use super::tangents::Bumps;
use super::upload::Upload;
use super::vertices::{Flattened, slot_flags};
use crate::gpu::Context;
use crate::gpu::cache::Cache;
use crate::gpu::medium::Medium;
use crate::gpu::memory::{Buffer, Refusal, mebibytes};
use crate::gpu::pool::{Block, PageSizes, Pool};
use crate::gpu::shelf::Shelf;
use crate::layout::tables::{MORPH_BITS, ROW_TEXELS};
use crate::shader::flags::Flags;

/// Growing a page copies it, which this keeps brief.
const PAGE_BYTES: u64 = 256 << 20;
/// A shader counts a shard's indices in 32 bits.
const MOST_SHARD_BYTES: u64 = (1 << 31) - 64;

/// As much of a model as one binding of vertices and one of triangles hold.
pub struct Shard {
    /// The streams, one after another, and then the clusters.
    pub vertices: Arc<Block>,
    pub vertex_count: u32,
    /// The row of the block where the clusters start.
    pub first_cluster: u32,
    /// A unit is one triangle, or two of a compact model.
    pub triangles: Arc<Block>,
}

pub struct Geometry {
    /// Only a compact model has more than one.
    pub shards: Vec<Shard>,
    pub motion: Option<Arc<Block>>,
    pub palette: PaletteLayout,
    /// The clips that the motion table had room for.
    pub clips_kept: usize,
    /// Each mesh level's pieces.
    pub levels: Vec<Vec<Piece>>,
    /// Of its hierarchy. A model that has any is compact.
    pub nodes: Vec<Node>,
    /// The same, in the tables, once a thing has needed them there.
    pub node_rows: OnceLock<Arc<Block>>,
    /// Whether it is compact, and has a stream of colours and second UVs.
    pub has_more: bool,
    pub slot_flags: Vec<Flags>,
    /// Whether shaders can read it as storage.
    pub fits_binding: bool,
    bumps: Bumps,
    /// For each shard.
    edges: OnceLock<Vec<Buffer>>,
}

/// A model's geometry, and the tangents that its materials need made.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(Revision, Bumps);

impl Key {
    fn of(Group { model, style, .. }: &Group) -> Self {
        Self(model.geometry_revision(), Bumps::of(model, style))
    }
}

pub struct Geometries {
    pub known: Cache<Key, Arc<Geometry>>,
    pub shelf: Shelf<Key, Packed>,
    pub vertices: Pool,
    pub triangles: Pool,
    pub motion: Pool,
    shard_bytes: u64,
}

enum Meshes {
    Plain(Flattened),
    Compact(Vec<Parcel>),
}

/// A model as it will be uploaded.
pub struct Packed {
    meshes: Meshes,
    motion: Motion,
    palette: PaletteLayout,
    bumps: Bumps,
    slot_flags: Vec<Flags>,
}

impl Meshes {
    /// Also returns the bytes of each shard.
    fn deal(&mut self, model: &Model, shard_bytes: u64) -> (Deal, Vec<Contents<'_>>) {
        match (self, model.hierarchy()) {
            (Self::Compact(parcels), Some(hierarchy)) => {
                let deal = Deal::new(parcels, hierarchy, model.levels().len(), shard_bytes);
                let contents =
                    deal.shards.iter().map(|own| Contents::of_parcels(&parcels[own.clone()])).collect();
                (deal, contents)
            }
            (Self::Plain(flat), _) => {
                (Deal { levels: std::mem::take(&mut flat.levels), ..Deal::default() }, vec![flat.contents()])
            }
            (Self::Compact(_), None) => unreachable!("only a hierarchy is made into parcels"),
        }
    }
}

impl Packed {
    pub fn stock(shelf: &Shelf<Key, Self>, group: &Group) {
        let key = Key::of(group);
        shelf.stock(key.clone(), group.model.life(), || {
            let packed = Self::new(&group.model, &key.1);
            let [rows, triangles, _] = packed.units();
            let bytes = (16 * rows + 12 * triangles) as usize + size_of_val(&*packed.motion.texels);
            (packed, bytes)
        });
    }

    fn new(model: &Model, bumps: &Bumps) -> Self {
        let palette = PaletteLayout::of(model);
        let mut motion = Motion::new(model, &palette);
        let plain = || Meshes::Plain(Flattened::new(model, bumps, &palette, &mut motion.texels));
        let meshes = parcels(model, bumps).map_or_else(plain, Meshes::Compact);
        motion.add_clips(model);
        Self { meshes, motion, palette, bumps: bumps.clone(), slot_flags: slot_flags(model) }
    }

    /// Its units in each pool.
    fn units(&self) -> [u64; 3] {
        let [rows, triangles] = match &self.meshes {
            Meshes::Plain(flat) => flat.contents().units(),
            Meshes::Compact(parcels) => Contents::of_parcels(parcels).units(),
        };
        [rows, triangles, self.motion.texels.len().div_ceil(ROW_TEXELS as usize) as u64]
    }
}

impl Geometries {
    pub fn new(context: &Context, has_storage: bool, shelf: Shelf<Key, Packed>) -> Self {
        let shared =
            if has_storage { BufferUsages::STORAGE | BufferUsages::COPY_SRC } else { BufferUsages::empty() };
        let bytes = if has_storage { context.largest_binding() } else { context.limits.max_buffer_size };
        let buffers = |label, strides: &'static [u64], usage| {
            let most = (bytes.min(PAGE_BYTES) / 16 * 16 / strides[0] / 4 * 4) as u32;
            let sizes = PageSizes { least: 1 << 16, most, movable: has_storage };
            Pool::new(label, Medium::Buffers(strides, usage | shared), sizes)
        };
        let most = context.limits.max_texture_dimension_2d.min((1 << MORPH_BITS) / ROW_TEXELS);
        let rows = Medium::Rows(ROW_TEXELS, wgpu::TextureFormat::Rgba32Uint);
        Self {
            known: Cache::default(),
            shelf,
            vertices: buffers("throng vertices", &[16], BufferUsages::VERTEX),
            triangles: buffers("throng triangles", &[12], BufferUsages::INDEX),
            motion: Pool::new("throng motion", rows, PageSizes { least: 16, most, movable: has_storage }),
            shard_bytes: bytes.min(MOST_SHARD_BYTES) / 64 * 64,
        }
    }

    pub fn pools(&mut self) -> [&mut Pool; 3] {
        [&mut self.vertices, &mut self.triangles, &mut self.motion]
    }

    fn packed(&self, key: &Key, model: &Model) -> Packed {
        self.shelf.take(key).unwrap_or_else(|| Packed::new(model, &key.1))
    }

    /// Packs the models that are new on all cores, and uploads them. One that is refused is left for `get` to report.
    pub fn prefetch<'a>(&mut self, upload: &mut Upload<'_>, groups: impl Iterator<Item = &'a Group>) {
        let mut listed = FxHashSet::default();
        let is_new = |(key, _): &(Key, _)| !self.known.contains(key) && listed.insert(key.clone());
        let models: Vec<_> = groups.map(|group| (Key::of(group), &group.model)).filter(is_new).collect();
        let packed: Vec<_> = models.par_iter().map(|(key, model)| self.packed(key, model)).collect();
        let units: Vec<_> = packed.iter().map(Packed::units).collect();
        for (index, pool) in self.pools().into_iter().enumerate() {
            pool.expected =
                units.iter().map(|units| units[index]).sum::<u64>().try_into().unwrap_or(u32::MAX);
        }
        for ((key, model), packed) in models.into_iter().zip(packed) {
            if let Ok(geometry) = self.store(upload, model, packed) {
                self.known.get(key, upload.context.clock.call, |_| geometry);
            }
        }
    }

    pub fn get(&mut self, upload: &mut Upload<'_>, group: &Group) -> Result<Arc<Geometry>, Refusal> {
        let (key, model) = (Key::of(group), &group.model);
        let mut known = std::mem::take(&mut self.known);
        let call = upload.context.clock.call;
        let found = known
            .try_get(key.clone(), call, |_| self.store(upload, model, self.packed(&key, model)))
            .cloned();
        self.known = known;
        found
    }

    fn allocate(&mut self, upload: &mut Upload<'_>, contents: &Contents<'_>) -> Result<Shard, Refusal> {
        let (Upload { context, encoder, .. }, [rows, triangles]) = (upload, contents.units());
        Ok(Shard {
            vertices: self.vertices.allocate(context, encoder, rows as u32)?,
            vertex_count: contents.vertex_count,
            first_cluster: contents.first_cluster,
            triangles: self.triangles.allocate(context, encoder, triangles as u32)?,
        })
    }

    fn store(
        &mut self,
        upload: &mut Upload<'_>,
        model: &Model,
        mut packed: Packed,
    ) -> Result<Arc<Geometry>, Refusal> {
        let (clips_kept, motion_rows) = (packed.motion.fit(self.motion.sizes.most), packed.units()[2]);
        if motion_rows > self.motion.sizes.most.into() || packed.palette.joints.len() > 1 << 16 {
            return Err("its model has more joints and morph targets than this device can hold".into());
        }
        let has_more =
            matches!(&packed.meshes, Meshes::Compact(all) if all.iter().any(|it| !it.more.is_empty()));
        let (Deal { levels, nodes, .. }, contents) = packed.meshes.deal(model, self.shard_bytes);
        let bytes = |[rows, triangles]: [u64; 2]| (16 * rows).max((12 * triangles).next_multiple_of(16));
        let bytes = contents.iter().map(Contents::units).map(bytes).max().unwrap_or(0);
        if bytes > upload.context.limits.max_buffer_size.min(1 << 33) {
            return Err(format!(
                "its model needs a buffer of {}, more than this device allows",
                mebibytes(bytes)
            )
            .into());
        }
        let shards: Vec<_> =
            contents.iter().map(|own| self.allocate(upload, own)).collect::<Result<_, _>>()?;
        let Upload { context, encoder, .. } = upload;
        let motion = (motion_rows > 0)
            .then(|| self.motion.allocate(context, encoder, motion_rows as u32))
            .transpose()?;
        for (Shard { vertices, triangles, .. }, own) in shards.iter().zip(&contents) {
            let [first_vertex, first_triangle] = [vertices, triangles].map(|block| u64::from(block.start()));
            context.staging.write_all(
                encoder,
                self.vertices.buffer(vertices, 0),
                16 * first_vertex,
                &own.vertices,
            );
            context.staging.write_all(
                encoder,
                self.triangles.buffer(triangles, 0),
                12 * first_triangle,
                &own.triangles,
            );
        }
        if let Some(block) = &motion {
            context.staging.write_rows(
                encoder,
                self.motion.texels(block),
                ROW_TEXELS,
                cast_slice(&packed.motion.texels),
            );
        }
        Ok(Arc::new(Geometry {
            shards,
            motion,
            palette: packed.palette,
            clips_kept,
            levels,
            nodes,
            node_rows: OnceLock::new(),
            has_more,
            slot_flags: packed.slot_flags,
            fits_binding: bytes <= context.largest_binding(),
            bumps: packed.bumps,
            edges: OnceLock::new(),
        }))
    }

    /// For each shard, indices for a line list: six for each triangle, in the same order and of the same size.
    pub fn edges<'a>(
        &self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        geometry: &'a Geometry,
        model: &Model,
    ) -> &'a [Buffer] {
        let index_bytes = if geometry.is_compact() { 2 } else { 4 };
        let upload = |contents: Contents<'_>| {
            let triangles = contents.triangles.iter().flat_map(|bytes| bytes.chunks(3 * index_bytes));
            let ends = triangles
                .flat_map(|own| [0, 1, 1, 2, 2, 0].map(|end| &own[end * index_bytes..][..index_bytes]));
            let lines: Vec<u8> = ends.flatten().copied().collect();
            let buffer = context.memory.buffer("throng edges", lines.len() as u64, BufferUsages::INDEX);
            context.staging.write(encoder, &buffer, 0, &lines);
            buffer
        };
        geometry.edges.get_or_init(|| {
            Packed::new(model, &geometry.bumps)
                .meshes
                .deal(model, self.shard_bytes)
                .1
                .into_iter()
                .map(upload)
                .collect()
        })
    }
}

impl Geometry {
    pub fn is_compact(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// A thing has a `Part` for each material in each shard, and then one for its impostor.
    pub fn part_number(&self, shard: usize, slot: usize) -> usize {
        shard * self.slot_flags.len() + slot
    }

    /// The materials that a level draws. One past the last is the impostor.
    pub fn kinds(&self, level: usize) -> usize {
        self.levels.get(level).map_or(1, |pieces| pieces.chunk_by(|a, b| a.slot == b.slot).count())
    }

    pub fn impostor_part(&self) -> usize {
        self.part_number(self.shards.len(), 0)
    }
}
