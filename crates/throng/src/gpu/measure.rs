//! Counters and pass times, read back without ever waiting for them.

use std::sync::{Arc, Mutex};

use wgpu::{BufferUsages, CommandEncoder};

use super::{Context, lock};
use crate::{Counters, Measurement};

const MOST_PASSES: usize = 32;
const TIMESTAMP_BYTES: u64 = 16 * MOST_PASSES as u64;
/// Measurements that nobody collects are dropped past this many.
const MOST_WAITING: usize = 1 << 14;

/// How a render pass finds its attachments.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// Cleared to zero.
    Cleared,
    Loaded,
    /// Loaded, and the depth is not written, so it may also be bound.
    DepthReadOnly,
}

/// Begins passes, and times them if the frame is timed.
#[derive(Default)]
pub struct Timer {
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    names: Vec<&'static str>,
}

impl Timer {
    fn next(&mut self, name: &'static str) -> Option<(&wgpu::QuerySet, u32)> {
        let (queries, _) = self.queries.as_ref().filter(|_| self.names.len() < MOST_PASSES)?;
        self.names.push(name);
        Some((queries, 2 * self.names.len() as u32 - 2))
    }

    pub fn compute<'a>(
        &mut self,
        encoder: &'a mut CommandEncoder,
        name: &'static str,
    ) -> wgpu::ComputePass<'a> {
        let timestamp_writes = self.next(name).map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(name), timestamp_writes })
    }

    /// A render pass whose attachments are all stored.
    pub fn render<'a>(
        &mut self,
        encoder: &'a mut CommandEncoder,
        name: &'static str,
        colours: &[&wgpu::TextureView],
        depth: Option<&wgpu::TextureView>,
        start: Start,
    ) -> wgpu::RenderPass<'a> {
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
            depth_ops: (start != Start::DepthReadOnly).then(|| operations(clear)),
            stencil_ops: None,
        });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(name),
            color_attachments: &colours.iter().map(colour).collect::<Vec<_>>(),
            depth_stencil_attachment: depth,
            timestamp_writes: self.next(name).map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }),
            ..Default::default()
        })
    }
}

/// What a bin's survivors add to the counters.
#[derive(Clone, Copy)]
pub struct Tally {
    /// The bin in each phase. They are the same if there is one phase.
    pub bins: [u32; 2],
    pub level: usize,
    pub triangles: u64,
    pub draws: u64,
}

impl Tally {
    pub fn add(&self, counters: &mut Counters, survivors: u32, finer: u32) {
        counters.instances_drawn += u64::from(finer);
        counters.instances_per_level[self.level] += u64::from(finer);
        counters.triangles_drawn += u64::from(survivors) * self.triangles;
        counters.draws += u64::from(survivors > 0) * self.draws;
    }
}

#[derive(Default)]
struct Inbox {
    arrived: Vec<Measurement>,
    latest: Option<Measurement>,
    spare: Vec<wgpu::Buffer>,
}

impl Inbox {
    fn deliver(&mut self, measurement: Measurement) {
        if self.arrived.len() == MOST_WAITING {
            self.arrived.drain(..MOST_WAITING / 2);
        }
        if self.latest.as_ref().is_none_or(|latest| latest.frame < measurement.frame) {
            self.latest = Some(measurement.clone());
        }
        self.arrived.push(measurement);
    }
}

#[derive(Default)]
pub struct Measurer {
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    inbox: Arc<Mutex<Inbox>>,
}

impl Measurer {
    pub fn timer(&mut self, context: &Context, wanted: bool) -> Timer {
        // Software drivers' timestamps miss most of a compute pass.
        let device = &context.device;
        if !wanted || context.is_software || !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Timer::default();
        }
        let queries = self.queries.get_or_insert_with(|| {
            let set = wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 2 * MOST_PASSES as u32,
            };
            (
                device.create_query_set(&set),
                buffer(device, TIMESTAMP_BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            )
        });
        Timer { queries: Some(queries.clone()), names: Vec::new() }
    }

    pub fn latest(&self) -> Option<Measurement> {
        lock(&self.inbox).latest.clone()
    }

    /// Whether a read-back's callback has yet to finish.
    pub fn is_waiting(&self) -> bool {
        Arc::strong_count(&self.inbox) > 1
    }

    pub fn take(&self) -> Vec<Measurement> {
        let mut arrived = std::mem::take(&mut lock(&self.inbox).arrived);
        arrived.sort_by_key(|measurement| measurement.frame);
        arrived
    }

    /// Arranges for `counters` to arrive, completed by what the GPU wrote in `bins`.
    pub fn collect(
        &self,
        context: &Context,
        encoder: &mut CommandEncoder,
        timer: Timer,
        counters: Counters,
        bins: Option<(&wgpu::Buffer, Vec<Tally>)>,
    ) {
        let mut measurement =
            Measurement { frame: context.frame, counters, gpu_ms: None, passes: Vec::new() };
        let (bins, tallies) = bins.map_or((None, Vec::new()), |(bins, tallies)| (Some(bins), tallies));
        let bin_bytes = tallies.iter().map(|tally| 12 * (u64::from(tally.bins[1]) + 1)).max().unwrap_or(0);
        if bin_bytes == 0 && timer.names.is_empty() {
            return lock(&self.inbox).deliver(measurement);
        }
        let size = (TIMESTAMP_BYTES + bin_bytes).next_power_of_two();
        let spare = lock(&self.inbox).spare.pop().filter(|spare| spare.size() >= size);
        let readback = spare.unwrap_or_else(|| {
            buffer(&context.device, size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
        });
        if let Some((queries, resolved)) = timer.queries.as_ref().filter(|_| !timer.names.is_empty()) {
            encoder.resolve_query_set(queries, 0..2 * timer.names.len() as u32, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &readback, 0, TIMESTAMP_BYTES);
        }
        if let Some(bins) = bins.filter(|_| bin_bytes > 0) {
            encoder.copy_buffer_to_buffer(bins, 0, &readback, TIMESTAMP_BYTES, bin_bytes);
        }
        let (inbox, mapped, names) = (self.inbox.clone(), readback.clone(), timer.names);
        let ms_per_tick = f64::from(context.queue.get_timestamp_period()) / 1e6;
        encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., move |outcome| {
            let Some(view) = outcome.ok().and_then(|()| mapped.get_mapped_range(..).ok()) else { return };
            let (stamps, bins) = view.split_at(TIMESTAMP_BYTES as usize);
            let bin =
                |index: u32| bytemuck::pod_read_unaligned::<[u32; 3]>(&bins[12 * index as usize..][..12]);
            for tally in tallies {
                let phases = &tally.bins[..1 + usize::from(tally.bins[0] != tally.bins[1])];
                let sum = |word: usize| phases.iter().map(|&index| bin(index)[word]).sum();
                tally.add(&mut measurement.counters, sum(1), sum(2));
            }
            add_times(&mut measurement, &names, bytemuck::pod_read_unaligned(stamps), ms_per_tick);
            drop(view);
            mapped.unmap();
            let mut inbox = lock(&inbox);
            inbox.spare.push(mapped);
            inbox.deliver(measurement);
        });
    }
}

fn add_times(
    measurement: &mut Measurement,
    names: &[&'static str],
    stamps: [[u64; 2]; MOST_PASSES],
    ms_per_tick: f64,
) {
    let ms = |start: u64, end: u64| end.saturating_sub(start) as f64 * ms_per_tick;
    // Passes overlap, and clears fall between them, so each is charged from the end of the one before.
    let mut finished = stamps[0][0];
    for (&name, [_, end]) in names.iter().zip(stamps) {
        let time = ms(finished, end);
        finished = finished.max(end);
        match measurement.passes.iter_mut().find(|pass| pass.0 == name) {
            Some(pass) => pass.1 += time,
            None => measurement.passes.push((name, time)),
        }
    }
    measurement.gpu_ms = (!names.is_empty()).then(|| ms(stamps[0][0], finished));
}

fn buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("throng measurement"),
        size,
        usage,
        mapped_at_creation: false,
    })
}
