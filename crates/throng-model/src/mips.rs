use std::sync::LazyLock;

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use crate::Texture;

/// A cut-out's chain ends at this size, since fewer texels cannot hold its coverage.
const SMALLEST_CUTOUT: u32 = 8;

/// What a texture holds, which decides how its texels are averaged.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum MipKind {
    /// sRGB colour, averaged as light.
    Colour,
    /// Linear numbers.
    Data,
    /// Unit vectors.
    Normal,
    /// sRGB colour with holes. Every level keeps the coverage seen through bilinear filtering, and transparent
    /// texels take the colour of their surroundings. The chain stops at 8 texels.
    Cutout {
        /// Alpha below this is a hole.
        cutoff: f32,
    },
}

impl MipKind {
    /// The levels in the chain of an image of this size.
    pub fn mip_count(self, [width, height]: [u32; 2]) -> u32 {
        let smallest = if matches!(self, Self::Cutout { .. }) { SMALLEST_CUTOUT } else { 1 };
        (width.max(height) / smallest).max(1).ilog2() + 1
    }
}

/// One level of a mip chain.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Mip {
    /// Width in texels.
    pub width: u32,
    /// Height in texels.
    pub height: u32,
    /// RGBA bytes, row by row.
    pub pixels: Vec<u8>,
}

/// Decodes one sRGB channel, with white at 1.
#[doc(hidden)]
pub fn linear_from_srgb(srgb: f32) -> f32 {
    if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }
}

pub(crate) static TO_LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as f32 / 255.0)));

static TO_SRGB: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let encode = |v: f32| if v <= 0.003_130_8 { v * 12.92 } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 };
    (0..=8191).map(|i| (encode(i as f32 / 8191.0) * 255.0 + 0.5) as u8).collect()
});

pub(crate) fn to_srgb(colour: Vec4) -> [u8; 4] {
    let table = &*TO_SRGB;
    let at = colour.clamp(Vec4::ZERO, Vec4::ONE) * Vec4::new(8191.0, 8191.0, 8191.0, 255.0) + 0.5;
    [table[at.x as usize], table[at.y as usize], table[at.z as usize], at.w as u8]
}

#[inline]
pub(crate) fn to_linear(table: &[f32; 256], [r, g, b, a]: [u8; 4]) -> Vec4 {
    Vec4::new(table[r as usize], table[g as usize], table[b as usize], f32::from(a) / 255.0)
}

fn to_vector([r, g, b, a]: [u8; 4]) -> Vec4 {
    Vec4::new(r.into(), g.into(), b.into(), a.into())
}

fn to_bytes(value: Vec4) -> [u8; 4] {
    (value + 0.5).to_array().map(|v| v as u8)
}

impl Texture {
    /// The mip chain, full size first.
    #[doc(hidden)]
    pub fn mips(&self, kind: MipKind) -> Vec<Mip> {
        let full = Mip { width: self.width(), height: self.height(), pixels: self.pixels().to_vec() };
        let table = &*TO_LINEAR;
        match kind {
            MipKind::Colour => chain(full, |texel| to_linear(table, texel), to_srgb),
            MipKind::Data => chain(full, to_vector, to_bytes),
            MipKind::Normal => chain(full, to_vector, |mean| {
                let unit = (mean.truncate() - 127.5).normalize_or(Vec3::Z);
                to_bytes((unit * 127.5 + 127.5).extend(mean.w))
            }),
            MipKind::Cutout { cutoff } => cutout_chain(full, cutoff),
        }
    }
}

fn chain(
    full: Mip,
    read: impl Fn([u8; 4]) -> Vec4 + Sync,
    write: impl Fn(Vec4) -> [u8; 4] + Sync,
) -> Vec<Mip> {
    let mut mips = vec![full];
    while let Some(last) = mips.last().filter(|mip| mip.width.max(mip.height) > 1) {
        let (size, texels) = halve([last.width, last.height], last.pixels.as_chunks().0, &read, &write);
        mips.push(Mip { width: size[0], height: size[1], pixels: texels.into_flattened() });
    }
    mips
}

/// Box-filters to half size. With an odd size, the last box takes in the spare texel.
fn halve<A: Copy + Sync, B: Copy + Default + Send>(
    size: [u32; 2],
    texels: &[A],
    read: impl Fn(A) -> Vec4 + Sync,
    write: impl Fn(Vec4) -> B + Sync,
) -> ([u32; 2], Vec<B>) {
    let half = size.map(|side| (side / 2).max(1));
    let span = |i: usize, axis: usize| {
        2 * i..if i + 1 == half[axis] as usize { size[axis] as usize } else { 2 * i + 2 }
    };
    let mut result = vec![B::default(); half[0] as usize * half[1] as usize];
    result.par_chunks_mut(half[0] as usize).with_min_len(32).enumerate().for_each(|(y, row)| {
        for (x, texel) in row.iter_mut().enumerate() {
            let mut sum = Vec4::ZERO;
            for line in span(y, 1) {
                for &source in &texels[line * size[0] as usize..][span(x, 0)] {
                    sum += read(source);
                }
            }
            *texel = write(sum / (span(x, 0).len() * span(y, 1).len()) as f32);
        }
    });
    (half, result)
}

fn cutout_chain(mut full: Mip, cutoff: f32) -> Vec<Mip> {
    let table = &*TO_LINEAR;
    let threshold = cutoff * 255.0;
    let solid = |texel: [u8; 4]| f32::from(texel[3]) >= threshold;
    let size = [full.width, full.height];
    let texels = full.pixels.as_chunks_mut().0;

    // Each level holds the sum of the visible colour, and in `w` the share that is visible.
    let visible = |texel| if solid(texel) { to_linear(table, texel).with_w(1.0) } else { Vec4::ZERO };
    let mut pyramid = vec![halve(size, texels, visible, |mean| mean)];
    while let Some((size, last)) = pyramid.last().filter(|(_, last)| last.len() > 1) {
        pyramid.push(halve(*size, last, |texel| texel, |mean| mean));
    }
    // From the top down, a texel with nothing visible takes the colour of the one above it.
    let above = |i: usize, width: u32, (size, parent): &([u32; 2], Vec<Vec4>)| {
        let (x, y) = (i as u32 % width / 2, i as u32 / width / 2);
        parent[(y.min(size[1] - 1) * size[0] + x.min(size[0] - 1)) as usize]
    };
    for level in (0..pyramid.len()).rev() {
        let (lower, upper) = pyramid.split_at_mut(level + 1);
        let (size, texels) = &mut lower[level];
        texels.par_iter_mut().with_min_len(1 << 14).enumerate().for_each(|(i, texel)| {
            if texel.w > 0.0 {
                *texel = (*texel / texel.w).with_w(texel.w);
            } else if let Some(parent) = upper.first() {
                *texel = above(i, size[0], parent).with_w(0.0);
            }
        });
    }
    texels.par_iter_mut().with_min_len(1 << 14).enumerate().filter(|(_, texel)| !solid(**texel)).for_each(
        |(i, texel)| {
            texel[..3].copy_from_slice(&to_srgb(above(i, size[0], &pyramid[0]))[..3]);
        },
    );

    let alphas = filtered(size, |i| f32::from(texels[i][3]));
    let coverage = alphas.iter().filter(|&&alpha| alpha >= threshold).count() as f32 / alphas.len() as f32;
    pyramid.retain(|(size, _)| size[0].max(size[1]) >= SMALLEST_CUTOUT);
    let smaller: Vec<Mip> =
        pyramid.par_iter().map(|(size, texels)| keep_coverage(*size, texels, cutoff, coverage)).collect();
    std::iter::once(full).chain(smaller).collect()
}

/// Bilinear samples of `value`, spread evenly over the texture.
fn filtered([width, height]: [u32; 2], value: impl Fn(usize) -> f32) -> Vec<f32> {
    let count = (width as usize * height as usize).saturating_mul(32).min(1 << 15);
    let axis = |share: f64, size: u32| {
        let at = (share.fract() as f32 * size as f32 - 0.5).clamp(0.0, size as f32 - 1.0);
        (at as usize, (at as usize + 1).min(size as usize - 1), at - (at as usize) as f32)
    };
    let sample = |i: usize| {
        let (left, right, s) = axis(i as f64 * 0.618_033_988_749_895, width);
        let (top, bottom, t) = axis((i as f64 + 0.5) / count as f64, height);
        let row =
            |y: usize| value(y * width as usize + left) * (1.0 - s) + value(y * width as usize + right) * s;
        row(top) * (1.0 - t) + row(bottom) * t
    };
    (0..count).map(sample).collect()
}

/// Finds the contour of the visible share that encloses `coverage`, and maps it to the cutoff. The map is linear and
/// never clips, so it commutes with filtering.
fn keep_coverage(size: [u32; 2], texels: &[Vec4], cutoff: f32, coverage: f32) -> Mip {
    // A regular pattern averages to one value, which is all in or all out: a little noise breaks the tie.
    let share = |i: usize| {
        let noise = ((i as u32).wrapping_mul(0x9E37_79B9).rotate_left(13).wrapping_mul(0x85EB_CA6B) >> 24)
            as f32
            / 255.0;
        let share = texels[i].w;
        share + (noise - 0.5) * 0.5 * share * (1.0 - share)
    };
    let mut samples = filtered(size, share);
    let rank = (((1.0 - coverage) * samples.len() as f32) as usize).min(samples.len() - 1);
    let contour = samples.select_nth_unstable_by(rank, f32::total_cmp).1.clamp(0.004, 0.996);
    let gain = (cutoff / contour).min((1.0 - cutoff) / (1.0 - contour)).max(0.05);
    let alpha = |i: usize| cutoff + (share(i) - contour) * gain;
    let pixels: Vec<_> =
        texels.iter().enumerate().map(|(i, texel)| to_srgb(texel.with_w(alpha(i)))).collect();
    Mip { width: size[0], height: size[1], pixels: pixels.into_flattened() }
}
