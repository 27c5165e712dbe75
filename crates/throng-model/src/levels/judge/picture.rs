//! Anti-aliased pictures, and what a viewer could tell between two of them.

use std::ops::AddAssign;

use glam::{Vec2, Vec4};

use super::canvas::{Canvas, SKY};

/// A difference of shade smaller than this, with white 1 from black, goes unseen.
pub(super) const UNSEEN: f32 = 10.0 / 255.0;
/// The pixels at a picture's edge that are there only to be their neighbours' neighbours.
pub(super) const MARGIN: usize = 2;
/// Linear grey behind the model.
const BACKDROP: f32 = 0.25;
/// The backdrop could be any colour, so a change of coverage counts as this much contrast whatever the model's is.
const OUTLINE_CONTRAST: f32 = 0.4;

/// Places in a pixel, no two in a row or column.
pub(super) const FOUR_SAMPLES: &[[f32; 2]] =
    &[[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];
pub(super) const EIGHT_SAMPLES: &[[f32; 2]] = &[
    [0.5625, 0.3125],
    [0.4375, 0.6875],
    [0.8125, 0.5625],
    [0.3125, 0.1875],
    [0.1875, 0.8125],
    [0.0625, 0.4375],
    [0.6875, 0.9375],
    [0.9375, 0.0625],
];

/// From light and coverage to numbers whose differences are equally visible.
#[inline]
pub(super) fn as_seen(light: Vec4) -> Vec4 {
    (light + BACKDROP * (1.0 - light.w)).sqrt().with_w(light.w * OUTLINE_CONTRAST)
}

/// How pixels lie on a canvas, in its steps.
#[derive(Clone, Copy)]
pub(super) struct Film {
    pub pixel: f32,
    /// Where the first pixel starts.
    pub start: Vec2,
    pub size: [usize; 2],
    pub samples: &'static [[f32; 2]],
}

pub(super) struct Picture {
    size: [usize; 2],
    pixels: Vec<Vec4>,
    /// Each is the mean of nine, which is about what the eye resolves.
    blurred: Vec<Vec4>,
}

/// How a level's pictures differ from the full model's.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// Pixels that the full model touches.
    pub covered: f32,
    /// Pixels whose shade the other picture has nowhere within a pixel.
    pub wrong: f32,
    /// The sum of the pixels' differences, each in its worst channel.
    pub difference: f32,
    /// The sum of their signed differences.
    pub shift: Vec4,
    /// The sums of how far pixels stand out from their neighbours: the full model's, then the level's.
    pub grain: Vec2,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.covered += other.covered;
        self.wrong += other.wrong;
        self.difference += other.difference;
        self.shift += other.shift;
        self.grain += other.grain;
    }
}

impl Picture {
    /// `shade` lights what the canvas shows at a point of the view's plane. It is asked once for each face in a pixel.
    pub fn develop(canvas: &Canvas, film: Film, shade: impl Fn(u32, Vec2) -> Vec4) -> Self {
        let (grid, count, [width, height]) = (canvas.grid, film.samples.len(), film.size);
        // By pixel and sample. One that is off the canvas is past its end.
        let [columns, rows] = [0, 1].map(|axis| -> Vec<usize> {
            let places =
                (0..film.size[axis]).flat_map(|i| film.samples.iter().map(move |at| i as f32 + at[axis]));
            let index = |at: f32| {
                if at >= 0.0 && at < grid.size[axis] as f32 { at as usize } else { canvas.shown.len() }
            };
            places.map(|at| index(film.start[axis] + at * film.pixel)).collect()
        });
        let mut pixels = Vec::with_capacity(width * height);
        for rows in rows.chunks(count) {
            pixels.extend(columns.chunks(count).map(|columns| {
                let mut shown = [SKY; 8];
                for (face, (column, row)) in shown.iter_mut().zip(columns.iter().zip(rows)) {
                    *face = canvas.shown.get(row * grid.size[0] + column).copied().unwrap_or(SKY);
                }
                if shown == [SKY; 8] {
                    return as_seen(Vec4::ZERO);
                }
                let mut light = Vec4::ZERO;
                for first in 0..count {
                    let (face, mut place, mut samples) = (shown[first], Vec2::ZERO, 0.0);
                    if face == SKY {
                        continue;
                    }
                    for other in first..count {
                        if shown[other] == face {
                            (place, samples) =
                                (place + grid.point(columns[other], rows[other]), samples + 1.0);
                            shown[other] = SKY;
                        }
                    }
                    light += shade(face, place / samples) * samples;
                }
                as_seen(light / count as f32)
            }));
        }
        let sums = |values: &[Vec4], step: usize| -> Vec<Vec4> {
            let inner = values.iter().zip(&values[step..]).zip(&values[2 * step..]);
            let inner = inner.map(|((a, b), c)| (a + b + c) / 3.0);
            values[..step]
                .iter()
                .copied()
                .chain(inner)
                .chain(values[values.len() - step..].iter().copied())
                .collect()
        };
        Self { size: film.size, blurred: sums(&sums(&pixels, 1), width), pixels }
    }

    fn has_nothing_like(&self, shade: Vec4, at: usize) -> bool {
        let near = [at - self.size[0], at, at + self.size[0]]
            .into_iter()
            .flat_map(|at| &self.blurred[at - 1..=at + 1]);
        let (least, most) =
            near.fold((Vec4::MAX, Vec4::MIN), |(least, most), &v| (least.min(v), most.max(v)));
        (least - shade).max(shade - most).max_element() > UNSEEN
    }

    pub fn compare(&self, level: &Self) -> Tally {
        let (mut tally, [width, height]) = (Tally::default(), self.size);
        for row in MARGIN..height - MARGIN {
            for at in row * width + MARGIN..(row + 1) * width - MARGIN {
                let (full, simple) = (self.blurred[at], level.blurred[at]);
                if full.w + simple.w == 0.0 {
                    continue;
                }
                let change = level.pixels[at] - self.pixels[at];
                let wrong = (simple - full).abs().max_element() > UNSEEN
                    && (self.has_nothing_like(simple, at) || level.has_nothing_like(full, at));
                let grain = [self.pixels[at] - full, level.pixels[at] - simple]
                    .map(|detail| detail.abs().max_element());
                tally += Tally {
                    covered: self.pixels[at].w / OUTLINE_CONTRAST,
                    wrong: f32::from(wrong),
                    difference: change.abs().max_element(),
                    shift: change,
                    grain: grain.into(),
                };
            }
        }
        tally
    }
}
