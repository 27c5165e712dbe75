//! What a picture's IDs stand for, and COCO files of them.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use throng::{Ids, InstanceBox};

use crate::cross::{Any, Cross, tuple};
use crate::errors::{Raise, invalid};
use crate::handles::Reduced;
use crate::work::briefly;

/// The pixels of its `ids` have gone to NumPy.
#[pyclass(frozen, module = "throng._native")]
pub struct Labels {
    pub ids: Ids,
    pub boxes: Vec<InstanceBox>,
}

#[pymethods]
impl Labels {
    #[new]
    fn new(packed: &[u8]) -> PyResult<Self> {
        let (ids, boxes) = serde_json::from_slice(packed).map_err(invalid)?;
        Ok(Self { ids, boxes })
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        let bytes = serde_json::to_vec(&(&this.get().ids, &this.get().boxes)).map_err(invalid)?;
        Ok((this.get_type().into_any(), (PyBytes::new(this.py(), &bytes),)))
    }

    fn lookup<'py>(&self, py: Python<'py>, id: u32) -> PyResult<Any<'py>> {
        self.ids.lookup(id).map(|(key, row)| (key.clone(), row)).give(py)
    }

    /// Each thing's key, with its first ID and how many it has.
    fn table<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        self.ids.table().iter().map(|it| (it.key.clone(), [it.first, it.count])).collect::<Vec<_>>().give(py)
    }

    fn categories<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        tuple(py, self.ids.categories())
    }

    /// Rows of ID, class, row, x, y, width, height and area.
    fn boxes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let row = |it: &InstanceBox| {
            let (class, first) = self.ids.range_of(it.id).map_or((0, 0), |range| (range.class, range.first));
            let [x, y, width, height] = it.xywh();
            [it.id, class, it.id - first, x, y, width, height, it.area].map(i64::from)
        };
        self.boxes.iter().flat_map(row).collect::<Vec<_>>().into_pyarray(py).reshape([self.boxes.len(), 8])
    }

    fn annotate(
        &self,
        py: Python<'_>,
        pixels: PyReadonlyArray2<'_, u32>,
        number: u64,
        file_name: &str,
    ) -> PyResult<CocoFrame> {
        let (mut ids, size) = (self.ids.clone(), [1, 0].map(|axis| pixels.shape()[axis] as u32));
        ids.pixels = pixels.as_slice()?.to_vec();
        briefly(py, || Ok(CocoFrame(throng::CocoFrame::new(number, file_name, size, &ids, &self.boxes))))
    }
}

#[pyclass(frozen, module = "throng._native")]
pub struct CocoFrame(throng::CocoFrame);

#[pyfunction]
pub fn save_coco(py: Python<'_>, path: PathBuf, frames: Vec<Py<CocoFrame>>) -> PyResult<()> {
    let frames = frames.iter().map(|frame| Ok(frame.get().0.clone()));
    briefly(py, || throng::CocoFrame::save_all(path, frames).map_err(Raise::raise))
}

/// Makes one file of those that each hold a frame.
#[pyfunction]
pub fn join_coco(py: Python<'_>, path: PathBuf, parts: Vec<PathBuf>) -> PyResult<()> {
    briefly(py, || {
        throng::CocoFrame::save_all(path, parts.iter().map(throng::CocoFrame::load)).map_err(Raise::raise)
    })
}
