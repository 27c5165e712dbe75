//! Turning instances about their own verticals, as a function of time alone.

use glam::{Mat3, Vec3};
use serde::{Deserialize, Serialize};
use throng_scene::{Key, Placement, Scene};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Spin {
    pub key: Key,
    radians_per_second: f64,
    /// By instance ID.
    starts: Vec<Start>,
}

/// The two axes that turn, as they are at time 0. This is under a third of an instance, and each frame reads it all.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Start {
    x: Vec3,
    z: Vec3,
    /// The length of `x` over that of `z`, so that a stretched instance turns rigidly. Negative if it is mirrored.
    ratio: f32,
    inverse_ratio: f32,
}

impl Start {
    fn of(basis: Mat3) -> Self {
        let ratio = basis.x_axis.length() / basis.z_axis.length() * basis.determinant().signum();
        Self { x: basis.x_axis, z: basis.z_axis, ratio, inverse_ratio: ratio.recip() }
    }

    #[inline(always)]
    fn turn(&self, basis: &mut Mat3, sin: f32, cos: f32) {
        basis.x_axis = self.x * cos - self.z * (sin * self.ratio);
        basis.z_axis = self.z * cos + self.x * (sin * self.inverse_ratio);
    }
}

impl Spin {
    pub fn new(key: Key, placement: &mut Placement, radians_per_second: f64) -> Self {
        let starts = match placement {
            Placement::One(instance) => vec![Start::of(instance.basis)],
            Placement::Batch(batch) => {
                *batch = std::mem::take(batch).dynamic();
                batch.iter().map(|(_, instance)| Start::of(instance.basis)).collect()
            }
            _ => Vec::new(),
        };
        Self { key, radians_per_second, starts }
    }

    pub fn apply(&self, scene: &mut Scene, seconds: f64) {
        let (sin, cos) = (self.radians_per_second * seconds).sin_cos();
        let (sin, cos) = (sin as f32, cos as f32);
        match scene.get_mut(&self.key).map(|placed| &mut placed.placement) {
            Some(Placement::One(instance)) => self.starts[0].turn(&mut instance.basis, sin, cos),
            Some(Placement::Batch(batch)) => {
                batch.update(|id, it| self.starts[id].turn(&mut it.basis, sin, cos))
            }
            _ => {}
        }
    }
}
