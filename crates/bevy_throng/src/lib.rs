//! Draws millions of copies of real meshes inside Bevy, with [Throng](throng).
//!
//! Add [`ThrongPlugin`], and give an entity a [`Throng3d`]. Throng culls, picks detail and rasterises; Bevy's own lights,
//! shadow maps, fog and tone mapping then shade what it found.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_throng::prelude::*;
//!
//! fn plant(mut commands: Commands, assets: Res<AssetServer>) {
//!     let places = Batch::from_fn(10_000, |id| Instance::at([(id % 100 * 8) as f32, 0.0, (id / 100 * 8) as f32]));
//!     commands.spawn((Throng3d(assets.load("oak.glb")), ThrongBatch(places)));
//! }
//!
//! App::new().add_plugins((DefaultPlugins, ThrongPlugin)).add_systems(Startup, plant).run();
//! ```

mod components;
mod convert;
mod diagnostics;
mod log;
#[cfg(doctest)]
mod manual;
mod model;
mod picking;
mod render;
mod scene;
mod settings;

use bevy::prelude::*;
pub use throng;

pub use crate::components::{Throng3d, ThrongBatch, ThrongScatter, ThrongSocket, ThrongStyle};
pub use crate::diagnostics::ThrongDiagnostics;
pub use crate::model::{ThrongLoaderSettings, ThrongMeshes, ThrongModel};
pub use crate::picking::ThrongHit;
pub use crate::scene::ThrongSystems;
pub use crate::settings::ThrongSettings;

/// The everyday names. None of them clashes with Bevy's prelude.
pub mod prelude {
    pub use throng::{Batch, Instance, Model, Playback, Wind};

    pub use crate::{
        Throng3d, ThrongBatch, ThrongHit, ThrongMeshes, ThrongModel, ThrongPlugin, ThrongScatter,
        ThrongSettings, ThrongSocket, ThrongStyle,
    };
}

/// Loads Throng's models, and draws and picks the entities that have one. Add it after `DefaultPlugins`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThrongPlugin;

impl Plugin for ThrongPlugin {
    fn build(&self, app: &mut App) {
        if !app.world().contains_resource::<AssetServer>() {
            return warn!(
                "Throng draws nothing: add `ThrongPlugin` after `DefaultPlugins`, or after `AssetPlugin`"
            );
        }
        app.init_resource::<ThrongSettings>().init_resource::<log::Log>();
        app.add_plugins((model::plugin, scene::plugin, picking::plugin, diagnostics::plugin));
    }

    fn finish(&self, app: &mut App) {
        if app.world().contains_resource::<log::Log>() {
            render::join(app);
        }
    }
}
