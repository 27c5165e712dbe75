//! The handle by which a host tells its views apart.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// One of a host's views, from frame to frame: a player's half of the screen, a mirror, or a shadow map.
///
/// It owns the view's depth pyramid, its last camera and what that saw, and its temporal history. Those are freed when the
/// last clone is dropped, or after 120 frames without it. Give it to [`Target::view`](crate::Target::view) or
/// [`Outputs::view`](crate::Outputs::view).
#[derive(Clone, Debug, Default)]
pub struct ViewHandle(Arc<AtomicU64>);

impl ViewHandle {
    /// A view that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the next frame start afresh, with no history and no motion. Call it when the camera jumps.
    pub fn cut(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    /// How often it has been cut, for as long as it lives. No other handle has this address while the result exists.
    pub(crate) fn cuts(&self) -> Weak<AtomicU64> {
        Arc::downgrade(&self.0)
    }
}

impl PartialEq for ViewHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A frame's place among those of its view that may pass their depth on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// It is culled against the frame before.
    Later,
    /// It is drawn as a new view's first frame is.
    First,
    /// The same, and no frame will be culled against it.
    Only,
}
