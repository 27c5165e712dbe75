//! `info` and `lod`.

use serde_json::{Value, json};
use throng::Model;
use throng::io::ModelFile;

use crate::{Folder, assert_mentions};

fn with_models() -> Folder {
    let folder = Folder::with(&[("bad.glb", "nonsense")]);
    let mut rock = Model::boulder();
    rock.clear_levels();
    rock.save(folder.path("rock.glb")).unwrap();
    Model::cube().save(folder.path("box.glb")).unwrap();
    folder
}

fn triangles(report: &Value) -> Vec<u64> {
    report["levels"].as_array().unwrap().iter().map(|level| level["triangles"].as_u64().unwrap()).collect()
}

#[test]
fn info_describes_what_the_file_holds() {
    let folder = with_models();
    let info = folder.json("info box.glb", 0);
    assert_eq!(info["triangles"], 12);
    assert_eq!(info["bounds"], json!({ "min": [-0.5, -0.5, -0.5], "max": [0.5, 0.5, 0.5] }));
    assert_eq!(info["levels"], json!([{ "triangles": 12, "error": 0.0 }]));
    assert_eq!((&info["clips"], &info["notes"]), (&json!([]), &json!([])));
    assert_eq!(triangles(&folder.json("info rock.glb", 0)).len(), 1);
    assert_mentions(&folder.run("info figure", 0).stdout, &["Walk", "Used from"]);
}

#[test]
fn lod_in_place_reports_the_file_it_wrote() {
    let folder = with_models();
    let report = folder.json("lod rock.glb -o rock.glb --levels 3 --tolerance 2", 0);
    assert_eq!(triangles(&report).len(), 4);
    assert!(triangles(&report).is_sorted_by(|finer, coarser| coarser < finer));
    assert!(report["meshes_simplified"] == 1 && report["build_ms"].as_f64().unwrap() > 0.0);
    let info = folder.json("info rock.glb", 0);
    assert_eq!((&info["levels"], &info["tolerance"]), (&report["levels"], &json!(2.0)));
}

#[test]
fn lod_takes_several_files_and_carries_on_past_a_bad_one() {
    let folder = with_models();
    let run = folder.run("lod box.glb bad.glb rock.glb -o out", 1);
    assert_mentions(&run.stderr, &["warning: box.glb: could not be reduced", "error: bad.glb: this is not"]);
    assert_mentions(&run.stdout, &["Triangles", "Error", "Used from", "impostor"]);
    assert!(triangles(&folder.json("info out/rock.glb", 0)).len() > 3);
    assert!(folder.path("out/box.glb").exists() && !folder.path("out/bad.glb").exists());
    let reports = folder.json("lod box.glb bad.glb -o out", 1);
    assert_eq!([0, 1].map(|file| &reports[file]["notes"][0]["severity"]), ["warning", "error"]);
    assert_eq!([0, 1].map(|file| &reports[file]["notes"][0]["kind"]), ["model", "file"]);
}

#[test]
fn lod_says_when_it_keeps_the_levels_a_file_holds() {
    let folder = with_models();
    assert_mentions(&folder.run("info rock.glb", 0).stdout, &["holds no levels"]);
    assert!(folder.run("lod rock.glb -o rock.glb --keep-leaves", 0).stderr.is_empty());
    let again = folder.run("lod rock.glb -o rock.glb --keep-leaves", 0);
    assert_mentions(&again.stderr, &["warning", "--levels"]);
    assert_mentions(&again.stdout, &["own levels are kept", "only if the impostor cannot be"]);
    assert_eq!(
        ["rock", "box"].map(|name| folder.json(&format!("info {name}.glb"), 0)["impostor"] == true),
        [true, false]
    );
}

#[test]
fn lod_splits_levels_into_files_named_after_the_model() {
    let folder = with_models();
    let report = folder.json("lod rock.glb -o out --split --levels 2", 0);
    assert_eq!(report["files"].as_array().unwrap().len(), 3);
    for (level, expected) in triangles(&report).into_iter().enumerate() {
        assert_eq!(triangles(&folder.json(&format!("info out/rock_LOD{level}.glb"), 0)), [expected]);
    }
    assert_eq!(folder.path("out").read_dir().unwrap().count(), 3);
    assert_mentions(&folder.run("lod rock.glb -o one.glb --split", 2).stderr, &["need a folder"]);
}

#[test]
fn lod_rebuilds_a_files_levels_when_told_to_or_to_lock_their_borders() {
    let folder = with_models();
    let height = |x: f32, z: f32| 0.1 * (3.0 * x).sin() * (2.0 * z).cos();
    let tile = Model::height_field(20, 20, [2.0; 2], height, Default::default()).unwrap();
    tile.save(folder.path("tile.glb")).unwrap();
    let fewest = |switches: &str| {
        triangles(&folder.json(&format!("lod tile.glb -o tile.glb {switches}"), 0)).pop().unwrap()
    };
    let [one, kept, rebuilt, locked] = ["--levels 1", "", "--rebuild", "--lock-borders"].map(fewest);
    assert!(
        one > 300 && kept == one && rebuilt < 40 && (74..150).contains(&locked),
        "{one} {rebuilt} {locked}"
    );
    assert_eq!(folder.json("info tile.glb", 0)["impostor"], false);
}
