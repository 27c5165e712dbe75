//! Does ahead, on any thread, the slow work that a scene's first frame would do.

use rayon::prelude::*;
use throng_scene::internal::{Groups, Source};
use throng_scene::{NoteKind, Notes, Scene};

use super::calibration::Trial;
use crate::plan::{Abilities, Lens, Outline};
use crate::record::Rehearsal;
use crate::resident::{Ahead, Fitting};
use crate::settings::{Raster, Settings};
use crate::shader::pipelines::Tally;
use crate::target::{Formats, Target};

/// Compiles a renderer's pipelines, and readies models and images for upload, so that its frames need not.
///
/// It comes from [`Renderer::warmer`](crate::Renderer::warmer), with the settings of that moment. Send it to another thread:
/// frames go on while it works. It uploads nothing, and uses no encoder or queue.
#[derive(Clone)]
pub struct Warmer {
    pub(super) device: wgpu::Device,
    pub(super) ahead: Ahead,
    pub(super) abilities: Abilities,
    pub(super) formats: Formats,
    pub(super) settings: Settings,
    /// The frames that will time the rasterisers, if that is still to be done.
    pub(super) trials: Vec<Trial>,
}

/// Frames use the global pool, and would wait there behind a compiler.
#[cfg(not(target_family = "wasm"))]
fn apart(work: impl FnOnce() + Send) {
    let threads = std::thread::available_parallelism().map_or(1, |count| (count.get() / 2).max(1));
    match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

#[cfg(target_family = "wasm")]
fn apart(work: impl FnOnce()) {
    work();
}

impl Warmer {
    /// Readies all that [`prepare`](crate::Renderer::prepare) may need for `scene`, from any camera and at any distance, and
    /// returns when that is done. Hidden things count. A scene of only the things that are to come will do, if it has the
    /// lights, fog and wind that they will meet.
    pub fn warm(&self, scene: &Scene, target: &Target) -> Notes {
        self.run(scene, target, true)
    }

    /// The same for [`render`](crate::Renderer::render) and `render_to`. `target` names the size, and the format of each texture.
    pub fn warm_for_render(&self, scene: &Scene, target: &Target) -> Notes {
        let mut sorted = target.clone();
        sorted.attachments.sort_by_key(|it| it.0 as usize);
        self.run(scene, &sorted, false)
    }

    fn run(&self, scene: &Scene, target: &Target, is_hosted: bool) -> Notes {
        let mut notes = Notes::default();
        if let Some(problem) = target.problem(&self.formats, is_hosted) {
            notes.error_of(NoteKind::Target, "target", problem);
        } else if let Some(problem) = scene.camera.problem() {
            notes.error_of(NoteKind::Camera, "camera", problem);
        } else {
            for trial in &self.trials {
                self.rehearse(&trial.scene, &trial.settings, &Trial::target(), false, &mut notes);
            }
            self.rehearse(scene, &self.settings, target, is_hosted, &mut notes);
            // The trials may yet choose the hardware.
            if self.settings.raster == Raster::Auto
                && self.trials.iter().any(|it| it.settings.raster == Raster::Hardware)
            {
                let settings = Settings { raster: Raster::Hardware, ..self.settings.clone() };
                self.rehearse(scene, &settings, target, is_hosted, &mut Notes::default());
            }
        }
        notes
    }

    fn rehearse(
        &self,
        scene: &Scene,
        settings: &Settings,
        target: &Target,
        is_hosted: bool,
        notes: &mut Notes,
    ) {
        let Self { device, ahead, abilities, formats, .. } = self;
        apart(|| {
            let mut all = Groups::default();
            all.update(scene, notes);
            let groups: Vec<_> = all
                .groups
                .iter()
                .filter(|group| group.model.triangles() > 0 && !matches!(group.source, Source::Nothing))
                .collect();
            let lens = Lens::new(target, is_hosted, None, settings, 0, notes);
            let outline = &Outline::new(scene, settings, target, lens, abilities, notes);
            let keys =
                Rehearsal { device, ahead, abilities, formats, settings, target, outline }.pipelines(&groups);
            let compile = |key| {
                let mut tally = Tally::default();
                ahead.pipelines.get(key, &mut tally);
                tally.failure
            };
            for error in
                Vec::from_iter(keys).into_par_iter().with_max_len(1).filter_map(compile).collect::<Vec<_>>()
            {
                notes.error_of(NoteKind::Device, "device", format!("it refused a pipeline: {error}"));
            }
            ahead.stock(&groups, Fitting::new(device, settings.compress_textures), scene.sky.occlusion);
        });
    }
}

impl std::fmt::Debug for Warmer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Warmer").field("settings", &self.settings).finish_non_exhaustive()
    }
}
