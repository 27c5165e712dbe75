//! What every kind of level is made from.

use super::Level;
use super::figure::Figure;
use super::judge::Judge;
use super::paint::Paint;
use super::poses::trial_poses;
use super::repeats::Sample;
use crate::{Model, Palette, Part};

pub(super) struct Workshop {
    pub sample: Sample,
    pub paints: Vec<Paint>,
    /// The poses besides rest.
    pub trials: Vec<Palette>,
    /// All of the sample.
    pub figure: Figure,
    /// Of the whole model's box.
    pub diameter: f32,
}

impl Workshop {
    pub fn new(model: &Model) -> Self {
        let ((sample, trials, figure), (paints, diameter)) = rayon::join(
            || {
                let sample = Sample::of(model);
                let trials = trial_poses(&sample.model);
                let figure = Figure::new(&sample.model, sample.model.parts(), &trials);
                (sample, trials, figure)
            },
            || (Paint::all(model), model.bounds().size().length()),
        );
        Self { sample, paints, trials, figure, diameter }
    }

    /// A version of the sample, in every pose.
    pub fn figure_of(&self, parts: &[Part]) -> Figure {
        Figure::new(&self.sample.model, parts, &self.trials)
    }

    /// A level that can be seen at any size waits until the whole model is a pixel across.
    pub fn judge<'a>(&'a self, full: &'a Figure, views: usize) -> Judge<'a> {
        Judge::new(full, &self.paints, views, self.diameter)
    }

    /// Levels of the whole model, from the sample's.
    pub fn spread(&self, model: &Model, levels: Vec<Level>) -> Vec<Level> {
        levels
            .into_iter()
            .map(|level| Level { parts: self.sample.spread(model, &level.parts), ..level })
            .collect()
    }
}
