//! What every command that draws starts with: a scene over time, and a renderer set up by the switches.

use std::path::{Path, PathBuf};
use std::thread;

use serde_json::Value;
use throng::io::{SceneFile, SceneOptions};
use throng::{Gpu, Headless, Lod, Model, Placed, Placement, Progress, Scene};
use throng_viewer::{Subject, gallery};

use crate::args::{Switches, Way};
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::outputs::Rows;

/// What the `SCENE` argument names. A file wins over a gallery scene of the same name.
pub fn open_subject(name: &Path, switches: &Switches, progress: Progress) -> Outcome<Subject> {
    if let Some(entry) = gallery::find(name).filter(|_| !name.is_file()) {
        if switches.clip.is_some() {
            return Err(Failure::Usage(
                "--clip is for a model that is shown alone, not a gallery scene".into(),
            ));
        }
        let count = switches.count.unwrap_or(entry.default_count);
        return Ok(Subject::of_gallery(entry, (entry.build)(count), count));
    }
    let is_builtin = Model::BUILTINS.iter().any(|builtin| name == Path::new(builtin));
    if name.extension().is_none() && !name.exists() && !is_builtin {
        let (name, scenes) = (name.display(), gallery::names());
        return Err(Failure::Other(format!("{name}: no such file, nor a gallery scene ({scenes})")));
    }
    if switches.count.is_some() {
        let message = format!("--count is for gallery scenes ({}); try --density-scale", gallery::names());
        return Err(Failure::Usage(message));
    }
    let options = SceneOptions::default()
        .picture_size(switches.size)
        .build_levels(switches.lod != Lod::Off)
        .progress(progress);
    let options = switches.asset_root.iter().fold(options, SceneOptions::asset_root);
    let options = switches.clip.iter().fold(options, SceneOptions::clip);
    Ok(Subject::File(Box::new(SceneFile::open(name, &options)?)))
}

pub struct Stage {
    pub headless: Headless,
    pub adapter: String,
    subject: Subject,
    switches: Switches,
}

impl Stage {
    pub fn open(name: &Path, switches: &Switches, way: Way, console: &mut Console) -> Outcome<Self> {
        let progress = console.begin_building("Loading");
        // Starting a driver takes about as long as loading a large scene.
        let (own_name, own_switches) = (name.to_owned(), switches.clone());
        let loading = thread::spawn(move || open_subject(&own_name, &own_switches, progress));
        let renderer = match open_renderer(switches) {
            Err(error @ throng::Error::Size { .. }) => {
                let tier =
                    switches.tier().map_or("this device".to_owned(), |tier| format!("the {tier} tier"));
                return Err(Failure::Other(format!("{error}, which is the limit of {tier}")));
            }
            other => other,
        };
        let mut subject = loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        if let Subject::File(file) = &subject {
            console.notes(file.notes());
        }
        let (mut headless, gpu) = renderer?;
        let adapter = gpu.name();
        subject.attach(gpu);
        headless.set_hosted(way.host);
        headless.settings_mut().temporal = way.temporal;
        Ok(Self { headless, adapter, subject, switches: switches.clone() })
    }

    pub fn scene_at(&mut self, seconds: f64) -> Scene {
        let mut scene = self.subject.scene_at(seconds);
        scene.detail.tolerance = self.switches.tolerance.or(scene.detail.tolerance);
        scene.detail.density_scale = self.switches.density_scale.unwrap_or(scene.detail.density_scale);
        scene.sky.occlusion = self.switches.sky_occlusion().unwrap_or(scene.sky.occlusion);
        scene
    }

    pub fn rows(&mut self) -> Rows {
        let Subject::File(file) = &mut self.subject else { return Rows::new() };
        let scene = file.scene_at(0.0);
        let renumbered = |placed: &Placed| {
            file.rows(&placed.key)?.enumerate().find(|(id, row)| id != row)?;
            Some(("rows", file.rows(&placed.key)?.collect()))
        };
        let named = |placed: &Placed| {
            let Placement::Batch(batch) = &placed.placement else { return None };
            let names = || (0..batch.len()).map(|instance| file.name(&placed.key, instance));
            names().any(|name| name.is_some()).then(|| ("names", names().collect::<Value>()))
        };
        let listed =
            |placed: &Placed| Some((placed.key.clone(), renumbered(placed).or_else(|| named(placed))?));
        scene.placed().iter().filter_map(listed).collect()
    }

    /// Every file that the scene was made from.
    pub fn inputs(&self) -> &[PathBuf] {
        self.subject.file().map_or(&[], SceneFile::files)
    }
}

fn open_renderer(switches: &Switches) -> Result<(Headless, Gpu), throng::Error> {
    let gpu = Gpu::open(switches.adapter.as_deref(), switches.tier())?;
    let mut headless = Headless::on(&gpu, switches.size)?;
    switches.configure(headless.settings_mut());
    Ok((headless, gpu))
}
