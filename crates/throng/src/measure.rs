//! Counters and pass times, read back without ever waiting for them.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use throng_scene::Counters;
use wgpu::BufferUsages;

use crate::gpu::timer::{MOST_STAGES, Queries, Recorder};
use crate::gpu::{Context, lock};
use crate::layout::work::Totals;
use crate::plan::Demand;
use crate::report::Measurement;

const TIMESTAMP_BYTES: u64 = 8 * (MOST_STAGES as u64 + 1);
const TOTALS_BYTES: u64 = size_of::<Totals>() as u64;
/// Measurements that nobody collects are dropped past this many.
const MOST_WAITING: usize = 1 << 14;
/// A list is kept long enough for the greatest demand of about this many frames, so that views can take turns.
const DEMAND_FRAMES: u32 = 64;

#[derive(Default)]
struct Inbox {
    arrived: Vec<Measurement>,
    latest: Option<Measurement>,
    spare: Vec<wgpu::Buffer>,
    demand: Demand,
    /// The last frame that was collected.
    newest: u64,
    watchers: Vec<(u64, Sender<Measurement>)>,
}

impl Inbox {
    fn deliver(&mut self, measurement: Measurement) {
        if self.arrived.len() == MOST_WAITING {
            self.arrived.drain(..MOST_WAITING / 2);
        }
        if self.latest.as_ref().is_none_or(|latest| latest.frame < measurement.frame) {
            self.latest = Some(measurement.clone());
        }
        for (_, watcher) in self.watchers.extract_if(.., |watcher| watcher.0 == measurement.frame) {
            _ = watcher.send(measurement.clone());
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
    /// Whether passes can be timed. Software drivers' timestamps miss most of a compute pass.
    pub fn can_time(context: &Context) -> bool {
        !context.is_software && context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY)
    }

    pub fn queries(&mut self, context: &Context, wanted: bool) -> Option<Queries> {
        if !wanted || !Self::can_time(context) {
            return None;
        }
        let device = &context.device;
        let queries = self.queries.get_or_insert_with(|| {
            let set = wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: MOST_STAGES as u32 + 1,
            };
            (
                device.create_query_set(&set),
                buffer(device, TIMESTAMP_BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            )
        });
        let inside_passes = device.features().contains(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES);
        Some(Queries { set: queries.0.clone(), inside_passes })
    }

    pub fn demand(&self) -> Demand {
        lock(&self.inbox).demand
    }

    pub fn latest(&self) -> Option<Measurement> {
        lock(&self.inbox).latest.clone()
    }

    /// Where the measurement of the last frame, `frame`, will arrive. It hangs up if there is to be none.
    pub fn watch(&self, frame: u64) -> Receiver<Measurement> {
        let ((sender, receiver), mut inbox) = (channel(), lock(&self.inbox));
        match inbox.latest.clone().filter(|latest| latest.frame == frame) {
            Some(latest) => _ = sender.send(latest),
            None if inbox.newest == frame => inbox.watchers.push((frame, sender)),
            None => {}
        }
        receiver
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

    /// Arranges for `counters` to arrive, completed by the totals at the start of `counts`.
    pub fn collect(
        &self,
        context: &Context,
        recorder: Recorder<'_>,
        counters: Counters,
        counts: Option<&wgpu::Buffer>,
    ) {
        let (encoder, names) = recorder.finish();
        let mut measurement =
            Measurement { frame: context.clock.call, counters, gpu_ms: None, passes: Vec::new() };
        lock(&self.inbox).newest = measurement.frame;
        if counts.is_none() && names.is_empty() {
            return lock(&self.inbox).deliver(measurement);
        }
        let spare = lock(&self.inbox).spare.pop();
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let readback =
            spare.unwrap_or_else(|| buffer(&context.device, TIMESTAMP_BYTES + TOTALS_BYTES, usage));
        if let Some((queries, resolved)) = self.queries.as_ref().filter(|_| !names.is_empty()) {
            encoder.resolve_query_set(queries, 0..names.len() as u32 + 1, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &readback, 0, TIMESTAMP_BYTES);
        }
        if let Some(counts) = counts {
            encoder.copy_buffer_to_buffer(counts, 0, &readback, TIMESTAMP_BYTES, TOTALS_BYTES);
        }
        let (inbox, mapped, has_totals) = (self.inbox.clone(), readback.clone(), counts.is_some());
        let fades = context.clock.call == context.clock.ago(0);
        let ms_per_tick = f64::from(context.queue.get_timestamp_period()) / 1e6;
        encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., move |outcome| {
            let Some(view) = outcome.ok().and_then(|()| mapped.get_mapped_range(..).ok()) else { return };
            let (stamps, totals) = view.split_at(TIMESTAMP_BYTES as usize);
            let totals = if has_totals { bytemuck::pod_read_unaligned(totals) } else { Totals::default() };
            add_totals(&mut measurement.counters, &totals);
            add_times(&mut measurement, &names, bytemuck::pod_read_unaligned(stamps), ms_per_tick);
            drop(view);
            mapped.unmap();
            let mut inbox = lock(&inbox);
            let faded = |demand: u32| demand - if fades { demand.div_ceil(DEMAND_FRAMES) } else { 0 };
            let Demand { entries, triangles, joints } = inbox.demand;
            inbox.demand = Demand {
                entries: totals.entries.max(faded(entries)),
                triangles: totals.sieved.max(faded(triangles)),
                joints: totals.joints.saturating_add(totals.unslotted_joints).max(faded(joints)),
            };
            inbox.spare.push(mapped);
            inbox.deliver(measurement);
        });
    }
}

fn add_totals(counters: &mut Counters, totals: &Totals) {
    for (sum, count) in counters.instances_per_level.iter_mut().zip(totals.instances_per_level) {
        *sum += u64::from(count);
        counters.instances_drawn += u64::from(count);
    }
    counters.triangles_drawn += u64::from(totals.triangles_high) << 32 | u64::from(totals.triangles_low);
    counters.draws += u64::from(totals.kinds);
}

fn add_times(
    measurement: &mut Measurement,
    names: &[&'static str],
    stamps: [u64; MOST_STAGES + 1],
    ms_per_tick: f64,
) {
    // Metal may leave timestamps at zero, or mark them as errors.
    if names.is_empty() || stamps[..=names.len()].iter().any(|stamp| [0, u64::MAX].contains(stamp)) {
        return;
    }
    let ms = |start: u64, end: u64| end.saturating_sub(start) as f64 * ms_per_tick;
    // Passes overlap, and clears fall between them, so each is charged from the end of the one before.
    let mut finished = stamps[0];
    for (&name, &end) in names.iter().zip(&stamps[1..]) {
        let time = ms(finished, end);
        finished = finished.max(end);
        match measurement.passes.iter_mut().find(|pass| pass.0 == name) {
            Some(pass) => pass.1 += time,
            None => measurement.passes.push((name, time)),
        }
    }
    measurement.gpu_ms = Some(ms(stamps[0], finished));
}

fn buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("throng measurement"),
        size,
        usage,
        mapped_at_creation: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_that_were_never_written_give_no_times() {
        let timed = |written: [u64; 3]| {
            let mut measurement =
                Measurement { frame: 1, counters: Counters::default(), gpu_ms: None, passes: Vec::new() };
            add_times(
                &mut measurement,
                &["cull", "shade"],
                std::array::from_fn(|at| *written.get(at).unwrap_or(&0)),
                0.5,
            );
            (measurement.gpu_ms, measurement.passes)
        };
        assert_eq!(timed([10, 12, 18]), (Some(4.0), vec![("cull", 1.0), ("shade", 3.0)]));
        for written in [[0; 3], [0, 12, 18], [10, 0, 18], [10, 12, u64::MAX]] {
            assert_eq!(timed(written), (None, vec![]), "{written:?}");
        }
    }
}
