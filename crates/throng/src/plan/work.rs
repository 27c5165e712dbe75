//! Gives drafts their places in the `work` and `counts` buffers, and lists the dispatches and draws that follow.

use bytemuck::Pod;

use super::capacities::{Capacities, Demand, Room};
use super::drafts::{Draft, DraftSection, Load};
use super::route::{Abilities, LARGEST_TRIANGLE};
use super::setups::{Setup, Setups};
use crate::layout::describe::Shared;
use crate::layout::tables::SLOT_BITS;
use crate::layout::uniforms::{CASCADES, Call, Lists};
use crate::layout::work::{
    self as words, BLOCK, JOB_SLOTS, Lot, MARK_LEVELS, Queue, ROUND_LATE, ROUND_SIEVED, SCREEN_TILE_HEIGHT,
    SCREEN_TILE_WIDTH, Span, Tally, Task, Totals, Triangle,
};
use crate::shader::flags::Flags;

/// Enough to fill the largest GPUs several times over; each workgroup loops over its share.
const MOST_WORKGROUPS: u32 = 4096;
/// A late round seldom has much to do, and starting workgroups is then most of its cost.
const MOST_LATE_WORKGROUPS: u32 = 1024;
/// A workgroup's last stride over the entries must not wrap.
const MOST_NUMBERED: u64 = (u32::MAX - MOST_WORKGROUPS) as u64;
/// Pixels across under which a triangle, and a card, is left to its own thread.
const NEVER_QUEUED: [f32; 2] = [16.0, 6.0];

pub struct Dispatch {
    pub setup: Setup,
    pub vertex_page: u32,
    pub workgroups: [u32; 2],
}

/// The entries of a round that one pipeline draws.
pub struct Section {
    pub setup: Setup,
    pub view: u32,
    /// The byte of `counts` where its indirect draw is.
    pub draw_at: u64,
    pub workgroups: u32,
    /// For its queued tiles; 0 if no triangle can be large enough.
    pub tile_workgroups: u32,
    pub hands_over: bool,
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

/// A draft, and how it is to be drawn.
pub struct Order {
    pub draft: Draft,
    /// `ROUND_…`
    pub flags: u32,
    pub pass: Flags,
    pub has_late_round: bool,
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
    pub triangle_size: u32,
}

#[derive(Default)]
pub struct Work {
    /// The start of `work`, which the CPU writes.
    pub words: Vec<u32>,
    pub work_words: u64,
    pub counts_words: u64,
    /// The start of `counts`, which must be zero.
    pub cleared_words: u64,
    pub lists: Lists,
    /// For each order: its early round and its late one, if it has them.
    pub rounds: Vec<Vec<Round>>,
    pub is_short: bool,
}

pub fn mark_words(shadow_size: u32) -> u64 {
    u64::from(CASCADES * MARK_LEVELS) * u64::from(shadow_size.div_ceil(8)).pow(2)
}

impl Order {
    fn round_count(&self) -> u64 {
        u64::from(!self.draft.spans.is_empty()) << u32::from(self.has_late_round)
    }

    /// Words that the CPU writes, its sections aside.
    fn written_words(&self) -> u64 {
        let [spans, lots] = [self.draft.spans.len(), self.draft.lots.len()].map(|count| count as u64);
        self.round_count() * u64::from(words::Round::WORDS)
            + spans * u64::from(Span::WORDS)
            + lots * u64::from(Lot::WORDS)
            + self.draft.spans.iter().map(|span| u64::from(span.count.div_ceil(JOB_SLOTS))).sum::<u64>()
    }

    /// Words of one round's tallies, with the one that ends them, and offsets.
    fn round_words(&self) -> u64 {
        let each = |section: &DraftSection| u64::from(section.jobs * Tally::WORDS) + section.instances;
        self.draft.sections.iter().map(each).sum::<u64>() + u64::from(Tally::WORDS)
    }

    fn judged_words(&self) -> u64 {
        self.round_count() * self.round_words()
            + self.draft.spans.iter().map(|span| u64::from(span.count)).sum::<u64>()
    }

    /// A late round may list an early instance again.
    fn load(&self) -> Load {
        let load = self.draft.load();
        Load { entries: load.entries.saturating_mul(self.round_count()), ..load }
    }
}

/// The next free word of each kind.
struct Writer<'a, 'b> {
    words: Vec<u32>,
    section: u32,
    written: u32,
    judged: u32,
    queue: u32,
    first_kinds: u32,
    sizes: &'a Sizes<'a>,
    setups: &'a mut Setups<'b>,
}

/// Where an order's parts went.
struct Placed {
    first_tally: u32,
    /// For each of its sections.
    tallies: Vec<u32>,
}

impl Work {
    /// `None` if what the views see is more than the device can bind.
    pub fn new(mut orders: Vec<Order>, sizes: &Sizes<'_>, setups: &mut Setups<'_>) -> Option<Self> {
        let sum = |each: &dyn Fn(&Order) -> u64| orders.iter().map(each).sum::<u64>();
        let sections = sum(&|order| order.round_count() * order.draft.sections.len() as u64);
        let first_written = sections * u64::from(words::Section::WORDS);
        let first_judged = first_written + sum(&Order::written_words);
        let tasks = first_judged + sum(&Order::judged_words);
        let first_kinds = u64::from(Totals::WORDS) + sections * u64::from(Queue::WORDS);
        let marks = first_kinds + sizes.things as u64;
        let screen_tiles = marks + if sizes.marks_receivers { mark_words(sizes.shadow_size) } else { 0 };
        let block_counts = screen_tiles
            + u64::from(
                sizes.screen[0].div_ceil(SCREEN_TILE_WIDTH) * sizes.screen[1].div_ceil(SCREEN_TILE_HEIGHT),
            );

        let (most, load) = (
            (sizes.abilities.largest_binding / 4).min(1 << 31),
            orders.iter().map(Order::load).sum::<Load>(),
        );
        let room =
            Room { list: most, work: most.checked_sub(tasks)?, counts: most.checked_sub(block_counts + 1)? };
        if load.entries > MOST_NUMBERED || orders.iter().any(|order| order.draft.is_unbindable) {
            return None;
        }
        let mut sieved = orders
            .iter()
            .filter(|order| order.flags & ROUND_SIEVED != 0 && order.round_count() > 0)
            .peekable();
        let sieved = sieved.peek().is_some().then(|| sieved.map(Order::load).sum());
        let capacities = Capacities::new(load, sieved, sizes.demand, &room);
        let sieved_entries = if sieved.is_some() { u64::from(capacities.entries) } else { 0 };
        let sieve_bits = block_counts + sieved_entries / u64::from(BLOCK) + 1;
        let triangles = sieve_bits + sieved_entries * u64::from(BLOCK / 32);

        let mut writer = Writer {
            words: vec![0; first_judged as usize],
            section: 0,
            written: first_written as u32,
            judged: first_judged as u32,
            queue: Totals::WORDS,
            first_kinds: first_kinds as u32,
            sizes,
            setups,
        };
        let rounds: Vec<_> = orders.iter_mut().map(|order| writer.rounds(order)).collect();
        let queues_tiles =
            rounds.iter().flatten().flat_map(|round| &round.sections).any(|it| it.tile_workgroups > 0);
        let lists = Lists {
            capacity: capacities.entries,
            tasks: tasks as u32,
            marks: marks as u32,
            screen_tiles: screen_tiles as u32,
            block_counts: block_counts as u32,
            sieve_bits: sieve_bits as u32,
            triangles: triangles as u32,
            triangle_capacity: capacities.triangles,
            tile_capacity: if queues_tiles { sizes.tile_capacity() } else { 0 },
            entry_mask: (1 << (u64::BITS - load.entries.leading_zeros()).saturating_sub(25).max(2)) - 1,
            ..Lists::default()
        };
        Some(Self {
            words: writer.words,
            work_words: tasks + u64::from(capacities.entries * Task::WORDS),
            counts_words: triangles + u64::from(capacities.triangles),
            cleared_words: screen_tiles,
            lists,
            rounds,
            is_short: capacities.is_short,
        })
    }
}

impl Sizes<'_> {
    fn tile_capacity(&self) -> u32 {
        let pixels =
            (u64::from(self.screen[0]) * u64::from(self.screen[1])).max(u64::from(self.shadow_size).pow(2));
        (pixels / 2)
            .clamp(1 << 12, 1 << 20)
            .min(self.abilities.largest_binding / size_of::<Triangle>() as u64) as u32
    }

    fn workgroups(&self, round: &words::Round, wanted: u64) -> u32 {
        let most = if round.flags & ROUND_LATE == 0 { MOST_WORKGROUPS } else { MOST_LATE_WORKGROUPS };
        wanted.clamp(1, most.min(self.abilities.most_workgroups).into()) as u32
    }
}

impl Writer<'_, '_> {
    fn put<T: Pod>(&mut self, at: u32, value: &T) {
        self.words[at as usize..][..size_of::<T>() / 4]
            .copy_from_slice(bytemuck::cast_slice(std::slice::from_ref(value)));
    }

    fn rounds(&mut self, order: &mut Order) -> Vec<Round> {
        let (count, round_words) = (order.round_count() as u32, order.round_words() as u32);
        if count == 0 {
            return Vec::new();
        }
        let drawn = order.draft.order(self.setups.buckets);
        let placed = self.place_spans(&mut order.draft, &drawn, count * round_words);
        (0..count).map(|late| self.round(order, &placed, &drawn, late * round_words)).collect()
    }

    /// Writes a draft's spans and lots, with `words` set aside for its rounds' tallies and offsets.
    fn place_spans(&mut self, draft: &mut Draft, drawn: &[usize], words: u32) -> Placed {
        let (first_tally, mut tallies, mut next) = (self.judged, vec![0; drawn.len()], self.judged);
        for &index in drawn {
            tallies[index] = next;
            next += draft.sections[index].jobs * Tally::WORDS;
        }
        let (mut next_tallies, mut first_offset) = (tallies.clone(), next + Tally::WORDS);
        let (first_span, first_lot) = (self.written, self.written + draft.spans.len() as u32 * Span::WORDS);
        self.judged += words;
        self.written = first_lot + draft.lots.len() as u32 * Lot::WORDS;
        if !draft.spans.is_sorted_by_key(|span| span.first_slot >> SLOT_BITS) {
            draft.spans.sort_by_key(|span| span.first_slot >> SLOT_BITS);
        }
        for (at, span) in (first_span..).step_by(Span::WORDS as usize).zip(&mut draft.spans) {
            let jobs = span.count.div_ceil(JOB_SLOTS);
            for number in span.first_lot..span.first_lot + span.lots {
                let (section, shares) = draft.lots[number as usize];
                let first_tally = next_tallies[section as usize];
                self.put(
                    first_lot + number * Lot::WORDS,
                    &Lot { span: at, shares, first_tally, first_offset },
                );
                next_tallies[section as usize] += jobs * Tally::WORDS;
                first_offset += span.count;
            }
            (span.first_job, span.first_verdict) = (self.written, self.judged);
            (span.first_lot, span.kinds) =
                (first_lot + span.first_lot * Lot::WORDS, self.first_kinds + span.kinds);
            self.put(at, span);
            self.words[self.written as usize..][..jobs as usize].fill(at);
            self.written += jobs;
            self.judged += span.count;
        }
        Placed { first_tally, tallies }
    }

    fn round(&mut self, order: &Order, placed: &Placed, drawn: &[usize], shift: u32) -> Round {
        let (draft, subject) = (&order.draft, self.written);
        self.written += words::Round::WORDS;
        let round = words::Round {
            flags: order.flags | ROUND_LATE * u32::from(shift > 0),
            first_section: self.section,
            sections: drawn.len() as u32,
            first_tally: placed.first_tally + shift,
            tallies: draft.sections.iter().map(|section| section.jobs).sum(),
            shift,
        };
        self.put(subject, &round);
        let section = |&index: &usize| {
            self.section(order, &draft.sections[index], &round, placed.tallies[index] + shift)
        };
        let sections = drawn.iter().map(section).collect();

        let (pass, call) =
            (order.pass & (Flags::CASTERS | Flags::MARKS), Call { subject, ..Call::default() });
        let mut dispatch = |call: Call, rows: u32| Dispatch {
            setup: self.setups.plain(&call, pass),
            vertex_page: call.vertex_page,
            workgroups: [call.workgroups, rows],
        };
        let judge = |spans: &[Span]| {
            let (first, last) = (spans[0].first_job, &spans[spans.len() - 1]);
            let count = last.first_job + last.count.div_ceil(JOB_SLOTS) - first;
            let rows = count.div_ceil(self.sizes.abilities.most_workgroups);
            dispatch(
                Call {
                    page: last.first_slot >> SLOT_BITS,
                    first,
                    count,
                    workgroups: count.div_ceil(rows),
                    ..call
                },
                rows,
            )
        };
        let judges = draft
            .spans
            .chunk_by(|a, b| a.first_slot >> SLOT_BITS == b.first_slot >> SLOT_BITS)
            .map(judge)
            .collect();
        let load = draft.load();
        let [blocks, tasks] = [load.entries, load.entries + load.triangles]
            .map(|count| self.sizes.workgroups(&round, count / u64::from(BLOCK)));
        let whole = dispatch(Call { workgroups: tasks, ..call }, 1);
        let buckets = self.setups.buckets;
        let mut pages: Vec<_> =
            draft.sections.iter().map(|it| (it.page, buckets.get(it.bucket).recipe.vertex_page)).collect();
        pages.sort_unstable();
        pages.dedup();
        let list = |(page, vertex_page)| Dispatch {
            setup: self.setups.plain(&Call { page, vertex_page, workgroups: blocks, ..call }, pass),
            vertex_page,
            workgroups: [blocks, 1],
        };
        Round { judges, lists: pages.into_iter().map(list).collect(), whole, sections }
    }

    fn section(
        &mut self,
        order: &Order,
        draft: &DraftSection,
        round: &words::Round,
        first_tally: u32,
    ) -> Section {
        let (DraftSection { bucket, page, view, load, pixels, .. }, recipe) =
            (*draft, &self.setups.buckets.get(draft.bucket).recipe);
        let (subject, queue) = (self.section, self.queue);
        (self.section, self.queue) = (subject + words::Section::WORDS, queue + Queue::WORDS);
        let (is_impostor, is_computed) =
            (recipe.flags.contains(Flags::IMPOSTOR), order.flags & ROUND_SIEVED == 0);
        let hands_over = is_computed && !is_impostor && pixels > self.sizes.triangle_size as f32;
        let tiles = load.triangles.saturating_mul((pixels.min(4096.0) as u64 / 64 + 1).pow(2));
        let queues_tiles = is_computed && (hands_over || pixels > NEVER_QUEUED[usize::from(is_impostor)]);
        let tile_workgroups = if queues_tiles {
            self.sizes.workgroups(round, tiles.div_ceil(u64::from(BLOCK / 32)))
        } else {
            0
        };
        let workgroups = self.sizes.workgroups(round, (load.entries + load.triangles).div_ceil(BLOCK.into()));
        let section = words::Section {
            first_tally,
            tallies: draft.jobs,
            flags: round.flags,
            shift: round.shift,
            queue,
            page,
            vertex_page: recipe.vertex_page,
            stride: if is_impostor { 1 } else { BLOCK },
            corners: (recipe.flags | order.pass).corners(),
            largest: if hands_over { self.sizes.triangle_size } else { LARGEST_TRIANGLE },
            queues_tiles: queues_tiles.into(),
            ..words::Section::default()
        };
        self.put(subject, &section);
        let call = Call { subject, page, view, first: queue, workgroups, tile_workgroups, ..Call::default() };
        let setup = match order.draft.sorting.is_lit {
            true => self.setups.lit(bucket, call, order.pass),
            false => self.setups.unlit(bucket, call, order.pass),
        };
        let draw_at = 4 * u64::from(queue) + std::mem::offset_of!(Queue, vertex_count) as u64;
        Section { setup, view, draw_at, workgroups, tile_workgroups, hands_over }
    }
}
