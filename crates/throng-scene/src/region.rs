//! Finding the instances in a part of space, with no GPU.

use glam::{DVec3, Mat4, Vec2, Vec4Swizzles};
use rustc_hash::FxHashSet;
use throng_model::Sphere;

use crate::cull::Frustum;
use crate::record::{drawable, largest_scale};
use crate::{Batch, Camera, Instance, IntoPoint, Key, Placement, Scene};

/// A part of space to look for instances in. An instance is in it if its position is, unless it need only be
/// [`touching`](Self::touching).
///
/// ```
/// # use throng_scene::*;
/// let row = Batch::from_fn(100, |id| Instance::at([id as f64, 0.0, 0.0]));
/// assert_eq!(row.within(&Region::sphere([10, 0, 0], 1.5)), [9, 10, 11]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Region {
    shape: Shape,
    is_touched: bool,
}

#[derive(Clone, Copy, Debug)]
#[allow(clippy::large_enum_variant)]
enum Shape {
    /// All within this many metres of a box.
    Near([DVec3; 2], f64),
    /// Measured from an eye.
    Seen(DVec3, Frustum),
}

/// An instance that [`Scene::within`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The placed thing.
    pub key: Key,
    /// The instance's ID in its batch; 0 for an object.
    pub instance: usize,
}

impl Region {
    /// All within `radius` metres of `centre`.
    pub fn sphere(centre: impl IntoPoint, radius: f64) -> Self {
        Self { shape: Shape::Near([centre.into_point(); 2], radius), is_touched: false }
    }

    /// The box along the world's axes with these opposite corners, in metres.
    pub fn between(corner: impl IntoPoint, opposite: impl IntoPoint) -> Self {
        let (a, b) = (corner.into_point(), opposite.into_point());
        let slack = if a.is_nan() || b.is_nan() { f64::NAN } else { 0.0 };
        Self { shape: Shape::Near([a.min(b), a.max(b)], slack), is_touched: false }
    }

    /// All that `camera` has in a rectangle of a target of `size` pixels, hidden or not. The corners are measured from
    /// the top left, and may be given in either order.
    pub fn on_screen(camera: &Camera, corner: [f32; 2], opposite: [f32; 2], size: [u32; 2]) -> Self {
        let size = Vec2::from(size.map(|side| side as f32));
        let [a, b] = [corner, opposite].map(|at| (Vec2::from(at) / size * 2.0 - 1.0) * Vec2::new(1.0, -1.0));
        if camera.problem().is_some() || !a.is_finite() || !b.is_finite() {
            return Self::sphere(DVec3::ZERO, f64::NAN);
        }
        let clip = camera.projection(size.x / size.y, true) * Mat4::from_mat3(camera.rotation());
        let ([x, y, z, w], low, high) = ([0, 1, 2, 3].map(|row| clip.row(row)), a.min(b), a.max(b));
        let planes = [x - w * low.x, w * high.x - x, y - w * low.y, w * high.y - y, w - z, z];
        Self { shape: Shape::Seen(camera.position(), Frustum::from_planes(planes)), is_touched: false }
    }

    /// In [`Scene::within`], counts an instance if the sphere round its model at rest reaches in.
    pub fn touching(self) -> Self {
        Self { is_touched: true, ..self }
    }

    #[inline]
    fn meets(&self, [min, max]: [DVec3; 2], radius: f64) -> bool {
        match &self.shape {
            Shape::Near([low, high], reach) => {
                let gap = (*low - max).max(min - *high).max(DVec3::ZERO);
                *reach >= 0.0 && !(min + *low).is_nan() && gap.length_squared() <= (reach + radius).powi(2)
            }
            Shape::Seen(eye, frustum) => frustum.planes().iter().all(|plane| {
                let normal = plane.xyz().as_dvec3();
                normal.dot(DVec3::select(normal.cmpge(DVec3::ZERO), max, min) - *eye) + f64::from(plane.w)
                    >= -radius
            }),
        }
    }

    /// `sphere` is round the model, or else its origin counts.
    #[inline]
    fn holds(&self, instance: &Instance, sphere: Option<Sphere>) -> bool {
        let Some(sphere) = sphere else {
            return self.meets([instance.position; 2], 0.0) && drawable(instance).is_some();
        };
        drawable(instance).is_some_and(|(basis, _)| {
            let centre = instance.position + (basis * sphere.centre).as_dvec3();
            self.meets([centre; 2], f64::from(sphere.radius * largest_scale(&basis)))
        })
    }

    fn search(&self, batch: &Batch, sphere: Option<Sphere>) -> Vec<usize> {
        let (cut, mut found, mut read) = (batch.cells(), Vec::new(), 0);
        let cells = cut.for_searching(&batch.contents);
        let positions = cells.positions(&batch.contents);
        let size = sphere.map_or(0.0, |it| f64::from(it.centre.length() + it.radius));
        let position_decides = positions.is_some() && sphere.is_none();
        let is_in = |id| position_decides || batch.get(id).is_some_and(|it| self.holds(it, sphere));
        for (index, cell) in cells.cells.iter().enumerate().filter(|(_, cell)| cell.live > 0) {
            // Widened past any rounding.
            let reach = size * f64::from(cell.scales[1].min(f32::MAX)) * 1.001;
            if self.meets(cell.positions, reach) {
                let slots = cells.slots_of(index);
                read += slots.len();
                let near =
                    slots.filter(|&slot| positions.is_none_or(|it| self.meets([it.at(slot); 2], reach)));
                let ids = near.map(|slot| cells.id_at(slot));
                found.extend(ids.filter(|&id| is_in(id)));
            }
        }
        cut.count_search(read);
        found.sort_unstable();
        found
    }
}

impl Batch {
    /// The IDs, in order, of the instances whose positions are in a region.
    pub fn within(&self, region: &Region) -> Vec<usize> {
        region.search(self, None)
    }
}

impl Scene {
    /// The instances of visible objects and batches that are in a region, in the order placed and then by ID. Range and
    /// the density scale leave none out.
    pub fn within(&self, region: &Region) -> Vec<Found> {
        let (mut found, mut keys) = (Vec::new(), FxHashSet::default());
        for placed in self.placed().iter().filter(|placed| keys.insert(&placed.key) && placed.style.is_seen())
        {
            let sphere = region.is_touched.then(|| placed.model.about_own_origin().rest_envelope().1);
            let origin = if region.is_touched { placed.model.origin() } else { DVec3::ZERO };
            let ids = match &placed.placement {
                Placement::One(instance) if region.holds(&instance.moved_to(origin), sphere) => vec![0],
                Placement::Batch(batch) => region.search(&batch.moved_to(origin), sphere),
                _ => continue,
            };
            found.extend(ids.into_iter().map(|instance| Found { key: placed.key.clone(), instance }));
        }
        found
    }
}
