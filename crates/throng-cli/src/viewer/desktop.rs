//! What a window adds to the viewer: files on disk, a title, and a terminal.

use std::path::PathBuf;

use eframe::egui::{self, Color32, FontId, Key, Modifiers, Painter, Rect, Ui, ViewportCommand, vec2};
use throng::io::save_png;
use throng::{NoteKind, Notes, Progress, Settings, Texture};
use throng_viewer::ui::{Content, Request, Start, Viewer};

use super::loader::{Event, Loader};
use crate::args::Switches;
use crate::console::Console;
use crate::failure::Failure;

/// How things stood when the window closed.
#[derive(Default)]
pub struct Ending {
    pub report: Option<serde_json::Value>,
    pub notes: Notes,
}

pub struct Desktop<'a> {
    viewer: Viewer,
    /// Prints notes as they appear. A mended mistake does not count at the end, so it is not the command's.
    console: Console,
    ending: &'a mut Ending,
    loader: Loader,
    /// What the loader was asked for, which after a failure is not what is shown.
    path: PathBuf,
    switches: Switches,
    /// `None` once it has loaded or failed.
    progress: Option<Progress>,
    failure: Option<String>,
}

fn load(viewer: &Viewer, path: PathBuf, switches: &Switches) -> Loader {
    let switches = Switches { size: viewer.size(), ..switches.clone() };
    Loader::start(path, switches, viewer.gpu().clone(), viewer.settings().clone())
}

impl<'a> Desktop<'a> {
    pub fn new(
        window: &eframe::CreationContext,
        path: PathBuf,
        switches: Switches,
        ending: &'a mut Ending,
    ) -> Result<Self, &'static str> {
        let mut settings = Settings::default();
        switches.configure(&mut settings);
        (settings.tier, settings.temporal) = (switches.tier(), true);
        let Switches { tolerance, density_scale, size, .. } = switches;
        let sky_occlusion = switches.sky_occlusion();
        let viewer = Viewer::new(
            window,
            Start { settings, tolerance, density_scale, sky_occlusion, size, time: None, lists_notes: true },
        )?;
        Ok(Self {
            loader: load(&viewer, path.clone(), &switches),
            console: Console::default(),
            progress: Some(Progress::new()),
            failure: None,
            viewer,
            ending,
            path,
            switches,
        })
    }

    fn open(&mut self, path: PathBuf, count: Option<usize>) {
        (self.path, self.switches.count) = (path, count);
        self.loader = load(&self.viewer, self.path.clone(), &self.switches);
    }

    fn receive(&mut self, context: &egui::Context) {
        while let Ok(event) = self.loader.events.try_recv() {
            self.progress = None;
            match event {
                Event::Began(progress) => self.progress = Some(progress),
                Event::Failed(cause) => {
                    self.console.failure(&Failure::Other(cause.clone()));
                    self.failure = Some(cause);
                }
                Event::Loaded(content, warmed) => {
                    if let Some(warmed) = warmed {
                        self.viewer.gpu().queue.submit([warmed.commands]);
                        self.viewer.set_renderer(warmed.renderer);
                    }
                    self.show(*content, context);
                }
            }
        }
    }

    fn show(&mut self, content: Content, context: &egui::Context) {
        self.console.notes(&content.notes);
        // A table or model caught half-written must not empty a scene that was whole.
        let was_whole = |shown: &Content| shown.path == content.path && !shown.notes.has_errors();
        if content.notes.has_errors() && self.viewer.content().is_some_and(was_whole) {
            self.failure = Some(content.notes.to_string());
            return;
        }
        let name = content.path.file_name().unwrap_or_default().display();
        context.send_viewport_cmd(ViewportCommand::Title(format!("{name} - Throng")));
        self.viewer.show(content);
        self.failure = None;
    }

    /// In the current folder, under the first name that is free.
    fn save_picture(&self, picture: &Texture) {
        let mut names = (1..).map(|number| PathBuf::from(format!("throng-{number}.png")));
        let path = names.find(|path| !path.exists()).unwrap_or_default();
        match save_png(&path, [picture.width(), picture.height()], picture.pixels()) {
            Ok(()) => self.console.status("Wrote", path.display()),
            Err(error) => self.console.failure(&error.into()),
        }
    }
}

impl eframe::App for Desktop<'_> {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        if let Some(path) = ui.input(|input| Some(input.raw.dropped_files.first()?.path().to_owned())) {
            self.open(path, None);
        }
        if ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Q)) {
            ui.send_viewport_cmd(ViewportCommand::Close);
        }
        self.receive(ui.ctx());
        let picture = self.viewer.ui(ui);
        self.viewer.notes().for_each(|it| self.console.note(it.kind, &it.subject, it.severity, &it.message));
        for request in std::mem::take(&mut self.viewer.requests) {
            match request {
                Request::Open { path, count } => self.open(path, count),
                Request::Save(picture) => self.save_picture(&picture),
            }
        }
        let loading = self.progress.as_ref().map(|progress| {
            let share =
                progress.share().map_or(String::new(), |share| format!(" {}%", (100.0 * share) as u32));
            format!("Loading {}…{share}", self.path.display())
        });
        let painter = Painter::new(ui.ctx().clone(), ui.layer_id(), picture);
        banner(&painter, loading.as_deref(), self.failure.as_deref());
    }

    fn on_exit(&mut self) {
        let notes = &mut self.ending.notes;
        for note in self.viewer.notes() {
            match note.severity {
                throng::Severity::Error => notes.error_of(note.kind, &note.subject, &note.message),
                _ => notes.warn_of(note.kind, &note.subject, &note.message),
            }
        }
        self.failure.iter().for_each(|cause| notes.error_of(NoteKind::File, "scene", cause));
        self.ending.report = self.viewer.report();
    }
}

/// Says what is loading, or else why it did not.
fn banner(painter: &Painter, loading: Option<&str>, failure: Option<&str>) {
    let Some(text) = loading.or(failure) else { return };
    let fill = if loading.is_some() { Color32::from_gray(40) } else { Color32::from_rgb(128, 0, 32) };
    let view = painter.clip_rect().shrink(12.0);
    // Monospaced, since a scene file's mistake is underlined beneath its line.
    let text =
        painter.layout(text.trim_end().to_owned(), FontId::monospace(12.0), Color32::WHITE, view.width());
    painter.rect_filled(Rect::from_min_size(view.min, text.size()).expand2(vec2(8.0, 6.0)), 4.0, fill);
    painter.galley(view.min, text, Color32::WHITE);
}
