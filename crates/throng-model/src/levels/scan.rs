//! Finds the points of a grid that a triangle covers.

use glam::{Vec3, Vec3A, Vec4};

/// In a span with no more columns than this, testing each point is quicker than finding where each row starts.
const NARROW: usize = 3;

/// Floats near this are whole numbers, and their bits count in ones.
const WHOLE: f32 = 12_582_912.0;

/// Rounds down numbers within about four million of 0. Without SSE4, glam's own takes several times as long.
#[inline(always)]
pub(super) fn floor(numbers: Vec4) -> Vec4 {
    let nearest = (numbers + WHOLE) - WHOLE;
    nearest - Vec4::select(nearest.cmpgt(numbers), Vec4::ONE, Vec4::ZERO)
}

/// The nearest integers, in the same range. A cast would saturate them one at a time.
#[inline(always)]
pub(super) fn integers(numbers: Vec4) -> [i32; 4] {
    let bits: [i32; 4] = bytemuck::cast(numbers + WHOLE);
    let integer = |lane: usize| bits[lane].wrapping_sub(WHOLE.to_bits() as i32);
    [integer(0), integer(1), integer(2), integer(3)]
}

/// Twice the area of a triangle on the grid: positive if it is counter-clockwise with y up.
#[inline]
pub(super) fn doubled_area([a, b, c]: [Vec3; 3]) -> f32 {
    (b - a).truncate().perp_dot((c - a).truncate())
}

/// How a triangle's barycentric weights change along x and along y. `per_area` is one over its doubled area.
#[inline(always)]
fn weight_slopes([a, b, c]: [Vec3; 3], per_area: f32) -> [Vec3A; 2] {
    [
        Vec3A::new(b.y - c.y, c.y - a.y, a.y - b.y) * per_area,
        Vec3A::new(c.x - b.x, a.x - c.x, b.x - a.x) * per_area,
    ]
}

/// The points of a grid within a triangle's box. They lie on whole numbers.
pub(super) struct Span {
    columns: [usize; 2],
    rows: [usize; 2],
}

#[inline]
fn first(at: f32) -> usize {
    (at + 0.9999).max(0.0) as i32 as usize
}

#[inline]
fn end(at: f32) -> usize {
    (at + 1.0).max(0.0) as i32 as usize
}

impl Span {
    /// Nothing if the box holds no point, as that of most small triangles does not.
    #[inline]
    pub fn of([a, b, c]: [Vec3; 3], [width, height]: [usize; 2]) -> Option<Self> {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let (columns, rows) =
            ([first(low.x), end(high.x).min(width)], [first(low.y), end(high.y).min(height)]);
        (columns[0] < columns[1] && rows[0] < rows[1]).then_some(Self { columns, rows })
    }

    /// Calls `visit` with the column, row and barycentric weights of each point in the triangle.
    #[inline(always)]
    pub fn fill(&self, [a, b, c]: [Vec3; 3], mut visit: impl FnMut(usize, usize, Vec3)) {
        let per_area = doubled_area([a, b, c]).recip();
        if !per_area.is_normal() {
            return;
        }
        let [per_x, per_y] = weight_slopes([a, b, c], per_area);
        let per_weight = (self.columns[1] - self.columns[0] > NARROW).then(|| per_x.recip());
        for y in self.rows[0]..self.rows[1] {
            let at_a = Vec3A::X + per_y * (y as f32 - a.y);
            let columns = per_weight.map_or(self.columns, |per_weight| {
                let crossings = a.x - at_a * per_weight;
                let left = Vec3A::select(per_x.cmpgt(Vec3A::ZERO), crossings, Vec3A::MIN).max_element();
                let right = Vec3A::select(per_x.cmplt(Vec3A::ZERO), crossings, Vec3A::MAX).min_element();
                [first(left).max(self.columns[0]), end(right).min(self.columns[1])]
            });
            for x in columns[0] as i32..columns[1] as i32 {
                let weights = at_a + per_x * (x as f32 - a.x);
                if weights.cmpge(Vec3A::splat(-1e-4)).all() {
                    visit(x as usize, y, weights.into());
                }
            }
        }
    }
}
