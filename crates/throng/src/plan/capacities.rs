//! How long the frame's lists are.
//!
//! The bounds that cells give are far too loose to allocate: any instance of a wide cell might be the nearest. So a list
//! is as long as recent frames have needed. One that fills all the same costs time, and loses nothing.

use super::drafts::Load;
use crate::layout::describe::Shared;
use crate::layout::work::{BLOCK, Pose};

const LEAST_ENTRIES: u64 = 1 << 20;
const LEAST_TRIANGLES: u64 = 1 << 22;
const LEAST_JOINTS: u64 = 1 << 19;
/// A sieved triangle has 25 bits for its entry.
const MOST_ENTRIES: u64 = 1 << 25;
const MOST_TRIANGLES: u64 = 1 << 28;

/// What a recent frame put in its lists.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub entries: u32,
    pub triangles: u32,
    pub joints: u32,
}

/// Words that each buffer's binding has room for, after what it must hold.
pub struct Room {
    pub list: u64,
    pub work: u64,
    pub counts: u64,
}

#[derive(Debug, PartialEq)]
pub struct Capacities {
    pub entries: u32,
    pub triangles: u32,
    /// Whether the demand is more than the device can hold.
    pub is_short: bool,
}

/// Room for the frame's poses.
#[derive(Default)]
pub struct PoseRoom {
    pub joints: u32,
    /// In the table of poses: 0, or a power of two.
    pub slots: u32,
    pub is_short: bool,
}

impl PoseRoom {
    /// A joint is twelve words of the list. They take at most half of a binding of `words`, and the table a quarter.
    pub fn new(load: Load, recalls: bool, demand: Demand, words: u64) -> Self {
        if load.figures == 0 {
            return Self::default();
        }
        let (bound, demand, most) = (load.joints << u32::from(recalls), u64::from(demand.joints), words / 24);
        let joints = LEAST_JOINTS.max(demand + demand / 2).min(bound).min(most);
        let poses = joints / (load.joints / load.figures).max(1);
        let slots = (4 * poses + 64).min(words / 4 / u64::from(Pose::WORDS)).max(1);
        Self { joints: joints as u32, slots: 1 << slots.ilog2(), is_short: demand.min(bound) > most }
    }
}

impl Capacities {
    /// `sieved` is the load of the rounds that the hardware draws, if there are any.
    pub fn new(load: Load, sieved: Option<Load>, demand: Demand, room: &Room) -> Self {
        let [entries, triangles] = [demand.entries, demand.triangles].map(u64::from);
        // An entry is four words, its task two, and its triangles' bits four, which may take half of what is left.
        let sieve_room = if sieved.is_some() { room.counts / 8 } else { u64::MAX };
        let most = (room.list / 4).min(room.work / 2).min(sieve_room).min(MOST_ENTRIES) / u64::from(BLOCK)
            * u64::from(BLOCK);
        let wanted =
            LEAST_ENTRIES.max(entries + entries / 2).max(load.likely_entries + load.likely_entries / 4);
        let capacity = wanted.min(load.entries).next_multiple_of(BLOCK.into()).min(most);
        let mut capacities =
            Self { entries: capacity as u32, triangles: 0, is_short: entries.min(load.entries) > most };
        if let Some(load) = sieved {
            let most = room
                .counts
                .saturating_sub(4 * capacity + capacity / u64::from(BLOCK) + 1)
                .min(MOST_TRIANGLES);
            let wanted =
                LEAST_TRIANGLES.max(triangles + triangles / 2).max(load.likely_entries.saturating_mul(8));
            capacities.triangles = wanted.min(load.triangles).min(most) as u32;
            capacities.is_short |= triangles.min(load.triangles) > most;
        }
        capacities
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_follow_demand_within_the_bound_and_the_device() {
        let load = Load { entries: 1 << 24, triangles: 1 << 31, likely_entries: 1000, ..Load::default() };
        let ample = Room { list: 1 << 29, work: 1 << 29, counts: 1 << 29 };
        let entries =
            |load, entries, room| Capacities::new(load, None, Demand { entries, ..Demand::default() }, room);
        assert_eq!(entries(load, 0, &ample).entries, 1 << 20);
        assert_eq!(entries(load, 1 << 21, &ample).entries, 3 << 20);
        assert_eq!(
            entries(Load { entries: 300, ..load }, 1 << 21, &ample),
            Capacities { entries: 384, triangles: 0, is_short: false }
        );
        let small = Room { list: 4096, ..ample };
        assert_eq!(entries(load, 2000, &small), Capacities { entries: 1024, triangles: 0, is_short: true });
    }
}
