//! Models at survey coordinates.

use glam::{DQuat, DVec3};
use serde_json::json;
use throng_io::{Loaded, ModelFile, ModelLoader};
use throng_model::Model;

use crate::build::*;
use crate::common::{json_of, loader, validated_path};

const SITE: DVec3 = DVec3::new(512_345.678, 300.123, -5_412_345.234);

/// Every corner of every triangle, in double precision.
pub fn corners(loaded: &Loaded) -> Vec<DVec3> {
    let of_model = |model: &Model| -> Vec<DVec3> {
        model.about_own_origin().rest_triangles().flatten().map(|it| it.as_dvec3() + model.origin()).collect()
    };
    let mut all = of_model(&loaded.model);
    for (model, batch) in &loaded.batches {
        all.extend(batch.iter().flat_map(|(_, it)| {
            of_model(model).into_iter().map(move |at| it.transform().transform_point3(at))
        }));
    }
    all
}

#[track_caller]
pub fn assert_corners(found: &[DVec3], expected: &[DVec3]) {
    let is_among = |list: &[DVec3], point: &DVec3| list.iter().any(|other| other.distance(*point) < 1e-4);
    let is_same = found.len() == expected.len() && expected.iter().all(|point| is_among(found, point));
    assert!(is_same, "{found:?} is not {expected:?}");
}

fn triangles_at(places: &[DVec3]) -> Vec<DVec3> {
    places
        .iter()
        .flat_map(|&place| TRIANGLE.map(|corner| place + DVec3::from(corner.map(f64::from))))
        .collect()
}

/// As batches and merged, and again once each is saved.
#[track_caller]
fn assert_lies_at(name: &str, bytes: &[u8], expected: &[DVec3]) {
    for merges in [false, true] {
        let (loader, path) =
            (loader().merge_instances(merges), validated_path(&format!("far-{name}-{merges}")));
        let loaded = loader.read(bytes).unwrap();
        assert_corners(&corners(&loaded), expected);
        loaded.save(&path).unwrap();
        assert_corners(&corners(&loader.open(&path).unwrap()), expected);
    }
    let mut edited = Model::from_bytes(bytes).unwrap();
    edited.set_material(0, Default::default());
    assert_corners(&corners(&loader().read(&edited.to_glb().unwrap()).unwrap()), expected);
    let far =
        expected.iter().map(|point| edited.bounds().centre().as_dvec3().distance(*point)).fold(0.0, f64::max);
    assert!(far < 10.0, "its bounds are not where it is");
}

#[test]
fn nodes_keep_their_translations_however_they_are_written() {
    let (mut gltf, other) = (Gltf::triangle(), SITE + DVec3::new(0.2, 0.0, 0.3));
    gltf.json["nodes"] = json!([
        { "mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, SITE.x, SITE.y, SITE.z, 1] },
        { "mesh": 0, "translation": other.to_array() },
    ]);
    gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
    assert_lies_at("nodes", &gltf.glb(), &triangles_at(&[SITE, other]));
    let saved = json_of(&gltf.model().to_glb().unwrap());
    assert_eq!(
        [0, 1].map(|node| saved["nodes"][node]["translation"].clone()),
        [SITE, other].map(|it| json!(it.to_array()))
    );
}

#[test]
fn far_nodes_under_a_turned_and_scaled_group_keep_their_precision() {
    let (turn, mut gltf) = (DQuat::from_rotation_x(-1.2), Gltf::triangle());
    let group = glam::DMat4::from_scale_rotation_translation(DVec3::splat(0.3048), turn, DVec3::X);
    let places = [SITE, SITE + 0.37];
    gltf.json["nodes"] = json!([
        { "matrix": group.to_cols_array(), "children": [1, 2] },
        { "mesh": 0, "translation": places[0].to_array() },
        { "mesh": 0, "translation": places[1].to_array() },
    ]);
    let expected: Vec<_> =
        triangles_at(&places).into_iter().map(|point| group.transform_point3(point)).collect();
    assert_lies_at("group", &gltf.glb(), &expected);
}

#[test]
fn instances_and_vertices_may_be_far_themselves() {
    let coarse = DVec3::new(512_345.0, 300.0, -5_412_345.5);
    let steps = [DVec3::ZERO, DVec3::new(2.0, 0.0, 0.5)];
    for (name, node, inner) in
        [("instancing-node", SITE, DVec3::ZERO), ("instances", DVec3::splat(0.01), coarse)]
    {
        let mut gltf = Gltf::triangle();
        let translations = gltf.add_accessor(&steps.map(|step| (inner + step).as_vec3().to_array()), F32);
        gltf.json["nodes"][0]["translation"] = json!(node.to_array());
        gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"] =
            translations.into();
        assert_lies_at(name, &gltf.glb(), &triangles_at(&steps.map(|step| node + inner + step)));
    }
    let (own, turn) = (triangles_at(&[coarse]), DQuat::from_rotation_y(0.7));
    let mut gltf = Gltf::of(&own.iter().map(|point| point.as_vec3().to_array()).collect::<Vec<_>>());
    gltf.json["nodes"][0]["rotation"] = json!(turn.to_array());
    assert_lies_at("vertices", &gltf.glb(), &own.iter().map(|&point| turn * point).collect::<Vec<_>>());
}

#[test]
fn a_centre_that_the_file_names_is_added() {
    for centre in [DVec3::X * 100.0, SITE] {
        let mut gltf = Gltf::triangle();
        gltf.json["extensions"]["CESIUM_RTC"]["center"] = json!(centre.to_array());
        (gltf.json["extensionsUsed"], gltf.json["extensionsRequired"]) =
            (json!(["CESIUM_RTC"]), json!(["CESIUM_RTC"]));
        assert_lies_at("rtc", &gltf.glb(), &triangles_at(&[centre]));
    }
}

#[test]
fn text_keeps_its_digits() {
    let expected = triangles_at(&[SITE]);
    let lines = |word: &str| {
        expected.iter().map(|at| format!("{word}{} {} {}\n", at.x, at.y, at.z)).collect::<String>()
    };
    let ply = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
               element face 1\nproperty list uchar int vertex_indices\nend_header\n";
    assert_lies_at("obj", format!("{}f 1 2 3", lines("v ")).as_bytes(), &expected);
    assert_lies_at("ply", format!("{ply}{}3 0 1 2", lines("")).as_bytes(), &expected);
    let stl =
        format!("solid\nfacet normal 0 0 1\nouter loop\n{}endloop\nendfacet\nendsolid", lines("vertex "));
    assert_lies_at("stl", stl.as_bytes(), &expected);
}

#[test]
fn a_far_model_gets_the_levels_of_a_near_one_and_its_clips_play_in_place() {
    let (near, mut far) = (Gltf::hill(), Gltf::hill());
    far.json["nodes"][0]["translation"] = json!([512_000, 0, -5_412_000]);
    let errors = |gltf: &Gltf| -> Vec<_> {
        let loaded = ModelLoader::new().read(&gltf.glb()).unwrap().model;
        let again = loader().read(&loaded.to_glb().unwrap()).unwrap().model;
        assert_eq!(again, loaded);
        again.levels().iter().map(|level| (level.triangles(), level.error)).collect()
    };
    assert_eq!(errors(&far), errors(&near));

    let (times, keys) = (
        far.add_accessor(&[0.0_f32, 1.0], F32),
        [[512_000.0_f32, 0.0, -5_412_000.0], [512_001.0, 0.0, -5_412_000.5]],
    );
    let sampler = json!({ "input": times, "output": far.add_accessor(&keys, F32) });
    far.push("animations", json!({ "samplers": [sampler], "channels": [{ "sampler": 0, "target": { "node": 0, "path": "translation" } }] }));
    let model = far.model();
    let near = model.about_own_origin();
    let moved =
        near.node_transform(&near.pose_at(0, 0.25), 0).unwrap().translation.as_dvec3() + model.origin();
    assert_eq!(moved, DVec3::new(512_000.25, 0.0, -5_412_000.125));
}

#[test]
fn a_foot_goes_to_the_origin() {
    for place in [DVec3::new(153.0, 2.0, 0.0), SITE] {
        let mut gltf = Gltf::triangle();
        gltf.json["nodes"][0]["translation"] = json!(place.to_array());
        let mut model = gltf.model();
        model.put_foot_at_origin();
        let again = loader().read(&model.to_glb().unwrap()).unwrap();
        assert_corners(&corners(&again), &triangles_at(&[DVec3::X * -0.5]));
    }
}
