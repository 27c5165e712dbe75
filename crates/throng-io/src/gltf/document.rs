//! A glTF file with everything it refers to in memory, and its compression undone.

use bytes::Bytes;
use serde_json::{Value, json};

use super::json::{out_of_range, push};
use crate::Error;

#[derive(Debug)]
pub(crate) struct Document {
    pub json: Value,
    /// The content of each of `bufferViews`.
    pub views: Vec<Bytes>,
    /// The file of each of `images`. A model can do without one.
    pub images: Vec<Result<Bytes, Error>>,
    /// The length of all views, which bounds any honest count.
    pub(super) data_bytes: usize,
}

impl Document {
    pub fn empty() -> Self {
        let generator = concat!("Throng ", env!("CARGO_PKG_VERSION"));
        let json = json!({ "asset": { "version": "2.0", "generator": generator } });
        Self { json, views: Vec::new(), images: Vec::new(), data_bytes: 0 }
    }

    pub fn view(&self, index: usize) -> Result<&Bytes, Error> {
        self.views.get(index).ok_or_else(|| out_of_range("bufferViews", index, self.views.len()))
    }

    pub fn add_view(&mut self, bytes: Bytes) -> usize {
        self.data_bytes = self.data_bytes.saturating_add(bytes.len());
        self.views.push(bytes);
        push(&mut self.json, "bufferViews", json!({}))
    }

    /// Adds an image file, or the reason why it could not be had.
    pub fn add_image(&mut self, json: Value, file: Result<Bytes, Error>) -> usize {
        self.images.push(file);
        push(&mut self.json, "images", json)
    }
}
