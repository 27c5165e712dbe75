//! What the renderer's impostor would show. `impostor.wgsl` has the same arithmetic.
//!
//! "Ball" space is model space, in radii from the centre of the bounding sphere.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::canvas::{Canvas, Grid, SKY, View};
use super::shade::{Spot, weights_at};
use crate::levels::figure::Figure;
use crate::levels::paint::Paint;
use crate::levels::topology::{chance, corners, mix};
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

/// One of the baked views.
struct Baked {
    view: View,
    /// By texel: where it is in the spots, and its height in radii.
    texels: Vec<(u32, f32)>,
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

impl Baked {
    fn new(figure: &Figure, paints: &[Paint], bake: Bake, cell: Vec2, spots: &mut Vec<Spot>) -> Self {
        let view =
            View::from(octahedral_direction(cell * 2.0 / (Impostor::VIEWS - 1) as f32 - 1.0), bake.centre, 0);
        let size = Impostor::VIEW_SIZE as usize;
        let grid = Grid::square(Vec2::ZERO, 2.0 * bake.radius / size as f32, size);
        let texel = |(&face, at): (&u32, Vec2)| {
            let Some(&corner_numbers) = figure.faces.get(face as usize) else { return (SKY, 0.0) };
            let points = corners(&figure.rest().positions, corner_numbers).map(|point| view.project(point));
            spots.push(Spot::on(figure, paints, &view, face, at, grid.step));
            (spots.len() as u32 - 1, mix(points, weights_at(points, at)[0]).z / bake.radius)
        };
        let texels =
            Canvas::of_all(figure, paints, &view, grid).shown.iter().zip(grid.points()).map(texel).collect();
        Self { view, texels }
    }

    fn texel(&self, at: Vec2) -> Option<(u32, f32)> {
        let size = Impostor::VIEW_SIZE as usize;
        let [column, row] = [at.x, at.y].map(|at| (((at * 0.5 + 0.5) * size as f32) as usize).min(size - 1));
        Some(self.texels[row * size + column]).filter(|texel| texel.0 != SKY && at.length_squared() < 1.0)
    }

    /// The spot that a ray meets.
    fn hit(&self, start: Vec3, direction: Vec3) -> Option<u32> {
        let (start, seen) = (self.view.turn * start, self.view.turn * direction);
        let (spot, height) = self.texel(start.xy())?;
        let shifted = start.xy() + seen.xy() / seen.z.max(0.25) * (height - start.z);
        Some(self.texel(shifted).map_or(spot, |nearer| nearer.0))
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

    /// Where the ray through a point of the card starts its search, unless it misses the model's box.
    fn start(&self, point: Vec3, direction: Vec3, view: &View) -> Option<Vec3> {
        if !self.snug {
            return Some(point);
        }
        let back = view.axes()[2];
        let in_plane = -point.dot(back) / direction.dot(back).max(0.25);
        let (middles, halves) = (-point / direction, (self.reach + 1e-4) / direction.abs());
        let (far, near) = ((middles - halves).max_element(), (middles + halves).min_element());
        let (middle, play) = (far.midpoint(near), (near - far) * 0.25);
        (far <= near).then(|| point + direction * in_plane.max(middle - play).min(middle + play))
    }

    /// The impostor from one side, as a canvas of spots.
    pub(super) fn seen(
        &self,
        figure: &Figure,
        paints: &[Paint],
        view: &View,
        grid: Grid,
    ) -> (Canvas, Vec<Spot>) {
        let (mut spots, [right, up, back], last) = (Vec::new(), view.axes(), (Impostor::VIEWS - 1) as f32);
        let towards_face = back.signum() * 0.002 / self.reach.max(Vec3::splat(0.001)) * f32::from(self.snug);
        let among_views = (octahedral_square(back + towards_face) * 0.5 + 0.5) * last;
        let cells = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE]
            .map(|step| (among_views.floor() + step).min(Vec2::splat(last)));
        let baked = cells.map(|cell| Baked::new(figure, paints, *self, cell, &mut spots));
        let odds = among_views.fract();
        let hit = |(at, i): (Vec2, u32)| {
            let point = (view.centre - self.centre + right * at.x + up * at.y).reject_from_normalized(back);
            let chosen = usize::from(chance(2 * i) < odds.x) + 2 * usize::from(chance(2 * i + 1) < odds.y);
            self.start(point / self.radius, back, &baked[chosen].view)
                .and_then(|start| baked[chosen].hit(start, back))
                .unwrap_or(SKY)
        };
        (Canvas { grid, shown: grid.points().zip(0..).map(hit).collect() }, spots)
    }
}
