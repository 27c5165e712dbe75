//! Finds the triangles near a point or a line of sight, testing four boxes or four triangles at a time.

use glam::{Mat4, Vec3, Vec4};
use rayon::prelude::*;

use super::topology::corners;
use crate::bvh::sort_by_place;

/// Four vectors, axis by axis.
pub(super) type Wide = [Vec4; 3];

/// Box `i` of a layer holds entry `i` of the layer below, so the tree needs no links.
pub(super) struct Nearest {
    /// The corners of four triangles.
    leaves: Vec<[Wide; 3]>,
    /// From the leaves up: the least and greatest corners of four boxes.
    layers: Vec<Vec<[Wide; 2]>>,
}

struct Query<F> {
    point: Wide,
    /// The search ends at a squared distance this small.
    enough: f32,
    /// A box is opened only within this squared distance, and if it could bring the nearest down to this share.
    reach: f32,
    worthwhile: f32,
    nearest: f32,
    triangle: usize,
    /// The leaf that was tried first, and need not be again.
    first: usize,
    accept: F,
}

impl Nearest {
    /// The faces in an order that makes the boxes tight: each run is split in space where the tree splits it.
    pub fn sorted(positions: &[Vec3], faces: &[[u32; 3]]) -> Vec<[u32; 3]> {
        let centres = faces.iter().map(|&face| corners(positions, face)).map(|[a, b, c]| a + b + c).collect();
        let order = sort_by_place(centres, |count| count.next_power_of_two() / 2);
        order.into_iter().map(|face| faces[face as usize]).collect()
    }

    /// Neighbours in `faces` should be neighbours in space.
    pub fn new(positions: &[Vec3], faces: &[[u32; 3]]) -> Self {
        // A short leaf repeats its last triangle, and a short node has boxes that nothing is near.
        let leaf = |four: &[[u32; 3]]| {
            [0, 1, 2].map(|corner| widen(|lane| positions[four[lane.min(four.len() - 1)][corner] as usize]))
        };
        let leaves: Vec<[Wide; 3]> = faces.par_chunks(4).with_min_len(1024).map(leaf).collect();
        let mut boxes: Vec<[Vec3; 2]> = leaves.iter().map(|corners| enclose(corners, corners)).collect();
        let mut layers = Vec::new();
        while boxes.len() > 1 || (layers.is_empty() && !boxes.is_empty()) {
            let node = |four: &[[Vec3; 2]]| {
                [(0, Vec3::INFINITY), (1, Vec3::NEG_INFINITY)]
                    .map(|(end, none)| widen(|lane| four.get(lane).map_or(none, |ends| ends[end])))
            };
            let layer: Vec<[Wide; 2]> = boxes.chunks(4).map(node).collect();
            boxes = layer.iter().map(|&[least, greatest]| enclose(&[least], &[greatest])).collect();
            layers.push(layer);
        }
        Self { leaves, layers }
    }

    /// The corners of triangles `4 * i` to `4 * i + 3`. The last triangle fills any that there are not.
    pub fn leaves(&self) -> &[[Wide; 3]] {
        &self.leaves
    }

    /// Their number, rounded up to a multiple of four.
    pub fn triangles(&self) -> usize {
        4 * self.leaves.len()
    }

    /// The squared distance to the nearest triangle, or to the first found that is near `enough`.
    ///
    /// The search starts at triangle `hint`, and leaves the one that it found there.
    pub fn squared(&self, point: Vec3, enough: f32, hint: &mut usize) -> f32 {
        let point = widen(|_| point);
        let mut query = Query {
            point,
            enough,
            reach: enough,
            worthwhile: 1.0,
            nearest: f32::INFINITY,
            triangle: *hint,
            first: *hint / 4,
            accept: |_| true,
        };
        self.visit(*hint / 4, &mut query);
        // One near enough is usually beside the hint, and boxes that cannot hold one are not worth opening.
        let mut searched = *hint / 4;
        for layer in 0..self.layers.len() {
            if query.nearest <= enough {
                break;
            }
            self.descend(layer, searched / 4, Some(searched % 4), &mut query);
            searched /= 4;
        }
        if query.nearest > enough {
            query.reach = f32::INFINITY;
            self.descend_from_top(&mut query);
        }
        *hint = query.triangle;
        query.nearest
    }

    /// Which of four points are further than the squared distance `enough` from triangle `hint`.
    pub fn beyond_one(&self, points: [Vec3; 4], enough: f32, hint: usize) -> [bool; 4] {
        let Some(leaf) = self.leaves.get(hint / 4) else { return [true; 4] };
        let corners = leaf.map(|corner| corner.map(|axis| Vec4::splat(axis[hint % 4])));
        (!to_triangles(widen(|lane| points[lane]), &corners).cmple(Vec4::splat(enough))).into()
    }

    /// Very nearly the nearest triangle within `reach` that is accepted. The search starts at triangle `hint`.
    pub fn closest(
        &self,
        point: Vec3,
        reach: f32,
        hint: usize,
        accept: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let (point, nearest) = (widen(|_| point), reach * reach);
        let mut query = Query {
            point,
            enough: 0.0,
            reach: nearest,
            worthwhile: 0.75,
            nearest,
            triangle: hint,
            first: hint / 4,
            accept,
        };
        self.visit(hint / 4, &mut query);
        self.descend_from_top(&mut query);
        (query.nearest < nearest).then_some(query.triangle)
    }

    fn descend_from_top(&self, query: &mut Query<impl Fn(usize) -> bool>) {
        if let Some(top) = self.layers.len().checked_sub(1) {
            self.descend(top, 0, None, query);
        }
    }

    fn visit(&self, leaf: usize, query: &mut Query<impl Fn(usize) -> bool>) {
        let distances =
            self.leaves.get(leaf).map_or(Vec4::INFINITY, |corners| to_triangles(query.point, corners));
        if distances.cmplt(Vec4::splat(query.nearest)).any() {
            for (triangle, distance) in (4 * leaf..).zip(distances.to_array()) {
                if distance < query.nearest && (query.accept)(triangle) {
                    (query.nearest, query.triangle) = (distance, triangle);
                }
            }
        }
    }

    fn descend(
        &self,
        layer: usize,
        node: usize,
        searched: Option<usize>,
        query: &mut Query<impl Fn(usize) -> bool>,
    ) {
        let ([least, greatest], point) = (self.layers[layer][node], query.point);
        let gap = |i: usize| (least[i] - point[i]).max(point[i] - greatest[i]).max(Vec4::ZERO);
        let gap = [gap(0), gap(1), gap(2)];
        let without = |lane: usize, gaps: Vec4| {
            Vec4::select(Vec4::new(0.0, 1.0, 2.0, 3.0).cmpeq(Vec4::splat(lane as f32)), Vec4::INFINITY, gaps)
        };
        let mut gaps = without(searched.unwrap_or(4), dot(gap, gap));
        while query.nearest > query.enough {
            let limit = Vec4::splat(query.reach.min(query.nearest * query.worthwhile));
            let lanes = gaps.cmpeq(Vec4::splat(gaps.min_element())) & gaps.cmplt(limit);
            if !lanes.any() {
                return;
            }
            let lane = lanes.bitmask().trailing_zeros() as usize;
            gaps = without(lane, gaps);
            match layer {
                0 if 4 * node + lane == query.first => {}
                0 => self.visit(4 * node + lane, query),
                _ => self.descend(layer - 1, 4 * node + lane, None, query),
            }
        }
    }

    /// Visits each leaf, of four triangles, that may come within `half` of `centre` along both `axes`.
    pub fn in_beam(&self, centre: Vec3, axes: [Vec3; 2], half: f32, visit: &mut impl FnMut(usize)) {
        let mut pending: Vec<(usize, usize)> =
            self.layers.len().checked_sub(1).map(|top| (top, 0)).into_iter().collect();
        let (centre, axes) = (widen(|_| centre), axes.map(|axis| [widen(|_| axis), widen(|_| axis.abs())]));
        while let Some((layer, node)) = pending.pop() {
            let [least, greatest] = self.layers[layer][node];
            let extent = minus(greatest, least).map(|side| side * 0.5);
            let offset = minus(minus(greatest, extent), centre);
            let [across, up] =
                axes.map(|[axis, size]| dot(offset, axis).abs().cmple(dot(extent, size) + half));
            let lanes = (across & up).bitmask();
            for child in (0..4).filter(|lane| lanes >> lane & 1 == 1).map(|lane| 4 * node + lane) {
                match layer {
                    0 => visit(child),
                    _ => pending.push((layer - 1, child)),
                }
            }
        }
    }
}

#[inline]
pub(super) fn widen(lane: impl Fn(usize) -> Vec3) -> Wide {
    let [a, b, c, d] = [lane(0), lane(1), lane(2), lane(3)];
    [Vec4::new(a.x, b.x, c.x, d.x), Vec4::new(a.y, b.y, c.y, d.y), Vec4::new(a.z, b.z, c.z, d.z)]
}

/// Turns four vectors into their four axes, or back.
#[inline(always)]
pub(super) fn transposed([a, b, c, d]: [Vec4; 4]) -> [Vec4; 4] {
    let turned = Mat4::from_cols(a, b, c, d).transpose();
    [turned.x_axis, turned.y_axis, turned.z_axis, turned.w_axis]
}

/// The least of `lows` and the greatest of `highs`.
fn enclose(lows: &[Wide], highs: &[Wide]) -> [Vec3; 2] {
    let least = |axis: usize| lows.iter().fold(Vec4::INFINITY, |all, low| all.min(low[axis])).min_element();
    let most =
        |axis: usize| highs.iter().fold(Vec4::NEG_INFINITY, |all, high| all.max(high[axis])).max_element();
    [Vec3::new(least(0), least(1), least(2)), Vec3::new(most(0), most(1), most(2))]
}

#[inline(always)]
pub(super) fn minus(a: Wide, b: Wide) -> Wide {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
pub(super) fn dot(a: Wide, b: Wide) -> Vec4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn cross(a: Wide, b: Wide) -> Wide {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The squared distance to each of four triangles.
fn to_triangles(point: Wide, corners: &[Wide; 3]) -> Vec4 {
    let normal = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0]));
    let (area, height) = (dot(normal, normal), dot(minus(corners[0], point), normal));
    let (mut to_edges, mut inside) = (Vec4::INFINITY, area.cmpgt(Vec4::splat(f32::MIN_POSITIVE)));
    for (start, end) in [(0, 1), (1, 2), (2, 0)] {
        let (from, along) = (minus(corners[start], point), minus(corners[end], corners[start]));
        inside &= dot(cross(from, along), normal).cmpgt(Vec4::ZERO);
        let share = -dot(from, along) / dot(along, along).max(Vec4::splat(f32::MIN_POSITIVE));
        let share = share.max(Vec4::ZERO).min(Vec4::ONE);
        let foot = [from[0] + along[0] * share, from[1] + along[1] * share, from[2] + along[2] * share];
        to_edges = to_edges.min(dot(foot, foot));
    }
    Vec4::select(inside, height / area * height, to_edges)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_is_what_sampling_every_triangle_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut near = |reach: f32| Vec3::new(random.f32(), random.f32(), random.f32()) * reach;
        for count in [1, 4, 5, 17, 150] {
            let mut triangles: Vec<[Vec3; 3]> = (0..count)
                .map(|_| {
                    let corner = near(4.0);
                    [corner, corner + near(1.0), corner - near(1.0)]
                })
                .collect();
            triangles[count / 2][2] = triangles[count / 2][1];
            let lattice =
                (0..=40).flat_map(|i| (0..=40 - i).map(move |j| (i as f32 / 40.0, j as f32 / 40.0)));
            let samples: Vec<Vec3> = lattice
                .flat_map(|(u, v)| triangles.iter().map(move |&[a, b, c]| a + (b - a) * u + (c - a) * v))
                .collect();
            let faces: Vec<[u32; 3]> = (0..count as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
            let (tree, mut hint) = (Nearest::new(triangles.as_flattened(), &faces), 0);
            for point in (0..50).map(|_| near(5.0)) {
                let sampled = samples.iter().map(|sample| sample.distance(point)).fold(f32::MAX, f32::min);
                let found = tree.squared(point, 0.0, &mut hint).sqrt();
                assert!(found <= sampled + 1e-5 && found > sampled - 0.04, "{found}, sampled {sampled}");
            }
        }
    }
}
