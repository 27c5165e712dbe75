//! Times the rasterisers against each other: on large triangles, to choose the size at which the hardware takes over; and
//! without 64-bit atomics on small ones too, since the hardware may then be the faster.

use throng_model::{Mesh, Model, Vertices};
use throng_scene::{Batch, Camera, Instance, Scene};
use web_time::Instant;
use wgpu::{CommandEncoder, TextureFormat, TextureUsages};

use super::call::{Job, Kept};
use super::engine::Engine;
use crate::gpu::memory::{Shape, Texture};
use crate::measure::Measurer;
use crate::plan::LARGEST_TRIANGLE;
use crate::settings::{Lod, Raster, Settings};
use crate::target::{Outputs, Request, Target};
use crate::tier::Tier;

/// Pixels across. The first suits a gaming card, whose hardware is far ahead on large triangles.
const PRESETS: [u32; 2] = [64, LARGEST_TRIANGLE];
/// The second of each pair of trials must be this many times faster to be chosen, so that noise cannot change the choice.
const MARGINS: [f64; 2] = [3.0, 1.25];
/// Times that each trial is drawn.
const TURNS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// Pixels across past which the hardware takes over a triangle.
    pub triangle_size: u32,
    pub hardware_is_ahead: bool,
}

#[derive(Default)]
pub enum Calibration {
    #[default]
    Unknown,
    /// Trials have been recorded in a host's encoder, and their times are on their way.
    Timing(Measurer),
    Known(Verdict),
    /// The device gave no times, as some Metal ones do.
    Untimed,
}

/// What a trial draws, and how.
#[derive(Clone)]
pub struct Trial {
    pub scene: Scene,
    pub settings: Settings,
    triangle_size: u32,
}

/// A unit square of 2,048 triangles.
fn sheet() -> Model {
    let corner = |i: u32| [(i % 33) as f32 / 32.0 - 0.5, (i / 33) as f32 / 32.0 - 0.5, 0.0];
    let indices = (0..32 * 33).filter(|i| i % 33 < 32).flat_map(|i| [i, i + 1, i + 34, i, i + 34, i + 33]);
    let mesh = Mesh::new(Vertices::new((0..33 * 33).map(corner).collect()), indices.collect());
    Model::new(mesh.expect("a grid is a mesh"), Default::default())
}

impl Trial {
    pub fn target() -> Target {
        Target::new([1024; 2], TextureFormat::Rgba8Unorm)
    }

    /// In pairs, the cautious choice first: a thousand cards, each over a hundred pixels across; and on `portable`, two
    /// million triangles of two pixels.
    pub fn all(tier: Tier) -> Vec<Self> {
        let of = |model: &Model, across: u32| {
            let at = |i: u32| (f64::from(i % across) + 0.5) * 8.0 / f64::from(across) - 4.0;
            let copy =
                |i| Instance::at([at(i), at(i / across), f64::from(i) * -1e-3]).scale(8.0 / across as f32);
            let mut scene = Scene::new(Camera::look_at([0, 0, 7], [0, 0, 0]));
            scene.place(0, model, (0..1024).map(copy).collect::<Batch>());
            let settings = Settings {
                tier: Some(tier),
                raster: Raster::Compute,
                lod: Lod::Off,
                occlusion: false,
                timing: true,
                ..Settings::default()
            };
            Self { scene, settings, triangle_size: PRESETS[0] }
        };
        let large = of(&Model::quad(), 8);
        let mut trials = vec![large.clone(), Self { triangle_size: PRESETS[1], ..large }];
        if tier < Tier::Native {
            let small = of(&sheet(), 16);
            let settings = Settings { raster: Raster::Hardware, ..small.settings.clone() };
            trials.extend([small.clone(), Self { settings, ..small }]);
        }
        trials
    }
}

/// Draws trials apart from the renderer's own scene.
struct Bench {
    engine: Engine,
    picture: Texture,
}

impl Bench {
    fn new(like: &Kept) -> Self {
        let engine =
            Engine::new(&like.adapter, &like.context.device, &like.context.queue, like.ahead.clone());
        let (target, usage) =
            (Trial::target(), TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING);
        let shape = Shape::new(target.size, target.attachments[0].1, usage);
        Self { picture: engine.kept.context.memory.texture("throng calibration", shape), engine }
    }

    fn record(&mut self, encoder: &mut CommandEncoder, Trial { scene, settings, triangle_size }: &Trial) {
        let outputs = Outputs::new(&self.picture);
        let request = Request { target: &outputs.target(), outputs: Some(&outputs) };
        self.engine.frame(encoder, &Job { scene, settings, request, triangle_size: *triangle_size });
    }
}

/// Each pair of trials in turn, so that its scene stays uploaded.
fn in_turns(trials: &[Trial], turns: usize) -> impl Iterator<Item = &Trial> {
    trials.chunks(2).flat_map(move |pair| pair.iter().cycle().take(2 * turns))
}

/// `times` are in the order of `in_turns`.
fn choose(times: &[f64], turns: usize) -> Verdict {
    let second_wins = |pair: usize| {
        let times = times.chunks(2 * turns).nth(pair).unwrap_or_default();
        let best = |which| times.iter().skip(which).step_by(2).copied().fold(f64::INFINITY, f64::min);
        best(0) > best(1) * MARGINS[pair]
    };
    Verdict { triangle_size: PRESETS[usize::from(second_wins(0))], hardware_is_ahead: second_wins(1) }
}

impl Calibration {
    pub fn by_waiting(kept: &Kept, tier: Tier) -> Self {
        let (mut bench, device, queue) = (Bench::new(kept), &kept.context.device, &kept.context.queue);
        let time = |trial| {
            let mut encoder = device.create_command_encoder(&Default::default());
            bench.record(&mut encoder, trial);
            let (commands, started) = (encoder.finish(), Instant::now());
            queue.submit([commands]);
            _ = device.poll(wgpu::PollType::wait_indefinitely());
            started.elapsed().as_secs_f64()
        };
        Self::Known(choose(&in_turns(&Trial::all(tier), 2 * TURNS).map(time).collect::<Vec<_>>(), 2 * TURNS))
    }

    /// Records trials if there have been none and the device has timestamps, or reads their times if those have come.
    pub fn advance(&mut self, kept: &Kept, tier: Tier, encoder: &mut CommandEncoder) {
        match self {
            Self::Unknown if Measurer::can_time(&kept.context) => {
                let mut bench = Bench::new(kept);
                in_turns(&Trial::all(tier), TURNS).for_each(|trial| bench.record(encoder, trial));
                *self = Self::Timing(bench.engine.kept.measurer);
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
            Some(times) => Self::Known(choose(&times, TURNS)),
            None => Self::Untimed,
        }
    }

    pub fn verdict(&self) -> Verdict {
        if let Self::Known(verdict) = self { *verdict } else { choose(&[], TURNS) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compute_takes_large_triangles_only_when_it_is_far_ahead() {
        assert_eq!(
            choose(&[9.0, 5.0, 8.0, 1.0], 2),
            Verdict { triangle_size: 1536, hardware_is_ahead: false }
        );
        assert_eq!(choose(&[9.0, 1.0, 2.0, 1.0], 2), Calibration::Unknown.verdict());
    }

    #[test]
    fn the_hardware_takes_small_triangles_only_when_it_is_clearly_ahead() {
        assert_eq!(choose(&[1.0, 1.0, 3.0, 2.0], 1), Verdict { triangle_size: 64, hardware_is_ahead: true });
        assert!(!choose(&[1.0, 1.0, 2.2, 2.0], 1).hardware_is_ahead);
    }

    #[test]
    fn a_device_that_gives_no_times_is_not_tried_again() {
        assert!(matches!(Calibration::from_times(&[Some(1.0), None]), Calibration::Untimed));
        assert!(matches!(Calibration::from_times(&[]), Calibration::Unknown));
    }
}
