//! Bad input gives a note, and the rest is drawn.

use throng::glam::Vec3;
use throng::*;

use crate::instances::buffer_of;
use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    each_fault_has_a_note_that_lasts_as_long_as_it_does,
    a_model_that_would_not_load_draws_a_placeholder,
    an_unusable_gpu_buffer_is_an_error,
    absurd_numbers_never_reach_the_device,
);

fn sound() -> Scene {
    let mut scene = chart();
    scene.place("sound", &card(), sized(10.0));
    scene
}

fn each_fault_has_a_note_that_lasts_as_long_as_it_does(path: Path) {
    let (card, mut canvas, one) = (card(), Canvas::new(path), |instance| Batch::from_iter([instance]));
    let mut repeated = sound();
    repeated.place("sound", &card, sized(50.0));
    let (warning, error) = (Severity::Warning, Severity::Error);
    let (invalid, unusable) = (NoteKind::InvalidInstances, NoteKind::Placement);
    let (unset, ragged) =
        (sized(50.0).parameters(Default::default()), Population::new(Layout::Matrix, &[1.0; 17]));
    for (scene, severity, kind, words) in [
        (with(sound(), &card, one(sized(f32::NAN))), warning, invalid, ["it:", "transform"]),
        (with(sound(), &card, sized(0.0)), warning, invalid, ["it:", "transform"]),
        (with(sound(), &card, one(unset)), warning, invalid, ["it:", "NEUTRAL"]),
        (with(sound(), &card, ragged), error, unusable, ["it:", "17"]),
        (with(sound(), &card, Scatter::on("nowhere")), error, unusable, ["it:", "nowhere"]),
        (repeated, warning, NoteKind::DuplicateKey, ["sound:", "more than once"]),
    ] {
        for _frame in 0..2 {
            let picture = canvas.draw_with_notes(&scene);
            assert_note(&picture, severity, &words);
            assert_note_of(&picture, kind);
            assert_eq!(picture.covered(), 100);
        }
        canvas.draw(&sound());
    }
    let mut blind = sound();
    blind.camera = Camera::look_at([1, 1, 1], [1, 1, 1]);
    assert_note(&canvas.draw_with_notes(&blind), Severity::Error, &["camera"]);
}

fn a_model_that_would_not_load_draws_a_placeholder(path: Path) {
    let missing = Model::missing("oak.glb".into(), "no such file".into());
    let picture = Canvas::new(path).draw_with_notes(&with(chart(), &missing, sized(10.0)));
    assert_note(&picture, Severity::Error, &["oak.glb", "no such file"]);
    assert_eq!(picture.covered(), 100);
}

fn an_unusable_gpu_buffer_is_an_error(path: Path) {
    let storage =
        if path == Path::Downlevel { wgpu::BufferUsages::VERTEX } else { wgpu::BufferUsages::STORAGE };
    for instances in [
        GpuInstances::new(buffer_of(path, &[0.0; 6], storage), Layout::Position, 3),
        GpuInstances::new(buffer_of(path, &[0.0; 9], wgpu::BufferUsages::VERTEX), Layout::Position, 3),
        GpuInstances::new("not a buffer", Layout::Position, 3),
    ] {
        let picture = Canvas::new(path).draw_with_notes(&with(sound(), &card(), instances));
        assert_note(&picture, Severity::Error, &["it:"]);
        assert_eq!(picture.covered(), 100);
    }
}

fn absurd_numbers_never_reach_the_device(path: Path) {
    let faults: [fn(&mut Scene, f32); 14] = [
        |scene, n| _ = it(scene).range(n),
        |scene, n| _ = it(scene).tolerance(n).fade(n),
        |scene, n| _ = it(scene).colour([n; 3]).material(9, Material::new([n; 3])),
        |scene, n| it(scene).placement = sized(n).into(),
        |scene, n| it(scene).placement = Instance::at([n; 3]).into(),
        |scene, n| it(scene).placement = Scatter::on("sound").density(n).height(n).into(),
        |scene, n| _ = it(scene).play(Playback::of(77).at(n).speed(n).blend(99, n)),
        |scene, n| _ = it(scene).play(Playback::of(0).at(n).speed(n)),
        |scene, n| (scene.wind, it(scene).style.sway) = (Some(Wind::new(Vec3::splat(n), n)), Some(n)),
        |scene, n| scene.sun = Some(Sun::towards(Vec3::splat(n)).shadows(40.0)),
        |scene, n| scene.sun = Some(Sun::default().shadows(n)),
        |scene, n| scene.rig = Some(Rig::new().with(Light::spot([n; 3], Vec3::splat(n), n).range(n))),
        |scene, n| (scene.time, scene.detail.density_scale) = (n.into(), n),
        |scene, n| scene.fog = Some(Fog::new(n)),
    ];
    let mut canvas = Canvas::new(path);
    for (index, fault) in faults.iter().enumerate() {
        for number in [0.0, -1.0, 1e30, f32::INFINITY, f32::NAN] {
            let mut scene =
                with(sound(), &Model::figure(), Batch::from_iter([Instance::at([20, 0, 0]).scale(9.0)]));
            scene.get_mut("sound").unwrap().placement = Instance::at([0, 0, 99]).scale(10.0).into();
            fault(&mut scene, number);
            assert_eq!(
                canvas.draw_with_notes(&scene).covered_by("sound"),
                100,
                "fault {index} with {number}"
            );
        }
    }
}
