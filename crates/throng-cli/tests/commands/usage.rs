//! Help, completions and mistakes.

use crate::{Folder, assert_mentions};

#[test]
fn help_has_examples_and_completions_know_the_switches() {
    let folder = Folder::with(&[]);
    for command in ["", "render", "bench", "lod", "info"] {
        assert_mentions(&folder.run(&format!("{command} --help"), 0).stdout, &["Examples:", "  throng "]);
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_mentions(&folder.run(&format!("completions {shell}"), 0).stdout, &["density-scale"]);
    }
}

#[test]
fn wrong_usage_exits_with_2_and_writes_nothing() {
    let folder = Folder::with(&[("scene.toml", ""), ("poses.csv", "x,y,z\n0,0,5")]);
    for (arguments, cause) in [
        ("render scene.toml", "--output"),
        ("render scene.toml -o a.png --size 0x10", "1280x720"),
        ("render scene.toml -o a.png --frames 5..2", "after the last"),
        ("render scene.toml -o a.png --samples 0", "--samples"),
        ("render scene.toml -o a.png --time nan", "a number"),
        ("render scene.toml -o a.png --lod some", "auto, off"),
        ("render scene.toml -o a.png --density-scale 2", "0 to 1"),
        ("render scene.toml -o a.png --count 5", "gallery"),
        ("render scene.toml -o a.png --poses poses.csv --frames 0..1", "last pose is 0"),
        ("render scene.toml -o a.png --depth a.npy --ids a.npy", "both"),
        ("render scene.toml -o scene.toml", "PNG"),
        ("lod cube tree -o both.glb", "folder"),
        ("lod cube -o cube.gltf", ".glb"),
    ] {
        assert_mentions(&folder.run(arguments, 2).stderr, &[cause]);
    }
    assert_eq!(folder.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn a_failure_names_the_file_and_the_cause_without_colour_and_keeps_the_old_picture() {
    let folder = Folder::with(&[("typo.toml", "[camera]\nfvo = 3"), ("cut.glb", "glTF"), ("a.png", "old")]);
    for (arguments, parts) in [
        ("render typo.toml -o a.png", ["typo.toml:2", "`fov`?"]),
        ("render absent.toml -o a.png", ["absent.toml", "no such file"]),
        ("render forrest -o a.png", ["forrest", "forest, meadow"]),
        ("render cut.glb -o a.png", ["cut.glb", "error"]),
        ("render cube -o a.png/b.png", ["b.png", "not a folder"]),
        ("render cube -o a.png --adapter no-such-card", ["no-such-card", "error"]),
        ("render cube -o a.png --size 900000x10", ["900000", "error"]),
        ("info cut.glb --json", ["cut.glb", "error"]),
    ] {
        let run = folder.run(arguments, 1);
        assert_mentions(&run.stderr, &parts);
        assert!(run.stdout.is_empty() && !run.stderr.contains('\x1b'), "{arguments}");
    }
    assert_eq!(folder.bytes("a.png"), b"old");
}
