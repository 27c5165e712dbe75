//! Rendering with no window.

mod average;
mod picture;
mod readback;
mod shot;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use throng_scene::{NoteKind, Scene, Severity};
use wgpu::{CommandEncoder, TextureFormat, TextureUsages, TextureView};

use self::average::Mixer;
pub use self::picture::{IdRange, Ids, Image, Picture};
use self::shot::{Jitter, Shot};
use crate::api::{Renderer, Warmer};
use crate::device::Gpu;
use crate::error::Error;
use crate::gpu::catching;
use crate::gpu::memory::{Memory, Shape, Texture};
use crate::report::{Measurement, Report};
use crate::settings::{Settings, Show};
use crate::target::{Attachment, Formats, ViewHandle};
use crate::tier::Tier;

const FRAMES_IN_FLIGHT: usize = 3;

/// What a texture is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    Picture,
    /// An sRGB format, as a host's surface has, so that light is added before it is encoded.
    HostsPicture,
    HostsDepth,
    Sample,
    Average,
    Identities,
    Normals,
    Motion,
}

/// A renderer with a device and a picture of its own.
pub struct Headless {
    gpu: Gpu,
    renderer: Renderer,
    size: [u32; 2],
    samples: u32,
    depth_and_ids: bool,
    normals: bool,
    is_hosted: bool,
    has_storage: bool,
    working_format: TextureFormat,
    /// Of the picture, and of its labels, which are never jittered.
    views: [ViewHandle; 2],
    /// Whether the last picture was blended over time.
    has_history: bool,
    last_drawn: Use,
    /// These pictures stand for a host's target, so they are not counted in `gpu_bytes`.
    memory: Memory,
    textures: FxHashMap<Use, Texture>,
    mixer: Mixer,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Headless {
    /// Opens the best adapter, for pictures of `size` pixels.
    pub fn new(size: [u32; 2]) -> Result<Self, Error> {
        Self::on(&Gpu::open(None, None)?, size)
    }

    /// Uses an open device, for pictures of `size` pixels.
    pub fn on(gpu: &Gpu, size: [u32; 2]) -> Result<Self, Error> {
        let limit = gpu.device().limits().max_texture_dimension_2d;
        if size.iter().any(|side| !(1..=limit).contains(side)) {
            return Err(Error::Size { size, limit });
        }
        let renderer = Renderer::new(gpu.adapter(), gpu.device(), gpu.queue());
        let (memory, textures, in_flight) = (Memory::new(gpu.device()), Default::default(), VecDeque::new());
        Ok(Self {
            gpu: gpu.clone(),
            has_storage: renderer.tier() > Tier::Downlevel,
            renderer,
            size,
            samples: 8,
            depth_and_ids: false,
            normals: false,
            is_hosted: false,
            working_format: Formats::new(gpu.adapter(), gpu.device()).working,
            views: Default::default(),
            has_history: false,
            last_drawn: Use::Picture,
            memory,
            textures,
            mixer: Mixer::default(),
            in_flight,
        })
    }

    /// The renderer's settings, to change.
    pub fn settings_mut(&mut self) -> &mut Settings {
        self.renderer.settings_mut()
    }

    /// Sets how many jittered frames [`render`](Self::render) averages. The default is 8; 1 does not anti-alias.
    /// With [`Settings::temporal`], only the first picture takes that many, and each later one builds on the last.
    pub fn set_samples(&mut self, samples: u32) {
        self.samples = samples.max(1);
    }

    /// Sets whether pictures come with depth and IDs. Those are never averaged.
    pub fn set_depth_and_ids(&mut self, wanted: bool) {
        self.depth_and_ids = wanted;
    }

    /// Sets whether pictures come with normals. Those are never averaged.
    pub fn set_normals(&mut self, wanted: bool) {
        self.normals = wanted;
    }

    /// Sets whether frames go through [`Renderer::prepare`] and [`Frame::draw_with_sky`](crate::Frame::draw_with_sky), into a
    /// pass with colour and depth, as in a host. It changes the time, and not the picture.
    pub fn set_hosted(&mut self, is_hosted: bool) {
        self.is_hosted = is_hosted;
    }

    /// See [`Renderer::warmer`].
    pub fn warmer(&self) -> Warmer {
        self.renderer.warmer()
    }

    /// Draws a scene and waits for the picture.
    pub fn render(&mut self, scene: &Scene) -> Result<Picture, Error> {
        self.picture(None, scene)
    }

    /// As [`render`](Self::render), with the [motion](Picture::motion) from `earlier` to `scene`. Things are matched by their
    /// keys, and instances by their IDs.
    pub fn render_after(&mut self, earlier: &Scene, scene: &Scene) -> Result<Picture, Error> {
        self.picture(Some(earlier), scene)
    }

    fn picture(&mut self, earlier: Option<&Scene>, scene: &Scene) -> Result<Picture, Error> {
        self.finish()?;
        let is_temporal = self.renderer.settings().temporal;
        let had_history = std::mem::replace(&mut self.has_history, is_temporal);
        let [ids, normals, motion] = [
            (self.depth_and_ids, Use::Identities),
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
            for scene in earlier.into_iter().chain([scene]) {
                reports.push(self.draw(true, |renderer, encoder| labelled.record(renderer, encoder, scene))?);
            }
        }
        if is_temporal {
            let shot = self.shot(None, Jitter::Own);
            for _ in 0..if had_history { 1 } else { self.samples } {
                reports.push(self.draw(true, |renderer, encoder| shot.record(renderer, encoder, scene))?);
                self.throttle()?;
            }
        } else if self.samples > 1 {
            for sample in 0..self.samples {
                reports.push(self.add_sample(scene, sample)?);
            }
        }
        let measured = self.finish()?.pop();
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
        let report =
            Report { measured, ..reports.into_iter().reduce(sum).expect("there is at least one sample") };
        let pixels = self
            .read_texels(ids.as_ref())?
            .map(|texels| texels.into_iter().map(|texel| self.renderer.identify(texel)).collect::<Vec<_>>());
        Ok(Picture {
            colour: self.read_colour()?,
            depth: pixels.as_ref().map(|pixels| {
                pixels.iter().map(|pixel| pixel.map_or(f32::INFINITY, |it| it.depth)).collect()
            }),
            ids: pixels.map(|pixels| Ids::new(scene, &pixels)),
            normals: self
                .read_texels(normals.as_ref())?
                .map(|texels| texels.into_iter().map(|[x, y, z, _]: [f32; 4]| [x, y, z]).collect()),
            motion: self.read_texels(motion.as_ref())?,
            report,
        })
    }

    /// A frame into one texture, or else into the finished picture.
    fn shot(&mut self, into: Option<Use>, jitter: Jitter) -> Shot {
        self.last_drawn = if self.is_hosted && into.is_none() { Use::HostsPicture } else { Use::Picture };
        let textures = vec![(Attachment::Colour, self.texture(into.unwrap_or(self.last_drawn)))];
        Shot {
            textures,
            hosts_depth: self.is_hosted.then(|| self.texture(Use::HostsDepth)),
            view: self.views[0].clone(),
            jitter,
        }
    }

    /// Draws one jittered sample into the running average, and after the last copies that to the picture.
    fn add_sample(&mut self, scene: &Scene, sample: u32) -> Result<Report, Error> {
        let (shot, device) =
            (self.shot(Some(Use::Sample), Jitter::Sample(sample)), self.gpu.device().clone());
        let [one, average, colour] =
            [Use::Sample, Use::Average, Use::Picture].map(|purpose| self.texture(purpose));
        let (mut mixer, is_last) = (std::mem::take(&mut self.mixer), sample + 1 == self.samples);
        let report = self.draw(true, |renderer, encoder| {
            let report = shot.record(renderer, encoder, scene);
            mixer.mix(&device, encoder, [&one, &average], 1.0 / f64::from(sample + 1), false);
            if is_last {
                // A mask's bytes are shares of a pixel, not light.
                mixer.mix(&device, encoder, [&average, &colour], 1.0, renderer.settings().show != Show::Mask);
            }
            report
        });
        self.mixer = mixer;
        self.throttle().and(report)
    }

    /// Starts one frame without averaging samples or reading it back, as a benchmark does.
    /// It waits only if three frames are already in flight, and `cpu_ms` leaves that wait out.
    pub fn submit(&mut self, scene: &Scene) -> Result<Report, Error> {
        let (started, shot) = (Instant::now(), self.shot(None, Jitter::Own));
        let report = self.draw(false, |renderer, encoder| shot.record(renderer, encoder, scene))?;
        let cpu_ms = started.elapsed().as_secs_f64() * 1e3;
        self.throttle()?;
        Ok(Report { cpu_ms, ..report })
    }

    /// Waits for every submitted frame, and returns their measurements.
    pub fn finish(&mut self) -> Result<Vec<Measurement>, Error> {
        self.in_flight.clear();
        self.gpu.wait(None)?;
        // On a shared device, another thread's poll may still be running this renderer's callbacks.
        let started = Instant::now();
        while self.renderer.awaits_measurements() && started.elapsed() < Duration::from_secs(30) {
            std::thread::sleep(Duration::from_micros(200));
            self.gpu.wait(None)?;
        }
        Ok(self.renderer.measurements())
    }

    /// Waits for the last frame drawn, and returns it.
    pub fn read_colour(&mut self) -> Result<Image, Error> {
        let colour = self.texture(self.last_drawn);
        Ok(Image { width: self.size[0], height: self.size[1], pixels: self.read(&colour)? })
    }

    fn texture(&mut self, purpose: Use) -> TextureView {
        let format = match purpose {
            Use::Picture => TextureFormat::Rgba8Unorm,
            Use::HostsPicture => TextureFormat::Rgba8UnormSrgb,
            Use::HostsDepth => TextureFormat::Depth32Float,
            Use::Sample | Use::Average => self.working_format,
            Use::Identities => TextureFormat::Rgba32Uint,
            Use::Normals => TextureFormat::Rgba32Float,
            Use::Motion => TextureFormat::Rg32Float,
        };
        let mut usage = TextureUsages::RENDER_ATTACHMENT;
        usage.set(TextureUsages::COPY_SRC, purpose != Use::HostsDepth);
        usage.set(
            TextureUsages::STORAGE_BINDING,
            self.has_storage
                && !format.is_srgb()
                && matches!(purpose, Use::Picture | Use::Sample | Use::Identities),
        );
        // If this fails, so does the first use of it, which reports the cause.
        let make = || {
            catching(self.gpu.device(), || {
                self.memory.texture("throng headless", Shape::new(self.size, format, usage))
            })
            .0
        };
        TextureView::clone(self.textures.entry(purpose).or_insert_with(make))
    }

    /// Submits a frame. The queue is this renderer's to wait on, so it calibrates at once and bounds its staging.
    fn draw(
        &mut self,
        waits_for_impostors: bool,
        work: impl FnOnce(&mut Renderer, &mut CommandEncoder) -> Report,
    ) -> Result<Report, Error> {
        if self.renderer.needs_calibration() {
            self.renderer.calibrate();
        }
        let own = self.renderer.settings().clone();
        let settings = self.renderer.settings_mut();
        (settings.wait_for_impostors, settings.submit_large_uploads) =
            (waits_for_impostors || own.wait_for_impostors, true);
        let report = self.record(work);
        *self.renderer.settings_mut() = own;
        report
    }

    fn record<T>(&mut self, work: impl FnOnce(&mut Renderer, &mut CommandEncoder) -> T) -> Result<T, Error> {
        let (device, renderer) = (self.gpu.device(), &mut self.renderer);
        let (value, error) = catching(device, || {
            let mut encoder = device.create_command_encoder(&Default::default());
            let value = work(renderer, &mut encoder);
            self.in_flight.push_back(self.gpu.queue().submit([encoder.finish()]));
            value
        });
        error.map_or(Ok(value), |error| Err(Error::Device(error)))
    }

    fn throttle(&mut self) -> Result<(), Error> {
        let oldest = (self.in_flight.len() >= FRAMES_IN_FLIGHT).then(|| self.in_flight.pop_front());
        oldest.map_or(Ok(()), |oldest| self.gpu.wait(oldest))
    }
}

impl std::fmt::Debug for Headless {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Headless")
            .field("size", &self.size)
            .field("renderer", &self.renderer)
            .finish_non_exhaustive()
    }
}
