//! Models that are held: placed on a joint of another thing's instances.

use glam::Affine3A;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::{Instance, Key};

/// Puts a copy of a model on a joint of each instance of another thing: a sword in every hand.
///
/// The holder is an object, a batch or a GPU buffer. Each copy has its holder's ID, data and fade, and is culled and given
/// levels by itself. It follows clips and poses, but not wind, billboards or hooks. It is drawn only while its holder is
/// visible, and within its holder's range.
///
/// ```
/// # use throng_model::Model;
/// # use throng_scene::*;
/// let mut scene = Scene::default();
/// scene.place("army", &Model::soldier(), Batch::from_fn(100, |id| Instance::at([id as f64, 0.0, 0.0])));
/// scene.place("swords", &Model::sword(), Socket::on("army", "right hand"));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Socket {
    pub(crate) on: Key,
    pub(crate) joint: SmolStr,
    pub(crate) offset: Affine3A,
    pub(crate) hidden_with: u32,
}

impl Socket {
    /// On the node with this name, in the model of the thing with this key.
    pub fn on(holder: impl Into<Key>, joint: &str) -> Self {
        Self { on: holder.into(), joint: joint.into(), offset: Affine3A::IDENTITY, hidden_with: 0 }
    }

    /// Moves, turns and scales the model in the joint's own space, by an [`Instance`]'s transform or a matrix.
    pub fn offset(self, offset: impl Into<Instance>) -> Self {
        let offset = offset.into();
        Self {
            offset: Affine3A { matrix3: offset.drawn_basis(), translation: offset.position.as_vec3a() },
            ..self
        }
    }

    /// Leaves out the copy wherever its holder's [`hidden`](Instance::hidden) has any of these bits. They need not be
    /// those of any part.
    pub fn hidden_with(self, mask: u32) -> Self {
        Self { hidden_with: mask, ..self }
    }

    /// The key of the thing that holds it.
    pub fn holder(&self) -> &Key {
        &self.on
    }

    /// The name of the node that it is on.
    pub fn joint(&self) -> &str {
        &self.joint
    }

    /// Its [`offset`](Self::offset).
    pub fn transform(&self) -> Affine3A {
        self.offset
    }

    /// The bits that it is [hidden with](Self::hidden_with).
    pub fn mask(&self) -> u32 {
        self.hidden_with
    }
}
