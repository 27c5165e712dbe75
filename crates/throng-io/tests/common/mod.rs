//! Saving and comparing, for the suites on generated and on real models.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use throng_io::{ModelFile, ModelLoader};
use throng_model::Model;

/// Loads only what the file holds, building no levels.
pub fn loader() -> ModelLoader {
    ModelLoader::new().build_levels(false)
}

/// A place in the folder that `scripts/validate-gltf.sh` checks.
pub fn validated_path(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("saved");
    std::fs::create_dir_all(&folder).unwrap();
    folder.join(format!("{name}.glb"))
}

/// Saves a model for the validator, and loads it again from the bytes alone.
pub fn save_and_load(model: &Model, name: &str) -> Model {
    let path = validated_path(name);
    model.save(&path).unwrap();
    loader().merge_instances(true).read(&std::fs::read(path).unwrap()).unwrap().model
}

pub fn json_of(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..20 + length]).unwrap()
}

pub fn contains(bytes: &[u8], piece: &[u8]) -> bool {
    bytes.windows(piece.len()).any(|window| window == piece)
}

#[track_caller]
pub fn assert_same_levels(loaded: &Model, saved: &Model) {
    let name = saved.name();
    assert_eq!(loaded.levels().len(), saved.levels().len(), "{name}");
    for (number, (a, b)) in loaded.levels().iter().zip(saved.levels()).enumerate() {
        assert!(a == b, "level {number} of {name} differs");
    }
    let sharing = |model: &Model| -> Vec<bool> {
        let pairs = model.levels().iter().flat_map(|level| level.parts.iter().zip(model.parts()));
        pairs.map(|(part, full)| Arc::ptr_eq(part.mesh.vertices(), full.mesh.vertices())).collect()
    };
    let still_shared =
        sharing(saved).into_iter().zip(sharing(loaded)).all(|(before, after)| after || !before);
    assert!(still_shared, "the levels of {name} no longer share their vertices");
    assert_eq!((loaded.tolerance(), loaded.impostor()), (saved.tolerance(), saved.impostor()), "{name}");
}
