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
    /// The entry for `key`, made if it is missing, and marked as used in `call`.
    pub fn try_get<E>(
        &mut self,
        key: K,
        call: u64,
        make: impl FnOnce(&K) -> Result<V, E>,
    ) -> Result<&mut V, E> {
        let entry = match self.0.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let value = make(entry.key())?;
                entry.insert((value, call))
            }
        };
        entry.1 = call;
        Ok(&mut entry.0)
    }

    pub fn get(&mut self, key: K, call: u64, make: impl FnOnce(&K) -> V) -> &mut V {
        let Ok(value) = self.try_get(key, call, |key| Ok::<_, std::convert::Infallible>(make(key)));
        value
    }

    pub fn contains(&self, key: &K) -> bool {
        self.0.contains_key(key)
    }

    /// Drops what was last used before call `oldest`, and returns its keys.
    pub fn sweep(&mut self, oldest: u64) -> Vec<K> {
        self.0.extract_if(|_, entry| entry.1 < oldest).map(|(key, _)| key).collect()
    }
}

impl<K: Hash + Eq, V> Cache<K, Arc<V>> {
    /// Marks whatever is held elsewhere as used in `call`.
    pub fn mark_held(&mut self, call: u64) {
        self.0.values_mut().filter(|entry| Arc::strong_count(&entry.0) > 1).for_each(|entry| entry.1 = call);
    }
}
