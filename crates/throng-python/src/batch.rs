//! A batch that scenes watch for edits.

use std::sync::Mutex;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use throng::glam::Quat;
use throng::{Instance, Light};

use crate::columns::{Arrays, split};
use crate::cross::{Any, Cross, Dict};
use crate::errors::invalid;
use crate::handles::{Reduced, reduced, unpacked};
use crate::work::{briefly, lock};

pub struct Edited {
    pub batch: throng::Batch,
    /// How often the user has edited it.
    pub edits: u64,
}

#[pyclass(frozen, module = "throng._native")]
pub struct Batch(pub Mutex<Edited>);

impl From<throng::Batch> for Batch {
    fn from(batch: throng::Batch) -> Self {
        Self(Mutex::new(Edited { batch, edits: 0 }))
    }
}

fn check_rows(batch: &throng::Batch, rows: &[usize]) -> PyResult<()> {
    let missing = rows.iter().find(|&&row| batch.get(row).is_none());
    missing.map_or(Ok(()), |row| {
        Err(PyIndexError::new_err(format!(
            "there is no row {row} in this batch of {}; `rows` lists them",
            batch.len()
        )))
    })
}

impl Batch {
    pub fn now(&self) -> throng::Batch {
        lock(&self.0).batch.clone()
    }

    /// The instance that an `Instance` in Python stands for.
    pub fn first(&self) -> Instance {
        lock(&self.0).batch.get(0).copied().unwrap_or_default()
    }

    fn edit<T: Send>(
        &self,
        py: Python<'_>,
        edit: impl FnOnce(&mut throng::Batch) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        briefly(py, || {
            let mut own = lock(&self.0);
            own.edits += 1;
            edit(&mut own.batch)
        })
    }
}

#[pymethods]
impl Batch {
    #[new]
    fn new(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        unpacked::<throng::Batch>(py, packed).map(Self::from)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        reduced(this, &this.get().now())
    }

    #[staticmethod]
    fn of(py: Python<'_>, count: usize, arrays: &Dict<'_>, dynamic: bool) -> PyResult<Self> {
        let arrays = Arrays::borrow(arrays)?;
        let columns = arrays.columns();
        let batch = briefly(py, || Ok(throng::Batch::from_fn(count, |row| columns.instance(row, row))))?;
        Ok(if dynamic { batch.dynamic() } else { batch }.into())
    }

    fn __len__(&self) -> usize {
        lock(&self.0).batch.len()
    }

    fn is_dynamic(&self) -> bool {
        lock(&self.0).batch.is_dynamic()
    }

    fn copy(&self) -> Self {
        self.now().into()
    }

    fn equals(&self, py: Python<'_>, other: &Self) -> bool {
        py.detach(|| self.now() == other.now())
    }

    fn rows<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        py.detach(|| self.now().iter().map(|(row, _)| row as i64).collect::<Vec<_>>()).into_pyarray(py)
    }

    /// Entry `n` of each array is for `rows[n]`; with no `rows`, for the `n`th row that has not been removed.
    fn update(
        &self,
        py: Python<'_>,
        rows: Option<PyReadonlyArray1<'_, usize>>,
        arrays: &Dict<'_>,
    ) -> PyResult<()> {
        let arrays = Arrays::borrow(arrays)?;
        let (columns, rows) = (arrays.columns(), rows.as_ref().map(|rows| rows.as_slice()).transpose()?);
        self.edit(py, |batch| {
            match rows {
                Some(rows) => {
                    check_rows(batch, rows)?;
                    for (entry, &row) in rows.iter().enumerate() {
                        batch.get_mut(row).into_iter().for_each(|instance| columns.edit(entry, instance));
                    }
                }
                None if (0..batch.len()).all(|row| batch.get(row).is_some()) => {
                    batch.update(|row, instance| columns.edit(row, instance));
                }
                None => batch
                    .iter_mut()
                    .enumerate()
                    .for_each(|(entry, (_, instance))| columns.edit(entry, instance)),
            }
            Ok(())
        })
    }

    fn append<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        arrays: &Dict<'_>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let arrays = Arrays::borrow(arrays)?;
        let columns = arrays.columns();
        let push = |batch: &mut throng::Batch| {
            Ok((0..count).map(|at| batch.push(columns.instance(at, batch.len())) as i64).collect())
        };
        self.edit::<Vec<_>>(py, push).map(|rows| rows.into_pyarray(py))
    }

    fn remove(&self, py: Python<'_>, rows: PyReadonlyArray1<'_, usize>) -> PyResult<()> {
        let rows = rows.as_slice()?;
        self.edit(py, |batch| {
            check_rows(batch, rows).map(|()| rows.iter().for_each(|&row| _ = batch.remove(row)))
        })
    }

    fn read<'py>(&self, py: Python<'py>, column: &str) -> PyResult<Bound<'py, PyArray2<f64>>> {
        fn each<T: Into<f64>, const N: usize>(
            batch: &throng::Batch,
            of: impl Fn(&Instance) -> [T; N],
        ) -> (Vec<f64>, usize) {
            (batch.iter().flat_map(|(_, instance)| of(instance).map(Into::into)).collect(), N)
        }
        let batch = &self.now();
        let (values, width) = py.detach(|| match column {
            "position" => Ok(each(batch, |it| it.position.to_array())),
            "matrix" => {
                Ok(each(batch, |it| throng::glam::DMat4::from(it.transform()).transpose().to_cols_array()))
            }
            "scale" => Ok(each(batch, |it| split(it.basis).1.to_array())),
            "quaternion" => Ok(each(batch, |it| Quat::from_mat3(&split(it.basis).0).to_array())),
            "color" => Ok(each(batch, |it| it.colour)),
            _ => Err(invalid(format!("there is no column {column}"))),
        })?;
        values.into_pyarray(py).reshape([batch.len(), width])
    }

    fn carry<'py>(&self, light: &Any<'py>) -> PyResult<Any<'py>> {
        let own = Light::take(light)?;
        self.now().iter().map(|(_, instance)| own.carried_by(instance)).collect::<Vec<_>>().give(light.py())
    }
}
