//! How one instance's level and fade follow from its distance. `cull.wgsl` has the same arithmetic.

use glam::{Vec3, Vec4};
use throng_model::{Level, Model, Sphere};

use super::View;
use crate::{Detail, Shader, Style};

/// The most levels in a chain, impostor included.
pub const MAX_STEPS: usize = 16;
/// A fade covers the pixels whose dither value, from 0 to this, lies in a range.
pub const FADE_STEPS: u32 = 32;
/// The share of its range over which an instance fades out.
pub const RANGE_FADE: f32 = 0.15;

/// At this density scale, an instance is kept if the top 24 bits of its hash are less than this.
pub fn kept_below(density_scale: f32) -> u32 {
    if density_scale < 1.0 { (density_scale * 16_777_216.0) as u32 } else { 1 << 24 }
}

#[inline]
pub(crate) fn is_kept(hashed_id: u32, kept_below: u32) -> bool {
    hashed_id >> 8 < kept_below
}

impl Style {
    /// A sphere in model space that holds `model` as this style poses, turns and deforms it.
    #[doc(hidden)]
    pub fn sphere(&self, model: &Model) -> Sphere {
        let mut sphere = model.blend_sphere();
        if let Some(pose) = self.pose() {
            let bounds = model.posed_bounds(&model.palette(pose));
            sphere = Sphere {
                centre: bounds.min.midpoint(bounds.max),
                radius: bounds.min.distance(bounds.max) / 2.0,
            };
        }
        sphere.radius += self.shader().map_or(0.0, Shader::reach);
        if self.billboard.is_some() {
            sphere = Sphere { centre: Vec3::ZERO, radius: sphere.centre.length() + sphere.radius };
        }
        sphere
    }
}

/// The distance at which `level` takes over for an instance of scale 1, with `error` in model units.
/// An orthographic view counts every distance as 1 m.
pub(crate) fn switch_distance(level: &Level, error: f32, radius: f32, view: &View, tolerance: f32) -> f32 {
    let [width, height] = view.size.map(|pixels| pixels as f32);
    match (level.distance, level.screen_coverage) {
        // The distance at which a 60° lens would show it at this size.
        (Some(distance), _) if view.orthographic => distance * view.pixels_per_metre / (height * 0.866),
        (Some(distance), _) => distance,
        (_, Some(share)) => {
            radius * view.pixels_per_metre * (std::f32::consts::PI / (share * width * height)).sqrt()
        }
        _ => error * view.pixels_per_metre / tolerance,
    }
}

/// Everything that decides what one group's instances draw in one view.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Holds the model, in model space.
    pub sphere: Sphere,
    /// Metres added to the radius when testing visibility, for wind and for a hook in world space.
    pub padding: f32,
    /// How many steps the chain has.
    pub steps: usize,
    /// The level each step draws. One past the model's mesh levels is its impostor.
    pub levels: [u8; MAX_STEPS],
    /// The distance, over scale, at which each step starts to fade in.
    pub starts: [f32; MAX_STEPS],
    /// The same, where it has fully taken over. Bands never overlap.
    pub ends: [f32; MAX_STEPS],
    /// Distances are clamped to this range before choosing a level.
    pub distances: [f32; 2],
    /// Metres by which instances have faded out.
    pub range: f32,
    /// The density scale, out of 2²⁴.
    pub kept_below: u32,
}

/// What four instances draw: `step` on dither values `0..split`, and the next on `split..present`.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub step: [u8; 4],
    pub split: [u8; 4],
    pub present: [u8; 4],
}

impl Rule {
    /// `forced` overrides the style's level. `impostor` is the error, in model units, of the impostor that may end
    /// the chain.
    pub fn new(
        model: &Model,
        style: &Style,
        detail: &Detail,
        view: &View,
        forced: Option<usize>,
        impostor: Option<f32>,
    ) -> Self {
        let tolerance = style.tolerance.or(detail.tolerance).unwrap_or(model.tolerance()).max(1e-9);
        let (sphere, meshes) = (style.sphere(model), model.levels());
        let mut rule = Self {
            sphere,
            padding: 0.0,
            steps: 1,
            levels: [0; MAX_STEPS],
            starts: [0.0; MAX_STEPS],
            ends: [0.0; MAX_STEPS],
            distances: if view.orthographic { [1.0; 2] } else { [0.0, f32::MAX] },
            range: style.range.filter(|range| !range.is_nan()).map_or(1e30, |range| range.clamp(1e-9, 1e30)),
            kept_below: kept_below(view.density_scale),
        };
        if let Some(level) = forced.or(style.level.map(usize::from)) {
            rule.levels[0] =
                level.min(meshes.len() - usize::from(impostor.is_none() || model.is_animated())) as u8;
            return rule;
        }
        let last = impostor.map(|error| (meshes.len(), error * view.pixels_per_metre / tolerance));
        let hook = style.shader().filter(|shader| shader.makes_detail());
        let switches = meshes.iter().enumerate().map(|(index, level)| {
            let lost = hook.map_or(0.0, |shader| shader.error_across(model.longest_new_edges()[index]));
            switch_distance(level, level.error + lost, model.bounding_sphere().radius, view, tolerance)
        });
        let useful =
            switches.enumerate().skip(1).take_while(|&(_, start)| last.is_none_or(|last| start < last.1));
        for (level, start) in useful.take(MAX_STEPS - 2).chain(last) {
            let start = start.max(rule.starts[rule.steps - 1]).min(1e30);
            // A level that would never be seen alone gives its step to the next.
            rule.steps -= usize::from(rule.steps > 1 && start == rule.starts[rule.steps - 1]);
            (rule.levels[rule.steps], rule.starts[rule.steps]) = (level as u8, start);
            rule.steps += 1;
        }
        let fade = style.fade.unwrap_or(detail.fade).max(0.0);
        for step in 1..rule.steps {
            let next = if step + 1 < rule.steps { rule.starts[step + 1] } else { 1e30 };
            rule.ends[step] = (rule.starts[step] * (1.0 + fade)).min(next);
        }
        if let Some(texel) = view.shadow_texel {
            // Shadows switch where the camera's fade ends, and at once.
            rule.starts = rule.ends;
            let hidden = texel * view.pixels_per_metre;
            rule.distances = rule.distances.map(|distance| distance.max(hidden));
        }
        rule
    }

    /// What the level is chosen by: `distance` metres to the nearest point of the sphere, over scale.
    #[inline]
    pub fn measure(&self, distance: f32, scale: f32) -> f32 {
        distance.max(self.distances[0]).min(self.distances[1]) / scale
    }

    /// The last step that has fully taken over at `measure`, counting on from `step`.
    #[inline]
    fn step_at(&self, measure: f32, mut step: usize) -> usize {
        while step + 1 < self.steps && measure >= self.ends[step + 1] {
            step += 1;
        }
        step
    }

    /// The first and last steps that may be drawn between two measures.
    #[inline]
    pub fn steps_between(&self, near: f32, far: f32) -> [usize; 2] {
        let finest = self.step_at(near, 0);
        let coarsest = self.step_at(far, finest);
        [finest, coarsest + usize::from(coarsest + 1 < self.steps && far > self.starts[coarsest + 1])]
    }

    /// Chooses for four instances at once, whose steps lie within `steps`.
    #[inline]
    pub(crate) fn choose(&self, distance: Vec4, scale: Vec4, fade: Vec4, steps: [usize; 2]) -> Choice {
        let [least, greatest] = self.distances.map(Vec4::splat);
        let measure = distance.max(least).min(greatest) / scale;
        let in_range = (self.range - distance) / (self.range * RANGE_FADE);
        let presence = fade.min(Vec4::ONE) * in_range.max(Vec4::ZERO).min(Vec4::ONE);
        let (mut step, mut left, mut width) = (Vec4::splat(steps[0] as f32), Vec4::ONE, Vec4::ONE);
        for next in steps[0] + 1..=steps[1] {
            let (start, end) = (Vec4::splat(self.starts[next]), Vec4::splat(self.ends[next]));
            step += Vec4::select(measure.cmpge(end), Vec4::ONE, Vec4::ZERO);
            let fading = measure.cmpgt(start) & measure.cmplt(end);
            left = Vec4::select(fading, end - measure, left);
            width = Vec4::select(fading, end - start, width);
        }
        let dither = |share: Vec4| whole(share.max(Vec4::ZERO) * FADE_STEPS as f32 + 0.5);
        Choice { step: whole(step), split: dither(presence * (left / width)), present: dither(presence) }
    }
}

/// Rounds down numbers from 0 to 255. Adding 2²³ leaves the nearest integer in the low bits, which is
/// several times as fast as four saturating casts.
#[inline]
fn whole(numbers: Vec4) -> [u8; 4] {
    const SHIFT: f32 = 8_388_608.0;
    let nearest = numbers + SHIFT;
    let floor = nearest - Vec4::select((nearest - SHIFT).cmpgt(numbers), Vec4::ONE, Vec4::ZERO);
    floor.to_array().map(|number| number.to_bits() as u8)
}
