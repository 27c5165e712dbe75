//! The renderer's public face.

use std::sync::atomic::AtomicBool;

use throng_scene::internal::Source;
use throng_scene::{NoteKind, Scene};
use wgpu::{CommandEncoder, TextureView};

use super::calibration::Calibration;
use super::engine::{Engine, Job};
use super::frame::{Drawing, Frame};
use crate::measure::Measurer;
use crate::plan::Request;
use crate::report::{Measurement, Report};
use crate::settings::{Raster, Settings};
use crate::shader::pipelines::Pipelines;
use crate::target::{Outputs, Target};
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

impl Renderer {
    /// A renderer on the host's device. [`wanted_features`](crate::wanted_features) and
    /// [`wanted_limits`](crate::wanted_limits) name what makes it fastest.
    pub fn new(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let engine = Engine::new(adapter, device, queue, Pipelines::new(device));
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
        self.engine.abilities(&self.settings).tier
    }

    /// Records uploads, culling and shadows for one view, to be drawn in the host's own pass.
    pub fn prepare(&mut self, encoder: &mut CommandEncoder, scene: &Scene, target: &Target) -> Frame {
        let (report, drawing) = self.frame(encoder, scene, &Request { target, outputs: None });
        Frame { drawing, report, had_prepass: AtomicBool::new(false) }
    }

    /// Records a whole picture, sky included, into a single-sampled texture with `RENDER_ATTACHMENT` usage.
    ///
    /// Only this call can use the compute rasteriser and two-phase occlusion. `view` must show the
    /// whole texture, in its own format. An `Rgba8Unorm` or `Rgba16Float` texture that also has
    /// `STORAGE_BINDING` usage saves a copy.
    pub fn render(&mut self, encoder: &mut CommandEncoder, scene: &Scene, view: &TextureView) -> Report {
        let sample = self.settings.temporal.then_some(self.engine.context.frame as u32 % 16);
        self.render_to(encoder, scene, Outputs { sample, ..Outputs::new(view) })
    }

    /// As [`render`](Self::render), with more outputs or a jitter of your choosing.
    pub fn render_to(&mut self, encoder: &mut CommandEncoder, scene: &Scene, outputs: Outputs<'_>) -> Report {
        let is_uncalibrated = self.needs_calibration();
        if is_uncalibrated {
            self.calibration.advance(&self.engine, encoder);
        }
        let mut report =
            self.frame(encoder, scene, &Request { target: &outputs.target(), outputs: Some(outputs) }).0;
        if is_uncalibrated && report.raster == Raster::Compute && !Measurer::can_time(&self.engine.context) {
            let message = "large triangles go to the hardware, which may be slower: request `TIMESTAMP_QUERY`, or call `calibrate`";
            report.notes.warn_of(NoteKind::Uncalibrated, "raster", message);
        }
        report
    }

    /// What a texel of the last frame's [identities](Outputs::identities) stands for. `None` for the sky.
    pub fn identify(&self, [thing, instance, depth, _]: [u32; 4]) -> Option<Identity> {
        let group = self.engine.groups.groups.get(self.engine.resident.group_of(thing)?)?;
        let (entry, instance) =
            if matches!(group.source, Source::Objects(_)) { (instance, 0) } else { (0, instance) };
        Some(Identity {
            placed: *group.entries.get(entry as usize)? as usize,
            instance,
            depth: f32::from_bits(depth),
        })
    }

    /// The measurements that have arrived since the last call, oldest first.
    /// They arrive as the host submits work or polls its device.
    pub fn measurements(&mut self) -> Vec<Measurement> {
        self.engine.measurer.take()
    }

    /// Whether some frame's measurement has yet to arrive.
    pub fn awaits_measurements(&self) -> bool {
        self.engine.measurer.is_waiting()
    }

    /// Whether the choice that [`calibrate`](Self::calibrate) makes matters under these settings, and is still to be made.
    pub fn needs_calibration(&self) -> bool {
        let abilities = self.engine.abilities(&self.settings);
        let matters = abilities.tier == Tier::Native
            && !abilities.is_software
            && abilities.prefers_compute(&self.settings);
        matters
            && self.settings.compute_triangle_size.is_none()
            && !matches!(self.calibration, Calibration::Known(_))
    }

    /// Times both rasterisers on large triangles, and gives those to compute only if it is ahead by
    /// a wide margin, as on data-centre cards with little graphics hardware.
    ///
    /// On a device with `TIMESTAMP_QUERY`, [`render`](Self::render) does this by itself over its first few frames,
    /// without waiting. This call submits to the queue and waits, for some tens of milliseconds.
    /// It does nothing below the `native` tier or on a software adapter.
    pub fn calibrate(&mut self) {
        if self.engine.best_tier == Tier::Native && !self.engine.context.is_software {
            self.calibration = Calibration::by_waiting(&self.engine);
        }
    }

    fn frame(
        &mut self,
        encoder: &mut CommandEncoder,
        scene: &Scene,
        request: &Request<'_>,
    ) -> (Report, Option<Drawing>) {
        let triangle_size = self.settings.compute_triangle_size.unwrap_or(self.calibration.triangle_size());
        self.engine.frame(encoder, &Job { scene, settings: &self.settings, request, triangle_size })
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
