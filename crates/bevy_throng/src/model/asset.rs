//! The asset.

use bevy::prelude::*;
use throng::Model;

/// A model with its levels of detail.
///
/// The asset server loads one from glTF, GLB, OBJ, PLY or STL. [`ThrongMeshes`](crate::ThrongMeshes) makes one from Bevy's own
/// assets, and any [`Model`] converts: `models.add(Model::tree())`.
#[derive(Asset, Clone, Debug, Deref, DerefMut, TypePath)]
pub struct ThrongModel {
    #[deref]
    pub(crate) model: Model,
    /// Whether it was made from a material that is added. For Throng, that is a matter of how it is placed.
    pub(crate) is_additive: bool,
}

impl From<Model> for ThrongModel {
    fn from(model: Model) -> Self {
        Self { model, is_additive: false }
    }
}
