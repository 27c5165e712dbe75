//! ASTC blocks of one pair of colours, and a weight for each texel.

use glam::Vec4;

use super::Texels;

/// 4 × 4 weights of three bits.
const MODE: u128 = 0x53;
/// Where the ends' channels go in a block with alpha: six bits each, among the bits of trits that are left at 0.
const PLACES: [usize; 8] = [0, 8, 16, 23, 31, 38, 46, 54];
/// Holes matter more than hue.
const EMPHASIS: Vec4 = Vec4::new(1.0, 1.0, 1.0, 4.0);

/// The six bits that come nearest to a channel, and what they stand for.
fn coarse(channel: u8) -> (u8, u8) {
    let (is_high, steps) = (channel >= 128, ((channel.min(255 - channel) + 2) / 4).min(31));
    (steps << 1 | u8::from(is_high), if is_high { 255 - 4 * steps } else { 4 * steps })
}

/// Each texel stays on its side of an alpha of `cutoff`, which the nearest weight would not ensure.
pub fn encode(texels: &Texels, cutoff: f32) -> [u8; 16] {
    let is_opaque = texels.iter().all(|texel| texel[3] == 255);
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
    let stored = |channel: f32| if is_opaque { channel as u8 } else { coarse(channel as u8).1 };
    let colour = |end: f32| ((mean + axis * end) / EMPHASIS + 0.5).to_array().map(stored);
    // A darker second colour would say that blue is stored another way.
    let brightness = |end: f32| colour(end)[..3].iter().map(|&channel| u32::from(channel)).sum::<u32>();
    if brightness(ends[1]) < brightness(ends[0]) {
        ends.reverse();
    }
    let (colours, mut block) = (ends.map(colour), MODE | if is_opaque { 8 } else { 12 } << 13);
    for at in 0..if is_opaque { 6 } else { 8 } {
        let channel = colours[at % 2][at / 2];
        let (bits, place) = if is_opaque { (channel, 8 * at) } else { (coarse(channel).0, PLACES[at]) };
        block |= u128::from(bits) << (17 + place);
    }
    let (last, [from, to]) = (7_u8, colours.map(|colour| f32::from(colour[3])));
    let is_solid = |weight: u8| from + (to - from) * f32::from(weight) / f32::from(last) >= cutoff;
    let weight = |at: usize| {
        let exact = (along[at] - ends[0]) / (ends[1] - ends[0]) * f32::from(last);
        let fault = |weight: u8| {
            let is_crossed = is_solid(weight) != (f32::from(texels[at][3]) >= cutoff);
            (f32::from(weight) - exact).abs() + if is_crossed { f32::from(last) } else { 0.0 }
        };
        (0..=last).min_by(|&a, &b| fault(a).total_cmp(&fault(b))).unwrap_or(0)
    };
    let weights: u128 = (0..16).map(|at| u128::from(weight(at)) << (3 * at)).sum();
    (block | weights.reverse_bits()).to_le_bytes()
}
