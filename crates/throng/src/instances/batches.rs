//! Keeps batches on the GPU, sending only the slots that changed.
//!
//! A copy belongs to a batch's lineage, not to a key, so one batch placed twice is stored once, and two
//! scenes that use one key for different batches do not evict each other.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;
use throng_scene::internal::{Cells, Changes, Lineage, PlaybackRecord, Record, Spheres};
use throng_scene::{Batch, InstanceParameters, Playback};

use super::pool::{Pool, Storage};
use super::{Upload, Usage};
use crate::gpu::cache::Cache;
use crate::gpu::memory::Refusal;
use crate::gpu::staging::Column;

/// On Throng's own device, larger uploads are submitted in pieces of this many slots, to bound staging memory.
const SUBMITTED_SLOTS: usize = 1 << 18;

struct Copy {
    lineage: Lineage,
    cells: Arc<Cells>,
    storage: Arc<Storage>,
    animated: bool,
    /// A dynamic batch's parameters are not sent until something reads them.
    has_parameters: bool,
    /// Slots up to here are known to hold neutral parameters.
    neutral_slots: usize,
    usage: Usage,
}

#[derive(Default)]
pub struct Batches {
    copies: HashMap<usize, Vec<Copy>>,
    spheres: Cache<(usize, [u32; 3]), (Lineage, Arc<Spheres>)>,
}

impl Batches {
    pub fn store(
        &mut self,
        upload: &mut Upload<'_>,
        pool: &mut Pool,
        batch: &Batch,
        cells: &Arc<Cells>,
        (animated, reads_parameters): (bool, bool),
    ) -> Result<Arc<Storage>, Refusal> {
        let (lineage, frame) = (batch.lineage(), upload.context.frame);
        let copies = self.copies.entry(lineage.address()).or_default();
        let is_current = |copy: &&mut Copy| {
            copy.animated == animated
                && copy.cells.revision == cells.revision
                && copy.has_parameters >= reads_parameters
        };
        if let Some(copy) = copies.iter_mut().find(is_current) {
            copy.usage.last = frame;
            return Ok(copy.storage.clone());
        }
        let unchanged = |copy: &Copy| matches!(cells.changes_since(&copy.cells), Changes::Slots(runs) if runs.is_empty() && cells.slots == copy.cells.slots);
        let usable = |copy: &Copy| {
            copy.animated == animated && (!copy.usage.is_pinned(upload.pending) || unchanged(copy))
        };
        let old = copies.iter().position(usable).map(|index| copies.swap_remove(index));
        let (grew, everything) = (old.is_some(), || std::iter::once(0..cells.slots).collect());
        let had_parameters = old.as_ref().is_some_and(|old| old.has_parameters);
        let has_parameters = had_parameters || reads_parameters || !batch.is_dynamic();
        let (storage, runs, neutral_slots, since) =
            match old.filter(|old| (cells.slots..=4 * cells.slots + 256).contains(&old.storage.capacity)) {
                Some(old) => match cells.changes_since(&old.cells) {
                    Changes::Slots(runs) if runs.is_empty() => {
                        (old.storage, runs, old.neutral_slots, old.usage.since)
                    }
                    Changes::Slots(runs) => (old.storage, runs, old.neutral_slots, frame),
                    Changes::Everything => (old.storage, everything(), old.neutral_slots, frame),
                },
                None => {
                    let capacity = cells.slots + if grew { cells.slots / 4 + 16 } else { 0 };
                    (Arc::new(pool.allocate(upload.context, capacity, animated)?), everything(), 0, frame)
                }
            };
        let runs = if has_parameters && !had_parameters { everything() } else { runs };
        let neutral = has_parameters && cells.cells.iter().all(|cell| !cell.parameterised);
        let writer = Writer {
            batch,
            cells,
            storage: &storage,
            has_parameters,
            neutral_slots: if neutral { neutral_slots } else { 0 },
        };
        runs.into_iter().for_each(|run| writer.write(upload, run));
        let neutral_slots = if neutral { cells.slots } else { 0 };
        copies.push(Copy {
            lineage,
            cells: cells.clone(),
            storage: storage.clone(),
            animated,
            has_parameters,
            neutral_slots,
            usage: Usage { since, last: frame },
        });
        Ok(storage)
    }

    /// What the CPU culler needs instead of a copy on the GPU.
    pub fn spheres(&mut self, frame: u64, batch: &Batch, centre: Vec3) -> Arc<Spheres> {
        let key = (batch.lineage().address(), centre.to_array().map(f32::to_bits));
        let (_, spheres) =
            self.spheres.get(key, frame, |_| (batch.lineage(), Arc::new(Spheres::new(batch, centre))));
        if !Arc::ptr_eq(&spheres.cells, &batch.cells()) {
            Arc::make_mut(spheres).update(batch, centre);
        }
        spheres.clone()
    }

    pub fn sweep(&mut self, oldest: u64, pending: &[u64]) {
        self.copies.retain(|_, copies| {
            copies.retain(|copy| {
                copy.usage.is_pinned(pending) || (copy.lineage.is_alive() && copy.usage.last >= oldest)
            });
            !copies.is_empty()
        });
        self.spheres.sweep(oldest);
        self.spheres.retain(|(lineage, _)| lineage.is_alive());
    }
}

struct Writer<'a> {
    batch: &'a Batch,
    cells: &'a Cells,
    storage: &'a Storage,
    has_parameters: bool,
    neutral_slots: usize,
}

impl Writer<'_> {
    fn write(&self, upload: &mut Upload<'_>, run: Range<usize>) {
        if !upload.context.may_submit || run.len() <= 4 * SUBMITTED_SLOTS {
            return self.record(upload, run);
        }
        for start in run.clone().step_by(SUBMITTED_SLOTS) {
            let mut encoder = upload.context.device.create_command_encoder(&Default::default());
            // Staging that the frame's own encoder uses must stay open until that is finished.
            let set_aside = upload.context.staging.set_aside();
            std::mem::swap(upload.encoder, &mut encoder);
            self.record(upload, start..run.end.min(start + SUBMITTED_SLOTS));
            std::mem::swap(upload.encoder, &mut encoder);
            upload.context.staging.finish(&encoder, upload.context.frame);
            upload.context.staging.resume(set_aside);
            upload.context.queue.submit([encoder.finish()]);
            _ = upload.context.device.poll(wgpu::PollType::wait_indefinitely());
        }
    }

    fn record(&self, upload: &mut Upload<'_>, run: Range<usize>) {
        let (contents, staging) = (self.batch.snapshot(), &mut upload.context.staging);
        for (segment, first, slots) in self.storage.pieces(run) {
            let (page, span) = (&self.storage.segments[segment].page, (first as usize, slots.len()));
            let cells = self.cells;
            let id = |index: usize| cells.id_at(slots.start + index);
            let instance = |index: usize| contents.get(id(index));
            let mut columns = vec![Column::new(&page.records, |i| Record::new(instance(i), id(i) as u32))];
            if self.has_parameters && slots.end > self.neutral_slots {
                let parameters = |i| instance(i).map_or(InstanceParameters::NEUTRAL, |i| i.parameters);
                columns.push(Column::new(&page.parameters, parameters));
            }
            if page.animated {
                let playback = |i| PlaybackRecord::from(instance(i).map_or(Playback::NONE, |i| i.playback));
                columns.push(Column::new(&page.playbacks, playback));
            }
            staging.write_columns(upload.encoder, &columns, span);
            *upload.bytes += (slots.len() * columns.iter().map(Column::element_bytes).sum::<usize>()) as u64;
        }
    }
}
