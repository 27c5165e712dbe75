//! An instance with everything that it can have, for a user's GPU buffer.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Quat};

use crate::clock::fixed_time;
use crate::playback::PlaybackRecord;
use crate::{Instance, InstanceParameters};

/// One element of a buffer with [`Layout::Agent`](crate::Layout::Agent): 128 bytes.
///
/// Make them from [`Instance`]s to fill the buffer, and put [`Agent::WGSL`] before the compute shader that steers them.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct Agent {
    /// Where the model's origin goes, in metres.
    pub position: [f32; 3],
    /// Multiplies its size. At 0 it is not drawn.
    pub scale: f32,
    /// A quaternion's x, y, z and w.
    pub rotation: [f32; 4],
    /// As [`Instance::colour`].
    pub colour: [f32; 3],
    /// As [`Instance::hidden`].
    pub hidden: u32,
    /// As [`Instance::data`].
    pub data: [f32; 4],
    /// As [`InstanceParameters::tint`].
    pub tint: f32,
    /// As [`InstanceParameters::wind_phase`].
    pub wind_phase: f32,
    /// As [`InstanceParameters::fade`].
    pub fade: f32,
    /// Its ID, which no other may have. One that is not below the buffer's count stands for the agent's own index.
    /// Set it if agents move about in the buffer, so that their IDs and motion vectors follow them.
    pub id: u32,
    #[doc(hidden)]
    pub playback: PlaybackRecord,
}

impl Agent {
    /// Declares `ThrongAgent`, which has the same fields, and the functions that set one's `playback`.
    pub const WGSL: &'static str = include_str!("agent.wgsl");

    /// A scene's time, in seconds, as the `vec2u` that those functions take. It stays exact for years.
    pub fn time(seconds: f64) -> [u32; 2] {
        fixed_time(seconds)
    }
}

impl From<Instance> for Agent {
    /// An uneven scale becomes its mean.
    fn from(instance: Instance) -> Self {
        let Instance { position, basis, colour, parameters, playback, data, hidden, .. } = instance;
        let size = basis.determinant().cbrt();
        let turn = if size.is_normal() { basis * size.signum() } else { Mat3::IDENTITY };
        let axes = [turn.x_axis, turn.y_axis, turn.z_axis].map(|axis| axis.normalize());
        Self {
            position: position.as_vec3().into(),
            scale: size * parameters.scale,
            rotation: Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalize().into(),
            colour,
            hidden,
            data,
            tint: parameters.tint,
            wind_phase: parameters.wind_phase,
            fade: parameters.fade,
            id: u32::MAX,
            playback: playback.into(),
        }
    }
}

impl From<Agent> for Instance {
    fn from(agent: Agent) -> Self {
        let Agent { tint, wind_phase, fade, .. } = agent;
        let placed = Self::at(agent.position).scale(agent.scale).rotate(Quat::from_array(agent.rotation));
        let parameters = InstanceParameters { tint, wind_phase, fade, scale: 1.0 };
        placed
            .colour(agent.colour)
            .parameters(parameters)
            .play(agent.playback.into())
            .data(agent.data)
            .hide(agent.hidden)
    }
}
