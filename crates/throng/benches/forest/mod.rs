//! The scene that several benchmarks draw.

use throng::*;

pub const SIZE: [u32; 2] = [1920, 1080];

/// 100,000 built-in trees, with shadows.
pub fn forest() -> Scene {
    let trees = Batch::from_fn(100_000, |id| {
        Instance::at([(id % 316) as f32 * 9.0 - 1420.0, 0.0, (id / 316) as f32 * -9.0]).yaw(id as f32)
    });
    let mut scene = Scene::new(Camera::look_at([0, 30, 70], [0, 0, -80]));
    scene.sun = Some(Sun::default().shadows(150.0));
    scene.place("ground", &Model::cube(), Instance::default().stretch([2e4, 0.1, 2e4]));
    scene.place("forest", &Model::tree(), trees);
    scene
}
