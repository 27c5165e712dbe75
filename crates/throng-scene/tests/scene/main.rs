//! Scenes, batches, the diff, the CPU culler, picking and scatters, with no GPU.

mod batches;
mod cameras;
mod crowds;
mod culling;
mod diff;
mod levels;
mod picking;
mod regions;
mod scatters;
mod scenes;

use fastrand::Rng;
use glam::{Quat, Vec3};
use throng_model::{Level, Model};
use throng_scene::Instance;

/// `model` with copies of its own mesh as levels, at these errors.
fn with_errors(mut model: Model, errors: &[f32]) -> Model {
    let levels = errors.iter().map(|&error| Level::new(model.parts().to_vec(), error)).collect();
    model.set_levels(levels, false).unwrap();
    model
}

/// A cube whose centre is `offset` from its origin.
fn cube_at(offset: Vec3) -> Model {
    let mut cube = Model::cube();
    cube.edit_mesh(0, |vertices, _| {
        vertices.positions.iter_mut().for_each(|p| *p = (Vec3::from(*p) + offset).into());
    })
    .unwrap();
    cube
}

fn within(rng: &mut Rng, reach: f32) -> Vec3 {
    (Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * reach
}

/// Turned, stretched and sometimes mirrored.
fn random_instance(rng: &mut Rng, reach: f32) -> Instance {
    let mirror = Vec3::new(if rng.bool() { 1.0 } else { -1.0 }, 1.0, 1.0);
    Instance::at(within(rng, reach))
        .stretch((within(rng, 0.8) + 1.0) * mirror)
        .rotate(Quat::from_scaled_axis(within(rng, 3.0)))
}
