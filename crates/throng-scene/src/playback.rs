//! Which clips an instance plays, and when. The renderer's `cue.wgsl` has the same rules.

use bytemuck::{NoUninit, Pod, Zeroable};
use serde::{Deserialize, Serialize};
use throng_model::{Model, Pose};

use crate::clock::{fixed_time, seconds_of};
use crate::cue::{Cue, rounded_to};

/// In place of a clip's index.
pub const NO_CLIP: u16 = 0x7fff;
/// Set beside a clip's index if it does not loop.
pub const PLAYS_ONCE: u16 = 0x8000;

/// Which clip an instance plays, and when.
///
/// The clip stands at `time + speed × (scene.time − start)` seconds, so playing uploads nothing. It loops, unless it is
/// played [`once`](Self::once).
///
/// ```
/// # use throng_model::Model;
/// # use throng_scene::Playback;
/// let soldier = Model::soldier();
/// let [march, death] = ["March", "Death"].map(|name| Playback::of(soldier.clip_index(name).unwrap()));
/// let struck = march.fade_to(death.once(), 60.0, 0.2);
/// assert!(!struck.has_ended(&soldier, 60.5) && struck.has_ended(&soldier, 62.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, NoUninit, Serialize, Deserialize)]
#[repr(C)]
pub struct Playback {
    /// Each with `PLAYS_ONCE`.
    clips: [u16; 2],
    /// Seconds into the clip at its start, which is the scene's time 0 unless it is [set](Self::starting).
    pub time: f32,
    /// Seconds of clip for each second of scene time. 0 holds the pose.
    pub speed: f32,
    /// The second clip's share, on the first one's clock; or minus the seconds of a fade to it.
    blend: f32,
    start: f64,
    /// The second clip's own clock, in a fade.
    next_start: f64,
    next_time: f32,
    next_speed: f32,
}

fn finite(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

fn index(clip: u16) -> Option<usize> {
    Some(usize::from(clip & NO_CLIP)).filter(|&index| index != NO_CLIP.into())
}

impl Playback {
    /// No clip of its own: the instance follows its placed thing, or else stands at rest.
    pub const NONE: Self = Self {
        clips: [NO_CLIP; 2],
        time: 0.0,
        speed: 1.0,
        blend: 0.0,
        start: 0.0,
        next_start: 0.0,
        next_time: 0.0,
        next_speed: 1.0,
    };

    /// Plays the model's clip with this index, from its start, at normal speed.
    pub fn of(clip: usize) -> Self {
        Self { clips: [clip.min(NO_CLIP as usize - 1) as u16; 2], ..Self::NONE }
    }

    /// Starts this many seconds into the clip.
    pub fn at(self, time: f32) -> Self {
        if self.fades() { Self { next_time: time, ..self } } else { Self { time, ..self } }
    }

    /// Plays this many times as fast.
    pub fn speed(self, speed: f32) -> Self {
        if self.fades() { Self { next_speed: speed, ..self } } else { Self { speed, ..self } }
    }

    /// Starts when the scene's time is this many seconds, instead of 0.
    pub fn starting(self, start: f64) -> Self {
        if self.fades() { Self { next_start: start, ..self } } else { Self { start, ..self } }
    }

    /// Plays once: it holds the first pose before its start, and the last from its end on.
    pub fn once(self) -> Self {
        let [first, second] = self.clips;
        Self { clips: [if self.fades() { first } else { first | PLAYS_ONCE }, second | PLAYS_ONCE], ..self }
    }

    /// Mixes in a second clip, on the same clock: a `weight` of 0 is all the first, and 1 all the second.
    pub fn blend(self, clip: usize, weight: f32) -> Self {
        let blend = if weight > 0.0 { weight.min(1.0) } else { 0.0 };
        let own = self.latest();
        Self { clips: [own.clips[0], Self::of(clip).clips[0] | own.clips[0] & PLAYS_ONCE], blend, ..own }
    }

    /// Cross-fades to `next` over `seconds`, from when the scene's time is `start`. The clip of `next` starts then.
    /// Afterwards `next` plays alone, and nothing need be stated again. Builders that follow apply to `next`.
    ///
    /// Two clips show at most, so a blend or an unfinished fade gives way to whichever of its own weighs more at `start`.
    /// From [`NONE`](Self::NONE), it fades from what the placed thing plays.
    pub fn fade_to(self, next: Self, start: f64, seconds: f32) -> Self {
        let from = if self.weight_at(start) > 0.5 { self.second() } else { self };
        Self {
            clips: [from.clips[0], next.clips[0]],
            blend: -finite(seconds).max(1e-30),
            next_start: start,
            next_time: next.time,
            next_speed: next.speed,
            ..from
        }
    }

    /// What it [fades to](Self::fade_to), alone; or itself, if it does not fade.
    pub fn latest(&self) -> Self {
        if self.fades() { self.second() } else { *self }
    }

    /// Seconds into the [`latest`](Self::latest) clip at the scene's `time`, not wrapped round its loop.
    pub fn clip_time(&self, time: f64) -> f64 {
        self.latest().unwrapped(time)
    }

    /// The first clip's index: in a fade, the one that it fades from.
    #[inline]
    pub fn clip(&self) -> Option<usize> {
        index(self.clips[0])
    }

    /// The second clip's index and its weight, in a [`blend`](Self::blend).
    pub fn blended(&self) -> Option<(usize, f32)> {
        index(self.clips[1]).filter(|_| self.blend > 0.0).zip(Some(self.blend))
    }

    /// Whether it holds its last pose from the scene's `time` on: its clips play once, and any fade is over.
    pub fn has_ended(&self, model: &Model, time: f64) -> bool {
        let is_over = |own: Self| {
            let Some(clip) = own.clip().and_then(|clip| model.clips().get(clip)) else { return false };
            let seconds = own.unwrapped(time) as f32;
            own.clips[0] & PLAYS_ONCE != 0
                && if own.speed < 0.0 { seconds <= 0.0 } else { seconds >= clip.duration() }
        };
        let weight = self.weight_at(time);
        (weight == 1.0 || (!self.fades() && is_over(*self))) && (weight == 0.0 || is_over(self.second()))
    }

    /// The pose that is drawn at the scene's `time`, in seconds.
    pub fn pose(&self, model: &Model, time: f64) -> Pose {
        self.cue(model, time, [0.0; 2]).pose(model, |_| true)
    }

    /// What an instance plays inside a placed thing that plays `outer`.
    #[inline]
    pub fn within(self, outer: Self) -> Self {
        if self.clip().is_some() {
            return self;
        }
        let first = Self {
            time: self.time + outer.time,
            speed: self.speed * outer.speed,
            start: self.start + outer.start,
            ..outer
        };
        // An offset keeps a crowd out of step, but would skip part of what plays once.
        let offset = if outer.clips[1] & PLAYS_ONCE == 0 { self.time } else { 0.0 };
        let followed = match outer.fades() {
            true => Self {
                next_start: self.start + outer.next_start,
                next_time: offset + outer.next_time,
                next_speed: self.speed * outer.next_speed,
                ..first
            },
            false => first,
        };
        if self.fades() { followed.fade_to(self.second(), self.next_start, -self.blend) } else { followed }
    }

    fn fades(&self) -> bool {
        self.blend < 0.0
    }

    /// Whether a second clip ever shows.
    #[inline]
    pub(crate) fn mixes(&self) -> bool {
        self.fades() || (self.blend > 0.0 && self.clip().is_some())
    }

    /// The second clip, alone.
    pub(crate) fn second(&self) -> Self {
        let alone = Self { clips: [self.clips[1]; 2], blend: 0.0, ..*self };
        match self.fades() {
            true => Self { time: self.next_time, speed: self.next_speed, start: self.next_start, ..alone },
            false => alone,
        }
    }

    fn weight_at(&self, time: f64) -> f32 {
        if !self.fades() {
            return if self.mixes() { self.blend } else { 0.0 };
        }
        let (since, length) = (since(self.next_start, time) as f32, -self.blend);
        if since + 1e-20 >= length { 1.0 } else { (since / length).max(0.0) }
    }

    fn unwrapped(&self, time: f64) -> f64 {
        f64::from(finite(self.time)) + f64::from(finite(self.speed)) * since(self.start, time)
    }

    /// `grain` is as `cue_of` in `cue.wgsl` has it.
    #[doc(hidden)]
    pub fn cue(&self, model: &Model, time: f64, grain: [f32; 2]) -> Cue {
        let clips = [*self, self.second()].map(|own| Some((own, own.clip()?, model.clip_pace(own.clip()?)?)));
        // A blend with a clip that the model lacks is not made. A fade goes to the rest pose.
        let is_made = self.fades() || clips.iter().all(Option::is_some);
        let weight = rounded_to(if is_made { self.weight_at(time) } else { 0.0 }, grain[1].min(0.5));
        let at = |which: usize, share: f32| {
            let (own, clip, [duration, speed]) = clips[which].filter(|_| share > 0.0)?;
            let (seconds, loops) = (own.unwrapped(time), own.clips[0] & PLAYS_ONCE == 0 && duration > 0.0);
            let seconds = if loops { seconds.rem_euclid(duration.into()) } else { seconds } as f32;
            let rounded = rounded_to(seconds, (grain[0] / share / speed.max(1e-9)).min(duration));
            Some((clip, if seconds >= duration { duration } else { rounded.clamp(0.0, duration) }))
        };
        Cue::new([at(0, 1.0 - weight), at(1, weight)], weight)
    }
}

fn since(start: f64, time: f64) -> f64 {
    let [start, time] = [start, time].map(|seconds| if seconds.is_finite() { seconds } else { 0.0 });
    time - start
}

/// A [`Playback`] as the GPU reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct PlaybackRecord {
    /// The first clip in the low half, and the second in the high half.
    pub clips: u32,
    pub time: f32,
    pub speed: f32,
    pub blend: f32,
    pub start: [u32; 2],
    pub next_start: [u32; 2],
    pub next_time: f32,
    pub next_speed: f32,
    /// An instance's part mask, in what would be padding.
    pub hidden: u32,
    pub unused: u32,
}

impl From<Playback> for PlaybackRecord {
    fn from(playback: Playback) -> Self {
        Self {
            clips: u32::from(playback.clips[0]) | u32::from(playback.clips[1]) << 16,
            time: finite(playback.time),
            speed: finite(playback.speed),
            blend: playback.blend,
            start: fixed_time(playback.start),
            next_start: fixed_time(playback.next_start),
            next_time: finite(playback.next_time),
            next_speed: finite(playback.next_speed),
            ..Self::default()
        }
    }
}

impl From<PlaybackRecord> for Playback {
    fn from(record: PlaybackRecord) -> Self {
        Self {
            clips: [record.clips as u16, (record.clips >> 16) as u16],
            time: record.time,
            speed: record.speed,
            blend: finite(record.blend).min(1.0),
            start: seconds_of(record.start),
            next_start: seconds_of(record.next_start),
            next_time: record.next_time,
            next_speed: record.next_speed,
        }
    }
}
