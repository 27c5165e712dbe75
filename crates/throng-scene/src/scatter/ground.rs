//! A placed mesh seen from above.

use std::sync::Arc;

use glam::{DVec2, DVec3, Mat3A, UVec2, Vec2, Vec3, Vec3A, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use throng_model::{Bounds, Caster, Model};

use crate::Instance;

/// The height and upward normal of a triangle above or below `point`, if it covers it.
/// `scatter.wgsl` has the same arithmetic.
#[inline]
pub(super) fn surface_at([a, b, c]: [Vec3; 3], point: Vec2) -> Option<(f32, Vec3)> {
    // Lets a point on a shared edge land on one side or the other despite rounding.
    const SLACK: f32 = 1e-4;
    let (ab, ac, ap) = (b - a, c - a, point - a.xz());
    let area = ab.xz().perp_dot(ac.xz());
    let (u, v) = (ap.perp_dot(ac.xz()) / area, ab.xz().perp_dot(ap) / area);
    (u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK)
        .then(|| (a.y + u * ab.y + v * ac.y, ac.cross(ab).normalize() * area.signum()))
}

/// Triangles sorted into a square grid by their extent from above.
pub(super) struct Buckets {
    min: Vec2,
    per_metre: Vec2,
    side: u32,
    /// Bucket `b` lists `members[starts[b]..starts[b + 1]]`.
    pub starts: Vec<u32>,
    pub members: Vec<u32>,
}

impl Buckets {
    pub fn new(triangles: &[[Vec3; 3]], min: Vec2, max: Vec2, side: u32) -> Self {
        let per_metre = side as f32 / (max - min).max(Vec2::splat(1e-9));
        let starts = vec![0; (side * side) as usize + 1];
        let mut grid = Self { min, per_metre, side, starts, members: Vec::new() };
        let mut pairs = Vec::new();
        for (index, [a, b, c]) in triangles.iter().enumerate() {
            let buckets = grid.within(a.min(*b).min(*c).xz(), a.max(*b).max(*c).xz());
            pairs.extend(buckets.map(|bucket| (bucket as u32, index as u32)));
        }
        pairs.sort_unstable();
        pairs.iter().for_each(|&(bucket, _)| grid.starts[bucket as usize + 1] += 1);
        (1..grid.starts.len()).for_each(|bucket| grid.starts[bucket] += grid.starts[bucket - 1]);
        grid.members = pairs.into_iter().map(|pair| pair.1).collect();
        grid
    }

    fn within(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = usize> + use<> {
        let side = self.side;
        let [low, high] =
            [min, max].map(|p| ((p - self.min) * self.per_metre).as_uvec2().min(UVec2::splat(side - 1)));
        (low.y..=high.y)
            .flat_map(move |row| (low.x..=high.x).map(move |column| (row * side + column) as usize))
    }

    /// The highest surface at a point.
    pub fn top(&self, triangles: &[[Vec3; 3]], point: Vec2) -> Option<(f32, Vec3)> {
        let members =
            |bucket: usize| &self.members[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
        let near = self.within(point, point).flat_map(members);
        let surfaces = near.filter_map(|&index| surface_at(triangles[index as usize], point));
        surfaces.reduce(|top, next| if next.0 > top.0 { next } else { top })
    }
}

/// A placed model's upper surface, for dropping things onto it.
#[derive(Serialize, Deserialize)]
pub struct Ground {
    pub(super) origin: DVec3,
    basis: Mat3A,
    #[serde(with = "throng_model::sharing")]
    caster: Arc<Caster>,
    /// Relative to `origin`.
    pub(super) min: Vec3,
    pub(super) max: Vec3,
}

impl Ground {
    /// The full mesh of `model`, at rest, placed as `instance`.
    pub fn new(model: &Model, instance: &Instance) -> Self {
        let (model, instance) = (model.about_own_origin(), instance.moved_to(model.origin()));
        let (origin, basis, caster) = (instance.position, instance.drawn_basis(), model.caster().clone());
        let ground = Self { origin, basis, caster, min: Vec3::ZERO, max: Vec3::ZERO };
        let corner = |sign: f32| {
            Some(sign * Vec3::new(ground.least(0, sign)?, ground.least(1, sign)?, ground.least(2, sign)?))
        };
        let (min, max) = corner(1.0).zip(corner(-1.0)).unwrap_or_default();
        Self { min, max, ..ground }
    }

    /// The middle of one of the model's boxes once it is placed, and half its size.
    #[inline]
    fn placed(&self, bounds: &Bounds) -> [Vec3A; 2] {
        let (min, max) = (Vec3A::from(bounds.min), Vec3A::from(bounds.max));
        [self.basis * ((min + max) * 0.5), self.basis.abs() * ((max - min) * 0.5)]
    }

    /// One of the model's triangles once it is placed, unless it is vertical.
    #[inline]
    fn floor(&self, corners: &[Vec3; 3]) -> Option<[Vec3; 3]> {
        let [a, b, c] = [self.basis * corners[0], self.basis * corners[1], self.basis * corners[2]];
        (b - a).xz().perp_dot((c - a).xz()).is_normal().then_some([a, b, c])
    }

    /// The least of `sign` times one coordinate.
    fn least(&self, axis: usize, sign: f32) -> Option<f32> {
        let mut least = f32::INFINITY;
        let cost = |bounds: &Bounds| {
            let [centre, half] = self.placed(bounds);
            sign * centre[axis] - half[axis]
        };
        self.caster.search(f32::MAX, cost, |corners, _, _| {
            least = self.floor(corners).iter().flatten().fold(least, |least, at| least.min(sign * at[axis]));
            least.next_down()
        });
        least.is_finite().then_some(least)
    }

    /// Visits the triangles that may reach into a rectangle, each with its part and its face.
    #[inline]
    fn visit_near(&self, [min, max]: [Vec2; 2], mut visit: impl FnMut([Vec3; 3], [usize; 2])) {
        let (middle, reach) = (min.midpoint(max), (max - min) / 2.0);
        let (middle, reach) = (Vec3A::new(middle.x, 0.0, middle.y), Vec3A::new(reach.x, f32::MAX, reach.y));
        let reach = reach + middle.abs().max_element() * 1e-6;
        let cost = |bounds: &Bounds| {
            let [centre, half] = self.placed(bounds);
            f32::from(!((centre - middle).abs() - half * 1.001).cmple(reach).all())
        };
        self.caster.search(0.0, cost, |corners, part, face| {
            self.floor(corners).into_iter().for_each(|floor| visit(floor, [part, face]));
            0.0
        });
    }

    /// The triangles that may reach into a rectangle, in the model's order. All are relative to `origin`.
    pub(super) fn near(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = [Vec3; 3]> + use<> {
        let mut near = Vec::new();
        self.visit_near([min, max], |floor, key| near.push((key, floor)));
        near.sort_unstable_by_key(|near| near.0);
        near.into_iter().map(|near| near.1)
    }

    /// Whether there is nothing to stand on, as when every face is vertical.
    pub fn is_empty(&self) -> bool {
        self.min == self.max
    }

    /// The height in metres of the highest surface at (`x`, `z`), and its upward unit normal.
    pub fn surface_at(&self, x: f64, z: f64) -> Option<(f64, Vec3)> {
        let (point, mut top) = ((DVec2::new(x, z) - self.origin.xz()).as_vec2(), None::<(f32, Vec3)>);
        self.visit_near([point; 2], |floor, _| {
            top = surface_at(floor, point).filter(|next| top.is_none_or(|top| next.0 > top.0)).or(top);
        });
        top.map(|(height, normal)| (self.origin.y + f64::from(height), normal))
    }

    /// The height in metres of the highest surface at (`x`, `z`).
    pub fn height_at(&self, x: f64, z: f64) -> Option<f64> {
        self.surface_at(x, z).map(|surface| surface.0)
    }
}
