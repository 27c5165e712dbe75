//! The palettes of figures that the CPU has culled: one for each pose, however many share it. They follow the frame's rows.

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use throng_scene::Instance;
use throng_scene::cull::View;
use throng_scene::internal::{Cue, largest_scale};

use super::culled::distances;
use crate::layout::tables::{NONE, ROW_TEXELS};
use crate::resident::Resident;
use crate::resident::thing::{Choosing, Thing};

/// What one thing's cues depend on, besides each instance.
pub struct Prompter<'a> {
    pub thing: &'a Thing,
    pub choosing: &'a Choosing,
    /// The camera's.
    pub view: &'a View,
    /// The scene's time, and that of the view's last frame if motion is wanted.
    pub times: (f64, Option<f64>),
}

impl Prompter<'_> {
    /// Now, and in the view's last frame. It is the twin of `cue_for` in `pose.wgsl`.
    pub fn cues(&self, instance: &Instance) -> [Option<Cue>; 2] {
        let (stated, view) = (&self.thing.stated, self.view);
        if !stated.model.is_animated() || !self.thing.look.held_pose.is_empty() {
            return [None; 2];
        }
        let (sphere, [least, greatest]) = (stated.model.rest_envelope().1, distances(view));
        let scale = largest_scale(&(instance.basis * instance.parameters.scale).into());
        let offset: Vec3 = (instance.position - view.position).as_vec3();
        let nearest = offset.length() - 2.0 * scale * (sphere.centre.length() + sphere.radius);
        let grain = self.thing.pose_grain(self.choosing) * nearest.max(least).min(greatest)
            / (scale * view.pixels_per_metre);
        let playback = instance.playback.within(stated.playback);
        let cue = |time| playback.cue(&stated.model, time, [grain, grain / (3.0 * sphere.radius)]);
        [Some(cue(self.times.0)), self.times.1.map(cue)]
    }
}

pub struct Palettes {
    /// By thing and cue, the first texel.
    places: FxHashMap<(usize, Cue), u32>,
    wanted: Vec<(usize, Cue)>,
    next: u32,
    room: u32,
    /// Whether some pose found no room, and is left to the vertex shader.
    pub is_short: bool,
}

impl Palettes {
    /// The frame's rows have this many `texels` already, in a texture of at most `most_rows`.
    pub fn new(texels: usize, most_rows: u32) -> Self {
        let (places, wanted) = Default::default();
        Self { places, wanted, next: texels as u32, room: most_rows * ROW_TEXELS, is_short: false }
    }

    /// `number` is the thing's.
    pub fn place(&mut self, number: usize, thing: &Thing, cue: Option<Cue>) -> u32 {
        let Some(cue) = cue else { return NONE };
        *self.places.entry((number, cue)).or_insert_with(|| {
            let end = self.next + 3 * thing.look.geometry.palette.length();
            if end > self.room {
                self.is_short = true;
                return NONE;
            }
            self.wanted.push((number, cue));
            std::mem::replace(&mut self.next, end)
        })
    }

    /// Works them out on all cores, and appends them in whole rows.
    pub fn write(self, resident: &Resident, texels: &mut Vec<[u32; 4]>) {
        let things = &resident.things;
        let each = self.wanted.iter().filter_map(|&(number, cue)| Some((things[number].as_ref()?, cue)));
        let wanted: Vec<_> =
            each.map(|(thing, cue)| (&thing.look.geometry, &thing.stated.model, cue)).collect();
        let palettes: Vec<_> = wanted
            .par_iter()
            .with_min_len(32)
            .map(|(geometry, model, cue)| geometry.palette.posed(model, *cue))
            .collect();
        palettes.iter().for_each(|rows| texels.extend_from_slice(bytemuck::cast_slice(rows)));
        texels.resize(texels.len().next_multiple_of(ROW_TEXELS as usize), [0; 4]);
    }
}
