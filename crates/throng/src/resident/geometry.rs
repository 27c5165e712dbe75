//! Every model's vertices, clusters, triangles and motion, in shared pools.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use throng_model::{Model, Revision};
use wgpu::BufferUsages;

use super::motion::Motion;
use super::palette::PaletteLayout;
use super::upload::Upload;
use super::vertices::{Flattened, Piece};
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

pub struct Geometry {
    /// The streams, one after another, and then the clusters.
    pub vertices: Arc<Block>,
    pub vertex_count: u32,
    /// The row of the block where the clusters start.
    pub first_cluster: u32,
    pub triangles: Arc<Block>,
    pub motion: Option<Arc<Block>>,
    pub palette: PaletteLayout,
    /// The clips that the motion table had room for.
    pub clips_kept: usize,
    /// Each mesh level's pieces.
    pub levels: Vec<Vec<Piece>>,
    pub slot_flags: Vec<Flags>,
    /// Whether shaders can read it as storage.
    pub fits_binding: bool,
    edges: OnceLock<Buffer>,
}

pub struct Geometries {
    pub known: Cache<Revision, Arc<Geometry>>,
    pub shelf: Shelf<Revision, Packed>,
    pub vertices: Pool,
    pub triangles: Pool,
    pub motion: Pool,
}

/// A model as it will be uploaded.
pub struct Packed {
    flat: Flattened,
    motion: Motion,
    palette: PaletteLayout,
}

impl Packed {
    pub fn stock(shelf: &Shelf<Revision, Self>, model: &Model) {
        shelf.stock(model.geometry_revision(), model.life(), || {
            let packed = Self::new(model);
            let bytes = 16 * packed.units()[0] as usize
                + size_of_val(&*packed.flat.indices)
                + size_of_val(&*packed.motion.texels);
            (packed, bytes)
        });
    }

    fn new(model: &Model) -> Self {
        let palette = PaletteLayout::of(model);
        let mut motion = Motion::new(model, &palette);
        let flat = Flattened::new(model, &palette, &mut motion.texels);
        motion.add_clips(model);
        Self { flat, motion, palette }
    }

    fn vertex_bytes(&self) -> impl Iterator<Item = &[u8]> {
        let streams = self.flat.streams.iter().map(|stream| bytemuck::cast_slice(stream));
        streams.chain([bytemuck::cast_slice(&self.flat.clusters)])
    }

    /// Its units in each pool.
    fn units(&self) -> [u64; 3] {
        let rows = self.vertex_bytes().map(|bytes| bytes.len() / 16).sum();
        [rows, self.flat.indices.len() / 3, self.motion.texels.len().div_ceil(ROW_TEXELS as usize)]
            .map(|units| units as u64)
    }
}

impl Geometries {
    pub fn new(context: &Context, has_storage: bool, shelf: Shelf<Revision, Packed>) -> Self {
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
        }
    }

    pub fn pools(&mut self) -> [&mut Pool; 3] {
        [&mut self.vertices, &mut self.triangles, &mut self.motion]
    }

    fn packed(&self, model: &Model) -> Packed {
        self.shelf.take(&model.geometry_revision()).unwrap_or_else(|| Packed::new(model))
    }

    /// Packs the models that are new on all cores, and uploads them. One that is refused is left for `get` to report.
    pub fn prefetch<'a>(&mut self, upload: &mut Upload<'_>, models: impl Iterator<Item = &'a Model>) {
        let mut listed = FxHashSet::default();
        let is_new = |model: &&Model| {
            !self.known.contains(&model.geometry_revision()) && listed.insert(model.geometry_revision())
        };
        let models: Vec<_> = models.filter(is_new).collect();
        let packed: Vec<_> = models.par_iter().map(|model| self.packed(model)).collect();
        for (index, pool) in self.pools().into_iter().enumerate() {
            pool.expected =
                packed.iter().map(|packed| packed.units()[index]).sum::<u64>().try_into().unwrap_or(u32::MAX);
        }
        for (model, packed) in models.into_iter().zip(packed) {
            if let Ok(geometry) = self.store(upload, packed) {
                self.known.get(model.geometry_revision(), upload.context.clock.call, |_| geometry);
            }
        }
    }

    pub fn get(&mut self, upload: &mut Upload<'_>, model: &Model) -> Result<Arc<Geometry>, Refusal> {
        let mut known = std::mem::take(&mut self.known);
        let call = upload.context.clock.call;
        let found = known
            .try_get(model.geometry_revision(), call, |_| self.store(upload, self.packed(model)))
            .cloned();
        self.known = known;
        found
    }

    fn store(&mut self, upload: &mut Upload<'_>, mut packed: Packed) -> Result<Arc<Geometry>, Refusal> {
        let clips_kept = packed.motion.fit(self.motion.sizes.most);
        let (Upload { context, encoder, .. }, [rows, triangles, motion_rows]) = (upload, packed.units());
        if motion_rows > self.motion.sizes.most.into() || packed.palette.joints.len() > 1 << 16 {
            return Err("its model has more joints and morph targets than this device can hold".into());
        }
        let bytes = (16 * rows).max((12 * triangles).next_multiple_of(16));
        if bytes > context.limits.max_buffer_size.min(1 << 33) {
            return Err(format!(
                "its model needs a buffer of {}, more than this device allows",
                mebibytes(bytes)
            )
            .into());
        }
        let vertices = self.vertices.allocate(context, encoder, rows as u32)?;
        let triangles = self.triangles.allocate(context, encoder, triangles as u32)?;
        let motion = (motion_rows > 0)
            .then(|| self.motion.allocate(context, encoder, motion_rows as u32))
            .transpose()?;
        let mut at = 16 * u64::from(vertices.start());
        for bytes in packed.vertex_bytes() {
            context.staging.write(encoder, self.vertices.buffer(&vertices, 0), at, bytes);
            at += bytes.len() as u64;
        }
        let (flat, first) = (packed.flat, 12 * u64::from(triangles.start()));
        context.staging.write(
            encoder,
            self.triangles.buffer(&triangles, 0),
            first,
            bytemuck::cast_slice(&flat.indices),
        );
        if let Some(block) = &motion {
            context.staging.write_rows(
                encoder,
                self.motion.texels(block),
                ROW_TEXELS,
                bytemuck::cast_slice(&packed.motion.texels),
            );
        }
        Ok(Arc::new(Geometry {
            vertices,
            vertex_count: flat.streams[0].len() as u32,
            first_cluster: flat.streams.iter().map(|stream| stream.len() as u32).sum(),
            triangles,
            motion,
            palette: packed.palette,
            clips_kept,
            levels: flat.levels,
            slot_flags: flat.slot_flags,
            fits_binding: bytes <= context.largest_binding(),
            edges: OnceLock::new(),
        }))
    }
}

impl Geometry {
    /// Indices for a line list: six for each triangle, in the same order.
    pub fn edges(
        &self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        model: &Model,
    ) -> &wgpu::Buffer {
        self.edges.get_or_init(|| {
            let triangles = Packed::new(model).flat.indices;
            let lines: Vec<u32> =
                triangles.as_chunks::<3>().0.iter().flat_map(|&[a, b, c]| [a, b, b, c, c, a]).collect();
            let buffer = context.memory.buffer("throng edges", 4 * lines.len() as u64, BufferUsages::INDEX);
            context.staging.write(encoder, &buffer, 0, bytemuck::cast_slice(&lines));
            buffer
        })
    }
}
