//! What clips let each node do.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3, Vec4};

use crate::{Bounds, Sphere};

/// What one node does, relative to its parent.
#[derive(Clone, Copy)]
pub(crate) struct Freedom {
    pub translation: Bounds,
    pub scale: Bounds,
    /// It turns at most `angle` radians from `rotation`.
    rotation: Quat,
    angle: f32,
}

/// What one clip does.
#[derive(Clone)]
pub(crate) struct Travel {
    pub bounds: Bounds,
    /// Of the fastest point at its fastest, in model units a second.
    pub speed: f32,
    pub duration: f32,
    pub nodes: Vec<Freedom>,
    /// The greatest magnitude of each of a palette's morph weights.
    pub weights: Vec<f32>,
}

impl Freedom {
    pub fn of((translation, rotation, scale): (Vec3, Quat, Vec3)) -> Self {
        Self { translation: Bounds::of([translation]), scale: Bounds::of([scale]), rotation, angle: 0.0 }
    }

    pub fn round(all: impl Iterator<Item = Self> + Clone) -> Self {
        let add = |sum: Vec4, it: Self| sum + Vec4::from(it.rotation) * sum.dot(it.rotation.into()).signum();
        let rotation = Quat::from_vec4(all.clone().fold(Vec4::ZERO, add).normalize_or(Vec4::W));
        let none = Self { translation: Bounds::EMPTY, scale: Bounds::EMPTY, rotation, angle: 0.0 };
        all.fold(none, |whole, it| {
            let turn = rotation.inverse() * it.rotation;
            Self {
                translation: whole.translation.union(it.translation),
                scale: whole.scale.union(it.scale),
                angle: whole.angle.max(2.0 * turn.xyz().length().atan2(turn.w.abs()) + it.angle),
                rotation,
            }
        })
    }

    pub fn largest_scale(&self) -> f32 {
        self.scale.min.abs().max(self.scale.max.abs()).max_element()
    }

    /// A sphere in the parent's space that holds one in the node's, whatever the node does.
    pub fn carry(&self, Sphere { centre, radius }: Sphere) -> Sphere {
        let radius = radius * self.largest_scale() + (centre * self.scale.size()).length() / 2.0;
        let centre = self.rotation * (centre * self.scale.centre());
        // Past a right angle, the short way between two turns may leave their cone.
        let (sin, cos) = self.angle.min(FRAC_PI_2).sin_cos();
        Sphere {
            centre: centre * cos + self.translation.centre(),
            radius: radius + centre.length() * sin + self.translation.size().length() / 2.0,
        }
    }
}
