//! Holds a new model back until the renderer is ready for it, so that no frame waits for a shader compiler.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use throng::Scene;

use crate::model::ThrongModel;

pub type Models = HashSet<AssetId<ThrongModel>>;

/// Models, and a scene of them and of what they are on.
pub type Newcomers = (Models, Scene);

#[derive(Default)]
pub struct Queues {
    pub waiting: Vec<Newcomers>,
    pub warmed: Vec<AssetId<ThrongModel>>,
}

/// Shared with the render world. Without it, nothing is held back.
#[derive(Resource, Clone, Default)]
pub struct WaitingRoom(Arc<Mutex<Queues>>);

impl WaitingRoom {
    pub fn lock(&self) -> MutexGuard<'_, Queues> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For each model that has been sent to the waiting room: whether it has come back.
#[derive(Default)]
pub struct Arrivals(HashMap<AssetId<ThrongModel>, bool>);

impl Arrivals {
    /// Returns whether any came back.
    pub fn collect(&mut self, room: &WaitingRoom) -> bool {
        let warmed = std::mem::take(&mut room.lock().warmed);
        self.0.extend(warmed.iter().map(|&model| (model, true)));
        !warmed.is_empty()
    }

    /// Sends those of the `used` models that are new. `state` makes a scene of the ones that it is given, and says which
    /// it could place: a scatter waits for its ground, and a socket for its holder.
    pub fn send(
        &mut self,
        room: &WaitingRoom,
        models: &Assets<ThrongModel>,
        used: impl Iterator<Item = AssetId<ThrongModel>>,
        state: impl FnOnce(&Models) -> Newcomers,
    ) {
        self.0.retain(|&model, _| models.contains(model));
        let new: Models =
            used.filter(|&model| models.contains(model) && !self.0.contains_key(&model)).collect();
        let Some((mut placed, scene)) = (!new.is_empty()).then(|| state(&new)) else { return };
        placed.retain(|model| new.contains(model));
        if !placed.is_empty() {
            self.0.extend(placed.iter().map(|&model| (model, false)));
            room.lock().waiting.push((placed, scene));
        }
    }

    pub fn is_ready(&self, model: AssetId<ThrongModel>) -> bool {
        self.0.get(&model) == Some(&true)
    }
}
