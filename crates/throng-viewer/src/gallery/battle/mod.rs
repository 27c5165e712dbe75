//! Two armies, steered by a compute shader: they fight, fall and step up. The count is of soldiers.

mod army;

use throng::glam::{Vec3, Vec3Swizzles};
use throng::{Camera, Instance, Model, Scene, Sky, Sun};

use self::army::{Armies, height};
use super::land::{Land, noise};
use super::{Exhibit, gradient};

pub fn build(count: usize) -> Scene {
    let mut field = Scene::default();
    field.sun = Some(Sun::towards([0.45, -0.6, -0.6]).intensity(5.0).shadows(90.0));
    // No sky occlusion: with everything moving, it would be worked out again in each frame.
    field.sky = Sky::physical().with_haze(2.0);
    let turf =
        |point: Vec3| gradient(&[[0.11, 0.15, 0.04], [0.25, 0.2, 0.09]], 0.5 + noise(point.xz(), 11.0));
    Land::place(&mut field, (2.5 * (count as f32).sqrt()).max(1500.0), height, turf);
    // Their levels are built now, and not in the first frame.
    field.place("soldiers", &Model::soldier(), Instance::default());
    field.place("swords", &Model::sword(), Instance::default());
    field
}

pub fn animate(mut field: Scene, count: usize) -> Exhibit {
    let models = ["soldiers", "swords"].map(|key| field.remove(key).expect("it has been placed").model);
    let mut armies = None;
    Box::new(move |seconds, gpu| {
        let mut scene = field.clone();
        let eye = [1.0 + 1.5 * (seconds / 8.0).sin(), 6.5, 5.0];
        (scene.time, scene.camera) =
            (seconds, Camera::look_at(eye, [4.0, 0.0, -22.0]).fov(50_f32.to_radians()));
        if let Some(gpu) = gpu {
            armies
                .get_or_insert_with(|| Armies::new(gpu, count.try_into().unwrap_or(u32::MAX), models.clone()))
                .place(&mut scene);
        }
        scene
    })
}
