//! Begins a frame's stages, with timestamps if they are wanted.
//!
//! Query 0 is the start of the first stage, and query n the end of the nth.

use wgpu::{CommandEncoder, ComputePass, QuerySet};

pub const MOST_STAGES: usize = 47;

/// How a render pass finds its attachments.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Cleared to zero.
    Cleared,
    Loaded,
    /// With its colours cleared, and its depth loaded.
    KeepingDepth,
}

pub struct Queries {
    pub set: QuerySet,
    /// Whether the device can write one in the middle of a pass.
    pub inside_passes: bool,
}

/// The queries that a stage writes.
struct Stamps {
    set: QuerySet,
    start: Option<u32>,
    end: u32,
}

/// An encoder whose stages are timed if there are queries. Compute stages that follow each other share a pass, since
/// beginning one costs the CPU as much as several dispatches.
pub struct Recorder<'a> {
    encoder: &'a mut CommandEncoder,
    queries: Option<Queries>,
    open: Option<ComputePass<'static>>,
    /// Those of the last stage in the open pass, if its end is still to be written.
    unended: Option<Stamps>,
    names: Vec<&'static str>,
    /// While this is set, stages are not timed, and their time goes to the next one that is.
    pub is_midway: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(encoder: &'a mut CommandEncoder, queries: Option<Queries>) -> Self {
        Self { encoder, queries, open: None, unended: None, names: Vec::new(), is_midway: false }
    }

    /// The encoder, outside any pass.
    pub fn encoder(&mut self) -> &mut CommandEncoder {
        self.end_stage();
        self.open = None;
        self.encoder
    }

    /// The encoder, and the names of the stages that were timed.
    pub fn finish(mut self) -> (&'a mut CommandEncoder, Vec<&'static str>) {
        self.encoder();
        (self.encoder, self.names)
    }

    fn begin_stage(&mut self, name: &'static str) -> Option<Stamps> {
        self.end_stage();
        let set =
            self.queries.as_ref().filter(|_| self.names.len() < MOST_STAGES && !self.is_midway)?.set.clone();
        let start = self.names.is_empty().then_some(0);
        self.names.push(name);
        Some(Stamps { set, start, end: self.names.len() as u32 })
    }

    fn end_stage(&mut self) {
        if let (Some(pass), Some(stamps)) = (&mut self.open, self.unended.take()) {
            pass.write_timestamp(&stamps.set, stamps.end);
        }
    }

    pub fn compute(&mut self, name: &'static str) -> &mut ComputePass<'static> {
        let mut stamps = self.begin_stage(name);
        let inside_passes = self.queries.as_ref().is_some_and(|queries| queries.inside_passes);
        self.unended = stamps.take_if(|_| inside_passes);
        self.open.take_if(|_| stamps.is_some());
        let timestamp_writes = stamps.as_ref().map(|stamps| wgpu::ComputePassTimestampWrites {
            query_set: &stamps.set,
            beginning_of_pass_write_index: stamps.start,
            end_of_pass_write_index: Some(stamps.end),
        });
        let descriptor = wgpu::ComputePassDescriptor { label: Some(name), timestamp_writes };
        let pass =
            self.open.get_or_insert_with(|| self.encoder.begin_compute_pass(&descriptor).forget_lifetime());
        if let Some(Stamps { set, start: Some(start), .. }) = &self.unended {
            pass.write_timestamp(set, *start);
        }
        pass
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
        let colour = |&view| {
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: operations(start != Start::Loaded),
            })
        };
        let depth = depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(operations(start == Start::Cleared)),
            stencil_ops: None,
        });
        let stamps = self.begin_stage(name);
        self.encoder().begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(name),
            color_attachments: &colours.iter().map(colour).collect::<Vec<_>>(),
            depth_stencil_attachment: depth,
            timestamp_writes: stamps.as_ref().map(|stamps| wgpu::RenderPassTimestampWrites {
                query_set: &stamps.set,
                beginning_of_pass_write_index: stamps.start,
                end_of_pass_write_index: Some(stamps.end),
            }),
            ..Default::default()
        })
    }
}
