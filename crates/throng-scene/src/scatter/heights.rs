//! Ground that only the GPU has.

use std::any::Any;

use glam::{DVec3, Mat3, Vec3};
use serde::{Deserialize, Serialize};

use crate::host_object::HostObject;
use crate::{Instance, IntoPoint};

/// Terrain as a texture of heights on the GPU, for [`Scatter::on_heights`](crate::Scatter::on_heights).
///
/// Its red channel is read, linearly between texels. The first texel's centre is at the box's least X and Z, and the
/// last one's at its greatest, as a grid's vertices are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeightMap {
    texture: HostObject,
    pub(super) min: DVec3,
    pub(super) max: DVec3,
    pub(super) values: [f32; 2],
    revision: u64,
}

impl HeightMap {
    /// A clone of your `wgpu::Texture`, stretched over a box in metres. A value of 0 is the bottom of the box, and 1 its
    /// top. The texture needs `TEXTURE_BINDING` usage, and one layer of a float or normalised format.
    pub fn new(
        texture: impl Any + PartialEq + Send + Sync,
        min: impl IntoPoint,
        max: impl IntoPoint,
    ) -> Self {
        let (min, max) = (min.into_point(), max.into_point());
        Self { texture: HostObject::new(texture), min, max, values: [0.0, 1.0], revision: 0 }
    }

    /// Sets the values that stand for the bottom and the top of the box. For a texture of metres, they are its heights.
    pub fn values(self, bottom: f32, top: f32) -> Self {
        Self { values: [bottom, top], ..self }
    }

    /// Plants are grown once, as the camera nears them. Change this number when the texels change, to grow them again.
    pub fn revision(self, revision: u64) -> Self {
        Self { revision, ..self }
    }

    #[doc(hidden)]
    pub fn texture(&self) -> &HostObject {
        &self.texture
    }

    /// Lays `Model::quad` over the bottom of the box.
    pub(crate) fn floor(&self) -> Instance {
        let size = (self.max - self.min).as_vec3();
        let mut floor = Instance::at(self.min.midpoint(self.max).with_y(self.min.y));
        floor.basis = Mat3::from_cols(Vec3::X * size.x, Vec3::NEG_Z * size.z, Vec3::Y);
        floor
    }

    pub(super) fn problem(&self) -> Option<&'static str> {
        let size = (self.max - self.min).as_vec3();
        if !(size.is_finite() && size.x > 0.0 && size.y >= 0.0 && size.z > 0.0) {
            return Some("its height map's box must be finite, with the lesser corner first");
        }
        (!(self.values[1] - self.values[0]).is_normal())
            .then_some("its height map's two values must be numbers, and differ")
    }
}
