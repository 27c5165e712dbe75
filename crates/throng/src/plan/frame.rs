//! A frame's plan.

use glam::{DVec3, Mat4};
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
use crate::recall::Changes;
use crate::shader::flags::Flags;
use crate::target::HostShadows;

pub struct Plan {
    pub route: Route,
    pub occlusion: Occlusion,
    pub lens: Lens,
    /// Where positions are measured from, in metres.
    pub eye: DVec3,
    /// From position to the host's clip space, with reversed depth whichever way the host has it.
    pub hosts_clip: Mat4,
    /// The host's shadow map, if it is used.
    pub host_shadows: Option<HostShadows>,
    /// Where the cascades are described among the uniforms, if the host is to have them.
    pub shared_cascades: Option<u32>,
    pub changes: Changes,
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

    /// Whether additive things may be in view.
    pub fn has_additive(&self) -> bool {
        let sections =
            self.camera_rounds().iter().flat_map(|round| &round.sections).map(|section| &section.setup);
        let mut setups = sections.chain(self.streams.streams.iter().map(|stream| &stream.setup));
        self.additive_round().is_some() || setups.any(|setup| setup.flags.contains(Flags::ADDITIVE))
    }

    pub fn additive_round(&self) -> Option<&Round> {
        self.work.rounds.get(2)?.first()
    }
}
