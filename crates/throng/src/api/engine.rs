//! Everything that a renderer keeps between frames, and one frame's way through it: plan, upload, record, measure.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use throng_scene::internal::{Group, Groups};
use throng_scene::{Camera, NoteKind, Notes, Scene};
use wgpu::CommandEncoder;

use super::frame::Drawing;
use super::slots::Slots;
use crate::gpu::cache::Cache;
use crate::gpu::timer::Recorder;
use crate::gpu::{Context, KEEP_FRAMES, catching};
use crate::measure::Measurer;
use crate::plan::{Abilities, Plan, Planner, Request, Route};
use crate::record::{Canvas, Stages, Workshop};
use crate::report::Report;
use crate::resident::{Resident, Upload};
use crate::settings::{Raster, Settings};
use crate::shader::pipelines::Pipelines;
use crate::stage::{Binder, Fixtures};
use crate::target::working_format;
use crate::tier::Tier;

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

/// What one frame is asked for.
pub struct Job<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub request: &'a Request<'a>,
    /// Pixels across past which the hardware takes over a triangle.
    pub triangle_size: u32,
}

pub struct Engine {
    pub adapter: wgpu::Adapter,
    pub best_tier: Tier,
    pub context: Context,
    pub pipelines: Pipelines,
    pub groups: Groups,
    pub resident: Resident,
    pub measurer: Measurer,
    fixtures: Fixtures,
    slots: Slots,
    canvases: Cache<[u32; 2], Canvas>,
    workshop: Workshop,
    uploads_lost: Arc<AtomicBool>,
}

impl Engine {
    pub fn new(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        pipelines: Pipelines,
    ) -> Self {
        let context = Context::new(adapter, device, queue);
        let best_tier = Tier::best(adapter, device.features(), &context.limits);
        Self {
            adapter: adapter.clone(),
            best_tier,
            groups: Groups::default(),
            resident: Resident::new(&context, &pipelines, best_tier > Tier::Downlevel),
            measurer: Measurer::default(),
            fixtures: Fixtures::new(&context, best_tier > Tier::Downlevel),
            slots: Slots::default(),
            canvases: Cache::default(),
            workshop: Workshop::new(device, working_format(adapter)),
            uploads_lost: Arc::default(),
            context,
            pipelines,
        }
    }

    pub fn abilities(&self, settings: &Settings) -> Abilities {
        Abilities::new(&self.context, settings.tier.map_or(self.best_tier, |tier| tier.min(self.best_tier)))
    }

    pub fn frame(&mut self, encoder: &mut CommandEncoder, job: &Job<'_>) -> (Report, Option<Drawing>) {
        // A browser has no `Instant`.
        let started = (!cfg!(target_family = "wasm")).then(std::time::Instant::now);
        self.context.frame += 1;
        self.context.memory.budget = job.settings.memory_budget;
        if self.uploads_lost.swap(false, Relaxed) {
            self.resident = Resident::new(&self.context, &self.pipelines, self.best_tier > Tier::Downlevel);
            self.canvases = Cache::default();
        }
        let (device, tier) = (self.context.device.clone(), self.abilities(job.settings).tier);
        let (mut report, mut drawing) = (Report::empty(self.context.frame, tier), None);
        let Request { target, outputs } = job.request;
        if let Some(problem) =
            outputs.and_then(|outputs| outputs.problem(tier)).or_else(|| target.problem(&device))
        {
            report.notes.error_of(NoteKind::Target, "target", problem);
        } else {
            let mut groups = std::mem::take(&mut self.groups);
            groups.update(job.scene, &mut report.notes);
            match catching(&device, || self.draw_or_sky(encoder, job, &groups.groups, &mut report)) {
                (_, Some(error)) => report.notes.error_of(NoteKind::Device, "device", error),
                (drawn, None) => drawing = drawn,
            }
            groups.release();
            self.groups = groups;
        }
        self.end_frame(encoder);
        report.gpu_bytes = self.context.memory.used();
        report.measured = self.measurer.latest();
        report.cpu_ms = started.map_or(0.0, |started| started.elapsed().as_secs_f64() * 1e3);
        (report, drawing)
    }

    fn draw_or_sky(
        &mut self,
        encoder: &mut CommandEncoder,
        job: &Job<'_>,
        groups: &[Group],
        report: &mut Report,
    ) -> Option<Drawing> {
        let Some(problem) = job.scene.camera.problem() else {
            return self.draw(encoder, job, groups, report);
        };
        report.notes.error_of(NoteKind::Camera, "camera", problem);
        let mut sky_alone = Scene::new(Camera::default());
        sky_alone.sky = job.scene.sky;
        self.draw(encoder, &Job { scene: &sky_alone, ..*job }, &[], report)
    }

    fn plan(
        &mut self,
        encoder: &mut CommandEncoder,
        job: &Job<'_>,
        groups: &[Group],
        notes: &mut Notes,
    ) -> (Plan, u64) {
        let (&Job { scene, settings, request, triangle_size }, frame) = (job, self.context.frame);
        let (abilities, demand) = (self.abilities(settings), self.measurer.demand());
        let waits_for_impostors = settings.wait_for_impostors || frame == 1;
        let planner = Planner {
            scene,
            groups,
            settings,
            request,
            abilities,
            demand,
            triangle_size,
            waits_for_impostors,
        };
        let (pending, oldest_reader) = (&self.slots.pending(frame), self.slots.oldest_reader(frame));
        let may_submit = settings.submit_large_uploads;
        let mut upload =
            Upload { context: &mut self.context, encoder, pending, oldest_reader, may_submit, bytes: 0 };
        let plan = planner.plan(&mut upload, &mut self.resident, notes);
        let streamed: usize =
            plan.streams.buffers.iter().map(|survivors| size_of_val(survivors.as_slice())).sum();
        (plan, upload.bytes + streamed as u64)
    }

    fn draw(
        &mut self,
        encoder: &mut CommandEncoder,
        job: &Job<'_>,
        groups: &[Group],
        report: &mut Report,
    ) -> Option<Drawing> {
        let (mut plan, bytes) = self.plan(encoder, job, groups, &mut report.notes);
        let (context, pipelines, resident) = (&mut self.context, &self.pipelines, &mut self.resident);
        let eye = job.scene.camera.position();
        let canvas = self.canvases.get(plan.lens.size, context.frame, |_| Canvas::default());
        let pyramid = (plan.route != Route::Streamed).then(|| canvas.pyramids.begin(context, &mut plan, eye));
        let (slot, lease) = self.slots.lease(context.frame);
        let data = slot.upload(context, encoder, &mut plan, &resident.held_poses);

        let mut recorder = Recorder::new(encoder, self.measurer.queries(context, job.settings.timing));
        let instances = &mut resident.stores.instances;
        let fills = std::mem::take(&mut instances.fills).run(
            context,
            pipelines,
            &mut recorder,
            &instances.pages,
            &mut slot.fills,
        );
        let mut binder = Binder::new(context, pipelines, &mut self.fixtures, resident, &data);
        let (request, workshop, temporal) =
            (job.request, &mut self.workshop, job.settings.temporal.then_some(eye));
        let left = Stages {
            binder: &mut binder,
            recorder: &mut recorder,
            plan: &plan,
            request,
            workshop,
            canvas,
            pyramid,
            temporal,
        }
        .record();

        (report.draws, report.dispatches) = (binder.calls.draws, binder.calls.dispatches + fills);
        (report.instances, report.bytes_uploaded) = (plan.instances, bytes);
        report.raster = if plan.route == Route::Compute { Raster::Compute } else { Raster::Hardware };
        self.measurer.collect(
            context,
            recorder,
            plan.counters,
            data.lists.as_ref().map(|lists| &lists.counts),
        );
        left.map(|(draws, output)| Drawing { draws, output, lease })
    }

    fn end_frame(&mut self, encoder: &CommandEncoder) {
        let tripwire = Tripwire(Some(self.uploads_lost.clone()));
        encoder.on_submitted_work_done(move || tripwire.defuse());
        self.context.end_frame(encoder);
        let frame = self.context.frame;
        self.slots.sweep(frame.saturating_sub(KEEP_FRAMES));
        // A window being resized leaves a trail of sizes behind it.
        let is_crowded = self.canvases.values().count() > 4;
        self.canvases.sweep(frame.saturating_sub(if is_crowded { 8 } else { KEEP_FRAMES }));
        self.workshop.rest(&self.context);
    }
}
