//! A piece of a model as vertex and index buffers, for the draws that have no storage to read.

use std::ops::Range;

use wgpu::{VertexBufferLayout, VertexStepMode};

use crate::resident::geometry::{Geometries, Geometry};
use crate::shader::flags::Flags;

static STREAMS: [wgpu::VertexAttribute; 4] = {
    const fn at(shader_location: u32) -> wgpu::VertexAttribute {
        wgpu::VertexAttribute { format: wgpu::VertexFormat::Uint32x4, offset: 0, shader_location }
    }
    [at(0), at(1), at(2), at(3)]
};

pub struct Mesh {
    vertices: wgpu::Buffer,
    /// The byte where the first stream starts, and the bytes in each.
    first: u64,
    stream_bytes: u64,
    pub indices: wgpu::Buffer,
    pub range: Range<u32>,
}

impl Mesh {
    pub fn new(geometries: &Geometries, geometry: &Geometry, triangles: &Range<u32>) -> Self {
        let first = geometry.triangles.start();
        Self {
            vertices: geometries.vertices.buffer(&geometry.vertices, 0).clone(),
            first: 16 * u64::from(geometry.vertices.start()),
            stream_bytes: 16 * u64::from(geometry.vertex_count),
            indices: geometries.triangles.buffer(&geometry.triangles, 0).clone(),
            range: 3 * (first + triangles.start)..3 * (first + triangles.end),
        }
    }

    pub fn layouts() -> impl Iterator<Item = Option<VertexBufferLayout<'static>>> {
        STREAMS.chunks(1).map(|attributes| {
            Some(VertexBufferLayout { array_stride: 16, step_mode: VertexStepMode::Vertex, attributes })
        })
    }

    /// Its streams take the slots from `first_slot` on.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, first_slot: u32, flags: Flags, instances: u32) {
        // A still model has no skin, and the shader does not read what is bound in its place.
        for (slot, stream) in (first_slot..).zip([0, 1, 2, 3 * u64::from(flags.contains(Flags::SKIN))]) {
            let start = self.first + stream * self.stream_bytes;
            pass.set_vertex_buffer(slot, self.vertices.slice(start..start + self.stream_bytes));
        }
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(self.range.clone(), 0, 0..instances);
    }
}
