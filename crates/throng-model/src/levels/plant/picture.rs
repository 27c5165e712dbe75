//! Compares pictures of a level with pictures of the full model.

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::raster::{NO_CARD, Pixel, Sheet, View};
use crate::{Model, Sphere};

/// Foliage is compared in blocks of this many screen pixels a side: single leaves may move, the canopy may not.
const BLOCK_PIXELS: f32 = 16.0;
/// The mean difference allowed in the blocks that the model touches, on a scale where white is 1.
const BLOCK_LIMIT: f32 = 3.5 / 255.0;
/// How much a plant is taken to differ from what is behind it, on the same scale.
const CONTRAST: f32 = 0.25;
/// Block sizes tried, in pixels of the test pictures.
const BLOCKS: [usize; 10] = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96];
/// The side of the patches in which coverage is fitted, in pixels of the test pictures.
const FIT_PATCH: usize = 8;

/// The full model from several sides.
pub(super) struct Studio {
    shots: Vec<Shot>,
}

struct Shot {
    view: View,
    /// Colour and coverage.
    pixels: Vec<Vec4>,
    total: Vec4,
    /// The pixels in which a leaf is foremost.
    leafy: usize,
}

/// How a level differs from the full model.
pub(super) struct Verdict {
    /// The size of a screen pixel, in model units, from which the block averages agree.
    pub error: f32,
    /// The greatest relative change of coverage in any one view.
    pub coverage: f32,
    /// The greatest relative change in a channel of the mean colour.
    pub colour: f32,
}

fn value(pixel: &Pixel) -> Vec4 {
    pixel.colour.extend(f32::from(pixel.layers > 0))
}

impl Studio {
    /// Each `set` has directions of its own, so that a level is not judged in the views it was fitted to.
    pub fn new(model: &Model, full: &[Sheet], views: usize, size: usize, set: usize) -> Self {
        let bounds = model.bounds();
        let sphere = Sphere {
            centre: bounds.centre(),
            radius: model.bounding_sphere().radius.min(bounds.size().length() * 0.5),
        };
        let shot = |index: usize| {
            // From a little below the horizon to overhead. An outline is the same from the opposite side.
            let y = 1.0 - 1.15 * (index as f32 + (0.1 + set as f32 * 0.618).fract()) / views as f32;
            let (x, z) = (index as f32 * 2.399_963 + set as f32 * 1.1).sin_cos();
            let ring = (1.0 - y * y).sqrt();
            let view = View { sphere, towards_eye: Vec3::new(x * ring, y, z * ring), size };
            let drawn = view.draw(full);
            let leafy = drawn.iter().filter(|pixel| pixel.card != NO_CARD).count();
            let pixels: Vec<Vec4> = drawn.iter().map(value).collect();
            Shot { view, total: pixels.iter().sum(), pixels, leafy }
        };
        Self { shots: (0..views).into_par_iter().map(shot).collect() }
    }

    pub fn diameter(&self) -> f32 {
        2.0 * self.shots[0].view.sphere.radius
    }

    /// The share of the model's pixels that show leaves.
    pub fn leaf_share(&self) -> f32 {
        let sum = |of: fn(&Shot) -> f32| self.shots.iter().map(of).sum::<f32>();
        sum(|shot| shot.leafy as f32) / sum(|shot| shot.total.w).max(1.0)
    }

    pub fn judge(&self, level: &[Sheet]) -> Verdict {
        let compare = |shot: &Shot| {
            let pixels: Vec<Vec4> = shot.view.draw(level).iter().map(value).collect();
            (shot.block_differences(&pixels), pixels.iter().sum::<Vec4>())
        };
        let results: Vec<_> = self.shots.par_iter().map(compare).collect();
        let difference =
            |b: usize| results.iter().map(|(blocks, _)| blocks[b]).sum::<f32>() / results.len() as f32;
        let block = match (0..BLOCKS.len()).rfind(|&b| difference(b) > BLOCK_LIMIT) {
            None => BLOCKS[0] as f32 * (difference(0) / BLOCK_LIMIT).sqrt(),
            Some(b) if b + 1 == BLOCKS.len() => BLOCKS[b] as f32 * difference(b) / BLOCK_LIMIT,
            Some(b) => {
                let share = (difference(b) - BLOCK_LIMIT) / (difference(b) - difference(b + 1));
                BLOCKS[b] as f32 + (BLOCKS[b + 1] - BLOCKS[b]) as f32 * share
            }
        };
        let full: Vec4 = self.shots.iter().map(|shot| shot.total).sum();
        let simple: Vec4 = results.iter().map(|(_, total)| *total).sum();
        let [full_colour, colour] = [full, simple].map(|sum| sum.truncate() / sum.w.max(1.0));
        // A view that shows next to nothing, such as a flat plant edge on, is held to a share of the usual coverage.
        let least = (0.5 * full.w / self.shots.len() as f32).max(1.0);
        let changes = self
            .shots
            .iter()
            .zip(&results)
            .map(|(shot, (_, total))| (total.w - shot.total.w).abs() / shot.total.w.max(least));
        Verdict {
            error: block / BLOCK_PIXELS * self.diameter() / self.shots[0].view.size as f32,
            coverage: changes.fold(0.0, f32::max),
            colour: (colour - full_colour).abs().max_element() / full_colour.max_element().max(0.05),
        }
    }

    /// How much the logarithm of each card's area should change for the coverage to match.
    ///
    /// Growing a card adds coverage in proportion to the pixels that it alone covers. So each patch shares out what it
    /// lacks among such pixels, and a card takes the mean over its own.
    pub fn wanted_growth(&self, level: &[Sheet], cards: usize) -> Vec<f32> {
        let pictures: Vec<Vec<Pixel>> = self.shots.par_iter().map(|shot| shot.view.draw(level)).collect();
        let alone = |pixel: &Pixel| pixel.layers == 1 && pixel.card != NO_CARD;
        let pairs = || self.shots.iter().zip(&pictures);
        let lacking: f32 = pairs()
            .map(|(shot, pixels)| shot.total.w - pixels.iter().filter(|p| p.layers > 0).count() as f32)
            .sum();
        let overall =
            (lacking / pictures.iter().flatten().filter(|p| alone(p)).count().max(1) as f32).clamp(-0.5, 0.5);
        let mut votes = vec![(0.0, 4.0); cards];
        for (shot, pixels) in pairs() {
            let size = shot.view.size;
            let patch = |i: usize| i / size / FIT_PATCH * size.div_ceil(FIT_PATCH) + i % size / FIT_PATCH;
            let mut patches = vec![(0.0, FIT_PATCH as f32); size.div_ceil(FIT_PATCH).pow(2)];
            for (i, (pixel, full)) in pixels
                .iter()
                .zip(&shot.pixels)
                .enumerate()
                .filter(|(_, (p, full))| p.layers > 0 || full.w > 0.0)
            {
                let (lack, sole) = &mut patches[patch(i)];
                *lack += full.w - f32::from(pixel.layers > 0) - overall * f32::from(alone(pixel));
                *sole += f32::from(alone(pixel));
            }
            for (i, pixel) in pixels.iter().enumerate().filter(|(_, pixel)| alone(pixel)) {
                let ((lack, sole), (sum, count)) = (patches[patch(i)], &mut votes[pixel.card as usize]);
                *sum += lack / sole;
                *count += 1.0;
            }
        }
        // The local changes must not add up to an overall one.
        let drift = votes.iter().map(|(sum, count)| sum / count * (count - 4.0)).sum::<f32>()
            / votes.iter().map(|(_, count)| count - 4.0).sum::<f32>().max(1.0);
        votes.iter().map(|(sum, count)| overall + 0.7 * (sum / count - drift).clamp(-0.5, 0.5)).collect()
    }
}

impl Shot {
    /// For each block size, the mean difference in the blocks that the model touches.
    fn block_differences(&self, pixels: &[Vec4]) -> [f32; BLOCKS.len()] {
        let mean_colour = self.total.truncate() / self.total.w.max(1.0);
        // Every block size is even, so pairs of rows and columns are summed once for all of them.
        let size = self.view.size / 2;
        let mut quads = vec![(Vec4::ZERO, 0.0); size * size];
        for (y, (row, full_row)) in pixels.chunks(2 * size).zip(self.pixels.chunks(2 * size)).enumerate() {
            for (x, (pixel, full)) in row.iter().zip(full_row).enumerate() {
                let quad = &mut quads[y / 2 * size + x / 2];
                *quad = (quad.0 + *pixel - *full, quad.1 + pixel.w.max(full.w));
            }
        }
        BLOCKS.map(|block| {
            let (side, across) = (block / 2, size.div_ceil(block / 2));
            let mut blocks = vec![(Vec4::ZERO, 0.0); across * across];
            for (y, row) in quads.chunks(size).enumerate() {
                for (sum, run) in blocks[y / side * across..].iter_mut().zip(row.chunks(side)) {
                    *sum = run.iter().fold(*sum, |sum, quad| (sum.0 + quad.0, sum.1 + quad.1));
                }
            }
            let difference = |(sum, _): &(Vec4, f32)| {
                (sum.truncate() - mean_colour * sum.w).abs().element_sum() / 3.0 + CONTRAST * sum.w.abs()
            };
            // A block counts in full once a quarter of it is covered, so that grazed blocks do not dilute the mean.
            let touched: f32 =
                blocks.iter().map(|(_, covered)| (4.0 * covered).min((block * block) as f32)).sum();
            blocks.iter().map(difference).sum::<f32>() / touched.max(1.0)
        })
    }
}
