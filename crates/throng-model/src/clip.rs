use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::Pose;
use crate::error::{ModelError, finite, in_range, same_length};

/// A named animation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Clip {
    /// Its name.
    pub name: String,
    /// What it moves.
    pub channels: Vec<Channel>,
}

/// The keyframes of one property of one node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Channel {
    /// The node's index.
    pub node: usize,
    /// What changes.
    pub property: Property,
    /// How it changes between keys.
    pub interpolation: Interpolation,
    /// Seconds, never decreasing.
    pub times: Vec<f32>,
    /// The values, flattened as in glTF: a cubic key is its in-tangent, value and out-tangent.
    pub values: Vec<f32>,
}

/// What a channel changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Property {
    /// Three numbers a key.
    Translation,
    /// A quaternion a key: x, y, z, w.
    Rotation,
    /// Three numbers a key.
    Scale,
    /// One number for each morph target.
    Weights,
}

/// How values change between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Interpolation {
    /// Hold each value until the next key.
    Step,
    /// In a straight line, or an arc for rotations.
    Linear,
    /// Along a Hermite spline.
    CubicSpline,
}

impl Clip {
    /// A clip of these channels.
    pub fn new(name: impl Into<String>, channels: Vec<Channel>) -> Self {
        Self { name: name.into(), channels }
    }

    /// The time of the last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max)
    }
}

impl Channel {
    /// A channel. It is checked when its model is built.
    pub fn new(
        node: usize,
        property: Property,
        interpolation: Interpolation,
        times: Vec<f32>,
        values: Vec<f32>,
    ) -> Self {
        Self { node, property, interpolation, times, values }
    }

    fn entries(&self) -> usize {
        self.times.len() * if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 }
    }

    fn width(&self) -> usize {
        match self.property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::Weights => self.values.len() / self.entries(),
        }
    }

    pub(crate) fn check(&self, nodes: usize) -> Result<(), ModelError> {
        in_range("animated node", self.node, nodes)?;
        finite("a clip's times", &self.times)?;
        finite("a clip's values", &self.values)?;
        if self.times.is_empty() || !self.times.is_sorted() {
            return Err(ModelError::Invalid(
                "a clip's channel needs at least one key, in order of time".into(),
            ));
        }
        same_length("a clip's value list", self.values.len(), self.entries() * self.width())
    }

    pub(crate) fn apply(&self, seconds: f32, pose: &mut Pose) {
        let after = self.times.partition_point(|&time| time <= seconds);
        let (from, to) = (after.saturating_sub(1), after.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let held = span <= 0.0 || self.interpolation == Interpolation::Step;
        let t = if held { 0.0 } else { (seconds - self.times[from]) / span };
        let width = self.width();
        let entry = |entry: usize, component: usize| self.values[entry * width + component];
        let value = |c: usize| match self.interpolation {
            Interpolation::CubicSpline => {
                let (start, end) = (entry(3 * from + 1, c), entry(3 * to + 1, c));
                let slopes = entry(3 * from + 2, c) * (1.0 - t) - entry(3 * to, c) * t;
                start + (end - start) * t * t * (3.0 - 2.0 * t) + slopes * span * t * (1.0 - t)
            }
            _ => entry(from, c) * (1.0 - t) + entry(to, c) * t,
        };
        let unit = |q: [f32; 4]| Quat::from_vec4(Vec4::from(q).normalize_or(Vec4::W));
        match self.property {
            Property::Translation => {
                pose.set_translation(self.node, Vec3::from_array(std::array::from_fn(value)))
            }
            Property::Scale => pose.set_scale(self.node, Vec3::from_array(std::array::from_fn(value))),
            Property::Rotation if self.interpolation == Interpolation::Linear => {
                let [a, b] = [from, to].map(|key| unit(std::array::from_fn(|c| entry(key, c))));
                pose.set_rotation(self.node, a.slerp(b, t))
            }
            Property::Rotation => pose.set_rotation(self.node, unit(std::array::from_fn(value))),
            Property::Weights => pose.set_weights(self.node, &(0..width).map(value).collect::<Vec<_>>()),
        };
    }
}
