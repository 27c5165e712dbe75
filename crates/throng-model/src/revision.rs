use std::sync::atomic::{AtomicU64, Ordering};

/// A stamp that is unique in the process: equal stamps mean equal content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[doc(hidden)]
pub struct Revision(u64);

impl Revision {
    /// A stamp later than every one before it.
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
