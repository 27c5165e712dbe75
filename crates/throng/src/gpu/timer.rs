//! Begins passes, with timestamps if they are wanted.

use wgpu::CommandEncoder;

pub const MOST_PASSES: usize = 32;

/// How a render pass finds its attachments.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Cleared to zero.
    Cleared,
    Loaded,
}

/// An encoder whose passes are timed if there are queries.
pub struct Recorder<'a> {
    pub encoder: &'a mut CommandEncoder,
    pub queries: Option<wgpu::QuerySet>,
    /// Of the passes that were timed.
    pub names: Vec<&'static str>,
}

impl Recorder<'_> {
    /// The first of the pass's two timestamps.
    fn next(&mut self, name: &'static str) -> Option<u32> {
        self.queries.as_ref().filter(|_| self.names.len() < MOST_PASSES)?;
        self.names.push(name);
        Some(2 * self.names.len() as u32 - 2)
    }

    pub fn compute(&mut self, name: &'static str) -> wgpu::ComputePass<'_> {
        let timestamp_writes = self.next(name).zip(self.queries.as_ref()).map(|(first, query_set)| {
            wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }
        });
        self.encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(name), timestamp_writes })
    }

    /// A render pass whose attachments are all stored.
    pub fn render(
        &mut self,
        name: &'static str,
        colours: &[&wgpu::TextureView],
        depth: Option<&wgpu::TextureView>,
        start: Start,
    ) -> wgpu::RenderPass<'_> {
        fn operations<T: Default>(clear: bool) -> wgpu::Operations<T> {
            let load = if clear { wgpu::LoadOp::Clear(T::default()) } else { wgpu::LoadOp::Load };
            wgpu::Operations { load, store: wgpu::StoreOp::Store }
        }
        let clear = start == Start::Cleared;
        let colour = |&view| {
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: operations(clear),
            })
        };
        let depth = depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(operations(clear)),
            stencil_ops: None,
        });
        let first = self.next(name);
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(name),
            color_attachments: &colours.iter().map(colour).collect::<Vec<_>>(),
            depth_stencil_attachment: depth,
            timestamp_writes: first.zip(self.queries.as_ref()).map(|(first, query_set)| {
                wgpu::RenderPassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                }
            }),
            ..Default::default()
        })
    }
}
