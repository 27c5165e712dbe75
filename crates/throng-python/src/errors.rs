//! Throng's errors as the exceptions that Python programs expect.

use pyo3::exceptions::{PyFileNotFoundError, PyOSError, PyPermissionError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use throng::io::ErrorKind;

const ENOENT: i32 = 2;

pyo3::create_exception!(
    throng,
    DeviceError,
    PyRuntimeError,
    "The graphics device cannot be used, or has failed."
);
pyo3::create_exception!(
    throng,
    NoAdapterError,
    DeviceError,
    "There is no graphics adapter, or not the one asked for."
);

pub trait Raise {
    fn raise(self) -> PyErr;
}

impl Raise for throng::io::Error {
    fn raise(self) -> PyErr {
        match (self.kind(), self.path()) {
            (ErrorKind::NotFound, Some(path)) => {
                PyFileNotFoundError::new_err((ENOENT, self.cause().to_owned(), path.as_os_str().to_owned()))
            }
            (ErrorKind::NotFound | ErrorKind::Io, _) => PyOSError::new_err(self.to_string()),
            (ErrorKind::Forbidden, _) => PyPermissionError::new_err(self.to_string()),
            _ => invalid(self),
        }
    }
}

impl Raise for throng::Error {
    fn raise(self) -> PyErr {
        match self {
            Self::NoAdapter | Self::NoSuchAdapter { .. } => {
                NoAdapterError::new_err(format!("{self}. `throng.diagnose()` prints what was found"))
            }
            Self::Size { .. } => invalid(self),
            Self::File(error) => error.raise(),
            _ => DeviceError::new_err(self.to_string()),
        }
    }
}

pub fn invalid(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
