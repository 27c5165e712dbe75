//! The viewer's state, and the life of one frame.

use std::path::PathBuf;

use eframe::egui::{self, Key, Modifiers, Sense, Ui, ViewportCommand};
use eframe::egui_wgpu::RenderState;
use throng::{NoteKind, Notes, Progress, Renderer, Report, Scene, Settings, Show};

use super::canvas::Canvas;
use super::content::{Content, bounds_of, scene_bounds};
use super::costs::Costs;
use super::dials::{self, Dials, Overrides};
use super::loader::{Event, Loader};
use super::navigation::{Mode, Navigation, Steering};
use super::overlay::{Overlay, banner};
use super::selection::Selection;
use crate::args::Switches;
use crate::console::Console;
use crate::failure::Failure;
use crate::report;

pub const PANEL_WIDTH: f32 = 250.0;

/// How things stood when the window closed.
#[derive(Default)]
pub struct Ending {
    pub report: Option<serde_json::Value>,
    pub notes: Notes,
}

pub struct Viewer<'a> {
    /// Prints notes as they appear. A mended mistake does not count at the end, so it is not the command's.
    console: Console,
    ending: &'a mut Ending,
    gpu: RenderState,
    renderer: Renderer,
    canvas: Canvas,
    loader: Loader,
    /// What the loader was asked for, which after a failure is not what is shown.
    path: PathBuf,
    switches: Switches,
    /// `None` follows the scene's own camera.
    navigation: Option<Navigation>,
    selection: Selection,
    seconds: f64,
    pub panel_is_open: bool,
    pub content: Option<Content>,
    pub loading: bool,
    progress: Progress,
    pub failure: Option<String>,
    pub dials: Dials,
    /// The count dial's value, which takes effect when it is let go.
    pub new_count: Option<usize>,
    pub costs: Costs,
    pub report: Option<Report>,
}

impl<'a> Viewer<'a> {
    pub fn new(gpu: RenderState, path: PathBuf, mut switches: Switches, ending: &'a mut Ending) -> Self {
        let mut settings = Settings::default();
        switches.configure(&mut settings);
        (settings.tier, settings.timing, settings.temporal) = (switches.tier(), true, true);
        // These two become dials, so that they can be put back to the scene's values.
        let mut overrides = Overrides::default();
        (overrides.tolerance, overrides.density_scale) =
            (switches.tolerance.take(), switches.density_scale.take());
        switches.size[0] = switches.size[0].saturating_sub(PANEL_WIDTH as u32);
        let canvas = Canvas::new(&gpu, switches.size);
        switches.size = canvas.size();
        Self {
            renderer: Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue),
            loader: Loader::start(path.clone(), switches.clone(), gpu.clone(), settings.clone()),
            dials: Dials {
                overrides,
                settings,
                mode: Mode::Orbit,
                moving: true,
                cells: false,
                frozen: false,
            },
            navigation: None,
            selection: Selection::default(),
            seconds: 0.0,
            panel_is_open: true,
            content: None,
            loading: true,
            progress: Progress::new(),
            failure: None,
            new_count: None,
            costs: Costs::default(),
            report: None,
            console: Console::default(),
            ending,
            gpu,
            canvas,
            path,
            switches,
        }
    }

    fn load(&mut self, path: PathBuf, count: Option<usize>) {
        (self.path, self.switches.count, self.switches.size) = (path, count, self.canvas.size());
        let (gpu, settings) = (self.gpu.clone(), self.dials.settings.clone());
        self.loader = Loader::start(self.path.clone(), self.switches.clone(), gpu, settings);
    }

    pub fn open(&mut self, path: PathBuf) {
        self.load(path, None);
    }

    fn set_count(&mut self, count: usize) {
        let Some(content) = &mut self.content else { return };
        if content.set_count(count, self.canvas.aspect()) {
            self.navigation = None;
        } else {
            let path = content.path.clone();
            self.load(path, Some(count));
        }
    }

    fn receive(&mut self, context: &egui::Context) {
        while let Ok(event) = self.loader.events.try_recv() {
            self.loading = matches!(event, Event::Began(_));
            match event {
                Event::Began(progress) => self.progress = progress,
                Event::Failed(cause) => self.fail(cause),
                Event::Loaded(content, warmed) => {
                    if let Some(warmed) = warmed {
                        self.gpu.queue.submit([warmed.commands]);
                        self.renderer = warmed.renderer;
                    }
                    self.show(*content, context);
                }
            }
        }
    }

    fn fail(&mut self, cause: String) {
        self.console.failure(&Failure::Other(cause.clone()));
        self.failure = Some(cause);
    }

    fn show(&mut self, mut content: Content, context: &egui::Context) {
        self.console.notes(&content.notes);
        let RenderState { adapter, device, queue, .. } = self.gpu.clone();
        content.attach(throng::Gpu::with_device(adapter, device, queue));
        match self.content.as_ref().filter(|shown| shown.path == content.path) {
            // A table or model caught half-written must not empty a scene that was whole.
            Some(shown) if content.notes.has_errors() && !shown.notes.has_errors() => {
                self.failure = Some(content.notes.to_string());
                return;
            }
            Some(shown) => _ = content.set_count(shown.count().unwrap_or(1), self.canvas.aspect()),
            None => {
                (self.navigation, self.seconds, self.dials.frozen) = (None, 0.0, false);
                (self.selection, self.costs) = Default::default();
            }
        }
        let name = content.path.file_name().unwrap_or_default().display();
        context.send_viewport_cmd(ViewportCommand::Title(format!("{name} - Throng")));
        (self.content, self.failure) = (Some(content), None);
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
    pub fn frame(&mut self, scene: &Scene) {
        let aspect = self.canvas.aspect();
        if let Some(bounds) =
            self.selection.corners(scene).and_then(bounds_of).or_else(|| scene_bounds(scene))
        {
            self.take_camera(scene).frame(bounds, aspect);
        }
    }

    pub fn follow_scene_camera(&mut self) {
        self.navigation = None;
    }

    /// Keys are taken before any widget sees them, so that Space never presses a button instead.
    fn shortcuts(&mut self, context: &egui::Context, scene: &Scene) {
        // An even number of presses within one slow frame leaves a switch as it was.
        let presses = |key| context.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let dials = &mut self.dials;
        for (key, switch) in [
            (Key::P, &mut dials.moving),
            (Key::B, &mut dials.cells),
            (Key::X, &mut dials.frozen),
            (Key::T, &mut dials.settings.temporal),
            (Key::O, &mut dials.settings.occlusion),
            (Key::H, &mut self.panel_is_open),
        ] {
            *switch ^= presses(key) % 2 == 1;
        }
        for (key, show) in [(Key::Space, Show::Wireframe), (Key::L, Show::Levels)] {
            (0..presses(key)).for_each(|_| dials.toggle_show(show));
        }
        for (key, factor) in [(Key::OpenBracket, 0.5), (Key::CloseBracket, 2.0)] {
            (0..presses(key)).for_each(|_| dials.overrides.scale_tolerance(scene, factor));
        }
        if presses(Key::C) % 2 == 1 {
            dials.mode = if dials.mode == Mode::Orbit { Mode::Fly } else { Mode::Orbit };
        }
        // Left for an open menu to see too.
        if context.input(|input| input.key_pressed(Key::Escape)) {
            self.selection = Selection::default();
        }
        if presses(Key::F) > 0 {
            self.frame(scene);
        }
        if presses(Key::R) > 0 {
            self.follow_scene_camera();
        }
        if context.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Q)) {
            context.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    /// Steers, renders, and paints the picture with what lies over it.
    pub fn picture(&mut self, ui: &mut Ui, mut scene: Scene) {
        let (view, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        let pixels = (view.rect.size() * ui.pixels_per_point()).round();
        self.canvas.resize(&self.gpu, [pixels.x as u32, pixels.y as u32]);
        let size = self.canvas.size();

        let mut steering = Steering::of_mouse(&view);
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
            let pixel = (pointer - view.rect.min) * ui.pixels_per_point();
            self.selection.pick(&scene, scene.camera.ray(pixel.into(), size));
        }

        if let Some(content) = &self.content {
            *self.renderer.settings_mut() = self.dials.settings.clone();
            let report = self.canvas.render(&self.gpu, &mut self.renderer, &scene);
            self.costs.record(self.renderer.measurements());
            self.console.notes(&report.notes);
            self.report = Some(report);
            let whole = egui::Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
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
        }
        let share =
            || self.progress.share().map_or(String::new(), |share| format!(" {}%", (100.0 * share) as u32));
        let loading = self.loading.then(|| format!("Loading {}…{}", self.path.display(), share()));
        banner(&painter, loading.as_deref(), self.failure.as_deref());
    }

    /// Takes in what has happened since the last frame, and returns the scene to draw.
    pub fn advance(&mut self, context: &egui::Context) -> Scene {
        if let Some(path) = context.input(|input| Some(input.raw.dropped_files.first()?.path().to_owned())) {
            self.open(path);
        }
        if let Some(count) = self.new_count.take_if(|_| !context.input(|input| input.pointer.any_down())) {
            self.set_count(count);
        }
        self.receive(context);
        if self.dials.moving && self.content.is_some() {
            self.seconds += f64::from(context.input(|input| input.stable_dt.min(0.25)));
        }
        let scene = self.state_scene();
        if !context.text_edit_focused() {
            self.shortcuts(context, &scene);
        }
        scene
    }

    /// Records how things stand, for the command to report.
    pub fn end(&mut self) {
        let adapter = self.gpu.adapter.get_info().name;
        self.content.iter().for_each(|content| self.ending.notes.merge(&content.notes));
        self.report.iter().for_each(|report| self.ending.notes.merge(&report.notes));
        self.failure.iter().for_each(|cause| self.ending.notes.error_of(NoteKind::File, "scene", cause));
        self.ending.report =
            self.report.as_ref().map(|last| report::to_json(&adapter, last, &self.costs.counters));
    }
}
