//! Nodes named `_LOD0`, `_LOD1` and so on.

use serde_json::{Value, json};
use throng_io::ModelFile;
use throng_model::{LevelOptions, Model};

use crate::build::*;
use crate::common::{assert_same_levels, json_of, save_and_load};

/// Mesh `n` has `n + 1` triangles, all in one place. The nodes without a parent are the scene.
fn file(nodes: Value) -> Gltf {
    let mut gltf = Gltf::triangle();
    (2..=8).for_each(|count| _ = gltf.add_mesh(&TRIANGLE.repeat(count)));
    let children: Vec<&Value> =
        nodes.as_array().unwrap().iter().filter_map(|node| node["children"].as_array()).flatten().collect();
    let roots: Vec<usize> =
        (0..nodes.as_array().unwrap().len()).filter(|&node| !children.contains(&&json!(node))).collect();
    (gltf.json["scenes"][0]["nodes"], gltf.json["nodes"]) = (json!(roots), nodes);
    gltf
}

fn flat(nodes: &[(&str, usize)]) -> Gltf {
    file(nodes.iter().map(|(name, triangles)| json!({ "name": name, "mesh": triangles - 1 })).collect())
}

fn counts(model: &Model) -> Vec<usize> {
    model.levels().iter().map(|level| level.triangles()).collect()
}

#[test]
fn names_make_levels_however_they_are_written() {
    type Case<'a> = (&'a [(&'a str, usize)], &'a [usize]);
    let cases: [Case; 9] = [
        (&[("Rock_LOD2", 1), ("Rock_LOD0", 8), ("Rock_LOD1", 4)], &[8, 4, 1]),
        (&[("rock_lod0", 8), ("rock_lod01", 4), ("plinth", 1)], &[9, 5]),
        (&[("Rock", 8), ("Rock_LOD1", 4)], &[8, 4]),
        (&[("Rock_LOD1", 8), ("Rock_LOD3", 4)], &[8, 4]),
        (&[("A_LOD0", 8), ("A_LOD1", 4), ("A_LOD2", 2), ("A_LOD0.001", 3), ("A_LOD1.001", 1)], &[11, 5, 3]),
        (
            &[("Trunk_LOD0", 4), ("Trunk_LOD1", 2), ("Leaves_LOD0", 8), ("Leaves_LOD1", 3), ("Card_LOD2", 1)],
            &[12, 5, 1],
        ),
        // These are different things, or not levels at all.
        (&[("Hall_LOD1", 8), ("Church_LOD2", 4)], &[12]),
        (&[("Rock_LOD0", 8)], &[8]),
        (&[("Explod0", 8), ("Explod1", 4), ("é1", 1), ("Rock_LOD99999999999", 1)], &[14]),
    ];
    for (nodes, expected) in cases {
        let model = flat(nodes).model();
        assert_eq!(counts(&model), expected, "{nodes:?}");
        assert!(model.levels()[1..].iter().all(|level| level.hand_made) && model.warnings().is_empty());
    }
}

#[test]
fn a_level_takes_the_nodes_under_it_and_keeps_its_own_place() {
    let gltf = file(json!([
        { "name": "LOD0", "children": [1, 2] }, { "mesh": 3 }, { "name": "LOD1", "mesh": 1, "translation": [0, 0, 0.25] },
    ]));
    let model = gltf.model();
    assert_eq!((counts(&model), model.levels()[1].error), (vec![4, 2], 0.25));
    let apart = file(
        json!([{ "name": "A_LOD0", "mesh": 3 }, { "name": "A_LOD1", "mesh": 1, "translation": [9, 0, 0] }]),
    );
    assert_warns(&apart.model(), "level 1 lies away");
}

#[test]
fn they_are_kept_by_loading_and_saved_so_that_other_viewers_draw_one() {
    let model =
        Model::from_bytes(&flat(&[("Rock_LOD0", 8), ("Rock_LOD1", 4), ("Rock_LOD2", 1)]).glb()).unwrap();
    let again = save_and_load(&model, "named levels");
    assert_eq!(counts(&again), [8, 4, 1]);
    assert_same_levels(&save_and_load(&again, "named levels again"), &again);
    let json = json_of(&model.to_glb().unwrap());
    let in_scene = json["scenes"][0]["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|node| &json["nodes"][node.as_u64().unwrap() as usize]);
    assert_eq!(in_scene.filter(|node| node["mesh"].is_u64()).count(), 1);

    let mut rebuilt = model.clone();
    rebuilt.build_levels(LevelOptions::default().levels(2));
    assert_eq!(counts(&save_and_load(&rebuilt, "named levels dropped")), [8]);
}

#[test]
fn a_file_that_lists_its_levels_is_not_read_for_names() {
    let mut gltf = flat(&[("Rock_LOD0", 8), ("Rock_LOD1", 4)]);
    gltf.json["extras"]["throng"] = json!({ "version": 1, "levels": [] });
    assert_eq!(counts(&gltf.model()), [12]);
}
