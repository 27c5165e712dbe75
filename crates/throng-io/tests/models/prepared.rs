//! Files with levels, as people who prepare models want them.

use std::sync::Arc;

use serde_json::{Value, json};
use throng_io::{ModelFile, ModelLoader};
use throng_model::{LevelOptions, Model};

use crate::build::*;
use crate::common::{assert_same_levels, json_of, loader, save_and_load, validated_path};

fn hills(count: usize) -> Gltf {
    let mut gltf = Gltf::hill();
    gltf.json["nodes"] =
        (0..count).map(|i| json!({ "mesh": 0, "translation": [3 * (i % 20), 0, 3 * (i / 20)] })).collect();
    gltf.json["scenes"][0]["nodes"] = (0..count).collect();
    gltf
}

#[test]
fn a_mesh_that_many_nodes_use_is_stored_once() {
    for count in [3, 300] {
        let original = hills(count).glb();
        let model = Model::from_bytes(&original).unwrap();
        let again = save_and_load(&model, &format!("{count} hills"));
        assert!(model.levels().len() > 3);
        assert_same_levels(&again, &model);
        for glb in [&model, &again].map(|model| model.to_glb().unwrap()) {
            assert_eq!(json_of(&glb)["meshes"].as_array().unwrap().len(), model.levels().len());
            assert!(glb.len() < 3 * original.len(), "{} bytes from {}", glb.len(), original.len());
        }
        let mut cleared = again;
        cleared.clear_levels();
        assert_eq!(json_of(&cleared.to_glb().unwrap())["meshes"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_damaged_list_of_a_meshes_levels_is_an_error_that_names_the_node() {
    let mut gltf = hills(2);
    gltf.json["meshes"][0]["extras"] = json!({ "throng": { "levels": [7] } });
    let error = gltf.read().unwrap_err().to_string();
    assert!(error.contains("node 0") && error.contains('7'), "{error}");
}

#[test]
fn parts_that_a_level_drops_load_back_empty() {
    let mut gltf = Gltf::hill();
    let speck = gltf.add_mesh(&TRIANGLE.map(|corner| corner.map(|v| v * 1e-3)));
    gltf.json["scenes"][0]["nodes"] = json!([gltf.push("nodes", json!({ "mesh": speck })), 0]);
    let model = Model::from_bytes(&gltf.glb()).unwrap();
    assert_eq!(model.levels().last().unwrap().parts[0].mesh.triangles(), 0);
    assert_same_levels(&save_and_load(&model, "a speck"), &model);
}

#[test]
fn each_level_can_be_saved_alone_with_all_else_that_the_file_has() {
    let mut gltf = hills(2);
    gltf.set_texture(json!({ "uri": data_uri(&png(&[[1, 2, 3, 255]])) }));
    gltf.json["nodes"][1]["name"] = "second".into();
    let loaded = ModelLoader::new().read(&gltf.glb()).unwrap();
    for (number, level) in loaded.model.levels().iter().enumerate() {
        let path = validated_path(&format!("level {number} alone"));
        loaded.save_level(number, &path).unwrap();
        let alone = loader().open(&path).unwrap().model;
        assert!(alone.levels().len() == 1 && alone.parts() == level.parts, "level {number}");
        assert!(alone.materials() == loaded.model.materials() && alone.nodes()[1].name == "second");
        assert_eq!(json_of(&std::fs::read(path).unwrap())["meshes"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_refitted_level_gets_the_attributes_that_only_the_file_holds() {
    let mut gltf = Gltf::hill();
    let eastings: Vec<f32> = gltf.model().parts()[0].mesh.vertices().positions.iter().map(|p| p[0]).collect();
    gltf.set_attribute("_EASTING", &eastings, F32);
    let model = Model::from_bytes(&gltf.glb()).unwrap();
    let is_own = |level: &usize| {
        !Arc::ptr_eq(model.levels()[*level].parts[0].mesh.vertices(), model.parts()[0].mesh.vertices())
    };
    let level = (1..model.levels().len()).find(is_own).expect("some level is refitted");
    let glb = save_and_load(&model, "eastings").to_glb().unwrap();
    let json = json_of(&glb);
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let accessor =
        &json["accessors"][number(&json["meshes"][level]["primitives"][0]["attributes"]["_EASTING"])];
    let start = glb.len() - number(&json["buffers"][0]["byteLength"])
        + number(&json["bufferViews"][number(&accessor["bufferView"])]["byteOffset"]);
    let positions = &model.levels()[level].parts[0].mesh.vertices().positions;
    assert_eq!(number(&accessor["count"]), positions.len());
    for (bytes, position) in glb[start..].as_chunks().0.iter().zip(positions) {
        assert!((f32::from_le_bytes(*bytes) - position[0]).abs() < 0.15);
    }
}

#[test]
fn levels_of_version_1_stay_marked_so_until_they_are_rebuilt() {
    let mut gltf = Gltf::hill();
    let simpler = gltf.add_mesh(&TRIANGLE);
    gltf.json["nodes"][0]["extensions"]["MSFT_lod"]["ids"] =
        json!([gltf.push("nodes", json!({ "mesh": simpler }))]);
    gltf.json["extras"]["throng"] =
        json!({ "version": 1, "tolerance": 2, "impostor": true, "levels": [{ "error": 0.5 }] });
    let mut model = Model::from_bytes(&gltf.glb()).unwrap();
    assert_eq!((model.levels()[1].error, model.tolerance()), (0.5, 2.0));
    assert_eq!(model.impostor().unwrap().error, model.bounding_sphere().radius / 32.0);
    let table = |model: &Model| json_of(&model.to_glb().unwrap())["extras"]["throng"].take();
    assert_eq!((&table(&model)["version"], &table(&model)["impostorError"]), (&json!(1), &Value::Null));
    model.clear_levels();
    model.build_levels(LevelOptions::default());
    assert!(table(&model)["version"] == 2 && table(&model)["impostorError"].is_f64());
}
