//! Large values that Python holds and passes back without looking inside: images and poses.

use std::path::PathBuf;

use numpy::{PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use throng::io::{EnvironmentFile, Pack, TextureFile};

use crate::cross::Any;
use crate::errors::{Raise, invalid};
use crate::work::{briefly, interruptibly};

/// What `__reduce__` returns: a class, which is called with the bytes.
pub type Reduced<'py> = PyResult<(Any<'py>, (Bound<'py, PyBytes>,))>;

pub fn packed<'py>(py: Python<'py>, value: &(impl Pack + Sync)) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(py, &briefly(py, || value.pack().map_err(Raise::raise))?))
}

pub fn reduced<'py>(handle: &Any<'py>, value: &(impl Pack + Sync)) -> Reduced<'py> {
    Ok((handle.get_type().into_any(), (packed(handle.py(), value)?,)))
}

pub fn unpacked<T: Pack + Send>(py: Python<'_>, bytes: &[u8]) -> PyResult<T> {
    briefly(py, || T::unpack(bytes).map_err(Raise::raise))
}

/// An array's width and height, and a copy of its elements, which are in C's order.
pub fn image_of<T: numpy::Element + Copy>(array: &PyReadonlyArray3<'_, T>) -> PyResult<([u32; 2], Vec<T>)> {
    let side = |axis: usize| u32::try_from(array.shape()[axis]).map_err(invalid);
    Ok(([side(1)?, side(0)?], array.as_slice()?.to_vec()))
}

#[pyclass(frozen, eq, module = "throng._native")]
#[derive(PartialEq)]
pub struct Texture(pub throng::Texture);

#[pymethods]
impl Texture {
    #[new]
    fn new(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        unpacked(py, packed).map(Self)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduced(this, &this.get().0)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        interruptibly(py, |_| throng::Texture::load(path).map(Self).map_err(Raise::raise))
    }

    #[staticmethod]
    fn of(rgba: PyReadonlyArray3<'_, u8>) -> PyResult<Self> {
        let ([width, height], pixels) = image_of(&rgba)?;
        throng::Texture::new(width, height, pixels).map(Self).map_err(invalid)
    }

    fn size(&self) -> (u32, u32) {
        (self.0.width(), self.0.height())
    }

    fn pixels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray3<u8>>> {
        PyArray1::from_slice(py, self.0.pixels()).reshape([
            self.0.height() as usize,
            self.0.width() as usize,
            4,
        ])
    }

    fn to_png(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        briefly(py, || self.0.to_png().map_err(Raise::raise))
    }
}

/// An environment at intensity 1, unturned.
#[pyclass(frozen, eq, module = "throng._native")]
#[derive(PartialEq)]
pub struct Panorama(pub throng::Environment);

#[pymethods]
impl Panorama {
    #[new]
    fn new(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        unpacked(py, packed).map(Self)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduced(this, &this.get().0)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        interruptibly(py, |_| throng::Environment::load(path).map(Self).map_err(Raise::raise))
    }

    #[staticmethod]
    fn of(rgb: PyReadonlyArray3<'_, f32>) -> PyResult<Self> {
        let ([width, height], light) = image_of(&rgb)?;
        throng::Environment::new(width, height, light.as_chunks().0.to_vec()).map(Self).map_err(invalid)
    }
}

/// Joint poses and morph weights, from `Model.pose`.
#[pyclass(frozen, eq, module = "throng._native")]
#[derive(PartialEq)]
pub struct Pose(pub throng::Pose);

#[pymethods]
impl Pose {
    #[new]
    fn new(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        unpacked(py, packed).map(Self)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduced(this, &this.get().0)
    }

    fn __repr__(&self) -> &'static str {
        "<Pose>"
    }
}
