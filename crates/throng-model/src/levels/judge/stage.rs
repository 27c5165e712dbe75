//! The views from which a model and its levels are seen.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::canvas::{Canvas, Grid, View};
use crate::extent::enclose;
use crate::levels::figure::Figure;
use crate::levels::paint::Paint;
use crate::{Bounds, Sphere};

/// The points across the model's diameter on each view's canvas.
pub(super) const CANVAS: f32 = 192.0;

pub(super) struct Stage<'a> {
    pub full: &'a Figure,
    pub paints: &'a [Paint],
    /// Of a sphere round the figure at rest.
    pub diameter: f32,
    pub views: Vec<View>,
    /// The full figure in each view.
    pub canvases: Vec<Canvas>,
    /// The points that it covers in all of them.
    pub covered: f32,
}

impl<'a> Stage<'a> {
    pub fn new(full: &'a Figure, paints: &'a [Paint], count: usize) -> Self {
        let (_, Sphere { centre, radius }) =
            enclose(|point| full.rest().positions.iter().copied().for_each(point));
        let diameter = 2.0 * radius;
        let view = |index: usize| {
            // Most models stand on something, so they are not seen from straight below.
            let y = 1.0 - 1.85 * (index as f32 + 0.5) / count as f32;
            let (x, z) = (index as f32 * 2.399_963 + 0.4).sin_cos();
            let (ring, trials) = ((1.0 - y * y).sqrt(), full.poses.len() - 1);
            let is_posed = trials > 0 && index % 2 == 1;
            let pose = if is_posed { 1 + index / 2 * trials.div_ceil(count / 2) % trials } else { 0 };
            View::from(Vec3::new(x * ring, y, z * ring), centre, pose)
        };
        let views: Vec<View> = (0..count).map(view).collect();
        let canvas = |view: &View| {
            let seen = Bounds::of(full.poses[view.pose].positions.iter().map(|&point| view.project(point)));
            let (step, reach) = (diameter / CANVAS, seen.size().truncate() / diameter * CANVAS);
            // There is room for a level that is a little too large. A pose that flies apart is seen in part.
            let size = [reach.x, reach.y].map(|reach| (reach.min(3.0 * CANVAS) * 1.06) as usize + 12);
            let first = seen.centre().truncate() - Vec2::new(size[0] as f32, size[1] as f32) * step / 2.0;
            Canvas::of_all(full, paints, view, Grid { first, step, size })
        };
        let canvases: Vec<Canvas> = views.par_iter().map(canvas).collect();
        let covered = canvases.iter().map(Canvas::covered).sum::<usize>() as f32;
        Self { full, paints, diameter, views, canvases, covered }
    }

    /// A figure in each view, at every `stride`th point of the full one's canvas.
    pub fn draw(&self, figure: &Figure, stride: usize) -> Vec<Canvas> {
        (0..self.views.len()).into_par_iter().map(|view| self.draw_one(figure, view, stride)).collect()
    }

    pub fn draw_one(&self, figure: &Figure, view: usize, stride: usize) -> Canvas {
        Canvas::of_all(figure, self.paints, &self.views[view], self.canvases[view].grid.thinned(stride))
    }
}
