//! Models that have an origin of their own. They are drawn about it, and their instances are moved there.

use std::sync::Arc;

use glam::{DMat3, DVec3, Vec3, Vec3A};
use throng_model::Model;

use crate::{Batch, Instance};

/// A model is off its origin if that is further from its bounds than this many of their diagonals.
const OFF_CENTRE: f32 = 5.0;

/// An axis of a basis. A quarter turn in single precision is out by parts in ten million, which is a foot at survey
/// coordinates, so what lies that near to an axis or to a length of 1 is taken to be so.
fn squared(axis: Vec3A) -> DVec3 {
    const ROUNDING: f32 = 5e-7;
    let least = ROUNDING * axis.abs().max_element();
    let whole = |part: f32| if (part.abs() - 1.0).abs() < ROUNDING { part.signum() } else { part };
    Vec3::from(axis).map(|part| if part.abs() < least { 0.0 } else { whole(part) }).as_dvec3()
}

impl Instance {
    /// The same, standing where it puts this point of its model. With a model's [origin](Model::origin), it places the
    /// model [about that](Model::about_own_origin) as this one places the model itself.
    #[inline]
    pub fn moved_to(&self, point: DVec3) -> Self {
        if point == DVec3::ZERO {
            return *self;
        }
        let basis = self.drawn_basis();
        let basis = DMat3::from_cols(squared(basis.x_axis), squared(basis.y_axis), squared(basis.z_axis));
        let mut moved = *self;
        moved.position += basis * point;
        moved
    }
}

impl Batch {
    /// Each instance [moved to](Instance::moved_to) a point of its model, under the same IDs.
    #[doc(hidden)]
    pub fn moved_to(&self, point: DVec3) -> Self {
        let mut moved = self.clone();
        if point != DVec3::ZERO {
            moved.cells = Arc::default();
            moved.update(|_, instance| *instance = instance.moved_to(point));
        }
        moved
    }
}

/// For a model that is placed many times: why its copies are not where their places are.
pub(crate) fn off_centre(model: &Model) -> Option<String> {
    // A bird that circles its origin is meant to be away from it, so the whole of its motion counts.
    let bounds = model.draw_bounds();
    let (gap, size) =
        (Vec3::ZERO.clamp(bounds.min, bounds.max).length(), model.about_own_origin().draw_bounds().size());
    (gap > OFF_CENTRE * size.length() && model.triangles() > 0).then(|| {
        format!(
            "its model lies {gap:.1} m from its origin; to stand each copy on its place, \
             set foot = true, or call `Model::put_foot_at_origin`"
        )
    })
}
