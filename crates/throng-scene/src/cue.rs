//! The clips that show at one moment.

use throng_model::{Model, Pose};

/// Equal cues give equal poses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cue {
    /// Each clip's index and the bits of its seconds. `None` is the rest pose.
    clips: [Option<(u16, u32)>; 2],
    /// The bits of the second one's share.
    weight: u32,
}

/// To a multiple of the greatest power of two up to `grain`.
pub(crate) fn rounded_to(value: f32, grain: f32) -> f32 {
    let unit = f32::from_bits(grain.to_bits() & 0x7f80_0000);
    if grain > 1e-6 { (value / unit).round_ties_even() * unit } else { value }
}

impl Cue {
    pub(crate) fn new(clips: [Option<(usize, f32)>; 2], weight: f32) -> Self {
        let clips = clips.map(|clip| clip.map(|(index, seconds)| (index as u16, seconds.to_bits())));
        if weight == 1.0 {
            Self { clips: [clips[1], None], weight: 0 }
        } else {
            Self { clips, weight: weight.to_bits() }
        }
    }

    /// Only the nodes that are wanted need be posed.
    pub fn pose(&self, model: &Model, is_wanted: impl Fn(usize) -> bool) -> Pose {
        let pose = |which: usize| match self.clips[which] {
            Some((clip, seconds)) => model.partial_pose(clip.into(), f32::from_bits(seconds), &is_wanted),
            None => model.rest_pose(),
        };
        if self.weight == 0 { pose(0) } else { pose(0).blend(&pose(1), f32::from_bits(self.weight)) }
    }
}
