//! Divides the `work` and `counts` buffers among a frame's rounds and lists.

use super::capacities::{Capacities, PoseRoom, Room};
use super::drafts::Load;
use super::needs::{Needs, mark_words, screen_tile_words};
use super::rounds::{MOST_WORKGROUPS, Order, Round, Sizes, TRANSPARENT};
use super::setups::Setups;
use super::writer::Writer;
use crate::layout::describe::Shared;
use crate::layout::uniforms::Lists;
use crate::layout::work::{self as words, BLOCK, Entry, Pose, Queue, ROUND_SIEVED, Task, Totals};

/// A workgroup's last stride over the entries must not wrap.
const MOST_NUMBERED: u64 = (u32::MAX - MOST_WORKGROUPS) as u64;

#[derive(Default)]
pub struct Work {
    /// The start of `work`, which the CPU writes.
    pub words: Vec<u32>,
    pub work_words: u64,
    pub list_words: u64,
    pub counts_words: u64,
    /// The start of `counts`, which must be zero.
    pub cleared_words: u64,
    pub lists: Lists,
    /// For each order: its early round and its late one, if it has them.
    pub rounds: Vec<Vec<Round>>,
    pub is_short: bool,
}

impl Work {
    /// `None` if what the views see is more than the device can bind.
    pub fn new(mut orders: Vec<Order>, sizes: &Sizes<'_>, setups: &mut Setups<'_>) -> Option<Self> {
        let sum = |each: &dyn Fn(&Order) -> u64| orders.iter().map(each).sum::<u64>();
        let sections = sum(&|order| order.round_count() * order.draft.sections.len() as u64);
        let first_written = sections * u64::from(words::Section::WORDS);
        let first_judged = first_written + sum(&Order::written_words);
        let tasks = first_judged + sum(&Order::judged_words);
        let marks = u64::from(Totals::WORDS) + sections * u64::from(Queue::WORDS);
        let screen_tiles = marks + if sizes.marks_receivers { mark_words(sizes.shadow_size) } else { 0 };
        // All before this is copied to the board, whose pixels must start where a binding can.
        let first_kinds = (screen_tiles + screen_tile_words(sizes.screen)).next_multiple_of(64);
        let (most, load) = (
            (sizes.abilities.largest_binding / 4).min(1 << 31),
            orders.iter().map(Order::load).sum::<Load>(),
        );
        let palettes = PoseRoom::new(load, sizes.recalls, sizes.demand, most);
        let pose_slots = first_kinds + sizes.things as u64;
        let block_counts = pose_slots + u64::from(palettes.slots * Pose::WORDS);
        let has_layers = orders[TRANSPARENT].round_count() > 0;
        let needs = Needs { size: sizes.screen, shadow_size: sizes.shadow_size, has_layers };
        if sizes.has_board && first_kinds + needs.pixel_bytes() / 4 > most {
            return None;
        }

        // An entry of a frame with figures has two words of `work` for its palettes, beside its task's two.
        let room = Room {
            list: most - 12 * u64::from(palettes.joints) - sizes.queue_words(),
            work: most.checked_sub(tasks + u64::from(palettes.joints))? >> u32::from(palettes.slots > 0),
            counts: most.checked_sub(block_counts + 1)?,
        };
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
        let first_palette = tasks + u64::from(capacities.entries * Task::WORDS);
        let joint_orders =
            first_palette + if palettes.slots > 0 { 2 * u64::from(capacities.entries) } else { 0 };
        let lists = Lists {
            palettes: first_palette as u32,
            joint_orders: joint_orders as u32,
            joint_capacity: palettes.joints,
            pose_slots: pose_slots as u32,
            pose_mask: palettes.slots.saturating_sub(1),
            capacity: capacities.entries,
            tasks: tasks as u32,
            marks: marks as u32,
            screen_tiles: screen_tiles as u32,
            block_counts: block_counts as u32,
            sieve_bits: sieve_bits as u32,
            triangles: triangles as u32,
            triangle_capacity: capacities.triangles,
            tile_capacity: if queues_tiles { sizes.tile_capacity() } else { 0 },
            // Only the camera's entries are stored with a depth, and they come first, transparent ones last.
            // So a prepass has the same mask.
            entry_mask: (1
                << (u64::BITS
                    - orders[..=TRANSPARENT]
                        .iter()
                        .map(|it| it.load().entries)
                        .sum::<u64>()
                        .leading_zeros())
                .saturating_sub(25 - u32::from(sizes.has_board))
                .max(2))
                - 1,
            board: first_kinds as u32,
        };
        Some(Self {
            words: writer.words,
            work_words: joint_orders + u64::from(palettes.joints),
            list_words: u64::from(capacities.entries * Entry::WORDS)
                + 12 * u64::from(palettes.joints)
                + if queues_tiles { sizes.queue_words() } else { 0 },
            counts_words: triangles + u64::from(capacities.triangles),
            cleared_words: block_counts,
            lists,
            rounds,
            is_short: capacities.is_short || palettes.is_short,
        })
    }
}
