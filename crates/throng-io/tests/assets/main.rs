//! Real models, from the folder that THRONG_ASSETS names.

#[path = "../common/mod.rs"]
mod common;

use std::path::{Path, PathBuf};

use common::{assert_same_levels, contains, json_of, loader, save_and_load, validated_path};
use glam::{Vec2, Vec3};
use throng_io::{ModelFile, Pack};
use throng_model::{LevelOptions, Model, Wrap};

fn asset(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("THRONG_ASSETS").expect("set THRONG_ASSETS to the folder of test models"))
        .join(name)
}

fn load(name: &str) -> Model {
    loader().merge_instances(true).open(asset(name)).unwrap().model
}

fn models_under(folder: &Path) -> Vec<PathBuf> {
    let is_model =
        |path: &Path| ["glb", "gltf", "obj"].iter().any(|known| path.extension() == Some(known.as_ref()));
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() { models_under(&path) } else { Vec::from_iter(is_model(&path).then_some(path)) }
        })
        .collect()
}

fn mean_colour(model: &Model, slot: usize) -> Vec3 {
    let texels = model.materials()[slot].colour_map.as_ref().unwrap().texture.pixels().as_chunks::<4>().0;
    let opaque: Vec<_> = texels.iter().filter(|texel| texel[3] > 128).collect();
    let sum: glam::DVec3 =
        opaque.iter().map(|texel| glam::DVec3::from([texel[0], texel[1], texel[2]].map(f64::from))).sum();
    (sum / opaque.len() as f64).as_vec3()
}

#[test]
fn every_model_loads_whole_and_survives_saving_with_levels() {
    let paths = models_under(&asset(""));
    assert!(paths.len() >= 38, "only {} models found", paths.len());
    for path in paths {
        let mut model = loader().merge_instances(true).open(&path).unwrap().model;
        let name = model.name().to_owned();
        assert!(model.triangles() > 0 && model.bounds().size().length() > 0.0, "{name}");
        assert!(
            !model.warnings().iter().any(|warning| warning.contains("without it")),
            "{name}: {:?}",
            model.warnings()
        );
        if model.levels().len() == 1 {
            model.build_levels(LevelOptions::default().levels(2).tolerance(1.5));
        }
        let again = save_and_load(&model, &format!("asset {}", path.file_name().unwrap().display()));
        assert_same_levels(&again, &model);
        assert!(again == model, "{name} changed");
        assert!(Model::unpack(&model.pack().unwrap()).unwrap() == model, "{name} changed when packed");
        assert_eq!(
            again.to_glb().unwrap().len(),
            model.to_glb().unwrap().len(),
            "{name} changes size when saved twice"
        );
    }
}

#[test]
fn triangle_counts_are_those_of_the_files() {
    for (name, triangles) in [
        ("models/tree_maple.glb", 11_630),
        ("models/rock_scan.glb", 93_470),
        ("models/Fox.glb", 576),
        ("models/CesiumMilkTruck.glb", 3_624),
        ("models/lowpoly_tree_pineRoundA.glb", 204),
        ("formats/potted_plant_meshopt.glb", 8_697),
        ("formats/CesiumBalloonKTX2.glb", 13_224),
        ("formats/MeshPrimitiveModes.gltf", 16),
        ("formats/SimpleInstancing.glb", 12 * 125),
        ("formats/obj_trees/trees_A_large.obj", 864),
    ] {
        assert_eq!(load(name).triangles(), triangles, "{name}");
    }
}

#[test]
fn compressed_boxes_are_unit_cubes_that_face_outwards() {
    for name in ["BoxDraco/BoxDraco.gltf", "BoxMeshopt.glb", "BoxInterleaved.glb"] {
        let model = load(&format!("formats/{name}"));
        let volume: f32 = model.rest_triangles().map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!((volume - 1.0).abs() < 0.01, "{name}: {volume}");
        let vertices = model.parts()[0].mesh.vertices();
        let centre =
            vertices.positions.iter().map(|point| Vec3::from(*point)).sum::<Vec3>() / vertices.len() as f32;
        let outwards = |(point, normal): (&[f32; 3], &[f32; 3])| {
            (Vec3::from(*point) - centre).dot(Vec3::from(*normal)) > 0.0
        };
        assert!(vertices.positions.iter().zip(&vertices.normals).all(outwards), "{name}");
    }
}

#[test]
fn the_quantised_maple_matches_its_plain_twin() {
    let (plain, packed) = (load("models/tree_maple.glb"), load("formats/tree_maple_quantized_webp.glb"));
    let margin = plain.bounds().size().length() * 1e-4;
    let close = |(a, b): ([Vec3; 3], [Vec3; 3])| (0..3).all(|corner| a[corner].distance(b[corner]) < margin);
    assert!(plain.rest_triangles().zip(packed.rest_triangles()).all(close));
    assert!((0..2).all(|slot| mean_colour(&plain, slot).distance(mean_colour(&packed, slot)) < 3.0));
}

#[test]
fn basis_textures_decode_to_pictures() {
    let balloon = load("formats/CesiumBalloonKTX2.glb");
    assert_eq!(balloon.materials().iter().filter(|material| material.colour_map.is_some()).count(), 3);
    let basket = mean_colour(&balloon, 1);
    assert!(basket.x > basket.y && basket.y > basket.z, "wicker is brown, not {basket}");
}

#[test]
fn basis_textures_stay_compressed_when_packed() {
    let files = |model: &Model| -> Vec<Vec<u8>> {
        let maps = model.materials().iter().filter_map(|material| material.colour_map.as_ref());
        maps.filter_map(|map| Some(map.texture.compressed()?.bytes().to_vec())).collect()
    };
    let balloon = load("formats/CesiumBalloonKTX2.glb");
    let sent = files(&Model::unpack(&balloon.pack().unwrap()).unwrap());
    assert_eq!(sent.len(), 3);
    assert!(sent == files(&balloon));
}

#[test]
fn only_cut_outs_with_holes_are_translucent() {
    let translucency =
        |name| load(name).materials().iter().map(|material| material.translucency).collect::<Vec<_>>();
    assert_eq!(translucency("models/tree_maple.glb"), [0.0, 0.3]);
    assert_eq!(translucency("models/grass_cards.glb"), [0.3]);
    assert_eq!(translucency("models/fern.glb"), [0.0]);
}

#[test]
fn texture_transforms_turn_the_right_way() {
    let model = load("formats/TextureTransformTest/TextureTransformTest.gltf");
    let turned = model.materials().iter().find(|material| material.name == "Rotation").unwrap();
    let map = turned.colour_map.as_ref().unwrap();
    let angle = std::f32::consts::FRAC_PI_8;
    assert!(map.transform.transform_point2(Vec2::X).abs_diff_eq(Vec2::new(angle.cos(), -angle.sin()), 1e-5));
    assert_eq!(map.wrap, [Wrap::Clamp; 2]);
}

#[test]
fn off_spec_trees_load_with_a_warning() {
    assert!(
        load("models/lowpoly_tree_pineRoundA.glb")
            .warnings()
            .iter()
            .any(|warning| warning.contains("has a parent"))
    );
}

#[test]
fn characters_move() {
    assert_eq!(load("models/Fox.glb").clip_index("Run"), Some(2));
    for name in [
        "models/Fox.glb",
        "models/CesiumMan.glb",
        "models/AnimatedMorphSphere.glb",
        "formats/AnimatedMorphCube/AnimatedMorphCube.gltf",
    ] {
        let model = load(name);
        let at = |share: f32| model.palette(&model.pose_at(0, model.clips()[0].duration() * share));
        assert_ne!(at(0.0), at(0.4), "{name}");
    }
}

#[test]
fn another_tools_levels_keep_their_hints() {
    let model = Model::load(asset("formats/msft-lod.gltf")).unwrap();
    let hints: Vec<_> = model.levels().iter().map(|level| level.screen_coverage).collect();
    assert_eq!(hints, [None, Some(0.2), Some(0.05)]);
    assert_eq!(model.levels().iter().map(|level| level.triangles()).sum::<usize>(), 2_052);
    assert!(model.levels()[1].error > 0.0);
}

#[test]
fn instancing_stays_a_batch_through_saving() {
    let path = validated_path("asset batches");
    loader().open(asset("formats/SimpleInstancing.glb")).unwrap().save(&path).unwrap();
    let loaded = loader().open(&path).unwrap();
    assert_eq!((loaded.model.triangles(), loaded.batches.len(), loaded.batches[0].1.len()), (0, 1, 125));
}

#[test]
fn side_images_are_embedded_unchanged() {
    let glb = load("formats/box-webp-fallback/box-textured-with-fallback.gltf").to_glb().unwrap();
    for image in ["cesium logo.png", "cesium logo.webp"] {
        assert!(
            contains(&glb, &std::fs::read(asset("formats/box-webp-fallback").join(image)).unwrap()),
            "{image}"
        );
    }
    assert!(json_of(&glb)["images"].as_array().unwrap().iter().all(|image| image["uri"].is_null()));
}

#[test]
fn every_truncation_of_compressed_data_is_an_error() {
    let whole = std::fs::read(asset("formats/BoxMeshopt.glb")).unwrap();
    assert!((0..whole.len()).all(|length| loader().read(&whole[..length]).is_err()));

    let folder = tempfile::tempdir().unwrap();
    let data = std::fs::read(asset("formats/BoxDraco/Box.bin")).unwrap();
    std::fs::write(folder.path().join("Box.bin"), data).unwrap();
    let mut json: serde_json::Value =
        serde_json::from_slice(&std::fs::read(asset("formats/BoxDraco/BoxDraco.gltf")).unwrap()).unwrap();
    for length in 0..json["bufferViews"][0]["byteLength"].as_u64().unwrap() {
        json["bufferViews"][0]["byteLength"] = length.into();
        let error = loader().asset_root(folder.path()).read(json.to_string().as_bytes()).unwrap_err();
        assert!(error.to_string().contains("Draco"), "{error}");
    }
}

#[test]
fn blended_grass_is_cut_out_and_a_blended_pane_is_not() {
    let drawn_as = |name, slot: usize| {
        let material = load(name).materials()[slot].clone();
        (material.transparent, material.cutoff)
    };
    assert_eq!(drawn_as("models/grass_cards.glb", 0), (false, Some(0.5)));
    assert_eq!(drawn_as("formats/AlphaBlendModeTest.glb", 1), (true, None));
}
