//! Work that another thread has done ahead of the frame that needs it.

use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;

use super::errors::lock;

/// A shelf takes no more once it holds this many bytes.
const MOST_BYTES: usize = 256 << 20;

struct Item<V> {
    value: V,
    bytes: usize,
    /// What it was made from.
    source: Weak<dyn Send + Sync>,
}

/// Clones share their items.
pub struct Shelf<K, V>(Arc<Mutex<FxHashMap<K, Item<V>>>>);

impl<K, V> Default for Shelf<K, V> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<K, V> Clone for Shelf<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K: Hash + Eq, V> Shelf<K, V> {
    /// Makes an item, with its size in bytes, unless it is there already or there is no room.
    pub fn stock(&self, key: K, source: Weak<dyn Send + Sync>, make: impl FnOnce() -> (V, usize)) {
        let is_wanted = {
            let items = lock(&self.0);
            !items.contains_key(&key) && items.values().map(|item| item.bytes).sum::<usize>() < MOST_BYTES
        };
        if let Some((value, bytes)) = is_wanted.then(make) {
            lock(&self.0).insert(key, Item { value, bytes, source });
        }
    }

    pub fn take(&self, key: &K) -> Option<V> {
        lock(&self.0).remove(key).map(|item| item.value)
    }

    /// Drops the items whose sources are gone, and those that are `in_use` already.
    pub fn sweep(&self, in_use: impl Fn(&K) -> bool) {
        lock(&self.0).retain(|key, item| item.source.strong_count() > 0 && !in_use(key));
    }
}
