//! Files that released versions wrote or read, from the folder `released` beside THRONG_ASSETS.

use std::path::{Path, PathBuf};

use serde_json::Value;
use throng_io::{Loaded, ModelFile, ModelLoader, PlacementsReader, SceneFile, SceneOptions};
use throng_scene::Placement;

fn folder() -> PathBuf {
    crate::assets().join("../released")
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn json_of(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..20 + length]).unwrap()
}

/// The table of levels, straight from a GLB's JSON chunk.
fn table(glb: &[u8]) -> Value {
    json_of(glb)["extras"]["throng"].take()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn every_released_file_opens_whole() {
    let files = files_in(&folder());
    assert!(!files.is_empty());
    for path in files {
        println!("{}", path.display());
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("glb") => check_model(&path),
            Some("toml") => check_scene(&path),
            Some("csv") => check_placements(&path),
            Some("md") => {}
            _ => panic!("nothing checks {}: add its format to this test", path.display()),
        }
    }
}

/// Compares what is loaded with what the file's JSON says.
fn check_model(path: &Path) {
    let json = json_of(&std::fs::read(path).unwrap());
    let loaded = ModelLoader::new().open(path).unwrap();
    let Loaded { model, batches, .. } = &loaded;
    assert!(model.warnings().is_empty(), "{:?}", model.warnings());
    assert!(model.triangles() > 0 || !batches.is_empty());

    let clips: Vec<_> = list(&json["animations"]).iter().map(|clip| &clip["name"]).collect();
    assert_eq!(clips, model.clips().iter().map(|clip| clip.name.as_str()).collect::<Vec<_>>());

    let copies = |node: &Value| {
        let attributes = node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"].as_object()?;
        json["accessors"][attributes.values().next()?.as_u64()? as usize]["count"].as_u64()
    };
    let instances: Vec<_> = list(&json["nodes"]).iter().filter_map(copies).collect();
    assert_eq!(batches.iter().map(|(_, batch)| batch.len() as u64).collect::<Vec<_>>(), instances);

    let written = &json["extras"]["throng"];
    if !written.is_null() {
        check_levels(&loaded, written);
    }
}

/// Levels load as they were written, and keep their version until they are rebuilt.
fn check_levels(loaded: &Loaded, written: &Value) {
    let mut model = loaded.batches.first().map_or(&loaded.model, |batch| &batch.0).clone();
    let number = |value: &Value| value.as_f64().unwrap() as f32;
    let errors: Vec<_> = list(&written["levels"]).iter().map(|level| number(&level["error"])).collect();
    assert_eq!(model.levels()[1..].iter().map(|level| level.error).collect::<Vec<_>>(), errors);
    assert_eq!(model.tolerance(), number(&written["tolerance"]));
    assert_eq!(written["impostor"], model.impostor().is_some());
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("saved.glb");
    loaded.save(&saved).unwrap();
    let saved = table(&std::fs::read(saved).unwrap());
    assert_eq!(saved["tolerance"], written["tolerance"]);

    // The version says how errors were measured, so a file with none has no version to keep.
    if !errors.is_empty() {
        assert_eq!(&saved, written);
        model.clear_levels();
        model.build_levels(Default::default());
        assert_eq!(table(&model.to_glb().unwrap())["version"], 2);
    }
}

fn check_scene(path: &Path) {
    let mut file = SceneFile::open(path, &SceneOptions::default()).unwrap();
    assert!(file.notes().is_empty(), "{}", file.notes());
    assert!(!file.scene_at(0.0).placed().is_empty());
}

fn check_placements(path: &Path) {
    let text = std::fs::read(path).unwrap();
    let rows = String::from_utf8_lossy(&text).lines().skip(1).filter(|line| !line.trim().is_empty()).count();
    assert_eq!(PlacementsReader::new().open(path).unwrap().batch.len(), rows);
}

#[test]
fn the_released_scene_file_means_what_it_did() {
    let scene = SceneFile::open(folder().join("park.toml"), &SceneOptions::default()).unwrap().scene_at(1.0);
    let keys: Vec<_> = scene.placed().iter().map(|placed| placed.key.to_string()).collect();
    assert_eq!(keys, ["ground", "walker", "things", "things/rock", "flowers"]);
    assert_eq!(scene.camera.position().to_array(), [1.0, 9.0, 26.0]);
    assert_eq!((scene.detail.tolerance, scene.detail.fade), (Some(1.5), 0.2));
    assert!(scene.fog.is_some() && scene.wind.is_some());
    assert_eq!(scene.rig.as_ref().unwrap().lights().len(), 1);

    let walker = scene.get("walker").unwrap();
    assert_eq!(walker.playback.clip(), Some(walker.model.clip_index("Walk").unwrap()));
    assert!(matches!(scene.get("flowers").unwrap().placement, Placement::Scatter(_)));

    // The table is a map, with decimal commas and a column of heights.
    for (key, count, place, height) in
        [("things", 4, [-12.5, -4.0], 9.0), ("things/rock", 2, [-4.0, 9.0], 1.5)]
    {
        let placed = scene.get(key).unwrap();
        let Placement::Batch(batch) = &placed.placement else { panic!("{key} is not a batch") };
        let first = batch.get(0).unwrap();
        assert_eq!((batch.len(), [first.position.x, first.position.z]), (count, place), "{key}");
        assert!(
            (first.basis.y_axis.length() * placed.model.bounds().size().y - height).abs() < 1e-3,
            "{key}"
        );
    }
}
