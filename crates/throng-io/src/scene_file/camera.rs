//! The `[camera]` table, and where it puts the camera at each moment.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use throng_scene::{Camera, NoteKind, Notes, Scene, ToneMapping};

use super::floor::Floor;
use super::framing::{Extent, VIEWPOINT};
use super::table::{Allowed, Parsed, Table, Value};

const DEFAULT_FOV: f32 = 60.0;
const DEFAULT_NEAR: f64 = 0.05;

#[derive(Default)]
pub(super) struct CameraPlan<'a> {
    position: Option<DVec3>,
    target: Option<DVec3>,
    fov: Option<f32>,
    ortho_height: Option<f32>,
    near: Option<f32>,
    velocity: DVec3,
    pub above: Option<Value<'a>>,
}

impl<'a> CameraPlan<'a> {
    pub fn read(table: &mut Table<'a>, scene: &mut Scene) -> Parsed<Self> {
        let position = table.read("position", Value::point)?.map(DVec3::from);
        let target = table.read("target", |value| match DVec3::from(value.point()?) {
            target if Some(target) == position => {
                Err(value.mistake("is where the camera is").hint("give a point to look towards"))
            }
            target => Ok(target),
        })?;
        let fov = table.number("fov", Allowed::Between(0.001, 179.0))?;
        let ortho_height = table.read("ortho_height", |value| match fov {
            Some(_) => Err(value.mistake("and `fov` are two different lenses").hint("remove one of them")),
            None => Ok(value.number(Allowed::Positive)? as f32),
        })?;
        scene.exposure = table.number("exposure", Allowed::NotNegative)?.unwrap_or(scene.exposure);
        let tone_mappings = [("soft", ToneMapping::Soft), ("none", ToneMapping::None)];
        scene.tone_mapping =
            table.read("tone_mapping", |value| value.choice(&tone_mappings))?.unwrap_or_default();
        Ok(Self {
            position,
            target,
            fov,
            ortho_height,
            near: table.number("near", Allowed::Positive)?,
            velocity: table.read("velocity", Value::point)?.map_or(DVec3::ZERO, DVec3::from),
            above: table.get("above"),
        })
    }

    /// Fills in whatever was left out by framing `scene` in a picture `aspect` times as wide as tall.
    pub fn resolve(&self, scene: &Scene, aspect: f32, ground: Option<Floor>, notes: &mut Notes) -> Flight {
        let (stand, target) = match (self.position, self.target) {
            (Some(position), Some(target)) => (Stand::At(position), target),
            (Some(position), None) => {
                let centre = Some(Extent::of(scene).centre()).filter(|&centre| centre != position);
                (Stand::At(position), centre.unwrap_or(position + DVec3::NEG_Z))
            }
            (None, target) => {
                let extent = Extent::of(scene);
                (Stand::Framing(extent), target.unwrap_or(extent.centre()))
            }
        };
        let mut flight = Flight {
            stand,
            target,
            fov: self.fov.unwrap_or(DEFAULT_FOV).to_radians(),
            ortho_height: self.ortho_height,
            near: self.near,
            velocity: self.velocity,
            ground,
            camera: Camera::default(),
            start: None,
        };
        flight.frame(aspect);
        if flight.ground.is_some() && flight.start.is_none() {
            notes.warn_of(
                NoteKind::SceneFile,
                "camera",
                "it does not start over its `above` object, so it flies level",
            );
        }
        flight
    }
}

/// Where a camera starts.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Stand {
    At(DVec3),
    Framing(Extent),
}

/// A camera in steady motion.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Flight {
    stand: Stand,
    pub target: DVec3,
    /// In radians.
    fov: f32,
    ortho_height: Option<f32>,
    near: Option<f32>,
    velocity: DVec3,
    /// What it keeps its height over.
    ground: Option<Floor>,
    /// At time 0, and the height of the ground under it then.
    camera: Camera,
    start: Option<f64>,
}

impl Flight {
    /// Finds its start, for a picture `aspect` times as wide as tall.
    pub fn frame(&mut self, aspect: f32) {
        let (position, near) = match self.stand {
            Stand::At(position) => (position, DEFAULT_NEAR),
            Stand::Framing(extent) => {
                let distance = extent.distance_to_fit(self.target, self.fov.into(), aspect.into());
                // A model in kilometres is only millimetres across.
                (self.target + VIEWPOINT.normalize() * distance, DEFAULT_NEAR.min(distance / 50.0))
            }
        };
        let camera =
            Camera::look_at(position, self.target).fov(self.fov).near(self.near.unwrap_or(near as f32));
        self.camera = self.ortho_height.map_or(camera, |height| camera.orthographic(height));
        self.start = self.ground.as_ref().and_then(|ground| ground.height_at(position.x, position.z));
    }

    pub fn camera_at(&self, seconds: f64) -> Camera {
        let at = |seconds: f64| self.camera.position() + self.velocity * seconds;
        let Some((ground, start)) = self.ground.as_ref().zip(self.start) else {
            return self.camera.moved_to(at(seconds));
        };
        let height_at = |seconds| ground.height_at(at(seconds).x, at(seconds).z);
        // Past the edge it keeps the edge's height. Searching for that keeps each frame independent of the last.
        let height = height_at(seconds).unwrap_or_else(|| {
            let (mut over, mut past, mut height) = (0.0, seconds, start);
            for _ in 0..40 {
                let middle = f64::midpoint(over, past);
                match height_at(middle) {
                    Some(found) => (over, height) = (middle, found),
                    None => past = middle,
                }
            }
            height
        });
        self.camera.moved_to(at(seconds) + DVec3::Y * (height - start))
    }
}
