//! Environment maps from image files.

use std::path::Path;

use throng_scene::Environment;

use crate::limits::Budget;
use crate::{Error, Files, Limits, images};

/// Loading for [`Environment`]s.
///
/// A file is an equirectangular panorama, twice as wide as it is high: Radiance `.hdr` or OpenEXR, or else an sRGB image
/// of any kind that a texture may be, KTX2 aside.
pub trait EnvironmentFile {
    /// Reads a file.
    fn load(path: impl AsRef<Path>) -> Result<Environment, Error>;

    /// Reads a file's bytes.
    fn from_bytes(bytes: &[u8]) -> Result<Environment, Error>;
}

impl EnvironmentFile for Environment {
    fn load(path: impl AsRef<Path>) -> Result<Environment, Error> {
        open(&Files::DISK, path.as_ref(), Limits::default())
    }

    fn from_bytes(bytes: &[u8]) -> Result<Environment, Error> {
        decode(bytes, Limits::default())
    }
}

pub(crate) fn open(files: &Files, path: &Path, limits: Limits) -> Result<Environment, Error> {
    decode(&files.read(path, &limits)?, limits).map_err(|error| error.in_file(path))
}

fn decode(bytes: &[u8], limits: Limits) -> Result<Environment, Error> {
    let ([width, height], pixels) = images::decode_light(bytes, &Budget::new(limits))?;
    // Crosses, strips and mirror balls are 4:3, 3:4, 6:1 and 1:1. A few texels have no shape to speak of.
    if width.max(height) > 16 && !(1.7..=2.4).contains(&(f64::from(width) / f64::from(height))) {
        return Err(Error::unsupported(format!(
            "it is {width}×{height}, but an equirectangular panorama is twice as wide as it is high; \
             convert a cube map or a mirror ball to one"
        )));
    }
    Ok(Environment::new(width, height, pixels)?)
}
