//! One view's way through the renderer: plan, upload, record, measure.

use throng_scene::internal::Groups;
use throng_scene::{NoteKind, Scene};
use wgpu::{CommandEncoder, TextureUsages, TextureView};

use super::frame::Prepared;
use super::shared::Shared;
use super::slots::{Slots, depth_of};
use super::views::View;
use crate::gpu::cache::Cache;
use crate::gpu::memory::Shape;
use crate::gpu::timer::Recorder;
use crate::gpu::{Context, catching};
use crate::light::field::Makings;
use crate::light::sky_map::SkyMaps;
use crate::measure::Measurer;
use crate::plan::{Abilities, Lens, Plan, Planner, Route};
use crate::record::{Blended, HostPasses, OwnPasses, Sheets, Stages, Workshop};
use crate::report::Report;
use crate::resident::instances::Stock;
use crate::resident::{Ahead, Resident, Upload};
use crate::settings::{Raster, Settings};
use crate::shader::flags::Flags;
use crate::shader::pipelines::Tally;
use crate::stage::{Binder, Fixtures, FrameData};
use crate::target::{Attachment, Formats, Outputs, Request, is_plain};
use crate::tier::Tier;

/// What one call is asked for.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub request: Request<'a>,
    /// Pixels across past which the hardware takes over a triangle.
    pub triangle_size: u32,
}

/// What every view shares.
pub struct Kept {
    pub adapter: wgpu::Adapter,
    pub best_tier: Tier,
    /// As calibration found it.
    pub hardware_is_ahead: bool,
    pub context: Context,
    pub formats: Formats,
    pub ahead: Ahead,
    pub resident: Resident,
    pub measurer: Measurer,
    fixtures: Fixtures,
    slots: Slots,
    sky_maps: SkyMaps,
    workshop: Workshop,
    /// Views of the user's storage textures, so that their bind groups last.
    own_views: Cache<wgpu::Texture, TextureView>,
}

impl Kept {
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue, ahead: Ahead) -> Self {
        let context = Context::new(adapter, device, queue);
        let best_tier = Tier::best(adapter, device.features(), &context.limits);
        Self {
            adapter: adapter.clone(),
            best_tier,
            hardware_is_ahead: false,
            formats: Formats::new(adapter, device),
            resident: Resident::new(&context, &ahead, best_tier > Tier::Downlevel),
            measurer: Measurer::default(),
            fixtures: Fixtures::new(&context, best_tier > Tier::Downlevel),
            slots: Slots::default(),
            sky_maps: SkyMaps::default(),
            workshop: Workshop::default(),
            own_views: Cache::default(),
            context,
            ahead,
        }
    }

    pub fn abilities(&self, settings: &Settings) -> Abilities {
        let tier = settings.tier.map_or(self.best_tier, |tier| tier.min(self.best_tier));
        Abilities { hardware_is_ahead: self.hardware_is_ahead, ..Abilities::new(&self.context, tier) }
    }

    pub fn forget_uploads(&mut self) {
        self.resident = Resident::new(&self.context, &self.ahead, self.best_tier > Tier::Downlevel);
        self.sky_maps = SkyMaps::default();
    }

    pub fn end_call(&mut self, encoder: &CommandEncoder) {
        self.context.end_call(encoder);
        self.slots.sweep(self.context.clock.oldest_kept());
        self.own_views.sweep(self.context.clock.ago(8));
        self.workshop.rest(&self.context);
    }

    /// A user's view does not say what format it has, so Throng makes its own wherever it can.
    fn view_of(&mut self, given: &TextureView) -> TextureView {
        let (texture, make) =
            (given.texture(), |texture: &wgpu::Texture| texture.create_view(&Default::default()));
        match (is_plain(texture), texture.usage().contains(TextureUsages::STORAGE_BINDING)) {
            (false, _) => given.clone(),
            (true, false) => make(texture),
            (true, true) => self.own_views.get(texture.clone(), self.context.clock.call, make).clone(),
        }
    }
}

pub struct Call<'a> {
    pub job: Job<'a>,
    pub groups: &'a Groups,
    pub view: &'a mut View,
    pub follows_prepass: bool,
    pub report: &'a mut Report,
}

impl Call<'_> {
    fn plan(&mut self, kept: &mut Kept, encoder: &mut CommandEncoder) -> Plan {
        let Job { scene, settings, request: Request { target, outputs }, triangle_size } = self.job;
        let (clock, notes, sample) =
            (&kept.context.clock, &mut self.report.notes, outputs.and_then(|outputs| outputs.sample));
        let lens = Lens::new(target, outputs.is_none(), sample, settings, self.view.history.age, notes);
        let planner = Planner {
            scene,
            groups: self.groups,
            settings,
            target,
            lens,
            abilities: kept.abilities(settings),
            demand: kept.measurer.demand(),
            memory: lens.sheets.contains(Flags::MOTION).then_some(self.view.memory(target)),
            triangle_size,
            waits_for_impostors: settings.wait_for_impostors || clock.ago(1) == 0,
            follows_prepass: self.follows_prepass,
        };
        let (pending, oldest_reader, may_submit) = (
            &kept.slots.pending(clock),
            kept.slots.oldest_reader(clock),
            settings.submit_large_uploads && !cfg!(target_family = "wasm"),
        );
        let mut upload =
            Upload { context: &mut kept.context, encoder, pending, oldest_reader, may_submit, bytes: 0 };
        let plan = planner.plan(&mut upload, &mut kept.resident, notes);
        let streamed: usize =
            plan.streams.buffers.iter().map(|survivors| size_of_val(survivors.as_slice())).sum();
        (self.report.instances, self.report.bytes_uploaded) =
            (plan.instances, upload.bytes + streamed as u64);
        self.report.raster = if plan.route.is_computed() { Raster::Compute } else { Raster::Hardware };
        plan
    }

    /// What is in view that is blended, and can be drawn.
    fn blended(&mut self, plan: &Plan, resident: &Resident, hosts: Option<&HostPasses>) -> Blended {
        if hosts.is_none_or(|hosts| hosts.can_add) {
            return Blended { adds_light: plan.has_additive(), has_layers: plan.has_layers() };
        }
        let target = self.job.request.target;
        for thing in resident.things.iter().flatten().filter(|thing| thing.stated.style.visible) {
            let loss = match &thing.tabled {
                _ if thing.is_additive() => "it is not drawn: it is additive",
                Some(tabled) if tabled.has_layers && !target.shares_surfaces => {
                    "only what is solid of it is drawn: it is transparent"
                }
                _ => continue,
            };
            let (notes, key) = (&mut self.report.notes, &thing.stated.key);
            if let Some(format) = target.lit_format() {
                let message =
                    format!("{loss}, and this device cannot blend into {format:?}; `Rgba16Float` can");
                notes.error_of(NoteKind::Target, key, message);
            } else if !thing.is_additive()
                && target.attachments.iter().any(|it| it.0 == Attachment::BaseColour)
            {
                notes.warn_of(
                    NoteKind::Target,
                    key,
                    format!("{loss}, and the target has no colour and no `lit_pass`"),
                );
            }
        }
        Blended { adds_light: false, has_layers: target.shares_surfaces && plan.has_layers() }
    }

    /// If the frame is for the host's pass, returns what is left to do there.
    pub fn record(mut self, kept: &mut Kept, encoder: &mut CommandEncoder) -> Option<Prepared> {
        let Request { target, outputs } = self.job.request;
        let mut plan = self.plan(kept, encoder);
        let hosts = outputs.is_none().then(|| HostPasses::new(target, &kept.formats, !kept.context.is_gl));
        let blended = self.blended(&plan, &kept.resident, hosts.as_ref());
        let textures: Vec<_> = outputs
            .into_iter()
            .flat_map(Outputs::textures)
            .map(|(attachment, view)| (attachment, kept.view_of(view)))
            .collect();
        let texture = |wanted| textures.iter().find(|it| it.0 == wanted).map(|it| &it.1);
        let usage = |wanted| {
            texture(wanted).map(TextureView::texture).filter(|it| is_plain(it)).map(wgpu::Texture::usage)
        };
        let mut passes = OwnPasses::new(plan.route, &plan.lens, target, blended, &kept.formats, usage);
        // A host may have many lights with nothing of Throng's near them, and their pixels need not be cleared.
        if plan.is_empty && target.is_of_light() {
            passes.leave_out_opaque();
        }

        let Kept { context, ahead: Ahead { pipelines, .. }, resident, .. } = kept;
        let (slot, sheets, lease) = kept.slots.lease(&context.clock, plan.lens.size);
        let direct = [0, 1].map(|at| {
            texture([Attachment::Colour, Attachment::Identity][at]).filter(|_| passes.is_direct[at]).cloned()
        });
        let (device, notes) = (context.device.clone(), &mut self.report.notes);
        let ((canvas, blend, (sky_map, filters)), error) = catching(&device, || {
            let sky = kept.sky_maps.begin(context, encoder, &mut plan, kept.formats.working, notes);
            let canvas = sheets.fit(context, &plan, &passes, direct);
            let shape = canvas.unfiltered.as_ref().map(|it| {
                Shape::new(plan.lens.size, it.texture().format(), TextureUsages::RENDER_ATTACHMENT)
            });
            (canvas, shape.map(|shape| self.view.history.begin(context, shape)), sky)
        });
        let mut recorder = Recorder::new(encoder, kept.measurer.queries(context, self.job.settings.timing));
        let (instances, mut tally) = (&mut resident.stores.instances, Tally::default());
        let fills = std::mem::take(&mut instances.fills).run(
            context,
            pipelines,
            &mut recorder,
            &Stock { pages: &instances.pages, motion: &resident.stores.geometries.motion },
            &mut slot.fills,
            &mut tally,
        );
        if let Some(error) = error {
            // What failed must never reach the encoder. Impostors that this frame was to bake would be left empty.
            (*sheets, self.view.history) = (Sheets::default(), Default::default());
            self.report.notes.error_of(
                NoteKind::Memory,
                "target",
                format!("GPU memory has no room for the picture: {error}"),
            );
            kept.forget_uploads();
            return None;
        }
        plan.frame.history_share = blend.as_ref().map_or(0.0, |blend| blend.history_share);
        let pyramid =
            (plan.route != Route::Streamed).then(|| self.view.pyramids.begin(context, &mut plan, target));
        let (field, filling) = match plan.scene_flags.contains(Flags::OCCLUDED) {
            true => {
                let (encoder, buffers, scene) =
                    (recorder.encoder(), &mut kept.workshop.field, self.job.scene);
                let makings = Makings { context, encoder, buffers, scene, resident };
                self.view.field.begin(makings, &mut plan, &mut self.report.notes)
            }
            false => (None, None),
        };
        let data = FrameData { sky_map, field, ..slot.upload(context, recorder.encoder(), &mut plan) };
        let memory = self.view.memory(target);
        if plan.lens.sheets.contains(Flags::MOTION) {
            memory.moment = Some((plan.frame.now, plan.eye));
            memory.remember(context, recorder.encoder(), self.job.scene, self.groups, resident);
        } else {
            // What it remembers is no longer of its last frame.
            *memory = Default::default();
        }
        if !plan.lens.is_filtered && !target.is_depth_alone() {
            self.view.history.age = 0;
        }

        let mut binder = Binder::new(context, pipelines, &mut kept.fixtures, resident, &data);
        binder.calls.pipelines = tally;
        let occluder = target.occluder.as_ref().filter(|_| plan.occlusion.is_hosts);
        let occluder = occluder.map(|view| {
            if is_plain(view.texture()) && view.texture().format().has_stencil_aspect() {
                depth_of(view, false)
            } else {
                view.clone()
            }
        });
        let (workshop, canvas) = (&mut kept.workshop, &canvas);
        let mut stages = Stages {
            binder: &mut binder,
            recorder: &mut recorder,
            plan: &plan,
            passes: &passes,
            canvas,
            workshop,
            pyramid,
            occluder,
            blend,
            filters,
            filling,
        };
        let drawing = stages.prepare();
        if hosts.is_none() {
            stages.present(&drawing, &textures);
        }
        let Binder { mut calls, fixtures, .. } = binder;
        calls.draws += u64::from(hosts.is_some() && drawing.composite.is_some() && !target.shares_surfaces);
        let shared = Shared::new(&plan, canvas, &data, fixtures);
        let prepared = hosts.map(|hosts| {
            Prepared::new(drawing, hosts, shared, lease, self.follows_prepass, &mut calls.pipelines)
        });
        let report = self.report;
        (report.draws, report.dispatches, report.pipelines_compiled) =
            (calls.draws, calls.dispatches + fills, calls.pipelines.compiled);
        if let Some(error) = calls.pipelines.failure {
            // What they keep may never have been filled.
            kept.sky_maps = SkyMaps::default();
            self.view.field.doubt();
            report.notes.error_of(
                NoteKind::Device,
                "device",
                format!("what needs a pipeline that it refused is not drawn: {error}"),
            );
        }
        kept.measurer.collect(
            context,
            recorder,
            plan.counters,
            data.lists.as_ref().map(|lists| &lists.counts),
        );
        prepared
    }
}
