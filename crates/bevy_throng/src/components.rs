//! What users put on entities.

use bevy::prelude::*;
use throng::{Batch, Billboard, Blend, Playback, Scatter, Shader};

use crate::model::ThrongModel;

/// A model for Throng to draw: one copy at the entity's `Transform`, or many with a [`ThrongBatch`], a [`ThrongScatter`] or a
/// [`ThrongSocket`].
///
/// It follows the entity's `Visibility`, `RenderLayers`, `NotShadowCaster`, `NotShadowReceiver` and `Pickable`.
#[derive(Component, Clone, Debug, Default, Deref, DerefMut, PartialEq, Eq, Reflect)]
#[reflect(Component, Default, Clone, PartialEq)]
#[require(Transform, Visibility)]
pub struct Throng3d(pub Handle<ThrongModel>);

/// The places of many copies of the entity's [`Throng3d`], in its own space.
///
/// While the entity is at the origin, an edit costs only what it changes. Anywhere else, an edit or a move rewrites every copy.
#[derive(Component, Clone, Debug, Default, Deref, DerefMut)]
pub struct ThrongBatch(pub Batch);

/// Grows copies of the entity's [`Throng3d`] on another entity, round each camera. Its own `Transform` is not used.
#[derive(Component, Clone, Debug)]
pub struct ThrongScatter {
    /// What they grow on: an entity with a single [`Throng3d`], or with a `Mesh3d`. It may be hidden.
    #[entities]
    pub ground: Entity,
    /// How they grow. Its `on` is not used.
    pub rule: Scatter,
}

impl ThrongScatter {
    /// `rule` is given one copy a square metre, to change: `|rule| rule.density(40.0).height(0.4)`.
    pub fn on(ground: Entity, rule: impl FnOnce(Scatter) -> Scatter) -> Self {
        Self { ground, rule: rule(Scatter::on("")) }
    }
}

/// Puts a copy of the entity's [`Throng3d`] on a joint of each instance of a batch. Its `Transform` is in the joint's space.
#[derive(Component, Clone, Debug)]
pub struct ThrongSocket {
    /// An entity with a [`ThrongBatch`].
    #[entities]
    pub holder: Entity,
    /// The name of a node of the holder's model.
    pub joint: String,
}

/// How the entity's [`Throng3d`] is drawn.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct ThrongStyle {
    /// Multiplies every copy's colour. An alpha under 1 makes them transparent.
    pub colour: Color,
    /// What copies with no clip of their own play. Clips follow Bevy's virtual `Time`, in elapsed seconds.
    pub playback: Playback,
    /// Metres from the camera by which copies have faded out. For a scatter, `None` is 100.
    pub range: Option<f32>,
    /// Pixels of error allowed, in place of the settings'.
    pub tolerance: Option<f32>,
    /// How much the wind moves it. `None` is 1 for a batch or a scatter of plants, and 0 for the rest.
    pub sway: Option<f32>,
    /// Turns every copy to the camera.
    pub billboard: Option<Billboard>,
    /// How it meets what is behind it.
    pub blend: Blend,
    /// WGSL hooks for its vertices and surface. A `lighting` hook runs only on additive things, since Bevy lights the rest.
    pub shader: Option<Shader>,
}

impl Default for ThrongStyle {
    fn default() -> Self {
        Self {
            colour: Color::WHITE,
            playback: Playback::NONE,
            range: None,
            tolerance: None,
            sway: None,
            billboard: None,
            blend: Blend::Opaque,
            shader: None,
        }
    }
}
