//! Rounds of culling: what is ordered, and the dispatches and draws that carry it out.

use super::capacities::Demand;
use super::drafts::{Draft, DraftSection, Load};
use super::route::Abilities;
use super::setups::Setup;
use crate::layout::describe::Shared;
use crate::layout::work::{
    self as words, Handed, JOB_SLOTS, Lot, ROUND_LATE, ROUND_SIEVED, Span, Tally, Triangle,
};
use crate::shader::flags::Flags;

/// Enough to fill the largest GPUs several times over; each workgroup loops over its share.
pub const MOST_WORKGROUPS: u32 = 4096;
/// A late round seldom has much to do, and starting workgroups is then most of its cost.
const MOST_LATE_WORKGROUPS: u32 = 1024;
/// Turns that a workgroup of a sieved round may take on a software driver, where an idle workgroup costs as much as a
/// turn. Many more would reach Mesa's limit of 65,535 iterations for all of a shader's loops.
const SOFTWARE_TURNS: u64 = 32;

/// A queued tile, and its share of the handed triangles, which are half as many.
const QUEUE_WORDS: u64 = (Triangle::WORDS + Handed::WORDS / 2) as u64;

pub struct Dispatch {
    pub setup: Setup,
    pub vertex_page: u32,
    pub workgroups: [u32; 2],
}

/// The entries of a round that one pipeline draws.
pub struct Section {
    pub setup: Setup,
    /// The same, for drawing on the board a second time.
    pub naming: Option<Setup>,
    pub view: u32,
    /// The byte of `counts` where its indirect draw is.
    pub draw_at: u64,
    pub workgroups: u32,
    /// For its queued tiles; 0 if no triangle can be large enough.
    pub tile_workgroups: u32,
    pub hands_over: bool,
    /// 0 if it plays no clips.
    pub pose_workgroups: u32,
}

pub struct Round {
    /// For each page of instances.
    pub judges: Vec<Dispatch>,
    /// For each pair of pages.
    pub lists: Vec<Dispatch>,
    /// For the kernels that take every section at once.
    pub whole: Dispatch,
    pub sections: Vec<Section>,
}

/// The places of a frame's orders. The lamps' rounds follow them.
pub const CAMERA: usize = 0;
pub const TRANSPARENT: usize = 1;
pub const CASCADES: usize = 2;
pub const ADDITIVE: usize = 3;
pub const FIRST_LAMP: usize = 4;

/// A draft, and how it is to be drawn.
pub struct Order {
    pub draft: Draft,
    /// `ROUND_…`
    pub flags: u32,
    pub pass: Flags,
    pub has_late_round: bool,
    /// The offset of the frame that it sees.
    pub frame: u32,
}

/// What the sizes of the lists depend on, besides the drafts.
pub struct Sizes<'a> {
    pub abilities: &'a Abilities,
    pub demand: Demand,
    pub things: usize,
    /// Of the picture, if it is shaded in tiles.
    pub screen: [u32; 2],
    pub shadow_size: u32,
    pub marks_receivers: bool,
    /// Whether figures are also posed as they were in the view's last frame.
    pub recalls: bool,
    pub triangle_size: u32,
    /// Whether the compute rasteriser draws on a board, and keeps its queues at the end of the list.
    pub has_board: bool,
}

impl Order {
    pub fn round_count(&self) -> u64 {
        u64::from(!self.draft.spans.is_empty()) << u32::from(self.has_late_round)
    }

    /// Words that the CPU writes, its sections aside.
    pub fn written_words(&self) -> u64 {
        let [spans, lots] = [self.draft.spans.len(), self.draft.lots.len()].map(|count| count as u64);
        self.round_count() * u64::from(words::Round::WORDS)
            + spans * u64::from(Span::WORDS)
            + lots * u64::from(Lot::WORDS)
            + self.draft.spans.iter().map(|span| u64::from(span.count.div_ceil(JOB_SLOTS))).sum::<u64>()
    }

    /// Words of one round's tallies, with the one that ends them, and offsets.
    pub fn round_words(&self) -> u64 {
        let each = |section: &DraftSection| u64::from(section.jobs * Tally::WORDS) + section.instances;
        self.draft.sections.iter().map(each).sum::<u64>() + u64::from(Tally::WORDS)
    }

    pub fn judged_words(&self) -> u64 {
        self.round_count() * self.round_words()
            + self.draft.spans.iter().map(|span| u64::from(span.count)).sum::<u64>()
    }

    /// A late round may list an early instance again.
    pub fn load(&self) -> Load {
        let load = self.draft.load();
        Load { entries: load.entries.saturating_mul(self.round_count()), ..load }
    }
}

impl Sizes<'_> {
    pub fn tile_capacity(&self) -> u32 {
        let pixels =
            (u64::from(self.screen[0]) * u64::from(self.screen[1])).max(u64::from(self.shadow_size).pow(2));
        // In the list, palettes may take a half, and entries are left an eighth.
        let most = match self.has_board {
            true => self.abilities.largest_binding / 8 * 3 / (4 * QUEUE_WORDS),
            false => self.abilities.largest_binding / size_of::<Triangle>() as u64,
        };
        (pixels / 2).clamp(1 << 12, 1 << 20).min(most) as u32
    }

    /// Those that the queues take of the list.
    pub fn queue_words(&self) -> u64 {
        if self.has_board { u64::from(self.tile_capacity()) * QUEUE_WORDS } else { 0 }
    }

    pub fn workgroups(&self, round: &words::Round, wanted: u64) -> u32 {
        let most = if round.flags & ROUND_LATE == 0 { MOST_WORKGROUPS } else { MOST_LATE_WORKGROUPS };
        let shares_turns = self.abilities.is_software && round.flags & ROUND_SIEVED != 0;
        let wanted = wanted.div_ceil(if shares_turns { SOFTWARE_TURNS } else { 1 });
        wanted.clamp(1, most.min(self.abilities.most_workgroups).into()) as u32
    }
}
