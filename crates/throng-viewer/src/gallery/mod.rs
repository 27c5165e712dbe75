//! Scenes built into the program, from generated models. Each is also an example of the library in use.

mod battle;
mod boulders;
mod crowd;
mod cubes;
mod forest;
mod land;
mod lanterns;
mod meadow;
mod sparks;

use std::path::Path;

use throng::{Gpu, Scene};

/// Gives the scene at a time in seconds, whatever times came before. What a compute shader moves is left out until there
/// is a device, which must be the same each time.
pub type Exhibit = Box<dyn FnMut(f64, Option<&Gpu>) -> Scene + Send>;

/// One of the gallery's scenes.
pub struct Entry {
    /// What users call it.
    pub name: &'static str,
    /// How many of its main thing it holds, unless told otherwise.
    pub default_count: usize,
    /// The slow part, for a count. A page leaves it to a worker.
    pub build: fn(usize) -> Scene,
    /// Sets what was built for that count moving.
    pub animate: fn(Scene, usize) -> Exhibit,
}

/// In the order that they are shown.
pub const ENTRIES: [Entry; 8] = [
    Entry { name: "forest", default_count: 1_000_000, build: forest::build, animate: forest::animate },
    Entry { name: "meadow", default_count: 500_000, build: meadow::build, animate: meadow::animate },
    Entry { name: "boulders", default_count: 400, build: boulders::build, animate: boulders::animate },
    Entry { name: "cubes", default_count: 200_000, build: cubes::build, animate: cubes::animate },
    Entry { name: "crowd", default_count: 100_000, build: crowd::build, animate: crowd::animate },
    Entry { name: "battle", default_count: 100_000, build: battle::build, animate: battle::animate },
    Entry { name: "sparks", default_count: 100_000, build: sparks::build, animate: sparks::animate },
    Entry { name: "lanterns", default_count: 3000, build: lanterns::build, animate: lanterns::animate },
];

/// In any letter case.
pub fn find(name: &Path) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| name.as_os_str().eq_ignore_ascii_case(entry.name))
}

/// All of them, for a message.
pub fn names() -> String {
    ENTRIES.map(|entry| entry.name).join(", ")
}

/// Keeps `scene`, and lets `animate` bring it to each moment.
fn exhibit(mut scene: Scene, mut animate: impl FnMut(&mut Scene, f64) + Send + 'static) -> Exhibit {
    Box::new(move |seconds, _| {
        scene.time = seconds;
        animate(&mut scene, seconds);
        scene.clone()
    })
}

/// Random numbers for one member of one set, so that members can be made in any order, on any core.
struct Dice(fastrand::Rng);

impl Dice {
    fn new(set: u32, member: usize) -> Self {
        Self(fastrand::Rng::with_seed(
            (u64::from(set) << 40 | member as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15),
        ))
    }

    fn share(&mut self) -> f32 {
        self.0.f32()
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.share()
    }

    fn angle(&mut self) -> f32 {
        self.share() * std::f32::consts::TAU
    }
}

/// The colour at `t`, from 0 to 1, along evenly spaced `stops`.
fn gradient(stops: &[[f32; 3]], t: f32) -> [f32; 3] {
    let along = t.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
    let index = (along as usize).min(stops.len() - 2);
    std::array::from_fn(|c| {
        stops[index][c] + (stops[index + 1][c] - stops[index][c]) * (along - index as f32)
    })
}
