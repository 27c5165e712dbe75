//! Chooses between two presets for the triangle size at which the hardware takes over, by timing both.

use std::time::Instant;

use throng_model::Model;
use throng_scene::{Batch, Camera, Instance, Scene};
use wgpu::{CommandEncoder, TextureFormat, TextureUsages};

use super::call::{Job, Kept};
use super::engine::Engine;
use crate::gpu::memory::{Shape, Texture};
use crate::measure::Measurer;
use crate::plan::LARGEST_TRIANGLE;
use crate::settings::{Raster, Settings};
use crate::target::{Outputs, Request, Target};

/// Pixels across. The first suits a gaming card, whose hardware is far ahead on large triangles.
const PRESETS: [u32; 2] = [64, LARGEST_TRIANGLE];
/// Compute must be this many times faster, so that noise cannot change the choice.
const WIDE_MARGIN: f64 = 3.0;
/// Trial frames, taking the presets in turn.
const FRAMES: usize = 4;

#[derive(Default)]
pub enum Calibration {
    #[default]
    Unknown,
    /// Trials have been recorded in a host's encoder, and their times are on their way.
    Timing(Measurer),
    Known(u32),
    /// The device gave no times, as some Metal ones do.
    Untimed,
}

/// A thousand overlapping cards, each over a hundred pixels across.
struct Trial {
    engine: Engine,
    scene: Scene,
    settings: Settings,
    picture: Texture,
}

/// What a trial draws, how, and into what.
pub fn trial() -> (Scene, Settings, Target) {
    let card = |i| Instance::at([f64::from(i % 8) - 3.5, f64::from(i / 8 % 8) - 3.5, f64::from(i) * -1e-3]);
    let mut scene = Scene::new(Camera::look_at([0, 0, 7], [0, 0, 0]));
    scene.place(0, &Model::quad(), (0..1024).map(card).collect::<Batch>());
    let settings =
        Settings { raster: Raster::Compute, occlusion: false, timing: true, ..Settings::default() };
    (scene, settings, Target::new([1024; 2], TextureFormat::Rgba8Unorm))
}

impl Trial {
    fn new(like: &Kept) -> Self {
        let engine =
            Engine::new(&like.adapter, &like.context.device, &like.context.queue, like.ahead.clone());
        let ((scene, settings, target), usage) =
            (trial(), TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING);
        let picture = engine
            .kept
            .context
            .memory
            .texture("throng calibration", Shape::new(target.size, target.attachments[0].1, usage));
        Self { engine, scene, settings, picture }
    }

    fn record(&mut self, encoder: &mut CommandEncoder, number: usize) {
        let outputs = Outputs::new(&self.picture);
        let request = Request { target: &outputs.target(), outputs: Some(&outputs) };
        self.engine.frame(
            encoder,
            &Job {
                scene: &self.scene,
                settings: &self.settings,
                request,
                triangle_size: PRESETS[number % 2],
            },
        );
    }
}

/// `times` are of frames that took the presets in turn.
fn choose(times: &[f64]) -> u32 {
    let best = |preset: usize| times.iter().skip(preset).step_by(2).copied().fold(f64::INFINITY, f64::min);
    PRESETS[usize::from(best(0) > best(1) * WIDE_MARGIN)]
}

impl Calibration {
    pub fn by_waiting(kept: &Kept) -> Self {
        let (mut trial, device, queue) = (Trial::new(kept), &kept.context.device, &kept.context.queue);
        let time = |number| {
            let mut encoder = device.create_command_encoder(&Default::default());
            trial.record(&mut encoder, number);
            let (commands, started) = (encoder.finish(), Instant::now());
            queue.submit([commands]);
            _ = device.poll(wgpu::PollType::wait_indefinitely());
            started.elapsed().as_secs_f64()
        };
        Self::Known(choose(&(0..2 * FRAMES).map(time).collect::<Vec<_>>()))
    }

    /// Records trials if there have been none and the device has timestamps, or reads their times if those have come.
    pub fn advance(&mut self, kept: &Kept, encoder: &mut CommandEncoder) {
        match self {
            Self::Unknown if Measurer::can_time(&kept.context) => {
                let mut trial = Trial::new(kept);
                (0..FRAMES).for_each(|number| trial.record(encoder, number));
                *self = Self::Timing(trial.engine.kept.measurer);
            }
            Self::Timing(measurer) if !measurer.is_waiting() => {
                *self = Self::from_times(
                    &measurer.take().iter().map(|measurement| measurement.gpu_ms).collect::<Vec<_>>(),
                );
            }
            _ => {}
        }
    }

    fn from_times(times: &[Option<f64>]) -> Self {
        match times.iter().copied().collect::<Option<Vec<_>>>() {
            // None come if the encoder was dropped.
            Some(times) if times.is_empty() => Self::Unknown,
            Some(times) => Self::Known(choose(&times)),
            None => Self::Untimed,
        }
    }

    pub fn triangle_size(&self) -> u32 {
        if let Self::Known(size) = self { *size } else { PRESETS[0] }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn compute_takes_large_triangles_only_when_it_is_far_ahead() {
        assert_eq!(super::choose(&[9.0, 5.0, 8.0, 1.0]), 1536);
        assert_eq!(super::choose(&[9.0, 1.0, 2.0, 1.0]), 64);
    }

    #[test]
    fn a_device_that_gives_no_times_is_not_tried_again() {
        use super::Calibration;
        assert!(matches!(Calibration::from_times(&[Some(1.0), None]), Calibration::Untimed));
        assert!(matches!(Calibration::from_times(&[]), Calibration::Unknown));
    }
}
