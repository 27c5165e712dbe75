//! A scene at one moment, which is drawn or searched while Python edits on.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use rayon::prelude::*;
use throng::{Ground, IdRange, Key, Placed, Placement, Ray, Region};

use crate::cross::{Any, Cross, Dict, entries};
use crate::errors::invalid;
use crate::handles::packed;
use crate::work::briefly;

#[pyclass(frozen, module = "throng._native")]
pub struct Snapshot(pub throng::Scene);

#[pymethods]
impl Snapshot {
    fn packed<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        packed(py, &self.0)
    }

    fn id_table<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let ranges = briefly(py, || Ok(IdRange::all(&self.0)))?;
        let entry = |(range, placed): (&IdRange, &Placed)| {
            Ok(entries!(py;
                "key" => range.key, "first" => range.first, "count" => range.count, "class" => range.class,
                "category" => placed.category.as_ref().unwrap_or(&placed.key).clone(),
            ))
        };
        PyTuple::new(py, ranges.iter().zip(self.0.placed()).map(entry).collect::<PyResult<Vec<_>>>()?)
    }

    fn pick<'py>(
        &self,
        py: Python<'py>,
        origin: [f64; 3],
        direction: [f64; 3],
    ) -> PyResult<Option<Dict<'py>>> {
        let Some(hit) = briefly(py, || Ok(self.0.pick(Ray::new(origin, direction))))? else {
            return Ok(None);
        };
        Ok(Some(entries!(py;
            "key" => hit.key, "row" => hit.instance, "distance" => hit.distance, "point" => hit.point, "normal" => hit.normal,
        )))
    }

    fn within<'py>(&self, py: Python<'py>, centre: [f64; 3], radius: f64) -> PyResult<Any<'py>> {
        let found = briefly(py, || Ok(self.0.within(&Region::sphere(centre, radius))))?;
        found.into_iter().map(|found| (found.key, found.instance)).collect::<Vec<_>>().give(py)
    }

    /// NaN where there is no ground.
    fn heights<'py>(
        &self,
        key: &Any<'py>,
        xz: PyReadonlyArray2<'_, f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, key, points) = (key.py(), Key::take(key)?, xz.as_slice()?);
        let object = self.0.get(&key).and_then(|placed| match &placed.placement {
            Placement::One(instance) => Some((&placed.model, instance)),
            _ => None,
        });
        let (model, instance) = object
            .ok_or_else(|| invalid(format!("`{key}` must be a single object; place it at an Instance")))?;
        let heights: Vec<f64> = briefly(py, || {
            let ground = Ground::new(model, instance);
            Ok(points
                .par_chunks_exact(2)
                .map(|xz| ground.height_at(xz[0], xz[1]).unwrap_or(f64::NAN))
                .collect())
        })?;
        Ok(heights.into_pyarray(py))
    }
}
