//! Every file saved here also goes through the Khronos validator, in `scripts/validate-gltf.sh`.

use std::fs;

use glam::{Affine2, Mat4, Vec2, Vec3};
use serde_json::json;
use throng_io::ModelFile;
use throng_model::{
    Channel, Clip, Interpolation, LevelOptions, Map, Material, Mesh, Model, MorphTarget, Node, Part,
    Property, Skin, Switch, Texture, Vertices, Wrap,
};

use crate::build::*;
use crate::common::{assert_same_levels, contains, json_of, loader, save_and_load, validated_path};

#[test]
fn built_in_models_load_back_with_their_levels() {
    for name in Model::BUILTINS {
        let model = Model::builtin(name).unwrap();
        let again = save_and_load(&model, &format!("built-in {name}"));
        let outline = |model: &Model| -> Vec<_> {
            model.levels().iter().map(|level| (level.triangles(), level.error)).collect()
        };
        assert_eq!(outline(&again), outline(&model), "{name}");
        assert_eq!(triangles_of(&again), triangles_of(&model), "{name}");
        assert_eq!(again.impostor(), model.impostor(), "{name}");
        assert!(again.materials() == model.materials(), "{name}");
        for clip in 0..model.clips().len() {
            let [before, after] =
                [&model, &again].map(|model| model.posed_bounds(&model.palette(&model.pose_at(clip, 0.3))));
            assert!(
                before.min.abs_diff_eq(after.min, 1e-4) && before.max.abs_diff_eq(after.max, 1e-4),
                "{name}"
            );
        }
    }
}

#[test]
fn a_saved_model_hides_the_same_parts_by_each_name() {
    let (ball, mut builder) = (Model::builtin("sphere").unwrap().parts()[0].mesh.clone(), Model::builder());
    let material = builder.material(Material::default());
    let [left, right] =
        [("left", -2.0), ("right", 2.0)].map(|(name, x)| builder.node(Node::new(name, None, Vec3::X * x)));
    let part = |name| Part::new(ball.clone(), material).with_name(name);
    for part in [
        part("body"),
        part("").with_node(left),
        part("").with_node(right),
        part("cap").with_node(right),
        part("hat"),
    ] {
        builder.part(part);
    }
    let mut model = builder.build().unwrap();
    model.build_levels(LevelOptions::default());
    let again = save_and_load(&model, "named parts");
    assert!(model.levels().len() > 1);
    for (name, hidden) in [("body", 1), ("left", 1), ("right", 2), ("cap", 1), ("hat", 1)] {
        let left = |model: &Model| -> Vec<_> {
            model.without([name]).levels().iter().map(|level| level.triangles()).collect()
        };
        assert_eq!(left(&again), left(&model), "{name}");
        assert_eq!(left(&again)[0], (5 - hidden) * ball.triangles(), "{name}");
    }
}

#[test]
fn names_extras_images_and_unknown_data_survive() {
    let mut gltf = Gltf::hill();
    let image = png(&[[1, 2, 3, 255], [4, 5, 6, 255]]);
    gltf.set_texture(json!({ "uri": data_uri(&image) }));
    let count = gltf.model().parts()[0].mesh.vertices().len();
    gltf.set_attribute("_AGE", &vec![7.5_f32; count], F32);
    let private = gltf.add_view(b"private bytes");
    gltf.json["extensions"]["ACME_notes"] = json!({ "bufferView": private, "tags": [] });
    gltf.json["nodes"][0]["camera"] = gltf
        .push("cameras", json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } }))
        .into();
    gltf.json["asset"]["copyright"] = "CC0".into();
    let named = ["nodes", "meshes", "materials", "scenes", "images", "textures", "cameras"];
    for key in named {
        (gltf.json[key][0]["name"], gltf.json[key][0]["extras"]) =
            (key.into(), json!({ "kept": [key, null, []] }));
    }

    let mut model = Model::from_bytes(&gltf.glb()).unwrap();
    model.set_tolerance(2.5);
    assert!(model.levels().len() > 2);
    let again = save_and_load(&model, "everything");
    assert_same_levels(&again, &model);
    assert_eq!(again, model);
    let glb = again.to_glb().unwrap();
    let json = json_of(&glb);
    for key in named {
        assert_eq!(
            (&json[key][0]["name"], &json[key][0]["extras"]["kept"]),
            (&json!(key), &json!([key, null, []]))
        );
    }
    assert!(contains(&glb, &image) && contains(&glb, b"private bytes"));
    assert_eq!(
        (&json["asset"]["copyright"], &json["extensions"]["ACME_notes"]["tags"]),
        (&json!("CC0"), &json!([]))
    );
    assert!(json["meshes"][1]["primitives"][0]["attributes"]["_AGE"].is_u64());
}

#[test]
fn other_viewers_see_the_full_model_and_falling_hints() {
    let model = Model::from_bytes(&Gltf::hill().glb()).unwrap();
    let json = json_of(&model.to_glb().unwrap());
    assert_eq!((&json["scenes"][0]["nodes"], &json["extensionsRequired"]), (&json!([0]), &json!(null)));
    let indices = json["meshes"][0]["primitives"][0]["indices"].as_u64().unwrap() as usize;
    assert_eq!(json["accessors"][indices]["count"], model.triangles() * 3);
    let hints: Vec<f64> =
        serde_json::from_value(json["nodes"][0]["extras"]["MSFT_screencoverage"].clone()).unwrap();
    assert_eq!(hints.len(), model.levels().len());
    assert!(hints.is_sorted_by(|a, b| a >= b) && hints[0] > hints[hints.len() - 2], "{hints:?}");
    assert_eq!(json["extras"]["throng"]["version"], 2);
}

#[test]
fn saving_in_place_replaces_the_levels_and_does_not_grow() {
    let path = validated_path("in place");
    fs::write(&path, Gltf::hill().glb()).unwrap();
    let rebuild = |levels| {
        let mut model = loader().open(&path).unwrap().model;
        model.build_levels(LevelOptions::default().levels(levels));
        model.save(&path).unwrap();
        assert_same_levels(&Model::load(&path).unwrap(), &model);
        (model.levels().len(), fs::read(&path).unwrap())
    };
    let (three, kept, one, three_again) = (rebuild(3), rebuild(0), rebuild(1), rebuild(3));
    assert_eq!([three.0, kept.0, one.0], [4, 4, 2]);
    assert!(one.1.len() < three.1.len());
    assert_eq!([kept.1.len(), three_again.1.len()], [three.1.len(); 2]);

    let mut cleared = loader().open(&path).unwrap().model;
    cleared.clear_levels();
    assert!(!contains(&cleared.to_glb().unwrap(), b"MSFT_lod"));
}

#[test]
fn levels_follow_nodes_that_move_morph_and_have_children() {
    let mut gltf = Gltf::hill();
    let bump: Vec<_> =
        gltf.model().parts()[0].mesh.vertices().positions.iter().map(|p| [0.0, p[0] * p[0], 0.0]).collect();
    gltf.primitive()["targets"] = json!([{ "POSITION": gltf.add_accessor(&bump, F32) }]);
    gltf.json["nodes"] = json!([{ "name": "body", "mesh": 0, "weights": [0.25], "children": [1] }, { "mesh": 0, "translation": [3, 0, 0] }]);
    let (times, moves) =
        (gltf.add_accessor(&[0.0_f32, 1.0], F32), gltf.add_accessor(&[[0.0_f32; 3], [1.0; 3]], F32));
    let channel =
        |sampler, node, path| json!({ "sampler": sampler, "target": { "node": node, "path": path } });
    let channels = [channel(0, 0, "translation"), channel(1, 0, "weights"), channel(1, 1, "weights")];
    let samplers = json!([{ "input": times, "output": moves }, { "input": times, "output": times, "interpolation": "STEP" }]);
    gltf.push("animations", json!({ "name": "Swell", "channels": channels, "samplers": samplers }));

    let model = Model::from_bytes(&gltf.glb()).unwrap();
    assert!(model.levels().len() > 1);
    let once = save_and_load(&model, "moving");
    assert_eq!(once, model);
    assert_eq!(save_and_load(&once, "moving twice"), model);
    assert_eq!(once.to_glb().unwrap().len(), model.to_glb().unwrap().len());
}

#[test]
fn hand_made_levels_keep_their_distances_and_materials() {
    let mut model = Gltf::hill().model();
    model.add_simplified_level(0.5, Switch::Error(0.125)).unwrap();
    let mut stand_in = Model::cube();
    stand_in.set_material(0, Material::new([1.0, 0.0, 0.0]));
    model.add_level(&stand_in, Switch::Distance(40.0)).unwrap();
    let again = save_and_load(&model, "by hand");
    let outline = |model: &Model| -> Vec<_> {
        let colour = |part: &Part| model.materials()[part.material].colour;
        model
            .levels()
            .iter()
            .map(|l| (l.triangles(), l.error, l.distance, l.hand_made, colour(&l.parts[0])))
            .collect()
    };
    assert_eq!(outline(&again), outline(&model));
    assert_eq!(again.levels()[2].distance, Some(40.0));
}

#[test]
fn an_edited_material_is_saved_with_all_its_settings() {
    let mut model = Model::from_bytes(&Gltf::hill().glb()).unwrap();
    let mut map = Map::from(Texture::from_fn(2, 2, |x, y| [x as u8, y as u8, 9, 255]));
    (map.wrap, map.nearest) = ([Wrap::Mirror, Wrap::Clamp], true);
    let material = model.material_mut(0).unwrap();
    (material.normal_map, material.lightmap, material.normal_scale) =
        (Some(map.clone()), Some(map.clone()), 0.5);
    (material.emissive, material.cutoff, material.unlit) = ([4.0, 1.0, 0.0], Some(0.25), true);
    (material.specular, material.translucency, material.tint) = (0.5, 0.75, [[0.5; 3], [2.0; 3]]);
    assert_eq!(save_and_load(&model, "edited"), model);

    map.transform = Affine2::from_scale_angle_translation(Vec2::new(2.0, -3.0), 0.4, Vec2::ONE);
    model.material_mut(0).unwrap().colour_map = Some(map.clone());
    let again = save_and_load(&model, "edited transform");
    assert!(again.materials()[0].colour_map.as_ref().unwrap().transform.abs_diff_eq(map.transform, 1e-5));
}

#[test]
fn a_rig_that_gltf_cannot_state_directly_still_saves() {
    let plain = Vertices::new(TRIANGLE.to_vec());
    let skinned =
        plain.clone().with_joints(vec![[0, 1, 1, 9]; 3]).with_weights(vec![[0.5, 0.25, 0.25, 0.0]; 3]);
    let morphing = plain.clone().with_targets(vec![MorphTarget::new(vec![[0.0, 0.0, 1.0]; 3])]);
    let part = |vertices: Vertices| Part::new(Mesh::new(vertices, vec![0, 1, 2]).unwrap(), 0).with_node(0);
    let mut builder = Model::builder();
    builder.material(Material::default());
    let joints = [Vec3::X, Vec3::Y].map(|offset| builder.node(Node::new("loose", None, offset)));
    let skin = builder.skin(Skin::new(joints.to_vec(), vec![Mat4::IDENTITY; 2]));
    [part(skinned).with_skin(skin), part(morphing), part(plain)]
        .into_iter()
        .for_each(|part| builder.part(part));
    let weights =
        Channel::new(0, Property::Weights, Interpolation::Linear, vec![0.0, 0.0, 1.0], vec![0.0, 0.0, 1.0]);
    builder.clip(Clip::new("Lift", vec![weights]));
    let model = builder.build().unwrap();

    let posed = |model: &Model| -> Vec<_> {
        let palette = model.palette(&model.pose_at(0, 0.5));
        model.parts().iter().map(|part| model.posed_positions(part, &palette)).collect()
    };
    assert_eq!(posed(&save_and_load(&model, "odd rig")), posed(&model));
}

#[test]
fn a_placeholder_is_not_saved() {
    assert!(
        Model::missing("oak.glb".into(), "gone".into()).to_glb().unwrap_err().cause().contains("oak.glb")
    );
}
