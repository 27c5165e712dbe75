//! Rendering with no window.

mod average;
#[cfg(not(target_family = "wasm"))]
mod blocking;
mod id_table;
mod ids;
mod labelling;
mod owners;
mod pending;
mod picture;
mod readback;
mod samples;
mod shot;

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use throng_model::Progress;
use throng_scene::{NoteKind, Scene};
use web_time::Instant;
use wgpu::{CommandEncoder, TextureFormat, TextureUsages, TextureView};

use self::average::Mixer;
pub use self::id_table::IdRange;
use self::id_table::IdTable;
pub use self::ids::{Ids, InstanceBox};
#[cfg(test)]
pub(crate) use self::labelling::source as labelling_source;
use self::labelling::{Labeller, Labelling};
use self::owners::Owners;
pub use self::pending::PendingPicture;
pub use self::picture::{Image, Picture};
use self::readback::{Copier, Spares};
use self::shot::{Jitter, Shot};
use crate::api::{Renderer, Warmer};
use crate::device::Gpu;
use crate::error::Error;
use crate::gpu::catching;
use crate::gpu::memory::{Memory, Shape, Texture};
use crate::report::Report;
use crate::settings::Settings;
use crate::target::{Attachment, Formats, Turn, ViewHandle};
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
    Ids,
    /// The bits of depths.
    Depths,
    Normals,
    Motion,
}

/// A renderer with a device and a picture of its own.
///
/// In a browser it has none of the calls that wait. Use [`Gpu::open_async`], [`on`](Self::on) and [`render_async`](Self::render_async).
pub struct Headless {
    gpu: Gpu,
    renderer: Renderer,
    size: [u32; 2],
    samples: u32,
    depth_and_ids: bool,
    boxes: bool,
    normals: bool,
    is_hosted: bool,
    is_repeatable: bool,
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
    labeller: Labeller,
    spares: Spares,
    progress: Progress,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Headless {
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
            boxes: false,
            normals: false,
            is_hosted: false,
            is_repeatable: false,
            working_format: Formats::new(gpu.adapter(), gpu.device()).working,
            views: Default::default(),
            has_history: false,
            last_drawn: Use::Picture,
            memory,
            textures,
            mixer: Mixer::default(),
            labeller: Labeller::default(),
            spares: Spares::default(),
            progress: Progress::new(),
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

    /// Sets whether pictures come with each visible instance's box and area, and so with depth and IDs too.
    pub fn set_boxes(&mut self, wanted: bool) {
        self.boxes = wanted;
    }

    /// Sets whether each picture has the very bytes that a new renderer would give it. Otherwise the picture before decides which
    /// of two surfaces at exactly the same depth is seen. A picture's first sample is then a little slower.
    pub fn set_repeatable(&mut self, is_repeatable: bool) {
        self.is_repeatable = is_repeatable;
    }

    /// Has pictures fail with [`Error::Cancelled`], before their next sample, once `progress` is [cancelled](Progress::cancel).
    pub fn set_progress(&mut self, progress: Progress) {
        self.progress = progress;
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

    /// As `render`, without blocking: the way to a picture in a browser.
    pub async fn render_async(&mut self, scene: &Scene) -> Result<Picture, Error> {
        self.start(scene)?.wait_async().await
    }

    /// As [`render`](Self::render), but it does not wait for the picture. Keep two or three pending, and the GPU draws one while
    /// another is read back. It waits only if three frames are already in flight, and never in a browser.
    ///
    /// ```no_run
    /// # use throng::prelude::*;
    /// # let (mut headless, scenes) = (Headless::new([640, 480])?, [Scene::default()]);
    /// let (sender, pending) = std::sync::mpsc::sync_channel::<throng::PendingPicture>(2);
    /// let reader = std::thread::spawn(move || pending.iter().map(|it| it.wait()).collect::<Vec<_>>());
    /// for scene in &scenes {
    ///     sender.send(headless.start(scene)?)?;
    /// }
    /// drop(sender);
    /// assert_eq!(reader.join().unwrap().len(), scenes.len());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn start(&mut self, scene: &Scene) -> Result<PendingPicture, Error> {
        self.start_picture(None, scene)
    }

    /// As [`start`](Self::start), with motion as [`render_after`](Self::render_after) has it.
    pub fn start_after(&mut self, earlier: &Scene, scene: &Scene) -> Result<PendingPicture, Error> {
        self.start_picture(Some(earlier), scene)
    }

    fn start_picture(&mut self, earlier: Option<&Scene>, scene: &Scene) -> Result<PendingPicture, Error> {
        let mut report = self.draw_samples(earlier, scene)?;
        let table = self.wants_ids().then(|| IdTable::of(scene));
        if let Some(key) = table.as_ref().and_then(|table| table.overflow.as_ref()) {
            let message = "the scene has more instances than there are 32-bit IDs, so from here on some share one or have none";
            report.notes.warn_of(NoteKind::Placement, key, message);
        }
        let [colour, identities, ids, depths, normals, motion] = [
            (true, self.last_drawn),
            (table.is_some(), Use::Identities),
            (table.is_some() && self.has_storage, Use::Ids),
            (table.is_some() && self.has_storage, Use::Depths),
            (self.normals, Use::Normals),
            (earlier.is_some(), Use::Motion),
        ]
        .map(|(is_wanted, purpose)| is_wanted.then(|| self.texture(purpose)));
        let (device, spares, token) = (self.gpu.device(), &self.spares, Arc::new(()));
        let copies = Arc::downgrade(&token);
        let submitted = submit(&self.gpu, |encoder| {
            let mut copier = Copier { device, encoder, spares, token };
            let labels = table.zip(identities).map(|(table, identities)| {
                let owners = Owners::new(&self.renderer, &table.ranges);
                let labelling = match ids.zip(depths) {
                    Some((ids, depths)) => {
                        let among = self.boxes.then(|| table.ranges.iter().map(|range| range.count).sum());
                        self.labeller.record(&mut copier, [&identities, &ids, &depths], owners, among)
                    }
                    None => Labelling::ToDo {
                        identities: copier.texture(&identities),
                        owners,
                        wants_boxes: self.boxes,
                    },
                };
                (labelling, table)
            });
            (labels, [colour, normals, motion].map(|view| view.map(|view| copier.texture(&view))))
        })?;
        let (labels, [colour, normals, motion]) = submitted.0;
        Ok(PendingPicture {
            gpu: self.gpu.clone(),
            #[cfg(not(target_family = "wasm"))]
            submission: submitted.1,
            copies,
            size: self.size,
            report,
            measurement: self.renderer.last_measurement(),
            colour: colour.expect("it is always wanted"),
            labels,
            normals,
            motion,
        })
    }

    fn wants_ids(&self) -> bool {
        self.depth_and_ids || self.boxes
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
            turn: Turn::Later,
        }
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

    fn texture(&mut self, purpose: Use) -> TextureView {
        let format = match purpose {
            Use::Picture => TextureFormat::Rgba8Unorm,
            Use::HostsPicture => TextureFormat::Rgba8UnormSrgb,
            Use::HostsDepth => TextureFormat::Depth32Float,
            Use::Sample | Use::Average => self.working_format,
            Use::Identities => TextureFormat::Rgba32Uint,
            Use::Ids | Use::Depths => TextureFormat::R32Uint,
            Use::Normals => TextureFormat::Rgba32Float,
            Use::Motion => TextureFormat::Rg32Float,
        };
        let mut usage = TextureUsages::RENDER_ATTACHMENT;
        usage.set(TextureUsages::COPY_SRC, purpose != Use::HostsDepth);
        usage.set(
            TextureUsages::STORAGE_BINDING,
            self.has_storage
                && !format.is_srgb()
                && matches!(purpose, Use::Picture | Use::Sample | Use::Identities | Use::Ids | Use::Depths),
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
        let submitted = submit(&self.gpu, |encoder| work(&mut self.renderer, encoder));
        *self.renderer.settings_mut() = own;
        let (report, submission) = submitted?;
        self.in_flight.push_back(submission);
        Ok(report)
    }

    fn throttle(&mut self) -> Result<(), Error> {
        let oldest = (self.in_flight.len() >= FRAMES_IN_FLIGHT).then(|| self.in_flight.pop_front());
        oldest.map_or(Ok(()), |oldest| self.gpu.wait(oldest))
    }
}

fn submit<T>(
    gpu: &Gpu,
    work: impl FnOnce(&mut CommandEncoder) -> T,
) -> Result<(T, wgpu::SubmissionIndex), Error> {
    let (submitted, error) = catching(gpu.device(), || {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        (work(&mut encoder), gpu.queue().submit([encoder.finish()]))
    });
    error.map_or(Ok(submitted), |error| Err(Error::Device(error)))
}

impl std::fmt::Debug for Headless {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Headless")
            .field("size", &self.size)
            .field("renderer", &self.renderer)
            .finish_non_exhaustive()
    }
}
