//! The kind of each note that a scene file can leave.

use throng_scene::NoteKind;

use crate::open;

const FILES: [(&str, &[u8]); 3] = [
    ("rows.csv", b"x,y,z,sort\n500,0,0,a\n"),
    ("plain.csv", b"x,y,z\n500,0,0\n"),
    ("lost.obj", b"mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n"),
];

#[track_caller]
fn assert_kinds(scene: &str, expected: &[NoteKind]) {
    let file = open(scene, &FILES).unwrap();
    assert_eq!(file.notes().iter().map(|note| note.kind).collect::<Vec<_>>(), expected, "{}", file.notes());
}

#[test]
fn trouble_with_a_named_file_is_about_the_file_or_its_model() {
    assert_kinds("object = [{ model = 'gone.glb' }]", &[NoteKind::File]);
    assert_kinds("object = [{ model = 'cube', shader = 'gone.wgsl' }]", &[NoteKind::File]);
    assert_kinds("batch = [{ model = 'cube', placements = 'rows.csv' }]", &[NoteKind::File]);
    assert_kinds("object = [{ model = 'lost.obj' }]", &[NoteKind::Model]);
}

#[test]
fn mistakes_that_a_scene_in_code_can_make_have_the_same_kinds() {
    assert_kinds("object = [{ model = 'cube', clip = 'Run' }]", &[NoteKind::MissingClip]);
    assert_kinds("object = [{ model = 'cube', material = { slot = 3 } }]", &[NoteKind::MissingSlot]);
    let twins = "object = [{ name = 'a', model = 'cube' }, { name = 'a', model = 'cube' }]";
    assert_kinds(twins, &[NoteKind::DuplicateKey]);
}

#[test]
fn what_cannot_be_done_as_written_is_about_the_scene_file() {
    let ground = "[[object]]\nname = 'ground'\nmodel = 'cube'\n";
    for scene in [
        String::new(),
        format!("{ground}colour = [255, 128, 0]"),
        format!("{ground}[camera]\nposition = [500, 2, 0]\nabove = 'ground'"),
        format!("{ground}[[object]]\nmodel = 'cube'\nposition = [500, 0, 0]\non = 'ground'"),
        format!("{ground}[[batch]]\nmodel = 'cube'\nplacements = 'plain.csv'\non = 'ground'"),
    ] {
        assert_kinds(&scene, &[NoteKind::SceneFile]);
    }
    let unmatched = "batch = [{ placements = 'rows.csv', model_by = 'sort', models = { b = 'cube' } }]";
    assert_kinds(unmatched, &[NoteKind::SceneFile; 2]);
    assert_kinds("object = [{ model = 'lost.obj', height = 2 }]", &[NoteKind::Model, NoteKind::SceneFile]);
}
