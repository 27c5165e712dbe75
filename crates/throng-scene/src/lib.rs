//! What a Throng user states each frame, as plain values that need no GPU.
//!
//! A [`Scene`] holds a [`Camera`], light and air, and keyed [`Placed`] things. Each of those is a
//! model and where it goes: one [`Instance`], a [`Batch`], a [`Scatter`] rule, [`GpuInstances`] or a [`Socket`].
//! The [`cull`] module is the CPU twin of the renderer's compute culler.

#[cfg(target_family = "wasm")]
extern crate throng_serial as rayon;

mod agent;
mod air;
mod batch;
mod calibration;
mod camera;
mod cell;
mod cells;
mod chunk;
mod clock;
mod cue;
pub mod cull;
mod detail;
mod direction;
mod entries;
mod environment;
mod footing;
mod groups;
mod held;
mod host_object;
mod id_count;
mod instance;
mod key;
mod light;
mod note;
mod note_kind;
mod origin;
mod pick;
mod placed;
mod playback;
mod population;
mod positions;
mod record;
mod region;
mod repertoire;
mod scatter;
mod scene;
mod shader;
mod socket;
mod style;
mod threads;
mod wgsl;

pub use agent::Agent;
pub use air::{Fog, Sky, Wind};
pub use batch::Batch;
pub use calibration::{Calibration, CalibrationError};
pub use camera::{Camera, Ray};
pub use cull::Counters;
pub use detail::Detail;
pub use environment::Environment;
pub use instance::{Instance, InstanceParameters, IntoPoint};
pub use key::Key;
pub use light::{Light, Rig, Sun};
pub use note::{Note, Notes, Severity};
pub use note_kind::NoteKind;
pub use pick::Hit;
pub use placed::{Placed, Placement};
pub use playback::Playback;
pub use population::{GpuInstances, Layout, Population};
pub use region::{Found, Region};
pub use scatter::{Ground, HeightMap, Scatter};
pub use scene::{Scene, ToneMapping};
pub use shader::Shader;
pub use socket::Socket;
pub use style::{Billboard, Blend, Style};

/// What the renderer needs from this crate. Not for users: it changes with every release.
#[doc(hidden)]
pub mod internal {
    pub use crate::batch::{Lineage, Role};
    pub use crate::cell::{Cell, Faults};
    pub use crate::cells::{Cells, Changes};
    pub use crate::chunk::Snapshot;
    pub use crate::clock::fixed_time;
    pub use crate::cue::Cue;
    pub use crate::cull::rule::{FADE_STEPS, MAX_STEPS, RANGE_FADE, Rule, kept_below};
    pub use crate::cull::spheres::{CellBounds, CellFromEye, CellInView, Kept, Spheres};
    pub use crate::cull::view::MAX_PLANES;
    pub use crate::direction::unit;
    pub use crate::environment::Surroundings;
    pub use crate::groups::{Group, Groups, Source};
    pub use crate::held::Held;
    pub use crate::host_object::HostObject;
    pub use crate::id_count::ids_of;
    pub use crate::light::LightKind;
    pub use crate::playback::{NO_CLIP, PLAYS_ONCE, PlaybackRecord};
    pub use crate::record::{Extras, Record, TILE_METRES, hash, largest_scale, split_position};
    pub use crate::repertoire::Repertoire;
    pub use crate::scatter::{Field, PLANTS_PER_TILE, Sowing, TILE_BUCKETS, TILE_SQUARES, Tile};
    pub use crate::shader::HookTexture;
    pub use crate::threads::in_shares;
    pub use crate::wgsl::{Token, declarations, has_world_hook, tokens};
}
