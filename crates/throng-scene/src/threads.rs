//! Work on all cores, shared out the same way every time.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Calls `work` with each of `items` and its index. A thread starts with the same share of them on every call, so what it
/// wrote in one pass over a batch is still in its core's cache for the next. A share has at least `fewest` items.
pub fn in_steady_shares<T: Send>(items: &mut [T], fewest: usize, work: impl Fn(usize, &mut T) + Sync) {
    let each = items.len().div_ceil(rayon::current_num_threads()).max(fewest);
    let shares: Vec<_> = items.chunks_mut(each).map(|share| Mutex::new(Some(share))).collect();
    (0..shares.len()).into_par_iter().with_max_len(1).for_each(|_| {
        let first = rayon::current_thread_index().unwrap_or(0);
        let take = |number: usize| {
            Some((number, shares[number].lock().unwrap_or_else(PoisonError::into_inner).take()?))
        };
        if let Some((number, share)) =
            (first..first + shares.len()).find_map(|turn| take(turn % shares.len()))
        {
            (number * each..).zip(share).for_each(|(index, item)| work(index, item));
        }
    });
}
