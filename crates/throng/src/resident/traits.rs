//! What a source's instances have among them, as far as the CPU can tell.

use throng_model::Model;
use throng_scene::internal::{Group, Repertoire, Source};
use throng_scene::{Layout, Playback};

use crate::shader::hooks::Hooks;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Traits {
    pub faded: bool,
    pub tinted: bool,
    /// Whether some may hide parts.
    pub masked: bool,
    /// With the placed thing's own playback.
    pub played: Repertoire,
    /// Whether there are enough for poses to be worth sharing.
    pub is_crowd: bool,
    /// A scatter's range in metres, as it fitted.
    pub range: Option<f32>,
}

impl Traits {
    /// All but the last two, which depend on how the instances are stored.
    pub fn of(Group { model, source, playback, .. }: &Group) -> Self {
        let mut traits = Self::default();
        traits.played.add(&Playback::NONE);
        match source {
            Source::Objects(batch) | Source::Batch(batch) => {
                let (mut hidden, cut) = (0, batch.cells());
                traits.played = Repertoire::default();
                for cell in &cut.cells {
                    (traits.faded, traits.tinted) = (traits.faded | cell.faded, traits.tinted | cell.tinted);
                    (traits.played, hidden) = (traits.played.union(cell.played), hidden | cell.hidden);
                }
                traits.masked = hidden != 0 && model.mask_bits()[0].iter().any(|bit| bit & hidden != 0);
            }
            Source::Scatter(_) => traits.tinted = true,
            Source::Gpu(buffer) if buffer.layout() == Layout::Agent => {
                (traits.faded, traits.tinted, traits.masked) = (true, true, only_bit(model).is_none());
                traits.played = if model.clips().is_empty() { traits.played } else { Repertoire::UNKNOWN };
            }
            Source::Socket(held, _) => traits.faded = held.may_fade(),
            Source::Gpu(_) | Source::Nothing => {}
        }
        Self { played: traits.played.within(playback), ..traits }
    }
}

/// The bit of a mask that all a model's parts have, if they have the same. It hides the whole, or nothing if it is 0.
pub fn only_bit(model: &Model) -> Option<u32> {
    let bits = &model.mask_bits()[0];
    bits.first().copied().filter(|first| bits.iter().all(|bit| bit == first))
}

/// Whether drawing reads more of an instance's `Extras` than its parameters.
pub fn is_rich(model: &Model, hooks: Option<&Hooks>, traits: &Traits) -> bool {
    model.is_animated() || traits.masked || hooks.is_some_and(|hooks| hooks.reads_data)
}
