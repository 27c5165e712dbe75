use std::collections::BTreeMap;

use fastrand::Rng;
use glam::Vec3;
use throng_model::Model;
use throng_scene::cull::{Cullable, Survivor, View, cull, switch_distances};
use throng_scene::*;

use crate::{random_instance, with_errors, within};

const SIZE: [u32; 2] = [800, 600];

fn ladder() -> Model {
    with_errors(Model::cube(), &[0.05, 0.1, 0.2])
}

fn choices(cullable: &Cullable, camera: Camera) -> BTreeMap<u32, Survivor> {
    let culled = cull(std::slice::from_ref(cullable), &View::new(&camera, SIZE));
    culled.survivors.into_iter().map(|survivor| (survivor.id, survivor)).collect()
}

/// Instances every 25 cm, running away from the default camera.
fn avenue(scale: f32) -> Batch {
    Batch::from_fn(1000, |i| Instance::at([0.0, 0.0, i as f64 / -4.0]).scale(scale))
}

#[test]
fn turning_on_the_spot_changes_no_level() {
    let mut rng = Rng::with_seed(9);
    let batch: Batch = (0..5000).map(|_| random_instance(&mut rng, 100.0)).collect();
    let (cullable, mut seen, mut repeats) = (Cullable::new(&ladder(), &batch), BTreeMap::new(), 0);
    for _ in 0..20 {
        for (id, choice) in choices(&cullable, Camera::look_at(Vec3::ZERO, within(&mut rng, 1.0))) {
            repeats += seen.insert(id, choice).inspect(|earlier| assert_eq!(*earlier, choice)).iter().count();
        }
    }
    assert!(repeats > 1000);
}

#[test]
fn orthographic_levels_follow_zoom_and_not_distance() {
    let cullable = Cullable::new(&ladder(), &avenue(1.0));
    let levels = |z: i32, height: f32| {
        let choices = choices(&cullable, Camera::look_at([0, 0, z], [0, 0, 0]).orthographic(height));
        choices.values().map(|choice| choice.level).collect::<Vec<_>>()
    };
    for (height, level) in [(10.0, 0), (45.0, 1), (90.0, 2), (500.0, 3)] {
        assert_eq!([levels(5, height), levels(5000, height)], [[level; 1000]; 2]);
    }
}

#[test]
fn a_model_in_centimetres_switches_where_its_twin_in_metres_does() {
    let mut large = Model::cube();
    large.edit_mesh(0, |v, _| v.positions.iter_mut().for_each(|p| *p = p.map(|c| c * 100.0))).unwrap();
    let large = with_errors(large, &[5.0, 10.0, 20.0]);
    let metres = choices(&Cullable::new(&ladder(), &avenue(1.0)), Camera::default());
    assert_eq!(choices(&Cullable::new(&large, &avenue(0.01)), Camera::default()), metres);
    assert_eq!((metres[&0].level, metres[&999].level), (0, 3));
}

#[test]
fn a_level_takes_over_where_its_error_is_one_tolerance_across() {
    let (mut model, camera) = (ladder(), Camera::default().fov(90f32.to_radians()));
    let first =
        |model: &Model, camera, size, scale| switch_distances(model, &View::new(&camera, size), scale)[1];
    let near = |found: f32, expected: f32| assert!((found / expected - 1.0).abs() < 1e-4, "{found}");
    near(first(&model, camera, SIZE, 1.0), 0.05 * 300.0);
    near(first(&model, camera, SIZE, 3.0), 45.0);
    near(first(&model, camera, [800, 1200], 1.0), 30.0);
    near(first(&model, camera.fov(2.0 * 0.25f32.atan()), SIZE, 1.0), 60.0);
    model.set_tolerance(2.0);
    near(first(&model, camera, SIZE, 1.0), 7.5);
}

#[test]
fn fades_are_complementary_and_gradual_even_when_wider_than_the_gaps() {
    for width in [0.1, 0.5, 5.0] {
        let choices = choices(&Cullable::new(&ladder(), &avenue(1.0)).fade(width), Camera::default());
        assert!(choices.values().all(|choice| choice.share + choice.next_share == 1.0));
        let progress: Vec<_> =
            choices.values().map(|choice| f32::from(choice.level) + choice.next_share).collect();
        assert!(progress.windows(2).all(|pair| (0.0..0.2).contains(&(pair[1] - pair[0]))), "{width}");
        assert!(progress[0] == 0.0 && progress[999] > 2.0);
    }
    let abrupt = choices(&Cullable::new(&ladder(), &avenue(1.0)).fade(0.0), Camera::default());
    assert!(abrupt.values().all(|choice| choice.share == 1.0));
}

#[test]
fn absurd_settings_draw_each_instance_whole() {
    for value in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        let plain = Cullable::new(&ladder(), &avenue(1.0));
        for cullable in
            [plain.clone().tolerance(value), plain.clone().fade(value), plain.tolerance(value).fade(value)]
        {
            let choices = choices(&cullable, Camera::default());
            assert_eq!(choices.values().filter(|c| c.share + c.next_share == 1.0).count(), 1000, "{value}");
        }
    }
}
