//! Chooses between two presets for the triangle size at which the hardware takes over.

use std::time::{Duration, Instant};

use wgpu::{TextureFormat, TextureUsages};

use super::Renderer;
use crate::gpu::memory::Shape;
use crate::native::work::LARGEST_TRIANGLE;
use crate::{Batch, Camera, Instance, Model, Raster, Scene, Settings, Tier};

/// Pixels across. Suits a gaming card, whose hardware is far ahead on large triangles.
pub const SMALL_TRIANGLES: u32 = 64;
/// Compute must be this many times faster, so that noise cannot change the choice.
const WIDE_MARGIN: u32 = 3;

impl Renderer {
    /// Times both rasterisers on large triangles, and gives those to compute only if it is ahead by
    /// a wide margin, as on data-centre cards with little graphics hardware.
    ///
    /// This is the one call that submits to the queue and waits, for some tens of milliseconds.
    /// It does nothing below the `native` tier or on a software adapter.
    pub fn calibrate(&mut self) {
        if self.best_tier < Tier::Native || self.context.is_software {
            return;
        }
        let (device, queue) = (&self.context.device, &self.context.queue);
        let mut trial = Self::new(&self.adapter, device, queue);
        let shape = Shape::new(
            [1024; 2],
            TextureFormat::Rgba8Unorm,
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING,
        );
        let target = trial.context.memory.texture("throng calibration", shape);
        let cards: Batch = (0..1024)
            .map(|i| Instance::at([f64::from(i % 8) - 3.5, f64::from(i / 8 % 8) - 3.5, f64::from(i) * -1e-3]))
            .collect();
        let mut scene = Scene::new(Camera::look_at([0, 0, 7], [0, 0, 0]));
        scene.place(0, &Model::quad(), cards);
        let mut best = [Duration::MAX; 2];
        for round in 0..10 {
            let size = [SMALL_TRIANGLES, LARGEST_TRIANGLE][round % 2];
            trial.settings = Settings {
                raster: Raster::Compute,
                occlusion: false,
                compute_triangle_size: Some(size),
                ..Settings::default()
            };
            let mut encoder = device.create_command_encoder(&Default::default());
            trial.render(&mut encoder, &scene, &target);
            let (commands, started) = (encoder.finish(), Instant::now());
            queue.submit([commands]);
            _ = device.poll(wgpu::PollType::wait_indefinitely());
            best[round % 2] = best[round % 2].min(started.elapsed());
        }
        self.triangle_size = if best[0] > best[1] * WIDE_MARGIN { LARGEST_TRIANGLE } else { SMALL_TRIANGLES };
    }
}
