use rayon::prelude::*;

/// Why a mesh, texture, model or level was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// A list has the wrong number of entries.
    #[error("{what} has {found} entries, but needs {expected}")]
    Length {
        /// The list.
        what: &'static str,
        /// Its length.
        found: usize,
        /// The length it should have.
        expected: usize,
    },
    /// An index points past the end of its list.
    #[error("{what} {index} is out of range: there are {count}")]
    OutOfRange {
        /// What the index names.
        what: &'static str,
        /// The index.
        index: usize,
        /// The length of the list.
        count: usize,
    },
    /// A number is infinite or NaN.
    #[error("a number in {0} is infinite or NaN")]
    NotFinite(&'static str),
    /// A node is its own ancestor.
    #[error("node {0} is in a cycle: it is its own ancestor")]
    NodeCycle(usize),
    /// Hand-made levels cannot join automatic ones.
    #[error("the model has automatic levels: clear them before adding one by hand")]
    AutomaticLevels,
    /// Anything else, in words.
    #[error("{0}")]
    Invalid(String),
}

pub(crate) fn in_range(what: &'static str, index: usize, count: usize) -> Result<(), ModelError> {
    if index < count { Ok(()) } else { Err(ModelError::OutOfRange { what, index, count }) }
}

pub(crate) fn same_length(what: &'static str, found: usize, expected: usize) -> Result<(), ModelError> {
    if found == expected { Ok(()) } else { Err(ModelError::Length { what, found, expected }) }
}

pub(crate) fn finite(what: &'static str, values: &[f32]) -> Result<(), ModelError> {
    let is_finite = |some: &[f32]| some.iter().fold(true, |all, value| all & value.is_finite());
    if values.par_chunks(1 << 20).all(is_finite) { Ok(()) } else { Err(ModelError::NotFinite(what)) }
}
