//! Models from files, and from Bevy's own assets.

use std::path::Path;

use bevy::asset::io::memory::{Dir, MemoryAssetReader};
use bevy::asset::io::{AssetSourceBuilder, AssetSourceEvent, AssetSourceId, AssetWatcher};
use bevy::asset::{LoadState, RenderAssetUsages};
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy_throng::ThrongLoaderSettings;
use bevy_throng::prelude::*;
use bevy_throng::throng::io::ModelFile;
use bevy_throng::throng::{Material, Model};

use crate::rocks::{By, boulder, paint};
use crate::stage::{SIZE, Stage, logged, plugins};

struct Watcher;

impl AssetWatcher for Watcher {}

/// A stage whose assets are in `folder`, and what tells it that one has changed.
fn stage_on(folder: &Dir) -> (Stage, impl Fn(&str) + use<>) {
    let (root, (give, take)) = (folder.clone(), std::sync::mpsc::channel());
    let source = AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }))
        .with_watcher(move |changes| {
            give.send(changes).unwrap();
            Some(Box::new(Watcher))
        });
    let stage = Stage::with(|app| {
        let assets = AssetPlugin { watch_for_changes_override: Some(true), ..default() };
        app.register_asset_source(AssetSourceId::Default, source)
            .add_plugins((plugins().set(assets), ThrongPlugin));
    });
    let changes = take.recv().unwrap();
    (stage, move |path| changes.try_send(AssetSourceEvent::ModifiedAsset(path.into())).unwrap())
}

const SQUARE: &str =
    "mtllib ../paints/square.mtl\nv -3 -3 0\nv 3 -3 0\nv 3 3 0\nv -3 3 0\nusemtl paint\nf 1 2 3 4\n";

#[test]
fn a_file_loads_with_its_side_files_and_again_when_one_changes() {
    let folder = Dir::default();
    folder.insert_asset_text(Path::new("models/square.obj"), SQUARE);
    folder.insert_asset_text(Path::new("paints/square.mtl"), "newmtl paint\nKd 1 0 0\n");
    let (mut stage, tell) = stage_on(&folder);
    stage.camera().insert(AmbientLight { brightness: 1000.0, ..default() });
    let model = stage.load("models/square.obj");
    stage.spawn(Throng3d(model.clone()));
    stage.run_until(|stage| stage.model(&model).is_some());
    assert_eq!(stage.picture().at(SIZE / 2).max_position(), 0);

    folder.insert_asset_text(Path::new("paints/square.mtl"), "newmtl paint\nKd 0 0 1\n");
    tell("paints/square.mtl");
    stage.run_until(|stage| stage.model(&model).unwrap().materials()[0].colour[2] == 1.0);
    let blue = stage.picture();
    assert!(blue.at(SIZE / 2).z > 2.0 * blue.at(SIZE / 2).x);

    folder.insert_asset_text(Path::new("models/square.obj"), &SQUARE.replace("-3", "1"));
    tell("models/square.obj");
    stage.run_until(|stage| stage.model(&model).unwrap().bounds().min.x == 1.0);
    assert_eq!(stage.picture().at(SIZE / 2), blue.at(UVec2::ZERO));
}

#[test]
fn levels_are_built_unless_that_is_turned_off_and_a_bad_file_names_its_fault() {
    let folder = Dir::default();
    let bytes = Model::new(Model::boulder().parts()[0].mesh.clone(), Material::default()).to_glb().unwrap();
    folder.insert_asset(Path::new("rock.glb"), bytes.clone());
    folder.insert_asset(Path::new("plain.glb"), bytes.clone());
    folder.insert_asset(Path::new("cut.glb"), bytes[..200].to_vec());
    folder.insert_asset_text(Path::new("models/lonely.obj"), SQUARE);
    let (mut stage, _) = stage_on(&folder);
    let server = stage.world().resource::<AssetServer>().clone();
    let plain = server
        .load_builder()
        .with_settings(|it: &mut ThrongLoaderSettings| it.build_levels = false)
        .load("plain.glb");
    let [rock, cut, lonely] = ["rock.glb", "cut.glb", "models/lonely.obj"].map(|path| stage.load(path));
    stage.run_until(|stage| {
        [&rock, &plain, &lonely].iter().all(|it| stage.model(it).is_some())
            && server.load_state(&cut).is_failed()
    });

    assert!(stage.model(&rock).unwrap().levels().len() > 2);
    assert_eq!(stage.model(&plain).unwrap().levels().len(), 1);
    assert!(stage.model(&lonely).unwrap().warnings().iter().any(|it| it.contains("square.mtl")));
    let LoadState::Failed(error) = server.load_state(&cut) else { unreachable!() };
    assert!(error.to_string().contains("cut short") || error.to_string().contains("truncated"), "{error}");
}

#[test]
fn a_model_follows_its_mesh_and_its_material() {
    let mut stage = Stage::new();
    let kind = stage.kind(boulder(), paint(0.9, 0.2, 0.2));
    let again =
        stage.world_mut().resource_mut::<ThrongMeshes>().add(kind.mesh.clone(), kind.material.clone());
    assert_eq!(again, kind.model);
    let levels = stage.model(&again).unwrap().levels().len();
    assert!(levels > 2);

    stage
        .world_mut()
        .resource_mut::<Assets<StandardMaterial>>()
        .get_mut(&kind.material)
        .unwrap()
        .base_color = Color::WHITE;
    stage.run_until(|stage| stage.model(&again).unwrap().materials()[0].colour == [1.0; 4]);
    assert_eq!(stage.model(&again).unwrap().levels().len(), levels);

    let corners = vec![
        [-2.0, -1.0, 0.0],
        [-1.0, 1.0, 0.0],
        [-2.0, 1.0, 0.0],
        [1.0, -1.0, 0.0],
        [2.0, -1.0, 0.0],
        [1.0, 1.0, 0.0],
        [2.0, 1.0, 0.0],
    ];
    let strips = Mesh::new(PrimitiveTopology::TriangleStrip, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![[0.0, 0.0, 1.0]; 7])
        .with_inserted_indices(Indices::U16(vec![0, 1, 2, u16::MAX, 3, 4, 5, 6]));
    stage.world_mut().resource_mut::<Assets<Mesh>>().insert(&kind.mesh, strips).unwrap();
    stage.run_until(|stage| stage.model(&again).unwrap().triangles() == 3);
    assert_eq!(stage.model(&again).unwrap().parts()[0].mesh.indices(), [0, 1, 2, 3, 4, 5, 5, 4, 6]);
}

#[test]
fn what_cannot_be_made_into_a_model_is_said_once() {
    let mut stage = Stage::new();
    let lines = Mesh::new(PrimitiveTopology::LineList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vec![[0.0; 3]; 2]);
    let (lines, material) = (stage.add(lines), stage.add(StandardMaterial::default()));
    let model = stage.world_mut().resource_mut::<ThrongMeshes>().add(lines, material.clone());
    stage.spawn(Throng3d(model));
    let mut gone = Mesh::from(Cuboid::default());
    gone.asset_usage = RenderAssetUsages::RENDER_WORLD;
    let gone = stage.add(gone);
    stage.run(2);
    let _model = stage.world_mut().resource_mut::<ThrongMeshes>().add(gone, material);
    let brushed = stage.kind(Cuboid::default(), StandardMaterial { anisotropy_strength: 0.5, ..default() });
    stage.spawn_by(By::Throng, &brushed, Transform::default());
    stage.run(5);
    for words in [["not built", "LineList"], ["not built", "MAIN_WORLD"], ["anisotropy", "left out"]] {
        assert_eq!(logged(&words), 1, "{words:?}");
    }
}
