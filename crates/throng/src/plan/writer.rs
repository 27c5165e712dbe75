//! Writes an order's spans, lots, sections and rounds into the start of `work`.

use bytemuck::Pod;

use super::drafts::{Draft, DraftSection};
use super::rounds::{Dispatch, Order, Round, Section, Sizes};
use super::route::LARGEST_TRIANGLE;
use super::setups::Setups;
use crate::layout::describe::Shared;
use crate::layout::tables::SLOT_BITS;
use crate::layout::uniforms::Call;
use crate::layout::work::{
    self as words, BLOCK, JOB_SLOTS, Lot, Queue, ROUND_LATE, ROUND_SIEVED, Span, Tally,
};
use crate::shader::flags::Flags;

/// Pixels across under which a triangle, and a card, is left to its own thread.
const NEVER_QUEUED: [f32; 2] = [16.0, 6.0];

/// The next free word of each kind.
pub struct Writer<'a, 'b> {
    pub words: Vec<u32>,
    pub section: u32,
    pub written: u32,
    pub judged: u32,
    pub queue: u32,
    pub first_kinds: u32,
    pub sizes: &'a Sizes<'a>,
    pub setups: &'a mut Setups<'b>,
}

/// Where an order's parts went.
struct Placed {
    first_tally: u32,
    /// For each of its sections.
    tallies: Vec<u32>,
}

impl Writer<'_, '_> {
    fn put<T: Pod>(&mut self, at: u32, value: &T) {
        self.words[at as usize..][..size_of::<T>() / 4]
            .copy_from_slice(bytemuck::cast_slice(std::slice::from_ref(value)));
    }

    pub fn rounds(&mut self, order: &mut Order) -> Vec<Round> {
        let (count, round_words) = (order.round_count() as u32, order.round_words() as u32);
        if count == 0 {
            return Vec::new();
        }
        self.setups.frame = order.frame;
        let drawn = order.draft.order(self.setups.buckets);
        let placed = self.place_spans(&mut order.draft, &drawn, count * round_words);
        let rounds = (0..count).map(|late| self.round(order, &placed, &drawn, late * round_words)).collect();
        self.setups.frame = 0;
        rounds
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
            flags: order.flags | (ROUND_LATE * u32::from(shift > 0)),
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

        let (pass, call) = (
            order.pass & (Flags::CASTERS | Flags::MARKS | Flags::OCCLUDER),
            Call { subject, ..Call::default() },
        );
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
        let posed = load.joints.max(load.entries).div_ceil(BLOCK.into());
        let count = if load.figures > 0 { self.sizes.workgroups(round, posed) } else { 0 };
        let call =
            Call { subject, page, view, first: queue, count, workgroups, tile_workgroups, ..Call::default() };
        let pass = order.pass - Flags::OCCLUDER;
        let setup = match order.draft.sorting.is_lit {
            true => self.setups.lit(bucket, call, pass),
            false => self.setups.unlit(bucket, call, pass),
        };
        let is_named = self.sizes.has_board && is_computed && !pass.contains(Flags::CASTERS);
        let naming = is_named.then(|| self.setups.unlit(bucket, Call { is_naming: 1, ..call }, pass));
        let draw_at = 4 * u64::from(queue) + std::mem::offset_of!(Queue, vertex_count) as u64;
        Section {
            setup,
            naming,
            view,
            draw_at,
            workgroups,
            tile_workgroups,
            hands_over,
            pose_workgroups: count,
        }
    }
}
