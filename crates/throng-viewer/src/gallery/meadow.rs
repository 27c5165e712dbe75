//! Grass and flowers in the wind, grown from rules. The count is of tufts within range of the camera.

use std::f32::consts::PI;

use throng::glam::{Vec2, Vec3, Vec3Swizzles};
use throng::{Batch, Camera, Instance, Model, Scatter, Scene, Sky, Sun, Wind};

use super::land::{Land, noise, ramp};
use super::{Dice, Exhibit, exhibit, gradient};

const RANGE: f32 = 90.0;

fn height(at: Vec2) -> f32 {
    let downs = ramp(60.0, 900.0, at.length()) * (85.0 + 80.0 * noise(at, 520.0));
    downs + 4.0 * noise(at, 75.0) + 0.4 * noise(at, 14.0)
}

pub fn build(count: usize) -> Scene {
    let mut scene = Scene::default();
    scene.sun = Some(Sun::towards([0.7, -0.45, 0.4]).intensity(7.0).shadows(120.0));
    scene.sky = Sky::physical().with_occlusion(true);
    scene.wind = Some(Wind::new([1.0, 0.0, 0.4], 0.12));
    let turf =
        |point: Vec3| gradient(&[[0.07, 0.13, 0.025], [0.16, 0.19, 0.04]], 0.5 + noise(point.xz(), 60.0));
    let land = Land::place(&mut scene, 1500.0, height, turf);

    let density = count as f32 / (PI * RANGE * RANGE);
    if count > 0 {
        let grass = Scatter::on("ground").density(density).height(0.55).size_variation(0.4).align(0.5);
        scene.place("grass", &Model::grass(), grass).range(RANGE);
        let kinds = [("daisies", [1.0; 3]), ("buttercups", [1.2, 0.95, 0.1]), ("campions", [1.1, 0.35, 0.6])];
        for (seed, (name, colour)) in (1..).zip(kinds) {
            let flowers = Scatter::on("ground").density(density / 20.0 / seed as f32).height(0.62).seed(seed);
            scene.place(name, &Model::flower(), flowers).colour(colour).range(RANGE * 0.7);
        }
    }
    let stones = Scatter::on("ground").density(0.002).size_variation(0.6).align(1.0).seed(9);
    scene.place("stones", &Model::boulder(), stones).range(250.0);

    let tree = |at: Vec2, dice: &mut Dice| {
        let tree =
            Instance::at(land.point(at) - Vec3::Y * 0.2).yaw(dice.angle()).scale(dice.between(0.8, 1.3));
        tree.tint(dice.share()).wind_phase(dice.angle())
    };
    let mut trees = Batch::from_fn(9000, |index| {
        let mut dice = Dice::new(1, index);
        loop {
            let at = Vec2::from_angle(dice.angle()) * 1200.0 * dice.between(0.008, 1.0).sqrt();
            if dice.share() < ramp(0.2, 0.4, noise(at, 190.0)) + 0.004 {
                break tree(at, &mut dice);
            }
        }
    });
    trees.push(tree(Vec2::new(13.0, -34.0), &mut Dice::new(2, 0)));
    scene.place("trees", &Model::tree(), trees);
    scene
}

pub fn animate(scene: Scene, _: usize) -> Exhibit {
    let land = Land::of(&scene);
    exhibit(scene, move |scene, seconds| {
        // A slow walk round a wide circle.
        let heading = Vec2::from_angle((seconds / 60.0) as f32);
        let eye = land.point(Vec2::new(heading.x - 1.0, -heading.y) * 50.0) + Vec3::Y * 1.7;
        scene.camera =
            Camera::look_at(eye, eye + Vec3::new(-heading.y, -0.06, -heading.x)).fov(50f32.to_radians());
    })
}
