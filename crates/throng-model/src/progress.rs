//! How far a long piece of work has come.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// How far the building of levels has come. Give a clone to the work, and read this one from any thread.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counts>);

struct Listener(AssertUnwindSafe<Box<dyn Fn(f32) + Send + Sync>>);

impl std::fmt::Debug for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Listener")
    }
}

#[derive(Debug, Default)]
struct Counts {
    listener: Option<Listener>,
    done: AtomicU64,
    total: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Counts {
    fn share(&self) -> Option<f32> {
        let (done, total) = (self.done.load(Relaxed), self.total.load(Relaxed));
        (total > 0).then(|| (done as f64 / total as f64).min(1.0) as f32)
    }
}

impl Progress {
    /// Nothing has begun.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same, but the work calls `listener` with the [`share`](Self::share) as it goes: for when no other thread can watch.
    pub fn calling(listener: impl Fn(f32) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Counts {
            listener: Some(Listener(AssertUnwindSafe(Box::new(listener)))),
            ..Counts::default()
        }))
    }

    /// The share that is done of the work begun so far, from 0 to 1. `None` until there is some.
    pub fn share(&self) -> Option<f32> {
        self.0.share()
    }

    /// Asks the work to stop. Models whose levels are not yet built are left with none. The one in hand is finished first,
    /// or only its present level if it has a hierarchy.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    /// Whether this, or any clone of it, has been [cancelled](Self::cancel).
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Relaxed)
    }

    pub(crate) fn begin(&self, units: u64) -> Task<'_> {
        self.0.total.fetch_add(units, Relaxed);
        let task = Task { counts: &self.0, left: units.into() };
        task.advance(0);
        task
    }
}

/// One model's part in the progress. It is all done once it is dropped.
pub(crate) struct Task<'a> {
    counts: &'a Counts,
    left: AtomicU64,
}

impl Task<'_> {
    pub fn is_cancelled(&self) -> bool {
        self.counts.is_cancelled.load(Relaxed)
    }

    pub fn advance(&self, units: u64) {
        let (Ok(left) | Err(left)) =
            self.left.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(units)));
        self.counts.done.fetch_add(units.min(left), Relaxed);
        if let Some((Listener(AssertUnwindSafe(listener)), share)) =
            self.counts.listener.as_ref().zip(self.counts.share())
        {
            listener(share);
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.advance(u64::MAX);
    }
}
