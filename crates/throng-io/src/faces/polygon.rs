//! Polygons to triangles.

use glam::DVec3;

/// Cutting up a concave polygon can take time quadratic in this.
pub(super) const MOST_CORNERS: u64 = 1 << 14;

/// Appends triangles that cover a polygon, wound as it is.
pub(super) fn triangulate<C: Copy>(
    corners: &[C],
    position: impl Fn(C) -> DVec3,
    triangles: &mut Vec<[C; 3]>,
) {
    let count = corners.len();
    let point = |index: usize| position(corners[index % count]);
    let turn = |[a, b, c]: [usize; 3]| (point(b) - point(a)).cross(point(c) - point(a));
    let fan = (2..count).map(|last| [0, last - 1, last]);
    let normal: DVec3 = if count == 3 { DVec3::ZERO } else { fan.clone().map(turn).sum() };
    let is_convex = || (0..count).all(|first| turn([first, first + 1, first + 2]).dot(normal) >= 0.0);
    let Some(unit) = normal.try_normalize().filter(|_| !is_convex()) else {
        return triangles.extend(fan.map(|triangle| triangle.map(|index| corners[index])));
    };
    let (across, up) = unit.any_orthonormal_pair();
    let flat =
        (0..count).map(|index| point(index) - point(0)).map(|offset| [offset.dot(across), offset.dot(up)]);
    let mut indices: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut indices);
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| index as usize);
        let wound = if turn([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] };
        triangles.push(wound.map(|index| corners[index]));
    }
}
