//! A picture of the surroundings, as the background and the light that comes from it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_model::{ModelError, Revision};

use crate::host_object::HostObject;

/// What an environment is made from.
#[derive(Serialize, Deserialize)]
pub enum Surroundings {
    /// Its width and height, and its rows of linear RGB from the top.
    Panorama([u32; 2], Vec<[f32; 3]>),
    /// A `wgpu::Texture`.
    Cube(HostObject),
}

/// The surroundings, infinitely far away: the background, the diffuse light, and what is reflected.
///
/// It takes the place of the [`Sky`](crate::Sky)'s colours; the sun still shines. It is filtered when it is first drawn, and
/// clones share that work, so keep it from frame to frame.
#[derive(Clone, Serialize, Deserialize)]
pub struct Environment {
    /// Multiplies its light. 1 by default.
    pub intensity: f32,
    /// Radians by which it is turned about +Y, anticlockwise from above.
    pub rotation: f32,
    #[serde(skip, default = "Revision::fresh")]
    revision: Revision,
    #[serde(with = "throng_model::sharing")]
    surroundings: Arc<Surroundings>,
}

impl Environment {
    fn of(surroundings: Surroundings) -> Self {
        Self { intensity: 1.0, rotation: 0.0, revision: Revision::fresh(), surroundings: surroundings.into() }
    }

    /// From an equirectangular panorama: rows of linear RGB from the zenith down, with −Z in the middle and +X to its right.
    /// Values that are negative or not numbers count as 0.
    pub fn new(width: u32, height: u32, pixels: Vec<[f32; 3]>) -> Result<Self, ModelError> {
        let expected = (width as usize).saturating_mul(height as usize);
        if pixels.len() != expected {
            return Err(ModelError::Length { what: "a panorama's pixels", found: pixels.len(), expected });
        }
        if expected == 0 {
            return Err(ModelError::Invalid("a panorama has no pixels".into()));
        }
        Ok(Self::of(Surroundings::Panorama([width, height], pixels)))
    }

    /// From your own `wgpu::Texture`, which is read by world directions: six square layers of a filterable colour format, with
    /// `TEXTURE_BINDING` usage. It is read when first drawn; after drawing into it again, make a new `Environment`.
    pub fn from_cube_map<T: Any + PartialEq + Send + Sync>(texture: T) -> Self {
        Self::of(Surroundings::Cube(HostObject::new(texture)))
    }

    /// Sets [`Self::intensity`].
    pub fn with_intensity(self, intensity: f32) -> Self {
        Self { intensity, ..self }
    }

    /// Sets [`Self::rotation`].
    pub fn with_rotation(self, radians: f32) -> Self {
        Self { rotation: radians, ..self }
    }

    /// What it shows, and a stamp that only its clones share.
    #[doc(hidden)]
    pub fn surroundings(&self) -> (&Surroundings, Revision) {
        (&self.surroundings, self.revision)
    }
}

impl PartialEq for Environment {
    fn eq(&self, other: &Self) -> bool {
        (self.revision, self.intensity, self.rotation) == (other.revision, other.intensity, other.rotation)
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment")
            .field("intensity", &self.intensity)
            .field("rotation", &self.rotation)
            .finish_non_exhaustive()
    }
}
