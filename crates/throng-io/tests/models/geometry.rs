use glam::{Mat4, Quat, Vec3};
use meshoptimizer_rs::codec;
use serde_json::json;

use crate::build::*;
use crate::common::{loader, save_and_load};

#[test]
fn a_data_uri_loads_as_a_glb_does_and_gets_flat_normals() {
    let gltf = Gltf::triangle();
    let text = format!("\u{feff}\n{}", gltf.text(&data_uri(&gltf.data)));
    let model = loader().read(text.as_bytes()).unwrap().model;
    assert_eq!(model, gltf.model());
    assert_eq!(triangles_of(&model), [TRIANGLE]);
    assert_eq!(model.parts()[0].mesh.vertices().normals, [[0.0, 0.0, 1.0]; 3]);
    assert_eq!(model.warnings(), [""; 0]);
}

#[test]
fn strips_and_fans_keep_their_winding() {
    let [a, b, c, d] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    for (mode, corners) in [(5, [a, b, d, c]), (6, [a, b, c, d])] {
        let mut gltf = Gltf::of(&corners);
        gltf.primitive()["mode"] = mode.into();
        let areas: Vec<f32> =
            gltf.model().rest_triangles().map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).collect();
        assert_eq!(areas, [0.5, 0.5], "mode {mode}");
    }
}

#[test]
fn points_and_lines_give_a_warning() {
    for (mode, what) in [(0, "points"), (1, "lines"), (2, "lines"), (3, "lines")] {
        let mut gltf = Gltf::triangle();
        gltf.primitive()["mode"] = mode.into();
        assert_warns(&gltf.model(), what);
        assert_eq!(gltf.model().triangles(), 0);
    }
}

#[test]
fn quantised_interleaved_attributes_are_widened() {
    let mut gltf = Gltf::triangle();
    let rows: [[i16; 6]; 3] = [[0, 0, 0, 0, 0, 0], [-7, 0, 0, 0, -1, 0], [0, 9, 0, 0, 0, -1]];
    let view = gltf.add_view(bytemuck::cast_slice(&rows));
    gltf.json["bufferViews"][view]["byteStride"] = 12.into();
    gltf.json["accessors"][0] =
        json!({ "bufferView": view, "componentType": I16, "count": 3, "type": "VEC3" });
    let uvs = json!({ "bufferView": view, "byteOffset": 8, "componentType": U16, "normalized": true, "count": 3, "type": "VEC2" });
    gltf.primitive()["attributes"]["TEXCOORD_1"] = gltf.push("accessors", uvs).into();
    gltf.primitive()["attributes"]["COLOR_0"] = gltf.add_normalised(&[[255_u8, 0, 51]; 3], U8).into();
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let model = gltf.model();
    let vertices = model.parts()[0].mesh.vertices();
    assert_eq!(vertices.positions, [[0.0; 3], [-7.0, 0.0, 0.0], [0.0, 9.0, 0.0]]);
    assert_eq!(vertices.uv1, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    assert_eq!(vertices.colours, [[1.0, 0.0, 0.2, 1.0]; 3]);
    assert_eq!(triangles_of(&save_and_load(&model, "quantised")), triangles_of(&model));
}

#[test]
fn sparse_values_replace_stored_ones_or_zeros() {
    let mut gltf = Gltf::triangle();
    let (places, values) = (gltf.add_view(&[2]), gltf.add_view(bytemuck::cast_slice(&[0.0_f32, 5.0, 0.0])));
    gltf.json["accessors"][0]["sparse"] = json!({ "count": 1, "indices": { "bufferView": places, "componentType": U8 }, "values": { "bufferView": values } });
    assert_eq!(triangles_of(&gltf.model()), [[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 5.0, 0.0]]]);
    gltf.json["accessors"][0]["bufferView"].take();
    assert_eq!(triangles_of(&gltf.model()), [[[0.0; 3], [0.0; 3], [0.0, 5.0, 0.0]]]);
}

#[test]
fn meshopt_views_decode_under_both_names() {
    for name in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        let mut gltf = Gltf::triangle();
        let compress =
            |gltf: &mut Gltf, accessor: usize, packed: Vec<u8>, mode: &str, stride: usize, filter: &str| {
                let view = gltf.add_view(&packed);
                let mut extension = gltf.json["bufferViews"][view].take();
                (extension["mode"], extension["filter"]) = (mode.into(), filter.into());
                (extension["count"], extension["byteStride"]) = (3.into(), stride.into());
                gltf.json["bufferViews"][view] =
                    json!({ "buffer": 1, "byteLength": 3 * stride, "extensions": { name: extension } });
                gltf.json["accessors"][accessor]["bufferView"] = view.into();
            };
        let colours = gltf.add_normalised(&[[0_u8; 4]; 3], U8);
        let indices = gltf.add_accessor(&[0_u16; 3], U16);
        (gltf.primitive()["attributes"]["COLOR_0"], gltf.primitive()["indices"]) =
            (colours.into(), indices.into());
        let workspace = || meshoptimizer_rs::Workspace::default();
        let vertices = |bytes: &[u8]| {
            codec::encode_vertex_buffer(bytes, 3, bytes.len() / 3, Default::default(), &mut workspace())
                .unwrap()
        };
        compress(&mut gltf, 0, vertices(bytemuck::cast_slice(&TRIANGLE)), "ATTRIBUTES", 12, "NONE");
        compress(
            &mut gltf,
            indices,
            codec::encode_index_buffer(&[0, 1, 2], Default::default(), &mut workspace()).unwrap(),
            "TRIANGLES",
            2,
            "NONE",
        );
        let red =
            codec::encode_filter_color(3, 4, 8, &[1.0, 0.0, 0.0, 1.0].repeat(3), &mut workspace()).unwrap();
        compress(&mut gltf, colours, vertices(&red), "ATTRIBUTES", 4, "COLOR");
        gltf.json["buffers"] = json!([{ "byteLength": gltf.data.len() }, { "byteLength": 36, "extensions": { name: { "fallback": true } } }]);
        gltf.json["extensionsRequired"] = json!([name]);

        let model = gltf.model();
        assert_eq!(triangles_of(&model), [TRIANGLE]);
        let [r, g, b, _] = model.parts()[0].mesh.vertices().colours[0];
        assert!(r > 0.99 && g < 0.01 && b < 0.01);
        assert_eq!(save_and_load(&model, name), model);
    }
}

#[test]
fn matrices_place_nodes_even_when_mirrored_or_flat() {
    for scale in [Vec3::new(2.0, 3.0, 4.0), Vec3::new(-2.0, 1.0, 1.0), Vec3::new(1.0, 2.0, 0.0)] {
        let matrix = Mat4::from_scale_rotation_translation(scale, Quat::from_rotation_y(0.7), Vec3::X);
        let mut gltf = Gltf::triangle();
        gltf.json["nodes"] = json!([{ "children": [1], "matrix": matrix.to_cols_array() }, { "mesh": 0, "translation": [0, 1, 0] }]);
        let model = gltf.model();
        for (found, point) in
            model.posed_positions(&model.parts()[0], model.rest_palette()).into_iter().zip(TRIANGLE)
        {
            assert!(found.abs_diff_eq(matrix.transform_point3(Vec3::from(point) + Vec3::Y), 1e-5), "{scale}");
        }
        assert_eq!(model.warnings(), [""; 0]);
    }
}

#[test]
fn a_scene_that_lists_a_child_draws_it_once() {
    for (number, listed) in [json!([0]), json!([0, 1])].into_iter().enumerate() {
        let mut gltf = Gltf::triangle();
        gltf.push("nodes", json!({ "children": [0] }));
        gltf.json["scenes"][0]["nodes"] = listed;
        assert_warns(&gltf.model(), "has a parent");
        assert_eq!(gltf.model().triangles(), 1);
        assert_eq!(save_and_load(&gltf.model(), &format!("listed child {number}")).warnings(), [""; 0]);
    }
}

#[test]
fn only_the_default_scene_is_drawn_and_a_file_without_one_draws_everything() {
    let mut gltf = Gltf::triangle();
    gltf.push("nodes", json!({ "mesh": 0, "translation": [5, 0, 0] }));
    gltf.json["scene"] = gltf.push("scenes", json!({ "nodes": [1] })).into();
    assert_eq!((gltf.model().triangles(), gltf.model().bounds().min.x), (1, 5.0));
    (gltf.json["scene"], gltf.json["scenes"]) = (json!(null), json!(null));
    assert_eq!(gltf.model().triangles(), 2);
}

#[test]
fn skins_morphs_and_clips_pose_the_mesh() {
    let mut gltf = Gltf::triangle();
    gltf.set_attribute("JOINTS_0", &[[0_u8; 4]; 3], U8);
    gltf.primitive()["attributes"]["WEIGHTS_0"] = gltf.add_normalised(&[[200_u8, 50, 0, 0]; 3], U8).into();
    gltf.primitive()["targets"] = json!([{ "POSITION": gltf.add_accessor(&[[0.0_f32, 0.0, 2.0]; 3], F32) }]);
    gltf.json["meshes"][0]["weights"] = json!([0.5]);
    gltf.json["nodes"] = json!([{ "mesh": 0, "skin": 0 }, { "name": "bone" }]);
    gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
    let bind = gltf.add_accessor(&[Mat4::from_translation(Vec3::Y).to_cols_array()], F32);
    gltf.push("skins", json!({ "joints": [1], "inverseBindMatrices": bind }));
    let (input, output) =
        (gltf.add_accessor(&[0.0_f32, 2.0], F32), gltf.add_accessor(&[[0.0_f32; 3], [8.0, 0.0, 0.0]], F32));
    let channels = json!([{ "sampler": 0, "target": { "node": 1, "path": "translation" } }]);
    gltf.push(
        "animations",
        json!({ "name": "Slide", "channels": channels, "samplers": [{ "input": input, "output": output }] }),
    );

    let model = gltf.model();
    let palette = model.palette(&model.pose_at(model.clip_index("Slide").unwrap(), 0.5));
    assert!(
        model.posed_positions(&model.parts()[0], &palette)[0].abs_diff_eq(Vec3::new(2.0, 1.0, 1.0), 1e-6)
    );
    assert_eq!(save_and_load(&model, "posed"), model);
}

#[test]
fn the_heaviest_four_of_eight_joints_are_kept() {
    let mut gltf = Gltf::triangle();
    gltf.set_attribute("JOINTS_0", &[[0_u8, 1, 2, 3]; 3], U8);
    gltf.set_attribute("WEIGHTS_0", &[[0.2_f32, 0.05, 0.2, 0.2]; 3], F32);
    gltf.set_attribute("JOINTS_1", &[[4_u8, 0, 0, 0]; 3], U8);
    gltf.set_attribute("WEIGHTS_1", &[[0.35_f32, 0.0, 0.0, 0.0]; 3], F32);
    assert_eq!(gltf.model().parts()[0].mesh.vertices().joints[0], [0, 4, 2, 3]);
    assert_warns(&gltf.model(), "more than four joints");
}

#[test]
fn an_unknown_extension_is_named_whether_optional_or_required() {
    let mut gltf = Gltf::triangle();
    gltf.json["extensionsUsed"] = json!(["ACME_sparkle"]);
    assert_warns(&gltf.model(), "ACME_sparkle");
    gltf.json["extensionsRequired"] = json!(["ACME_sparkle"]);
    assert!(gltf.read().unwrap_err().to_string().contains("ACME_sparkle"));
}
