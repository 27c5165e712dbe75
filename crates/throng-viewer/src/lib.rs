//! What the `throng` command and the web page share. It uses the library's public API only, and is not a stable API itself.

pub mod gallery;
pub mod report;
mod subject;
#[cfg(feature = "ui")]
pub mod ui;

pub use self::subject::Subject;
