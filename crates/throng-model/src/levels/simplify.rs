//! Chooses fewer triangles over a surface's own vertices.

use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};

use super::distance::Surface;
use super::topology::{area, area_vector, bits, compact, first_equal, islands, weld};
use crate::{Bounds, Vertices};

/// Poses are folded into this many displacement attributes.
const MOTION_SLOTS: usize = 6;
const ATTEMPTS: usize = 4;
// What a unit of change in an attribute costs, in edge lengths of the level being made.
const NORMAL_COST: f32 = 0.12;
const COLOUR_COST: f32 = 0.5;
const UV_COST: f32 = 1.0;

pub(super) struct Simplifier<'a> {
    vertices: &'a Vertices,
    /// Model-space positions: at rest, then in each trial pose.
    poses: &'a [Vec<Vec3>],
    /// The faces with identical vertices merged, and those with no extent dropped.
    pub faces: Vec<[u32; 3]>,
    /// Rings of the distinct vertices at one position.
    next_wedge: Vec<u32>,
    /// Patches over which UVs and colours are continuous. Empty when there are no seams.
    charts: Vec<u32>,
    area: f32,
    /// The length that one unit of each UV set spans.
    uv_lengths: [f32; 2],
}

impl<'a> Simplifier<'a> {
    pub fn new(vertices: &'a Vertices, poses: &'a [Vec<Vec3>], faces: &[[u32; 3]]) -> Self {
        let place = weld(vertices);
        let count = vertices.len();
        let distinct =
            |face: &&[u32; 3]| (0..3).all(|k| place[face[k] as usize] != place[face[(k + 1) % 3] as usize]);
        let mut faces: Vec<[u32; 3]> = faces.iter().filter(distinct).copied().collect();
        let (mut next_wedge, mut charts): (Vec<u32>, _) = ((0..count as u32).collect(), Vec::new());
        if place != next_wedge {
            let motion = |i: usize| {
                poses[1..]
                    .iter()
                    .fold(0_u32, |sum, pose| sum.rotate_left(7) ^ pose[i].element_sum().to_bits())
            };
            let paint = first_equal(count, |i| {
                (
                    place[i],
                    bits(&vertices.uv0, i),
                    bits(&vertices.uv1, i),
                    bits(&vertices.colours, i),
                    motion(i),
                )
            });
            let same = first_equal(count, |i| {
                (paint[i], bits(&vertices.normals, i), vertices.tangents.get(i).map(|t| t[3] < 0.0))
            });
            faces.as_flattened_mut().iter_mut().for_each(|i| *i = same[*i as usize]);
            charts = islands(&paint, &faces);
            let mut first = vec![None; count];
            for i in compact(&faces, count).0 {
                let first = *first[place[i as usize] as usize].get_or_insert(i);
                next_wedge.swap(i as usize, first as usize);
            }
        }
        let area = area(&poses[0], &faces);
        let uv_lengths = [&vertices.uv0, &vertices.uv1].map(|set| {
            let span = |face: &[u32; 3]| {
                let [a, b, c] = face.map(|i| Vec2::from(set[i as usize]));
                (b - a).perp_dot(c - a).abs() * 0.5
            };
            if set.is_empty() { 0.0 } else { (area / faces.iter().map(span).sum::<f32>().max(1e-9)).sqrt() }
        });
        Self { vertices, poses, faces, next_wedge, charts, area, uv_lengths }
    }

    /// About `target` triangles in place of `from`. With `prune`, small separate pieces may go altogether.
    /// Vertices at the `pinned` positions are the last to go.
    pub fn reduce(&self, from: &[[u32; 3]], target: usize, prune: bool, pinned: &[Vec3]) -> Vec<[u32; 3]> {
        let (used, faces) = compact(from, self.vertices.len());
        let positions: Vec<Vec3> = used.iter().map(|&i| self.poses[0][i as usize]).collect();
        let extent = Bounds::of(positions.iter().copied()).size().max_element();
        let adapter = VertexDataAdapter::new(bytemuck::cast_slice(&positions), size_of::<Vec3>(), 0);
        let Some(adapter) = adapter.ok().filter(|_| target < from.len() && extent.is_normal()) else {
            return from.to_vec();
        };
        let (attributes, weights) = self.attributes(&used, target, extent);
        let indices = faces.as_flattened();
        let mut options = SimplifyOptions::Permissive | SimplifyOptions::PreserveFolds;
        options.set(SimplifyOptions::Prune, prune);
        let flag = |position| {
            if pinned.contains(position) { SimplifyVertex::Priority } else { SimplifyVertex::None }
        };
        let (stride, locks): (_, Vec<_>) = (size_of_val(&weights[..]), positions.iter().map(flag).collect());
        let collapse = |options| {
            meshopt::simplify_with_attributes_and_locks(
                indices,
                &adapter,
                &attributes,
                &weights,
                stride,
                &locks,
                target * 3,
                f32::MAX,
                options,
                None,
            )
        };
        let mut result = collapse(options);
        if prune && result.len() < target * 2 {
            // Equal pieces are pruned all at once.
            result = collapse(SimplifyOptions::Permissive);
        }
        if prune && result.len() / 3 > (from.len() + target) / 2 && result.len() > target * 4 {
            // The topology blocks edge collapses, so merge vertices on a grid.
            let merged = meshopt::simplify_sloppy(indices, &adapter, target * 3, f32::MAX, None);
            if !merged.is_empty() {
                result = merged;
            }
        }
        result
            .as_chunks()
            .0
            .iter()
            .map(|face: &[u32; 3]| self.best_wedges(face.map(|i| used[i as usize])))
            .collect()
    }

    /// Like [`Self::reduce`], but tries again with the worst-served vertices pinned, and keeps the closest result.
    ///
    /// Edge collapses minimise a mean, and cheaply eat the tip of a limb or a spike; the error is a maximum.
    pub fn reduce_closely(
        &self,
        from: &[[u32; 3]],
        target: usize,
        prune: bool,
        full: &Surface,
    ) -> Vec<[u32; 3]> {
        let rest = &self.poses[0];
        let points: Vec<Vec3> = compact(from, rest.len()).0.iter().map(|&i| rest[i as usize]).collect();
        let (mut pinned, mut best) = (Vec::new(), (f32::INFINITY, from.to_vec()));
        for _ in 0..ATTEMPTS {
            let faces = self.reduce(from, target, prune, &pinned);
            if faces.is_empty() {
                break;
            }
            let simple = Surface::indexed(rest, &faces);
            let worst = simple.farthest(&points, 0.0, |&point| std::iter::once(point));
            let error = full.farthest_inside(&simple, worst);
            // A result that misses the target must be closer in proportion.
            let rating = error * faces.len().max(target) as f32;
            if rating < best.0 {
                best = (rating, faces);
            }
            let floor = 0.8 * error;
            let mut strays: Vec<(f32, Vec3)> = simple.beyond(&points, floor);
            strays.sort_by(|a, b| b.0.total_cmp(&a.0));
            let before = pinned.len();
            for (distance, point) in strays {
                if pinned.len() - before <= target / 16
                    && pinned[before..].iter().all(|pin: &Vec3| pin.distance(point) > 2.0 * distance)
                {
                    pinned.push(point);
                }
            }
            if pinned.len() == before {
                break;
            }
        }
        best.1
    }

    /// Interleaved attributes and their weights. Movement in the trial poses is one of them, which keeps triangles
    /// where bones meet and where morph targets act.
    fn attributes(&self, used: &[u32], target: usize, extent: f32) -> (Vec<f32>, Vec<f32>) {
        let v = self.vertices;
        let edge = (self.area / target.max(1) as f32).sqrt();
        let slots = (self.poses.len() - 1).min(MOTION_SLOTS);
        let mut weights = vec![NORMAL_COST * edge; 3];
        for (set, length) in [&v.uv0, &v.uv1].into_iter().zip(self.uv_lengths) {
            if !set.is_empty() {
                weights.extend([(UV_COST * edge).min(0.5 * length); 2]);
            }
        }
        if !v.colours.is_empty() {
            weights.extend([COLOUR_COST * edge; 3]);
        }
        weights.extend(std::iter::repeat_n(0.7 / (slots as f32).sqrt(), 3 * slots));
        weights.iter_mut().for_each(|weight| *weight = (*weight / extent).clamp(0.0, 1e6));
        if weights.iter().any(|weight| weight.is_nan()) {
            weights.fill(0.0);
        }

        let mut values = Vec::with_capacity(used.len() * weights.len());
        for i in used.iter().map(|&i| i as usize) {
            values.extend(v.normals[i]);
            values.extend(v.uv0.get(i).into_iter().chain(v.uv1.get(i)).flatten());
            values.extend(v.colours.get(i).into_iter().flat_map(|colour| &colour[..3]));
            for slot in 0..slots {
                let moves = self.poses[1 + slot..]
                    .iter()
                    .step_by(MOTION_SLOTS)
                    .map(|pose| pose[i] - self.poses[0][i]);
                values.extend(moves.sum::<Vec3>().to_array());
            }
        }
        (values, weights)
    }

    /// Where a corner lies on a seam, picks the vertex that keeps the triangle in one chart and best faces its way.
    fn best_wedges(&self, face: [u32; 3]) -> [u32; 3] {
        if face.iter().all(|&i| self.next_wedge[i as usize] == i) {
            return face;
        }
        let wedges = |start: u32| {
            std::iter::successors(Some(start), move |&i| {
                Some(self.next_wedge[i as usize]).filter(|&next| next != start)
            })
            .take(32)
        };
        let chart_of = |i: u32| self.charts[i as usize];
        let support = |chart: u32| -> usize {
            face.iter()
                .map(|&i| {
                    4 * usize::from(wedges(i).any(|w| chart_of(w) == chart))
                        + usize::from(chart_of(i) == chart)
                })
                .sum()
        };
        let chart = face.map(chart_of).into_iter().max_by_key(|&chart| support(chart));
        let normal = area_vector(face.map(|i| self.vertices.position(i))).normalize_or_zero();
        let paint = |i: u32| (bits(&self.vertices.uv0, i as usize), bits(&self.vertices.uv1, i as usize));
        face.map(|corner| {
            // A chart can meet itself, as round a cylinder: there the simplifier's side of the seam stands.
            let score = |i: u32| {
                4.0 * f32::from(Some(chart_of(i)) == chart)
                    + 2.0 * f32::from(paint(i) == paint(corner))
                    + 0.9 * normal.dot(self.vertices.normals[i as usize].into())
                    + 0.01 * f32::from(i == corner)
            };
            wedges(corner).max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(corner)
        })
    }
}
