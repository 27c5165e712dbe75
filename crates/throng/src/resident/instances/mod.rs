//! Instances on the GPU: batches uploaded as they change, scatters grown, users' buffers and sockets rewritten.

mod batches;
mod cells;
mod fill;
mod rewritten;
pub mod rings;
pub mod storage;

use std::sync::Arc;

use self::batches::Batches;
pub use self::batches::Demands;
use self::cells::Usage;
pub use self::cells::{Cell, Stored};
pub use self::fill::{Fills, Stock};
pub use self::rewritten::Holders;
use self::rings::Rings;
use self::storage::{Pages, Storage};
use crate::gpu::Context;

pub struct Instances {
    pub pages: Pages,
    pub batches: Batches,
    pub rings: Rings,
    pub fills: Fills,
    /// Room for what is written afresh every frame.
    rewritten: Vec<(Arc<Storage>, Usage)>,
}

impl Instances {
    pub fn new(context: &Context) -> Self {
        let (batches, rings, fills, rewritten) = Default::default();
        Self { pages: Pages::new(context), batches, rings, fills, rewritten }
    }

    /// Lets go of what was last used before frame `oldest`, and of what can never be drawn again.
    pub fn sweep(&mut self, oldest: u64) {
        self.batches.sweep(oldest);
        self.rings.sweep(oldest);
        self.rewritten.retain(|entry| entry.1.last >= oldest);
    }
}
