//! The slow part of showing a scene, which a worker does so that the page stays alive.

use std::io;
use std::path::Path;

use js_sys::{Function, Uint8Array};
use throng::io::{Files, Pack, SceneFile, SceneOptions};
use throng::{Progress, Scene};
use throng_viewer::gallery;
use wasm_bindgen::prelude::*;

/// A gallery scene as it is built, or else a file.
pub type Loaded = (Scene, Option<SceneFile>);

/// The gallery's scenes.
#[wasm_bindgen(js_name = galleryNames)]
pub fn gallery_names() -> Vec<String> {
    gallery::ENTRIES.map(|entry| entry.name.to_owned()).into()
}

/// Builds a gallery scene, and packs it for `View::show`.
#[wasm_bindgen(js_name = buildGallery)]
pub fn build_gallery(name: &str, count: Option<usize>) -> Result<Vec<u8>, JsError> {
    let entry =
        gallery::find(Path::new(name)).ok_or_else(|| JsError::new("there is no such gallery scene"))?;
    Ok(((entry.build)(count.unwrap_or(entry.default_count)), None).pack()?)
}

/// Loads a scene file or a model, and packs it for `View::show`.
///
/// `read` gives the bytes at a path, or `undefined` if there is no such file, or throws. `advance` is told the share that is done.
#[wasm_bindgen(js_name = loadFile)]
pub fn load_file(path: &str, read: Function, advance: Function) -> Result<Vec<u8>, JsError> {
    let files = Files::from_fn(move |path| {
        match read.call1(&JsValue::NULL, &path.to_string_lossy().as_ref().into()) {
            Ok(bytes) => bytes.dyn_ref().map(Uint8Array::to_vec).ok_or(io::ErrorKind::NotFound.into()),
            Err(thrown) => Err(io::Error::other(String::from(js_sys::Error::from(thrown).message()))),
        }
    });
    let progress = Progress::calling(move |share| _ = advance.call1(&JsValue::NULL, &share.into()));
    // `read` keeps to the site, or to what was dropped, so a model may use all of that.
    let root = if path.starts_with('/') { "/" } else { "." };
    let options = SceneOptions::default().files(files).asset_root(root).progress(progress);
    Ok((Scene::default(), Some(SceneFile::open(path, &options)?)).pack()?)
}
