//! A frame's plan.

use glam::{DVec3, Mat4};
use throng_scene::Counters;

use super::air::SkySource;
use super::aside::Aside;
use super::bakes::Bake;
use super::lamp_shadows::LampShadows;
use super::lens::Lens;
use super::needs::Needs;
use super::rounds::{ADDITIVE, CAMERA, CASCADES, FIRST_LAMP, Round, TRANSPARENT};
use super::route::{Occlusion, Route};
use super::setups::Setup;
use super::streams::Streams;
use super::work::Work;
use crate::gpu::staging::Uniforms;
use crate::layout::light::Sunlight;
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
    /// The same of the view, if the host is to have its surfaces.
    pub shared_view: Option<u32>,
    pub changes: Changes,
    /// The side of a cascade, if there are shadows.
    pub shadow_size: Option<u32>,
    pub lamp_shadows: LampShadows,
    pub sun: Sunlight,
    pub sky: Option<SkySource>,
    /// What the scene asks of every lit surface.
    pub scene_flags: Flags,
    pub frame: Frame,
    /// Copies of it, each with its offset among the uniforms.
    pub asides: Vec<(u32, Aside)>,
    pub uniforms: Uniforms,
    pub bakes: Vec<Bake>,
    /// Empty on the streamed route, as `streams` is on the others.
    pub work: Work,
    pub streams: Streams,
    /// For the sky, and for classifying pixels.
    pub screen: Setup,
    pub shading: Vec<Setup>,
    /// For each layer that the compute rasteriser fills: the same two.
    pub layer_shading: Vec<(Setup, Vec<Setup>)>,
    /// Whether no cell is in the picture.
    pub is_empty: bool,
    /// Whether glass in view may colour what is behind it.
    pub has_tints: bool,
    /// As far as the CPU knows them.
    pub counters: Counters,
    pub instances: u64,
}

impl Plan {
    /// The camera's rounds: the early one, and perhaps a late one. With forward shading they include additive things.
    pub fn camera_rounds(&self) -> &[Round] {
        self.work.rounds.get(CAMERA).map_or(&[], Vec::as_slice)
    }

    pub fn needs(&self, has_layers: bool) -> Needs {
        Needs { size: self.lens.size, shadow_size: self.shadow_size.unwrap_or(0), has_layers }
    }

    pub fn shadow_round(&self) -> Option<&Round> {
        self.work.rounds.get(CASCADES)?.first()
    }

    /// Whether additive things may be in view.
    pub fn has_additive(&self) -> bool {
        let sections =
            self.camera_rounds().iter().flat_map(|round| &round.sections).map(|section| &section.setup);
        let mut setups = sections.chain(self.streams.streams.iter().map(|stream| &stream.setup));
        self.additive_round().is_some() || setups.any(|setup| setup.flags.contains(Flags::ADDITIVE))
    }

    pub fn additive_round(&self) -> Option<&Round> {
        self.work.rounds.get(ADDITIVE)?.first()
    }

    pub fn lamp_round(&self, number: usize) -> Option<&Round> {
        self.work.rounds.get(FIRST_LAMP + number)?.first()
    }

    pub fn layer_round(&self) -> Option<&Round> {
        self.work.rounds.get(TRANSPARENT)?.first()
    }

    /// Whether transparent things may be in view.
    pub fn has_layers(&self) -> bool {
        self.layer_round().is_some()
            || self.streams.streams.iter().any(|it| it.setup.flags.contains(Flags::LAYERED))
    }
}
