//! `render` and `bench`, at small sizes.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::{Folder, assert_mentions};

const SMALL: &str = "--size 64x32 --samples 1";

/// Two cubes 16 pixels across, 9.5 m from the camera, and one behind it.
const CUBES: &str = "
    camera = { position = [0, 0, 10], target = [0, 0, 0], ortho_height = 2 }
    batch = [{ name = 'cubes', model = 'cube', placements = 'rows.csv', spin = 6 }]";

fn cubes() -> Folder {
    Folder::with(&[("cubes.toml", CUBES), ("rows.csv", "x,y,z\n-1,0.5,0\n1,0,0\n0,0,50\n")])
}

fn npy(folder: &Folder, name: &str, kind: &str, more: &str) -> Vec<[u8; 4]> {
    let bytes = folder.bytes(name);
    let start = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    assert!(bytes.starts_with(b"\x93NUMPY\x01\x00") && start % 64 == 0 && bytes[start - 1] == b'\n');
    assert_mentions(&String::from_utf8_lossy(&bytes[..start]), &[kind, &format!("'shape': (32, 64{more})")]);
    bytes[start..].as_chunks().0.to_vec()
}

#[test]
fn render_writes_a_mask_depth_ids_and_a_report() {
    let folder = cubes();
    let report =
        folder.json(&format!("render cubes.toml -o a.png --show mask --depth d.npy --ids i.npy {SMALL}"), 0);
    assert_eq!(["instances", "instances_drawn", "triangles_drawn"].map(|field| &report[field]), [3, 2, 24]);
    assert_eq!((&report["instances_per_level"][0], &report["notes"]), (&json!(2), &json!([])));
    assert_eq!(folder.picture("a.png").pixels().filter(|pixel| pixel[0] == 255).count(), 2 * 16 * 16);

    let depth: Vec<_> = npy(&folder, "d.npy", "<f4", "").into_iter().map(f32::from_le_bytes).collect();
    let ids: Vec<_> = npy(&folder, "i.npy", "<u4", "").into_iter().map(u32::from_le_bytes).collect();
    let table: Value = serde_json::from_slice(&folder.bytes("i.json")).unwrap();
    let first = table[0]["first"].as_u64().unwrap() as u32;
    assert_eq!((&table[0]["key"], &table[0]["count"]), (&json!("cubes"), &json!(3)));
    let [left, right, sky] = [2 * 64 + 16, 16 * 64 + 48, 30 * 64 + 16];
    assert_eq!([ids[left], ids[right], ids[sky]], [first, first + 1, 0]);
    assert!((depth[left] - 9.5).abs() < 0.01 && depth[sky] == f32::INFINITY);
}

#[test]
fn render_writes_normals_and_motion_by_either_way_in() {
    let poses = "x,y,z,target_x,target_y,target_z\n0,0,10,0,0,0\n0.125,-0.25,10,0.125,-0.25,0\n";
    let folder = Folder::with(&[("cubes.toml", CUBES), ("rows.csv", "x,y,z\n0,0,0\n"), ("poses.csv", poses)]);
    let floats = |name: &str, more: &str| {
        npy(&folder, name, "<f4", more).into_iter().map(f32::from_le_bytes).collect::<Vec<_>>()
    };
    let near = |found: &[f32], expected: &[f32]| {
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02),
            "{found:?} is not {expected:?}"
        )
    };
    let middle = 16 * 64 + 32;
    for way in ["", "--host", "--temporal", "--host --temporal --tier downlevel"] {
        folder.run(
            &format!("render cubes.toml -o a.png --normals n.npy --motion m.npy --fps 60 {way} {SMALL}"),
            0,
        );
        near(&floats("n.npy", ", 3")[3 * middle..], &[0.0, 0.0, 1.0]);
        near(&floats("n.npy", ", 3"), &[0.0; 3]);
        // The face is 8 pixels from the axis, and has turned by a tenth of a radian.
        near(&floats("m.npy", ", 2")[2 * middle..], &[0.5 - (0.5 * 0.1f32.cos() - 8.0 * 0.1f32.sin()), 0.0]);
    }
    folder.run(
        &format!("render cubes.toml -o a.png --motion m.npy --poses poses.csv --fps 1000000 {SMALL}"),
        0,
    );
    near(&floats("m_0000.npy", ", 2")[2 * middle..], &[0.0, 0.0]);
    near(&floats("m_0001.npy", ", 2")[2 * middle..], &[-2.0, -4.0]);
    assert_mentions(&folder.run("render cube -o a.png --motion m.png", 2).stderr, &[".npy"]);
}

#[test]
fn bench_takes_either_way_in_and_blends_over_time() {
    let folder = cubes();
    let [plain, hosted, blended] = ["", "--host", "--host --temporal"].map(|way| {
        let report = folder
            .json(&format!("bench cubes.toml --size 64x32 --frames 3 --png a.png --show mask {way}"), 0);
        (report["draws"].as_u64().unwrap(), folder.picture("a.png"))
    });
    assert!(hosted.0 == plain.0 + 1 && hosted.1 == plain.1);
    assert!(
        [&plain, &blended].map(|it| it.1.pixels().any(|pixel| (1..255).contains(&pixel[0]))) == [false, true]
    );
}

#[test]
fn switches_reach_the_renderer() {
    let folder = cubes();
    let report = |switches: &str| folder.json(&format!("render {switches} -o a.png {SMALL}"), 0);
    assert_eq!(report("cubes.toml --cull off")["instances_drawn"], 3);
    assert_eq!(report("cubes.toml --density-scale 0")["instances_drawn"], 0);
    let lowest = report("cubes.toml --tier downlevel --raster hardware");
    assert_eq!([&lowest["tier"], &lowest["raster"]], ["downlevel", "hardware"]);
    let levels = &folder.json("info boulder", 0)["levels"];
    for (switch, level) in [("--lod off", 0), ("--lod 2", 2), ("--tolerance 0.00001", 0)] {
        assert_eq!(
            report(&format!("boulder {switch}"))["triangles_drawn"],
            levels[level]["triangles"],
            "{switch}"
        );
    }
    let adapters = folder.json("adapters", 0);
    assert_mentions(
        report("cube --adapter 0")["adapter"].as_str().unwrap(),
        &[adapters[0]["name"].as_str().unwrap()],
    );
}

#[test]
fn a_model_that_will_not_load_is_an_error_and_the_rest_is_drawn() {
    let folder = Folder::with(&[
        ("a.toml", "object = [{ model = 'gone.glb' }, { model = 'cube' }]"),
        ("empty.toml", ""),
    ]);
    let report = folder.json(&format!("render a.toml -o a.png {SMALL}"), 1);
    assert_eq!([&report["notes"][0]["subject"], &report["notes"][0]["severity"]], ["gone.glb", "error"]);
    assert_eq!((&report["instances_drawn"], folder.picture("a.png").dimensions()), (&json!(1), (64, 32)));
    let notes = &folder.json(&format!("render empty.toml -o b.png {SMALL}"), 0)["notes"];
    assert_eq!((notes.as_array().unwrap().len(), &notes[0]["severity"]), (1, &json!("warning")));
}

#[test]
fn frames_match_whether_split_single_or_benchmarked() {
    let folder = cubes();
    folder.run(&format!("render cubes.toml -o all.png --frames 1..3 {SMALL}"), 0);
    folder.run(&format!("render cubes.toml -o part-##.png --frames 3..3 {SMALL}"), 0);
    folder.run(&format!("render cubes.toml -o one.png --time 0.05 {SMALL}"), 0);
    let report = folder.json("bench cubes.toml --frames 3 --png bench.png --size 64x32", 0);
    assert!(
        folder.picture("all_0001.png") != folder.picture("all_0003.png")
            && folder.path("all_0002.png").exists()
    );
    for name in ["part-03.png", "one.png", "bench.png"] {
        assert!(folder.picture(name) == folder.picture("all_0003.png"), "{name}");
    }
    for field in ["frame_ms", "cpu_ms", "load_s", "bytes_uploaded", "gpu_bytes", "draws", "cells_drawn"] {
        assert!(report[field].as_f64().unwrap() > 0.0, "{field}");
    }
    assert!(report["passes"].is_object() && report.get("gpu_ms").and(report.get("gpu_ms_p99")).is_some());
}

#[test]
fn every_note_in_a_report_names_its_kind() {
    let folder = Folder::with(&[
        ("a.toml", "object = [{ model = 'gone.glb' }, { name = 'still', model = 'cube', clip = 'Run' }]"),
        ("poses.csv", "x,y,z,yaw,remark\n0,0,3,0,front\n"),
    ]);
    let report = folder.json(&format!("render a.toml -o a.png --poses poses.csv {SMALL}"), 1);
    let notes = report["notes"].as_array().unwrap().iter();
    let kinds: Vec<_> = notes.map(|note| [&note["subject"], &note["kind"]]).collect();
    assert_eq!(kinds, [["poses.csv", "file"], ["gone.glb", "file"], ["still", "missing_clip"]]);
}

#[test]
fn the_camera_follows_a_table_of_poses() {
    let folder = Folder::with(&[("poses.csv", "x,y,z,yaw\n0,0,3,0\n0,0,3,180\n")]);
    folder.run(&format!("render cube -o view.png --poses poses.csv --show mask {SMALL}"), 0);
    assert_eq!(["view_0000.png", "view_0001.png"].map(|name| folder.picture(name)[(32, 16)][0]), [255, 0]);
}

#[test]
fn a_model_alone_plays_a_clip_whose_frames_differ_a_year_in() {
    let (folder, flags) = (Folder::with(&[("scene.toml", "")]), "--size 96x96 --samples 1");
    folder.run(&format!("render figure --clip Walk -o f##.png --time 31536000 --frames 0..29 {flags}"), 0);
    let frames: HashSet<_> = (0..30).map(|frame| folder.bytes(&format!("f{frame:02}.png"))).collect();
    assert_eq!(frames.len(), 30);
    assert_mentions(&folder.run("render figure --clip Wlak -o a.png", 1).stderr, &["Wlak", "Walk"]);
    assert_mentions(&folder.run("render scene.toml --clip Walk -o a.png", 1).stderr, &["clip"]);
}

#[test]
fn every_gallery_scene_draws_without_notes() {
    let folder = Folder::with(&[]);
    for name in ["forest", "meadow", "boulders", "cubes", "crowd", "battle", "sparks", "lanterns"] {
        let report = folder.json(&format!("render {name} --count 300 -o a.png {SMALL}"), 0);
        assert_eq!(report["notes"], json!([]), "{name}");
        assert!(report["instances_drawn"].as_u64().unwrap() > 50, "{name}");
        assert!(folder.picture("a.png").pixels().collect::<HashSet<_>>().len() > 100, "{name}");
    }
}

#[test]
fn a_sequence_takes_any_rate_and_a_printf_name() {
    let folder = cubes();
    folder.run(&format!("render cubes.toml -o f%03d.png --frames 2..2 --fps 20 {SMALL}"), 0);
    folder.run(&format!("render cubes.toml -o one.png --time 0.1 {SMALL}"), 0);
    assert!(folder.picture("f002.png") == folder.picture("one.png"));
}

#[test]
fn the_id_table_lists_rows_once_one_is_skipped() {
    let folder = Folder::with(&[("cubes.toml", CUBES), ("rows.csv", "x,y,z\n-1,0,0\n0,oops,0\n1,0,0\n")]);
    folder.run(&format!("render cubes.toml -o a.png --ids i.npy {SMALL}"), 0);
    let table: Value = serde_json::from_slice(&folder.bytes("i.json")).unwrap();
    assert_eq!(table, json!([{ "key": "cubes", "first": 1, "count": 2, "rows": [0, 2] }]));
}

#[test]
fn doubtful_poses_and_names_are_pointed_out() {
    let folder =
        Folder::with(&[("poses.csv", "x,y,z,fvo\n0,0,3,30\n"), ("d.png", "keep"), ("park.toml", "")]);
    let run = folder.run(&format!("render cube -o a.png --poses poses.csv {SMALL}"), 0);
    assert_mentions(&run.stderr, &["warning: poses.csv: unused columns: `fvo`"]);
    assert_mentions(&folder.run("render cube -o a.png --depth d.png", 2).stderr, &["d.png", ".npy"]);
    assert_eq!(folder.bytes("d.png"), b"keep");
    assert_mentions(&folder.run("render prak.toml -o a.png", 1).stderr, &["did you mean `park.toml`?"]);
}

#[test]
fn a_scatter_on_a_wall_says_why_nothing_grows() {
    let scene = "object = [{ name = 'wall', model = 'quad' }]\nscatter = [{ model = 'grass', on = 'wall' }]";
    let run = Folder::with(&[("a.toml", scene)]).run(&format!("render a.toml -o a.png {SMALL}"), 1);
    assert_mentions(&run.stderr, &["`wall`, has no area when seen from above"]);
}

#[test]
fn compress_textures_saves_memory() {
    let obj = "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1";
    let folder = Folder::with(&[("a.obj", obj), ("a.mtl", "newmtl a\nmap_Kd a.png")]);
    image::RgbImage::from_fn(512, 512, |x, y| [x as u8, y as u8, 0].into())
        .save(folder.path("a.png"))
        .unwrap();
    let [whole, compressed] = ["", "--compress-textures"].map(|flag| {
        folder.json(&format!("render a.obj -o b.png {SMALL} {flag}"), 0)["gpu_bytes"].as_u64().unwrap()
    });
    assert!(whole - compressed >= 3 * 512 * 512, "{whole} and {compressed}");
}
