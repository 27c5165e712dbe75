//! The sun, lamps, and rigs of them.

use std::sync::Arc;

use glam::{DVec3, Mat3, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Instance, IntoPoint};

/// The one directional light that can cast shadows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sun {
    /// The way the light travels. Any length.
    pub direction: Vec3,
    /// Linear RGB.
    pub colour: [f32; 3],
    /// Lux, on a scale where the default is 3.
    pub intensity: f32,
    /// How far from the camera shadows reach, in metres. `None` casts none.
    pub shadow_distance: Option<f32>,
}

impl Default for Sun {
    fn default() -> Self {
        Self::towards([-0.5, -0.8, -0.3])
    }
}

impl Sun {
    /// A slightly warm sun of 3 lux, without shadows, whose light travels along `direction`.
    pub fn towards(direction: impl Into<Vec3>) -> Self {
        Self { direction: direction.into(), colour: [1.0, 0.96, 0.88], intensity: 3.0, shadow_distance: None }
    }

    /// Casts shadows, which fade out by this many metres from the camera.
    pub fn shadows(self, distance: f32) -> Self {
        Self { shadow_distance: Some(distance), ..self }
    }

    /// Sets the colour, in linear RGB.
    pub fn colour(self, colour: [f32; 3]) -> Self {
        Self { colour, ..self }
    }

    /// Sets the intensity, in lux.
    pub fn intensity(self, intensity: f32) -> Self {
        Self { intensity, ..self }
    }
}

/// The three kinds of [`Light`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LightKind {
    /// From infinitely far away.
    Directional,
    /// From a point, in all directions.
    Point,
    /// From a point, in a cone.
    Spot,
}

/// A directional, point or spot light. Lamps cast shadows only if their [`Rig`] [asks](Rig::with_shadows).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Light {
    #[doc(hidden)]
    pub kind: LightKind,
    /// Where a point or spot light is, in metres.
    pub position: DVec3,
    /// The way a directional or spot light travels.
    pub direction: Vec3,
    /// From a spot's axis to the edge of its cone, in radians.
    pub angle: f32,
    /// From a spot's axis to where it starts to fade, in radians. `None` is four fifths of its angle.
    pub inner_angle: Option<f32>,
    /// Linear RGB.
    pub colour: [f32; 3],
    /// Candela, or lux for a directional light. The default sun is 3 lux.
    pub intensity: f32,
    /// The distance in metres at which a point or spot light has faded to nothing.
    pub range: f32,
}

impl Light {
    /// A white light of 3 lux that travels along `direction`.
    pub fn directional(direction: impl Into<Vec3>) -> Self {
        Self {
            kind: LightKind::Directional,
            direction: direction.into(),
            intensity: 3.0,
            ..Self::point([0.0; 3])
        }
    }

    /// A white lamp of 100 candela, with no limit to its range.
    pub fn point(position: impl IntoPoint) -> Self {
        Self {
            kind: LightKind::Point,
            position: position.into_point(),
            direction: Vec3::NEG_Y,
            angle: std::f32::consts::PI,
            inner_angle: None,
            colour: [1.0; 3],
            intensity: 100.0,
            range: f32::INFINITY,
        }
    }

    /// A lamp that lights a cone, `angle` radians from its axis to its edge.
    pub fn spot(position: impl IntoPoint, direction: impl Into<Vec3>, angle: f32) -> Self {
        Self { kind: LightKind::Spot, direction: direction.into(), angle, ..Self::point(position) }
    }

    /// Sets the colour, in linear RGB.
    pub fn colour(self, colour: [f32; 3]) -> Self {
        Self { colour, ..self }
    }

    /// Sets the intensity: candela, or lux for a directional light.
    pub fn intensity(self, intensity: f32) -> Self {
        Self { intensity, ..self }
    }

    /// Sets the range, in metres.
    pub fn range(self, range: f32) -> Self {
        Self { range, ..self }
    }

    /// Sets how far from its axis a spot is at full strength, in radians.
    pub fn inner_angle(self, radians: f32) -> Self {
        Self { inner_angle: Some(radians), ..self }
    }

    /// Whether it comes from infinitely far away, and so has no position.
    pub fn is_directional(&self) -> bool {
        self.kind == LightKind::Directional
    }

    /// Whether it lights a cone.
    pub fn is_spot(&self) -> bool {
        self.kind == LightKind::Spot
    }

    /// A light of a model, as a copy of that model carries it. Its intensity and range are not scaled.
    pub fn carried_by(self, instance: &Instance) -> Self {
        let basis = instance.drawn_basis();
        Self {
            position: instance.position + Mat3::from(basis).as_dmat3() * self.position,
            direction: (basis * self.direction).normalize_or(self.direction),
            ..self
        }
    }
}

/// Several lights, and optionally a sun, that together replace a single light.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rig {
    sun: Option<Sun>,
    lights: Arc<Vec<Light>>,
    shadows: usize,
}

impl Rig {
    /// The most lights that a thing's own rig shades, besides its sun. Past it the least important are dropped.
    /// The scene's rig may have many thousands.
    pub const MAX_LIGHTS: usize = 128;
    /// The most lamps that can cast shadows.
    pub const MAX_SHADOWS: usize = 16;

    /// A rig with no lights.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a light.
    pub fn with(mut self, light: Light) -> Self {
        Arc::make_mut(&mut self.lights).push(light);
        self
    }

    /// Sets the rig's sun. It casts shadows only if it is also the scene's.
    pub fn with_sun(self, sun: Sun) -> Self {
        Self { sun: Some(sun), ..self }
    }

    /// Has this many point and spot lights cast shadows, up to [`MAX_SHADOWS`](Self::MAX_SHADOWS): of those that shine into the
    /// view, the brightest at the camera. Only the scene's rig casts any.
    pub fn with_shadows(self, lamps: usize) -> Self {
        Self { shadows: lamps, ..self }
    }

    /// How many lamps are to cast shadows.
    pub fn shadows(&self) -> usize {
        self.shadows
    }

    /// The rig's sun.
    pub fn sun(&self) -> Option<Sun> {
        self.sun
    }

    /// The rig's other lights.
    pub fn lights(&self) -> &[Light] {
        &self.lights
    }
}

impl FromIterator<Light> for Rig {
    fn from_iter<I: IntoIterator<Item = Light>>(lights: I) -> Self {
        Self { lights: Arc::new(lights.into_iter().collect()), ..Self::default() }
    }
}

impl Extend<Light> for Rig {
    fn extend<I: IntoIterator<Item = Light>>(&mut self, lights: I) {
        Arc::make_mut(&mut self.lights).extend(lights);
    }
}
