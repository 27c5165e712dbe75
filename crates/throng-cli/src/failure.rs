//! Why a command stopped.

use std::fmt;

#[derive(Debug)]
pub enum Failure {
    /// The arguments do not go together.
    Usage(String),
    Other(String),
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Other(error.to_string())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Usage(message) | Self::Other(message)) = self;
        f.write_str(message)
    }
}
