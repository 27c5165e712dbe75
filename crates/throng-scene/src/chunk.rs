//! How a batch stores its instances: in chunks that clones share until one is edited.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_model::Revision;

use crate::Instance;
use crate::cell::{Cell, SMALLEST_CELL};

/// Instances in a chunk. An edit copies one chunk, and a dynamic batch uploads it whole (40 KiB).
pub(crate) const CHUNK: usize = 512;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub instances: Vec<Instance>,
    pub removed: [u64; CHUNK / 64],
    #[serde(skip, default = "Revision::fresh")]
    pub revision: Revision,
    /// Its smallest cells, if they were fitted as it was written, while it was still in the cache.
    #[serde(skip)]
    pub fitted: Option<[Cell; CHUNK / SMALLEST_CELL]>,
}

impl Chunk {
    pub fn new(instances: Vec<Instance>) -> Self {
        Self { instances, removed: [0; CHUNK / 64], revision: Revision::fresh(), fitted: None }
    }

    pub fn fit(&mut self) {
        let slots = |cell| cell * SMALLEST_CELL..(cell + 1) * SMALLEST_CELL;
        self.fitted = Some(std::array::from_fn(|cell| Cell::round(slots(cell).filter_map(|i| self.get(i)))));
    }

    pub fn edit(chunk: &mut Arc<Self>) -> &mut Self {
        let chunk = Arc::make_mut(chunk);
        (chunk.revision, chunk.fitted) = (Revision::fresh(), None);
        chunk
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&Instance> {
        self.instances.get(index).filter(|_| self.removed[index / 64] >> (index % 64) & 1 == 0)
    }

    pub fn iter_mut(&mut self, first: usize) -> impl Iterator<Item = (usize, &mut Instance)> {
        let removed = self.removed;
        let live = move |(index, _): &(usize, _)| removed[index / 64] >> (index % 64) & 1 == 0;
        self.instances.iter_mut().enumerate().filter(live).map(move |(index, i)| (first + index, i))
    }
}

/// A batch's instances at one moment.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    #[serde(with = "throng_model::sharing")]
    pub(crate) chunks: Arc<Vec<Arc<Chunk>>>,
}

impl Snapshot {
    /// The instance with this ID.
    #[inline]
    pub fn get(&self, id: usize) -> Option<&Instance> {
        self.chunks.get(id / CHUNK)?.get(id % CHUNK)
    }

    /// Whether neither has been edited since one was cloned from the other.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.chunks, &other.chunks)
    }

    /// The IDs, in order, whose instance is not the one in `then`.
    pub fn changed_since<'a>(&'a self, then: &'a Self) -> impl Iterator<Item = usize> + 'a {
        self.chunks.iter().enumerate().flat_map(|(c, chunk)| {
            let old = then.chunks.get(c);
            let count =
                if old.is_some_and(|old| Arc::ptr_eq(old, chunk)) { 0 } else { chunk.instances.len() };
            (0..count)
                .filter(move |&i| !Instance::same(old.and_then(|old| old.get(i)), chunk.get(i)))
                .map(move |i| c * CHUNK + i)
        })
    }

    /// One past the highest ID given out.
    pub fn slots(&self) -> usize {
        self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * CHUNK + last.instances.len())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Packing {
    /// Sorted into spatial cells; edits are found instance by instance.
    Sorted,
    /// In the order given, so that ties in depth depend on the scene alone; edits as for `Sorted`.
    Ordered,
    /// In the order given; edited chunks are repacked whole.
    Dynamic,
}
