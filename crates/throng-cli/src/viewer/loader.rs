//! Loading and reloading, on a thread of their own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, SystemTime};

use eframe::egui_wgpu::RenderState;
use throng::{Lod, Progress, Renderer, Settings, wgpu};
use throng_viewer::gallery;
use throng_viewer::ui::{Content, target};

use crate::args::Switches;
use crate::failure::Outcome;
use crate::stage::open_subject;

const POLL: Duration = Duration::from_millis(200);

pub enum Event {
    Began(Progress),
    Loaded(Box<Content>, Option<Box<Warmed>>),
    Failed(String),
}

/// A renderer that has compiled its shaders and staged a scene, and the commands that it recorded.
/// They are submitted by the window's thread, since a submission must not race a resize.
pub struct Warmed {
    pub renderer: Renderer,
    pub commands: wgpu::CommandBuffer,
}

/// Loads one scene, and again whenever one of its files changes, until it is dropped.
pub struct Loader {
    pub events: Receiver<Event>,
    _alive: Sender<()>,
}

impl Loader {
    pub fn start(path: PathBuf, switches: Switches, gpu: RenderState, settings: Settings) -> Self {
        let ((sender, events), (alive, dropped)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            let mut watch = Watch::default();
            watch.add(std::slice::from_ref(&path));
            // OpenGL lends its one context to a thread at a time, so there the window would wait anyway.
            let mut settings = Some(settings).filter(|_| gpu.adapter.get_info().backend != wgpu::Backend::Gl);
            for progress in std::iter::repeat_with(Progress::new) {
                if sender.send(Event::Began(progress.clone())).is_err() {
                    break;
                }
                let event = match open(&path, &switches, progress) {
                    Ok(mut content) => {
                        watch.add(content.files());
                        let warmed =
                            settings.take().map(|settings| warm(&gpu, settings, &mut content, switches.size));
                        Event::Loaded(Box::new(content), warmed)
                    }
                    Err(failure) => Event::Failed(failure.to_string()),
                };
                if sender.send(event).is_err() || !watch.wait(&dropped) {
                    break;
                }
            }
        });
        Self { events, _alive: alive }
    }
}

fn open(path: &Path, switches: &Switches, progress: Progress) -> Outcome<Content> {
    let is_scene_file = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    // A model's count is of copies, which the viewer lays out.
    let count =
        switches.count.filter(|_| is_scene_file || (gallery::find(path).is_some() && !path.is_file()));
    // A dial can turn levels on at any time, so they are always built.
    let subject = open_subject(path, &Switches { count, lod: Lod::Auto, ..switches.clone() }, progress)?;
    Ok(Content::new(path, subject, switches.count, switches.size))
}

fn warm(gpu: &RenderState, settings: Settings, content: &mut Content, size: [u32; 2]) -> Box<Warmed> {
    let mut renderer = Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue);
    *renderer.settings_mut() = settings;
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    renderer.render(&mut encoder, &content.scene_at(0.0), &target(&gpu.device, size));
    Box::new(Warmed { renderer, commands: encoder.finish() })
}

/// When a file was last written, and its length. `None` while it is missing.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

#[derive(Default)]
struct Watch(HashMap<PathBuf, Stamp>);

impl Watch {
    /// A file that is watched already keeps its stamp, so an edit made during a load is not missed.
    fn add(&mut self, files: &[PathBuf]) {
        for file in files {
            self.0.entry(file.clone()).or_insert_with(|| stamp(file));
        }
    }

    fn has_changed(&mut self) -> bool {
        let mut changed = false;
        for (file, known) in &mut self.0 {
            let now = stamp(file);
            changed |= std::mem::replace(known, now) != now;
        }
        changed
    }

    /// Waits for a change, and then for the writing to stop. False if the loader is dropped first.
    fn wait(&mut self, dropped: &Receiver<()>) -> bool {
        let mut changed = false;
        while dropped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            match self.has_changed() {
                false if changed => return true,
                now => changed = now,
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_appears_grows_or_goes_is_one_change_each() {
        let folder = tempfile::tempdir().unwrap();
        let (files, mut watch) = ([folder.path().join("trees.csv")], Watch::default());
        watch.add(&files);
        for text in [Some("x"), Some("x,y"), None] {
            assert!(!watch.has_changed());
            text.map_or_else(|| std::fs::remove_file(&files[0]), |text| std::fs::write(&files[0], text))
                .unwrap();
            watch.add(&files);
            assert!(watch.has_changed());
        }
    }
}
