//! A piece of a model as vertex and index buffers, for the draws that have no storage to read.

use wgpu::{IndexFormat, VertexAttribute, VertexBufferLayout, VertexStepMode};

use crate::resident::geometry::{Geometries, Geometry};
use crate::resident::shards::{Piece, Run};
use crate::shader::flags::Flags;

static STREAMS: [VertexAttribute; 4] = {
    const fn at(shader_location: u32) -> VertexAttribute {
        VertexAttribute { format: wgpu::VertexFormat::Uint32x4, offset: 0, shader_location }
    }
    [at(0), at(1), at(2), at(3)]
};
static COMPACT_UVS: [VertexAttribute; 1] = wgpu::vertex_attr_array![1 => Uint32x2];

pub struct Mesh {
    vertices: wgpu::Buffer,
    /// The byte where its shard starts, and the vertices in each of its streams.
    first: u64,
    vertex_count: u64,
    has_more: bool,
    indices: wgpu::Buffer,
    /// The byte where its shard's start, and how many there are for each triangle.
    first_index: u64,
    corners: u32,
    pub runs: Vec<Run>,
}

impl Mesh {
    pub fn new(geometries: &Geometries, geometry: &Geometry, piece: &Piece) -> Self {
        let shard = &geometry.shards[piece.shard];
        Self {
            vertices: geometries.vertices.buffer(&shard.vertices, 0).clone(),
            first: 16 * u64::from(shard.vertices.start()),
            vertex_count: shard.vertex_count.into(),
            has_more: geometry.has_more,
            indices: geometries.triangles.buffer(&shard.triangles, 0).clone(),
            first_index: 12 * u64::from(shard.triangles.start()),
            corners: 3,
            runs: piece.runs.clone(),
        }
    }

    /// Its wireframe, given its shard's.
    pub fn of_edges(self, edges: &wgpu::Buffer) -> Self {
        Self { indices: edges.clone(), first_index: 0, corners: 6, ..self }
    }

    pub fn layouts(flags: Flags) -> impl Iterator<Item = Option<VertexBufferLayout<'static>>> {
        STREAMS.chunks(1).map(move |own| {
            let is_compact_uvs = flags.contains(Flags::COMPACT) && own[0].shader_location == 1;
            let attributes = if is_compact_uvs { &COMPACT_UVS } else { own };
            let array_stride = attributes[0].format.size();
            Some(VertexBufferLayout { array_stride, step_mode: VertexStepMode::Vertex, attributes })
        })
    }

    /// Its streams take the slots from `first_slot` on.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, first_slot: u32, flags: Flags, instances: u32) {
        // For each stream, the bytes of a vertex before it and in it. One that the model lacks is bound, and not read.
        let (format, streams) = match flags.contains(Flags::COMPACT) {
            true => (IndexFormat::Uint16, [[0, 16], [16, 8], [24 * u64::from(self.has_more), 16], [0, 16]]),
            false => (
                IndexFormat::Uint32,
                [0, 16, 32, 48 * u64::from(flags.contains(Flags::SKIN))].map(|at| [at, 16]),
            ),
        };
        pass.set_index_buffer(self.indices.slice(self.first_index..), format);
        // WebGL2 cannot start a draw at a vertex, so the buffers start there instead.
        for runs in self.runs.chunk_by(|a, b| a.first_vertex == b.first_vertex) {
            for (slot, [before, size]) in (first_slot..).zip(streams) {
                let start = self.first + before * self.vertex_count;
                let own = start + size * u64::from(runs[0].first_vertex)..start + size * self.vertex_count;
                pass.set_vertex_buffer(slot, self.vertices.slice(own));
            }
            for Run { triangles, .. } in runs {
                pass.draw_indexed(
                    self.corners * triangles.start..self.corners * triangles.end,
                    0,
                    0..instances,
                );
            }
        }
    }
}
