//! Plain values, between Python and Rust.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use throng::Key;
use throng::glam::{Affine2, DVec3, Vec3};

use crate::errors::invalid;

pub type Any<'py> = Bound<'py, PyAny>;
pub type Dict<'py> = Bound<'py, PyDict>;

/// A value that goes both ways.
pub trait Cross: Sized {
    fn take(value: &Any<'_>) -> PyResult<Self>;
    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>>;
}

/// A struct whose fields are a dictionary's entries, spelt with `color`.
pub trait Fields {
    /// Takes those that are there.
    fn absorb(&mut self, entries: &Dict<'_>) -> PyResult<()>;
    fn entries<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>>;
}

pub fn attribute<T: Cross>(value: &Any<'_>, name: &str) -> PyResult<T> {
    T::take(&value.getattr(name)?)
}

/// One of the package's dataclasses.
pub fn dataclass<'py>(name: &str, entries: Dict<'py>) -> PyResult<Any<'py>> {
    entries.py().import("throng")?.getattr(name)?.call((), Some(&entries))
}

macro_rules! entries {
    ($py:expr; $($name:literal => $value:expr),+ $(,)?) => {{
        let entries = pyo3::types::PyDict::new($py);
        $(entries.set_item($name, $crate::cross::Cross::give(&$value, $py)?)?;)+
        entries
    }};
}

macro_rules! fields {
    ($type:ty: $($field:ident),+) => {
        impl $crate::cross::Fields for $type {
            fn absorb(&mut self, entries: &$crate::cross::Dict<'_>) -> PyResult<()> {
                $(if let Some(value) = entries.get_item(stringify!($field).replace("colour", "color"))? {
                    self.$field = $crate::cross::Cross::take(&value)?;
                })+
                Ok(())
            }

            fn entries<'py>(&self, py: Python<'py>) -> PyResult<$crate::cross::Dict<'py>> {
                let entries = pyo3::types::PyDict::new(py);
                $(entries.set_item(
                    stringify!($field).replace("colour", "color"),
                    $crate::cross::Cross::give(&self.$field, py)?,
                )?;)+
                Ok(entries)
            }
        }
    };
}

pub(crate) use {entries, fields};

macro_rules! as_they_are {
    ($($type:ty),+) => {$(
        impl Cross for $type {
            fn take(value: &Any<'_>) -> PyResult<Self> {
                value.extract()
            }

            fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
                self.into_bound_py_any(py)
            }
        }
    )+};
}

as_they_are!(bool, u8, u32, u64, usize, f64, String);

impl Cross for f32 {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        value.extract()
    }

    /// By way of its shortest decimal, so that 0.1 comes back as 0.1.
    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let short = self.to_string().parse().ok().filter(|&short: &f64| short as f32 == *self);
        short.unwrap_or(f64::from(*self)).give(py)
    }
}

impl<T: Cross> Cross for Option<T> {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        (!value.is_none()).then(|| T::take(value)).transpose()
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        self.as_ref().map_or_else(|| Ok(py.None().into_bound(py)), |value| value.give(py))
    }
}

pub fn tuple<'py, T: Cross>(py: Python<'py>, items: &[T]) -> PyResult<Any<'py>> {
    Ok(PyTuple::new(py, items.iter().map(|item| item.give(py)).collect::<PyResult<Vec<_>>>()?)?.into_any())
}

impl<T: Cross> Cross for Vec<T> {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        value.try_iter()?.map(|item| T::take(&item?)).collect()
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        tuple(py, self)
    }
}

impl<T: Cross, const N: usize> Cross for [T; N] {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        Vec::take(value)?.try_into().map_err(|_| invalid(format!("{value} must have {N} items")))
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        tuple(py, self)
    }
}

impl<A: Cross, B: Cross> Cross for (A, B) {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        Ok((A::take(&value.get_item(0)?)?, B::take(&value.get_item(1)?)?))
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        (self.0.give(py)?, self.1.give(py)?).into_bound_py_any(py)
    }
}

macro_rules! as_arrays {
    ($($type:ty: $from:expr, $to:expr;)+) => {$(
        impl Cross for $type {
            fn take(value: &Any<'_>) -> PyResult<Self> {
                Cross::take(value).map($from)
            }

            fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
                $to(self).give(py)
            }
        }
    )+};
}

as_arrays! {
    Vec3: Vec3::from_array, Vec3::to_array;
    DVec3: DVec3::from_array, DVec3::to_array;
    Affine2: |[[a, b, x], [c, d, y]]: [[f32; 3]; 2]| Affine2::from_cols_array(&[a, c, b, d, x, y]),
        |it: &Affine2| [0, 1].map(|row| it.to_cols_array_2d().map(|column| column[row]));
}

impl Cross for Key {
    fn take(value: &Any<'_>) -> PyResult<Self> {
        match value.extract::<String>() {
            Ok(name) => Ok(name.into()),
            Err(_) => {
                value.extract::<u64>().map(Self::from).or_else(|_| value.extract::<i64>().map(Self::from))
            }
        }
    }

    fn give<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        match self.as_name() {
            Some(name) => name.into_bound_py_any(py),
            None => self.to_string().parse::<i128>()?.into_bound_py_any(py),
        }
    }
}
