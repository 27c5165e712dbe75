//! One copy of a model.

use std::mem::offset_of;

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::{Affine3A, DAffine3, DMat4, DVec3, Mat3, Mat3A, Mat4, Quat, Vec3, Vec3A, Vec4};
use serde::{Deserialize, Serialize};

use crate::Playback;

/// A position in metres, in single or double precision.
pub trait IntoPoint {
    /// The position in double precision.
    fn into_point(self) -> DVec3;
}

impl<T: Into<f64>> IntoPoint for [T; 3] {
    #[inline]
    fn into_point(self) -> DVec3 {
        DVec3::from(self.map(Into::into))
    }
}

impl IntoPoint for DVec3 {
    #[inline]
    fn into_point(self) -> DVec3 {
        self
    }
}

impl IntoPoint for Vec3 {
    #[inline]
    fn into_point(self) -> DVec3 {
        self.as_dvec3()
    }
}

/// The 16 bytes that each instance carries beside its transform.
///
/// `Default` is all zeros on purpose: a forgotten value draws nothing, and a warning says why.
/// Start from [`NEUTRAL`](Self::NEUTRAL).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct InstanceParameters {
    /// 0 to 1. The built-in material blends between its two tint colours by it.
    pub tint: f32,
    /// Where the instance is in the wind's cycle, in radians.
    pub wind_phase: f32,
    /// Multiplies the transform's scale. It counts in bounds and in the choice of level.
    pub scale: f32,
    /// The share of the instance's pixels that are drawn: 1 is fully present.
    pub fade: f32,
}

const _: () = assert!(size_of::<InstanceParameters>() == 16);

impl InstanceParameters {
    /// Parameters that change nothing.
    pub const NEUTRAL: Self = Self { tint: 0.0, wind_phase: 0.0, scale: 1.0, fade: 1.0 };
}

/// One copy of a model: where it stands, and how it differs from the others.
///
/// ```
/// # use throng_scene::Instance;
/// let tree = Instance::at([3.0, 0.0, 9.0]).yaw(1.2).scale(0.8);
/// assert_eq!(tree.position.z, 9.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, NoUninit, Serialize, Deserialize)]
#[non_exhaustive]
#[repr(C)]
pub struct Instance {
    /// Where the model's origin goes, in metres.
    pub position: DVec3,
    /// Rotation, scale, mirroring and shear about that origin.
    pub basis: Mat3,
    /// Linear RGB that multiplies the materials' base colour.
    pub colour: [f32; 3],
    /// Tint, wind phase, extra scale and fade.
    pub parameters: InstanceParameters,
    /// The clip it plays.
    pub playback: Playback,
    /// Whatever a shader's hooks are to get from `instance_data()`: a team, health or a texture layer.
    pub data: [f32; 4],
    /// The parts that it does not show, as bits from [`Model::part_mask`](throng_model::Model::part_mask).
    pub hidden: u32,
    padding: u32,
}

impl Default for Instance {
    fn default() -> Self {
        Self::at(DVec3::ZERO)
    }
}

impl Instance {
    /// An unturned, unscaled, white instance at `position`, in metres.
    #[inline]
    pub fn at(position: impl IntoPoint) -> Self {
        Self {
            position: position.into_point(),
            basis: Mat3::IDENTITY,
            colour: [1.0; 3],
            parameters: InstanceParameters::NEUTRAL,
            playback: Playback::NONE,
            data: [0.0; 4],
            hidden: 0,
            padding: 0,
        }
    }

    /// An instance with any affine transform. The matrix's bottom row is ignored.
    #[inline]
    pub fn from_matrix(matrix: Mat4) -> Self {
        Self { basis: Mat3::from_mat4(matrix), ..Self::at(matrix.w_axis.truncate()) }
    }

    /// Turns it about the vertical through its origin, in radians, anticlockwise seen from above.
    #[inline]
    pub fn yaw(self, radians: f32) -> Self {
        Self { basis: Mat3::from_rotation_y(radians) * self.basis, ..self }
    }

    /// Turns it about its origin, in world axes.
    #[inline]
    pub fn rotate(self, rotation: Quat) -> Self {
        Self { basis: Mat3::from_quat(rotation.normalize()) * self.basis, ..self }
    }

    /// Multiplies its size.
    #[inline]
    pub fn scale(self, factor: f32) -> Self {
        Self { basis: self.basis * factor, ..self }
    }

    /// Multiplies its size along each of the model's own axes. A negative factor mirrors it.
    #[inline]
    pub fn stretch(self, factors: impl Into<Vec3>) -> Self {
        Self { basis: self.basis * Mat3::from_diagonal(factors.into()), ..self }
    }

    /// Sets its colour, in linear RGB.
    #[inline]
    pub fn colour(self, colour: [f32; 3]) -> Self {
        Self { colour, ..self }
    }

    /// Sets [`InstanceParameters::tint`].
    pub fn tint(mut self, tint: f32) -> Self {
        self.parameters.tint = tint;
        self
    }

    /// Sets [`InstanceParameters::wind_phase`], in radians.
    pub fn wind_phase(mut self, radians: f32) -> Self {
        self.parameters.wind_phase = radians;
        self
    }

    /// Sets all four parameters.
    pub fn parameters(self, parameters: InstanceParameters) -> Self {
        Self { parameters, ..self }
    }

    /// Sets the clip it plays.
    pub fn play(self, playback: Playback) -> Self {
        Self { playback, ..self }
    }

    /// Sets [`data`](Self::data).
    pub fn data(self, data: [f32; 4]) -> Self {
        Self { data, ..self }
    }

    /// Sets [`hidden`](Self::hidden).
    pub fn hide(self, mask: u32) -> Self {
        Self { hidden: mask, ..self }
    }

    /// From model space to the world, with the scale parameter folded in.
    pub fn transform(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(self.drawn_basis().as_dmat3(), self.position)
    }

    /// Compares bits: faster than `==`, and an instance with a NaN is not uploaded again every frame.
    #[inline]
    pub(crate) fn same(a: Option<&Self>, b: Option<&Self>) -> bool {
        let (Some(a), Some(b)) = (a, b) else { return a.is_none() == b.is_none() };
        let [a, b] = [a, b].map(bytemuck::cast_ref::<_, [u64; 19]>);
        a.iter().zip(b).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0
    }

    /// With a placed thing's colour and clip made its own.
    pub(crate) fn inside(&self, colour: [f32; 3], playback: Playback) -> Self {
        let colour = std::array::from_fn(|channel| self.colour[channel] * colour[channel]);
        Self { colour, playback: self.playback.within(playback), ..*self }
    }

    #[inline]
    pub(crate) fn drawn_basis(&self) -> Mat3A {
        // Reading a float past each column makes it one load instead of three.
        let floats = bytemuck::cast_ref::<_, [[f32; 2]; 19]>(self).as_flattened();
        let column = |index: usize| {
            Vec3A::from_vec4(Vec4::from_slice(&floats[offset_of!(Self, basis) / 4 + 3 * index..]))
        };
        Mat3A::from_cols(column(0), column(1), column(2)) * self.parameters.scale
    }
}

impl From<Mat4> for Instance {
    fn from(matrix: Mat4) -> Self {
        Self::from_matrix(matrix)
    }
}

impl From<Affine3A> for Instance {
    fn from(transform: Affine3A) -> Self {
        Self::from_matrix(transform.into())
    }
}

impl From<DMat4> for Instance {
    fn from(matrix: DMat4) -> Self {
        Self { position: matrix.w_axis.truncate(), ..Self::from_matrix(matrix.as_mat4()) }
    }
}
