//! A model's geometry on the GPU.

use std::sync::OnceLock;

use throng_model::Model;
use wgpu::BufferUsages;

use super::motion;
use super::textures::write_mip;
use super::vertices::{Flattened, Piece};
use crate::Tier;
use crate::gpu::Context;
use crate::gpu::memory::{Buffer, Refusal, Shape, Texture, mebibytes};
use crate::shading::flags::Flags;

pub struct Geometry {
    /// The streams, one after another.
    pub vertices: Buffer,
    pub vertex_count: u32,
    pub indices: Buffer,
    pub clusters: Buffer,
    pub motion: Option<Texture>,
    /// Each mesh level's pieces, then the impostor's quad.
    pub levels: Vec<Vec<Piece>>,
    pub slot_flags: Vec<Flags>,
    edges: OnceLock<Buffer>,
}

fn flatten(model: &Model, table: &mut Vec<glam::Vec4>) -> Flattened {
    let mut flat = Flattened::new(model, table);
    let first = flat.indices.len() as u32 / 3;
    flat.indices.extend([0, 1, 2, 2, 1, 3]);
    let slot = model.materials().len();
    flat.levels.push(vec![Piece {
        slot,
        triangles: first..first + 2,
        clusters: 0..1,
        stride: 2,
        longest_edge: 0.0,
        patches: Vec::new(),
    }]);
    flat
}

impl Geometry {
    pub fn new(
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        model: &Model,
        tier: Tier,
    ) -> Result<Self, Refusal> {
        let mut table = motion::table(model);
        let flat = flatten(model, &mut table);
        let table_size = motion::square_off(&mut table);
        // Texel numbers are stored as floats, which are exact to 2²⁴.
        if table_size[1] > context.limits.max_texture_dimension_2d.min(1 << 14)
            || model.skeleton().joints() > 1 << 16
        {
            return Err("its model has more joints, clips and morph targets than this device can hold".into());
        }
        let vertices = flat.streams.concat();
        let contents: [&[u8]; 3] = [
            bytemuck::cast_slice(&vertices),
            bytemuck::cast_slice(&flat.indices),
            bytemuck::cast_slice(&flat.clusters),
        ];
        let sizes = contents.map(|bytes| bytes.len() as u64);
        if let Some(&size) = sizes.iter().find(|&&size| size > context.limits.max_buffer_size) {
            return Err(format!(
                "its model needs a buffer of {}, more than this device allows",
                mebibytes(size)
            ));
        }
        let storage = if tier == Tier::Native { BufferUsages::STORAGE } else { BufferUsages::empty() };
        let usages = [BufferUsages::VERTEX | storage, BufferUsages::INDEX | storage, storage];
        let shape = Shape::new(table_size, wgpu::TextureFormat::Rgba32Float, wgpu::TextureUsages::COPY_DST);
        let (buffers, motion) =
            context.memory.within_budget(sizes.iter().sum::<u64>() + 16 * table.len() as u64, |memory| {
                let buffers = [0, 1, 2].map(|i| memory.buffer("throng geometry", sizes[i], usages[i]));
                (buffers, (!table.is_empty()).then(|| memory.texture("throng motion", shape)))
            })?;
        buffers
            .iter()
            .zip(contents)
            .for_each(|(buffer, bytes)| context.staging.write(encoder, buffer, 0, bytes));
        if let Some(motion) = &motion {
            write_mip(context, motion, 0, table_size, bytemuck::cast_slice(&table));
        }
        let [vertices, indices, clusters] = buffers;
        let vertex_count = flat.streams[0].len() as u32;
        Ok(Self {
            vertices,
            vertex_count,
            indices,
            clusters,
            motion,
            levels: flat.levels,
            slot_flags: flat.slot_flags,
            edges: OnceLock::new(),
        })
    }

    /// Indices for a line list: six for each triangle, in the same order.
    pub fn edges(
        &self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        model: &Model,
    ) -> &wgpu::Buffer {
        self.edges.get_or_init(|| {
            let triangles = flatten(model, &mut Vec::new()).indices;
            let lines: Vec<u32> =
                triangles.as_chunks::<3>().0.iter().flat_map(|&[a, b, c]| [a, b, b, c, c, a]).collect();
            let buffer = context.memory.buffer("throng edges", 4 * lines.len() as u64, BufferUsages::INDEX);
            context.staging.write(encoder, &buffer, 0, bytemuck::cast_slice(&lines));
            buffer
        })
    }
}
