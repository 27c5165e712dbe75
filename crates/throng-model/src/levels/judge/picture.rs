//! Anti-aliased pictures, and what a viewer could tell between two of them.

use std::array::from_fn;
use std::ops::AddAssign;

use glam::{BVec4A, Vec2, Vec4, Vec4Swizzles};

use super::canvas::{Canvas, Fragment, LANES, SKY};
use super::shade::{Lighting, Surface};
use crate::levels::scan::{floor, integers};

/// A difference of shade smaller than this, with white 1 from black, goes unseen.
pub(in crate::levels) const UNSEEN: f32 = 10.0 / 255.0;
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
    let shade = (light + BACKDROP * (1.0 - light.wwww())).sqrt();
    Vec4::select(BVec4A::new(true, true, true, false), shade, light * OUTLINE_CONTRAST)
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

/// Where one column or row of pixels has its samples, in fours.
struct Line<const FOURS: usize> {
    /// Counts towards a place in the canvas's list. A sample that is off the canvas is past its end.
    offsets: [[usize; 4]; FOURS],
    /// Columns or rows of the canvas.
    places: [Vec4; FOURS],
}

impl<const FOURS: usize> Line<FOURS> {
    /// At the samples of the pixel where two lines cross.
    #[inline(always)]
    fn shown(&self, other: &Self, canvas: &Canvas) -> [[u32; 4]; FOURS] {
        let mut shown = [[SKY; 4]; FOURS];
        for (k, shown) in shown.as_flattened_mut().iter_mut().enumerate() {
            *shown =
                *canvas.shown.get(self.offsets[k / 4][k % 4] + other.offsets[k / 4][k % 4]).unwrap_or(&SKY);
        }
        shown
    }
}

impl Film {
    /// The columns or rows that have a sample on the canvas, each with its number.
    fn lines<const FOURS: usize>(&self, canvas: &Canvas, axis: usize) -> Vec<(usize, Line<FOURS>)> {
        let (points, stride) = (canvas.grid.size[axis] as f32, [1, canvas.grid.size[0]][axis]);
        let within: [Vec4; FOURS] =
            from_fn(|four| Vec4::from_array(from_fn(|k| self.samples[4 * four + k][axis])));
        let mut lines = Vec::with_capacity(self.size[axis]);
        for pixel in 0..self.size[axis] {
            let (mut line, mut any) = (Line { offsets: [[0; 4]; FOURS], places: within }, 0);
            for (offsets, places) in line.offsets.iter_mut().zip(&mut line.places) {
                *places = floor((*places + pixel as i32 as f32) * self.pixel + self.start[axis]);
                let on = (places.cmpge(Vec4::ZERO) & places.cmplt(Vec4::splat(points))).bitmask();
                for (k, (offset, place)) in offsets.iter_mut().zip(integers(*places)).enumerate() {
                    *offset = if on >> k & 1 == 1 { place as usize * stride } else { canvas.shown.len() };
                }
                any |= on;
            }
            if any != 0 {
                lines.push((pixel, line));
            }
        }
        lines
    }

    /// Averages the lights of the spots at each pixel's samples.
    fn gather<const FOURS: usize>(&self, canvas: &Canvas, lights: &[Vec4], pixels: &mut [Vec4]) {
        let columns = self.lines::<FOURS>(canvas, 0);
        for (y, row) in self.lines::<FOURS>(canvas, 1) {
            for (x, column) in &columns {
                let mut sum = Vec4::ZERO;
                for &spot in row.shown(column, canvas).as_flattened() {
                    sum += lights.get(spot as usize).unwrap_or(&Vec4::ZERO);
                }
                pixels[y * self.size[0] + x] = sum / (4 * FOURS) as f32;
            }
        }
    }

    /// Gives `expose` one fragment for each face in each pixel, at the middle of its samples, a few rows at a time.
    fn sample<const FOURS: usize>(&self, canvas: &Canvas, mut expose: impl FnMut(&[Fragment])) {
        const ENOUGH: usize = 1024;
        let (columns, rows) = (self.lines::<FOURS>(canvas, 0), self.lines::<FOURS>(canvas, 1));
        // What is shown, its column, and a bit for each of its samples.
        let mut found = vec![(SKY, 0_u16, 0_u16); 4 * FOURS * columns.len()];
        let mut fragments = Vec::with_capacity(ENOUGH + found.len());
        for (y, row) in &rows {
            let mut count = 0;
            for ((_, column), index) in columns.iter().zip(0..) {
                let shown = row.shown(column, canvas);
                if shown.as_flattened().iter().fold(SKY, |all, one| all & one) == SKY {
                    continue;
                }
                // Faces change too often for branches to be predicted, so all are written, and the new ones counted.
                let mut numbers = [Vec4::ZERO; FOURS];
                for (numbers, &[a, b, c, d]) in numbers.iter_mut().zip(&shown) {
                    // With this bit set they are ordinary floats, which glam compares four at a time.
                    *numbers = bytemuck::cast([a | 1 << 30, b | 1 << 30, c | 1 << 30, d | 1 << 30]);
                }
                for (k, &face) in shown.as_flattened().iter().enumerate() {
                    let own = Vec4::splat(numbers[k / 4][k % 4]);
                    let same = (0..FOURS)
                        .fold(0, |same, four| same | numbers[four].cmpeq(own).bitmask() << (4 * four));
                    found[count] = (face, index, same as u16);
                    count += usize::from((face != SKY) & (same & ((1 << k) - 1) == 0));
                }
            }
            fragments.extend(found[..count].iter().map(|&(shown, column, same)| {
                let ((x, column), mut sums) = (&columns[usize::from(column)], [Vec4::ZERO; 2]);
                let mut samples = 0.0;
                for four in 0..FOURS {
                    let mask = usize::from(same >> (4 * four) & 15);
                    sums = [
                        sums[0] + column.places[four] * LANES[mask],
                        sums[1] + row.places[four] * LANES[mask],
                    ];
                    samples += BITS[mask];
                }
                let at = Vec2::new(sums[0].element_sum(), sums[1].element_sum()) / samples;
                Fragment {
                    shown,
                    at,
                    pixel: (y * self.size[0] + x) as u32,
                    share: samples / (4 * FOURS) as f32,
                }
            }));
            if fragments.len() >= ENOUGH {
                expose(&fragments);
                fragments.clear();
            }
        }
        expose(&fragments);
    }
}

/// How many bits each mask of four has.
const BITS: [f32; 16] = [0.0, 1.0, 1.0, 2.0, 1.0, 2.0, 2.0, 3.0, 1.0, 2.0, 2.0, 3.0, 2.0, 3.0, 3.0, 4.0];

impl Picture {
    /// The surface is lit once for each face in a pixel.
    pub fn develop(canvas: &Canvas, film: Film, surface: &impl Surface, lighting: &Lighting) -> Self {
        let mut pixels = vec![Vec4::ZERO; film.size[0] * film.size[1]];
        let expose = |fragments: &[Fragment]| lighting.expose(surface, fragments, &mut pixels);
        match film.samples.len() {
            4 => film.sample::<1>(canvas, expose),
            _ => film.sample::<2>(canvas, expose),
        }
        Self::new(film, pixels)
    }

    /// From a canvas of spots that are lit already.
    pub fn of_lights(canvas: &Canvas, film: Film, lights: &[Vec4]) -> Self {
        let mut pixels = vec![Vec4::ZERO; film.size[0] * film.size[1]];
        match film.samples.len() {
            4 => film.gather::<1>(canvas, lights, &mut pixels),
            _ => film.gather::<2>(canvas, lights, &mut pixels),
        }
        Self::new(film, pixels)
    }

    /// The pixels that the figure touches: no fewer than a tally counts.
    pub fn covered(&self) -> f32 {
        self.pixels.iter().map(|pixel| pixel.w).sum::<f32>() / OUTLINE_CONTRAST
    }

    fn new(film: Film, mut pixels: Vec<Vec4>) -> Self {
        let width = film.size[0];
        pixels.iter_mut().for_each(|pixel| *pixel = as_seen(*pixel));
        // Nothing reads the blur of the outermost pixels.
        let mut blurred = Vec::with_capacity(pixels.len());
        blurred.extend_from_slice(&pixels[..=width]);
        let columns = pixels.iter().zip(&pixels[width..]).zip(&pixels[2 * width..]);
        let column = |x: usize| pixels[x] + pixels[width + x] + pixels[2 * width + x];
        let (mut left, mut middle) = (column(0), column(1));
        blurred.extend(columns.skip(2).map(|((a, b), c)| {
            let right = a + b + c;
            let mean = (left + middle + right) * (1.0 / 9.0);
            (left, middle) = (middle, right);
            mean
        }));
        blurred.extend_from_slice(&pixels[blurred.len()..]);
        Self { size: film.size, blurred, pixels }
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
