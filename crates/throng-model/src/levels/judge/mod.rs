//! Finds the size at which a level can first be seen, by drawing it beside the full model.
//!
//! Pictures are lit, textured and anti-aliased as the renderer's are. A pixel is wrong if the other picture has no
//! shade like it within a pixel, so whatever has moved by less than that costs nothing. Comparing points of the two
//! surfaces would be cheaper, but cannot tell what is hidden, or what a pixel averages away.

mod canvas;
mod impostor;
mod picture;
mod shade;
mod stage;
mod verdict;
mod windows;

use std::f32::consts::SQRT_2;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{Vec2, Vec4};
use rayon::prelude::*;

use self::canvas::{Canvas, View};
pub(super) use self::impostor::Bake;
pub(super) use self::picture::UNSEEN;
use self::picture::{EIGHT_SAMPLES, FOUR_SAMPLES, Film, MARGIN, Picture, Tally};
use self::shade::{Faces, Lighting, Spot};
use self::stage::{CANVAS, Stage};
pub(super) use self::verdict::{MOST_WRONG, Verdict};
use self::windows::Probed;
use super::figure::Figure;
use super::paint::Paint;
use super::topology::chance;
use crate::Impostor;

/// Pictures up to this many pixels across are drawn whole.
const WHOLE: f32 = 64.0;
/// Textures are filtered for no smaller a picture than this. Beyond it they show their other charts bleeding in, and a
/// level that does not is none the worse.
const SMALLEST_TEXTURED: f32 = 11.0;
/// Small pictures are drawn again, shifted and in other light, until they have about this many pixels.
const FEWEST_PIXELS: f32 = 3000.0;
const MOST_ROUNDS: usize = 4;
/// The wrong pixels that each whole picture is forgiven. Among a few dozen, where samples fall decides this many.
const BY_CHANCE: f32 = 0.15;

/// The diameters, in pixels, at which levels are tried.
fn sizes() -> impl Iterator<Item = f32> {
    let half_octaves = (2..9).flat_map(|power| [1.0, SQRT_2].map(|step| step * (1 << power) as f32));
    half_octaves.chain((9..15).map(|power| (1 << power) as f32))
}

/// One picture of those at a size.
#[derive(Clone, Copy)]
struct Shot {
    view: usize,
    /// Whether it is lit as the first picture of its view is, at every size.
    is_first: bool,
    lighting: Lighting,
    film: Film,
}

pub(super) struct Judge<'a> {
    stage: Stage<'a>,
    greatest_error: f32,
    /// The full figure's pictures, by size.
    pictures: Vec<(f32, Vec<(Shot, Picture)>)>,
    probed: Probed<'a>,
}

/// What is judged. It keeps what was drawn for one size, for the next.
pub(super) struct Subject<'a>(Shows<'a>);

enum Shows<'a> {
    Faces {
        figure: &'a Figure,
        /// By view. A level that is plainly wrong is never drawn from most of them.
        canvases: Vec<OnceLock<Canvas>>,
        probed: Option<Probed<'a>>,
    },
    /// An impostor's texels in each view, and how they look in its first lighting.
    Spots(Vec<(Canvas, Vec<Spot>, Vec<Vec4>)>),
}

impl<'a> From<&'a Figure> for Subject<'a> {
    fn from(figure: &'a Figure) -> Self {
        Self(Shows::Faces { figure, canvases: Vec::new(), probed: None })
    }
}

impl<'a> Judge<'a> {
    /// A solid may have a fault on one side only.
    pub const SOLID_VIEWS: usize = 12;
    /// A plant is much the same all round, and slow to draw.
    pub const PLANT_VIEWS: usize = 5;

    /// `greatest_error` is given to a level that can be seen at any size.
    pub fn new(full: &'a Figure, paints: &'a [Paint], views: usize, greatest_error: f32) -> Self {
        let stage = Stage::new(full, paints, views);
        Self { probed: Probed::new(&stage, full), stage, greatest_error, pictures: Vec::new() }
    }

    pub fn diameter(&self) -> f32 {
        self.stage.diameter
    }

    pub fn greatest_error(&self) -> f32 {
        self.greatest_error
    }

    /// No picture is large enough to tell a smaller error from this.
    pub fn least_error(&self) -> f32 {
        self.diameter() / sizes().fold(0.0, f32::max) * 1.001
    }

    /// How much more of the views a level covers than the full figure, as a share.
    pub fn coverage_change(&self, level: &Figure) -> f32 {
        const STRIDE: usize = 4;
        let covered: usize = self.stage.draw(level, STRIDE).iter().map(Canvas::covered).sum();
        (covered * STRIDE * STRIDE) as f32 / self.stage.covered.max(1.0) - 1.0
    }

    /// The impostor of the full figure, and the size of its texels in model units.
    pub fn impostor(&self, bake: Bake) -> (Subject<'static>, f32) {
        let Stage { full, paints, views, canvases, diameter, .. } = &self.stage;
        let seen = |(index, (view, canvas)): (usize, (&View, &Canvas))| {
            let (canvas, spots) = bake.seen(full, paints, view, canvas.grid);
            let lights = Lighting::new(view, index as u32).light_all(&spots);
            (canvas, spots, lights)
        };
        let texel = diameter.max(2.0 * bake.radius) / Impostor::VIEW_SIZE as f32;
        (Subject(Shows::Spots(views.par_iter().zip(canvases).enumerate().map(seen).collect())), texel)
    }

    /// The least error that can be claimed for a subject which strays by `distance`. A coarser level has the error
    /// `served`, so smaller pictures need not be tried.
    pub fn error(&mut self, mut subject: Subject, distance: f32, served: f32) -> f32 {
        let (diameter, mut error, mut passed) = (self.diameter(), served, None);
        for size in sizes().filter(|size| diameter / size < served * 0.999) {
            if error <= distance * 1.001 {
                return distance;
            }
            // With no size passed, it does not matter by how much this one fails.
            let excess = self.look(&mut subject, size, passed.is_none()).excess();
            if excess > 1.0 {
                // Faults grow faster than in proportion, so a straight line between two sizes errs on the safe side.
                let share = passed.map_or(0.0, |before: f32| (1.0 - before) / (excess - before));
                return (error * (diameter / size / error).powf(share)).max(distance);
            }
            (error, passed) = (diameter / size, Some(excess));
        }
        distance.max(error)
    }

    /// `size` is the model's diameter in pixels.
    pub fn verdict(&mut self, subject: &mut Subject, size: f32) -> Verdict {
        self.look(subject, size, false)
    }

    /// If it `may_stop`, a verdict that fails is left unfinished, and says nothing else.
    fn look(&mut self, subject: &mut Subject, size: f32, may_stop: bool) -> Verdict {
        let stage = &self.stage;
        if let (Shows::Faces { figure, probed, .. }, true) = (&mut subject.0, size > WHOLE) {
            let level = probed.get_or_insert_with(|| Probed::new(stage, figure));
            return self.probed.compare(level, stage, stage.diameter / size);
        }
        let of_faces = |figure: &Figure, canvas: &Canvas, Shot { view, lighting, film, .. }: Shot| {
            let pixel = stage.diameter / size.max(SMALLEST_TEXTURED);
            let faces = Faces::new(figure, stage.paints, &stage.views[view], canvas, pixel);
            Picture::develop(canvas, film, &faces, &lighting)
        };
        let known = self.pictures.iter().position(|known| known.0 == size).unwrap_or_else(|| {
            let picture = |shot: Shot| (shot, of_faces(stage.full, &stage.canvases[shot.view], shot));
            self.pictures.push((size, shots(stage, size).into_par_iter().map(picture).collect()));
            self.pictures.len() - 1
        });
        let pictures = &self.pictures[known].1;
        let by_chance = BY_CHANCE * pictures.len() as f32;
        let covered = || pictures.iter().map(|(_, full)| full.covered()).sum::<f32>().max(1.0);
        // The margin is for rounding, so that stopping never changes a verdict, whichever pictures come first.
        let most_wrong = if may_stop { by_chance + 1.01 * MOST_WRONG * covered() } else { f32::INFINITY };
        if let Shows::Faces { canvases, .. } = &mut subject.0 {
            canvases.resize_with(stage.views.len(), OnceLock::new);
        }
        let wrong = AtomicU32::new(0);
        let compare = |&(shot, ref full): &(Shot, Picture)| {
            if wrong.load(Relaxed) as f32 > most_wrong {
                return None;
            }
            let tally = full.compare(&match &subject.0 {
                Shows::Faces { figure, canvases, .. } => {
                    let canvas = canvases[shot.view].get_or_init(|| stage.draw_one(figure, shot.view, 1));
                    of_faces(figure, canvas, shot)
                }
                Shows::Spots(seen) => match &seen[shot.view] {
                    (canvas, _, lights) if shot.is_first => Picture::of_lights(canvas, shot.film, lights),
                    (canvas, spots, _) => Picture::develop(canvas, shot.film, spots, &shot.lighting),
                },
            });
            wrong.fetch_add(tally.wrong as u32, Relaxed);
            Some(tally)
        };
        let Some(tallies): Option<Vec<Tally>> = pictures.par_iter().map(compare).collect() else {
            return Verdict { wrong: 1.0, ..Verdict::default() };
        };
        let mut tally = Tally::default();
        tallies.into_iter().for_each(|one| tally += one);
        let covered = tally.covered.max(1.0);
        Verdict {
            wrong: (tally.wrong - by_chance).max(0.0) / covered,
            worst_window: 0.0,
            shift: tally.shift / covered,
            grain: tally.grain,
        }
    }
}

fn shots(stage: &Stage, size: f32) -> Vec<Shot> {
    let (pixel, views) = (CANVAS / size, stage.views.len());
    let rounds = ((FEWEST_PIXELS * pixel * pixel / stage.covered) as usize).clamp(1, MOST_ROUNDS);
    let shot = |index: usize| {
        let (view, seed) = (index % views, index as u32);
        let phase = Vec2::new(chance(2 * seed), chance(2 * seed + 1));
        let film = Film {
            pixel,
            start: -(phase + MARGIN as f32) * pixel,
            size: stage.canvases[view]
                .grid
                .size
                .map(|points| (points as f32 / pixel) as usize + 2 * MARGIN + 2),
            samples: if size < 30.0 { EIGHT_SAMPLES } else { FOUR_SAMPLES },
        };
        Shot { view, is_first: index < views, lighting: Lighting::new(&stage.views[view], seed), film }
    };
    (0..rounds * views).map(shot).collect()
}
