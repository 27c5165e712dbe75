//! A scene's list of placed things.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use throng_model::Revision;

use crate::placed::Placed;

/// Its memory goes to the thread's next list, because growing a new one every frame costs more than filling it.
#[derive(Debug)]
struct List(Vec<Placed>);

thread_local! {
    static SPARE: Cell<Vec<Placed>> = const { Cell::new(Vec::new()) };
}

impl List {
    fn new() -> Self {
        Self(SPARE.try_with(Cell::take).unwrap_or_default())
    }
}

impl Clone for List {
    fn clone(&self) -> Self {
        let mut list = Self::new();
        list.0.extend_from_slice(&self.0);
        list
    }
}

impl Drop for List {
    fn drop(&mut self) {
        // A list that has become mostly empty is let go.
        if !self.0.is_empty() && self.0.capacity() <= 4 * self.0.len() {
            self.0.clear();
            _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.0)));
        }
    }
}

#[derive(Debug)]
pub(crate) struct Entries {
    /// Empty while the list is shared. A list that is being filled is not, so that adding to it costs no atomics.
    own: List,
    shared: Option<Arc<List>>,
    /// Given when first asked for, and taken away by any edit.
    revision: OnceLock<Revision>,
}

impl Entries {
    pub fn new() -> Self {
        Self { own: List::new(), shared: None, revision: OnceLock::new() }
    }

    #[inline]
    pub fn all(&self) -> &[Placed] {
        &self.shared.as_deref().unwrap_or(&self.own).0
    }

    #[inline]
    pub fn edit(&mut self) -> &mut Vec<Placed> {
        if self.shared.is_some() || self.revision.get().is_some() {
            self.own_afresh();
        }
        &mut self.own.0
    }

    #[cold]
    fn own_afresh(&mut self) {
        self.revision = OnceLock::new();
        if let Some(shared) = self.shared.take() {
            self.own = Arc::unwrap_or_clone(shared);
        }
    }

    pub fn share(&mut self) {
        self.shared.get_or_insert_with(|| Arc::new(std::mem::replace(&mut self.own, List(Vec::new()))));
    }

    /// Lists with the same revision are equal.
    pub fn revision(&self) -> Revision {
        *self.revision.get_or_init(Revision::fresh)
    }
}

impl Clone for Entries {
    fn clone(&self) -> Self {
        let own = if self.shared.is_some() { List(Vec::new()) } else { self.own.clone() };
        Self { own, shared: self.shared.clone(), revision: self.revision().into() }
    }
}

impl Serialize for Entries {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.all().serialize(to)
    }
}

impl<'a> Deserialize<'a> for Entries {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        Ok(Self { own: List(Vec::deserialize(from)?), shared: None, revision: OnceLock::new() })
    }
}

impl PartialEq for Entries {
    fn eq(&self, other: &Self) -> bool {
        self.all() == other.all()
    }
}
