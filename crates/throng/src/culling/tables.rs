//! Lays out the work of `cull.wgsl`: lanes, jobs, bins and draw commands.
//!
//! The CPU has already culled cells, so it knows an upper bound on each lane's survivors. Every
//! buffer and dispatch is sized from that: nothing is read back, and nothing can overflow.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use throng_scene::internal::{CellInView, MAX_STEPS, PLANTS_PER_TILE, Source, split_position};

use crate::assets::vertices::Patch;
use crate::instances::Stored;
use crate::instances::pool::Page;
use crate::plan::{Item, Plan, Seen, Sight};
use crate::shading::flags::Flags;

pub type Row = [u32; 4];
pub const JOB_SLOTS: usize = 256;
/// With no earlier pyramid, an instance is an occluder if its radius is this share of the view's height.
const LOOMING: f32 = 0.1;
/// Large meshes are culled piecemeal only where there are at most this many of them.
const MOST_PATCHED_INSTANCES: u64 = 8;

fn floats(row: impl Into<Vec4>) -> Row {
    row.into().to_array().map(f32::to_bits)
}

/// The bits to flip in a slot's place in its cell to go from near to far, so that the depth test rejects
/// more. Only a scatter's tile has such an order: its slots are rows along X, in order of Z.
fn near_to_far(item: &Item<'_>, cell: &CellInView, sight: &Sight) -> u32 {
    if !matches!(item.group.source, Source::Scatter(_)) {
        return 0;
    }
    let parallel = sight.values.to_viewer;
    let (to_viewer, side) =
        (if parallel == Vec3::ZERO { -cell.centre } else { parallel }, PLANTS_PER_TILE.isqrt());
    (side - 1) * (u32::from(to_viewer.x > 0.0) + side * u32::from(to_viewer.z > 0.0))
}

/// How occlusion is culled this frame.
#[derive(Clone, Copy, PartialEq)]
pub enum Occlusion {
    Off,
    /// Against the host's depth, once.
    Host,
    TwoPhase,
}

/// One item's instances in one page, seen from one view.
pub struct Lane<'a> {
    pub sight: usize,
    pub item: &'a Item<'a>,
    pub seen: &'a Seen,
    /// Its index in `Tables::pages`.
    pub page: usize,
    row: u32,
    first_bin: u32,
    first_step: usize,
    steps: usize,
    /// The most survivors that each step and handedness can have.
    pub capacity: [[u32; 2]; MAX_STEPS],
    pub has_late_phase: bool,
    /// The least distance, and the least distance over scale, of any instance; and the greatest scale.
    pub extremes: [f32; 3],
}

/// A step and handedness that may have survivors.
#[derive(Clone, Copy)]
pub struct LaneBin {
    pub step: usize,
    pub level: u8,
    pub mirrored: bool,
    pub capacity: u32,
    /// Its bin in each phase.
    pub bins: [u32; 2],
}

impl Lane<'_> {
    pub fn late_bins(&self) -> u32 {
        if self.has_late_phase { 2 * self.steps as u32 } else { 0 }
    }

    pub fn bins(&self) -> impl Iterator<Item = LaneBin> {
        (0..2 * self.steps).filter_map(|index| {
            let (step, early) = (self.first_step + index / 2, self.first_bin + index as u32);
            let (level, capacity) = (self.seen.rule.levels[step], self.capacity[step][index % 2]);
            (capacity > 0).then_some(LaneBin {
                step,
                level,
                mirrored: index % 2 == 1,
                capacity,
                bins: [early, early + self.late_bins()],
            })
        })
    }

    /// Whether parts of a large mesh are worth culling one by one.
    pub fn is_few_and_rigid(&self) -> bool {
        self.item.is_rigid()
            && !self.item.flags.intersects(Flags::WIND | Flags::BILLBOARD)
            && self.item.instances() <= MOST_PATCHED_INSTANCES
    }
}

/// The work that one bind group serves.
pub struct PageWork {
    pub page: Arc<Page>,
    /// Those with a late phase, then the rest.
    pub jobs: [Vec<Row>; 2],
    pub scans: [Vec<Row>; 2],
    /// Four rows each, for each phase.
    pub commands: [Vec<Row>; 2],
    pub survivors: u64,
    /// Words of per-job counts. They follow the verdicts in the scratch buffer.
    pub counts: u64,
}

impl PageWork {
    pub fn verdicts(&self) -> u64 {
        (JOB_SLOTS * (self.jobs[0].len() + self.jobs[1].len())) as u64
    }
}

#[derive(Default)]
pub struct Tables<'a> {
    pub rows: Vec<Row>,
    pub lanes: Vec<Lane<'a>>,
    pub pages: Vec<PageWork>,
    pub bins: u32,
    pub commands: u32,
    open_pages: HashMap<*const Page, usize>,
}

/// A lane's jobs, before it is known where they go.
struct Draft {
    /// The first slot (under the bits that its threads flip), the count, and the cell's row.
    jobs: Vec<[u32; 3]>,
    capacity: [[u32; 2]; MAX_STEPS],
    survivors: u64,
    extremes: [f32; 3],
}

impl<'a> Tables<'a> {
    pub fn new(plan: &'a Plan<'a>, occlusion: Occlusion, largest_binding: u64) -> Self {
        // Row 0 stands for "no cell".
        let mut tables = Self { rows: vec![[0; 4]], ..Self::default() };
        for (index, sight) in plan.sights.iter().enumerate() {
            let view_row = tables.add_view(sight);
            for seen in &sight.seen {
                let item = &plan.items[seen.item];
                let occlusion = if index == 0 && !item.flags.contains(Flags::ADDITIVE) {
                    occlusion
                } else {
                    Occlusion::Off
                };
                for (page, draft) in tables.drafts(item, seen, sight, occlusion) {
                    let words = [draft.survivors, (draft.jobs.len() * (JOB_SLOTS + 2 * MAX_STEPS)) as u64];
                    let page = tables.page_with_room(page, words, largest_binding / 4);
                    tables.add_lane((index, sight, view_row), item, seen, page, draft, occlusion);
                }
            }
        }
        for lane in &tables.lanes {
            tables.rows[lane.row as usize + 5][1] += tables.pages[lane.page].verdicts() as u32;
        }
        tables
    }

    fn add_view(&mut self, sight: &Sight) -> u32 {
        let ((tile, offset), planes, row) =
            (split_position(sight.view.position), sight.view.frustum.planes(), self.rows.len());
        self.rows.extend([tile.as_uvec3().extend(planes.len() as u32).to_array(), floats((offset, 0.0))]);
        self.rows.extend(planes.iter().copied().map(floats));
        row as u32
    }

    fn drafts(
        &mut self,
        item: &'a Item<'a>,
        seen: &Seen,
        sight: &Sight,
        occlusion: Occlusion,
    ) -> Vec<(&'a Arc<Page>, Draft)> {
        let Stored::Gpu(storage) = &item.stored else { return Vec::new() };
        let empty = || Draft {
            jobs: Vec::new(),
            capacity: Default::default(),
            survivors: 0,
            extremes: [f32::MAX, f32::MAX, 0.0],
        };
        let mut drafts: Vec<_> = storage.segments.iter().map(|segment| (&segment.page, empty())).collect();
        for (cell, in_view) in seen.cells.iter().map(|(index, in_view)| (&item.cells[*index], in_view)) {
            let mut cell_row = 0;
            if occlusion != Occlusion::Off && cell.live > 8 {
                cell_row = self.rows.len() as u32;
                // An impostor's card may stand a little outside its sphere.
                let margin = if item.may_use_impostor {
                    0.2 * seen.rule.sphere.radius * cell.bounds.scales[1]
                } else {
                    0.0
                };
                self.rows.extend([floats((in_view.centre, 0.0)), floats((in_view.half + margin, 0.0))]);
            }
            for (segment, first, slots) in storage.pieces(cell.slots.clone()) {
                let (draft, count) = (&mut drafts[segment].1, slots.len() as u32);
                let flips = if count == PLANTS_PER_TILE { near_to_far(item, in_view, sight) } else { 0 };
                draft.jobs.extend((0..count).step_by(JOB_SLOTS).map(|start| {
                    let start = start ^ (flips & !0xff);
                    [(first + start) | flips << 24, (count - start).min(JOB_SLOTS as u32), cell_row]
                }));
                for capacity in &mut draft.capacity[in_view.steps[0]..=in_view.steps[1]] {
                    *capacity = [0, 1].map(|side| capacity[side] + count * u32::from(cell.handed[side]));
                }
                draft.survivors += u64::from(count)
                    << u32::from(in_view.steps[0] != in_view.steps[1] && seen.rule.starts != seen.rule.ends);
                let ([distance, measure, scale], largest) = (draft.extremes, cell.bounds.scales[1]);
                draft.extremes = [
                    distance.min(in_view.distance),
                    measure.min(in_view.distance / largest),
                    scale.max(largest),
                ];
            }
        }
        drafts.retain(|(_, draft)| !draft.jobs.is_empty());
        drafts
    }

    /// A page gets more than one bind group only if its survivors or scratch would not fit in one.
    fn page_with_room(&mut self, page: &Arc<Page>, [survivors, scratch]: [u64; 2], most_words: u64) -> usize {
        let has_room = |work: &PageWork| {
            work.survivors + survivors <= most_words && work.verdicts() + work.counts + scratch <= most_words
        };
        if let Some(&index) =
            self.open_pages.get(&Arc::as_ptr(page)).filter(|&&index| has_room(&self.pages[index]))
        {
            return index;
        }
        let (jobs, scans, commands) = Default::default();
        self.pages.push(PageWork { page: page.clone(), jobs, scans, commands, survivors: 0, counts: 0 });
        self.open_pages.insert(Arc::as_ptr(page), self.pages.len() - 1);
        self.pages.len() - 1
    }

    fn add_lane(
        &mut self,
        (index, sight, view_row): (usize, &Sight, u32),
        item: &'a Item<'a>,
        seen: &'a Seen,
        page: usize,
        draft: Draft,
        occlusion: Occlusion,
    ) {
        let (Draft { jobs, capacity, survivors, extremes }, rule) = (draft, &seen.rule);
        let first_step = capacity.iter().position(|&sides| sides != [0; 2]).unwrap_or(0);
        let last_step = capacity.iter().rposition(|&sides| sides != [0; 2]).unwrap_or(0);
        let (steps, has_late_phase, row) =
            (last_step - first_step + 1, occlusion == Occlusion::TwoPhase, self.rows.len() as u32);
        let (work, list) = (&mut self.pages[page], usize::from(!has_late_phase));
        let (centre, half) = item.bounding_box(rule.sphere);
        let margin = if item.may_use_impostor { 0.1 * rule.sphere.radius } else { 0.0 };
        // Without a late phase nothing may be put off for being small.
        let looming = if has_late_phase {
            LOOMING * sight.view.size[1] as f32 / sight.view.pixels_per_metre
        } else {
            0.0
        };
        let flags = u32::from(occlusion != Occlusion::Off) | u32::from(item.faded) << 1;
        self.rows.extend([
            floats((rule.sphere.centre, rule.sphere.radius)),
            floats((centre, rule.padding)),
            floats((half + margin, rule.range)),
            [rule.distances[0].to_bits(), rule.distances[1].to_bits(), rule.kept_below, flags],
            [first_step as u32, last_step as u32, self.bins, work.survivors as u32],
            [jobs.len() as u32, work.counts as u32, view_row, looming.to_bits()],
        ]);
        self.rows.extend(
            (first_step + 1..=last_step).map(|step| floats([rule.starts[step], rule.ends[step], 0.0, 0.0])),
        );
        work.survivors += survivors;
        work.counts += (2 * steps * jobs.len()) as u64;
        work.scans[list].extend((0..2 * steps as u32).map(|bin| [row, bin, 0, 0]));
        work.jobs[list].extend(
            (0..)
                .zip(jobs)
                .map(|(number, [first, count, cell]): (u32, _)| [first, count | number << 9, row, cell]),
        );
        let lane = Lane {
            sight: index,
            item,
            seen,
            page,
            row,
            first_bin: self.bins,
            first_step,
            steps,
            capacity,
            has_late_phase,
            extremes,
        };
        self.bins += 2 * steps as u32 + lane.late_bins();
        self.lanes.push(lane);
    }

    /// Adds an indirect draw, and returns its number. For a patch, `early` is the early phase's draw of it
    /// if this is its second look.
    pub fn command(
        &mut self,
        lane: usize,
        phase: usize,
        bin: u32,
        indices: [u32; 2],
        patch: Option<&Patch>,
        early: Option<u32>,
    ) -> u32 {
        let kind = u32::from(patch.is_some()) + u32::from(early.is_some());
        let [centre, half] = patch
            .map_or([Vec3::ZERO; 2], |patch| [patch.centre, patch.half])
            .map(|vector| floats((vector, 0.0)));
        let Lane { row, page, .. } = self.lanes[lane];
        self.pages[page].commands[phase].extend([
            [self.commands, row, bin, kind],
            [indices[0], indices[1], early.unwrap_or(0), 0],
            centre,
            half,
        ]);
        self.commands += 1;
        self.commands - 1
    }
}
