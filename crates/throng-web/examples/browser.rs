//! The library alone in a browser: a model from bytes, a device, and a picture, with nothing that blocks.
//!
//! `docs/browser.md` says how to build it. JavaScript then calls `await draw(bytes, 640, 360)`, and gets a PNG.

#[cfg(target_family = "wasm")]
mod exported {
    use throng::io::TextureFile;
    use throng::prelude::*;
    use wasm_bindgen::prelude::*;

    /// Draws a row of copies of the model in a file's `bytes`.
    #[wasm_bindgen]
    pub async fn draw(bytes: Vec<u8>, width: u32, height: u32) -> Result<Vec<u8>, JsError> {
        let mut scene = Scene::new(Camera::look_at([0, 2, 6], [0, 0, 0]));
        let row = Batch::from_fn(3, |index| Instance::at([2.0 * index as f64 - 2.0, 0.0, 0.0]));
        scene.place("row", &Model::from_bytes(&bytes)?, row);

        let gpu = throng::Gpu::open_async(None, None).await?;
        let picture = Headless::on(&gpu, [width, height])?.render_async(&scene).await?;
        Ok(throng::Texture::new(width, height, picture.colour.pixels)?.to_png()?)
    }
}

fn main() {}
