//! The frames that make up one picture.

use throng_scene::{NoteKind, Scene, Severity};
use wgpu::CommandEncoder;

use super::shot::{Jitter, Shot};
use super::{Headless, Use};
use crate::api::Renderer;
use crate::error::Error;
use crate::report::Report;
use crate::settings::Show;
use crate::target::{Attachment, Turn};

impl Headless {
    /// Submits every frame of a picture: one for its labels, and one for each sample.
    pub(super) fn draw_samples(&mut self, earlier: Option<&Scene>, scene: &Scene) -> Result<Report, Error> {
        let is_temporal = self.renderer.settings().temporal;
        let had_history = std::mem::replace(&mut self.has_history, is_temporal);
        let [ids, normals, motion] = [
            (self.wants_ids(), Use::Identities),
            (self.normals, Use::Normals),
            (earlier.is_some(), Use::Motion),
        ]
        .map(|(is_wanted, purpose)| is_wanted.then(|| self.texture(purpose)));
        let labels = [Attachment::Identity, Attachment::Normal, Attachment::Motion]
            .into_iter()
            .zip([&ids, &normals, &motion]);
        let (mut labelled, mut reports) = (self.shot(None, Jitter::None), Vec::new());
        labelled.textures.extend(labels.filter_map(|(attachment, view)| Some((attachment, view.clone()?))));
        let has_labels = labelled.textures.len() > 1;
        if has_labels {
            labelled.view = self.views[1].clone();
        }
        if has_labels || (self.samples == 1 && !is_temporal) {
            let scenes: Vec<_> = earlier.into_iter().chain([scene]).collect();
            for (index, scene) in scenes.iter().enumerate() {
                labelled.turn = self.turn(index as u32, scenes.len() as u32);
                reports
                    .push(self.draw_sample(|renderer, encoder| labelled.record(renderer, encoder, scene))?);
            }
        }
        if is_temporal {
            let shot = self.shot(None, Jitter::Own);
            for _ in 0..if had_history { 1 } else { self.samples } {
                reports.push(self.draw_sample(|renderer, encoder| shot.record(renderer, encoder, scene))?);
            }
        } else if self.samples > 1 {
            for sample in 0..self.samples {
                reports.push(self.add_sample(scene, sample)?);
            }
        }
        let sum = |earlier: Report, mut later: Report| {
            // The labels' frame may have had more to say.
            earlier
                .notes
                .iter()
                .filter(|note| matches!(note.kind, NoteKind::Target | NoteKind::NoMotion | NoteKind::Device))
                .for_each(|note| match note.severity {
                    Severity::Warning => later.notes.warn_of(note.kind, &note.subject, &note.message),
                    Severity::Error => later.notes.error_of(note.kind, &note.subject, &note.message),
                });
            Report {
                bytes_uploaded: earlier.bytes_uploaded + later.bytes_uploaded,
                pipelines_compiled: earlier.pipelines_compiled + later.pipelines_compiled,
                cpu_ms: earlier.cpu_ms + later.cpu_ms,
                ..later
            }
        };
        Ok(reports.into_iter().reduce(sum).expect("there is at least one sample"))
    }

    /// That of one of the `count` frames that a view draws for a picture.
    fn turn(&self, index: u32, count: u32) -> Turn {
        match (self.is_repeatable && index == 0, count) {
            (false, _) => Turn::Later,
            (true, 1) => Turn::Only,
            (true, _) => Turn::First,
        }
    }

    /// Draws one jittered sample into the running average, and after the last copies that to the picture.
    fn add_sample(&mut self, scene: &Scene, sample: u32) -> Result<Report, Error> {
        let (turn, device) = (self.turn(sample, self.samples), self.gpu.device().clone());
        let shot = Shot { turn, ..self.shot(Some(Use::Sample), Jitter::Sample(sample)) };
        let [one, average, colour] =
            [Use::Sample, Use::Average, Use::Picture].map(|purpose| self.texture(purpose));
        let (mut mixer, is_last) = (std::mem::take(&mut self.mixer), sample + 1 == self.samples);
        let report = self.draw_sample(|renderer, encoder| {
            let report = shot.record(renderer, encoder, scene);
            mixer.mix(&device, encoder, [&one, &average], 1.0 / f64::from(sample + 1), false);
            if is_last {
                // A mask's bytes are shares of a pixel, not light.
                mixer.mix(&device, encoder, [&average, &colour], 1.0, renderer.settings().show != Show::Mask);
            }
            report
        });
        self.mixer = mixer;
        report
    }

    fn draw_sample(
        &mut self,
        work: impl FnOnce(&mut Renderer, &mut CommandEncoder) -> Report,
    ) -> Result<Report, Error> {
        self.throttle()?;
        if self.progress.is_cancelled() {
            return Err(Error::Cancelled);
        }
        self.draw(true, work)
    }
}
