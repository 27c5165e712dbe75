//! Counts calls, and the frames that they fall into. A frame may have any number of views, each with its own call.

use std::collections::VecDeque;

/// Frames that unused GPU memory is kept for, so that alternating scenes do not thrash.
pub const KEEP_FRAMES: usize = 120;

#[derive(Default)]
pub struct Clock {
    /// The number of the call being recorded, from 1.
    pub call: u64,
    /// The first call of this frame, then of each recent one.
    starts: VecDeque<u64>,
}

impl Clock {
    pub fn tick(&mut self, starts_frame: bool) {
        self.call += 1;
        if starts_frame {
            self.starts.truncate(KEEP_FRAMES + 1);
            self.starts.push_front(self.call);
        }
    }

    /// The first call of the frame that is `frames` before this one, at most `KEEP_FRAMES + 1`. 0 if there was none.
    pub fn ago(&self, frames: usize) -> u64 {
        self.starts.get(frames).copied().unwrap_or(0)
    }

    /// What was last used before this call can be freed.
    pub fn oldest_kept(&self) -> u64 {
        self.ago(KEEP_FRAMES)
    }
}
