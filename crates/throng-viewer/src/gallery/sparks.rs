//! A whirl of embers over a ring of stones at night: additive billboards and point lights. The count is of sparks.

use std::f32::consts::TAU;

use throng::glam::{Vec2, Vec3};
use throng::{
    Batch, Billboard, Blend, Camera, Fog, Instance, Light, Material, Model, Placement, Rig, Scatter, Scene,
    Sun, Texture,
};

use super::land::{Land, noise, ramp};
use super::{Dice, Exhibit, exhibit, gradient};

const HEAT: [[f32; 3]; 5] =
    [[1.0, 0.7, 0.3], [1.0, 0.42, 0.08], [1.0, 0.22, 0.03], [0.8, 0.09, 0.02], [0.0; 3]];
const STREAMS: usize = 5;

/// One spark at a moment. It is born at the hearth, spirals up, cools, and is born again.
fn spark(index: usize, seconds: f64, brightness: f32) -> Instance {
    let mut dice = Dice::new(1, index);
    let age = (seconds / f64::from(dice.between(5.0, 9.0)) + f64::from(dice.share())).rem_euclid(1.0) as f32;
    let stray = dice.share().powi(5);
    let stream = (index % STREAMS) as f32 / STREAMS as f32;
    let around = TAU * (stream + 1.25 * age.sqrt() + (seconds / 14.0).fract() as f32);
    let across =
        Vec2::from_angle(around) * (0.25 + 3.6 * age * age + 0.8 * age) * (1.0 + 0.2 * (stream * 17.0).sin());
    let (rise, away) = (dice.between(-1.0, 1.0), Vec2::from_angle(dice.angle()));
    let scatter = (away * (1.0 - rise * rise).sqrt()).extend(rise)
        * dice.share().sqrt()
        * (0.08 + age * (0.4 + 3.5 * stray));
    let position = Vec3::new(across.x, 0.15 + 6.6 * age, across.y) + scatter;
    let glow = brightness * (0.08 + age) * (0.3 + 6.0 * dice.share().powi(8));
    Instance::at(position)
        .scale(dice.between(0.03, 0.07))
        .colour(gradient(&HEAT, age).map(|channel| channel * glow))
}

fn glowing_dot() -> Material {
    let texture = Texture::from_fn(32, 32, |x, y| {
        let distance = (Vec2::new(x as f32, y as f32) - 15.5).length() / 15.5;
        [255, 255, 255, (255.0 * ramp(1.0, 0.0, distance).powi(2)) as u8]
    });
    Material::new([1.0; 3]).with_colour_map(texture).with_unlit(true)
}

pub fn build(count: usize) -> Scene {
    let mut scene = Scene::default();
    let sky = &mut scene.sky;
    (sky.zenith, sky.horizon, sky.ground) =
        ([0.001, 0.002, 0.008], [0.008, 0.014, 0.035], [0.008, 0.014, 0.035]);
    (sky.light_above, sky.light_below) = ([0.02, 0.035, 0.08], [0.01; 3]);
    sky.occlusion = true;
    scene.fog = Some(Fog::new(260.0));
    let height = |at: Vec2| ramp(6.0, 80.0, at.length()) * (4.0 + 4.0 * noise(at, 40.0));
    let land = Land::place(&mut scene, 200.0, height, |_| [0.17, 0.14, 0.1]);

    let ring = |set: u32, count: usize, radii: [f32; 2], size: Vec3| {
        Batch::from_fn(count, |index| {
            let mut dice = Dice::new(set, index);
            let at = Vec2::from_angle(TAU * (index as f32 + 0.2) / count as f32)
                * dice.between(radii[0], radii[1]);
            Instance::at(land.point(at)).stretch(size * dice.between(0.8, 1.2)).yaw(dice.angle())
        })
    };
    scene.place("hearth", &Model::boulder(), ring(2, 14, [1.15, 1.25], Vec3::splat(0.26)));
    scene.place("stones", &Model::boulder(), ring(3, 10, [6.3, 6.8], Vec3::new(0.6, 1.5, 0.5)));
    scene.place("wood", &Model::conifer(), ring(4, 260, [24.0, 70.0], Vec3::splat(0.8)));
    scene.place("grass", &Model::grass(), Scatter::on("ground").density(4.0).height(0.22)).range(35.0);

    let sparks = Batch::from_fn(count, |_| Instance::default()).dynamic();
    let sparks = scene.place("sparks", &Model::quad(), sparks);
    sparks.material(0, glowing_dot()).blend(Blend::Additive).billboard(Billboard::Facing);
    scene
}

pub fn animate(scene: Scene, count: usize) -> Exhibit {
    // More sparks share the same light.
    let brightness = (250_000.0 / count.max(1) as f32).powf(0.7).min(12.0);
    exhibit(scene, move |scene, seconds| {
        if let Some(Placement::Batch(batch)) = scene.get_mut("sparks").map(|placed| &mut placed.placement) {
            batch.update(|index, instance| *instance = spark(index, seconds, brightness));
        }
        let flicker = 1.0 + 0.15 * noise(Vec2::new((seconds % 3600.0) as f32, 0.5), 0.2);
        let fire = |(height, candela): (f32, f32)| {
            Light::point([0.0, height, 0.0])
                .colour([1.0, 0.42, 0.12])
                .intensity(candela * flicker)
                .range(70.0)
        };
        let moon = Sun::towards([0.5, -0.6, 0.4]).colour([0.4, 0.55, 1.0]).intensity(0.25);
        let fires: Rig = [(0.8, 22.0), (2.6, 45.0), (5.0, 70.0)].map(fire).into_iter().collect();
        scene.rig = Some(fires.with_sun(moon).with_shadows(3));
        let around = seconds / 15.0;
        let eye = [15.0 * around.sin(), 2.8, 15.0 * around.cos()];
        scene.camera = Camera::look_at(eye, [0.0, 3.4, 0.0]).fov(45f32.to_radians());
    })
}
