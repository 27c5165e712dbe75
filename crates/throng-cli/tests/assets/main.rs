//! `throng render` on real models and a real survey, from the folder that `THRONG_ASSETS` names.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

fn assets() -> PathBuf {
    let folder = std::env::var_os("THRONG_ASSETS").expect("set THRONG_ASSETS to the folder of real models");
    std::path::absolute(folder).unwrap()
}

fn models(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_model = |path: &PathBuf| path.extension().is_some_and(|e| e == "glb" || e == "gltf" || e == "obj");
    paths.flat_map(|path| if path.is_dir() { models(&path) } else { vec![path] }).filter(is_model).collect()
}

/// Draws `scene`, checks that it is well framed, and returns the report.
fn assert_framed(scene: &Path) -> Value {
    const SIDE: u32 = 96;
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("mask.png");
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.arg("render").arg(scene).arg("-o").arg(&picture).arg(format!("--size={SIDE}x{SIDE}"));
    let output = command.args(["--samples=1", "--show=mask", "--json"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mask = image::open(picture).unwrap().into_luma8();
    let covered: Vec<_> = mask.enumerate_pixels().filter(|pixel| pixel.2[0] > 0).collect();
    let inside = covered.iter().all(|&(x, y, _)| x.min(y) > 0 && x.max(y) < SIDE - 1);
    assert!(covered.len() > 100 && inside, "{} covers {} pixels", scene.display(), covered.len());
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn every_model_is_drawn_and_framed() {
    let models = models(&assets());
    assert!(!models.is_empty());
    models.iter().for_each(|model| drop(assert_framed(model)));
}

#[test]
fn a_survey_becomes_a_forest_with_no_camera() {
    let (folder, stems) = (tempfile::tempdir().unwrap(), assets().join("placements/scbi_stems_west.csv"));
    let scene = folder.path().join("survey.toml");
    let text = format!(
        "[[batch]]\nplacements = '{}'\nmodel = 'tree'\nmodel_by = 'species'\nmodels = {{ fagr = 'conifer' }}
        height = {{ column = 'dbh_mm', times = 0.56, power = 0.64 }}\nyaw = 'random'",
        stems.display()
    );
    fs::write(&scene, text).unwrap();
    let measured = |row: &&str| row.rsplit(',').next().unwrap().parse::<f64>().is_ok_and(|dbh| dbh > 0.0);
    let rows = fs::read_to_string(stems).unwrap().lines().filter(measured).count();
    assert_eq!(assert_framed(&scene)["instances"], rows);
}
