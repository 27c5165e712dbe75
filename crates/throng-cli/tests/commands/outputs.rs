//! What is written, and what is spared.

use throng::io::ModelFile;
use throng::{Model, Node, Part};

use crate::{Folder, assert_mentions};

const SMALL: &str = "--size 32x18";

#[test]
fn an_output_that_is_an_input_under_any_name_is_refused() {
    let folder = Folder::with(&[
        ("leaf.obj", "mtllib leaf.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3"),
        ("leaf.mtl", "newmtl a\nmap_Kd leaf_0002.png"),
        ("trees.json", r#"{"type":"Feature","geometry":{"type":"Point","coordinates":[11.5,48.2]}}"#),
        ("scene.toml", "[[batch]]\nmodel = 'leaf.obj'\nplacements = 'trees.json'"),
    ]);
    folder.run(&format!("render cube -o leaf_0002.png {SMALL}"), 0);
    std::fs::hard_link(folder.path("leaf_0002.png"), folder.path("twin.png")).unwrap();
    let before = ["leaf_0002.png", "trees.json"].map(|name| folder.bytes(name));
    for arguments in [
        "render scene.toml -o leaf_0002.png",
        "render leaf.obj -o new/../twin.png",
        "render scene.toml -o leaf.png --frames 0..3",
        "render scene.toml -o a.png --ids trees.npy",
        "bench scene.toml --png leaf_0002.png",
    ] {
        assert_mentions(&folder.run(&format!("{arguments} {SMALL}"), 2).stderr, &["would replace an input"]);
    }
    folder.run("lod leaf.obj -o leaf_0002.png", 2);
    assert_eq!(["leaf_0002.png", "trees.json"].map(|name| folder.bytes(name)), before);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 6);
}

#[test]
fn repeats_get_ids_and_names_in_a_folder_that_is_made() {
    let (folder, mut town) = (Folder::with(&[]), Model::builder());
    let (slot, cube) = (town.material(Default::default()), Model::cube().parts()[0].mesh.clone());
    for number in 0..9 {
        let node =
            town.node(Node::new(format!("House {number}"), None, [2.0 * number as f32, 0.0, 0.0].into()));
        town.part(Part::new(cube.clone(), slot).with_node(node));
    }
    town.build().unwrap().save(folder.path("town.glb")).unwrap();
    let report = folder.json(&format!("render town.glb -o out/a.jpg --ids out/ids/a.npy {SMALL}"), 0);
    let table: serde_json::Value = serde_json::from_slice(&folder.bytes("out/ids/a.json")).unwrap();
    assert!(
        report["instances"] == 9 && table[0]["count"] == 9 && table[0]["names"][4] == "House 4",
        "{table}"
    );
    assert!(folder.bytes("out/a.jpg").starts_with(b"\xff\xd8"));
}

#[test]
fn a_picture_that_is_too_large_is_told_the_limit() {
    let run = Folder::with(&[]).run("render cube -o a.png --size 4096x100 --tier downlevel", 1);
    assert_mentions(&run.stderr, &["4096x100", "2048", "the limit of the downlevel tier"]);
}
