//! Instances made from a rule.

mod field;
mod ground;
mod heights;
mod numbering;

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::Vec3Swizzles;
use serde::{Deserialize, Serialize};
use throng_model::{Model, Texture};

pub use self::field::{BUCKETS as TILE_BUCKETS, Field, PLANTS_PER_TILE, SIDE as TILE_SQUARES, Sowing, Tile};
pub use self::ground::Ground;
pub use self::heights::HeightMap;
pub(crate) use self::numbering::Numbering;
use crate::{Instance, IntoPoint, Key};

/// A rule that grows copies of a model on an object, round the camera. They are never stored.
///
/// A spot always grows the same plant. Set how far they reach with [`Placed::range`](crate::Placed::range).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scatter {
    /// The key of the object they grow on. It may be hidden.
    pub on: Key,
    /// Copies for each square metre, seen from above.
    pub density: f32,
    /// Scales the model to about this many metres tall. `None` keeps its size.
    pub height: Option<f32>,
    /// Each copy is up to this share smaller or larger, 0 to 1.
    pub size_variation: f32,
    /// Each copy is turned about its vertical by up to this many radians.
    pub turn_variation: f32,
    /// The least and greatest slope they grow on, in radians from level.
    pub slope: [f32; 2],
    /// The least and greatest height they grow at, in metres.
    pub altitude: [f64; 2],
    /// 0 stands copies upright; 1 stands them square to the ground.
    pub align: f32,
    /// An image stretched over the ground from above, its top at −Z. Red is the share that grows.
    pub mask: Option<Texture>,
    /// Another seed gives another arrangement.
    pub seed: u32,
    /// If set, they grow on this instead of an object.
    pub heights: Option<HeightMap>,
    /// Whether each copy has an ID of its own, which is the same in every frame. Otherwise they all share one.
    pub own_ids: bool,
}

impl Scatter {
    /// The range in metres of a scatter that is given none.
    pub const DEFAULT_RANGE: f32 = 100.0;

    /// One copy a square metre on the object with this key, freely turned, ±25% in size.
    pub fn on(ground: impl Into<Key>) -> Self {
        Self {
            on: ground.into(),
            density: 1.0,
            height: None,
            size_variation: 0.25,
            turn_variation: TAU,
            slope: [0.0, PI],
            altitude: [f64::NEG_INFINITY, f64::INFINITY],
            align: 0.0,
            mask: None,
            seed: 0,
            heights: None,
            own_ids: false,
        }
    }

    /// As [`on`](Self::on), for terrain that has no mesh on the CPU. It needs a tier with compute shaders.
    pub fn on_heights(heights: HeightMap) -> Self {
        Self { heights: Some(heights), ..Self::on("") }
    }

    /// Sets the copies for each square metre.
    pub fn density(self, density: f32) -> Self {
        Self { density, ..self }
    }

    /// Scales the model to about this many metres tall.
    pub fn height(self, metres: f32) -> Self {
        Self { height: Some(metres), ..self }
    }

    /// Sets the share by which sizes vary.
    pub fn size_variation(self, size_variation: f32) -> Self {
        Self { size_variation, ..self }
    }

    /// Sets the most a copy is turned, in radians.
    pub fn turn_variation(self, turn_variation: f32) -> Self {
        Self { turn_variation, ..self }
    }

    /// Grows only on slopes between these angles, in radians.
    pub fn slope(self, least: f32, greatest: f32) -> Self {
        Self { slope: [least, greatest], ..self }
    }

    /// Grows only between these heights, in metres.
    pub fn altitude(self, least: f64, greatest: f64) -> Self {
        Self { altitude: [least, greatest], ..self }
    }

    /// Sets how far copies lean with the ground, 0 to 1.
    pub fn align(self, align: f32) -> Self {
        Self { align, ..self }
    }

    /// Sets the mask image.
    pub fn mask(self, mask: Texture) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// Sets whether each copy has an ID of its own in pictures. An ID belongs to a spot of ground, so it does not depend on the
    /// camera, the range or the mask. A scatter has up to 2³⁰, and on ground with more seeds than that they repeat.
    pub fn own_ids(self, own_ids: bool) -> Self {
        Self { own_ids, ..self }
    }

    /// Metres along the side of the square that holds one seed.
    fn spacing(&self) -> f32 {
        self.density.sqrt().recip()
    }

    /// The copies of `model` that the GPU grows on `ground` within `radius` metres of `centre`,
    /// measured from above, at full density.
    pub fn plants(
        &self,
        model: &Model,
        ground: &Arc<Ground>,
        centre: impl IntoPoint,
        radius: f32,
    ) -> Vec<Instance> {
        let centre = centre.into_point();
        if self.problem().is_some() {
            return Vec::new();
        }
        let field = Field::new(self, model, ground.clone());
        let tiles = field.tiles_near(centre, radius).filter_map(|at| field.tile(at));
        let plants = tiles.flat_map(|tile| field.plants(&tile)).map(|plant| plant.1);
        plants.filter(|plant| plant.position.xz().distance(centre.xz()) <= radius.into()).collect()
    }

    pub(crate) fn problem(&self) -> Option<&'static str> {
        if !(1e-9..=1e6).contains(&self.density) {
            return Some("its density must be above 0, and at most a million a square metre");
        }
        if self.height.is_some_and(|height| !height.is_normal() || height < 0.0) {
            return Some("its height must be a positive number of metres");
        }
        let numbers = [self.size_variation, self.turn_variation, self.align, self.slope[0], self.slope[1]];
        (numbers.iter().any(|n| !n.is_finite()) || self.altitude.iter().any(|a| a.is_nan()))
            .then_some("its variations, alignment, slopes and altitudes must be numbers")
            .or_else(|| self.heights.as_ref()?.problem())
    }
}
