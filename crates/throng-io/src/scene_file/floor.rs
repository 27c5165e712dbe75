//! What things are dropped onto: one object, or tiles of land.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_scene::{Ground, Instance};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Floor(pub Vec<Arc<Ground>>);

impl Floor {
    /// Of the first ground that is there, in metres.
    pub fn height_at(&self, x: f64, z: f64) -> Option<f64> {
        self.0.iter().find_map(|ground| ground.height_at(x, z))
    }

    /// Returns whether there was ground above or below it.
    pub fn settle(&self, instance: &mut Instance) -> bool {
        let height = self.height_at(instance.position.x, instance.position.z);
        instance.position.y = height.unwrap_or(instance.position.y);
        height.is_some()
    }
}
