//! Scene files as people type them.

use throng_io::{ModelFile, SceneFile, SceneOptions};
use throng_model::Model;

use crate::{assert_mentions, open};

#[test]
fn an_error_shows_the_line_a_caret_and_a_suggestion() {
    let error = open("[camera]\r\nfov = 50\r\n  postion = [0, 1, 2]\r\n", &[]).unwrap_err();
    assert_mentions(&error, &["scene.toml:3: "]);
    let expected = "unknown key `postion` in [camera]\n 3 |   postion = [0, 1, 2]\n   |   ^^^^^^^\n   = did you mean `position`?";
    assert_eq!(error.cause(), expected);
}

#[test]
fn each_mistake_is_found_on_its_line() {
    for (text, line, hint) in [
        ("[[objects]]\nmodel = 'cube'", 1, "`object`?"),
        ("[[object]]\nmodle = 'cube'", 2, "`model`?"),
        ("[sun]\n[[object]]\nscale = 2", 2, "needs `model`"),
        ("[sun]\nshadows = 100", 2, "`shadow_distance`"),
        ("[[object]]\nmodel = cube", 2, "quotes"),
        ("[[object]]\nmodel = “cube”", 2, "straight quotes"),
        ("[camera]\nfov = 60,5", 2, "decimal point"),
        ("[camera]\nfov = 200", 2, "to 179"),
        ("[camera]\nfov = nan", 2, "not nan"),
        ("[camera]\nposition = [1, 2]", 2, "3 numbers"),
        ("[camera]\nposition = [1, 2, 3]\ntarget = [1, 2, 3]", 3, "where the camera is"),
        ("[camera]\n[camera]", 2, "double brackets"),
        ("[sun]\ndirection = [0, 0, 0]", 2, "no length"),
        ("[[light]]\nposition = [0, 0, 0]\nangle = 20", 1, "needs `direction`"),
        ("[[object]]\nmodel = 'cube'\nblend = 'aditive'", 3, "`additive`?"),
        (
            "[[object]]\nname = 'ground'\nmodel = 'cube'\n[[scatter]]\nmodel = 'cube'\non = 'gound'",
            6,
            "`ground`?",
        ),
        ("[[object]]\nname = 'a'\nmodel = 'cube'\non = 'a'", 4, "after the one it stands on"),
        ("[[batch]]\nplacements = 'a.csv'\nmodel_by = 'kind'", 1, "needs `models`"),
        ("[[batch]]\nheight = { colum = 'dbh' }", 2, "`column`?"),
        ("version = 2\n[future]", 1, "reads version 1"),
    ] {
        let error = open(text, &[]).unwrap_err();
        assert_eq!(error.line(), Some(line), "{error}");
        assert_mentions(error, &[hint, "^"]);
    }
}

#[test]
fn files_from_windows_work() {
    let glb = Model::cube().to_glb().unwrap();
    let files = [("models/tree.glb", &glb[..]), ("models/oak é.glb", &glb), ("models/unit.glb", &glb)];
    let text = r#"
        [[object]]
        model = "models\tree.glb"
        color = [1, 0, 0]
        [[object]]
        model = "models\\oak \u00e9.glb"
        [[object]]
        model = '.\models\oak é.glb'
        [[object]]
        model = "models\unit.glb""#
        .replace('\n', "\r\n");
    let marked = format!("\u{FEFF}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.into_bytes(), utf16, text.chars().map(|c| c as u8).collect()] {
        let mut file = open(bytes, &files).unwrap();
        assert!(file.notes().is_empty(), "{}", file.notes());
        let scene = file.scene_at(0.0);
        assert_eq!((scene.placed().len(), scene.placed()[0].colour), (4, [1.0, 0.0, 0.0]));
    }
}

#[test]
fn what_will_not_load_is_left_out_with_an_error() {
    let text = "[[object]]\nmodel = 'broken.glb'\n[[object]]\nmodel = 'spere'\n[[object]]\nname = 'kept'\nmodel = 'cube'\n\
                clip = 'Run'\n[[batch]]\nmodel = 'cube'\nplacements = 'Rows.csv'";
    let mut file = open(text, &[("broken.glb", b"glTF\x02"), ("rowz.csv", b"x,y")]).unwrap();
    assert!(file.notes().has_errors());
    assert_mentions(
        file.notes(),
        &["broken.glb: ", "did you mean `sphere`?", "did you mean `rowz.csv`?", "no clip `Run`"],
    );
    assert_eq!(file.scene_at(0.0).placed().iter().map(|p| p.key.to_string()).collect::<Vec<_>>(), ["kept"]);
    assert_eq!(file.files().len(), 4);
}

#[test]
fn an_empty_scene_is_a_warning() {
    let file = open("", &[]).unwrap();
    assert!(!file.notes().has_errors());
    assert_mentions(file.notes(), &["empty"]);
}

#[test]
fn damaged_text_gives_a_scene_or_a_caret() {
    let sample = "[camera]\nposition = [0, 1.5, 9]\nabove = \"é\"\n[[object]]\nname = \"é\"\nmodel = \"cube\"\nspin = 1\n\
                  material = { colour = [1, 0, 0] }\n[[scatter]]\nmodel = \"quad\"\non = \"é\"\nslope = [0, 30]\n";
    let (mut random, folder) = (fastrand::Rng::with_seed(1), tempfile::tempdir().unwrap());
    for _ in 0..2000 {
        let mut bytes = sample.as_bytes()[..random.usize(1..=sample.len())].to_vec();
        let at = random.usize(..bytes.len());
        bytes[at] = *random.choice(b"\"'[]{}=,.\\\n\r 0-e\xC3\xFF").unwrap();
        match SceneFile::read(&bytes, folder.path(), &SceneOptions::default()) {
            Ok(mut file) => assert!(file.scene_at(1.0).camera.position().is_finite()),
            Err(error) => assert_mentions(error, &["^"]),
        }
    }
}
