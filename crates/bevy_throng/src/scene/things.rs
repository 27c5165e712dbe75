//! What is known of the entities that Throng draws.

use std::collections::BTreeMap;

use bevy::prelude::*;
use throng::{Batch, Instance, Key};

use super::layers::LayerBits;
use super::look::Look;
use super::singles::Singles;
use crate::components::{ThrongScatter, ThrongSocket};

pub enum Copies {
    /// In the world's space.
    Batch(Batch),
    Scatter(Box<ThrongScatter>),
    /// With its place on the joint.
    Socket(Box<(ThrongSocket, Instance)>),
}

/// An entity that is many copies.
pub struct Many {
    pub key: Key,
    pub look: Look,
    pub is_visible: bool,
    pub copies: Copies,
}

/// What one entry of the scene stands for.
#[derive(Clone, Copy)]
pub enum Owner {
    Singles(u64),
    Many(Entity),
}

#[derive(Resource, Default)]
pub struct Things {
    pub(super) singles: Singles,
    pub(super) many: BTreeMap<Entity, Many>,
    pub(super) layers: LayerBits,
}

pub fn looks<'a>(singles: &'a Singles, many: &'a BTreeMap<Entity, Many>) -> impl Iterator<Item = &'a Look> {
    singles.groups.values().map(|group| &group.look).chain(many.values().map(|many| &many.look))
}

impl Things {
    pub(super) fn looks(&self) -> impl Iterator<Item = &Look> {
        looks(&self.singles, &self.many)
    }

    /// What a socket is on.
    pub(super) fn holder_of(&self, many: &Many) -> Option<&Many> {
        if let Copies::Socket(held) = &many.copies { self.many.get(&held.0.holder) } else { None }
    }

    /// The entity of one instance of an entry, and that instance's ID if the entity has several.
    pub fn owner(&self, owner: Owner, instance: usize) -> Option<(Entity, Option<usize>)> {
        match owner {
            Owner::Singles(group) => Some((*self.singles.groups.get(&group)?.entities.get(instance)?, None)),
            Owner::Many(entity) => Some((entity, Some(instance))),
        }
    }
}
