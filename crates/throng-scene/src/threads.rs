//! Brief work on all cores.

use std::sync::{Mutex, PoisonError};

/// Calls `work` with each of `items` and its index, in shares of `each`.
///
/// A parallel iterator wakes its threads in a chain while the caller sleeps, which takes longer than a frame's pass over a
/// batch. Here the caller wakes them all, and works too.
pub fn in_shares<T: Send>(items: &mut [T], each: usize, work: impl Fn(usize, &mut T) + Sync) {
    let helpers = items.len().div_ceil(each).min(rayon::current_num_threads()).saturating_sub(1);
    let shares = Mutex::new((0..).step_by(each).zip(items.chunks_mut(each)));
    let next = || shares.lock().unwrap_or_else(PoisonError::into_inner).next();
    let take_turns = || {
        for (first, share) in std::iter::from_fn(next) {
            (first..).zip(share).for_each(|(index, item)| work(index, item));
        }
    };
    if helpers == 0 {
        return take_turns();
    }
    rayon::in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| take_turns()));
        take_turns();
    });
}
