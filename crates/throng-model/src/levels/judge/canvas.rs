//! Which face of a figure shows at each point of a grid, seen from far away.

use glam::{Mat3A, Vec2, Vec3, Vec3A, Vec4};

use crate::levels::figure::Figure;
use crate::levels::nearest::{Wide, dot, minus, widen};
use crate::levels::paint::Paint;
use crate::levels::scan::Span;
use crate::levels::topology::mix;

/// Marks a point at which nothing shows.
pub(super) const SKY: u32 = u32::MAX;

/// Surfaces this many steps of a grid apart coincide. The first in the model shows, as it does after a strict depth test.
const TIE: f32 = 1e-3;

/// An orthographic view of a figure in one of its poses.
#[derive(Clone, Copy)]
pub(super) struct View {
    /// From model space to right, up and towards the viewer.
    pub turn: Mat3A,
    pub centre: Vec3,
    pub pose: usize,
}

impl View {
    /// The axes are those of `axes_towards` in the impostor's shader.
    pub fn from(back: Vec3, centre: Vec3, pose: usize) -> Self {
        let level = Vec2::new(back.z + 1e-9, -back.x).normalize();
        let right = Vec3::new(level.x, 0.0, level.y);
        Self {
            turn: Mat3A::from_cols(right.into(), back.cross(right).into(), back.into()).transpose(),
            centre,
            pose,
        }
    }

    #[inline]
    pub fn project(&self, point: Vec3) -> Vec3 {
        (self.turn * Vec3A::from(point - self.centre)).into()
    }

    /// A point of the view's plane, in model space.
    fn point(&self, at: Vec2) -> Vec3 {
        self.centre + self.turn.transpose() * at.extend(0.0)
    }

    /// Right, up and back, in model space.
    pub fn axes(&self) -> [Vec3; 3] {
        [0, 1, 2].map(|axis| self.turn.row(axis).into())
    }
}

/// Points in a view's plane.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub first: Vec2,
    /// In model units.
    pub step: f32,
    pub size: [usize; 2],
}

impl Grid {
    pub fn square(centre: Vec2, step: f32, side: usize) -> Self {
        Self { first: centre - step * (side - 1) as f32 / 2.0, step, size: [side; 2] }
    }

    #[inline]
    pub fn point(&self, column: usize, row: usize) -> Vec2 {
        self.first + Vec2::new(column as f32, row as f32) * self.step
    }

    /// Counting row by row.
    pub fn nth(&self, index: usize) -> Vec2 {
        self.point(index % self.size[0], index / self.size[0])
    }

    /// Every `stride`th point, each way.
    pub fn thinned(&self, stride: usize) -> Self {
        Self {
            first: self.point(stride / 2, stride / 2),
            step: self.step * stride as f32,
            size: self.size.map(|points| points / stride),
        }
    }

    pub fn points(&self) -> impl Iterator<Item = Vec2> + '_ {
        (0..self.size[1]).flat_map(move |row| (0..self.size[0]).map(move |column| self.point(column, row)))
    }
}

pub(super) struct Canvas {
    pub grid: Grid,
    /// Row by row.
    pub shown: Vec<u32>,
}

struct Easel<'a> {
    canvas: Canvas,
    heights: Vec<f32>,
    figure: &'a Figure,
    paints: &'a [Paint],
    shows_backs: bool,
    /// The grid's first point, and its axes in steps to the model unit.
    origin: Wide,
    axes: [Wide; 3],
}

impl<'a> Easel<'a> {
    fn new(figure: &'a Figure, paints: &'a [Paint], view: &View, grid: Grid) -> Self {
        let (points, axes) = (grid.size[0] * grid.size[1], view.axes());
        Self {
            canvas: Canvas { grid, shown: vec![SKY; points] },
            heights: vec![f32::MIN; points],
            figure,
            paints,
            shows_backs: paints.iter().any(|paint| paint.material.double_sided),
            origin: widen(|_| view.point(grid.first)),
            axes: axes.map(|axis| widen(|_| axis / grid.step)),
        }
    }

    /// Most faces of a dense figure face away, or lie between two rows or two columns, so four are tested at a time.
    #[inline]
    fn draw_four(&mut self, leaf: usize, corners: &[Wide; 3]) {
        let offsets =
            [minus(corners[0], self.origin), minus(corners[1], self.origin), minus(corners[2], self.origin)];
        let along = |axis: usize| {
            [
                dot(offsets[0], self.axes[axis]),
                dot(offsets[1], self.axes[axis]),
                dot(offsets[2], self.axes[axis]),
            ]
        };
        let spans_a_line = |[a, b, c]: [Vec4; 3], lines: usize| {
            let last = a.max(b).max(c).min(Vec4::splat(lines as f32)).max(Vec4::NEG_ONE);
            // Floats from 2²³ up are whole numbers, so this rounds down.
            let line = (last - 0.499 + 8_388_610.0) - 8_388_610.0;
            a.min(b).min(c).max(Vec4::ZERO).cmple(line + 1e-3)
        };
        let (x, y, [width, height]) = (along(0), along(1), self.canvas.grid.size);
        let fronts = ((x[1] - x[0]) * (y[2] - y[0])).cmpgt((x[2] - x[0]) * (y[1] - y[0])).bitmask();
        let lanes = (spans_a_line(x, width) & spans_a_line(y, height)).bitmask()
            & if self.shows_backs { 15 } else { fronts };
        if lanes == 0 {
            return;
        }
        let z = along(2);
        for lane in (0..4).filter(|lane| lanes >> lane & 1 == 1) {
            let point = |k: usize| Vec3::new(x[k][lane], y[k][lane], z[k][lane]);
            self.draw(4 * leaf + lane, [point(0), point(1), point(2)], fronts >> lane & 1 == 1);
        }
    }

    fn draw(&mut self, index: usize, points: [Vec3; 3], is_front: bool) {
        let Some((span, &face)) = Span::of(points, self.canvas.grid.size).zip(self.figure.faces.get(index))
        else {
            return;
        };
        let paint = &self.paints[if self.paints.len() == 1 { 0 } else { self.figure.slot_of(face[0]) }];
        if !is_front && !paint.material.double_sided {
            return;
        }
        let (heights, width) = (Vec3::new(points[0].z, points[1].z, points[2].z), self.canvas.grid.size[0]);
        let holes = paint.material.cutoff.map(|_| (self.figure.uvs_at(face), self.figure.colours_at(face)));
        span.fill(points, |column, row, weights| {
            let (at, height) = (row * width + column, weights.dot(heights));
            let rise = height - self.heights[at];
            if (rise > TIE || (rise > -TIE && comes_first(self.figure, face, self.canvas.shown[at])))
                && !holes
                    .is_some_and(|(uvs, colours)| paint.is_hole(mix(uvs, weights), mix(colours, weights).w))
            {
                (self.heights[at], self.canvas.shown[at]) = (height, index as u32);
            }
        });
    }
}

fn comes_first(figure: &Figure, face: [u32; 3], shown: u32) -> bool {
    let source = |face: &[u32; 3]| figure.sources[face[0] as usize];
    figure.faces.get(shown as usize).is_none_or(|shown| source(&face) < source(shown))
}

impl Canvas {
    pub fn covered(&self) -> usize {
        self.shown.iter().filter(|&&face| face != SKY).count()
    }

    /// For a grid over most of the figure.
    pub fn of_all(figure: &Figure, paints: &[Paint], view: &View, grid: Grid) -> Self {
        let mut easel = Easel::new(figure, paints, view, grid);
        for (leaf, corners) in figure.poses[view.pose].tree.leaves().iter().enumerate() {
            easel.draw_four(leaf, corners);
        }
        easel.canvas
    }

    /// For a square grid over a little of the figure.
    pub fn of_window(figure: &Figure, paints: &[Paint], view: &View, grid: Grid) -> Self {
        let (mut easel, tree) = (Easel::new(figure, paints, view, grid), &figure.poses[view.pose].tree);
        let ([right, up, _], half) = (view.axes(), grid.step * grid.size[0] as f32 / 2.0);
        tree.in_beam(view.point(grid.first + half), [right, up], half + grid.step, &mut |leaf| {
            easel.draw_four(leaf, &tree.leaves()[leaf]);
        });
        easel.canvas
    }
}
