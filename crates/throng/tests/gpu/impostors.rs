//! Impostors of things that are flat, thin, on the ground, or could move.

use throng::glam::{Vec2, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, kinds, pictures::*};

test_on_every_path!(
    impostors_on_the_ground_keep_their_pixels_and_their_depth,
    an_animated_model_has_an_impostor_only_while_nothing_moves_it,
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
