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

#[test]
fn cameras_and_annotations_cover_every_frame() {
    let scene = "[camera]\nposition = [0, 0, 4]\ntarget = [0, 0, 0]\nfov = 90\nvelocity = [60, 0, 0]\n\
        [[object]]\nname = 'a \"quoted\" name'\nmodel = 'quad'\nscale = 4\n\
        [[object]]\nmodel = 'cube'\nposition = [99, 0, 0]\ncategory = 'unseen'";
    let folder = Folder::with(&[("scene.toml", scene), ("flat.toml", "[camera]\northo_height = 4")]);
    let labels = "--cameras set/cameras.json --coco coco.json --classes set/class.npy";
    folder.run(&format!("render scene.toml -o set/images/a.png --frames 0..2 --size 32x16 {labels}"), 0);
    let [cameras, coco, classes] = ["set/cameras.json", "coco.json", "set/class_0002.json"]
        .map(|name| serde_json::from_slice::<serde_json::Value>(&folder.bytes(name)).unwrap());
    for frame in 0..3 {
        let (camera, annotation) = (&cameras[frame], &coco["annotations"][frame]);
        let intrinsics: [[f32; 3]; 3] = serde_json::from_value(camera["K"].clone()).unwrap();
        assert_eq!(
            intrinsics.map(|row| row.map(|it| (it * 2.0).round())),
            [[16.0, 0.0, 31.0], [0.0, 16.0, 15.0], [0.0, 0.0, 2.0]]
        );
        assert_eq!(camera["world_to_camera"][0][3].as_f64(), Some(-(frame as f64)));
        assert_eq!(camera["file_name"], format!("images/a_000{frame}.png"));
        assert_eq!(coco["images"][frame]["file_name"], format!("set/images/a_000{frame}.png"));
        assert_eq!(annotation["bbox"], serde_json::json!([12 - 2 * frame, 4, 8, 8]));
        assert_eq!(
            [&annotation["id"], &annotation["image_id"], &annotation["area"]],
            [frame + 1, frame, 64].map(serde_json::Value::from).each_ref()
        );
    }
    for categories in [&coco["categories"], &classes] {
        assert_eq!([&categories[0]["name"], &categories[1]["name"]], ["a \"quoted\" name", "unseen"]);
    }
    for (arguments, words) in [
        ("flat.toml --cameras c.json", "orthographic"),
        ("scene.toml --coco c.png", "name it .json"),
        ("scene.toml --ids c.npy --frames 0..1 --coco c_0001.json", "two outputs"),
    ] {
        assert_mentions(&folder.run(&format!("render {arguments} -o b.png {SMALL}"), 2).stderr, &[words]);
    }
    assert!(!folder.path("b.png").exists());
}
