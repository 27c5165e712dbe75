//! The renderer's public face. A frame goes through `setup`, then `passes`.

mod calibrate;
mod choices;
mod gather;
mod passes;
mod setup;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use throng_scene::internal::Groups;
use wgpu::{CommandEncoder, TextureFormat, TextureUsages, TextureView};

use self::setup::{Canvas, Slot};
use crate::assets::Assets;
use crate::frame::{Drawing, Lease};
use crate::gpu::cache::Cache;
use crate::gpu::measure::{Measurer, Timer};
use crate::gpu::{Context, KEEP_FRAMES, catching};
use crate::instances::Instances;
use crate::native::passes::NativeBuffers;
use crate::post::{Post, Recorder};
use crate::{Frame, Measurement, Notes, Raster, Report, Scene, Settings, Target, Tier};

/// What one call is to draw into.
pub(crate) struct Request<'a> {
    pub target: &'a Target,
    /// Colour, and perhaps IDs, if Throng owns the passes. Empty for the host's pass.
    pub outputs: &'a [&'a TextureView],
    /// Which anti-aliasing sample this is.
    pub sample: Option<u32>,
}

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

/// Draws scenes on a host's device.
///
/// It only records into the encoders it is given. Submit them in the order they were filled.
pub struct Renderer {
    settings: Settings,
    pub(crate) best_tier: Tier,
    adapter: wgpu::Adapter,
    /// What [`Settings::compute_triangle_size`] falls back to.
    pub(crate) triangle_size: u32,
    /// The best format for pictures on their way to the target.
    pub(crate) working_format: TextureFormat,
    pub(crate) context: Context,
    pub(crate) groups: Groups,
    assets: Assets,
    instances: Instances,
    slots: Vec<Slot>,
    canvases: Cache<[u32; 2], Canvas>,
    native: NativeBuffers,
    post: Post,
    pub(crate) measurer: Measurer,
    uploads_lost: Arc<AtomicBool>,
}

impl Renderer {
    /// A renderer on the host's device. [`wanted_features`](crate::wanted_features) and
    /// [`wanted_limits`](crate::wanted_limits) name what makes it fastest.
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let context = Context::new(adapter, device, queue);
        let half_floats = adapter.get_texture_format_features(TextureFormat::Rgba16Float).allowed_usages;
        Self {
            settings: Settings::default(),
            best_tier: Tier::best(adapter, device.features(), &context.limits),
            adapter: adapter.clone(),
            triangle_size: calibrate::SMALL_TRIANGLES,
            working_format: if half_floats.contains(TextureUsages::RENDER_ATTACHMENT) {
                TextureFormat::Rgba16Float
            } else {
                TextureFormat::Rgba8UnormSrgb
            },
            groups: Groups::default(),
            assets: Assets::new(&context),
            instances: Instances::default(),
            slots: Vec::new(),
            canvases: Cache::default(),
            native: NativeBuffers::default(),
            post: Post::new(device),
            measurer: Measurer::default(),
            uploads_lost: Arc::default(),
            context,
        }
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The settings, to change.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// The tier in use: the device's best, or the settings' if that is lower.
    pub fn tier(&self) -> Tier {
        self.settings.tier.map_or(self.best_tier, |tier| tier.min(self.best_tier))
    }

    /// Records uploads, culling and shadows for one view, to be drawn in the host's own pass.
    pub fn prepare(&mut self, encoder: &mut CommandEncoder, scene: &Scene, target: &Target) -> Frame {
        let (report, drawing) = self.frame(encoder, scene, &Request { target, outputs: &[], sample: None });
        Frame { drawing, report, had_prepass: AtomicBool::new(false) }
    }

    /// Records a whole picture, sky included, into a single-sampled texture with `RENDER_ATTACHMENT` usage.
    ///
    /// Only this call can use the compute rasteriser and two-phase occlusion. `view` must show the
    /// whole texture, in its own format. An `Rgba8Unorm` or `Rgba16Float` texture that also has
    /// `STORAGE_BINDING` usage saves the compute rasteriser a copy.
    pub fn render(&mut self, encoder: &mut CommandEncoder, scene: &Scene, view: &TextureView) -> Report {
        let sample = self.settings.temporal.then_some(self.context.frame as u32 % 16);
        self.render_into(encoder, scene, &[view], sample)
    }

    /// The measurements that have arrived since the last call, oldest first.
    /// They arrive as the host submits work or polls its device.
    pub fn measurements(&mut self) -> Vec<Measurement> {
        self.measurer.take()
    }

    pub(crate) fn render_into(
        &mut self,
        encoder: &mut CommandEncoder,
        scene: &Scene,
        outputs: &[&TextureView],
        sample: Option<u32>,
    ) -> Report {
        let texture = outputs[0].texture();
        let target = Target::new([texture.width(), texture.height()], texture.format());
        self.frame(encoder, scene, &Request { target: &target, outputs, sample }).0
    }

    /// Mixes `share` of one picture into another, outside any frame.
    pub(crate) fn copy(
        &mut self,
        encoder: &mut CommandEncoder,
        views: [&TextureView; 2],
        share: f64,
        encode: bool,
    ) {
        self.post.copy(
            &mut Recorder { context: &mut self.context, encoder, timer: &mut Timer::default() },
            views,
            share,
            encode,
        );
        self.context.end_frame(encoder);
    }

    fn frame(
        &mut self,
        encoder: &mut CommandEncoder,
        scene: &Scene,
        request: &Request<'_>,
    ) -> (Report, Option<Drawing>) {
        // A browser has no `Instant`.
        let started = (!cfg!(target_family = "wasm")).then(std::time::Instant::now);
        self.context.frame += 1;
        self.context.memory.budget = self.settings.memory_budget;
        if self.uploads_lost.swap(false, Relaxed) {
            (self.assets, self.instances, self.canvases) =
                (Assets::new(&self.context), Instances::default(), Cache::default());
        }
        let (frame, tier) = (self.context.frame, self.tier());
        let mut report = Report {
            frame,
            tier,
            raster: Raster::Hardware,
            instances: 0,
            bytes_uploaded: 0,
            gpu_bytes: 0,
            cpu_ms: 0.0,
            notes: Notes::default(),
            measured: None,
        };
        let mut drawing = None;
        if let Some(problem) = request.problem(&self.context.device) {
            report.notes.error("target", problem);
        } else {
            let (device, mut groups) = (self.context.device.clone(), std::mem::take(&mut self.groups));
            groups.update(scene, &mut report.notes);
            let (drawn, error) = catching(&device, || {
                self.set_up_and_record(encoder, scene, &groups.groups, request, &mut report)
            });
            groups.release();
            self.groups = groups;
            match error {
                Some(error) => report.notes.error("device", error),
                None => drawing = drawn,
            }
        }
        let tripwire = Tripwire(Some(self.uploads_lost.clone()));
        encoder.on_submitted_work_done(move || tripwire.defuse());
        self.context.end_frame(encoder);
        self.sweep(frame.saturating_sub(KEEP_FRAMES));
        report.gpu_bytes = self.context.memory.used();
        report.measured = self.measurer.latest();
        report.cpu_ms = started.map_or(0.0, |started| started.elapsed().as_secs_f64() * 1e3);
        (report, drawing)
    }

    /// This frame, then the prepared ones that may still be drawn.
    fn pending(&self) -> Vec<u64> {
        let leases = self.slots.iter().filter_map(|slot| Weak::<Lease>::upgrade(&slot.lease));
        [self.context.frame]
            .into_iter()
            .chain(leases.filter(|lease| !lease.drawn.load(Relaxed)).map(|lease| lease.frame))
            .collect()
    }

    fn sweep(&mut self, oldest: u64) {
        let (frame, pending) = (self.context.frame, self.pending());
        self.assets.sweep(&self.context, oldest);
        self.instances.sweep(frame, oldest, &pending);
        self.slots.retain(|slot| slot.last_used >= oldest || slot.lease.strong_count() > 0);
        // A window being resized leaves a trail of sizes behind it.
        let crowded = self.canvases.values().count() > 4;
        self.canvases.sweep(if crowded { oldest.max(frame.saturating_sub(8)) } else { oldest });
        self.native.rest(&self.context);
    }
}

impl Request<'_> {
    fn problem(&self, device: &wgpu::Device) -> Option<String> {
        let unusable = |view: &&TextureView| {
            view.texture().sample_count() > 1
                || !view.texture().usage().contains(TextureUsages::RENDER_ATTACHMENT)
        };
        let message =
            "`render` needs a texture with one sample and `RENDER_ATTACHMENT` usage; use `prepare` for MSAA";
        self.outputs.iter().any(unusable).then(|| message.into()).or_else(|| self.target.problem(device))
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer")
            .field("tier", &self.tier())
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
