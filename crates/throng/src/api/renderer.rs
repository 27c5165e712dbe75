//! The renderer's public face.

use throng_scene::internal::Source;
use throng_scene::{NoteKind, Scene};
use wgpu::{CommandEncoder, TextureView};

use super::calibration::{Calibration, Trial};
use super::call::Job;
use super::engine::Engine;
use super::frame::{Frame, Prepared};
use super::warmer::Warmer;
use crate::measure::Measurer;
use crate::report::{Measurement, Report};
use crate::resident::Ahead;
use crate::settings::{Raster, Settings};
use crate::target::{Outputs, Request, Target};
use crate::tier::Tier;

/// Draws scenes on a host's device.
///
/// It only records into the encoders it is given. Submit them in the order they were filled.
pub struct Renderer {
    settings: Settings,
    engine: Engine,
    calibration: Calibration,
}

/// What is at the centre of a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Identity {
    /// The thing's index in [`Scene::placed`].
    pub placed: usize,
    /// The instance's ID in its batch or buffer, or a number that tells a scatter's copies apart. 0 for an object.
    pub instance: u32,
    /// Metres along the view.
    pub depth: f32,
}

/// What one thing of the identities stands for.
pub(crate) struct Owner<'a> {
    pub thing: u32,
    /// Indices in [`Scene::placed`]: one for each instance if they are objects, and otherwise one for all.
    pub entries: &'a [u32],
    pub are_objects: bool,
}

impl Renderer {
    /// A renderer on the host's device. [`wanted_features`](crate::wanted_features) and
    /// [`wanted_limits`](crate::wanted_limits) name what makes it fastest.
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let engine = Engine::new(adapter, device, queue, Ahead::new(device));
        Self { settings: Settings::default(), engine, calibration: Calibration::default() }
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
        self.engine.kept.abilities(&self.settings).tier
    }

    /// Records one view's uploads, culling, shadows, rasterising and shading, to be drawn in the host's own pass.
    pub fn prepare(&mut self, encoder: &mut CommandEncoder, scene: &Scene, target: &Target) -> Frame {
        let (report, prepared) = self.frame(encoder, scene, Request { target, outputs: None });
        Frame { prepared, report }
    }

    /// Records a whole picture, sky included, into a single-sampled texture with `RENDER_ATTACHMENT` usage.
    ///
    /// It is [`prepare`](Self::prepare), and a pass of Throng's own. `view` must show the whole texture. An `Rgba8Unorm` or
    /// `Rgba16Float` texture that also has `STORAGE_BINDING` usage is shaded in place, which saves that pass.
    pub fn render(&mut self, encoder: &mut CommandEncoder, scene: &Scene, view: &TextureView) -> Report {
        self.render_to(encoder, scene, Outputs::new(view))
    }

    /// As [`render`](Self::render), with more outputs, a view's handle, or a jitter of your choosing.
    pub fn render_to(&mut self, encoder: &mut CommandEncoder, scene: &Scene, outputs: Outputs<'_>) -> Report {
        self.frame(encoder, scene, Request { target: &outputs.target(), outputs: Some(&outputs) }).0
    }

    /// Something to send to another thread, which readies scenes for this renderer with its present settings.
    pub fn warmer(&self) -> Warmer {
        let kept = &self.engine.kept;
        Warmer {
            device: kept.context.device.clone(),
            ahead: kept.ahead.clone(),
            abilities: kept.abilities(&self.settings),
            formats: kept.formats.clone(),
            settings: self.settings.clone(),
            trials: if self.needs_calibration() { Trial::all(self.tier()) } else { Vec::new() },
        }
    }

    /// Makes every later pipeline through a cache of this device's, which you can save between runs.
    pub fn set_pipeline_cache(&mut self, cache: Option<&wgpu::PipelineCache>) {
        self.engine.kept.ahead.pipelines.set_cache(cache.cloned());
    }

    /// What a texel of the last frame's [identities](Outputs::identities) stands for. `None` for the sky.
    pub fn identify(&self, [thing, instance, depth, _]: [u32; 4]) -> Option<Identity> {
        let group = self.engine.groups.groups.get(self.engine.kept.resident.group_of(thing)?)?;
        let (entry, instance) =
            if matches!(group.source, Source::Objects(_)) { (instance, 0) } else { (0, instance) };
        Some(Identity {
            placed: *group.entries.get(entry as usize)? as usize,
            instance,
            depth: f32::from_bits(depth),
        })
    }

    /// All that [`identify`](Self::identify) knows, in no order.
    pub(crate) fn owners(&self) -> impl Iterator<Item = Owner<'_>> {
        self.engine.kept.resident.groups_by_id().filter_map(|(thing, group)| {
            let group = self.engine.groups.groups.get(group)?;
            Some(Owner {
                thing,
                entries: &group.entries,
                are_objects: matches!(group.source, Source::Objects(_)),
            })
        })
    }

    /// Where the last frame's measurement will arrive, if it has one.
    pub(crate) fn last_measurement(&self) -> std::sync::mpsc::Receiver<Measurement> {
        self.engine.kept.measurer.watch(self.engine.kept.context.clock.call)
    }

    /// The measurements that have arrived since the last call, oldest first.
    /// They arrive as the host submits work or polls its device.
    pub fn measurements(&mut self) -> Vec<Measurement> {
        self.engine.kept.measurer.take()
    }

    /// Whether some frame's measurement has yet to arrive.
    pub fn awaits_measurements(&self) -> bool {
        self.engine.kept.measurer.is_waiting()
    }

    /// Whether the choice that [`calibrate`](Self::calibrate) makes matters under these settings, and is still to be made.
    pub fn needs_calibration(&self) -> bool {
        let abilities = self.engine.kept.abilities(&self.settings);
        let chooses_route = abilities.tier < Tier::Native && self.settings.raster == Raster::Auto;
        abilities.can_compute()
            && !abilities.is_software
            && abilities.prefers_compute(&self.settings)
            && (chooses_route || self.settings.compute_triangle_size.is_none())
            && !matches!(self.calibration, Calibration::Known(_))
    }

    /// Times both rasterisers on large triangles, and gives those to compute only if it is ahead by
    /// a wide margin, as on data-centre cards with little graphics hardware. On the `portable` tier it also
    /// times them on small triangles, and [`Raster::Auto`] then takes the hardware if that is ahead.
    ///
    /// On a device with `TIMESTAMP_QUERY`, a renderer does this by itself over its first few frames,
    /// without waiting. This call submits to the queue and waits, for some tens of milliseconds.
    /// It does nothing on the `downlevel` tier, on a software adapter or in a browser.
    pub fn calibrate(&mut self) {
        let abilities = self.engine.kept.abilities(&self.settings);
        if abilities.can_compute() && !abilities.is_software && !cfg!(target_family = "wasm") {
            self.calibration = Calibration::by_waiting(&self.engine.kept, abilities.tier);
            self.engine.kept.hardware_is_ahead = self.calibration.verdict().hardware_is_ahead;
        }
    }

    fn frame(
        &mut self,
        encoder: &mut CommandEncoder,
        scene: &Scene,
        request: Request<'_>,
    ) -> (Report, Option<Prepared>) {
        let is_uncalibrated = self.needs_calibration();
        if is_uncalibrated {
            let tier = self.tier();
            self.calibration.advance(&self.engine.kept, tier, encoder);
            self.engine.kept.hardware_is_ahead = self.calibration.verdict().hardware_is_ahead;
        }
        let triangle_size =
            self.settings.compute_triangle_size.unwrap_or(self.calibration.verdict().triangle_size);
        let (mut report, prepared) =
            self.engine.frame(encoder, &Job { scene, settings: &self.settings, request, triangle_size });
        let is_untimed = matches!(self.calibration, Calibration::Untimed)
            || !Measurer::can_time(&self.engine.kept.context);
        if is_uncalibrated && report.raster == Raster::Compute && is_untimed {
            let message = "large triangles go to the hardware, which may be slower, since the device gives no timestamps: request `TIMESTAMP_QUERY`, or call `calibrate`";
            report.notes.warn_of(NoteKind::Uncalibrated, "raster", message);
        }
        (report, prepared)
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
