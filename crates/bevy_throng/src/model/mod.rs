//! Models as assets.

mod asset;
mod loader;
mod material;
mod mesh;
mod recipes;

use bevy::asset::AssetEventSystems;
use bevy::prelude::*;

pub use self::asset::ThrongModel;
pub use self::loader::ThrongLoaderSettings;
pub use self::mesh::mesh_of;
pub use self::recipes::{ThrongMeshes, modified};

pub fn plugin(app: &mut App) {
    app.init_asset::<ThrongModel>().register_asset_loader(loader::Loader);
    let images = app.get_added_plugins::<ImagePlugin>();
    let sampler = images.first().map(|images| images.default_sampler.clone()).unwrap_or_default();
    let handles = app.world().resource::<Assets<ThrongModel>>().get_handle_provider();
    let has_materials = resource_exists::<Assets<StandardMaterial>>;
    app.insert_resource(ThrongMeshes::new(handles, sampler))
        .add_systems(PostUpdate, recipes::cook.run_if(has_materials).after(AssetEventSystems));
}
