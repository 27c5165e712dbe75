//! glTF 2.0, in and out.
//!
//! ```text
//! bytes ─► Document (plain glTF: side files read, compression undone) ─► read ─► Model
//!              └────────────── kept as the model's Source ──────────────► write ─► .glb
//! ```
//!
//! The JSON stays untyped. Typed glTF crates drop what they do not know, and saving must keep it; they also
//! trust counts and offsets that we check.

mod accessor;
mod document;
mod draco;
pub(crate) mod extensions;
mod far;
mod glb;
pub(crate) mod json;
mod level_table;
mod meshopt;
pub(crate) mod read;
mod source;
mod tidy;
mod transform;
mod unpack;
pub(crate) mod write;

pub(crate) use accessor::{Accessor, Component};
pub(crate) use document::Document;
pub(crate) use far::origin_of;
pub(crate) use unpack::{recognises, unpack};
