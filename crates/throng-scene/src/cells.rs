//! A batch cut into cells: runs of slots with bounds that do not depend on the model.
//!
//! A static batch is split at medians rather than on a grid, so cells stay full and tight whatever
//! the density, and their number (hence the CPU's work each frame) is bounded. Edits keep an
//! instance in its slot and grow its cell; once many have piled up, the batch is sorted afresh.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use glam::Vec3A;
use rayon::prelude::*;
use throng_model::Revision;

use crate::cell::{Cell, SMALLEST_CELL};
use crate::chunk::{CHUNK, Chunk, Packing, Snapshot};
use crate::positions::Positions;
use crate::record::drawable;

/// Cells grow by powers of two to keep their number under this, up to `LARGEST_CELL`.
const MOST_CELLS: usize = 1024;
const LARGEST_CELL: usize = 65_536;
/// Sorting a batch takes about as long as reading it this many times.
const READS_IN_A_SORT: usize = 16;

#[derive(Default)]
struct Order {
    ids: Vec<u32>,
    slots: Vec<u32>,
}

/// How to tell what changed since these cells were made.
enum Seen {
    /// A static batch's contents, to compare instance by instance.
    Contents(Snapshot),
    /// A dynamic batch's chunk stamps. Holding its chunks would make every rewrite copy them.
    Stamps(Vec<Revision>),
}

/// The slots that differ between two [`Cells`] of one lineage.
pub enum Changes {
    /// These runs of slots, in order.
    Slots(Vec<Range<usize>>),
    /// The order itself differs.
    Everything,
}

/// A batch's instances in slots, and its slots in cells.
pub struct Cells {
    /// Cell `c` holds the slots from `c × cell_size`.
    pub cells: Vec<Cell>,
    /// Slots in each cell but the last: a power of two, at least 256.
    pub cell_size: usize,
    /// Slots in all, empty ones included.
    pub slots: usize,
    /// Unique to this value.
    pub revision: Revision,
    /// Slots past its end hold the instance whose ID is the slot's number.
    order: Arc<Order>,
    seen: Seen,
    edits_since_sorting: usize,
    /// Slots that searches have read.
    searched: AtomicUsize,
    sorted: OnceLock<Box<Self>>,
    /// Gathered by the first search, and then kept up with edits.
    positions: OnceLock<Positions>,
}

impl Cells {
    pub(crate) fn new(contents: &Snapshot, packing: Packing, last: Option<&Self>) -> Self {
        last.and_then(|last| last.edited(contents, packing))
            .unwrap_or_else(|| Self::afresh(contents, packing))
    }

    pub(crate) fn describes(&self, contents: &Snapshot) -> bool {
        match &self.seen {
            Seen::Contents(seen) => seen.is(contents),
            Seen::Stamps(seen) => seen.iter().copied().eq(contents.chunks.iter().map(|c| c.revision)),
        }
    }

    /// The ID of the instance in a slot.
    #[inline]
    pub fn id_at(&self, slot: usize) -> usize {
        self.order.ids.get(slot).map_or(slot, |&id| id as usize)
    }

    /// The slots of one cell.
    pub fn slots_of(&self, cell: usize) -> Range<usize> {
        cell * self.cell_size..self.slots.min((cell + 1) * self.cell_size)
    }

    /// The slots whose contents differ from `earlier`'s. Slots that no longer exist are left out.
    pub fn changes_since(&self, earlier: &Self) -> Changes {
        if !Arc::ptr_eq(&self.order, &earlier.order) && self.order.ids.len() + earlier.order.ids.len() > 0 {
            return Changes::Everything;
        }
        let mut runs: Vec<Range<usize>> = match (&self.seen, &earlier.seen) {
            (Seen::Contents(now), Seen::Contents(then)) => {
                let edited = now.changed_since(then).filter(|&id| id < earlier.slots.min(self.slots));
                let slots = edited.map(|id| self.slot_of(id));
                slots.map(|slot| slot..slot + 1).chain(std::iter::once(earlier.slots..self.slots)).collect()
            }
            (Seen::Stamps(now), Seen::Stamps(then)) => (0..now.len())
                .filter(|&c| then.get(c) != Some(&now[c]))
                .map(|c| c * CHUNK..self.slots.min((c + 1) * CHUNK))
                .collect(),
            _ => return Changes::Everything,
        };
        runs.retain(|run| !run.is_empty());
        runs.sort_unstable_by_key(|run| run.start);
        // A copy command costs more than a few records sent again.
        runs.dedup_by(|next, run| {
            let close = next.start <= run.end + 8;
            if close {
                run.end = next.end;
            }
            close
        });
        Changes::Slots(runs)
    }

    pub(crate) fn count_search(&self, slots: usize) {
        self.searched.fetch_add(slots, Relaxed);
    }

    /// These cells; or, if they are not in order and searching them has cost as much as sorting would, sorted ones.
    pub(crate) fn for_searching(&self, contents: &Snapshot) -> &Self {
        if !self.order.ids.is_empty() || self.searched.load(Relaxed) <= READS_IN_A_SORT * self.slots {
            return self;
        }
        // Made outside the cell: a thread waiting on the sort may be handed another search.
        self.sorted.get().unwrap_or_else(|| {
            let sorted = Self { seen: Seen::Stamps(Vec::new()), ..Self::afresh(contents, Packing::Sorted) };
            self.sorted.get_or_init(|| sorted.into())
        })
    }

    /// `None` if the slots are in the order of memory, where the instances themselves are as quick to read.
    pub(crate) fn positions(&self, contents: &Snapshot) -> Option<&Positions> {
        let instances = (0..self.slots).filter_map(|id| Some((self.slot_of(id), contents.get(id)?)));
        let gather = || Positions::new(self.slots, instances);
        (!self.order.ids.is_empty()).then(|| self.positions.get_or_init(gather))
    }

    fn slot_of(&self, id: usize) -> usize {
        self.order.slots.get(id).map_or(id, |&slot| slot as usize)
    }

    fn seen(contents: &Snapshot, packing: Packing) -> Seen {
        match packing {
            Packing::Dynamic => Seen::Stamps(contents.chunks.iter().map(|c| c.revision).collect()),
            _ => Seen::Contents(contents.clone()),
        }
    }

    fn afresh(contents: &Snapshot, packing: Packing) -> Self {
        let slots = contents.slots();
        let cell_size = cell_size(slots);
        let sorted = packing == Packing::Sorted && slots > cell_size;
        let order = if sorted { spatial_order(contents, cell_size) } else { Order::default() };
        let mut made = Self {
            cells: Vec::new(),
            cell_size,
            slots,
            revision: Revision::fresh(),
            order: Arc::new(order),
            seen: Self::seen(contents, packing),
            edits_since_sorting: 0,
            searched: AtomicUsize::new(0),
            sorted: OnceLock::new(),
            positions: OnceLock::new(),
        };
        if packing == Packing::Dynamic {
            made.cells = made.refit(&Vec::from_iter(0..slots.div_ceil(cell_size)), contents);
            return made;
        }
        // Walking the instances in memory order and jumping between cells misses the cache far less.
        let chunks = &contents.chunks;
        let share = chunks.len().div_ceil(rayon::current_num_threads()).max(8);
        let empty = || vec![Cell::EMPTY; slots.div_ceil(cell_size)];
        let fit = |(part, chunks): (usize, &[Arc<Chunk>])| {
            let mut cells = empty();
            for (chunk, first) in chunks.iter().zip((part * share * CHUNK..).step_by(CHUNK)) {
                for (id, instance) in (0..CHUNK).filter_map(|i| Some((first + i, chunk.get(i)?))) {
                    cells[made.slot_of(id) >> cell_size.ilog2()].add(instance);
                }
            }
            cells
        };
        let join = |a: Vec<Cell>, b| a.into_iter().zip(b).map(|(a, b)| a.union(b)).collect();
        made.cells = chunks.par_chunks(share).enumerate().map(fit).reduce_with(join).unwrap_or_default();
        made
    }

    fn fit(&self, cell: usize, contents: &Snapshot) -> Cell {
        Cell::round(self.slots_of(cell).filter_map(|slot| contents.get(self.id_at(slot))))
    }

    /// Fits cells of a dynamic batch. Waking other threads is only worth it for those not fitted already.
    fn refit(&self, cells: &[usize], contents: &Snapshot) -> Vec<Cell> {
        let known = |&cell: &usize| {
            self.slots_of(cell).step_by(SMALLEST_CELL).try_fold(Cell::EMPTY, |all, slot| {
                Some(all.union(contents.chunks[slot / CHUNK].fitted.as_ref()?[slot % CHUNK / SMALLEST_CELL]))
            })
        };
        cells.iter().map(known).collect::<Option<_>>().unwrap_or_else(|| {
            cells.par_iter().with_min_len(16).map(|&cell| self.fit(cell, contents)).collect()
        })
    }

    /// These cells brought up to date, unless starting afresh is better.
    fn edited(&self, now: &Snapshot, packing: Packing) -> Option<Self> {
        let slots = now.slots();
        if slots < self.slots || cell_size(slots) != self.cell_size {
            return None;
        }
        let mut next = Self {
            cells: self.cells.clone(),
            slots,
            revision: Revision::fresh(),
            order: self.order.clone(),
            seen: Self::seen(now, packing),
            searched: AtomicUsize::new(0),
            sorted: OnceLock::new(),
            positions: self.positions.clone(),
            ..*self
        };
        next.cells.resize(slots.div_ceil(self.cell_size), Cell::EMPTY);
        let Seen::Contents(then) = &self.seen else {
            let Changes::Slots(runs) = next.changes_since(self) else { return None };
            let size = self.cell_size;
            let mut stale: Vec<_> = runs.iter().flat_map(|r| r.start / size..r.end.div_ceil(size)).collect();
            stale.dedup();
            let fitted = next.refit(&stale, now);
            stale.into_iter().zip(fitted).for_each(|(cell, fitted)| next.cells[cell] = fitted);
            return Some(next);
        };
        for id in now.changed_since(then) {
            next.edits_since_sorting += 1;
            if next.edits_since_sorting > slots / 8 + SMALLEST_CELL {
                return None;
            }
            let cell = &mut next.cells[self.slot_of(id) / self.cell_size];
            if let Some(old) = then.get(id) {
                *cell.counter(old, drawable(old).is_some()) -= 1;
            }
            if let Some(new) = now.get(id) {
                cell.add(new);
            }
            if let Some(positions) = next.positions.get_mut() {
                positions.set(self.slot_of(id), now.get(id));
            }
        }
        // Small batches are refitted, so that their bounds and flags shrink again.
        if slots <= SMALLEST_CELL {
            next.cells = (0..next.cells.len()).map(|cell| next.fit(cell, now)).collect();
        }
        Some(next)
    }
}

fn cell_size(slots: usize) -> usize {
    slots.div_ceil(MOST_CELLS).next_power_of_two().clamp(SMALLEST_CELL, LARGEST_CELL)
}

fn spatial_order(contents: &Snapshot, cell_size: usize) -> Order {
    let position = |id| contents.get(id).map(|i| i.position).filter(|p| p.is_finite());
    let origin = (0..contents.slots()).find_map(position).unwrap_or_default();
    let point = |id| (position(id).map_or([0.0; 3], |p| (p - origin).as_vec3().to_array()), id as u32);
    let mut points: Vec<([f32; 3], u32)> = (0..contents.slots()).into_par_iter().map(point).collect();
    split(&mut points, cell_size);
    let ids: Vec<u32> = points.iter().map(|point| point.1).collect();
    drop(points);
    let mut slots = vec![0; ids.len()];
    ids.iter().enumerate().for_each(|(slot, &id)| slots[id as usize] = slot as u32);
    Order { ids, slots }
}

fn split(points: &mut [([f32; 3], u32)], cell_size: usize) {
    if points.len() <= cell_size {
        return points.sort_unstable_by_key(|point| point.1);
    }
    let sample = points.iter().step_by(points.len().div_ceil(512)).map(|point| Vec3A::from(point.0));
    let (min, max) = sample.fold((Vec3A::MAX, Vec3A::MIN), |(min, max), p| (min.min(p), max.max(p)));
    let axis = (max - min).max_position();
    let middle = points.len().div_ceil(cell_size) / 2 * cell_size;
    points.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
    let (low, high) = points.split_at_mut(middle);
    rayon::join(|| split(low, cell_size), || split(high, cell_size));
}
