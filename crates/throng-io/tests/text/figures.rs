//! The keys for clips, hidden parts and sockets.

use throng_io::ModelFile;
use throng_model::Model;
use throng_scene::{Instance, Placement, Playback, Socket};

use crate::{assert_mentions, open};

const HERO: &str = "[[object]]\nname = 'hero'\nmodel = 'soldier'\n";

#[test]
fn clips_play_once_and_fade() {
    let (march, death) = (Playback::of(0), Playback::of(3));
    for (keys, expected) in [
        ("clip = 'Death'", death),
        ("clip = 'Death'\nloop = false", death.once()),
        ("clip = 'March'\nblend_clip = 'Death'\nloop = false", march.blend(3, 0.5).once()),
        (
            "clip = 'March'\nnext_clip = 'Death'\nnext_start = 4\nloop = false",
            march.fade_to(death.once(), 4.0, 0.2),
        ),
        (
            "clip = 'March'\nspeed = 2\nnext_clip = 3\nnext_fade = 1",
            march.speed(2.0).fade_to(death.speed(2.0), 0.0, 1.0),
        ),
    ] {
        let scene = open(format!("{HERO}{keys}"), &[]).unwrap().scene_at(0.0);
        let hero = scene.get("hero").unwrap();
        assert_eq!(hero.instance(0).unwrap().playback.within(hero.playback), expected, "{keys}");
    }
}

#[test]
fn parts_are_hidden_by_the_names_that_a_saved_file_has() {
    let (glb, expected) =
        (Model::soldier().to_glb().unwrap(), Model::soldier().without(["helmet", "shield"]));
    for model in ["soldier", "saved.glb"] {
        let text = format!("[[object]]\nname = 'hero'\nmodel = '{model}'\nhide = ['helmet', 'shield']");
        let scene = open(text, &[("saved.glb", &glb)]).unwrap().scene_at(0.0);
        let levels = |model: &Model| Vec::from_iter(model.levels().iter().map(|level| level.triangles()));
        assert_eq!(levels(&scene.get("hero").unwrap().model), levels(&expected), "{model}");
    }
}

#[test]
fn a_socket_names_its_holder_and_its_joint() {
    let text = format!(
        "[[socket]]\nname = 'sword'\nmodel = 'sword'\non = 'hero'\njoint = 'right hand'\nposition = [0, 1, 0]\n{HERO}"
    );
    let scene = open(text, &[]).unwrap().scene_at(0.0);
    let Placement::Socket(socket) = &scene.get("sword").unwrap().placement else { panic!("it is no socket") };
    assert_eq!(**socket, Socket::on("hero", "right hand").offset(Instance::at([0, 1, 0])));
}

#[test]
fn mistakes_in_them_are_found_on_their_lines() {
    for (text, line, hint) in [
        ("loop = 3", 4, "true"),
        ("blend_clip = 1\nnext_clip = 2", 5, "two clips"),
        ("[[socket]]\nmodel = 'sword'\non = 'hero'", 4, "joint"),
        ("[[socket]]\nmodel = 'sword'\njoint = 'head'\non = 'heor'", 7, "`hero`?"),
    ] {
        let error = open(format!("{HERO}{text}"), &[]).unwrap_err();
        assert_eq!(error.line(), Some(line), "{error}");
        assert_mentions(error, &[hint]);
    }
}
