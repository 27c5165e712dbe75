//! Rounds that see the frame's uniforms a little differently, and so have a copy of their own.

use glam::Mat4;

use super::lamp_shadows::LampRound;
use crate::layout::uniforms::Frame;

pub enum Aside {
    /// Transparent things.
    Layers {
        /// Whether they are blended after the filter that resolves the jitter.
        is_after_filter: bool,
        /// Whether they are culled by the view's own depth, in place of the host's.
        has_own_occluder: bool,
    },
    /// With the texels along the side of a face.
    Lamp(LampRound, u32),
}

impl Aside {
    pub fn frame(&self, mut frame: Frame) -> Frame {
        match *self {
            Self::Layers { is_after_filter, has_own_occluder } => {
                if is_after_filter {
                    let clip = &mut frame.views[0].clip_from_position;
                    *clip = Mat4::from_translation(-frame.resolved_jitter.extend(0.0)) * *clip;
                }
                if has_own_occluder {
                    frame.occluders[2] = frame.occluders[1];
                }
            }
            Self::Lamp(ref round, size) => round.describe(size, &mut frame),
        }
        frame
    }
}
