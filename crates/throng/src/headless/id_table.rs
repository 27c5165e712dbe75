//! The numbers that label pixels: an ID for each instance, and a class for each category.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_scene::internal::ids_of;
use throng_scene::{Key, Scene};

/// The IDs that one placed thing owns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IdRange {
    /// The thing.
    pub key: Key,
    /// The ID of its instance 0.
    pub first: u32,
    /// How many it owns. An object has one, and so has a whole scatter unless its copies have [their own](crate::Scatter::own_ids).
    pub count: u32,
    /// The number of its [category](crate::Placed::category()), from 1.
    pub class: u32,
}

impl IdRange {
    /// The IDs that each of a scene's things has in pictures, in the order placed.
    pub fn all(scene: &Scene) -> Vec<Self> {
        IdTable::of(scene).ranges
    }
}

/// A scene's IDs and classes.
pub(super) struct IdTable {
    /// One for each placed thing, in order.
    pub ranges: Vec<IdRange>,
    /// The category of each class, from class 1 on.
    pub categories: Vec<Key>,
    /// The first thing for which there are not enough IDs left.
    pub overflow: Option<Key>,
}

impl IdTable {
    /// Both count through the things in the order placed.
    pub fn of(scene: &Scene) -> Self {
        let mut table = Self { ranges: Vec::new(), categories: Vec::new(), overflow: None };
        let (mut classes, mut first) = (FxHashMap::default(), 1u32);
        for placed in scene.placed() {
            let category = placed.category.as_ref().unwrap_or(&placed.key);
            let class = *classes.entry(category).or_insert_with(|| {
                table.categories.push(category.clone());
                table.categories.len() as u32
            });
            let wanted = ids_of(placed, scene);
            let count = wanted.min(u32::MAX - first);
            if count < wanted {
                table.overflow.get_or_insert_with(|| placed.key.clone());
            }
            table.ranges.push(IdRange { key: placed.key.clone(), first, count, class });
            first += count;
        }
        table
    }
}
