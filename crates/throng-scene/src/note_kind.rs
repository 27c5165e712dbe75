//! What a note is about, for programs to match on.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a [`Note`](crate::Note) is about. Messages may be reworded; kinds and their names stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum NoteKind {
    /// Something that has no kind of its own.
    Other,
    /// A file could not be read, or something in it was skipped or is in doubt.
    File,
    /// A model carries a warning, or is a placeholder for one that could not be had.
    Model,
    /// A scene file asks for something that cannot be done as written.
    SceneFile,
    /// One key is placed more than once.
    DuplicateKey,
    /// A population, scatter or GPU buffer cannot be used as given.
    Placement,
    /// Some instances have transforms or parameters that cannot be drawn.
    InvalidInstances,
    /// A clip is asked for that the model lacks.
    MissingClip,
    /// A material slot is overridden that the model lacks.
    MissingSlot,
    /// A custom shader does not compile, or is given too little or too much.
    Shader,
    /// Lights or their shadows are left out, or lights cost more than they need.
    Lights,
    /// The camera cannot be used.
    Camera,
    /// The target, or its occluder, cannot be used.
    Target,
    /// Something is left out or cut short to fit the memory budget or the device's limits.
    Memory,
    /// The device reported an error.
    Device,
    /// Instances are culled on the CPU, which is slower.
    CpuCulling,
    /// The hardware rasteriser draws, where the compute one was asked for or would be faster.
    HardwareRaster,
    /// Occlusion culling is off, though the settings ask for it.
    NoOcclusion,
    /// Far copies are drawn as meshes, though their model has an impostor.
    NoImpostor,
    /// Far copies are drawn as meshes for a few frames, while impostors are baked.
    ImpostorPending,
    /// A view holds more than the device can list, and the rest is drawn more slowly.
    ListFull,
    /// The rasterisers could not be timed, so large triangles may be drawn by the slower one.
    Uncalibrated,
    /// Casters of shadows that are not seen are drawn too.
    AllCasters,
    /// Some motion is missing from the motion vectors.
    NoMotion,
    /// Temporal anti-aliasing is off, though the settings ask for it.
    NoTemporal,
    /// A shadow map's levels, ranges and scatters are measured from the light.
    NoViewer,
    /// A scatter grows nothing, since the camera is beyond its range.
    OutOfRange,
    /// Near copies are drawn at one level each, though their model has a cluster hierarchy.
    WholeLevels,
    /// The environment map or the physical sky cannot be used as given.
    Sky,
    /// Some of the sky's occlusion is left out.
    SkyOcclusion,
}

impl NoteKind {
    /// Its name in snake case, as reports give it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::File => "file",
            Self::Model => "model",
            Self::SceneFile => "scene_file",
            Self::DuplicateKey => "duplicate_key",
            Self::Placement => "placement",
            Self::InvalidInstances => "invalid_instances",
            Self::MissingClip => "missing_clip",
            Self::MissingSlot => "missing_slot",
            Self::Shader => "shader",
            Self::Lights => "lights",
            Self::Camera => "camera",
            Self::Target => "target",
            Self::Memory => "memory",
            Self::Device => "device",
            Self::CpuCulling => "cpu_culling",
            Self::HardwareRaster => "hardware_raster",
            Self::NoOcclusion => "no_occlusion",
            Self::NoImpostor => "no_impostor",
            Self::ImpostorPending => "impostor_pending",
            Self::ListFull => "list_full",
            Self::Uncalibrated => "uncalibrated",
            Self::AllCasters => "all_casters",
            Self::NoMotion => "no_motion",
            Self::NoTemporal => "no_temporal",
            Self::NoViewer => "no_viewer",
            Self::OutOfRange => "out_of_range",
            Self::WholeLevels => "whole_levels",
            Self::Sky => "sky",
            Self::SkyOcclusion => "sky_occlusion",
        }
    }
}

impl fmt::Display for NoteKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
