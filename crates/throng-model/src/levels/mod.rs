//! Levels of detail: what they are, and how a model's chain of them is managed.

mod by_hand;
mod cards;
mod chain;
mod distance;
mod ladder;
mod nearest;
mod picture;
mod plant;
mod poses;
mod raster;
mod simplify;
mod thinning;
mod topology;

pub(crate) use topology::chance;

use crate::error::ModelError;
use crate::{Model, Part};

/// The most levels a model can have, the full one included.
const MAX_LEVELS: usize = 15;
const IMPOSTOR_VIEWS: u32 = 16;
const IMPOSTOR_VIEW_SIZE: u32 = 64;

/// One version of a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Level {
    /// What is drawn. An automatic level has the full model's parts, in order, with the same slots.
    pub parts: Vec<Part>,
    /// How far it is from the full model, in model units. It never decreases along the chain.
    pub error: f32,
    /// If set, the level takes over at this distance times the instance's scale, whatever its error.
    pub distance: Option<f32>,
    /// If set, the level takes over when the model covers less than this share of the screen.
    pub screen_coverage: Option<f32>,
    /// Whether it was made apart from the full model, so that the lightmap does not fit it.
    pub hand_made: bool,
}

impl Level {
    /// A level that takes over when `error`, in model units, looks smaller than the tolerance.
    pub fn new(parts: Vec<Part>, error: f32) -> Self {
        Self { parts, error, distance: None, screen_coverage: None, hand_made: false }
    }

    /// The number of triangles in all its parts.
    pub fn triangles(&self) -> usize {
        self.parts.iter().map(|part| part.mesh.triangles()).sum()
    }
}

/// Pictures of a model from all round, baked by the renderer, that follow the last mesh level with a smaller error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impostor {
    /// The size of one of its texels, in model units.
    pub error: f32,
    /// Views along each side of a full octahedral grid.
    pub views: u32,
    /// Pixels along each side of a view.
    pub view_size: u32,
}

/// When a level added by hand takes over.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Switch {
    /// At this distance times the instance's scale.
    Distance(f32),
    /// When this error, in model units, looks smaller than the tolerance.
    Error(f32),
    /// When its measured distance from the full model looks smaller than the tolerance.
    Measured,
}

/// What [`Model::build_levels`] should make.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelOptions {
    levels: usize,
    tolerance: Option<f32>,
    thin_leaves: bool,
    impostor: bool,
}

impl Default for LevelOptions {
    fn default() -> Self {
        Self { levels: 0, tolerance: None, thin_leaves: true, impostor: true }
    }
}

impl LevelOptions {
    /// A model with fewer triangles than this is left alone.
    pub const FEWEST_TRIANGLES: usize = chain::FEWEST_TRIANGLES;

    /// The most simpler versions to make. 0, the default, goes as deep as pays.
    pub fn levels(self, levels: usize) -> Self {
        Self { levels, ..self }
    }

    /// The error, in pixels, at which a level takes over. Left out, the model keeps its tolerance.
    pub fn tolerance(self, pixels: f32) -> Self {
        Self { tolerance: Some(pixels), ..self }
    }

    /// Whether leaves may be thinned and grown, the one case that moves vertices. On by default.
    pub fn thin_leaves(self, thin_leaves: bool) -> Self {
        Self { thin_leaves, ..self }
    }

    /// Whether a static model's chain ends in an impostor. On by default.
    pub fn impostor(self, impostor: bool) -> Self {
        Self { impostor, ..self }
    }
}

/// Where a model's levels came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    None,
    Built(LevelOptions),
    Loaded,
    ByHand,
}

impl Model {
    /// The mesh levels, the full model first: at most 15.
    pub fn levels(&self) -> &[Level] {
        &self.geometry().levels
    }

    /// The impostor that ends the chain, if there is one.
    pub fn impostor(&self) -> Option<Impostor> {
        self.geometry().impostor.then(|| Impostor {
            error: 2.0 * self.bounding_sphere().radius / IMPOSTOR_VIEW_SIZE as f32,
            views: IMPOSTOR_VIEWS,
            view_size: IMPOSTOR_VIEW_SIZE,
        })
    }

    /// Makes simpler versions, each with about half the triangles of the one before, in place of any it had.
    /// Returns how many parts have simpler versions.
    ///
    /// A model under 300 triangles is left alone. Asking again with the same options, tolerance aside, is free. On a
    /// model that was loaded with levels, 0 levels only sets the tolerance.
    pub fn build_levels(&mut self, options: LevelOptions) -> usize {
        if let Some(pixels) = options.tolerance {
            self.set_tolerance(pixels);
        }
        let options = LevelOptions { tolerance: None, ..options };
        let origin = self.geometry().origin;
        if origin != Origin::Built(options) && !(origin == Origin::Loaded && options.levels == 0) {
            self.clear_levels();
            let worthwhile =
                self.triangles() >= chain::FEWEST_TRIANGLES && self.bounds().size().length().is_normal();
            let levels = if worthwhile { chain::build(self, options) } else { Vec::new() };
            self.install(levels, options.impostor && worthwhile, Origin::Built(options));
        }
        let last = &self.levels()[self.levels().len() - 1].parts;
        let simpler = |(i, full): &(usize, &Part)| {
            last.get(*i).is_none_or(|part| part.mesh.triangles() < full.mesh.triangles())
        };
        self.parts().iter().enumerate().filter(simpler).count()
    }

    /// Leaves only the full model.
    pub fn clear_levels(&mut self) {
        if self.geometry().origin != Origin::None {
            self.install(Vec::new(), false, Origin::None);
        }
    }

    /// For loaders: replaces the levels after the full one. An error smaller than the one before is raised to it.
    pub fn set_levels(&mut self, levels: Vec<Level>, impostor: bool) -> Result<(), ModelError> {
        self.check_levels(&levels)?;
        let origin = if levels.is_empty() && !impostor { Origin::None } else { Origin::Loaded };
        self.install(levels, impostor, origin);
        Ok(())
    }

    fn check_levels(&self, levels: &[Level]) -> Result<(), ModelError> {
        if levels.len() >= MAX_LEVELS {
            return Err(ModelError::Invalid(format!(
                "a model can have at most {} simpler levels",
                MAX_LEVELS - 1
            )));
        }
        for level in levels {
            let numbers = [Some(level.error), level.distance, level.screen_coverage];
            if let Some(bad) = numbers.into_iter().flatten().find(|v| !(v.is_finite() && *v >= 0.0)) {
                return Err(ModelError::Invalid(format!(
                    "a level's error, distance or screen coverage is {bad}: it must be finite and not negative"
                )));
            }
            level
                .parts
                .iter()
                .try_for_each(|part| self.geometry().check_part(part, self.materials().len()))?;
        }
        Ok(())
    }

    fn install(&mut self, levels: Vec<Level>, impostor: bool, origin: Origin) {
        let impostor = impostor && !self.is_animated();
        let geometry = self.edit_geometry();
        geometry.levels.truncate(1);
        let mut floor = 0.0_f32;
        for level in levels {
            floor = floor.max(level.error);
            geometry.levels.push(Level { error: floor, ..level });
        }
        (geometry.impostor, geometry.origin) = (impostor, origin);
    }
}
