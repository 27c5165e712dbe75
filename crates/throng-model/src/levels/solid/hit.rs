//! Finds the points of the full surface that a rung's face stands for.

use glam::Vec3;

use super::body::Body;
use crate::levels::topology::{area_vector, corners, mix};

#[derive(Clone, Copy)]
pub(super) struct Hit {
    /// Barycentric weights on the rung's face.
    pub on_rung: Vec3,
    /// The full figure's face that is nearest to that point.
    pub face: [u32; 3],
    /// Barycentric weights on that.
    pub on_full: Vec3,
}

/// The centres of equal triangles that tile a face. There are 4 to 25: as near `wanted` as a square can be.
pub(super) fn lattice(wanted: usize) -> Vec<Vec3> {
    let steps = wanted.isqrt().clamp(2, 5);
    let centre = |i: usize, j: usize, third: f32| {
        let [u, v] = [i, j].map(|n| (n as f32 + third / 3.0) / steps as f32);
        Vec3::new(u, v, 1.0 - u - v)
    };
    let cells = (0..steps).flat_map(|i| (0..steps - i).map(move |j| (i, j)));
    cells
        .flat_map(|(i, j)| [Some(centre(i, j, 1.0)), (i + j + 1 < steps).then(|| centre(i, j, 2.0))])
        .flatten()
        .collect()
}

/// The barycentric weights of the point in a triangle's plane that is nearest to `point`.
pub(super) fn weights_of(point: Vec3, [a, b, c]: [Vec3; 3]) -> Vec3 {
    let (normal, offset) = ((b - a).cross(c - a), point - a);
    let [v, w] =
        [offset.cross(c - a), (b - a).cross(offset)].map(|side| side.dot(normal) / normal.length_squared());
    Some(Vec3::new(1.0 - v - w, v, w)).filter(|weights| weights.is_finite()).unwrap_or(Vec3::splat(1.0 / 3.0))
}

/// The barycentric weights of the triangle's nearest point.
pub(in crate::levels) fn within(point: Vec3, triangle: [Vec3; 3]) -> Vec3 {
    let weights = weights_of(point, triangle);
    if weights.min_element() >= 0.0 {
        return weights;
    }
    let on_edge = |k: usize| {
        let (from, along) = (triangle[k], triangle[(k + 1) % 3] - triangle[k]);
        let share =
            ((point - from).dot(along) / along.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (point.distance_squared(from + along * share), Vec3::AXES[k].lerp(Vec3::AXES[(k + 1) % 3], share))
    };
    (0..3).map(on_edge).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(weights, |(_, weights)| weights)
}

/// Replaces `hits` with one for each point of the lattice, on a face whose corners are now at `points`. Where there
/// is nothing to find, the hit is on the nearest corner alone.
///
/// Only the face's own piece of the surface counts, and only where it faces the same way. Otherwise a wall would take
/// on the label that lies on it, and a thin panel its own back.
pub(super) fn look_up(
    body: &Body,
    face: [u32; 3],
    points: [Vec3; 3],
    lattice: &[Vec3],
    hint: &mut usize,
    hits: &mut Vec<Hit>,
) {
    let (figure, islands) = (body.figure, corners(&body.island, face));
    let (rest, normal) = (figure.rest(), area_vector(points));
    let reach = (0..3).map(|k| points[k].distance(points[(k + 1) % 3])).fold(0.0, f32::max);
    let belongs = |found: usize| {
        figure.faces.get(found).is_some_and(|&other| {
            islands.contains(&body.island[other[0] as usize])
                && area_vector(corners(&rest.positions, other)).dot(normal) > 0.0
        })
    };
    let hit = |&on_rung: &Vec3| {
        let point = mix(points, on_rung);
        let Some(found) = rest.tree.closest(point, 0.6 * reach, *hint, belongs) else {
            return Hit { on_rung, face: [face[on_rung.max_position()]; 3], on_full: Vec3::X };
        };
        *hint = found;
        let found = figure.faces[found];
        Hit { on_rung, face: found, on_full: within(point, corners(&rest.positions, found)) }
    };
    hits.clear();
    hits.extend(lattice.iter().map(hit));
}

/// The label, other than `besides`, that comes most often.
pub(super) fn most_common(labels: impl Iterator<Item = u32> + Clone, besides: Option<u32>) -> Option<u32> {
    let mut others = labels.filter(move |&label| Some(label) != besides);
    let (all, first) = (others.clone(), others.next()?);
    if others.all(|label| label == first) {
        return Some(first);
    }
    all.clone().max_by_key(|&label| all.clone().filter(|&other| other == label).count())
}
