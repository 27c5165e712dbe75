//! A row of boulders that runs into the distance, for watching levels switch. The count is of boulders.

use throng::glam::{Vec2, Vec3, Vec3Swizzles};
use throng::{Batch, Camera, Instance, Model, Scatter, Scene, Sky, Sun};

use super::land::{Land, noise, ramp};
use super::{Dice, Exhibit, exhibit, gradient};

const SPACING: f32 = 3.6;
/// Past this many, boulders start further rows to either side.
const ROW: usize = 400;

/// The row winds a little, so that near boulders do not hide far ones.
fn bend(z: f32) -> f32 {
    0.12 * z * (z / 90.0).sin() / (1.0 + z.abs() / 300.0)
}

fn height(at: Vec2) -> f32 {
    let dunes = 0.8 - (noise(at * Vec2::new(1.0, 0.5), 170.0)).abs();
    38.0 * ramp(30.0, 260.0, at.x.abs()) * dunes + 40.0 * ramp(40.0, 1500.0, -at.y) + 0.2 * noise(at, 11.0)
}

pub fn build(count: usize) -> Scene {
    let mut scene = Scene::default();
    scene.sun = Some(Sun::towards([0.75, -0.3, -0.55]).intensity(6.0).shadows(200.0));
    scene.sky = Sky::physical().with_haze(2.0).with_occlusion(true);
    let sand = |point: Vec3| gradient(&[[0.5, 0.3, 0.15], [0.62, 0.43, 0.24]], 0.5 + noise(point.xz(), 18.0));
    let land = Land::place(&mut scene, 2500.0, height, sand);

    let row = ROW.max(count.isqrt());
    let boulders = Batch::from_fn(count, |index| {
        let (mut dice, z, lane) = (Dice::new(1, index), -SPACING * (index % row) as f32, index / row);
        let aside = lane.div_ceil(2) as f32 * if lane % 2 == 0 { 2.0 } else { -2.0 } * SPACING;
        let boulder = Instance::at(land.point(Vec2::new(bend(z) + aside, z))).yaw(dice.angle());
        boulder.stretch([1.0, dice.between(1.0, 1.7), 1.0]).scale(dice.between(0.9, 1.2)).tint(dice.share())
    });
    scene.place("boulders", &Model::boulder(), boulders).colour([1.25, 1.05, 0.9]);
    let pebbles = Scatter::on("ground").density(0.35).height(0.09).size_variation(0.9).align(1.0);
    scene.place("pebbles", &Model::boulder(), pebbles).colour([1.3, 1.0, 0.8]).range(50.0);
    let tufts = Scatter::on("ground").density(0.03).height(0.45).size_variation(0.5).seed(1);
    scene.place("tufts", &Model::grass(), tufts).colour([2.6, 1.3, 1.4]).range(110.0);
    scene
}

pub fn animate(scene: Scene, _: usize) -> Exhibit {
    let land = Land::of(&scene);
    exhibit(scene, move |scene, seconds| {
        let z = 6.0 - 40.0 * (1.0 - (seconds / 12.0).cos() as f32);
        let eye = land.point(Vec2::new(bend(z) + 4.2, z)) + Vec3::Y * 2.8;
        scene.camera = Camera::look_at(eye, eye + Vec3::new(-0.16, -0.09, -1.0)).fov(45f32.to_radians());
    })
}
