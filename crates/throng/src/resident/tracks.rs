//! One property's keys, as `sample_track` in `tracks.wgsl` reads them. Every key is kept, as the model has it.
//!
//! A track is one texel: the first of its keys; its last key's number, under its interpolation; and either its first
//! time and its keys a second, or the texel of its times and 0. Three constant numbers stand in the texel itself.

use glam::Vec4;
use throng_model::{Channel, Interpolation, Property};

use crate::layout::tables::{NONE, TRACK_CUBIC, TRACK_KEY_BITS, TRACK_LINEAR, TRACK_STEP};

pub type Texel = [u32; 4];

/// Exporters leave this much noise, out of a value's size, on what does not move.
const NOISE: f32 = 4e-6;
/// A key may be this share of the spacing from where an even one would be.
const UNEVENNESS: f32 = 1e-4;

pub fn texel(value: Vec4) -> Texel {
    value.to_array().map(f32::to_bits)
}

fn padded(numbers: &[f32]) -> Vec4 {
    Vec4::from(std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0.0)))
}

pub fn constant(table: &mut Vec<Texel>, property: Property, value: Vec4) -> Texel {
    if matches!(property, Property::Translation | Property::Scale) {
        let [x, y, z, _] = texel(value);
        return [x, y, z, NONE];
    }
    table.push(texel(if property == Property::Rotation { value.normalize_or(Vec4::W) } else { value }));
    [table.len() as u32 - 1, TRACK_STEP << TRACK_KEY_BITS, 0, 1_f32.to_bits()]
}

/// Four morph weights from number `first` on.
pub fn four_from(weights: &[f32], first: usize) -> Vec4 {
    padded(weights.get(first..).unwrap_or_default())
}

/// Appends a channel's keys, from its component `first` on, and returns their track.
pub fn keyed(table: &mut Vec<Texel>, channel: &Channel, first: usize) -> Texel {
    let Channel { property, interpolation, times, values, .. } = channel;
    let (mode, entries) = match interpolation {
        Interpolation::Step => (TRACK_STEP, 1),
        Interpolation::Linear => (TRACK_LINEAR, 1),
        Interpolation::CubicSpline => (TRACK_CUBIC, 3),
    };
    let width = values.len() / (entries * times.len());
    let key = |entry: usize| {
        let value = four_from(&values[entry * width..][..width], first);
        if *property == Property::Rotation && entries == 1 { value.normalize_or(Vec4::W) } else { value }
    };
    let keys: Vec<Vec4> = (0..entries * times.len()).map(key).collect();
    let noise = NOISE * keys[0].abs().max_element();
    if entries == 1 && keys.iter().all(|key| key.abs_diff_eq(keys[0], noise)) {
        return constant(table, *property, keys[0]);
    }
    let (start, last) = (table.len() as u32, times.len() - 1);
    table.extend(keys.into_iter().map(texel));
    let rate = last as f32 / (times[last] - times[0]);
    let is_in_place =
        |(key, time): (usize, &f32)| ((time - times[0]) * rate - key as f32).abs() <= UNEVENNESS;
    // A step must fall exactly on its time.
    let timing = if mode != TRACK_STEP && rate.is_normal() && times.iter().enumerate().all(is_in_place) {
        [times[0].to_bits(), rate.to_bits()]
    } else {
        let first_time = table.len() as u32;
        table.extend(times.chunks(4).map(|four| texel(padded(four))));
        [first_time, 0]
    };
    [start, mode << TRACK_KEY_BITS | last as u32, timing[0], timing[1]]
}
