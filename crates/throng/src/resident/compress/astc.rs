//! ASTC blocks of one pair of colours, and a weight for each texel.

use glam::Vec4;

use super::Texels;

/// The bits of each weight, the block mode with 4 × 4 of those, and the way of storing colours that then has 8 bits each.
const OPAQUE: (usize, u128, u128) = (3, 0x53, 8);
const WITH_ALPHA: (usize, u128, u128) = (2, 0x42, 12);
/// Holes matter more than hue.
const EMPHASIS: Vec4 = Vec4::new(1.0, 1.0, 1.0, 4.0);

/// Each texel stays on its side of an alpha of `cutoff`, which four weights alone would not ensure.
pub fn encode(texels: &Texels, cutoff: f32) -> [u8; 16] {
    let (bits, mode, storage) = if texels.iter().all(|texel| texel[3] == 255) { OPAQUE } else { WITH_ALPHA };
    let points = texels.map(|texel| Vec4::from(texel.map(f32::from)) * EMPHASIS);
    let mean = points.iter().sum::<Vec4>() / 16.0;
    let offsets = points.map(|point| point - mean);
    // The way that they spread most, by repeated multiplication from the farthest.
    let mut axis = offsets
        .into_iter()
        .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
        .unwrap_or_default();
    for _ in 0..4 {
        axis = offsets.iter().map(|offset| offset * offset.dot(axis)).sum::<Vec4>().normalize_or_zero();
    }
    let along = offsets.map(|offset| offset.dot(axis));
    let mut ends = [f32::min, f32::max].map(|pick| along.into_iter().fold(0.0, pick));
    let colour = |end: f32| ((mean + axis * end) / EMPHASIS + 0.5).to_array().map(|channel| channel as u8);
    // A darker second colour would say that blue is stored another way.
    let brightness = |end: f32| colour(end)[..3].iter().map(|&channel| u32::from(channel)).sum::<u32>();
    if brightness(ends[1]) < brightness(ends[0]) {
        ends.reverse();
    }
    let mut block = mode | storage << 13;
    for (channel, (first, second)) in
        colour(ends[0]).into_iter().zip(colour(ends[1])).enumerate().take(storage as usize / 4 + 1)
    {
        block |= (u128::from(first) | u128::from(second) << 8) << (17 + 16 * channel);
    }
    let (last, [from, to]) = ((1 << bits) - 1, ends.map(|end| f32::from(colour(end)[3])));
    let is_solid = |weight: u8| from + (to - from) * f32::from(weight) / f32::from(last) >= cutoff;
    let weight = |at: usize| {
        let exact = (along[at] - ends[0]) / (ends[1] - ends[0]) * f32::from(last);
        let fault = |weight: u8| {
            let is_crossed = is_solid(weight) != (f32::from(texels[at][3]) >= cutoff);
            (f32::from(weight) - exact).abs() + if is_crossed { f32::from(last) } else { 0.0 }
        };
        (0..=last).min_by(|&a, &b| fault(a).total_cmp(&fault(b))).unwrap_or(0)
    };
    let weights: u128 = (0..16).map(|at| u128::from(weight(at)) << (bits * at)).sum();
    (block | weights.reverse_bits()).to_le_bytes()
}
