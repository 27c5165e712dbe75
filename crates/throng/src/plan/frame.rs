//! A frame's plan.

use glam::Mat4;
use throng_scene::Counters;

use super::bakes::Bake;
use super::lens::Lens;
use super::rounds::Round;
use super::route::{Occlusion, Route};
use super::setups::Setup;
use super::streams::Streams;
use super::work::Work;
use crate::gpu::staging::Uniforms;
use crate::layout::uniforms::Frame;

pub struct Plan {
    pub route: Route,
    pub occlusion: Occlusion,
    pub lens: Lens,
    /// From position to the camera's clip space with reversed depth, whichever way the target has it.
    pub reversed_clip: Mat4,
    /// The side of a cascade, if there are shadows.
    pub shadow_size: Option<u32>,
    pub frame: Frame,
    pub uniforms: Uniforms,
    pub bakes: Vec<Bake>,
    /// Empty on the streamed route, as `streams` is on the others.
    pub work: Work,
    pub streams: Streams,
    /// For the sky, and for classifying pixels.
    pub screen: Setup,
    pub shading: Vec<Setup>,
    /// As far as the CPU knows them.
    pub counters: Counters,
    pub instances: u64,
}

impl Plan {
    /// The camera's rounds: the early one, and perhaps a late one. With forward shading they include additive things.
    pub fn camera_rounds(&self) -> &[Round] {
        self.work.rounds.first().map_or(&[], Vec::as_slice)
    }

    pub fn shadow_round(&self) -> Option<&Round> {
        self.work.rounds.get(1)?.first()
    }

    pub fn additive_round(&self) -> Option<&Round> {
        self.work.rounds.get(2)?.first()
    }
}
