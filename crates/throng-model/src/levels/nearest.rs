//! Finds the nearest triangle to a point, testing four boxes or four triangles at a time.

use glam::{Vec3, Vec4};

use crate::bvh::sort_by_place;

/// Four vectors, axis by axis.
type Wide = [Vec4; 3];

/// Box `i` of a layer holds entry `i` of the layer below, so the tree needs no links.
pub(super) struct Nearest {
    /// The corners of four triangles.
    leaves: Vec<[Wide; 3]>,
    /// From the leaves up: the least and greatest corners of four boxes.
    layers: Vec<Vec<[Wide; 2]>>,
}

struct Query {
    point: Wide,
    enough: f32,
    nearest: f32,
    leaf: usize,
}

impl Nearest {
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let order = sort_by_place(triangles, |count| count.next_power_of_two() / 2);
        // A short leaf repeats its last triangle, and a short node has boxes that nothing is near.
        let leaf = |ids: &[u32]| {
            [0, 1, 2].map(|corner| widen(|lane| triangles[ids[lane.min(ids.len() - 1)] as usize][corner]))
        };
        let leaves: Vec<[Wide; 3]> = order.chunks(4).map(leaf).collect();
        let mut boxes: Vec<[Vec3; 2]> = leaves.iter().map(|corners| enclose(corners, corners)).collect();
        let mut layers = Vec::new();
        while boxes.len() > 1 || layers.is_empty() {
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

    /// The squared distance to the nearest triangle, or to the first found that is near `enough`.
    ///
    /// The search starts at leaf `hint`, and leaves the one that it found there. There must be a triangle.
    pub fn squared(&self, point: Vec3, enough: f32, hint: &mut usize) -> f32 {
        let point = widen(|_| point);
        let mut query =
            Query { point, enough, nearest: to_triangles(point, &self.leaves[*hint]), leaf: *hint };
        if query.nearest > enough {
            self.descend(self.layers.len() - 1, 0, &mut query);
        }
        *hint = query.leaf;
        query.nearest
    }

    fn descend(&self, layer: usize, node: usize, query: &mut Query) {
        let ([least, greatest], point) = (self.layers[layer][node], query.point);
        let gap = [0, 1, 2].map(|i| (least[i] - point[i]).max(point[i] - greatest[i]).max(Vec4::ZERO));
        let mut gaps = dot(gap, gap);
        while query.nearest > query.enough {
            let gap = gaps.min_element();
            let lanes = gaps.cmpeq(Vec4::splat(gap)) & gaps.cmplt(Vec4::splat(query.nearest));
            if !lanes.any() {
                return;
            }
            let lane = lanes.bitmask().trailing_zeros() as usize;
            let is_lane = Vec4::new(0.0, 1.0, 2.0, 3.0).cmpeq(Vec4::splat(lane as f32));
            gaps = Vec4::select(is_lane, Vec4::INFINITY, gaps);
            if layer > 0 {
                self.descend(layer - 1, 4 * node + lane, query);
                continue;
            }
            let distance = to_triangles(point, &self.leaves[4 * node + lane]);
            if distance < query.nearest {
                (query.nearest, query.leaf) = (distance, 4 * node + lane);
            }
        }
    }
}

#[inline]
fn widen(lane: impl Fn(usize) -> Vec3) -> Wide {
    let [a, b, c, d] = [lane(0), lane(1), lane(2), lane(3)];
    [Vec4::new(a.x, b.x, c.x, d.x), Vec4::new(a.y, b.y, c.y, d.y), Vec4::new(a.z, b.z, c.z, d.z)]
}

/// The least of `lows` and the greatest of `highs`.
fn enclose(lows: &[Wide], highs: &[Wide]) -> [Vec3; 2] {
    let least = |axis: usize| lows.iter().fold(Vec4::INFINITY, |all, low| all.min(low[axis])).min_element();
    let most =
        |axis: usize| highs.iter().fold(Vec4::NEG_INFINITY, |all, high| all.max(high[axis])).max_element();
    [Vec3::new(least(0), least(1), least(2)), Vec3::new(most(0), most(1), most(2))]
}

#[inline(always)]
fn minus(a: Wide, b: Wide) -> Wide {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
fn dot(a: Wide, b: Wide) -> Vec4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn cross(a: Wide, b: Wide) -> Wide {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The squared distance to the nearest of four triangles.
fn to_triangles(point: Wide, corners: &[Wide; 3]) -> f32 {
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
    Vec4::select(inside, height / area * height, to_edges).min_element()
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
            let (tree, mut hint) = (Nearest::new(&triangles), 0);
            for point in (0..50).map(|_| near(5.0)) {
                let sampled = samples.iter().map(|sample| sample.distance(point)).fold(f32::MAX, f32::min);
                let found = tree.squared(point, 0.0, &mut hint).sqrt();
                assert!(found <= sampled + 1e-5 && found > sampled - 0.04, "{found}, sampled {sampled}");
            }
        }
    }
}
