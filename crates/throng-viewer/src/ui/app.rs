//! The viewer's state, and the life of one frame.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use eframe::egui::{self, Rect, Sense, Theme, Ui};
use eframe::egui_wgpu::RenderState;
use serde_json::Value;
use throng::glam::DVec3;
use throng::{Hit, Note, NoteKind, Renderer, Report, Scene, Settings, Show, Texture};

use super::canvas::Canvas;
use super::content::{Content, bounds_of, scene_bounds};
use super::costs::Costs;
use super::dials::{self, Dials, Overrides};
use super::legend::legend;
use super::navigation::{Mode, Navigation, Steering};
use super::overlay::Overlay;
use super::rest::{Inputs, Rest};
use super::selection::Selection;
use super::snapshot::snapshot;
use crate::report;

pub const PANEL_WIDTH: f32 = 250.0;

/// How a viewer starts.
#[derive(Default)]
pub struct Start {
    /// The renderer's.
    pub settings: Settings,
    /// Pixels of error, in place of the scene's.
    pub tolerance: Option<f32>,
    /// In place of the scene's.
    pub density_scale: Option<f32>,
    /// In place of the scene's.
    pub sky_occlusion: Option<bool>,
    /// Pixels of the picture and the panel together.
    pub size: [u32; 2],
    /// Seconds at which scenes stand still. Without it they move, from 0.
    pub time: Option<f64>,
    /// Whether the panel lists the notes, since the host does not.
    pub lists_notes: bool,
}

/// What the user wants that only the host can do.
pub enum Request {
    /// Load something, and [`show`](Viewer::show) it.
    Open {
        /// A file, or a gallery scene's name.
        path: PathBuf,
        /// How many of its main thing it should hold.
        count: Option<usize>,
    },
    /// Keep this picture.
    Save(Texture),
}

/// A picture that can be steered, and a panel of dials and counters.
pub struct Viewer {
    /// Whether the panel is shown.
    pub panel_is_open: bool,
    /// For the host to take.
    pub requests: Vec<Request>,
    gpu: RenderState,
    renderer: Renderer,
    canvas: Canvas,
    rest: Rest,
    snapshots: Vec<Receiver<Texture>>,
    seconds: f64,
    start_time: f64,
    /// The content's first frame, as the canvas counts and as the renderer does.
    first_frame: Option<[u64; 2]>,
    pub(super) lists_notes: bool,
    /// `None` follows the scene's own camera.
    pub(super) navigation: Option<Navigation>,
    pub(super) selection: Selection,
    pub(super) content: Option<Content>,
    pub(super) dials: Dials,
    /// The count dial's value, which takes effect when it is let go.
    pub(super) new_count: Option<usize>,
    pub(super) costs: Costs,
    pub(super) report: Option<Report>,
}

impl Viewer {
    /// One that shows nothing yet. The error is a message for the user.
    pub fn new(window: &eframe::CreationContext, start: Start) -> Result<Self, &'static str> {
        // A second layout pass would render the scene twice.
        window.egui_ctx.options_mut(|options| options.max_passes = NonZeroUsize::MIN);
        window.egui_ctx.set_theme(Theme::Dark);
        let gpu = window.wgpu_render_state.clone().ok_or("the window has no graphics device")?;
        let (mut overrides, mut settings, [width, height]) =
            (Overrides::default(), start.settings, start.size);
        (overrides.tolerance, overrides.density_scale) = (start.tolerance, start.density_scale);
        (overrides.sky_occlusion, settings.timing) = (start.sky_occlusion, true);
        let moving = start.time.is_none();
        Ok(Self {
            panel_is_open: true,
            requests: Vec::new(),
            renderer: Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue),
            canvas: Canvas::new(&gpu, [width.saturating_sub(PANEL_WIDTH as u32), height]),
            rest: Rest::default(),
            snapshots: Vec::new(),
            seconds: 0.0,
            start_time: start.time.unwrap_or(0.0),
            first_frame: None,
            lists_notes: start.lists_notes,
            navigation: None,
            selection: Selection::default(),
            content: None,
            dials: Dials { overrides, settings, mode: Mode::Orbit, moving, cells: false, frozen: false },
            new_count: None,
            costs: Costs::default(),
            report: None,
            gpu,
        })
    }

    /// Its device.
    pub fn gpu(&self) -> &RenderState {
        &self.gpu
    }

    /// As the dials have them.
    pub fn settings(&self) -> &Settings {
        &self.dials.settings
    }

    /// The picture's, in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.canvas.size()
    }

    /// What it shows.
    pub fn content(&self) -> Option<&Content> {
        self.content.as_ref()
    }

    /// Takes over a renderer that is ready for what is about to be shown.
    pub fn set_renderer(&mut self, renderer: Renderer) {
        (self.renderer, self.costs.frame) = (renderer, 0);
    }

    /// Shows `content`. If it has the path of what was shown, the camera, the time and a model's count stay as they were.
    pub fn show(&mut self, mut content: Content) {
        let RenderState { adapter, device, queue, .. } = self.gpu.clone();
        content.attach(throng::Gpu::with_device(adapter, device, queue));
        match self.content.as_ref().filter(|shown| shown.path == content.path) {
            Some(shown) => _ = content.set_count(shown.count().unwrap_or(1), self.canvas.aspect()),
            None => {
                (self.navigation, self.seconds, self.dials.frozen) = (None, self.start_time, false);
                (self.selection, self.costs) = Default::default();
            }
        }
        (self.content, self.first_frame, self.report) = (Some(content), None, None);
    }

    /// Shows nothing.
    pub fn clear(&mut self) {
        (self.content, self.first_frame, self.report) = (None, None, None);
    }

    /// Those of loading, and of the last frame.
    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        let loaded = self.content.iter().flat_map(|content| content.notes.iter());
        loaded.chain(self.report.iter().flat_map(|report| report.notes.iter()))
    }

    /// The last frame's, without its notes.
    pub fn report(&self) -> Option<Value> {
        Some(report::to_json(&self.gpu.adapter.get_info().name, self.report.as_ref()?, &self.costs.counters))
    }

    /// How many frames of the content the GPU has finished: 0 until their counters have begun to come.
    pub fn frames_drawn(&self) -> u64 {
        let counted = self.first_frame.filter(|&[_, frame]| self.costs.frame >= frame);
        counted.map_or(0, |[before, _]| self.canvas.drawn().saturating_sub(before))
    }

    /// What the user has clicked on.
    pub fn selected(&self) -> Option<&Hit> {
        self.selection.hit()
    }

    /// The eye and the point that it looks at, unless the view follows the scene's camera.
    pub fn pose(&self) -> Option<[DVec3; 2]> {
        self.navigation.as_ref().map(Navigation::pose)
    }

    /// Moves the camera to a [`pose`](Self::pose), and says whether that is one.
    pub fn set_pose(&mut self, pose: [DVec3; 2]) -> bool {
        let scene = self.state_scene();
        self.navigation = self.take_camera(&scene).moved_to(pose);
        self.navigation.is_some()
    }

    /// Asks for the picture as it is on screen. It comes as a [`Request::Save`].
    pub fn save_picture(&mut self) {
        if self.report.is_some() {
            self.snapshots.push(snapshot(&self.gpu.device, &self.gpu.queue, self.canvas.texture()));
        }
    }

    fn set_count(&mut self, count: usize) {
        let Some(content) = &mut self.content else { return };
        if content.set_count(count, self.canvas.aspect()) {
            (self.navigation, self.rest) = Default::default();
        } else {
            self.requests.push(Request::Open { path: content.path.clone(), count: Some(count) });
        }
    }

    /// The scene as the dials and the user's camera have it.
    fn state_scene(&mut self) -> Scene {
        let mut scene =
            self.content.as_mut().map_or_else(Scene::default, |content| content.scene_at(self.seconds));
        self.dials.overrides.apply(&mut scene);
        scene.camera = self.navigation.map_or(scene.camera, |navigation| navigation.camera());
        scene
    }

    fn take_camera(&mut self, scene: &Scene) -> &mut Navigation {
        let distance = self.content.as_ref().map_or(5.0, |content| content.pivot_distance);
        self.navigation.get_or_insert_with(|| Navigation::new(&scene.camera, distance))
    }

    /// Frames what is selected, or else everything.
    pub(super) fn frame(&mut self, scene: &Scene) {
        let aspect = self.canvas.aspect();
        if let Some(bounds) =
            self.selection.corners(scene).and_then(bounds_of).or_else(|| scene_bounds(scene))
        {
            self.take_camera(scene).frame(bounds, aspect);
        }
    }

    fn render(&mut self, scene: &Scene) {
        let is_baking =
            |report: &Report| report.notes.iter().any(|note| note.kind == NoteKind::ImpostorPending);
        if self.report.as_ref().is_none_or(is_baking) {
            self.rest = Rest::default();
        }
        let Dials { overrides, settings, .. } = &self.dials;
        let (overrides, settings, size) = (overrides.clone(), settings.clone(), self.canvas.size());
        if !self.rest.wants_frame(Inputs {
            seconds: self.seconds,
            camera: scene.camera,
            size,
            overrides,
            settings,
        }) {
            return;
        }
        let settings = self.renderer.settings_mut();
        *settings = self.dials.settings.clone();
        settings.wait_for_impostors = self.first_frame.is_none();
        let before = self.canvas.begun();
        let report = self.canvas.render(&self.gpu, &mut self.renderer, scene);
        self.first_frame.get_or_insert([before, report.frame]);
        self.report = Some(report);
    }

    /// Steers, renders, and paints the picture with what lies over it. Says where it is.
    pub(super) fn picture(&mut self, ui: &mut Ui, mut scene: Scene) -> Rect {
        let (view, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        let pixels = (view.rect.size() * ui.pixels_per_point()).round();
        // A screen with more pixels than a texture may have keeps its shape.
        let longest = self.gpu.device.limits().max_texture_dimension_2d as f32;
        let pixels = pixels * (longest / pixels.max_elem()).min(1.0);
        self.canvas.resize(&self.gpu, [pixels.x as u32, pixels.y as u32]);
        let size = self.canvas.size();

        let mut steering = Steering::of_pointer(&view);
        if !ui.egui_wants_keyboard_input() {
            ui.input(|input| steering.add_keys(input));
        }
        let culling_camera = &mut self.dials.settings.culling_camera;
        *culling_camera = self.dials.frozen.then(|| culling_camera.unwrap_or(scene.camera));
        if steering != Steering::default() {
            let mode = self.dials.mode;
            self.take_camera(&scene).steer(steering, mode);
        }
        scene.camera = self.navigation.map_or(scene.camera, |navigation| navigation.camera());
        if let Some(pointer) = view.interact_pointer_pos().filter(|_| view.clicked()) {
            let pixel = (pointer - view.rect.min) / view.rect.size() * pixels;
            self.selection.pick(&scene, scene.camera.ray(pixel.into(), size));
        }
        if self.content.is_some() && !self.canvas.is_behind() {
            self.render(&scene);
        }
        self.costs.record(self.renderer.measurements());

        if let Some(content) = &self.content {
            let whole = Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
            painter.image(self.canvas.id(), view.rect, whole, egui::Color32::WHITE);
            let overlay = Overlay::new(painter.clone(), view.rect, &scene.camera);
            if self.dials.cells {
                overlay.cells(throng::cell_bounds(&scene));
            }
            if let Some(frozen) = self.dials.settings.culling_camera.filter(|frozen| *frozen != scene.camera)
            {
                overlay.frustum(&frozen, size, content.pivot_distance * 2.0);
            }
            content.label(&overlay, size, dials::tolerance(&scene));
            self.selection.highlight(&overlay, &scene, content.file());
            if matches!(self.dials.settings.show, Show::Levels | Show::Wireframe) {
                legend(&painter, self.costs.levels());
            }
        }
        view.rect
    }

    /// Takes in what has happened since the last frame, and returns the scene to draw.
    pub(super) fn advance(&mut self, context: &egui::Context) -> Scene {
        if let Some(count) = self.new_count.take_if(|_| !context.input(|input| input.pointer.any_down())) {
            self.set_count(count);
        }
        self.snapshots
            .retain(|it| it.try_recv().map(|picture| self.requests.push(Request::Save(picture))).is_err());
        if self.dials.moving && self.content.is_some() {
            self.seconds += f64::from(context.input(|input| input.stable_dt.min(0.25)));
        }
        self.state_scene()
    }
}
