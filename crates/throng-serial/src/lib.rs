//! The names of rayon's that Throng uses, as plain loops. In a browser, Throng's crates take this for rayon.
//!
//! rayon runs there too, on one thread, but the code by which it divides work would add 7% to the download.

pub use std::iter;

/// 1.
pub fn current_num_threads() -> usize {
    1
}

/// Runs one, and then the other.
pub fn join<A, B>(first: impl FnOnce() -> A, second: impl FnOnce() -> B) -> (A, B) {
    (first(), second())
}

/// Work that is spawned in it is done at once.
pub struct Scope;

impl Scope {
    /// Does `work`.
    pub fn spawn(&self, work: impl FnOnce(&Self)) {
        work(self);
    }
}

/// Does `work`.
pub fn scope<T>(work: impl FnOnce(&Scope) -> T) -> T {
    work(&Scope)
}

pub use scope as in_place_scope;

/// Each method is the standard library's, under rayon's name.
#[allow(missing_docs)]
pub mod prelude {
    use std::slice;

    pub trait ParallelIterator: Iterator + Sized {
        fn with_min_len(self, _: usize) -> Self {
            self
        }

        fn with_max_len(self, _: usize) -> Self {
            self
        }

        fn flat_map_iter<U: IntoIterator>(
            self,
            each: impl FnMut(Self::Item) -> U,
        ) -> impl Iterator<Item = U::Item> {
            self.flat_map(each)
        }

        fn map_init<S, U>(
            self,
            start: impl Fn() -> S,
            each: impl Fn(&mut S, Self::Item) -> U,
        ) -> impl Iterator<Item = U> {
            let mut state = start();
            self.map(move |item| each(&mut state, item))
        }

        fn reduce_with(self, join: impl FnMut(Self::Item, Self::Item) -> Self::Item) -> Option<Self::Item> {
            self.reduce(join)
        }
    }

    impl<I: Iterator> ParallelIterator for I {}

    pub trait IntoParallelIterator: IntoIterator + Sized {
        fn into_par_iter(self) -> Self::IntoIter {
            self.into_iter()
        }
    }

    impl<I: IntoIterator> IntoParallelIterator for I {}

    pub trait ParallelExtend<T>: Extend<T> {
        fn par_extend(&mut self, items: impl IntoIterator<Item = T>) {
            self.extend(items);
        }
    }

    impl<T> ParallelExtend<T> for Vec<T> {}

    pub trait ParallelSlice<T>: AsRef<[T]> {
        fn par_iter(&self) -> slice::Iter<'_, T> {
            self.as_ref().iter()
        }

        fn par_chunks(&self, size: usize) -> slice::Chunks<'_, T> {
            self.as_ref().chunks(size)
        }

        fn par_chunks_exact(&self, size: usize) -> slice::ChunksExact<'_, T> {
            self.as_ref().chunks_exact(size)
        }

        fn par_chunk_by<F: FnMut(&T, &T) -> bool>(&self, together: F) -> slice::ChunkBy<'_, T, F> {
            self.as_ref().chunk_by(together)
        }
    }

    impl<T> ParallelSlice<T> for [T] {}

    pub trait ParallelSliceMut<T>: AsMut<[T]> {
        fn par_iter_mut(&mut self) -> slice::IterMut<'_, T> {
            self.as_mut().iter_mut()
        }

        fn par_chunks_mut(&mut self, size: usize) -> slice::ChunksMut<'_, T> {
            self.as_mut().chunks_mut(size)
        }

        fn par_sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
            self.as_mut().sort_by_key(key);
        }

        fn par_sort_unstable(&mut self)
        where
            T: Ord,
        {
            self.as_mut().sort_unstable();
        }
    }

    impl<T> ParallelSliceMut<T> for [T] {}
}
