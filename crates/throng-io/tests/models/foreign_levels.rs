//! `MSFT_lod` as other tools write it.

use serde_json::{Value, json};
use throng_io::ModelFile;
use throng_model::{LevelOptions, Model};

use crate::build::*;
use crate::common::{assert_same_levels, json_of, save_and_load};

/// A hill, with mesh 1, a triangle, for its levels to use.
fn with_levels(ids: Value, level_nodes: Value) -> Gltf {
    let mut gltf = Gltf::hill();
    gltf.add_mesh(&TRIANGLE);
    gltf.json["nodes"][0]["extensions"]["MSFT_lod"]["ids"] = ids;
    level_nodes.as_array().unwrap().iter().for_each(|node| _ = gltf.push("nodes", node.clone()));
    gltf
}

fn triangles(model: &Model) -> Vec<usize> {
    model.levels().iter().map(|level| level.triangles()).collect()
}

#[test]
fn levels_switch_by_their_hints_and_may_have_children_and_transforms() {
    let nodes = json!([
        { "translation": [10, 0, 0], "children": [2, 3] },
        { "mesh": 1, "scale": [2, 2, 2] },
        { "mesh": 1 },
        { "mesh": 1, "translation": [0, 3, 0] },
        { "children": [0], "translation": [0, 0, 7] },
    ]);
    let mut gltf = with_levels(json!([1, 4]), nodes);
    gltf.json["nodes"][0]["extras"] = json!({ "MSFT_screencoverage": [0.25, 0.0625, 0.001] });
    gltf.json["scenes"][0]["nodes"] = json!([5]);
    let loaded = Model::from_bytes(&gltf.glb()).unwrap();
    for model in [&loaded, &save_and_load(&loaded, "foreign")] {
        assert_eq!(triangles(model), [loaded.triangles(), 2, 1]);
        let hints: Vec<_> =
            model.levels().iter().map(|level| (level.screen_coverage, level.hand_made)).collect();
        assert_eq!(hints, [(None, false), (Some(0.25), true), (Some(0.0625), true)]);
        let corner = |level: usize| {
            model.posed_positions(&model.levels()[level].parts[0], model.rest_palette())[1].to_array()
        };
        assert_eq!([corner(1), corner(2)], [[12.0, 0.0, 7.0], [1.0, 3.0, 7.0]]);
    }
}

#[test]
fn levels_without_hints_go_by_measured_error() {
    let mut gltf = Gltf::triangle();
    gltf.json["nodes"][0]["extensions"]["MSFT_lod"]["ids"] =
        json!([gltf.push("nodes", json!({ "mesh": 0, "translation": [0, 0, 2] }))]);
    let model = gltf.model();
    assert_eq!(model.levels()[1].screen_coverage, None);
    assert!((model.levels()[1].error - 2.0).abs() < 1e-3, "{}", model.levels()[1].error);
}

#[test]
fn nodes_without_levels_draw_at_every_level() {
    let mut gltf = with_levels(json!([1]), json!([{ "mesh": 1 }, { "mesh": 1 }]));
    gltf.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    let model = gltf.model();
    assert_eq!(triangles(&model), [Gltf::hill().model().triangles() + 1, 2]);
    assert_same_levels(&save_and_load(&model, "foreign partial"), &model);
}

#[test]
fn cyclic_or_out_of_range_ids_give_a_note() {
    let back = json!([{ "mesh": 1, "extensions": { "MSFT_lod": { "ids": [0] } } }]);
    for (number, ids) in
        [json!([0]), json!([1]), json!([99]), json!([-1]), json!("1")].into_iter().enumerate()
    {
        let model = with_levels(ids, back.clone()).model();
        assert_warns(&model, "MSFT_lod `ids`");
        assert_eq!(triangles(&model), [Gltf::hill().model().triangles()]);
        assert_eq!(save_and_load(&model, &format!("bad ids {number}")).warnings(), [""; 0]);
    }
}

#[test]
fn an_empty_level_is_left_out() {
    let model = with_levels(json!([1, 2]), json!([{ "mesh": 1 }, {}])).model();
    assert_warns(&model, "no triangles");
    assert_eq!(triangles(&model)[1..], [1]);
}

#[test]
fn rebuilding_replaces_the_other_tools_levels_in_the_file() {
    let mut model = with_levels(json!([1]), json!([{ "mesh": 1, "name": "old level" }])).model();
    model.build_levels(LevelOptions::default().levels(2));
    assert_same_levels(&save_and_load(&model, "foreign rebuilt"), &model);
    let json = json_of(&model.to_glb().unwrap());
    assert_eq!(json["meshes"].as_array().unwrap().len(), 3);
    assert!(!json.to_string().contains("old level"));
}

#[test]
fn a_table_from_a_later_version_is_ignored_with_a_warning() {
    let mut gltf = with_levels(json!([1]), json!([{ "mesh": 1 }]));
    gltf.json["extras"]["throng"] = json!({ "version": 3, "levels": [{ "error": 99 }] });
    assert_warns(&gltf.model(), "version 3");
    assert!(gltf.model().levels()[1].error < 9.0);
}
