//! Building the levels of a scene's models, once it is known where they stand.

use std::collections::{BTreeMap, HashMap};

use glam::DAffine3;
use rayon::prelude::*;
use throng_model::{LevelOptions, Model, Progress, Revision};
use throng_scene::internal::Role;
use throng_scene::{Key, Placement, Scene};

/// The first rows of a table show whether it lays tiles.
const ROWS_TRIED: usize = 4;
/// A file's nodes are in no such order.
const NODES_TRIED: usize = 32;

/// A model, and all that the scene does with it.
struct Usage {
    model: Model,
    keys: Vec<Key>,
    copies: Vec<DAffine3>,
    /// What the file says. If one thing locks the model's borders, all that use it do.
    lock_borders: Option<bool>,
}

/// `lock_borders` holds the things that say whether to. Those that do not are locked if they meet as tiles.
/// Land knows that already, and is too large to search.
pub(super) fn build(
    scene: &mut Scene,
    lock_borders: &HashMap<Key, bool>,
    is_land: impl Fn(&Key) -> bool,
    progress: &Progress,
) {
    let mut usages: BTreeMap<Revision, Usage> = BTreeMap::new();
    for placed in scene.placed() {
        let unused = || Usage {
            model: placed.model.clone(),
            keys: Vec::new(),
            copies: Vec::new(),
            lock_borders: None,
        };
        let usage = usages.entry(placed.model.revision()).or_insert_with(unused);
        usage.keys.push(placed.key.clone());
        usage.lock_borders = usage.lock_borders.max(lock_borders.get(&placed.key).copied());
        let origin = placed.model.origin();
        match &placed.placement {
            _ if is_land(&placed.key) => {}
            Placement::One(instance) => usage.copies.push(instance.moved_to(origin).transform()),
            Placement::Batch(batch) => usage.copies.extend(
                batch
                    .iter()
                    .take(if batch.role() == Role::Parts { NODES_TRIED } else { ROWS_TRIED })
                    .map(|(_, row)| row.moved_to(origin).transform()),
            ),
            _ => {}
        }
    }
    let mut usages: Vec<Usage> = usages.into_values().collect();
    let placed: Vec<(&Model, &[DAffine3])> =
        usages.iter().map(|usage| (usage.model.about_own_origin(), &usage.copies[..])).collect();
    let tiles = Model::meet_at_borders(&placed);
    usages.par_iter_mut().zip(tiles).with_max_len(1).for_each(|(usage, is_tile)| {
        let options = LevelOptions::default().lock_borders(usage.lock_borders.unwrap_or(is_tile));
        usage.model.build_levels_reporting(options, progress);
    });
    for Usage { model, keys, .. } in &usages {
        keys.iter()
            .for_each(|key| scene.get_mut(key).into_iter().for_each(|placed| placed.model = model.clone()));
    }
}
