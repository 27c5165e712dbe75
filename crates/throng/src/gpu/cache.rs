//! A map whose entries are dropped when they have not been used for a while.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub struct Cache<K, V>(FxHashMap<K, (V, u64)>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Hash + Eq, V> Cache<K, V> {
    /// The entry for `key`, made if it is missing, and marked as used in `frame`.
    pub fn try_get<E>(
        &mut self,
        key: K,
        frame: u64,
        make: impl FnOnce(&K) -> Result<V, E>,
    ) -> Result<&mut V, E> {
        let entry = match self.0.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let value = make(entry.key())?;
                entry.insert((value, frame))
            }
        };
        entry.1 = frame;
        Ok(&mut entry.0)
    }

    pub fn get(&mut self, key: K, frame: u64, make: impl FnOnce(&K) -> V) -> &mut V {
        let Ok(value) = self.try_get(key, frame, |key| Ok::<_, std::convert::Infallible>(make(key)));
        value
    }

    pub fn contains(&self, key: &K) -> bool {
        self.0.contains_key(key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.0.values().map(|entry| &entry.0)
    }

    /// Drops what was last used before frame `oldest`, and says whether there was any.
    pub fn sweep(&mut self, oldest: u64) -> bool {
        self.0.extract_if(|_, entry| entry.1 < oldest).count() > 0
    }
}

impl<K: Hash + Eq, V> Cache<K, Arc<V>> {
    /// Marks whatever is held elsewhere as used in `frame`.
    pub fn mark_held(&mut self, frame: u64) {
        self.0.values_mut().filter(|entry| Arc::strong_count(&entry.0) > 1).for_each(|entry| entry.1 = frame);
    }
}
