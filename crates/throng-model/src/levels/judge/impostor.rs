//! What the renderer's impostor would show. `impostor.wgsl` has the same arithmetic.
//!
//! "Ball" space is model space, in radii from the centre of the bounding sphere.

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use super::canvas::{Canvas, Grid, SKY, View};
use super::shade::{Faces, Spot, Surface};
use crate::levels::figure::Figure;
use crate::levels::nearest::{Wide, transposed, widen};
use crate::levels::paint::Paint;
use crate::levels::scan::{floor, integers};
use crate::levels::topology::chance;
use crate::{Impostor, Model};

/// The ball and box that an impostor is baked in.
#[derive(Clone, Copy)]
pub(in crate::levels) struct Bake {
    centre: Vec3,
    pub radius: f32,
    /// Half the box, in radii.
    reach: Vec3,
    snug: bool,
}

const SIDE: usize = Impostor::VIEW_SIZE as usize;

/// The four baked views nearest to the eye.
struct Baked {
    /// View by view and row by row: where a texel is in the spots, and its height in radii.
    texels: Vec<(u32, f32)>,
    spots: Vec<Spot>,
}

/// How the eye's rays cross one baked view, in its axes and in radii.
struct Rays {
    /// Where the ray of the canvas's first point leaves the card, then how far it has to go to the view's plane.
    first: Vec4,
    per_column: Vec4,
    per_row: Vec4,
    /// Their direction, then how far they go for each radius of height.
    direction: Vec4,
}

fn octahedral_direction(square: Vec2) -> Vec3 {
    let y = 1.0 - square.abs().element_sum();
    let xz = square - square.signum() * (-y).max(0.0);
    Vec3::new(xz.x, y, xz.y).normalize()
}

fn octahedral_square(direction: Vec3) -> Vec2 {
    let d = direction / direction.abs().element_sum();
    if d.y < 0.0 { (1.0 - d.zx().abs()) * d.xz().signum() } else { d.xz() }
}

/// Four vectors, lane by lane.
#[inline(always)]
fn across(vector: impl Fn(usize) -> Vec4) -> [Vec4; 4] {
    transposed([vector(0), vector(1), vector(2), vector(3)])
}

impl Baked {
    fn add(&mut self, figure: &Figure, paints: &[Paint], view: &View, radius: f32) {
        let grid = Grid::square(Vec2::ZERO, 2.0 * radius / SIDE as f32, SIDE);
        let canvas = Canvas::of_all(figure, paints, view, grid);
        let (fragments, first) = (canvas.fragments(), self.texels.len());
        self.texels.resize(first + SIDE * SIDE, (SKY, 0.0));
        for (fragment, spot) in fragments.iter().zip(self.spots.len() as u32..) {
            let facet = &canvas.facets[fragment.shown as usize];
            let height = facet.normal.at(fragment.at - facet.first).w * (2.0 / SIDE as f32);
            self.texels[first + fragment.pixel as usize] = (spot, height);
        }
        Faces::new(figure, paints, view, &canvas, grid.step)
            .find(&fragments, |_, spots| self.spots.extend_from_slice(spots));
    }

    /// The spots and heights at four points, each of its own view.
    #[inline(always)]
    fn texels(&self, views: [usize; 4], x: Vec4, y: Vec4) -> ([u32; 4], Vec4) {
        let line = |at: Vec4| {
            floor(((at * 0.5 + 0.5) * SIDE as f32).max(Vec4::ZERO).min(Vec4::splat(SIDE as f32 - 1.0)))
        };
        let places = integers(line(y) * SIDE as f32 + line(x));
        let outside: [u32; 4] = (!(x * x + y * y).cmplt(Vec4::ONE)).into();
        let texels: [_; 4] =
            std::array::from_fn(|k| self.texels[views[k] * SIDE * SIDE + places[k] as usize % (SIDE * SIDE)]);
        (std::array::from_fn(|k| texels[k].0 | outside[k]), texels.map(|texel| texel.1).into())
    }

    /// The spots that four rays meet. `direction` is as in [`Rays`].
    #[inline(always)]
    fn hits(&self, views: [usize; 4], [x, y, z]: Wide, direction: [Vec4; 4]) -> [u32; 4] {
        let (spots, heights) = self.texels(views, x, y);
        if spots == [SKY; 4] {
            return spots;
        }
        let further = (heights - z) * direction[3];
        let (nearer, _) = self.texels(views, x + direction[0] * further, y + direction[1] * further);
        std::array::from_fn(|k| if (spots[k] == SKY) | (nearer[k] == SKY) { spots[k] } else { nearer[k] })
    }
}

impl Bake {
    pub fn of(model: &Model) -> Self {
        let (bounds, sphere) = model.rest_envelope();
        let reach = bounds.size() / (2.0 * sphere.radius);
        Self {
            centre: sphere.centre,
            radius: sphere.radius,
            reach,
            snug: Impostor::is_snug(reach, model.materials()),
        }
    }

    /// How far along the rays through four points of the card their searches may start, from least to most. The
    /// least is greater for a ray that misses the model's box.
    #[inline(always)]
    fn starts(&self, points: Wide, per_direction: Vec3) -> [Vec4; 2] {
        if !self.snug {
            return [Vec4::ZERO; 2];
        }
        let (mut far, mut near) = (Vec4::NEG_INFINITY, Vec4::INFINITY);
        for (axis, point) in points.into_iter().enumerate() {
            let (middle, half) =
                (point * -per_direction[axis], (self.reach[axis] + 1e-4) * per_direction[axis].abs());
            (far, near) = ((middle - half).max(far), (middle + half).min(near));
        }
        let play = (near - far) * 0.25;
        [far + play, near - play]
    }

    /// The impostor from one side, as a canvas of spots.
    pub(super) fn seen(
        &self,
        figure: &Figure,
        paints: &[Paint],
        view: &View,
        grid: Grid,
    ) -> (Canvas, Vec<Spot>) {
        let ([right, up, back], last) = (view.axes(), (Impostor::VIEWS - 1) as f32);
        let towards_face = back.signum() * 0.002 / self.reach.max(Vec3::splat(0.001)) * f32::from(self.snug);
        let among_views = (octahedral_square(back + towards_face) * 0.5 + 0.5) * last;
        let cells = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE]
            .map(|step| (among_views.floor() + step).min(Vec2::splat(last)));
        let corner = view.centre - self.centre + right * grid.first.x + up * grid.first.y;
        let [first, per_column, per_row] =
            [corner.reject_from_normalized(back), right * grid.step, up * grid.step]
                .map(|length| length / self.radius);
        let mut baked =
            Baked { texels: Vec::with_capacity(4 * SIDE * SIDE), spots: Vec::with_capacity(3 * SIDE * SIDE) };
        let rays = cells.map(|cell| {
            let view = View::from(octahedral_direction(cell * 2.0 / last - 1.0), self.centre, 0);
            baked.add(figure, paints, &view, self.radius);
            let direction = view.turn * back;
            let per_height = direction.z.max(0.25).recip();
            let turned = |vector: Vec3| (view.turn * vector).extend(-(view.turn * vector).z * per_height);
            Rays {
                first: turned(first),
                per_column: turned(per_column),
                per_row: turned(per_row),
                direction: direction.extend(per_height),
            }
        });

        let (odds, [width, height], per_direction) = (among_views.fract(), grid.size, back.recip());
        let mut shown = vec![SKY; width * height + 3];
        let mut chosen = vec![0_u32; width.next_multiple_of(4)];
        for row in 0..height {
            for (view, i) in chosen.iter_mut().zip((row * width) as u32..) {
                *view = u32::from(chance(2 * i) < odds.x) + 2 * u32::from(chance(2 * i + 1) < odds.y);
            }
            let (on_card, in_views) = (
                widen(|_| first + per_row * row as f32),
                rays.each_ref().map(|rays| rays.first + rays.per_row * row as f32),
            );
            let mut columns = Vec4::new(-4.0, -3.0, -2.0, -1.0);
            for (four, views) in chosen.as_chunks::<4>().0.iter().enumerate() {
                columns += 4.0;
                let points = std::array::from_fn(|axis| on_card[axis] + columns * per_column[axis]);
                let ([least, most], views) =
                    (self.starts(points, per_direction), views.map(|view| view as usize % 4));
                if !least.cmple(most).any() {
                    continue;
                }
                let [x, y, z, to_plane] =
                    across(|k| in_views[views[k]] + rays[views[k]].per_column * columns[k]);
                let (direction, along) =
                    (across(|k| rays[views[k]].direction), to_plane.max(least).min(most));
                let start = [x + direction[0] * along, y + direction[1] * along, z + direction[2] * along];
                let (hits, missed): (_, [u32; 4]) =
                    (baked.hits(views, start, direction), (!least.cmple(most)).into());
                let hits: [u32; 4] = std::array::from_fn(|k| hits[k] | missed[k]);
                shown[row * width + 4 * four..][..4].copy_from_slice(&hits);
            }
            // The last four may have run on into the next row.
            shown[(row + 1) * width..][..3].fill(SKY);
        }
        shown.truncate(width * height);
        (Canvas { grid, shown, facets: Vec::new(), colours: Vec::new() }, baked.spots)
    }
}
