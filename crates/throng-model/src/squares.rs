//! A grid as triangles, at each of its first levels.
//!
//! Level `n` is of squares 2ⁿ cells wide, and of smaller ones round holes and edges. Its groups are square blocks. A side
//! that lies on the border of a block of the level before keeps that level's points, so that border is locked.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The levels that can be made, after the full one.
pub(crate) const MOST_LEVELS: usize = 4;
/// Squares along the side of a block, and of a cluster.
const BLOCK_SQUARES: usize = 64;
const CLUSTER_SQUARES: usize = 8;
/// Where each level's blocks start, in cells. No two levels have a border in common.
const OFFSETS: [usize; MOST_LEVELS] = [0, 32, 16, 48];

/// A column and a row of points.
pub(crate) type Point = [usize; 2];
/// Cells, across and down.
pub(crate) type Block = [Range<usize>; 2];

#[derive(Serialize, Deserialize)]
pub(crate) struct Squares {
    /// Across and down.
    pub cells: [usize; 2],
    /// For each level, whether each of its squares has all its cells, in rows.
    whole: Vec<Vec<bool>>,
}

impl Squares {
    /// `is_known` takes the index of a point. The cells of `skirts` are never merged with others.
    pub fn new(cells: [usize; 2], skirts: [bool; 4], is_known: impl Fn(usize) -> bool + Sync) -> Self {
        let mut squares = Self { cells, whole: Vec::new() };
        let [left, right, top, bottom] = skirts.map(usize::from);
        for level in 0..=MOST_LEVELS {
            let [width, height] = cells.map(|count| count >> level);
            let is_whole = |x: usize, y: usize| {
                let mut four = [[0, 0], [1, 0], [0, 1], [1, 1]].into_iter();
                if level == 0 {
                    return four.all(|[i, j]| is_known((y + j) * (cells[0] + 1) + x + i));
                }
                (x << level >= left && (x + 1) << level <= cells[0] - right)
                    && (y << level >= top && (y + 1) << level <= cells[1] - bottom)
                    && four.all(|[i, j]| squares.is_whole(level - 1, [2 * x + i, 2 * y + j]))
            };
            let mut whole = vec![false; width * height];
            whole.par_chunks_mut(width.max(1)).with_min_len(16).enumerate().for_each(|(y, row)| {
                row.iter_mut().enumerate().for_each(|(x, whole)| *whole = is_whole(x, y));
            });
            squares.whole.push(whole);
        }
        squares
    }

    /// `square` counts in squares of that level, and may be anywhere.
    #[inline]
    pub fn is_whole(&self, level: usize, [x, y]: [usize; 2]) -> bool {
        let [width, height] = self.cells.map(|count| count >> level);
        x < width && y < height && self.whole[level][y * width + x]
    }

    #[inline]
    pub fn indices(&self, face: [Point; 3]) -> [u32; 3] {
        face.map(|[x, y]| (y * (self.cells[0] + 1) + x) as u32)
    }

    /// Cuts `cells` where a level's blocks meet.
    fn cut(level: usize, cells: Range<usize>) -> impl Iterator<Item = Range<usize>> + Clone {
        let (size, end) = (BLOCK_SQUARES << level, cells.end);
        let up_to_border =
            move |start: usize| start..(start + size - (start + size - OFFSETS[level]) % size).min(end);
        std::iter::successors(Some(up_to_border(cells.start)), move |last| {
            (last.end < end).then(|| up_to_border(last.end))
        })
    }

    /// The parts of `block` that lie in each block of a level, in rows.
    pub fn overlaps(level: usize, [across, down]: Block) -> impl Iterator<Item = Block> {
        Self::cut(level, down)
            .flat_map(move |down| Self::cut(level, across.clone()).map(move |across| [across, down.clone()]))
    }

    pub fn blocks(&self, level: usize) -> impl Iterator<Item = Block> + use<> {
        Self::overlaps(level, self.cells.map(|count| 0..count))
    }

    /// The row and column of the block of a level that `block` starts in.
    pub fn home(level: usize, block: &Block) -> [usize; 2] {
        let size = BLOCK_SQUARES << level;
        [1, 0].map(|axis| (block[axis].start + size - OFFSETS[level]) / size)
    }

    pub fn full_triangles(&self, [across, down]: &Block) -> usize {
        let row = |y: usize| &self.whole[0][y * self.cells[0]..][across.clone()];
        2 * down.clone().flat_map(row).filter(|&&whole| whole).count()
    }

    /// Gives a block's triangles at a level, in an order that keeps each cluster together.
    pub fn triangles(&self, level: usize, block: &Block, add: &mut impl FnMut([Point; 3])) {
        let [across, down] = block.clone().map(|cells| cells.start >> level..cells.end.div_ceil(1 << level));
        let mut columns: Vec<usize> = across.clone().step_by(CLUSTER_SQUARES).collect();
        let mut rim = Vec::new();
        for top in down.clone().step_by(CLUSTER_SQUARES) {
            for &left in &columns {
                for y in top..(top + CLUSTER_SQUARES).min(down.end) {
                    for x in left..(left + CLUSTER_SQUARES).min(across.end) {
                        self.square([level; 2], [x, y], &mut rim, add);
                    }
                }
            }
            columns.reverse();
        }
    }

    /// `size` is the level that the square is whole at, if it is.
    fn square(
        &self,
        [level, size]: [usize; 2],
        [x, y]: [usize; 2],
        rim: &mut Vec<Point>,
        add: &mut impl FnMut([Point; 3]),
    ) {
        if !self.is_whole(size, [x, y]) {
            for [i, j] in [[0, 0], [1, 0], [0, 1], [1, 1]].into_iter().filter(|_| size > 0) {
                self.square([level, size - 1], [2 * x + i, 2 * y + j], rim, add);
            }
            return;
        }
        let corners @ [a, b, c, d] =
            [[x, y], [x, y + 1], [x + 1, y + 1], [x + 1, y]].map(|at| at.map(|at| at << size));
        rim.clear();
        for side in (0..4).filter(|_| size > 0) {
            self.side([level, size], [corners[side], corners[(side + 1) % 4]], rim);
        }
        let round = |at: usize| rim[at % rim.len()];
        match rim.iter().position(|point| !corners.contains(point)) {
            None => [[a, b, d], [d, b, c]].into_iter().for_each(add),
            Some(extra) if rim.len() == 5 => {
                (1..4).for_each(|at| add([0, at, at + 1].map(|at| round(extra + at))))
            }
            Some(_) => (0..rim.len()).for_each(|at| add([middle([a, c]), round(at), round(at + 1)])),
        }
    }

    /// Adds the points along one side of a square, but its last.
    fn side(&self, [level, size]: [usize; 2], ends @ [from, to]: [Point; 2], rim: &mut Vec<Point>) {
        let across = usize::from(from[0] != to[0]);
        // The squares on its two sides. One is the square itself, or part of it, and so is whole.
        let after = [0, 1].map(|axis| from[axis].min(to[axis]) >> size);
        let mut before = after;
        before[across] = before[across].wrapping_sub(1);
        let is_locked =
            || size == level && from[across] % (BLOCK_SQUARES << (level - 1)) == OFFSETS[level - 1];
        if size > 0 && (is_locked() || !self.is_whole(size, before) || !self.is_whole(size, after)) {
            self.side([level, size - 1], [from, middle(ends)], rim);
            self.side([level, size - 1], [middle(ends), to], rim);
        } else {
            rim.push(from);
        }
    }
}

fn middle([a, b]: [Point; 2]) -> Point {
    [a[0].midpoint(b[0]), a[1].midpoint(b[1])]
}
