//! Open edges, and where those of different things meet.

use glam::{BVec3, DAffine3, DVec3, I64Vec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::figure::{Figure, Source};
use super::topology::{bits, compact, corners, first_equal, on_open_edge};
use crate::{Bounds, Mesh, Model, Part};

/// Points this share of a model's size apart were one before rounding.
const ROUNDING: f32 = 2e-5;

/// A vertex for each position on the mesh's open edges.
fn open_vertices(mesh: &Mesh) -> Vec<u32> {
    let (used, faces) = compact(mesh.faces(), mesh.vertices().len());
    // Only a vertex at an open edge can have a twin that matters.
    let (mut place, open): (Vec<u32>, _) =
        ((0..used.len() as u32).collect(), on_open_edge(used.len(), faces.iter().copied()));
    let loose: Vec<u32> = place.iter().copied().filter(|&vertex| open[vertex as usize]).collect();
    let twins =
        first_equal(loose.len(), |i| bits(&mesh.vertices().positions, used[loose[i] as usize] as usize));
    loose.iter().zip(twins).for_each(|(&vertex, twin)| place[vertex as usize] = loose[twin as usize]);
    let open = on_open_edge(used.len(), faces.into_iter().map(|face| corners(&place, face)));
    used.into_iter().zip(open).filter_map(|(vertex, open)| open.then_some(vertex)).collect()
}

/// How far apart two points of a thing within `bounds` can be and still count as one.
pub(super) fn tolerance(bounds: Bounds) -> f64 {
    let magnitude = bounds.min.abs().max(bounds.max.abs()).max_element();
    (bounds.size().max_element() * ROUNDING + magnitude * 4.0 * f32::EPSILON).max(f32::MIN_POSITIVE).into()
}

/// Each point that lies on an earlier one with another owner, with that one.
pub(super) fn meetings<T: Copy>(
    points: &[(DVec3, T)],
    tolerance: f64,
    apart: impl Fn(T, T) -> bool,
) -> Vec<[T; 2]> {
    /// Only a tangle has more distinct points than this in one cell.
    const MOST_IN_A_CELL: usize = 8;
    let cell = |point: DVec3| (point / (8.0 * tolerance)).round().as_i64vec3();
    let mut last_in_cell = FxHashMap::<I64Vec3, usize>::default();
    let (mut before, mut found) = (vec![None; points.len()], Vec::new());
    for (index, &(point, owner)) in points.iter().enumerate() {
        let (low, high) = (cell(point - tolerance), cell(point + tolerance));
        let corner = |i: usize| I64Vec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), high, low);
        let cells = (0..if low == high { 1 } else { 8 }).map(|i| last_in_cell.get(&corner(i)).copied());
        let near = cells.flat_map(|last| std::iter::successors(last, |&i| before[i]).take(MOST_IN_A_CELL));
        match near
            .map(|i| points[i])
            .find(|&(other, by)| other.distance(point) <= tolerance && apart(by, owner))
        {
            Some((_, by)) => found.push([by, owner]),
            None => before[index] = last_in_cell.insert(cell(point), index),
        }
    }
    found
}

/// The vertices on the open edges of each part, at rest in model space.
fn open_points(model: &Model, parts: &[Part]) -> Vec<(DVec3, Source)> {
    let first = first_equal(parts.len(), |i| parts[i].mesh.identity());
    let open = |(i, part): (usize, &Part)| {
        if first[i] as usize == i { open_vertices(&part.mesh) } else { Vec::new() }
    };
    let open: Vec<Vec<u32>> = parts.par_iter().enumerate().map(open).collect();
    let mut points = Vec::new();
    for (index, part) in (0..).zip(parts) {
        let (binding, rest) = (model.skeleton().binding(part), model.rest_palette());
        let point =
            |&vertex: &u32| (rest.place(part, binding, vertex).as_dvec3(), Source { part: index, vertex });
        points.extend(open[first[index as usize] as usize].iter().map(point));
    }
    points
}

/// The pairs of vertices at which the open edges of two of `parts` meet.
pub(super) fn contacts(model: &Model, parts: &[Part]) -> Vec<[Source; 2]> {
    if parts.len() < 2 {
        return Vec::new();
    }
    meetings(&open_points(model, parts), tolerance(model.bounds()), |a, b| a.part != b.part)
}

impl Model {
    /// The points of the full model's open edges, less those where its own parts meet.
    fn rim(&self) -> Vec<Vec3> {
        let figure = Figure::new(self, self.parts(), &[]);
        let positions = &figure.rest().positions;
        let place = first_equal(positions.len(), |i| bits(bytemuck::cast_slice::<_, [f32; 3]>(positions), i));
        let open = on_open_edge(place.len(), figure.faces.iter().map(|&face| corners(&place, face)));
        positions.iter().zip(open).filter_map(|(&point, open)| open.then_some(point)).collect()
    }

    /// Whether every level keeps every vertex of the full model's open edges, and no impostor replaces them.
    pub(super) fn keeps_borders(&self) -> bool {
        let rim = self.rim();
        let keeps = |level: &super::Level| {
            let kept = open_points(self, &level.parts).into_iter().map(|(point, _)| (point, true));
            let points: Vec<_> = kept.chain(rim.iter().map(|point| (point.as_dvec3(), false))).collect();
            meetings(&points, tolerance(self.bounds()), |kept, wanted| kept && !wanted).len() >= rim.len()
        };
        self.rest_impostor().is_none() && self.levels()[1..].iter().all(keeps)
    }

    /// For each model, placed by each of its transforms, whether an open edge of it runs along one of another copy
    /// or model, as those of tiles do, and is not straight: a straight edge stays put as it loses vertices.
    #[doc(hidden)]
    pub fn meet_at_borders(placed: &[(&Model, &[DAffine3])]) -> Vec<bool> {
        /// The points tried for one model. Its first copies show how the rest are laid.
        const MOST_POINTS: usize = 1 << 16;
        let mut meet = vec![false; placed.len()];
        if placed.iter().map(|(_, copies)| copies.len()).sum::<usize>() < 2 {
            return meet;
        }
        let open: Vec<_> = placed
            .par_iter()
            .map(|(model, copies)| open_points(model, if copies.is_empty() { &[] } else { model.parts() }))
            .collect();
        let (mut points, mut least) = (Vec::new(), f64::MAX);
        for (index, ((model, copies), open)) in
            placed.iter().zip(&open).enumerate().filter(|(_, (_, open))| !open.is_empty())
        {
            for (copy, transform) in copies.iter().enumerate().take(MOST_POINTS / open.len() + 2) {
                let in_world = open.iter().map(|&(point, _)| transform.transform_point3(point));
                points.extend(in_world.map(|point| (point, ((index, copy), point))));
                let own = tolerance(model.bounds()) * transform.matrix3.determinant().abs().cbrt();
                least = if own.is_normal() { least.min(own) } else { least };
            }
        }
        let mut shared: FxHashMap<[(usize, usize); 2], Vec<DVec3>> = FxHashMap::default();
        for [(first, _), (second, point)] in meetings(&points, least, |a, b| a.0 != b.0) {
            shared.entry([first, second]).or_default().push(point);
        }
        for ([(a, _), (b, _)], points) in shared {
            // One thing put down twice in the same place is not a tile.
            let twice = 2 * points.len() > open[a].len() && placed[a].0 == placed[b].0;
            if !twice && !is_straight(&points, 4.0 * least) {
                (meet[a], meet[b]) = (true, true);
            }
        }
        meet
    }
}

fn is_straight(points: &[DVec3], tolerance: f64) -> bool {
    let offsets = || points.iter().map(|point| point - points[0]);
    let along =
        offsets().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
    offsets().all(|offset| offset.cross(along).length() <= tolerance * along.length())
}
