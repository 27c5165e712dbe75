//! From entities to the scene that Throng is given.

mod arrivals;
mod follow;
mod grounds;
mod layers;
mod look;
mod singles;
mod stated;
mod things;

use bevy::asset::AssetEventSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;

pub use self::arrivals::WaitingRoom;
pub use self::layers::LayerBits;
pub use self::stated::{Stated, Traits};
pub use self::things::Things;

/// The systems, in `PostUpdate`, that read entities for Throng. What is changed after them is drawn a frame later.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThrongSystems;

pub fn plugin(app: &mut App) {
    app.init_resource::<Things>().init_resource::<grounds::Grounds>().init_resource::<Stated>();
    let set = ThrongSystems
        .after(TransformSystems::Propagate)
        .after(VisibilitySystems::VisibilityPropagate)
        .after(AssetEventSystems);
    let follow_grounds = grounds::follow.run_if(resource_exists::<Assets<Mesh>>);
    app.configure_sets(PostUpdate, set).add_systems(
        PostUpdate,
        (follow::follow, follow_grounds, stated::state).chain().in_set(ThrongSystems),
    );
}
