use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::caster::Caster;
use crate::memo::once;
use crate::mesh::face_normal;
use crate::{Bounds, Material, Model, Palette};

/// Where a ray met a model.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The point is `origin + t * direction`.
    pub t: f32,
    /// The triangle's unit normal in model space, on the side that the ray came from.
    pub normal: Vec3,
    /// The index of the part.
    pub part: usize,
}

impl Model {
    /// Made when it is first asked for.
    #[doc(hidden)]
    pub fn caster(&self) -> &Arc<Caster> {
        let make = || Arc::new(Caster::new(self.parts(), self.skeleton(), self.rest_palette()));
        once(&self.geometry().cache.caster, make)
    }

    /// The nearest hit on the full mesh with `t` from 0 to `max_t`, from either side and through the holes of cut-outs.
    ///
    /// The ray is in model space, and `direction` may have any length. `palette` poses the model. `materials` replaces
    /// the model's own, slot by slot.
    pub fn ray_cast(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_t: f32,
        palette: Option<&Palette>,
        materials: Option<&[Material]>,
    ) -> Option<RayHit> {
        self.ray_cast_masked([origin, direction], max_t, palette, materials, 0)
    }

    /// As [`ray_cast`](Self::ray_cast), through the parts that a [mask](Self::part_mask) hides.
    #[doc(hidden)]
    pub fn ray_cast_masked(
        &self,
        [origin, direction]: [Vec3; 2],
        max_t: f32,
        palette: Option<&Palette>,
        materials: Option<&[Material]>,
        hidden: u32,
    ) -> Option<RayHit> {
        if !origin.is_finite() || !direction.is_finite() || direction == Vec3::ZERO {
            return None;
        }
        let mut nearest: Option<RayHit> = None;
        let mut limit = max_t.min(f32::MAX);
        let mut test = |corners: &[Vec3; 3], index: usize, face: usize| {
            if let Some((t, weights)) = intersect(origin, direction, corners).filter(|&(t, _)| t <= limit) {
                let part = &self.parts()[index];
                let material =
                    materials.and_then(|m| m.get(part.material)).unwrap_or(&self.materials()[part.material]);
                let is_shown = hidden == 0 || self.mask_bits()[0][index] & hidden == 0;
                if is_shown && !material.is_hole(part.mesh.vertices(), part.mesh.faces()[face], weights) {
                    let normal = face_normal(*corners);
                    nearest = Some(RayHit {
                        t,
                        normal: if normal.dot(direction) > 0.0 { -normal } else { normal },
                        part: index,
                    });
                    limit = t;
                }
            }
            limit
        };
        match palette.filter(|&palette| palette != self.rest_palette()) {
            Some(palette) if entry(origin, direction, &self.posed_bounds(palette)).is_infinite() => {}
            Some(palette) => {
                for (index, part) in self.parts().iter().enumerate() {
                    let positions = self.posed_positions(part, palette);
                    for (face, corners) in part.mesh.faces().iter().enumerate() {
                        test(&corners.map(|i| positions[i as usize]), index, face);
                    }
                }
            }
            None => {
                self.caster().search(max_t.min(f32::MAX), |bounds| entry(origin, direction, bounds), test)
            }
        }
        nearest
    }
}

/// Where the ray enters a box, a little early; infinite if it misses.
fn entry(origin: Vec3, direction: Vec3, bounds: &Bounds) -> f32 {
    let (mut near, mut far) = (0.0_f32, f32::INFINITY);
    for axis in 0..3 {
        let (low, high) = (bounds.min[axis] - origin[axis], bounds.max[axis] - origin[axis]);
        if direction[axis] != 0.0 {
            let (a, b) = (low / direction[axis], high / direction[axis]);
            (near, far) = (near.max(a.min(b)), far.min(a.max(b)));
        } else if low > 0.0 || high < 0.0 {
            return f32::INFINITY;
        }
    }
    near *= 1.0 - 1e-6;
    if near <= far { near } else { f32::INFINITY }
}

/// `t` and barycentric weights. Double precision and a little slack keep rays from slipping between triangles.
fn intersect(origin: Vec3, direction: Vec3, corners: &[Vec3; 3]) -> Option<(f32, Vec3)> {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3() - origin.as_dvec3());
    let direction = direction.as_dvec3();
    let volumes = DVec3::new(
        direction.dot(b.cross(c - b)),
        direction.dot(c.cross(a - c)),
        direction.dot(a.cross(b - a)),
    );
    let weights = volumes / volumes.element_sum();
    let t = (a * weights.x + b * weights.y + c * weights.z).dot(direction) / direction.length_squared();
    (weights.cmpge(DVec3::splat(-1e-9)).all() && t >= 0.0).then(|| (t as f32, weights.as_vec3()))
}
