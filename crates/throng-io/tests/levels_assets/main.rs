//! Levels of real models. Needs THRONG_ASSETS: `cargo test -p throng-io --test levels_assets -- --nocapture`.

mod coverage;
mod released;

use std::path::PathBuf;

use throng_io::ModelFile;
use throng_model::Model;

fn assets() -> PathBuf {
    std::env::var_os("THRONG_ASSETS").expect("set THRONG_ASSETS to the folder that holds models/").into()
}

fn load(name: &str) -> Model {
    let model = Model::load(assets().join("models").join(name)).unwrap();
    let diameter = 2.0 * model.bounding_sphere().radius;
    let rows: Vec<_> = model.levels()[1..]
        .iter()
        .map(|level| format!("{} at {:.0} px", level.triangles(), diameter / level.error))
        .chain(model.rest_impostor().map(|card| format!("impostor at {:.0} px", diameter / card.error)))
        .collect();
    println!("{name}: {} triangles; {}", model.triangles(), rows.join(", "));
    model
}

/// The triangles drawn when the model's bounding sphere is this many pixels across.
fn triangles_at(model: &Model, pixels: f32) -> usize {
    let pixel = 2.0 * model.bounding_sphere().radius / pixels;
    model.levels().iter().rfind(|level| level.error <= pixel).unwrap().triangles()
}

#[test]
fn every_plant_keeps_its_coverage_at_every_level() {
    for name in ["tree_maple.glb", "tree_beech.glb", "bush_flowering.glb", "fern.glb"] {
        let plant = load(name);
        assert!(triangles_at(&plant, 400.0) * 2 <= plant.triangles(), "{name}");
        coverage::assert_coverage_holds(&plant);
    }
}

#[test]
fn solids_and_characters_shrink_to_a_few_dozen_triangles() {
    for name in ["CesiumMan.glb", "rock_granite.glb", "rock_scan.glb"] {
        assert!(triangles_at(&load(name), 10.0) < 100, "{name}");
    }
    // Its next level, of 88, can be told from the full model above about 6 pixels.
    assert!(triangles_at(&load("Fox.glb"), 10.0) < 120);
}
