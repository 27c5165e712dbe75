//! A sea of coloured cubes, every one moved and turned by the CPU each frame. The count is of cubes.

use std::f32::consts::PI;

use throng::glam::{Mat3, Vec2, Vec3};
use throng::{Batch, Camera, Instance, Model, Placement, Scene, Sky, Sun};

use super::{Dice, Exhibit, exhibit, gradient};

const RADIUS: f32 = 56.0;
const PALETTE: [[f32; 3]; 6] = [
    [1.0, 0.75, 0.2],
    [1.0, 0.25, 0.06],
    [0.75, 0.04, 0.25],
    [0.2, 0.06, 0.6],
    [0.02, 0.3, 0.8],
    [0.05, 0.75, 0.7],
];

/// What a cube's place at any time follows from.
struct Cube {
    turned: Mat3,
    /// Its height is this, dotted with the cosine and sine of the time.
    wave: Vec2,
}

/// A cube's radius and turn. A sunflower's spiral fills a disc evenly, and neighbours in the list stay at one radius.
fn spot(index: usize, count: usize) -> (f32, f32) {
    let turn = (index as f64 * (3.0 - 5f64.sqrt()) / 2.0).fract() as f32 * 2.0 * PI;
    (RADIUS * ((index as f32 + 0.5) / count as f32).sqrt(), turn)
}

pub fn build(count: usize) -> Scene {
    let batch = Batch::from_fn(count, |index| {
        let ((radius, turn), mut dice) = (spot(index, count), Dice::new(2, index));
        let at = Vec2::from_angle(turn) * radius;
        Instance::at([at.x, 0.0, at.y])
            .colour(gradient(&PALETTE, radius / RADIUS + dice.between(-0.05, 0.05)))
    });

    let mut scene = Scene::new(Camera::look_at([0.0, 50.0, 88.0], [0.0, -11.0, 6.0]).fov(44f32.to_radians()));
    scene.sun = Some(Sun::towards([0.7, -0.55, -0.2]).intensity(3.6).shadows(170.0));
    scene.sky = Sky::plain([0.012, 0.014, 0.03], [0.35, 0.38, 0.5]).with_occlusion(true);
    scene.place("cubes", &Model::cube(), batch.dynamic());
    scene
}

pub fn animate(scene: Scene, count: usize) -> Exhibit {
    let side = 1.05 * RADIUS * (PI / count.max(50) as f32).sqrt();
    let cube = |index| {
        let ((radius, turn), mut dice) = (spot(index, count), Dice::new(1, index));
        let swell = 4.5 * (radius / 14.0).min(1.0) * (1.15 - radius / RADIUS).sqrt();
        let turned =
            Mat3::from_rotation_y(dice.angle()) * Mat3::from_rotation_x(dice.between(-0.4, 0.4)) * side;
        Cube { turned, wave: Vec2::from_angle(radius * 0.33 + 3.0 * turn) * swell }
    };
    let cubes: Vec<Cube> = (0..count).map(cube).collect();
    exhibit(scene, move |scene, seconds| {
        let Some(Placement::Batch(batch)) = scene.get_mut("cubes").map(|placed| &mut placed.placement) else {
            return;
        };
        let clock = Vec2::new(seconds.cos() as f32, seconds.sin() as f32);
        let spin =
            Mat3::from_cols(Vec3::new(clock.x, 0.0, -clock.y), Vec3::Y, Vec3::new(clock.y, 0.0, clock.x));
        batch.update(|index, instance| {
            instance.position.y = cubes[index].wave.dot(clock).into();
            instance.basis = cubes[index].turned * spin;
        });
    })
}
