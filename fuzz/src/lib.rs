//! What the fuzz targets share.

pub mod json_mutator;

use std::path::Path;
use std::sync::LazyLock;

use tempfile::TempDir;
use throng_io::{Limits, ModelFile, ModelLoader, PlacementsReader};

/// Small enough that a slow run or a large allocation is a fault, and not a large file.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.file_bytes = 1 << 20;
    limits.decoded_bytes = 32 << 20;
    limits.vertices = 200_000;
    limits.triangles = 200_000;
    limits.objects = 2_000;
    limits.texture_side = 1_024;
    limits.instances = 10_000;
    limits
}

/// An empty folder for side files, which lasts as long as the process.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a temporary folder"));
    FOLDER.path()
}

/// Loading must not panic, and whatever loads and saves must load again with the same triangles.
pub fn load_and_save(loader: ModelLoader, bytes: &[u8]) {
    let loader = loader.build_levels(false);
    let Ok(loaded) = loader.clone().limits(limits()).read(bytes) else { return };
    loaded.model.bounds();
    _ = loader.clone().limits(limits()).instance_repeats(true).read(bytes);
    let Ok(saved) = loaded.model.to_glb() else { return };
    let again = loader.read(&saved).expect("a saved model loads").model;
    assert_eq!(again.triangles(), loaded.model.triangles());
    assert_eq!(again.levels().len(), loaded.model.levels().len());
}

/// Reading must not panic, and every instance that it gives must be finite.
pub fn read_table(bytes: &[u8]) {
    let reader = PlacementsReader::new().limits(limits());
    let reader = match bytes.len() % 8 {
        0 => reader.group_by("species", ["oak", "pinus*"]).random_yaw(1),
        1 => reader.height_from("dbh", 0.56, 0.64).default_height(10.0),
        2 => reader.column("point", "geom").ignore("id"),
        3 => reader.epsg(25832).origin(48.2, 11.5),
        4 => reader.world_epsg(2263),
        _ => reader,
    };
    let Ok(table) = reader.read(bytes) else { return };
    assert!(table.batch.iter().all(|(_, instance)| instance.position.is_finite()));
}
