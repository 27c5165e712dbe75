//! Nodes that share a mesh, as instances.

use serde_json::json;
use throng_io::{Loaded, ModelFile, ModelLoader, SceneFile, SceneOptions};
use throng_model::Model;
use throng_scene::Ray;

use crate::build::*;
use crate::common::{assert_same_levels, loader, validated_path};
use crate::origins::{assert_corners, corners};

/// Under node 0, a row of mesh 0, and then one node with a mesh of its own.
fn street(mut gltf: Gltf, houses: usize) -> Gltf {
    let lamp = gltf.add_mesh(&TRIANGLE);
    let house = |number: usize| json!({ "mesh": 0, "name": format!("House {number}"), "translation": [3 * number, 0, 0] });
    let group = json!({ "name": "Street", "scale": [2, 2, -2], "children": Vec::from_iter(1..=houses + 1) });
    let nodes = [group].into_iter().chain((0..houses).map(house));
    gltf.json["nodes"] = nodes.chain([json!({ "mesh": lamp, "translation": [0, 9, 0] })]).collect();
    gltf
}

fn apart() -> ModelLoader {
    loader().instance_repeats(true)
}

fn counts(loaded: &Loaded) -> (usize, Vec<usize>) {
    (loaded.model.triangles(), loaded.batches.iter().map(|(_, batch)| batch.len()).collect())
}

#[test]
fn repeats_become_a_batch_in_the_same_places_only_when_asked() {
    let mut gltf = street(Gltf::triangle(), 10);
    gltf.json["nodes"][3]["name"].take();
    let (loaded, whole) = (apart().read(&gltf.glb()).unwrap(), gltf.read().unwrap());
    assert_eq!([&loaded, &whole].map(counts), [(1, vec![10]), (11, vec![])]);
    assert_corners(&corners(&loaded), &corners(&whole));
    assert_eq!([1, 2, 10].map(|instance| loaded.name(0, instance)), [Some("House 1"), Some("Street"), None]);
    assert_eq!(Model::from_bytes(&gltf.glb()).unwrap().triangles(), 11);
    assert_eq!(
        counts(&apart().read(&street(Gltf::triangle(), 4).glb()).unwrap()),
        (5, vec![]),
        "a cart is one thing"
    );
}

#[test]
fn what_a_clip_moves_stays_in_the_model_and_levels_are_saved_for_both() {
    for houses in [10, 20] {
        let mut gltf = street(Gltf::hill(), houses);
        let sampler = json!({ "input": gltf.add_accessor(&[0.0_f32, 1.0, 2.0], F32), "output": gltf.add_accessor(&TRIANGLE, F32) });
        let channel = json!({ "sampler": 0, "target": { "node": 1, "path": "translation" } });
        gltf.push("animations", json!({ "samplers": [sampler], "channels": [channel] }));
        let (loaded, path) = (
            apart().build_levels(true).read(&gltf.glb()).unwrap(),
            validated_path(&format!("street-{houses}")),
        );
        assert_eq!(counts(&loaded), (883, vec![houses - 1]));
        assert!(loaded.batches[0].0.levels().len() > 2);

        loaded.save(&path).unwrap();
        let again = apart().open(&path).unwrap();
        assert_eq!(
            (&again.batches[0].1, again.name(0, 0), again.model.warnings()),
            (&loaded.batches[0].1, Some("House 1"), &[][..])
        );
        assert_same_levels(&again.batches[0].0, &loaded.batches[0].0);
        assert_eq!(again.model.levels().len(), loaded.model.levels().len());

        let (whole, own) = (Model::load(&path).unwrap(), loaded.batches[0].0.levels());
        assert!(whole.triangles() == 882 * houses + 1 && whole.warnings().is_empty());
        assert!(whole.levels().iter().zip(own).all(|(whole, own)| whole.error >= 2.0 * own.error));
        assert!(whole.levels()[own.len() - 1].triangles() < 883 + houses * own[own.len() - 1].triangles());

        loaded.save_level(1, &path).unwrap();
        assert_eq!(apart().open(&path).unwrap().batches[0].0.triangles(), own[1].triangles());
    }
}

#[test]
fn a_file_that_was_levelled_as_one_stays_one_until_its_levels_are_dropped() {
    let saved = Model::from_bytes(&street(Gltf::hill(), 9).glb()).unwrap().to_glb().unwrap();
    assert_eq!(counts(&apart().read(&saved).unwrap()), (7939, vec![]));
    let bare = apart().keep_levels(false).read(&saved).unwrap();
    assert_eq!(
        (counts(&bare), bare.batches[0].0.levels().len(), bare.model.warnings()),
        ((1, vec![9]), 1, &[][..])
    );
}

#[test]
fn levels_that_are_marked_by_name_go_with_their_repeats() {
    let mut gltf = Gltf::hill();
    let simple = gltf.add_mesh(&TRIANGLE);
    let pair = |copy: usize| {
        [0, simple].map(|mesh| json!({ "mesh": mesh, "name": format!("Rock_LOD{mesh}.{copy:03}"), "translation": [copy, 0, 0] }))
    };
    (gltf.json["nodes"], gltf.json["scenes"][0]["nodes"]) =
        ((0..9).flat_map(pair).collect(), (0..18).collect());
    let (loaded, path) = (apart().read(&gltf.glb()).unwrap(), validated_path("named-repeats"));
    loaded.save(&path).unwrap();
    for loaded in [loaded, apart().open(&path).unwrap()] {
        let triangles: Vec<_> = loaded.batches[0].0.levels().iter().map(|level| level.triangles()).collect();
        assert_eq!(
            (counts(&loaded), triangles, loaded.model.warnings()),
            ((0, vec![9]), vec![882, 1], &[][..])
        );
    }
}

#[test]
fn instances_have_their_colours_as_a_batch_and_merged() {
    let mut gltf = Gltf::triangle();
    let colours = gltf.add_normalised(&[[255_u8, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]], U8);
    gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] =
        json!({ "TRANSLATION": 0, "_COLOR_0": colours });
    let expected = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    assert!(gltf.read().unwrap().batches[0].1.iter().map(|(_, it)| it.colour).eq(expected));
    let merged = Model::from_bytes(&gltf.glb()).unwrap();
    assert!(
        merged.parts()[0]
            .mesh
            .vertices()
            .colours
            .iter()
            .step_by(3)
            .map(|it| [it[0], it[1], it[2]])
            .eq(expected)
    );
}

#[test]
fn a_scene_picks_a_repeat_by_name_and_edits_the_files_material_slots() {
    let mut gltf = street(Gltf::triangle(), 10);
    gltf.json["materials"] = json!([{ "name": "iron" }, { "name": "brick" }]);
    gltf.primitive()["material"] = 1.into();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("street.glb"), gltf.glb()).unwrap();
    let open = |keys: &str| {
        let text = format!(
            "[lod]\ndensity_scale = 0\n[[object]]\nname = 's'\nmodel = 'street.glb'\nposition = [0, 0, -5]\n{keys}"
        );
        SceneFile::read(text.as_bytes(), folder.path(), &SceneOptions::default()).unwrap()
    };
    let mut file = open("material = { slot = 1, roughness = 0.25 }");
    let scene = file.scene_at(0.0);
    let hit = scene.pick(Ray::new([24.5, 0.5, 9.0], [0.0, 0.0, -1.0])).unwrap();
    assert_eq!((file.name(&hit.key, hit.instance), hit.distance), (Some("House 4"), 14.0));
    let houses = scene.get(&hit.key).unwrap();
    assert_eq!(houses.style.material(&houses.model, 0).unwrap().roughness, 0.25);
    assert!(file.notes().is_empty(), "{}", file.notes());
    assert_eq!(open("merge = true").scene_at(0.0).placed().len(), 1);
}
