//! Clips sampled into a float texture, which every tier can read. `pose.wgsl` is the reader.
//!
//! Texel 0 is a header, then one for each clip. A frame is a texel for its time span, three for each
//! joint, and the morph weights. Frames fall on every key and at most 1/60 s apart, and a step key has
//! one on each side, so interpolating frames follows all three glTF modes.

use glam::{Mat4, Vec4};
use throng_model::{Clip, Interpolation, Model, Palette};

use crate::layout::tables::ROW_TEXELS;

const FRAMES_PER_SECOND: f32 = 60.0;
/// Longer clips than fit in this many texels are sampled more coarsely.
const CLIP_TEXELS: usize = 1 << 20;

pub fn push_frame(table: &mut Vec<Vec4>, span: Vec4, palette: &Palette) {
    table.push(span);
    table.extend(palette.joints.iter().flat_map(|&joint| [0, 1, 2].map(|row| Mat4::from(joint).row(row))));
    table.extend(
        palette
            .weights
            .chunks(4)
            .map(|weights| Vec4::from(std::array::from_fn(|i| weights.get(i).copied().unwrap_or(0.0)))),
    );
}

fn frame_times(clip: &Clip, most: usize) -> Vec<f32> {
    let duration = clip.duration();
    let mut keys = vec![0.0, duration];
    for channel in &clip.channels {
        keys.extend(&channel.times);
        keys.extend(
            channel
                .times
                .iter()
                .filter(|_| channel.interpolation == Interpolation::Step)
                .map(|time| time.next_down()),
        );
    }
    keys.retain(|key| (0.0..=duration).contains(key));
    keys.sort_by(f32::total_cmp);
    keys.dedup();
    if keys.len() > most / 2 {
        keys = vec![0.0, duration];
    }
    let rate = FRAMES_PER_SECOND.min(most as f32 / 2.0 / duration);
    let between = |pair: &[f32]| {
        let (start, length) = (pair[0], pair[1] - pair[0]);
        let count = (length * rate - 0.01).ceil().max(1.0);
        (0..count as usize).map(move |i| start + length * i as f32 / count)
    };
    keys.windows(2).flat_map(between).chain([duration]).collect()
}

/// The header, the clips and the rest pose. Empty for a static model.
pub fn table(model: &Model) -> Vec<Vec4> {
    if !model.is_animated() {
        return Vec::new();
    }
    let (rest, clips) = (model.rest_palette(), model.clips());
    let stride = 1 + 3 * rest.joints.len() + rest.weights.len().div_ceil(4);
    let mut table = vec![Vec4::ZERO; 1 + clips.len()];
    table[0] = Vec4::from([clips.len(), stride, rest.joints.len(), table.len()].map(|number| number as f32));
    push_frame(&mut table, Vec4::ZERO, rest);
    for (index, clip) in clips.iter().enumerate() {
        let times = frame_times(clip, (CLIP_TEXELS / clips.len() / (stride + 1)).max(4));
        let (duration, first) = (clip.duration().max(1e-6), table.len());
        for (i, &time) in times.iter().enumerate() {
            let next = times.get(i + 1).copied().unwrap_or(f32::MAX);
            let span = Vec4::new(
                time,
                next,
                if next == f32::MAX { 0.0 } else { (next - time).recip().min(1e9) },
                0.0,
            );
            push_frame(&mut table, span, &model.palette(&model.pose_at(index, time)));
        }
        // Even buckets of time, each naming the frame to start looking from.
        let per_second = times.len() as f32 / duration;
        table[1 + index] = Vec4::new(duration, table.len() as f32, per_second, 0.0);
        let frame_at = |bucket: usize| {
            times.partition_point(|&time| time < bucket as f32 / per_second).saturating_sub(1)
        };
        table.extend((0..=times.len()).map(|bucket| Vec4::splat((first + stride * frame_at(bucket)) as f32)));
    }
    table
}

/// Pads a table to whole rows.
pub fn square_off(table: &mut Vec<Vec4>) {
    table.resize(table.len().next_multiple_of(ROW_TEXELS as usize), Vec4::ZERO);
}
