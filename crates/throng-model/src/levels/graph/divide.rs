//! Divides a level's triangles among groups, and each group's among clusters.

use std::borrow::Cow;

use glam::{Mat3, Quat, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::surface::Surface;
use crate::Bounds;
use crate::hierarchy::{cluster_count, cluster_start};
use crate::levels::topology::chance;

/// A smaller group has more of its vertices locked, and a larger one is refined further from where that is needed.
pub(super) const GROUP_TRIANGLES: usize = 6144;
/// The borders between groups are placed by one triangle in this many.
const SAMPLED: usize = 48;
const SORTED_AT_ONCE: usize = 1 << 16;

/// What one group left of one part; or a part of the full model.
pub(super) struct Legacy<'a> {
    pub part: u32,
    pub source: u32,
    pub faces: Cow<'a, [[u32; 3]]>,
}

/// The faces of one legacy that go to one group.
pub(super) struct Share {
    pub legacy: usize,
    pub faces: Vec<u32>,
}

fn longest_axis<T>(items: &[T], point: impl Fn(&T) -> Vec3) -> usize {
    Bounds::of(items.iter().step_by(1 + items.len() / 32).map(point)).size().max_position()
}

/// Planes that halve space again and again. The one between groups `n - 1` and `n` is the `n`th.
struct Borders {
    turn: Mat3,
    planes: Vec<(usize, f32)>,
}

impl Borders {
    /// Each level's planes face other ways, so that no edge stays locked for long.
    fn new(surface: &Surface, legacies: &[Legacy], level: u32) -> Self {
        let turn = Mat3::from_quat(Quat::from_scaled_axis(Vec3::new(0.21, 0.55, 0.13) * level as f32));
        let sample = |(number, legacy): (usize, &Legacy)| {
            let pick = |(run, faces): (usize, &[[u32; 3]])| {
                let at = chance((run as u32).wrapping_add((number as u32).wrapping_mul(0x0100_0193)));
                Some(turn * surface.centre_of(legacy.part, *faces.get((at * SAMPLED as f32) as usize)?))
            };
            legacy
                .faces
                .par_chunks(SAMPLED)
                .with_min_len(1024)
                .enumerate()
                .filter_map(pick)
                .collect::<Vec<_>>()
        };
        let mut points = legacies.par_iter().enumerate().map(sample).collect::<Vec<_>>().concat();
        let mut planes = vec![(0, 0.0); (points.len() * SAMPLED).div_ceil(GROUP_TRIANGLES).max(1)];
        Self::place(&mut points, &mut planes);
        Self { turn, planes }
    }

    fn place(points: &mut [Vec3], planes: &mut [(usize, f32)]) {
        if planes.len() < 2 {
            return;
        }
        let (axis, half) = (longest_axis(points, |&point| point), planes.len() / 2);
        let middle = points.len() * half / planes.len();
        let at = points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
        planes[half] = (axis, at);
        let ((low, high), (before, after)) = (points.split_at_mut(middle), planes.split_at_mut(half));
        rayon::join(|| Self::place(low, before), || Self::place(high, after));
    }

    #[inline]
    fn group_of(&self, point: Vec3) -> usize {
        let (point, mut first, mut count) = ((self.turn * point).to_array(), 0, self.planes.len());
        while count > 1 {
            let (half, (axis, at)) = (count / 2, self.planes[first + count / 2]);
            (first, count) = if point[axis] < at { (first, half) } else { (first + half, count - half) };
        }
        first
    }
}

/// A group, a part and a legacy, and some of the faces that they have in common.
type Run = ((usize, u32, usize), Vec<u32>);

/// The shares of each group, in order of part. None is empty.
pub(super) fn divide(surface: &Surface, legacies: &[Legacy], level: u32) -> Vec<Vec<Share>> {
    let borders = Borders::new(surface, legacies, level);
    let sort = |(number, start): (usize, usize)| {
        let (legacy, mut found) = (&legacies[number], FxHashMap::<usize, Vec<u32>>::default());
        for (at, &face) in (start as u32..).zip(legacy.faces[start..].iter().take(SORTED_AT_ONCE)) {
            found.entry(borders.group_of(surface.centre_of(legacy.part, face))).or_default().push(at);
        }
        found.into_iter().map(move |(group, faces)| ((group, legacy.part, number), faces))
    };
    let starts = |(number, legacy): (usize, &Legacy)| {
        (0..legacy.faces.len()).step_by(SORTED_AT_ONCE).map(move |start| (number, start))
    };
    let runs: Vec<_> = legacies.iter().enumerate().flat_map(starts).collect();
    let mut found: Vec<_> = runs.into_par_iter().flat_map_iter(sort).collect();
    found.par_sort_by_key(|found| found.0);
    let share = |runs: &[Run]| {
        let (number, legacy) = (runs[0].0.2, &legacies[runs[0].0.2]);
        let placed = |&at: &u32| (surface.centre_of(legacy.part, legacy.faces[at as usize]), at);
        let mut faces: Vec<_> = runs.iter().flat_map(|run| &run.1).map(placed).collect();
        sort_into_clusters(&mut faces);
        Share { legacy: number, faces: faces.into_iter().map(|face| face.1).collect() }
    };
    let group = |own: &[_]| own.chunk_by(|a: &(_, _), b| a.0 == b.0).map(share).collect();
    found.par_chunk_by(|a, b| a.0.0 == b.0.0).map(group).collect()
}

fn halve<T>(faces: &mut [(Vec3, T)], middle: usize) -> [&mut [(Vec3, T)]; 2] {
    match longest_axis(faces, |face| face.0) {
        0 => faces.select_nth_unstable_by(middle, |a, b| a.0.x.total_cmp(&b.0.x)),
        1 => faces.select_nth_unstable_by(middle, |a, b| a.0.y.total_cmp(&b.0.y)),
        _ => faces.select_nth_unstable_by(middle, |a, b| a.0.z.total_cmp(&b.0.z)),
    };
    faces.split_at_mut(middle).into()
}

/// Puts a patch's faces, each given with its centre, in an order in which neighbours are close and clusters compact.
pub fn sort_into_clusters<T: Send>(faces: &mut [(Vec3, T)]) {
    fn between<T: Send>(faces: &mut [(Vec3, T)], [first, end]: [usize; 2], all: usize) {
        if end - first > 1 {
            let half = first.midpoint(end);
            let [low, high] = halve(faces, cluster_start(all, half) - cluster_start(all, first));
            if low.len() > GROUP_TRIANGLES {
                rayon::join(|| between(low, [first, half], all), || between(high, [half, end], all));
            } else {
                between(low, [first, half], all);
                between(high, [half, end], all);
            }
        } else if faces.len() > 16 {
            halve(faces, faces.len() / 2).into_iter().for_each(|half| between(half, [first, end], all));
        }
    }
    between(faces, [0, cluster_count(faces.len())], faces.len());
}
