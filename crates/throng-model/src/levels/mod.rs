//! Levels of detail: what they are, and how a model's chain of them is managed.

mod borders;
mod by_hand;
mod chain;
mod distance;
mod edges;
mod figure;
mod judge;
mod kin;
mod nearest;
mod paint;
mod plant;
mod poses;
mod repeats;
mod scan;
mod solid;
mod topology;
mod workshop;

pub(crate) use topology::chance;

use glam::Vec3;

use self::chain::Chain;
use crate::error::ModelError;
use crate::{Material, Model, Part};

/// The most levels a model can have, the full one included.
const MAX_LEVELS: usize = 15;
/// No level aims for fewer triangles than this.
const LAST_LEVEL_TRIANGLES: usize = 16;

/// One version of a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Level {
    /// What is drawn. An automatic level has the full model's parts, in order, with the same slots; those too
    /// small to show have no triangles.
    pub parts: Vec<Part>,
    /// How far its outline, colours, texels and shading are from where the full model has them, in model units.
    /// It never decreases along the chain.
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
    /// As a level's, in model units. It is at least the size of one of its texels.
    pub error: f32,
    /// Views along each side of a full octahedral grid.
    pub views: u32,
    /// Pixels along each side of a view.
    pub view_size: u32,
}

impl Impostor {
    const VIEWS: u32 = 16;
    const VIEW_SIZE: u32 = 64;

    /// Whether rays through an impostor are fitted to the model's box and surface. Only a canopy does without: its
    /// box says little about it, and there is much of it to draw. `reach` is half the box, in radii.
    #[doc(hidden)]
    pub fn is_snug<'a>(reach: Vec3, materials: impl IntoIterator<Item = &'a Material>) -> bool {
        reach.min_element() < 0.25 || materials.into_iter().all(|material| material.cutoff.is_none())
    }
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
    lock_borders: bool,
}

impl Default for LevelOptions {
    fn default() -> Self {
        Self { levels: 0, tolerance: None, thin_leaves: true, impostor: true, lock_borders: false }
    }
}

impl LevelOptions {
    /// A model with fewer triangles than this is left alone.
    pub const FEWEST_TRIANGLES: usize = 300;

    /// The most simpler versions to make. 0, the default, goes as deep as pays.
    pub fn levels(self, levels: usize) -> Self {
        Self { levels, ..self }
    }

    /// The error, in pixels, at which a level takes over. Left out, the model keeps its tolerance.
    pub fn tolerance(self, pixels: f32) -> Self {
        Self { tolerance: Some(pixels), ..self }
    }

    /// Whether leaves may be thinned and grown, and coarse surfaces refitted: the two cases that move vertices.
    /// On by default.
    pub fn thin_leaves(self, thin_leaves: bool) -> Self {
        Self { thin_leaves, ..self }
    }

    /// Whether the chain ends in an impostor wherever the model is at rest. On by default.
    pub fn impostor(self, impostor: bool) -> Self {
        Self { impostor, ..self }
    }

    /// Whether open edges keep every vertex, so that tiles meet with no cracks at any pair of levels. There is then no
    /// impostor, and leaves are not thinned. Off by default.
    pub fn lock_borders(self, lock_borders: bool) -> Self {
        Self { lock_borders, ..self }
    }
}

/// Where a model's levels came from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    None,
    /// With the materials that they were fitted to.
    Built(LevelOptions, Vec<Material>),
    Loaded,
    ByHand,
}

impl Model {
    /// The mesh levels, the full model first: at most 15.
    pub fn levels(&self) -> &[Level] {
        &self.geometry().levels
    }

    /// The impostor that ends the chain, if there is one. An animated model has none to end it in every pose.
    pub fn impostor(&self) -> Option<Impostor> {
        self.rest_impostor().filter(|_| !self.is_animated())
    }

    /// The impostor of the rest pose, which also serves an animated model wherever nothing moves it.
    #[doc(hidden)]
    pub fn rest_impostor(&self) -> Option<Impostor> {
        let texel = || 2.0 * self.bounding_sphere().radius / Impostor::VIEW_SIZE as f32;
        self.geometry().impostor.map(|_| Impostor {
            error: self.measured_impostor_error().unwrap_or_else(texel),
            views: Impostor::VIEWS,
            view_size: Impostor::VIEW_SIZE,
        })
    }

    /// Makes simpler versions, each with about half the triangles of the one before, in place of any it had.
    /// Returns how many parts have simpler versions.
    ///
    /// A model under 300 triangles is left alone. Asking again with the same options and textures, tolerance aside, is
    /// free. On a model that was loaded with levels, 0 levels only sets the tolerance, unless borders are to be locked
    /// and automatic levels have moved them.
    pub fn build_levels(&mut self, options: LevelOptions) -> usize {
        if let Some(pixels) = options.tolerance {
            self.set_tolerance(pixels);
        }
        let options = LevelOptions { tolerance: None, ..options };
        if !self.has_levels_for(options) {
            self.clear_levels();
            let worthwhile = self.triangles() >= LevelOptions::FEWEST_TRIANGLES
                && self.bounds().size().length().is_normal();
            let Chain { levels, impostor_error } =
                if worthwhile { chain::build(self, options) } else { Chain::default() };
            self.install(levels, impostor_error, Origin::Built(options, self.materials().to_vec()));
        }
        let last = &self.levels()[self.levels().len() - 1].parts;
        let simpler = |(i, full): &(usize, &Part)| {
            last.get(*i).is_none_or(|part| part.mesh.triangles() < full.mesh.triangles())
        };
        self.parts().iter().enumerate().filter(simpler).count()
    }

    fn has_levels_for(&self, options: LevelOptions) -> bool {
        match &self.geometry().origin {
            Origin::Built(built, fitted) => {
                *built == options && fitted.iter().zip(self.materials()).all(|(a, b)| paint::same_maps(a, b))
            }
            Origin::Loaded => {
                let by_hand = self.levels().iter().any(|level| level.hand_made);
                options.levels == 0 && (!options.lock_borders || by_hand || self.keeps_borders())
            }
            Origin::None | Origin::ByHand => false,
        }
    }

    /// Leaves only the full model.
    pub fn clear_levels(&mut self) {
        if self.geometry().origin != Origin::None {
            self.install(Vec::new(), None, Origin::None);
        }
    }

    /// For loaders: replaces the levels after the full one. An error smaller than the one before is raised to it.
    pub fn set_levels(&mut self, levels: Vec<Level>, impostor: bool) -> Result<(), ModelError> {
        self.check_levels(&levels)?;
        let origin = if levels.is_empty() && !impostor { Origin::None } else { Origin::Loaded };
        self.install(levels, (impostor && !self.is_animated()).then_some(0.0), origin);
        Ok(())
    }

    /// For savers: the impostor's error in model units, if it has been measured.
    #[doc(hidden)]
    pub fn measured_impostor_error(&self) -> Option<f32> {
        self.geometry().impostor.filter(|&error| error > 0.0)
    }

    /// For loaders: sets the measured error, in model units, of the impostor or of an animated model's rest pose.
    #[doc(hidden)]
    pub fn set_impostor_error(&mut self, error: f32) {
        let has_levels = self.geometry().origin != Origin::None;
        if has_levels && (self.impostor().is_some() || self.is_animated()) && error.is_normal() {
            self.edit_geometry().impostor = Some(error);
        }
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

    fn install(&mut self, levels: Vec<Level>, impostor: Option<f32>, origin: Origin) {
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
