//! Cells, and where their instances are kept.

use std::ops::Range;
use std::sync::Arc;

use throng_scene::Batch;
use throng_scene::internal::{CellBounds, Spheres};

use super::storage::Storage;

/// A cell, whatever its source.
pub struct Cell {
    pub bounds: CellBounds,
    pub slots: Range<usize>,
    pub live: u32,
}

/// A scatter's tile, grown by the CPU twin.
pub struct GrownTile {
    pub batch: Batch,
    pub identities: Vec<u32>,
    pub spheres: Spheres,
}

#[derive(Default)]
pub enum Stored {
    #[default]
    Nowhere,
    Gpu(Arc<Storage>),
    /// What the CPU culler needs of a batch.
    Spheres(Arc<Spheres>),
    /// One for each cell.
    Tiles(Vec<Arc<GrownTile>>),
}

/// The calls over which something's contents have been as they are.
#[derive(Clone, Copy)]
pub struct Usage {
    pub since: u64,
    pub last: u64,
}

impl Usage {
    pub fn starting(call: u64) -> Self {
        Self { since: call, last: call }
    }

    /// Whether one of the `pending` calls, still to be drawn, reads these contents.
    pub fn is_pinned(self, pending: &[u64]) -> bool {
        pending.iter().any(|call| (self.since..=self.last).contains(call))
    }
}
