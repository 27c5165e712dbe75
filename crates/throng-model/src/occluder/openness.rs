//! How much of the sky a model leaves to each place in the cube round it.
//!
//! The model is a cloud of cells. Light is swept through them from each of a set of directions, a slice at a time.

use glam::{Vec3, Vec4, Vec4Swizzles};

const SIDE: usize = Openness::SIDE as usize;
const CELLS: usize = SIDE * SIDE * SIDE;
const STRIDES: [usize; 3] = [1, SIDE, SIDE * SIDE];
/// Half of the directions; the rest are their opposites.
const DIRECTIONS: usize = 16;
/// A surface that is smeared over two cells lets some light by where each stops only its share.
const SOLIDITY: f32 = 2.0;

/// For each cell, X fastest: the share of the sky that a surface there sees is `w` plus `xyz` dotted with its normal.
pub struct Openness(pub Vec<Vec4>);

/// What a cell holds, in units of its face: the sum of its surfaces' normals by area, and their area.
type Cell = Vec4;

/// The share of light from `direction` that a cell stops over its own length.
///
/// What faces one way is solid, and hides only what is in front of it, so a surface never shades itself. The rest is a cloud.
fn density(cell: Cell, direction: Vec3) -> f32 {
    SOLIDITY * (-cell.xyz().dot(direction)).max(0.0) + (cell.w - cell.xyz().length()).max(0.0) / 4.0
}

/// Adds what reaches each cell from a direction.
fn sweep(cells: &[Cell], direction: Vec3, sums: &mut [Vec4]) {
    let axis = direction.abs().max_position();
    let [across, down] = [(axis + 1) % 3, (axis + 2) % 3];
    let path = direction[axis].abs().recip();
    // Slices have a border of open sky.
    let mut leaving = [[1.0_f32; SIDE + 3]; SIDE + 3];
    let slant = [across, down].map(|it| direction[it] * path + 1.0);
    let ([first_x, first_y], [x_share, y_share]) = (slant.map(|it| it as usize), slant.map(f32::fract));
    for step in 0..SIDE {
        let (slice, before) = (if direction[axis] > 0.0 { SIDE - 1 - step } else { step }, leaving);
        for (y, x) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (y, x))) {
            let row =
                |y: usize| before[y][x + first_x] * (1.0 - x_share) + before[y][x + first_x + 1] * x_share;
            let arriving = row(y + first_y) * (1.0 - y_share) + row(y + first_y + 1) * y_share;
            let at = slice * STRIDES[axis] + x * STRIDES[across] + y * STRIDES[down];
            let half =
                if cells[at].w > 0.0 { (-0.5 * path * density(cells[at], direction)).exp() } else { 1.0 };
            sums[at] += (2.0 * direction).extend(1.0) * (arriving * half);
            leaving[y + 1][x + 1] = arriving * half * half;
        }
    }
}

impl Openness {
    /// Cells along a side.
    pub const SIDE: u32 = 16;
    /// The cube's side, over the model's longest: there is a cell to spare at each end.
    pub const ROOM: f32 = Self::SIDE as f32 / (Self::SIDE as f32 - 2.0);
    /// In the cube's sides: the width over which a sweep blurs what it passes.
    pub(super) const BLUR: f32 = 1.7 / Self::SIDE as f32;
    pub(super) const POINTS: u32 = 1 << 14;

    /// `points` are in a cube from 0 to 1, each with what it adds to its cell for a unit of area. They share `area` equally.
    pub(super) fn new(points: impl Iterator<Item = (Vec3, Cell)>, area: f32) -> Self {
        let (mut cells, each) = (vec![Cell::ZERO; CELLS], area * (SIDE * SIDE) as f32 / Self::POINTS as f32);
        for (point, added) in points {
            cells[Self::cell_at(point)] += added * each;
        }
        let mut sums = vec![Vec4::ZERO; CELLS];
        for number in 0..DIRECTIONS {
            let height = (number as f32 + 0.5) / DIRECTIONS as f32;
            let (sin, cos) = (number as f32 * 2.399_963).sin_cos();
            let level = (1.0 - height * height).sqrt();
            let direction = Vec3::new(cos * level, height, sin * level);
            [direction, -direction].into_iter().for_each(|direction| sweep(&cells, direction, &mut sums));
        }
        Self(sums.into_iter().map(|sum| sum / (2 * DIRECTIONS) as f32).collect())
    }

    fn cell_at(point: Vec3) -> usize {
        (0..3).map(|axis| ((point[axis] * SIDE as f32) as usize).min(SIDE - 1) * STRIDES[axis]).sum()
    }

    /// The share of the sky seen from the cell that holds a point. With a zero `normal`, the mean over all ways of facing.
    pub fn at(&self, point: Vec3, normal: Vec3) -> f32 {
        self.0[Self::cell_at(point)].dot(normal.extend(1.0)).clamp(0.0, 1.0)
    }
}
