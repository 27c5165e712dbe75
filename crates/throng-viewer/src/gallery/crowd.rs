//! People on a hillside, each with a clip, a moment and a pace of their own. The count is of people.

use std::f32::consts::PI;

use throng::glam::{Vec2, Vec3, Vec3Swizzles};
use throng::{Batch, Camera, Instance, Model, Playback, Scene, Sky, Sun};

use super::land::{Land, noise, ramp};
use super::{Dice, Exhibit, exhibit, gradient};

const SPACING: f32 = 1.35;
const CLOTHES: [[f32; 3]; 6] = [
    [1.3, 0.25, 0.2],
    [1.4, 0.7, 0.2],
    [1.3, 1.2, 0.9],
    [0.3, 0.9, 0.8],
    [0.25, 0.45, 1.2],
    [0.8, 0.35, 1.0],
];

/// A shallow bowl, so that the back rows show over the front ones.
fn height(at: Vec2) -> f32 {
    ramp(0.0, 520.0, at.length()) * (52.0 + 26.0 * noise(at, 210.0))
}

pub fn build(count: usize) -> Scene {
    // They fill a quarter circle in front of the camera, in rows.
    let depth = |index: usize| (25.0 + 4.0 / PI * index as f32).sqrt() * SPACING;
    let mut scene = Scene::default();
    scene.sun = Some(Sun::towards([0.6, -0.5, -0.55]).intensity(5.5).shadows(110.0));
    scene.sky = Sky::physical().with_haze(2.0).with_occlusion(true);
    let turf =
        |point: Vec3| gradient(&[[0.1, 0.16, 0.04], [0.24, 0.22, 0.09]], 0.5 + noise(point.xz(), 23.0));
    let land = Land::place(&mut scene, (1.2 * depth(count)).max(1200.0), height, turf);

    let figure = Model::figure();
    let [walk, idle, wave] = ["Walk", "Idle", "Wave"].map(|name| figure.clip_index(name).unwrap_or(0));
    let people = Batch::from_fn(count, |index| {
        let mut dice = Dice::new(1, index);
        let across = (index as f64 * (5f64.sqrt() - 1.0) / 2.0).fract() as f32 - 0.5;
        let bearing = across * PI / 2.0;
        let jitter = Vec2::from_angle(dice.angle()) * 0.25;
        let at = Vec2::new(bearing.sin(), -bearing.cos()) * depth(index) + jitter;
        let playback = match dice.share() {
            ..0.45 => Playback::of(walk),
            ..0.6 => Playback::of(walk).blend(idle, 0.5),
            ..0.75 => Playback::of(idle),
            _ => Playback::of(wave),
        };
        let colour = gradient(&CLOTHES, 0.5 + 0.6 * noise(at, 26.0) + 0.55 * dice.between(-1.0, 1.0).powi(3));
        let person = Instance::at(land.point(at))
            .yaw(dice.between(-0.5, 0.5) - bearing)
            .scale(dice.between(0.88, 1.06));
        person
            .colour(colour)
            .tint(dice.share())
            .play(playback.at(dice.between(0.0, 10.0)).speed(dice.between(0.8, 1.2)))
    });
    scene.place("people", &figure, people);
    scene
}

pub fn animate(scene: Scene, _: usize) -> Exhibit {
    exhibit(scene, |scene, seconds| {
        let eye = [2.0 * (seconds / 8.0).sin(), 4.2, -1.0];
        scene.camera = Camera::look_at(eye, [0.0, 1.5, -40.0]).fov(42f32.to_radians());
    })
}
