//! What headless rendering returns.

use super::ids::{Ids, InstanceBox};
use super::readback::Readback;
use crate::error::Error;
use crate::report::Report;

/// One finished frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// The picture itself.
    pub colour: Image,
    /// Metres along the view at each pixel's centre, row by row; infinity for the sky.
    pub depth: Option<Vec<f32>>,
    /// Which instance is at each pixel's centre.
    pub ids: Option<Ids>,
    /// The box and area of each instance that is in `ids`, in order of ID.
    pub boxes: Option<Vec<InstanceBox>>,
    /// The unit shading normal at each pixel's centre, in world axes; zero for the sky.
    pub normals: Option<Vec<[f32; 3]>>,
    /// Pixels that the surface at each pixel's centre has moved, x right and y down. The sky moves as the camera turns.
    pub motion: Option<Vec<[f32; 2]>>,
    /// The frame's report, with its own measurement.
    pub report: Report,
}

/// Eight-bit sRGB pixels.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// Red, green, blue and alpha, row by row from the top. Alpha is 255.
    pub pixels: Vec<u8>,
}

impl Image {
    pub(super) fn read(colour: Readback, [width, height]: [u32; 2]) -> Result<Self, Error> {
        Ok(Self { width, height, pixels: colour.texels(|rgba: [u8; 4]| rgba)?.into_flattened() })
    }

    /// Writes a JPEG for `.jpg` or `.jpeg`, linear OpenEXR for `.exr`, and a PNG for any other name. A missing folder is
    /// made, and the file is replaced whole or not at all.
    #[cfg(feature = "io")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), Error> {
        Ok(throng_io::save_image(path, [self.width, self.height], &self.pixels)?)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({}x{})", self.width, self.height)
    }
}
