//! What a run of instances plays, which bounds where it reaches.

use crate::Playback;

/// The clips that some instances play among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repertoire {
    /// Clips 64 apart share a bit.
    bits: u64,
    /// One past the highest clip.
    pub clips: u16,
    /// Whether some instance has no first clip of its own, or fades to none.
    pub follows: bool,
    /// Whether some instance shows two clips at once.
    pub mixes: bool,
}

impl Repertoire {
    pub(crate) const EMPTY: Self = Self { bits: 0, clips: 0, follows: false, mixes: false };
    /// Anything that a model has.
    pub const UNKNOWN: Self = Self { bits: u64::MAX, clips: 0, follows: true, mixes: true };

    /// Adds what one instance plays.
    #[inline(always)]
    pub fn add(&mut self, playback: &Playback) {
        let mixes = playback.mixes();
        self.mixes |= mixes;
        self.add_clip(playback.clip());
        if mixes {
            self.add_clip(playback.second().clip());
        }
    }

    #[inline(always)]
    fn add_clip(&mut self, clip: Option<usize>) {
        let Some(clip) = clip else { return self.follows = true };
        (self.bits, self.clips) = (self.bits | 1 << (clip % 64), self.clips.max(clip as u16 + 1));
    }

    /// What either plays.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            bits: self.bits | other.bits,
            clips: self.clips.max(other.clips),
            follows: self.follows | other.follows,
            mixes: self.mixes | other.mixes,
        }
    }

    /// Inside a placed thing that plays `outer`. Afterwards `follows` says whether the rest pose may show.
    pub fn within(self, outer: &Playback) -> Self {
        let mut own = Self { follows: self.follows && self.mixes, ..self };
        own.add(outer);
        Self { follows: own.follows && self.follows, ..own }
    }

    /// Whether no clip is played at all.
    pub fn is_still(&self) -> bool {
        self.bits == 0
    }

    /// Whether this clip may be played.
    pub fn has(&self, clip: usize) -> bool {
        self.bits >> (clip % 64) & 1 == 1
    }
}
