//! Compares pictures too large to draw whole, through small windows.
//!
//! Single points of both are shaded first. Windows are then opened on them with odds in proportion to the difference
//! there, so a small fault is found though it is a small part of the picture.

use glam::{Vec2, Vec4};
use rayon::prelude::*;

use super::canvas::{Canvas, Grid};
use super::picture::{FOUR_SAMPLES, Film, MARGIN, Picture, Tally, UNSEEN, as_seen};
use super::shade::{Faces, Lighting};
use super::stage::Stage;
use super::verdict::Verdict;
use crate::levels::figure::Figure;
use crate::levels::topology::chance;

/// The points tried in each view.
const PROBES: f32 = 500.0;
/// The fewest and the most windows, and how many are opened for a mean difference that can just be seen.
const WINDOWS: [usize; 2] = [12, 48];
const WINDOWS_FOR_UNSEEN: f32 = 200.0;
/// A difference that is plain to see. One window counts against a level only as far as it is this wrong.
const PLAIN: f32 = 4.0 * UNSEEN;
/// The pixels judged along a window's side.
const WINDOW: usize = 8;

/// A figure at the points that are tried.
pub(super) struct Probed<'a> {
    figure: &'a Figure,
    canvases: Vec<Canvas>,
    /// What each point shows, by view, for each size of pixel that textures have been filtered for.
    shades: Vec<(f32, Vec<Vec<Vec4>>)>,
}

struct Probe {
    view: usize,
    /// On its canvas, row by row.
    point: usize,
    change: Vec4,
}

impl<'a> Probed<'a> {
    pub fn new(stage: &Stage, figure: &'a Figure) -> Self {
        let stride = ((stage.covered / stage.views.len() as f32 / PROBES).sqrt().round() as usize).max(1);
        Self { figure, canvases: stage.draw(figure, stride), shades: Vec::new() }
    }

    fn shade(&mut self, stage: &Stage, pixel: f32) -> &[Vec<Vec4>] {
        let is_textured = stage.paints.iter().any(|paint| paint.textured);
        if let Some(known) = self.shades.iter().position(|known| !is_textured || known.0 == pixel) {
            return &self.shades[known].1;
        }
        let shade = |(view, canvas): (usize, &Canvas)| {
            let (seed, view) = (view as u32, &stage.views[view]);
            let faces = Faces::new(self.figure, stage.paints, view, canvas, pixel);
            let mut shades = vec![Vec4::ZERO; canvas.shown.len()];
            Lighting::new(view, seed).expose(&faces, &canvas.fragments(), &mut shades);
            shades.iter_mut().for_each(|shade| *shade = as_seen(*shade));
            shades
        };
        self.shades.push((pixel, self.canvases.par_iter().enumerate().map(shade).collect()));
        &self.shades[self.shades.len() - 1].1
    }

    /// `self` is the full figure, and `pixel` is in model units.
    pub fn compare(&mut self, level: &mut Probed, stage: &Stage, pixel: f32) -> Verdict {
        let grids: Vec<Grid> = self.canvases.iter().map(|canvas| canvas.grid).collect();
        let (figures, mut probes) = ([self.figure, level.figure], Vec::new());
        for (view, (full, simple)) in
            self.shade(stage, pixel).iter().zip(level.shade(stage, pixel)).enumerate()
        {
            let shown =
                full.iter().zip(simple).enumerate().filter(|(_, (full, simple))| full.w + simple.w > 0.0);
            probes.extend(shown.map(|(i, (full, simple))| Probe { view, point: i, change: simple - full }));
        }
        let difference = |probe: &Probe| probe.change.abs().max_element();
        let (total, count) = (probes.iter().map(difference).sum::<f32>(), probes.len().max(1) as f32);
        let shift = probes.iter().map(|probe| probe.change).sum::<Vec4>() / count;
        let mut verdict = Verdict { shift, ..Verdict::default() };
        if probes.iter().all(|probe| difference(probe) < UNSEEN) {
            return verdict;
        }
        let windows = ((total / count / UNSEEN * WINDOWS_FOR_UNSEEN) as usize).clamp(WINDOWS[0], WINDOWS[1]);
        // Each size starts the count somewhere else, and so looks at other places.
        let (mut chosen, mut owed) = (Vec::new(), chance(pixel.to_bits()));
        for probe in &probes {
            owed += difference(probe) / total * windows as f32;
            if owed >= 1.0 {
                chosen.push((probe, owed.floor()));
                owed = owed.fract();
            }
        }
        let tallies: Vec<Tally> = chosen
            .par_iter()
            .map(|(probe, _)| window(stage, figures, probe.view, grids[probe.view].nth(probe.point), pixel))
            .collect();
        for (tally, (_, weight)) in tallies.iter().zip(chosen) {
            verdict.wrong +=
                tally.wrong / tally.difference.max(UNSEEN) * weight / windows as f32 * total / count;
            verdict.worst_window = verdict
                .worst_window
                .max(tally.wrong.min(tally.difference / PLAIN) / (WINDOW * WINDOW) as f32);
            verdict.grain += tally.grain;
        }
        verdict
    }
}

fn window(stage: &Stage, figures: [&Figure; 2], seen_in: usize, centre: Vec2, pixel: f32) -> Tally {
    let (view, side) = (&stage.views[seen_in], WINDOW + 2 * MARGIN);
    let (grid, lighting) = (Grid::square(centre, pixel / 2.0, 2 * side), Lighting::new(view, seen_in as u32));
    let film = Film { pixel: 2.0, start: Vec2::ZERO, size: [side; 2], samples: FOUR_SAMPLES };
    let [full, simple] = figures.map(|figure| {
        let canvas = Canvas::of_window(figure, stage.paints, view, grid);
        Picture::develop(&canvas, film, &Faces::new(figure, stage.paints, view, &canvas, pixel), &lighting)
    });
    full.compare(&simple)
}
