//! Textures from image files, and back.

use std::path::Path;

use throng_model::Texture;

use crate::limits::Budget;
use crate::{Error, Files, Limits, images};

/// Loading for [`Texture`]s: PNG, JPEG, WebP, BMP, TGA, and Basis Universal in KTX2.
pub trait TextureFile {
    /// Reads a file.
    fn load(path: impl AsRef<Path>) -> Result<Texture, Error>;

    /// Reads a file's bytes.
    fn from_bytes(bytes: &[u8]) -> Result<Texture, Error>;

    /// The bytes of a PNG file.
    fn to_png(&self) -> Result<Vec<u8>, Error>;
}

impl TextureFile for Texture {
    fn load(path: impl AsRef<Path>) -> Result<Texture, Error> {
        let path = path.as_ref();
        Self::from_bytes(&Files::DISK.read(path, &Limits::default())?).map_err(|error| error.in_file(path))
    }

    fn from_bytes(bytes: &[u8]) -> Result<Texture, Error> {
        images::decode(bytes, &Budget::new(Limits::default()))
    }

    fn to_png(&self) -> Result<Vec<u8>, Error> {
        images::encode_png(self)
    }
}
