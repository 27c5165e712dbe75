//! Rendering with no window.

mod average;
mod picture;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use throng_scene::Scene;
use wgpu::{CommandEncoder, TextureFormat, TextureUsages, TextureView};

use self::average::Mixer;
pub use self::picture::{IdRange, Ids, Image, Picture};
use crate::api::Renderer;
use crate::device::Gpu;
use crate::error::Error;
use crate::gpu::catching;
use crate::gpu::memory::{Memory, Shape, Texture};
use crate::report::{Measurement, Report};
use crate::settings::{Settings, Show};
use crate::target::{Outputs, working_format};
use crate::tier::Tier;

const FRAMES_IN_FLIGHT: usize = 3;

/// A renderer with a device and a picture of its own.
pub struct Headless {
    gpu: Gpu,
    renderer: Renderer,
    size: [u32; 2],
    samples: u32,
    depth_and_ids: bool,
    has_storage: bool,
    /// These pictures stand for a host's target, so they are not counted in `gpu_bytes`.
    memory: Memory,
    /// The finished picture, one sample, the running average, and the IDs.
    textures: [Option<Texture>; 4],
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
    pub fn set_samples(&mut self, samples: u32) {
        self.samples = samples.max(1);
    }

    /// Sets whether pictures come with depth and IDs. Those are never averaged.
    pub fn set_depth_and_ids(&mut self, wanted: bool) {
        self.depth_and_ids = wanted;
    }

    /// Draws a scene and waits for the picture.
    pub fn render(&mut self, scene: &Scene) -> Result<Picture, Error> {
        self.finish()?;
        let colour = self.texture(0, TextureFormat::Rgba8Unorm);
        let ids = self.depth_and_ids.then(|| self.texture(3, TextureFormat::Rgba32Uint));
        let mut reports = Vec::new();
        if self.samples == 1 || ids.is_some() {
            let outputs = ids.iter().fold(Outputs::new(&colour), Outputs::identities);
            reports.push(self.draw(true, |renderer, encoder| renderer.render_to(encoder, scene, outputs))?);
        }
        for sample in 0..if self.samples > 1 { self.samples } else { 0 } {
            reports.push(self.add_sample(scene, sample, &colour)?);
        }
        let measured = self.finish()?.pop();
        let sum = |earlier: Report, later: Report| Report {
            bytes_uploaded: earlier.bytes_uploaded + later.bytes_uploaded,
            cpu_ms: earlier.cpu_ms + later.cpu_ms,
            ..later
        };
        let report =
            Report { measured, ..reports.into_iter().reduce(sum).expect("there is at least one sample") };
        let ids = ids.map(|ids| self.read(&ids)).transpose()?;
        let identify = |bytes: Vec<u8>| {
            bytes
                .as_chunks::<16>()
                .0
                .iter()
                .map(|&texel| self.renderer.identify(bytemuck::cast(texel)))
                .collect::<Vec<_>>()
        };
        let pixels = ids.map(identify);
        Ok(Picture {
            colour: self.read_colour()?,
            depth: pixels.as_ref().map(|pixels| {
                pixels.iter().map(|pixel| pixel.map_or(f32::INFINITY, |it| it.depth)).collect()
            }),
            ids: pixels.map(|pixels| Ids::new(scene, &pixels)),
            report,
        })
    }

    /// Draws one jittered sample into the running average, and after the last copies that to `colour`.
    fn add_sample(&mut self, scene: &Scene, sample: u32, colour: &TextureView) -> Result<Report, Error> {
        let (format, device) = (working_format(self.gpu.adapter()), self.gpu.device().clone());
        let (one, average, mut mixer) =
            (self.texture(1, format), self.texture(2, format), std::mem::take(&mut self.mixer));
        let is_last = sample + 1 == self.samples;
        let report = self.draw(true, |renderer, encoder| {
            let report = renderer.render_to(encoder, scene, Outputs::new(&one).sample(sample));
            mixer.mix(&device, encoder, [&one, &average], 1.0 / f64::from(sample + 1), false);
            if is_last {
                // A mask's bytes are shares of a pixel, not light.
                mixer.mix(&device, encoder, [&average, colour], 1.0, renderer.settings().show != Show::Mask);
            }
            report
        });
        self.mixer = mixer;
        self.throttle().and(report)
    }

    /// Starts one frame without anti-aliasing or reading it back, as a benchmark does.
    /// It waits only if three frames are already in flight, and `cpu_ms` leaves that wait out.
    pub fn submit(&mut self, scene: &Scene) -> Result<Report, Error> {
        let (started, colour) = (Instant::now(), self.texture(0, TextureFormat::Rgba8Unorm));
        let report = self.draw(false, |renderer, encoder| renderer.render(encoder, scene, &colour))?;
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
        let colour = self.texture(0, TextureFormat::Rgba8Unorm);
        Ok(Image { width: self.size[0], height: self.size[1], pixels: self.read(&colour)? })
    }

    fn texture(&mut self, index: usize, format: TextureFormat) -> TextureView {
        let mut usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        usage.set(TextureUsages::STORAGE_BINDING, self.has_storage && !format.is_srgb());
        // If this fails, so does the first use of it, which reports the cause.
        let make = || {
            catching(self.gpu.device(), || {
                self.memory.texture("throng headless", Shape::new(self.size, format, usage))
            })
            .0
        };
        TextureView::clone(self.textures[index].get_or_insert_with(make))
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

    /// Reads a texture in bands of rows that each fit a buffer.
    fn read(&mut self, view: &TextureView) -> Result<Vec<u8>, Error> {
        let (texture, [width, height], device) = (view.texture(), self.size, self.gpu.device().clone());
        let row = width * texture.format().block_copy_size(None).unwrap_or(4);
        let padded = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let band = ((device.limits().max_buffer_size.min(1 << 26) / u64::from(padded)) as u32).max(1);
        let mut bytes = Vec::with_capacity(row as usize * height as usize);
        for y in (0..height).step_by(band as usize) {
            let size = wgpu::Extent3d { width, height: band.min(height - y), depth_or_array_layers: 1 };
            let buffer = self.record(|_, encoder| {
                let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
                let buffer = device.create_buffer(&wgpu::BufferDescriptor {
                    label: None,
                    size: u64::from(padded * size.height),
                    usage,
                    mapped_at_creation: false,
                });
                let source = wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x: 0, y, z: 0 },
                    ..texture.as_image_copy()
                };
                let layout = wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(padded),
                    rows_per_image: None,
                };
                encoder.copy_texture_to_buffer(
                    source,
                    wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                    size,
                );
                buffer
            })?;
            let (sender, mapped) = std::sync::mpsc::channel();
            buffer.map_async(wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
            self.gpu.wait(None)?;
            // Another thread's poll may be the one that runs the callback.
            _ = mapped.recv();
            let rows = buffer.get_mapped_range(..).map_err(|error| Error::Device(error.to_string()))?;
            rows.chunks(padded as usize).for_each(|padded_row| bytes.extend(&padded_row[..row as usize]));
        }
        Ok(bytes)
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
