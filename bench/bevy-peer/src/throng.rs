//! The same scene, with `bevy_throng` drawing its models.

use std::path::Path;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::throng::{Lod, Raster, glam};
use toml::Value;

use crate::input::{flag, items, number, placements};
use crate::model;

/// Enough for pipelines to be compiled, the rasterisers timed and impostors baked.
const SETTLING_FRAMES: u32 = 200;

pub fn add_plugin(app: &mut App) {
    app.add_plugins(ThrongPlugin);
    let settings = &mut app.world_mut().resource_mut::<ThrongSettings>().into_inner().renderer;
    settings.timing = flag("--profile");
    if flag("--full") {
        (settings.lod, settings.occlusion, settings.raster) = (Lod::Off, false, Raster::Hardware);
    }
}

/// Spawns an entity for each object and batch, and waits until they are drawn. Returns each with
/// the radians a second that its copies turn by.
pub fn spawn(app: &mut App, scene: &Value, folder: &Path) -> Vec<(Entity, Option<f32>)> {
    let (mut spawned, mut models) = (Vec::new(), Vec::new());
    for item in items(scene) {
        let world = app.world_mut();
        let model: Handle<ThrongModel> = match item["model"].as_str().expect("a model name") {
            "cube" => {
                let cube = model::cube(world).remove(0);
                world.resource_mut::<ThrongMeshes>().add(cube.levels[0].mesh.clone(), cube.material)
            }
            name => world.load_asset(name.to_owned()),
        };
        let mut entity = world.spawn(Throng3d(model.clone()));
        let spin = item.get("spin").map(number);
        if let Some(file) = item.get("placements").and_then(Value::as_str) {
            let matrix =
                |t: &Transform| glam::Mat4::from_cols_array(&t.to_matrix().to_cols_array());
            let batch: Batch = placements(&folder.join(file)).iter().map(matrix).collect();
            entity.insert(ThrongBatch(if spin.is_some() { batch.dynamic() } else { batch }));
        }
        spawned.push((entity.id(), spin));
        models.push(model);
    }
    for model in models {
        while !app.world().resource::<Assets<ThrongModel>>().contains(&model) {
            let state = app.world().resource::<AssetServer>().load_state(&model);
            assert!(!state.is_failed(), "a model did not load");
            // Frames would take cores from the levels that are being built.
            std::thread::sleep(std::time::Duration::from_millis(200));
            app.update();
        }
    }
    (0..if flag("--full") { 2 } else { SETTLING_FRAMES }).for_each(|_| app.update());
    spawned
}

pub fn turn(batch: &mut Batch, radians: f32) {
    let turn = glam::Mat3::from_rotation_y(radians);
    batch.update(|_, instance| instance.basis = turn * instance.basis);
}
