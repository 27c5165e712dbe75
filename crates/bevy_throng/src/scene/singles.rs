//! Entities that are one copy each, gathered into batches so that those that do not change cost nothing.

use std::collections::{BTreeMap, BTreeSet};

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng::{Batch, Instance, Key, Playback};

use super::look::{Look, name_of};
use crate::convert;
use crate::model::ThrongModel;

/// A batch with no more places than this is not worth closing up.
const FEW: usize = 1024;

pub struct Group {
    /// For the log.
    name: String,
    pub key: Key,
    pub look: Look,
    pub batch: Batch,
    /// By ID.
    pub entities: Vec<Entity>,
}

#[derive(Default)]
pub struct Singles {
    pub groups: BTreeMap<u64, Group>,
    by_model: HashMap<AssetId<ThrongModel>, Vec<u64>>,
    /// Each one's group and ID.
    members: EntityHashMap<(u64, usize)>,
    /// They are taken out last, since an ID that is handed out again in the same frame would read as a move.
    leavers: Vec<(u64, usize)>,
    last_group: u64,
}

impl Singles {
    pub fn set(
        &mut self,
        entity: Entity,
        model: &Handle<ThrongModel>,
        mut look: Look,
        transform: &GlobalTransform,
    ) {
        // An instance has its own colour and clip, so those do not part it from others.
        let style = &mut look.style;
        let playback = std::mem::replace(&mut style.playback, Playback::NONE);
        let instance: Instance =
            convert::instance(transform).colour(convert::rgb(style.colour)).play(playback);
        style.colour = LinearRgba::WHITE.with_alpha(style.colour.alpha()).into();
        if let Some(&(group, id)) = self.members.get(&entity)
            && let Some(group) = self.groups.get_mut(&group).filter(|group| group.look == look)
            && let Some(known) = group.batch.get_mut(id)
        {
            *known = instance;
            return;
        }
        self.remove(entity);
        let alike = self.by_model.entry(look.model).or_default();
        let number =
            alike.iter().copied().find(|number| self.groups[number].look == look).unwrap_or_else(|| {
                self.last_group += 1;
                *alike.push_mut(self.last_group)
            });
        let group = self.groups.entry(number).or_insert_with(|| {
            let name = format!("{} on entity {entity} and its like", name_of(model));
            Group {
                key: format!("{name} ({number})").into(),
                name,
                look,
                batch: Batch::of_objects(),
                entities: Vec::new(),
            }
        });
        let id = group.batch.push(instance);
        group.entities.resize(group.entities.len().max(id + 1), entity);
        group.entities[id] = entity;
        self.members.insert(entity, (number, id));
    }

    /// Returns whether it was one of them. It goes at the next `settle`.
    pub fn remove(&mut self, entity: Entity) -> bool {
        self.members.remove(&entity).map(|place| self.leavers.push(place)).is_some()
    }

    pub fn settle(&mut self) {
        let mut thinned = BTreeSet::new();
        for (number, id) in self.leavers.drain(..) {
            let Some(group) = self.groups.get_mut(&number) else { continue };
            group.batch.remove(id);
            thinned.extend((group.entities.len() > FEW.max(4 * group.batch.len())).then_some(number));
            if group.batch.is_empty() {
                let model = group.look.model;
                self.groups.remove(&number);
                let alike = self.by_model.entry(model).or_default();
                alike.retain(|&other| other != number);
                if alike.is_empty() {
                    self.by_model.remove(&model);
                }
            }
        }
        thinned.into_iter().for_each(|number| self.close_up(number));
    }

    /// A batch keeps the places of those that have left. This one gets a new key, or its new IDs would read as moves.
    fn close_up(&mut self, number: u64) {
        let Some(group) = self.groups.get_mut(&number) else { return };
        let sparse = std::mem::replace(&mut group.batch, Batch::of_objects());
        group.batch.extend(sparse.iter().map(|(_, instance)| *instance));
        group.entities = sparse.iter().map(|(id, _)| group.entities[id]).collect();
        self.members.extend(group.entities.iter().enumerate().map(|(id, &entity)| (entity, (number, id))));
        self.last_group += 1;
        group.key = format!("{} ({})", group.name, self.last_group).into();
    }
}
