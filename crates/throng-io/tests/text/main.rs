//! Tables of placements and scene files.

mod dialects;
mod figures;
mod inventories;
mod land;
mod levels;
mod light;
mod mistakes;
mod notes;
mod packing;
mod placements;
mod scenes;
mod supplied;

use std::fs;

use throng_io::{Error, Placements, PlacementsReader, SceneFile, SceneOptions};
use throng_scene::{Batch, Instance, Placement, Scene};

fn table(text: impl AsRef<[u8]>) -> Placements {
    PlacementsReader::new().read(text.as_ref()).unwrap()
}

fn positions(batch: &Batch) -> Vec<[f64; 3]> {
    batch.iter().map(|(_, instance)| instance.position.into()).collect()
}

/// Opens `scene` from a folder that also holds `files`.
fn open(scene: impl AsRef<[u8]>, files: &[(&str, &[u8])]) -> Result<SceneFile, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files.iter().chain(&[("scene.toml", scene.as_ref())]) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    SceneFile::open(folder.path().join("scene.toml"), &SceneOptions::default())
}

fn instances(scene: &Scene, key: &str) -> Vec<Instance> {
    match &scene.get(key).unwrap_or_else(|| panic!("nothing is called {key}")).placement {
        Placement::One(instance) => vec![*instance],
        Placement::Batch(batch) => batch.iter().map(|(_, instance)| *instance).collect(),
        other => panic!("{key} is {other:?}"),
    }
}

#[track_caller]
fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
fn assert_near<const N: usize>(found: impl Into<[f32; N]>, expected: [f32; N]) {
    let found = found.into();
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?} is not {expected:?}");
}
