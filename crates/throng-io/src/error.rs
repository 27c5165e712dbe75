//! The one error type of the crate.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file does not exist.
    NotFound,
    /// The operating system could not read or write the file.
    Io,
    /// The file is damaged, or is not of the format it should be.
    Malformed,
    /// The file may be sound, but needs something that Throng does not have.
    Unsupported,
    /// The file is past one of the [`Limits`](crate::Limits).
    TooLarge,
    /// The file refers to a URL, or to a file outside the folders it may read.
    Forbidden,
}

/// Why a file could not be read or written. It prints as `path:line: cause`, leaving out what is unknown.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    path: Option<PathBuf>,
    line: Option<u64>,
    cause: String,
}

impl Error {
    /// An error that does not name a file yet.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, path: None, line: None, cause: cause.into() }
    }

    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    pub(crate) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    /// Says which piece of a file is at fault. A side file that the error names moves into the cause, which
    /// leaves room for the file that refers to it.
    pub(crate) fn within(self, piece: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{piece}: {self}"))
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.path.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Names the line, counted from 1.
    #[must_use]
    pub fn at_line(mut self, line: u64) -> Self {
        self.line = Some(line);
        self
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file, if the input came from one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The line, counted from 1, in a text file.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// The cause alone, without the file and line.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)
    }
}

/// Readable too, because it is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({:?})", self.kind)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::new(ErrorKind::NotFound, "no such file or folder"),
            _ => Self::new(ErrorKind::Io, error.to_string()),
        }
    }
}

impl From<throng_model::ModelError> for Error {
    fn from(error: throng_model::ModelError) -> Self {
        Self::malformed(error.to_string())
    }
}

/// Runs another crate's decoder, turning a panic on damaged input into an error.
pub(crate) fn contain_panic<T>(decode: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(Error::malformed("the compressed data is damaged")))
}
