//! The viewer on a canvas.

use std::cell::RefMut;
use std::path::Path;

use eframe::egui::Ui;
use eframe::egui_wgpu::WgpuSetup;
use js_sys::{Function, Uint8Array};
use serde_json::{Value, json};
use throng::glam::DVec3;
use throng::io::{Pack, TextureFile};
use throng::{Raster, Settings, wgpu};
use throng_viewer::report::note_to_json;
use throng_viewer::ui::{Content, Request, Start, Viewer, device_setup};
use throng_viewer::{Subject, gallery};
use wasm_bindgen::prelude::*;

use crate::loading::Loaded;

#[wasm_bindgen]
extern "C" {
    /// What the address asks of the viewer.
    pub type Options;
    #[wasm_bindgen(method, getter)]
    fn webgl(this: &Options) -> bool;
    #[wasm_bindgen(method, getter)]
    fn panel(this: &Options) -> bool;
    #[wasm_bindgen(method, getter)]
    fn antialias(this: &Options) -> bool;
    #[wasm_bindgen(method, getter)]
    fn sky_occlusion(this: &Options) -> Option<bool>;
    #[wasm_bindgen(method, getter)]
    fn time(this: &Options) -> Option<f64>;
    #[wasm_bindgen(method, getter)]
    fn raster(this: &Options) -> Option<String>;
}

/// Tells the page of an event, by its name and its details. The page must not call back before this returns.
#[derive(Clone)]
struct Listener(Function);

impl Listener {
    fn tell(&self, event: &str, details: impl Into<JsValue>) {
        _ = self.0.call2(&JsValue::NULL, &event.into(), &details.into());
    }
}

struct App {
    viewer: Viewer,
    listener: Listener,
}

impl App {
    /// How things stand, once a frame is on screen.
    fn state(&self) -> Option<Value> {
        let (viewer, frames) = (&self.viewer, Some(self.viewer.frames_drawn()).filter(|&frames| frames > 0)?);
        let mut report = viewer.report()?;
        report["notes"] =
            viewer.notes().map(|it| note_to_json(it.kind, &it.subject, it.severity, &it.message)).collect();
        let selected =
            viewer.selected().map(|hit| json!({ "key": hit.key.to_string(), "instance": hit.instance }));
        let (camera, count) =
            (viewer.pose().map(|pose| pose.map(|it| it.to_array()).concat()), viewer.content()?.count());
        Some(
            json!({ "report": report, "frames": frames, "selected": selected, "camera": camera, "count": count }),
        )
    }
}

impl eframe::App for App {
    fn as_any_mut(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.viewer.ui(ui);
        for request in std::mem::take(&mut self.viewer.requests) {
            match request {
                Request::Open { path, count } => {
                    self.listener.tell("open", json!({ "scene": path, "count": count }).to_string())
                }
                Request::Save(picture) => match picture.to_png() {
                    Ok(png) => self.listener.tell("picture", Uint8Array::from(&png[..])),
                    Err(error) => self.listener.tell("failure", error.to_string()),
                },
            }
        }
        self.state().into_iter().for_each(|state| self.listener.tell("frame", state.to_string()));
    }
}

/// The page's handle on the viewer.
#[wasm_bindgen]
pub struct View(eframe::WebRunner);

#[wasm_bindgen]
impl View {
    /// Opens a device, and starts drawing. `listener` is told of each `frame`, and of `open`, `picture`, `failure` and `lost`.
    pub async fn start(
        canvas: web_sys::HtmlCanvasElement,
        options: Options,
        listener: Function,
    ) -> Result<View, JsValue> {
        let (mut setup, mut settings, listener) = (device_setup(), Settings::default(), Listener(listener));
        setup.instance_descriptor.backends =
            if options.webgl() { wgpu::Backends::GL } else { wgpu::Backends::BROWSER_WEBGPU };
        let mut web = eframe::WebOptions { dithering: false, ..Default::default() };
        web.wgpu_options.wgpu_setup = WgpuSetup::CreateNew(setup);
        let named = |raster: &Raster| options.raster() == Some(raster.to_string());
        settings.raster = [Raster::Compute, Raster::Hardware].into_iter().find(named).unwrap_or_default();
        settings.temporal = options.antialias();
        let size = [canvas.client_width(), canvas.client_height()].map(i32::unsigned_abs);
        let start = Start {
            settings,
            size,
            time: options.time(),
            sky_occlusion: options.sky_occlusion(),
            ..Start::default()
        };
        let create: eframe::AppCreator = Box::new(move |window| {
            crate::text::set_up(&window.egui_ctx);
            let (mut viewer, told) = (Viewer::new(window, start)?, listener.clone());
            viewer.panel_is_open = options.panel();
            viewer.gpu().device.set_device_lost_callback(move |_, cause| told.tell("lost", cause));
            Ok(Box::new(App { viewer, listener }))
        });
        let runner = eframe::WebRunner::new();
        runner.start(canvas, web, create).await?;
        Ok(Self(runner))
    }

    fn viewer(&self) -> Result<RefMut<'_, Viewer>, JsError> {
        let app = self.0.app_mut::<App>().ok_or_else(|| JsError::new("the viewer has stopped"))?;
        Ok(RefMut::map(app, |app| &mut app.viewer))
    }

    /// Shows what a worker has packed. `count` is that of a gallery scene, or of a model's copies.
    pub fn show(&self, name: &str, packed: Vec<u8>, count: Option<usize>) -> Result<(), JsError> {
        let (path, mut viewer, (built, file)) = (Path::new(name), self.viewer()?, Loaded::unpack(&packed)?);
        drop(packed);
        let subject = match (file, gallery::find(path)) {
            (Some(mut file), _) => {
                file.set_picture_size(viewer.size());
                // A file is never reloaded here, so one of the same name is another.
                viewer.clear();
                Subject::File(Box::new(file))
            }
            (None, Some(entry)) => Subject::of_gallery(entry, built, count.unwrap_or(entry.default_count)),
            (None, None) => return Err(JsError::new("there is no such gallery scene")),
        };
        let content = Content::new(path, subject, count, viewer.size());
        viewer.show(content);
        Ok(())
    }

    /// Moves the camera to an eye and the point that it looks at, and says whether the six numbers are that.
    #[wasm_bindgen(js_name = setCamera)]
    pub fn set_camera(&self, numbers: &[f64]) -> Result<bool, JsError> {
        let (&[eye, target], []) = numbers.as_chunks::<3>() else { return Ok(false) };
        Ok(self.viewer()?.set_pose([eye, target].map(DVec3::from)))
    }

    /// Shows or hides the dials.
    #[wasm_bindgen(js_name = togglePanel)]
    pub fn toggle_panel(&self) -> Result<(), JsError> {
        self.viewer()?.panel_is_open ^= true;
        Ok(())
    }

    /// Asks for a `picture` event.
    #[wasm_bindgen(js_name = savePicture)]
    pub fn save_picture(&self) -> Result<(), JsError> {
        self.viewer()?.save_picture();
        Ok(())
    }

    /// Stops drawing, and lets go of the device.
    pub fn stop(&self) {
        self.0.destroy();
    }
}
