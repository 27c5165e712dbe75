//! Which face of a figure shows at each point of a grid, seen from far away.

use glam::{BVec4A, Mat3A, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};

use crate::levels::figure::{Figure, Posed};
use crate::levels::nearest::{Wide, dot, minus, transposed, widen};
use crate::levels::paint::Paint;
use crate::levels::scan::{floor, integers};
use crate::levels::topology::{corners, mix};

/// Marks a point at which nothing shows.
pub(super) const SKY: u32 = u32::MAX;

/// Surfaces this many steps of a grid apart coincide. The first in the model shows, as it does after a strict depth test.
const TIE: f32 = 1e-3;

/// In a face with no more fours than this in a row, testing them all is quicker than finding where each row starts.
const NARROW: usize = 4;

/// What one face gives to one pixel.
#[derive(Clone, Copy, Default)]
pub(super) struct Fragment {
    /// As on the canvas.
    pub shown: u32,
    /// A column and row of the canvas.
    pub at: Vec2,
    pub pixel: u32,
    /// How much of the pixel it covers.
    pub share: f32,
}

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
}

/// A value across a face: at its first corner, and its change in a step to the right and in a step up.
#[derive(Clone, Copy)]
pub(super) struct Ramp([Vec4; 3]);

impl Ramp {
    /// `slopes` are the changes of the barycentric weights.
    #[inline(always)]
    fn new([a, b, c]: [Vec4; 3], [right, up]: [Vec4; 2]) -> Self {
        Self([a, (b - a) * right.y + (c - a) * right.z, (b - a) * up.y + (c - a) * up.z])
    }

    /// `offset` is in steps from the first corner.
    #[inline(always)]
    pub fn at(&self, offset: Vec2) -> Vec4 {
        self.0[0] + self.0[1] * offset.x + self.0[2] * offset.y
    }
}

/// A face as it lies on a grid. Most are shaded many times, so all that they need is worked out once.
#[derive(Clone, Copy)]
pub(super) struct Facet {
    /// Of the side that shows. The last lane is the height towards the viewer, in steps.
    pub normal: Ramp,
    pub uvs: Ramp,
    /// How far each UV set runs in a step.
    pub footprint: Vec2,
    /// The column and row of its first corner.
    pub first: Vec2,
    /// Among the figure's.
    pub face: u32,
    pub slot: u32,
    /// −1 if its back shows, and otherwise 1.
    pub side: f32,
}

pub(super) struct Canvas {
    pub grid: Grid,
    /// Row by row: a place among the facets, or among an impostor's spots.
    pub shown: Vec<u32>,
    pub facets: Vec<Facet>,
    /// By facet, if the figure has any.
    pub colours: Vec<Ramp>,
}

/// Four points in a row.
#[derive(Clone, Copy)]
struct Four {
    heights: Vec4,
    /// The bits of four `u32`, which a vector can choose between without branching.
    shown: Vec4,
}

/// A face about to be drawn.
struct Stroke {
    face: usize,
    slot: usize,
    is_front: bool,
    /// The column and row of its first corner.
    first: Vec2,
    /// How its barycentric weights change in a step to the right, and in a step up.
    slopes: [Vec4; 2],
    heights: Vec4,
    /// The first and last in its box.
    columns: [i32; 2],
    rows: [i32; 2],
}

struct Easel<'a> {
    canvas: Canvas,
    /// Each row starts a new one.
    fours: Vec<Four>,
    figure: &'a Figure,
    pose: &'a Posed,
    paints: &'a [Paint],
    shows_backs: bool,
    /// The grid's first point, and its axes in steps to the model unit.
    origin: Wide,
    axes: [Wide; 3],
}

#[inline(always)]
fn by_lane([x, y, z]: Wide) -> [Vec4; 4] {
    transposed([x, y, z, z])
}

impl<'a> Easel<'a> {
    fn new(figure: &'a Figure, paints: &'a [Paint], view: &View, grid: Grid) -> Self {
        let sky = Four { heights: Vec4::MIN, shown: bytemuck::cast([SKY; 4]) };
        Self {
            canvas: Canvas { grid, shown: Vec::new(), facets: Vec::new(), colours: Vec::new() },
            fours: vec![sky; grid.size[0].div_ceil(4) * grid.size[1]],
            figure,
            pose: &figure.poses[view.pose],
            paints,
            shows_backs: paints.iter().any(|paint| paint.material.double_sided),
            origin: widen(|_| view.point(grid.first)),
            axes: view.axes().map(|axis| widen(|_| axis / grid.step)),
        }
    }

    fn finish(self) -> Canvas {
        let [width, height] = self.canvas.grid.size;
        let mut shown = Vec::with_capacity(width * height + 3);
        for (fours, rows) in self.fours.chunks(width.div_ceil(4).max(1)).zip(1..) {
            shown.extend(fours.iter().flat_map(|four| bytemuck::cast::<_, [u32; 4]>(four.shown)));
            shown.truncate(rows * width);
        }
        Canvas { shown, ..self.canvas }
    }

    /// Most faces of a dense figure face away, or lie between two rows or two columns, so four are tested at a time.
    #[inline]
    fn draw_four(&mut self, leaf: usize, corners: &[Wide; 3]) {
        let offsets =
            [minus(corners[0], self.origin), minus(corners[1], self.origin), minus(corners[2], self.origin)];
        let along = |axis: Wide| [dot(offsets[0], axis), dot(offsets[1], axis), dot(offsets[2], axis)];
        let (x, y, [width, height]) = (along(self.axes[0]), along(self.axes[1]), self.canvas.grid.size);
        let area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]);
        let fronts = area.cmpgt(Vec4::ZERO).bitmask();
        if fronts == 0 && !self.shows_backs {
            return;
        }
        let ((lefts, rights, wide), (bottoms, tops, tall)) = (lines(x, width), lines(y, height));
        let per_area = area.recip();
        let has_area =
            per_area.abs().cmpge(Vec4::splat(f32::MIN_POSITIVE)) & per_area.abs().cmplt(Vec4::INFINITY);
        let mut lanes = (wide & tall & has_area).bitmask() & if self.shows_backs { 15 } else { fronts };
        if lanes == 0 {
            return;
        }
        let per_x = by_lane([(y[1] - y[2]) * per_area, (y[2] - y[0]) * per_area, (y[0] - y[1]) * per_area]);
        let per_y = by_lane([(x[2] - x[1]) * per_area, (x[0] - x[2]) * per_area, (x[1] - x[0]) * per_area]);
        let (heights, firsts) = (by_lane(along(self.axes[2])), by_lane([x[0], y[0], y[0]]));
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % 4;
            lanes &= lanes - 1;
            let Some(face) = self.figure.faces.get(4 * leaf + lane) else { return };
            let slot = if self.paints.len() == 1 { 0 } else { self.figure.slot_of(face[0]) };
            let (is_front, material) = (fronts >> lane & 1 == 1, &self.paints[slot].material);
            let stroke = Stroke {
                face: 4 * leaf + lane,
                slot,
                is_front,
                first: firsts[lane].xy(),
                slopes: [per_x[lane], per_y[lane]],
                heights: heights[lane],
                columns: [lefts[lane], rights[lane]],
                rows: [bottoms[lane], tops[lane]],
            };
            if (is_front || material.double_sided) && self.draw(&stroke) {
                self.add_facet(&stroke);
            }
        }
    }

    /// Returns whether the face shows anywhere, so far.
    fn draw(&mut self, stroke: &Stroke) -> bool {
        let Self { figure, fours, canvas, .. } = self;
        let paint = &self.paints[stroke.slot];
        // Holes and ties are settled point by point in a second pass, which keeps the first one tight.
        let (has_holes, width) = (paint.material.cutoff.is_some(), canvas.grid.size[0]);
        let mut unsettled = if has_holes { stroke.rows } else { [i32::MAX, 0] };
        let (number, mut drawn): (Vec4, _) = (bytemuck::cast([canvas.facets.len() as u32; 4]), BVec4A::FALSE);
        if !has_holes {
            stroke.cover(fours, width, stroke.rows, |four, row, _, heights, inside| {
                let rise = heights - four.heights;
                let wins = inside & rise.cmpgt(Vec4::splat(TIE));
                if (inside & rise.abs().cmple(Vec4::splat(TIE))).any() {
                    unsettled = [unsettled[0].min(row), row];
                }
                four.heights = Vec4::select(wins, heights, four.heights);
                four.shown = Vec4::select(wins, number, four.shown);
                drawn |= wins;
            });
        }
        let mut drawn = drawn.any();
        if unsettled[0] <= unsettled[1] {
            let face = figure.faces[stroke.face];
            let (uvs, colours) = (figure.uvs_at(face), figure.colours_at(face));
            stroke.cover(fours, width, unsettled, |four, _, weights, heights, inside| {
                let rise = heights - four.heights;
                let mut lanes = (inside & rise.cmpgt(Vec4::splat(-TIE))).bitmask();
                if lanes == 0 {
                    return;
                }
                let (clear, weights) = (rise.cmpgt(Vec4::splat(TIE)).bitmask(), by_lane(weights));
                let (shown, mut kept): ([u32; 4], _) = (bytemuck::cast(four.shown), 0);
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize % 4;
                    let weights = weights[lane].truncate();
                    let wins = (clear >> lane & 1 == 1
                        || comes_first(figure, face, canvas.facets.get(shown[lane] as usize)))
                        && !paint.is_hole(mix(uvs, weights), mix(colours, weights).w);
                    (lanes, kept) = (lanes & (lanes - 1), kept | usize::from(wins) << lane);
                }
                let wins = LANES[kept].cmpgt(Vec4::ZERO);
                four.heights = Vec4::select(wins, heights, four.heights);
                four.shown = Vec4::select(wins, number, four.shown);
                drawn |= kept != 0;
            });
        }
        drawn
    }

    #[inline(always)]
    fn add_facet(&mut self, stroke: &Stroke) {
        let (figure, slopes, side) = (self.figure, stroke.slopes, if stroke.is_front { 1.0 } else { -1.0 });
        let (face, heights) = (figure.faces[stroke.face], stroke.heights);
        let [a, b, c] = corners(&self.pose.normals, face);
        let normal = |normal: Vec3, height: f32| normal.extend(height) * Vec4::new(side, side, side, 1.0);
        let uvs = Ramp::new(figure.uvs_at(face), slopes);
        let (right, up) = (uvs.0[1] * uvs.0[1], uvs.0[2] * uvs.0[2]);
        self.canvas.facets.push(Facet {
            normal: Ramp::new([normal(a, heights.x), normal(b, heights.y), normal(c, heights.z)], slopes),
            uvs,
            footprint: (right + right.yxwz()).max(up + up.yxwz()).sqrt().xz(),
            first: stroke.first,
            face: stroke.face as u32,
            slot: stroke.slot as u32,
            side,
        });
        if !figure.colours.is_empty() {
            self.canvas.colours.push(Ramp::new(corners(&figure.colours, face), slopes));
        }
    }
}

fn comes_first(figure: &Figure, face: [u32; 3], shown: Option<&Facet>) -> bool {
    let source = |face: [u32; 3]| figure.sources[face[0] as usize];
    shown.is_none_or(|shown| source(face) < source(figure.faces[shown.face as usize]))
}

impl Stroke {
    /// Calls `visit` with each four that the face may touch from the first of `rows` to the last, its row, the
    /// face's barycentric weights and heights there, and which points are inside.
    #[inline(always)]
    fn cover(
        &self,
        fours: &mut [Four],
        width: usize,
        rows: [i32; 2],
        mut visit: impl FnMut(&mut Four, i32, Wide, Vec4, BVec4A),
    ) {
        let ([per_x, per_y], first, heights) = (self.slopes, self.first, self.heights);
        let (start, end, pitch) =
            (self.columns[0] as usize / 4, self.columns[1] as usize / 4, width.div_ceil(4));
        let at_first = |row: i32| Vec4::X + per_y * (row as f32 - first.y);
        let mut run = |fours: &mut [Four], mut columns: Vec4, row: i32| {
            let at_first = at_first(row);
            for four in fours {
                let across = columns - first.x;
                let weights = [
                    across * per_x.x + at_first.x,
                    across * per_x.y + at_first.y,
                    across * per_x.z + at_first.z,
                ];
                let inside = weights[0].min(weights[1]).min(weights[2]).cmpge(Vec4::splat(-1e-4));
                visit(
                    four,
                    row,
                    weights,
                    weights[0] * heights.x + weights[1] * heights.y + weights[2] * heights.z,
                    inside,
                );
                columns += 4.0;
            }
        };
        let columns = |four: usize| Vec4::new(0.0, 1.0, 2.0, 3.0) + (4 * four) as i32 as f32;
        let rows = rows[0]..rows[1] + 1;
        if end - start < NARROW {
            for row in rows {
                run(&mut fours[row as usize * pitch + start..][..end + 1 - start], columns(start), row);
            }
            return;
        }
        let (least, most) = (Vec4::splat(self.columns[0] as f32), Vec4::splat(self.columns[1] as f32));
        let per_weight = per_x.recip();
        for row in rows {
            let crossings = (first.x - at_first(row) * per_weight).max(least).min(most);
            let left = Vec4::select(per_x.cmpgt(Vec4::ZERO), crossings, least).max_element();
            let right = Vec4::select(per_x.cmplt(Vec4::ZERO), crossings, most).min_element();
            let [start, end, ..] = integers(Vec4::new(left, right, 0.0, 0.0));
            let (start, end, at) = (start as usize / 4, end as usize / 4, row as usize * pitch);
            if let Some(fours) = fours.get_mut(at + start..at + end + 1) {
                run(fours, columns(start), row);
            }
        }
    }
}

/// By a mask of four bits: 1 in the lanes that it has, and 0 in the others.
pub(super) static LANES: [Vec4; 16] = {
    let (mut table, mut mask) = ([Vec4::ZERO; 16], 0);
    while mask < 16 {
        table[mask] =
            Vec4::new((mask & 1) as f32, (mask >> 1 & 1) as f32, (mask >> 2 & 1) as f32, (mask >> 3) as f32);
        mask += 1;
    }
    table
};

/// The first and last of `count` lines that each of four faces spans, and whether it spans any.
#[inline(always)]
fn lines([a, b, c]: Wide, count: usize) -> ([i32; 4], [i32; 4], BVec4A) {
    let beyond = Vec4::splat(count as i32 as f32);
    let first = floor(a.min(b).min(c).max(Vec4::ZERO).min(beyond) + 0.9999);
    let last = floor(a.max(b).max(c).max(Vec4::NEG_ONE).min(beyond - 1.0));
    (integers(first), integers(last), first.cmple(last))
}

impl Canvas {
    pub fn covered(&self) -> usize {
        self.shown.iter().filter(|&&face| face != SKY).count()
    }

    /// One for each point that shows anything, as a pixel of its own.
    pub fn fragments(&self) -> Vec<Fragment> {
        let (mut fragments, width) = (Vec::with_capacity(self.shown.len()), self.grid.size[0].max(1));
        for (points, row) in self.shown.chunks(width).zip(0..) {
            for (&shown, column) in points.iter().zip(0..).filter(|&(&shown, _)| shown != SKY) {
                let (at, pixel) =
                    (Vec2::new(column as f32, row as f32), (row * width as i32 + column) as u32);
                fragments.push(Fragment { shown, at, pixel, share: 1.0 });
            }
        }
        fragments
    }

    /// For a grid over most of the figure.
    pub fn of_all(figure: &Figure, paints: &[Paint], view: &View, grid: Grid) -> Self {
        let mut easel = Easel::new(figure, paints, view, grid);
        for (leaf, corners) in figure.poses[view.pose].tree.leaves().iter().enumerate() {
            easel.draw_four(leaf, corners);
        }
        easel.finish()
    }

    /// For a square grid over a little of the figure.
    pub fn of_window(figure: &Figure, paints: &[Paint], view: &View, grid: Grid) -> Self {
        let (mut easel, tree) = (Easel::new(figure, paints, view, grid), &figure.poses[view.pose].tree);
        let ([right, up, _], half) = (view.axes(), grid.step * grid.size[0] as f32 / 2.0);
        tree.in_beam(view.point(grid.first + half), [right, up], half + grid.step, &mut |leaf| {
            easel.draw_four(leaf, &tree.leaves()[leaf]);
        });
        easel.finish()
    }
}
