//! Keeps batches on the GPU, sending only the slots that changed.
//!
//! A copy belongs to a batch's lineage, not to a key, so one batch placed twice is stored once, and two
//! scenes that use one key for different batches do not evict each other.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_scene::internal::{Cells, Changes, Extras, Lineage, Record, Spheres};
use throng_scene::{Batch, InstanceParameters};

use super::cells::Usage;
use super::storage::{Pages, Storage, Stretch};
use crate::gpu::memory::Refusal;
use crate::gpu::staging::Column;
use crate::resident::upload::Upload;

/// Where that is allowed, larger uploads are submitted in pieces of this many slots, to bound staging memory.
const SUBMITTED_SLOTS: usize = 1 << 18;

struct Copy {
    lineage: Lineage,
    cells: Arc<Cells>,
    storage: Arc<Storage>,
    /// A dynamic batch's parameters are not sent until something reads them.
    has_parameters: bool,
    /// Slots up to here are known to hold neutral parameters.
    neutral_slots: usize,
    usage: Usage,
}

/// What a thing needs of its batch's copy.
#[derive(Clone, Copy)]
pub struct Demands {
    /// Of its page.
    pub kind: u32,
    pub parameters: bool,
}

#[derive(Default)]
pub struct Batches {
    copies: FxHashMap<usize, Vec<Copy>>,
    spheres: FxHashMap<(usize, [u32; 3]), KeptSpheres>,
}

struct KeptSpheres {
    lineage: Lineage,
    spheres: Arc<Spheres>,
    last_used: u64,
}

impl Copy {
    /// Whether it can become a copy of `cells` without spoiling it for another thing or an undrawn frame.
    fn can_become(&self, cells: &Cells, pending: &[u64]) -> bool {
        let is_free = Arc::strong_count(&self.storage) == 1 && !self.usage.is_pinned(&pending[1..]);
        is_free
            || (cells.slots == self.cells.slots
                && matches!(cells.changes_since(&self.cells), Changes::Slots(runs) if runs.is_empty()))
    }
}

impl Batches {
    pub fn store(
        &mut self,
        upload: &mut Upload<'_>,
        pages: &mut Pages,
        batch: &Batch,
        cells: &Arc<Cells>,
        demands: Demands,
    ) -> Result<Arc<Storage>, Refusal> {
        let (lineage, call) = (batch.lineage(), upload.context.clock.call);
        let copies = self.copies.entry(lineage.address()).or_default();
        let suits = |copy: &Copy| copy.storage.kind == demands.kind;
        let is_current = |copy: &&mut Copy| {
            suits(copy) && copy.cells.revision == cells.revision && copy.has_parameters >= demands.parameters
        };
        if let Some(copy) = copies.iter_mut().find(is_current) {
            copy.usage.last = call;
            return Ok(copy.storage.clone());
        }
        let old = copies
            .iter()
            .position(|copy| suits(copy) && copy.can_become(cells, upload.pending))
            .map(|index| copies.swap_remove(index));
        let (grew, had_parameters) = (old.is_some(), old.as_ref().is_some_and(|old| old.has_parameters));
        let has_parameters = had_parameters || demands.parameters || !batch.is_dynamic();
        let old = old.filter(|old| (cells.slots..=4 * cells.slots + 256).contains(&old.storage.capacity));
        let runs = match old.as_ref().map(|old| cells.changes_since(&old.cells)) {
            Some(Changes::Slots(runs)) if has_parameters == had_parameters => runs,
            _ => std::iter::once(0..cells.slots).collect(),
        };
        let (is_new, is_neutral) =
            (old.is_none(), has_parameters && cells.cells.iter().all(|cell| !cell.parameterised));
        let (storage, neutral_slots, since) = match old {
            Some(old) => (
                old.storage,
                old.neutral_slots,
                if runs.is_empty() || has_parameters != had_parameters { old.usage.since } else { call },
            ),
            None => (
                pages.allocate(
                    upload,
                    cells.slots + if grew { cells.slots / 4 + 16 } else { 0 },
                    demands.kind,
                )?,
                0,
                call,
            ),
        };
        let neutral_slots = if is_neutral { neutral_slots } else { 0 };
        let writer = Writer { batch, cells, pages, storage: &storage, has_parameters, neutral_slots };
        for run in runs.into_iter().filter(|run| !run.is_empty()) {
            // A piece that is submitted goes ahead of the frame's encoder, which may be moving an older copy's slots.
            match is_new && upload.may_submit && run.len() > 4 * SUBMITTED_SLOTS {
                true => writer.submit(upload, run),
                false => writer.record(upload, run),
            }
        }
        let (neutral_slots, usage) = (if is_neutral { cells.slots } else { 0 }, Usage { since, last: call });
        copies.push(Copy {
            lineage,
            cells: cells.clone(),
            storage: storage.clone(),
            has_parameters,
            neutral_slots,
            usage,
        });
        Ok(storage)
    }

    /// What the CPU culler needs instead of a copy on the GPU.
    pub fn spheres(&mut self, call: u64, batch: &Batch, centre: Vec3) -> Arc<Spheres> {
        let key = (batch.lineage().address(), centre.to_array().map(f32::to_bits));
        let new = || KeptSpheres {
            lineage: batch.lineage(),
            spheres: Arc::new(Spheres::new(batch, centre)),
            last_used: call,
        };
        let kept = self.spheres.entry(key).or_insert_with(new);
        if !Arc::ptr_eq(&kept.spheres.cells, &batch.cells()) {
            Arc::make_mut(&mut kept.spheres).update(batch, centre);
        }
        kept.last_used = call;
        kept.spheres.clone()
    }

    /// Marks whatever a thing holds as used in `call`.
    pub fn mark_held(&mut self, call: u64) {
        for copy in self.copies.values_mut().flatten().filter(|copy| Arc::strong_count(&copy.storage) > 1) {
            copy.usage.last = call;
        }
        for kept in self.spheres.values_mut().filter(|kept| Arc::strong_count(&kept.spheres) > 1) {
            kept.last_used = call;
        }
    }

    pub fn sweep(&mut self, oldest: u64) {
        self.copies.retain(|_, copies| {
            copies.retain(|copy| copy.lineage.is_alive() && copy.usage.last >= oldest);
            !copies.is_empty()
        });
        self.spheres.retain(|_, kept| kept.lineage.is_alive() && kept.last_used >= oldest);
    }
}

struct Writer<'a> {
    batch: &'a Batch,
    cells: &'a Cells,
    pages: &'a Pages,
    storage: &'a Storage,
    has_parameters: bool,
    neutral_slots: usize,
}

impl Writer<'_> {
    fn submit(&self, upload: &mut Upload<'_>, run: Range<usize>) {
        for start in run.clone().step_by(SUBMITTED_SLOTS) {
            let mut encoder = upload.context.device.create_command_encoder(&Default::default());
            // Staging that the frame's own encoder uses must stay open until that is finished.
            let set_aside = upload.context.staging.set_aside();
            std::mem::swap(upload.encoder, &mut encoder);
            self.record(upload, start..run.end.min(start + SUBMITTED_SLOTS));
            std::mem::swap(upload.encoder, &mut encoder);
            upload.context.staging.finish(&encoder, &upload.context.clock);
            upload.context.staging.resume(set_aside);
            upload.context.queue.submit([encoder.finish()]);
            _ = upload.context.device.poll(wgpu::PollType::wait_indefinitely());
        }
    }

    fn record(&self, upload: &mut Upload<'_>, run: Range<usize>) {
        let (contents, staging) = (self.batch.snapshot(), &mut upload.context.staging);
        for Stretch { page, first_in_page, slots } in self.storage.stretches(run) {
            let (Some([records, extras]), cells) = (self.pages.buffers(page), self.cells) else { continue };
            let id = |index: usize| cells.id_at(slots.start + index);
            let instance = |index: usize| contents.get(id(index));
            let parameters = |i| instance(i).map_or(InstanceParameters::NEUTRAL, |i| i.parameters);
            let extras_of = |i| instance(i).map_or_else(Extras::zeroed, Extras::from);
            let mut columns = vec![Column::new(records, |i| Record::new(instance(i), id(i) as u32))];
            if self.storage.is_rich() {
                columns.push(Column::new(extras, extras_of));
            } else if self.has_parameters && slots.end > self.neutral_slots {
                columns.push(Column::new(extras, parameters));
            }
            staging.write_columns(
                upload.encoder,
                &columns,
                first_in_page as usize..first_in_page as usize + slots.len(),
            );
            upload.bytes += (slots.len() * columns.iter().map(Column::element_bytes).sum::<usize>()) as u64;
        }
    }
}
