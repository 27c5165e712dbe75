//! A placed mesh seen from above.

use glam::{DVec2, DVec3, UVec2, Vec2, Vec3, Vec3Swizzles};
use throng_model::Model;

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

    /// The triangles that may reach into a rectangle. Some come more than once.
    pub fn near(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = usize> {
        let members =
            |bucket: usize| &self.members[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
        self.within(min, max).flat_map(members).map(|&index| index as usize)
    }

    /// The highest surface at a point.
    pub fn top(&self, triangles: &[[Vec3; 3]], point: Vec2) -> Option<(f32, Vec3)> {
        let surfaces = self.near(point, point).filter_map(|index| surface_at(triangles[index], point));
        surfaces.reduce(|top, next| if next.0 > top.0 { next } else { top })
    }
}

/// A placed model's upper surface, for dropping things onto it.
pub struct Ground {
    pub(super) origin: DVec3,
    /// Relative to `origin`, as are the bounds.
    pub(super) triangles: Vec<[Vec3; 3]>,
    pub(super) min: Vec3,
    pub(super) max: Vec3,
    pub(super) buckets: Buckets,
}

impl Ground {
    /// The full mesh of `model`, at rest, placed as `instance`.
    pub fn new(model: &Model, instance: &Instance) -> Self {
        let basis = instance.drawn_basis();
        let has_area = |[a, b, c]: &[Vec3; 3]| (*b - *a).xz().perp_dot((*c - *a).xz()).is_normal();
        let triangles: Vec<_> =
            model.rest_triangles().map(|t| t.map(|p| basis * p)).filter(has_area).collect();
        let corners = triangles.iter().flatten().map(|&p| (p, p));
        let (min, max) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        // Large triangles land in many buckets, so the grid is no finer than the average one.
        let extent = |[a, b, c]: &[Vec3; 3]| (a.max(*b).max(*c) - a.min(*b).min(*c)).xz().element_product();
        let overlap = triangles.iter().map(extent).sum::<f32>() / (max - min).xz().element_product();
        let side = ((triangles.len() as f32 / overlap.max(2.0) / 4.0).sqrt() as u32).clamp(1, 1024);
        let buckets = Buckets::new(&triangles, min.xz(), max.xz(), side);
        Self { origin: instance.position, triangles, min, max, buckets }
    }

    /// Whether there is nothing to stand on, as when every face is vertical.
    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty()
    }

    /// The height in metres of the highest surface at (`x`, `z`), and its upward unit normal.
    pub fn surface_at(&self, x: f64, z: f64) -> Option<(f64, Vec3)> {
        let point = (DVec2::new(x, z) - self.origin.xz()).as_vec2();
        let (height, normal) = self.buckets.top(&self.triangles, point)?;
        Some((self.origin.y + f64::from(height), normal))
    }

    /// The height in metres of the highest surface at (`x`, `z`).
    pub fn height_at(&self, x: f64, z: f64) -> Option<f64> {
        self.surface_at(x, z).map(|surface| surface.0)
    }
}
