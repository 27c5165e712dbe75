//! Levels of detail: how a model's chain of them is built and managed.

mod borders;
mod by_hand;
mod chain;
mod collapse;
mod distance;
mod edges;
mod figure;
mod graph;
mod judge;
mod kin;
mod nearest;
mod paint;
mod plant;
mod poses;
mod repeats;
mod scan;
mod solid;
mod summit;
mod topology;
mod workshop;

pub use graph::sort_into_clusters;
pub(crate) use topology::chance;
pub use topology::compact;

use self::chain::Chain;
use crate::error::ModelError;
use crate::level::{Impostor, Level, LevelOptions, Origin, Switch};
use crate::{Model, Part, Progress};

/// The most levels a model can have, the full one included.
const MAX_LEVELS: usize = 15;
/// No level aims for fewer triangles than this.
const LAST_LEVEL_TRIANGLES: usize = 16;

impl Model {
    /// The impostor that ends the chain, if there is one. An animated model has none to end it in every pose.
    pub fn impostor(&self) -> Option<Impostor> {
        self.rest_impostor().filter(|_| !self.is_animated())
    }

    /// The impostor of the rest pose, which also serves an animated model wherever nothing moves it.
    #[doc(hidden)]
    pub fn rest_impostor(&self) -> Option<Impostor> {
        let texel = || 2.0 * self.about_own_origin().bounding_sphere().radius / Impostor::VIEW_SIZE as f32;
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
    ///
    /// A large solid model gets a [cluster hierarchy](LevelOptions::hierarchy) too, whose levels may be further apart.
    pub fn build_levels(&mut self, options: LevelOptions) -> usize {
        self.build_levels_reporting(options, &Progress::new())
    }

    /// As [`build_levels`](Self::build_levels), and keeps `progress` up to date.
    pub fn build_levels_reporting(&mut self, options: LevelOptions, progress: &Progress) -> usize {
        if let Some(pixels) = options.tolerance {
            self.set_tolerance(pixels);
        }
        let options = LevelOptions { tolerance: None, ..options };
        if !self.about_own_origin().has_levels_for(options) {
            self.edit_nearby(|model| model.build_afresh(options, progress));
        }
        let last = &self.levels()[self.levels().len() - 1].parts;
        let simpler = |(i, full): &(usize, &Part)| {
            last.get(*i).is_none_or(|part| part.mesh.triangles() < full.mesh.triangles())
        };
        self.parts().iter().enumerate().filter(simpler).count()
    }

    fn build_afresh(&mut self, options: LevelOptions, progress: &Progress) {
        self.clear_levels();
        let worthwhile =
            self.triangles() >= LevelOptions::FEWEST_TRIANGLES && self.bounds().size().length().is_normal();
        let task = progress.begin(self.triangles() as u64);
        let origin = Origin::Built(options, self.materials().to_vec());
        let graph =
            (worthwhile && !task.is_cancelled()).then(|| graph::build(self, options, &task)).flatten();
        if task.is_cancelled() {
            return;
        }
        if graph.is_none_or(|graph| self.crown(graph, options, origin.clone()).is_err()) {
            self.clear_levels();
            let Chain { levels, impostor_error } =
                if worthwhile { chain::build(self, options, 0) } else { Chain::default() };
            self.install(levels, impostor_error, origin);
        }
    }

    fn has_levels_for(&self, options: LevelOptions) -> bool {
        match &self.geometry().origin {
            Origin::Built(built, fitted) => {
                *built == options && fitted.iter().zip(self.materials()).all(|(a, b)| paint::same_maps(a, b))
            }
            Origin::Loaded => {
                let by_hand = self.levels().iter().any(|level| level.hand_made);
                options.levels == 0
                    && options.hierarchy.is_none_or(|wanted| wanted == self.has_hierarchy())
                    && (!options.lock_borders || by_hand || self.keeps_borders())
            }
            Origin::None | Origin::ByHand | Origin::Damaged => false,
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
            self.edit_levels().impostor = Some(error);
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
}
