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

pub fn encode(texels: &Texels) -> [u8; 16] {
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
    let alpha = |weight: u8| from + (to - from) * f32::from(weight) / f32::from(last);
    // Filtering would turn a bias of alpha into one of coverage, so each texel makes up for those before it.
    let (mut owed, mut weights) = (0.0, 0_u128);
    for (at, own) in texels.iter().map(|texel| f32::from(texel[3])).enumerate() {
        let extra = if from == to || own == 0.0 || own == 255.0 { 0.0 } else { owed / (to - from) };
        let exact = ((along[at] - ends[0]) / (ends[1] - ends[0]) + extra.clamp(-0.1, 0.1)) * f32::from(last);
        let weight = ((exact + 0.5) as u8).min(last);
        (owed, weights) = (owed + own - alpha(weight), weights | u128::from(weight) << (3 * at));
    }
    (block | weights.reverse_bits()).to_le_bytes()
}
