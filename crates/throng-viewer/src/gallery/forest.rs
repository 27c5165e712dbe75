//! Wooded hills round a lake, in the first days of autumn. The count is of trees.

use std::f32::consts::{FRAC_PI_2, PI};

use throng::glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use throng::{Batch, Camera, Fog, Instance, Material, Model, Scatter, Scene, Sky, Sun, Wind};

use super::land::{Land, noise, ramp};
use super::{Dice, Exhibit, exhibit, gradient};

const SQUARE_METRES_A_TREE: f32 = 48.0;
const LAKE: Vec2 = Vec2::new(40.0, -520.0);
const WATER_LEVEL: f32 = 0.0;
/// Multiplies the leaves' green: from summer, through yellow, to rust.
const FOLIAGE: [[f32; 3]; 5] =
    [[0.8, 0.9, 0.8], [1.0, 1.0, 0.9], [1.5, 1.2, 0.7], [2.9, 1.35, 0.6], [3.0, 0.8, 0.5]];

fn height(at: Vec2) -> f32 {
    let hills = 70.0 * noise(at, 900.0) + 26.0 * noise(at, 310.0) + 6.0 * noise(at, 90.0);
    let ridges = ramp(700.0, 3000.0, at.distance(LAKE)) * 330.0 * (0.9 - noise(at, 1900.0).abs());
    let shore = ((at - LAKE) * Vec2::new(1.0, 0.7)).length() + 70.0 * noise(at, 240.0);
    let lookout = 75.0 * ramp(330.0, 0.0, at.distance(Vec2::new(0.0, 90.0)));
    let open = (hills * ramp(0.0, 350.0, at.length()) + 45.0).max(6.0) + ridges;
    -10.0 + (open + 10.0) * ramp(30.0, 430.0, shore) + lookout
}

/// How likely a tree is: none in the lake or in the way of the view, and few in the glades.
fn cover(point: Vec3) -> f32 {
    let glades = ramp(-0.62, -0.5, noise(point.xz(), 170.0));
    let aside = point.x.abs() - 13.0 - 0.3 * point.z.abs();
    let clearing = ramp(0.0, 6.0, aside).max(ramp(95.0, 140.0, point.xz().length()));
    ramp(0.5, 2.5, point.y - WATER_LEVEL) * clearing * glades
}

/// `beyond` is 1 past the last trees, where the ground stands in for them.
fn ground_colour(point: Vec3, beyond: f32) -> [f32; 3] {
    let turf = gradient(&[[0.09, 0.14, 0.03], [0.2, 0.2, 0.05]], 0.5 + noise(point.xz(), 35.0));
    let canopy = gradient(&[[0.04, 0.1, 0.02], [0.13, 0.2, 0.03]], 0.5 + noise(point.xz(), 150.0));
    let floor = gradient(&[turf, gradient(&[[0.04, 0.07, 0.02], canopy], beyond)], cover(point));
    gradient(&[[0.3, 0.26, 0.17], floor], ramp(0.0, 1.5, point.y - WATER_LEVEL))
}

pub fn build(count: usize) -> Scene {
    let radius = (count as f32 * SQUARE_METRES_A_TREE / PI).sqrt().max(150.0);
    // Most of a small forest should be in front of the camera.
    let centre = Vec2::new(0.0, -(0.8 * radius).min(1500.0));
    let reach = (1.1 * radius + 1500.0).max(4500.0);

    let mut scene = Scene::default();
    scene.sun = Some(Sun::towards([0.75, -0.36, 0.12]).intensity(7.5).shadows(700.0));
    scene.sky = Sky::physical().with_occlusion(true);
    scene.fog = Some(Fog::new(4000.0).thinning(WATER_LEVEL.into(), 14.0));
    scene.wind = Some(Wind::new([1.0, 0.0, 0.3], 0.12));
    let beyond = |point: Vec3| ramp(0.9 * radius, radius, point.xz().distance(centre));
    let land = Land::place(&mut scene, reach, height, |point| ground_colour(point, beyond(point)));

    let plant = |set: u32, index: usize, conifer: bool| {
        let mut dice = Dice::new(set, index);
        let point = loop {
            let point = land.point(centre + Vec2::from_angle(dice.angle()) * radius * dice.share().sqrt());
            let conifers =
                ramp(-0.3, 0.5, noise(point.xz(), 260.0) + point.y / 300.0 - 0.25).clamp(0.06, 0.94);
            if dice.share() < cover(point) * if conifer { conifers } else { 1.0 - conifers } {
                break point;
            }
        };
        let autumn = 0.3 + 0.4 * noise(point.xz(), 120.0) + 0.7 * dice.between(-0.7, 1.0).powi(3);
        let colour = if conifer { [dice.between(0.75, 1.15); 3] } else { gradient(&FOLIAGE, autumn) };
        let tree = Instance::at(point - Vec3::Y * 0.3).yaw(dice.angle()).scale(dice.between(0.7, 1.35));
        tree.colour(colour).tint(dice.share()).wind_phase(dice.angle())
    };
    let conifers = count * 9 / 20;
    scene.place("conifers", &Model::conifer(), Batch::from_fn(conifers, |index| plant(1, index, true)));
    scene.place(
        "broadleaves",
        &Model::tree(),
        Batch::from_fn(count - conifers, |index| plant(2, index, false)),
    );

    let water =
        Instance::at([LAKE.x, WATER_LEVEL, LAKE.y]).rotate(Quat::from_rotation_x(-FRAC_PI_2)).scale(1400.0);
    let still_water = Material::new([0.01, 0.05, 0.07]).with_roughness(0.12);
    scene.place("lake", &Model::quad(), water).material(0, still_water).casts_shadows(false);
    // From the lookout their shadows would be smaller than a pixel.
    let grass = Scatter::on("ground").density(5.0).height(0.7).align(0.5);
    scene.place("grass", &Model::grass(), grass).range(85.0).casts_shadows(false);
    let flowers = Scatter::on("ground").density(0.3).height(0.7).seed(1);
    scene.place("flowers", &Model::flower(), flowers).range(45.0).casts_shadows(false);
    let rocks = Scatter::on("ground").density(0.004).size_variation(0.7).seed(2);
    scene.place("rocks", &Model::boulder(), rocks).range(150.0);
    scene
}

pub fn animate(scene: Scene, _: usize) -> Exhibit {
    let land = Land::of(&scene);
    exhibit(scene, move |scene, seconds| {
        let sweep = (seconds / 20.0).sin() as f32;
        let eye = land.point(Vec2::new(10.0 * sweep, 0.0)) + Vec3::Y * 5.0;
        scene.camera = Camera::look_at(eye, Vec3::new(LAKE.x, 15.0, LAKE.y)).fov(50f32.to_radians());
    })
}
