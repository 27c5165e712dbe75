//! What a scene file does about its models' levels.

use throng_io::{ModelFile, SceneFile, SceneOptions};
use throng_model::{Material, Model};

use crate::{assert_mentions, open};

/// Two metres square, and the same at opposite edges.
fn tile(edge_height: f32) -> Vec<u8> {
    let wave = |at: f32| (at * std::f32::consts::PI).cos() + 1.0;
    let height = |x: f32, z: f32| 0.05 * wave(x) * wave(z) + edge_height * (wave(x) + wave(z));
    Model::height_field(20, 20, [2.0; 2], height, Material::default()).unwrap().to_glb().unwrap()
}

/// Whether the first thing's model has kept the 80 vertices round its edge.
fn is_locked(scene: &str) -> bool {
    let files: [(&str, &[u8]); 4] = [
        ("a.glb", &tile(0.1)),
        ("b.glb", &tile(0.1)),
        ("straight.glb", &tile(0.0)),
        ("row.csv", b"x,y,z\n0,0,0\n2,0,0\n"),
    ];
    let scene = open(scene, &files).unwrap().scene_at(0.0);
    let model = &scene.placed()[0].model;
    assert!(model.levels().len() > 2);
    let locked = model.levels().iter().all(|level| level.triangles() >= 74);
    assert_eq!(model.impostor().is_none(), locked);
    locked
}

#[test]
fn borders_are_locked_where_the_file_says_or_where_tiles_meet() {
    let pair = |first: &str, second: &str, x: f32, more: &str| {
        format!(
            "[[object]]\nmodel = '{first}.glb'\n{more}\n[[object]]\nmodel = '{second}.glb'\nposition = [{x}, 0, 0]"
        )
    };
    assert!(is_locked("[[object]]\nmodel = 'a.glb'\nlock_borders = true"));
    assert!(is_locked(&pair("a", "b", 2.0, "")) && is_locked(&pair("a", "a", 2.0, "")));
    assert!(is_locked("[[batch]]\nmodel = 'a.glb'\nplacements = 'row.csv'"));
    assert!(!is_locked("[[object]]\nmodel = 'a.glb'"));
    assert!(!is_locked(&pair("a", "b", 2.0, "lock_borders = false")));
    assert!(!is_locked(&pair("a", "b", 2.5, "")) && !is_locked(&pair("a", "a", 0.0, "")));
    assert!(!is_locked(&pair("straight", "straight", 2.0, "")));
    assert_mentions(
        open("[[object]]\nmodel = 'cube'\nlock_borders = 3", &[]).unwrap_err(),
        &["lock_borders"],
    );
}

#[test]
fn levels_need_not_be_built() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.glb"), tile(0.1)).unwrap();
    let levels = |options: SceneOptions| {
        let scene = SceneFile::open(folder.path().join("a.glb"), &options).unwrap().scene_at(0.0);
        scene.placed()[0].model.levels().len()
    };
    assert!(levels(SceneOptions::default()) > 2);
    assert_eq!(levels(SceneOptions::default().build_levels(false)), 1);
}

#[test]
fn a_shader_may_state_its_detail() {
    let detail = |line: &str| {
        let file = open(format!("[[object]]\nmodel = 'cube'\nshader = 'a.wgsl'\n{line}"), &[("a.wgsl", b"")]);
        file.map(|mut file| file.scene_at(0.0).placed()[0].style.shader().unwrap().detail())
    };
    let stated = ["", "shader_detail = 0.5", "shader_detail = 'none'"].map(|line| detail(line).unwrap());
    assert_eq!(stated, [None, Some(0.5), Some(f32::INFINITY)]);
    assert_mentions(detail("shader_detail = 0").unwrap_err(), &["shader_detail"]);
    assert_mentions(detail("shader_detail = '0.5'").unwrap_err(), &["shader_detail", "a number"]);
}
