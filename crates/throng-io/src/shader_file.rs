//! Shaders from WGSL files.

use std::path::Path;

use throng_scene::Shader;

use crate::{Error, Files, Limits, text};

/// Loading for [`Shader`]s.
pub trait ShaderFile {
    /// Reads a file of hooks, in any encoding, and [names](Shader::with_name) it after its path.
    fn load(path: impl AsRef<Path>) -> Result<Shader, Error>;
}

impl ShaderFile for Shader {
    fn load(path: impl AsRef<Path>) -> Result<Shader, Error> {
        open(&Files::DISK, path.as_ref(), &Limits::default())
    }
}

pub(crate) fn open(files: &Files, path: &Path, limits: &Limits) -> Result<Shader, Error> {
    Ok(Shader::new(text::lines(&files.read(path, limits)?)).with_name(path.display().to_string()))
}
