//! The IDs of a scatter's copies: each is the number of its square in the ground's grid.

use glam::{DVec2, IVec2, UVec2, Vec3Swizzles};

use super::Scatter;
use super::ground::Ground;

/// A quarter of all IDs. On wider ground they repeat, tens of thousands of squares apart.
const MOST_IDS: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub(crate) struct Numbering {
    /// The square that is number 0.
    pub first: IVec2,
    /// Squares across and down, before the numbers repeat.
    pub sides: UVec2,
}

impl Numbering {
    pub fn new(scatter: &Scatter, ground: &Ground) -> Self {
        let square = |corner: glam::Vec3| {
            let squares = corner.xz().as_dvec2() / f64::from(scatter.spacing());
            squares.floor().clamp(DVec2::splat(-1e9), DVec2::splat(1e9)).as_ivec2()
        };
        // Rounding lets a seed grow a hair outside its ground, so there is a square to spare all round.
        let (first, last) = (square(ground.min) - 1, square(ground.max) + 1);
        let mut sides = (last - first + 1).as_uvec2();
        while sides.as_u64vec2().element_product() > MOST_IDS {
            let longer = sides.max_position();
            sides[longer] = sides[longer].div_ceil(2);
        }
        Self { first, sides }
    }

    pub fn count(&self) -> u32 {
        self.sides.element_product()
    }

    /// Where a square is among the numbered ones.
    pub fn place_of(&self, square: IVec2) -> UVec2 {
        (square.as_i64vec2() - self.first.as_i64vec2()).rem_euclid(self.sides.as_i64vec2()).as_uvec2()
    }
}
