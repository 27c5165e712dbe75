//! The keys that say what a thing plays.

use throng_model::Model;
use throng_scene::Playback;

use super::selector::Selector;
use super::table::Allowed::{Any, NotNegative};
use super::table::{Parsed, SHARE, Table, Value};

#[derive(Default)]
pub(super) struct Clips<'a> {
    first: Option<Selector<'a>>,
    second: Option<(Selector<'a>, Mix)>,
    /// Seconds into the clip at time 0.
    time: f32,
    speed: Option<f32>,
    /// Of the last clip, in a fade.
    plays_once: bool,
}

#[derive(Clone, Copy)]
enum Mix {
    Weight(f32),
    /// Its start and its length, in seconds.
    Fade(f64, f32),
}

impl<'a> Clips<'a> {
    pub fn playing(clip: Option<&'a str>) -> Self {
        Self { first: clip.map(Selector::Name), ..Self::default() }
    }

    pub fn read(table: &mut Table<'a>) -> Parsed<Self> {
        let blended = table.read("blend_clip", Selector::read)?;
        let weight = Mix::Weight(table.number("blend_weight", SHARE)?.unwrap_or(0.5));
        let next = table.read("next_clip", |value| match blended {
            Some(_) => Err(value.mistake("cannot go with `blend_clip`: two clips show at most")),
            None => Selector::read(value),
        })?;
        let start = table.read("next_start", |value| value.number(Any))?.unwrap_or(0.0);
        let fade = Mix::Fade(start, table.number("next_fade", NotNegative)?.unwrap_or(0.2));
        Ok(Self {
            first: table.read("clip", Selector::read)?,
            second: blended.zip(Some(weight)).or(next.zip(Some(fade))),
            time: table.number("clip_time", Any)?.unwrap_or(0.0),
            speed: table.number("speed", Any)?,
            plays_once: table.read("loop", Value::switch)? == Some(false),
        })
    }

    pub fn first_loops(&self) -> bool {
        !self.plays_once || matches!(self.second, Some((_, Mix::Fade(..))))
    }

    /// What `model` plays, if a clip is asked for; a message if it has no such clip.
    pub fn playback(&self, model: &Model) -> Result<Option<Playback>, String> {
        let find = |clip: Selector| {
            clip.find("clip", model.clips().iter().map(|c| c.name.as_str()).collect(), model)
        };
        let play = |clip| find(clip).map(|clip| Playback::of(clip).speed(self.speed.unwrap_or(1.0)));
        let ended = |playback: Playback| if self.plays_once { playback.once() } else { playback };
        let first = self.first.map(play).transpose()?.map(|first| first.at(self.time));
        Ok(match (first, self.second) {
            (_, Some((next, Mix::Fade(start, seconds)))) => {
                Some(first.unwrap_or(Playback::NONE).fade_to(ended(play(next)?), start, seconds))
            }
            (Some(first), Some((other, Mix::Weight(weight)))) => {
                Some(ended(first.blend(find(other)?, weight)))
            }
            (first, _) => first.map(ended),
        })
    }
}
