//! Values that are derived once, and then given again.

use std::sync::{Mutex, OnceLock, PoisonError};

const MOST_KEPT: usize = 1024;

/// For work that uses every core. It is done outside the cell, since a thread that waits on it may be handed another job
/// that asks for the same value.
pub(crate) fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let made = make();
        cell.get_or_init(|| made)
    })
}

/// A clone is empty, since its owner is only cloned to be edited.
pub(crate) struct Memo<K, V>(Mutex<Vec<(K, V)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K, V> Clone for Memo<K, V> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<K: PartialEq, V: Clone> Memo<K, V> {
    /// `make` must not ask this memo.
    pub fn get(&self, key: K, make: impl FnOnce(&K) -> V) -> V {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = kept.iter().find(|known| known.0 == key) {
            return known.clone();
        }
        if kept.len() == MOST_KEPT {
            kept.remove(0);
        }
        let value = make(&key);
        kept.push((key, value.clone()));
        value
    }
}
