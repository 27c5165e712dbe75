//! Sky, fog and wind.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// The background, and the ambient light that comes from it. All colours are linear RGB.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sky {
    /// The background straight up.
    pub zenith: [f32; 3],
    /// The background at the horizon.
    pub horizon: [f32; 3],
    /// The background straight down.
    pub ground: [f32; 3],
    /// Ambient light on surfaces that face up, as a share of their colour.
    pub light_above: [f32; 3],
    /// Ambient light on surfaces that face down.
    pub light_below: [f32; 3],
    /// Whether things hide the sky from each other and from themselves, and bounce light. Off by default.
    pub occlusion: bool,
    /// Whether the sky is the Earth's air, lit by the sun, in place of these colours. The sun then reddens and dims as it sinks,
    /// and distant things turn hazy. Off by default.
    pub physical: bool,
    /// The dust and damp in a physical sky: 0 is pure air, 1 (the default) a clear day, and 10 a murky one.
    pub haze: f32,
}

impl Default for Sky {
    fn default() -> Self {
        Self {
            zenith: [0.13, 0.3, 0.72],
            horizon: [0.62, 0.74, 0.88],
            ground: [0.3, 0.33, 0.36],
            light_above: [0.4, 0.48, 0.62],
            light_below: [0.17, 0.16, 0.12],
            occlusion: false,
            physical: false,
            haze: 1.0,
        }
    }
}

impl Sky {
    /// One background colour, and the same ambient light from every side.
    pub fn plain(background: [f32; 3], ambient: [f32; 3]) -> Self {
        Self {
            zenith: background,
            horizon: background,
            ground: background,
            light_above: ambient,
            light_below: ambient,
            ..Self::default()
        }
    }

    /// The Earth's sky on a clear day, which follows the sun.
    pub fn physical() -> Self {
        Self { physical: true, ..Self::default() }
    }

    /// Sets [`Self::occlusion`].
    pub fn with_occlusion(self, occlusion: bool) -> Self {
        Self { occlusion, ..self }
    }

    /// Sets [`Self::haze`].
    pub fn with_haze(self, haze: f32) -> Self {
        Self { haze, ..self }
    }
}

/// Haze that takes distant things towards the colour of the sky behind them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fog {
    /// The distance in metres at which 95% of a surface's colour is lost.
    pub distance: f32,
    /// The height in metres at which it is that thick. It is thicker below.
    pub base: f64,
    /// The metres of height over which it thins to half. Infinite by default: it is the same everywhere.
    pub half_height: f32,
}

impl Fog {
    /// Fog that all but hides things `distance` metres away.
    pub fn new(distance: f32) -> Self {
        Self { distance, base: 0.0, half_height: f32::INFINITY }
    }

    /// Has it lie low: as thick as stated at the height `base`, and half as thick for each `half_height` above. Both are in metres.
    pub fn thinning(self, base: f64, half_height: f32) -> Self {
        Self { base, half_height, ..self }
    }
}

/// Wind, which sways whatever has a [`sway`](crate::Placed::sway).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wind {
    /// The way it blows. Any length.
    pub direction: Vec3,
    /// Metres of sway at the top of a model.
    pub strength: f32,
}

impl Wind {
    /// Wind along `direction` that moves the top of a model by up to `strength` metres.
    pub fn new(direction: impl Into<Vec3>, strength: f32) -> Self {
        Self { direction: direction.into(), strength }
    }
}
