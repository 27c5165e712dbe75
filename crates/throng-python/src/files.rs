//! Small files. Those that are written are replaced whole or not at all.

use std::path::PathBuf;

use numpy::PyReadonlyArray3;
use pyo3::prelude::*;
use throng::io::ShaderFile;

use crate::errors::Raise;
use crate::handles::image_of;
use crate::work::briefly;

#[pyfunction]
pub fn read_shader(py: Python<'_>, path: PathBuf) -> PyResult<String> {
    briefly(py, || throng::Shader::load(path).map(|shader| shader.source().to_string()).map_err(Raise::raise))
}

#[pyfunction]
pub fn write_atomically(py: Python<'_>, path: PathBuf, data: &[u8]) -> PyResult<()> {
    briefly(py, || throng::io::write_atomically(path, |file| file.write_all(data)).map_err(Raise::raise))
}

#[pyfunction]
pub fn save_image(py: Python<'_>, path: PathBuf, rgba: PyReadonlyArray3<'_, u8>) -> PyResult<()> {
    let (size, pixels) = image_of(&rgba)?;
    briefly(py, || throng::io::save_image(path, size, &pixels).map_err(Raise::raise))
}
