//! Impostors of things that are flat, thin, on the ground, or could move.

use throng::glam::{Vec2, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, kinds, pictures::*};

test_on_every_path!(
    impostors_on_the_ground_keep_their_pixels_and_their_depth,
    an_animated_model_has_an_impostor_only_while_nothing_moves_it,
    every_model_has_its_own_impostor_within_the_budget,
    running_frames_bake_the_nearest_first_and_end_with_the_same_picture,
    a_large_atlas_grows_under_running_frames_and_keeps_what_it_held,
);

fn impostors_on_the_ground_keep_their_pixels_and_their_depth(path: Path) {
    let lying = |height: fn(Vec2) -> f32| {
        let point = move |at: Vec2| Vec3::new(2.0 * at.x - 1.0, height(at * 2.0 - 1.0), 1.0 - 2.0 * at.y);
        kinds::assembled([(kinds::sheet([16, 16], point), Material::new(RED))])
    };
    let (flat, sunk) = (lying(|_| 0.01), lying(|at| 0.01 - 0.6 * (at.abs().max_element() - 0.875).max(0.0)));
    let mut canvas = Canvas::new(path);
    for (model, eye_height) in [(&flat, 2.0), (&flat, 6.0), (&flat, 20.0), (&sunk, 6.0), (&sunk, 20.0)] {
        let tiles = Batch::from_fn(15, |i| {
            Instance::at([(i % 5) as f32 * 3.0 - 6.0, 0.0, (i / 5) as f32 * 3.0 - 3.0]).yaw(i as f32)
        });
        let mut scene =
            with(Scene::new(Camera::look_at([0.0, eye_height, 24.0], [0.0; 3]).fov(0.4)), model, tiles);
        scene.place("ground", &level_ground(100.0), Instance::default());
        let [mesh, impostor] = [0, 99].map(|level| {
            it(&mut scene).level(level);
            canvas.draw(&scene)
        });
        assert_eq!(impostor.counters().instances_per_level[model.levels().len()], 15);
        let (share, owners) = (
            impostor.covered_by("it") as f32 / mesh.covered_by("it") as f32,
            [mesh.owners(), impostor.owners()],
        );
        check(
            (share - 1.0).abs() < 0.04,
            &mesh,
            &impostor,
            format!("{share} of the pixels, from {eye_height} m"),
        );
        let shared =
            (0..owners[0].len()).filter(|&at| owners[0][at].is_some() && owners[0][at] == owners[1][at]);
        let off = shared.filter(|&at| (mesh.depths()[at] - impostor.depths()[at]).abs() > 0.02).count();
        assert!(off * 25 < mesh.covered_by("it"), "{off} depths are off, from {eye_height} m");
    }
}

fn an_animated_model_has_an_impostor_only_while_nothing_moves_it(path: Path) {
    let (figure, mut canvas) = (Model::figure(), Canvas::new(path));
    let still = with(chart(), &figure, sized(6.0));
    let (mut playing, mut posed) = (still.clone(), still.clone());
    it(&mut playing).play(Playback::of(0));
    it(&mut posed).pose(figure.pose_at(0, 0.3));
    let one_plays = with(chart(), &figure, Batch::from_iter([sized(6.0), sized(6.0).play(Playback::of(0))]));
    let is_impostor = |scene: &Scene| canvas.draw(scene).counters().triangles_drawn <= 4;
    assert_eq!([&still, &playing, &posed, &one_plays].map(is_impostor), [true, false, false, false]);
}

/// Balls of many colours, each three pixels across and farther away than the last.
fn far_balls(count: usize) -> Scene {
    let (mut scene, sphere) = (chart(), Model::sphere());
    for number in 0..count {
        let model = made_of(sphere.clone(), unlit().with_colour([ball_red(number), 1.0, 0.0, 1.0]));
        let [x, y] = ball_spot(number);
        scene.place(number, &model, Batch::from_iter([Instance::at([x, y, -20 * number as i32]).scale(3.0)]));
    }
    scene
}

fn ball_red(number: usize) -> f32 {
    number as f32 / 40.0
}

fn ball_spot(number: usize) -> [i32; 2] {
    [(number % 8) as i32 * 8 - 32, (number / 8) as i32 * 8 - 24]
}

fn impostors_in(counters: &Counters) -> u64 {
    counters.instances_per_level[Model::sphere().levels().len()]
}

fn every_model_has_its_own_impostor_within_the_budget(path: Path) {
    let mut scene = far_balls(40);
    scene.detail.tolerance = Some(4.0);
    let within = |bytes: u64| {
        let mut canvas = Canvas::fresh(path);
        let picture = canvas.set(|settings| settings.impostor_budget = bytes).draw_with_notes(&scene);
        for (number, [x, y]) in (0..40).map(ball_spot).enumerate() {
            assert_colour(picture.rgb(x, y), [ball_red(number), 1.0, 0.0]);
        }
        picture
    };
    let [snug, short] = [40 << 17, 10 << 16].map(within);
    assert!(snug.report.notes.is_empty(), "{}", snug.report.notes);
    assert_eq!([&snug, &short].map(|picture| impostors_in(picture.counters())), [40, 10]);
    assert!(snug.report.gpu_bytes - short.report.gpu_bytes <= 40 << 17);
    assert_note_of(&short, NoteKind::NoImpostor);
}

fn running_frames_bake_the_nearest_first_and_end_with_the_same_picture(path: Path) {
    let (mut scene, mut canvas) = (far_balls(24), Canvas::fresh(path));
    scene.detail.tolerance = Some(4.0);
    canvas.draw(&chart());
    let frame = |canvas: &mut Canvas, scene: &Scene| {
        let report = canvas.headless().submit(scene).unwrap();
        let is_pending = report.notes.iter().any(|note| note.kind == NoteKind::ImpostorPending);
        let counters = canvas.headless().finish().unwrap().pop().unwrap().counters;
        assert_eq!(counters.instances_drawn, scene.placed().len() as u64, "meshes must stand in");
        assert_eq!(is_pending, impostors_in(&counters) < counters.instances_drawn);
        impostors_in(&counters)
    };
    // None are baked until the atlas has been allocated.
    let first = (0..1000).map(|_| frame(&mut canvas, &scene)).find(|&baked| baked > 0).unwrap();
    assert!((1..24).contains(&first), "{first} were baked at once");
    // Those were the nearest: without the rest, a frame has nothing to bake.
    let mut nearest = scene.clone();
    (first..24).for_each(|number| _ = nearest.remove(number));
    let [at_once, settled] = [(); 2].map(|()| canvas.headless().submit(&nearest).unwrap().draws);
    assert_eq!(at_once, settled);
    assert!((0..1000).any(|_| frame(&mut canvas, &scene) == 24));
    assert_same(&canvas.draw(&scene), &Canvas::new(path).draw(&scene));
}

fn a_large_atlas_grows_under_running_frames_and_keeps_what_it_held(path: Path) {
    let (mut scene, mut canvas, sphere) = (chart(), Canvas::fresh(path), Model::sphere());
    canvas.draw(&scene);
    for (number, colour) in [RED, BLUE].into_iter().enumerate() {
        // A forced impostor has the largest size.
        let spot = Instance::at([40 * number as i32 - 20, 0, 0]).scale(20.0);
        scene
            .place(number, &sphere, spot)
            .colour(colour)
            .level(99)
            .material(0, unlit().with_roughness(0.1 * number as f32));
        let is_baked = |_: &u32| {
            let notes = canvas.headless().submit(&scene).unwrap().notes;
            assert!(notes.iter().all(|note| note.kind == NoteKind::ImpostorPending), "{notes}");
            notes.is_empty()
        };
        let frames = (1..10_000).find(is_baked).unwrap();
        assert!(frames >= 4, "one newcomer was baked in {frames} frames");
    }
    let picture = canvas.draw(&scene);
    assert_eq!(impostors_in(picture.counters()), 2);
    assert_same(&picture, &Canvas::new(path).draw(&scene));
}
