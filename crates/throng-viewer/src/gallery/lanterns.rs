//! A wood at dusk, hung with glass lanterns. Each holds a lamp, and the nearest cast shadows. The count is of lanterns.

use std::f32::consts::PI;

use throng::glam::{Vec2, Vec3, Vec3Swizzles};
use throng::{Batch, Camera, Fog, Instance, Light, Material, Model, Rig, Scatter, Scene, Sky, Sun};

use super::land::{Land, noise, ramp};
use super::{Dice, Exhibit, exhibit, gradient};

const SQUARE_METRES_A_LANTERN: f32 = 110.0;
/// So many line the path, and the rest are spread through the wood.
const ON_PATH: usize = 60;
const GLASS: [[f32; 3]; 5] =
    [[1.0, 0.3, 0.12], [1.0, 0.55, 0.2], [1.0, 0.75, 0.4], [1.0, 0.6, 0.25], [0.35, 0.8, 1.0]];

/// Where the path is, across, at this depth.
fn path(z: f32) -> f32 {
    5.0 * (z / 21.0).sin()
}

/// A valley, so that the lights on its far side show over the near trees.
fn height(at: Vec2) -> f32 {
    let slope = -14.0 * ramp(0.0, 90.0, -at.y) + 75.0 * ramp(90.0, 480.0, at.length());
    slope + 7.0 * noise(at, 130.0) * ramp(20.0, 90.0, at.length()) + 0.25 * noise(at, 9.0)
}

/// A place in the half disc in front of the camera.
fn in_front(dice: &mut Dice, radius: f32) -> Vec2 {
    Vec2::from_angle(dice.between(-PI, 0.0)) * radius * dice.share().sqrt() + Vec2::Y * 10.0
}

pub fn build(count: usize) -> Scene {
    let radius = (2.0 * count as f32 * SQUARE_METRES_A_LANTERN / PI).sqrt().max(60.0);
    let mut scene = Scene::default();
    (scene.sky, scene.exposure) = (Sky::physical().with_occlusion(true), 2.2);
    scene.fog = Some(Fog::new(900.0).thinning(-14.0, 7.0));
    let earth = |point: Vec3| {
        let turf = gradient(&[[0.06, 0.1, 0.03], [0.13, 0.14, 0.04]], 0.5 + noise(point.xz(), 14.0));
        gradient(&[[0.24, 0.18, 0.12], turf], ramp(0.8, 2.6, (point.x - path(point.z)).abs()))
    };
    let land = Land::place(&mut scene, (1.2 * radius).max(700.0), height, earth);

    let trees = Batch::from_fn((radius.max(400.0).powi(2) / 170.0).min(2e5) as usize, |index| {
        let mut dice = Dice::new(1, index);
        let is_clear =
            |at: &Vec2| (at.x - path(at.y)).abs() > 6.0 + 0.3 * at.y.abs().min(110.0) || at.y < -150.0;
        let at = std::iter::repeat_with(|| in_front(&mut dice, radius.max(400.0)))
            .find(is_clear)
            .unwrap_or_default();
        Instance::at(land.point(at)).yaw(dice.angle()).scale(dice.between(0.7, 1.2)).tint(dice.share())
    });
    scene.place("trees", &Model::tree(), trees);
    scene.place("grass", &Model::grass(), Scatter::on("ground").density(5.0).height(0.3)).range(45.0);
    let stones = Scatter::on("ground").density(0.03).height(0.35).size_variation(0.8).seed(2);
    scene.place("stones", &Model::boulder(), stones).range(120.0);

    let lanterns = Batch::from_fn(count, |index| {
        let (mut dice, z) = (Dice::new(2, index), -3.5 - 2.6 * index as f32);
        let beside = Vec2::new(path(z) + [-1.9, 1.9][index % 2], z);
        let at = if index < ON_PATH { beside } else { in_front(&mut dice, radius) };
        Instance::at(land.point(at) + Vec3::Y * dice.between(1.2, 1.7)).colour(gradient(&GLASS, dice.share()))
    });
    let each = |shape: fn(Instance) -> Instance| lanterns.iter().map(|(_, it)| shape(*it)).collect::<Batch>();
    let glass = Material::new([1.0; 3]).with_transmission(1.0).with_roughness(0.05).with_double_sided(true);
    scene
        .place("globes", &Model::sphere(), each(|it| it.scale(0.55)))
        .material(0, glass.with_emissive([0.05, 0.025, 0.01]));
    let flame = Material::new([4.0; 3]).with_unlit(true);
    scene.place("flames", &Model::sphere(), each(|it| it.scale(0.2))).material(0, flame).casts_shadows(false);
    let post =
        |it: Instance| Instance::at(it.position - Vec3::Y.as_dvec3() * 1.27).stretch([0.05, 2.0, 0.05]);
    scene.place("posts", &Model::cube(), each(post)).colour([0.05, 0.04, 0.03]);
    let lamp =
        |(_, it): (usize, &Instance)| Light::point(it.position).colour(it.colour).intensity(9.0).range(14.0);
    let sun = Sun::towards([0.45, -0.004, 0.9]).intensity(3.0);
    scene.rig = Some(lanterns.iter().map(lamp).collect::<Rig>().with_sun(sun).with_shadows(2));
    scene
}

pub fn animate(scene: Scene, _: usize) -> Exhibit {
    let land = Land::of(&scene);
    exhibit(scene, move |scene, seconds| {
        let z = -20.0 * (1.0 - (seconds / 15.0).cos() as f32);
        let eye = land.point(Vec2::new(path(z), z)) + Vec3::Y * 2.0;
        scene.camera = Camera::look_at(eye, eye + Vec3::new(-0.1, -0.05, -1.0)).fov(50f32.to_radians());
    })
}
