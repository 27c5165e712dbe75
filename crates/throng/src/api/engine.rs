//! Everything that a renderer keeps between calls, and what comes before and after each.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use throng_scene::internal::Groups;
use throng_scene::{Camera, NoteKind, Scene};
use wgpu::CommandEncoder;

use super::call::{Call, Job, Kept};
use super::frame::Prepared;
use super::views::Views;
use crate::gpu::{KEEP_FRAMES, catching, late_error};
use crate::report::Report;
use crate::resident::Ahead;

/// Raises its flag if dropped without `defuse`: the encoder that carried it was never submitted.
struct Tripwire(Option<Arc<AtomicBool>>);

impl Tripwire {
    fn defuse(mut self) {
        self.0 = None;
    }
}

impl Drop for Tripwire {
    fn drop(&mut self) {
        self.0.iter().for_each(|flag| flag.store(true, Relaxed));
    }
}

pub struct Engine {
    pub kept: Kept,
    pub groups: Groups,
    views: Views,
    uploads_lost: Arc<AtomicBool>,
    /// The call in which a pipeline first failed, until such pipelines are tried again.
    failing_since: Option<u64>,
}

impl Engine {
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue, ahead: Ahead) -> Self {
        let (groups, views, uploads_lost) = Default::default();
        Self {
            kept: Kept::new(adapter, device, queue, ahead),
            groups,
            views,
            uploads_lost,
            failing_since: None,
        }
    }

    pub fn frame(&mut self, encoder: &mut CommandEncoder, job: &Job<'_>) -> (Report, Option<Prepared>) {
        let started = web_time::Instant::now();
        if self.uploads_lost.swap(false, Relaxed) {
            self.kept.forget_uploads();
            self.views.forget();
        }
        let (device, context) = (self.kept.context.device.clone(), &mut self.kept.context);
        let key = self.views.begin(&mut context.clock, encoder, &job.request);
        context.memory.budget = job.settings.memory_budget;
        let (mut report, mut prepared) =
            (Report::empty(context.clock.call, self.kept.abilities(job.settings).tier), None);
        if let Some(problem) = job.request.problem(&job.scene.camera, &self.kept.formats, &device) {
            report.notes.error_of(NoteKind::Target, "target", problem);
        } else {
            self.groups.update(job.scene, &mut report.notes);
            let sky_alone = job.scene.camera.problem().map(|problem| {
                report.notes.error_of(NoteKind::Camera, "camera", problem);
                let mut scene = Scene::new(Camera::default());
                (scene.sky, scene.environment) = (job.scene.sky, job.scene.environment.clone());
                (scene, Groups::default())
            });
            let (scene, groups) = sky_alone.as_ref().map_or((job.scene, &self.groups), |it| (&it.0, &it.1));
            let follows_prepass =
                self.views.follows_prepass(&self.kept.context.clock, &scene.camera, &job.request);
            let call = Call {
                job: Job { scene, ..*job },
                groups,
                view: self.views.get(key),
                follows_prepass,
                report: &mut report,
            };
            match catching(&device, || call.record(&mut self.kept, encoder)) {
                (_, Some(error)) => report.notes.error_of(NoteKind::Device, "device", error),
                (drawn, None) => prepared = drawn,
            }
            self.groups.release();
        }
        late_error(&device)
            .into_iter()
            .for_each(|error| report.notes.error_of(NoteKind::Device, "device", error));
        self.end_call(encoder, report.notes.iter().any(|note| note.kind == NoteKind::Device));
        report.gpu_bytes = self.kept.context.memory.used();
        report.measured = self.kept.measurer.latest();
        report.cpu_ms = started.elapsed().as_secs_f64() * 1e3;
        (report, prepared)
    }

    fn end_call(&mut self, encoder: &CommandEncoder, has_failed: bool) {
        let tripwire = Tripwire(Some(self.uploads_lost.clone()));
        encoder.on_submitted_work_done(move || tripwire.defuse());
        self.kept.end_call(encoder);
        let context = &self.kept.context;
        self.views.sweep(context);
        self.failing_since = self.failing_since.or(has_failed.then_some(context.clock.call));
        if self.failing_since.take_if(|since| *since < context.clock.ago(KEEP_FRAMES)).is_some() {
            self.kept.ahead.pipelines.forget_failures();
        }
    }
}
