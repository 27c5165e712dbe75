//! Packs a sun and lamps for the shaders.

use std::borrow::Cow;
use std::fmt::Display;

use glam::{DVec3, Vec3};
use throng_scene::internal::{LightKind, unit};
use throng_scene::{Light, NoteKind, Notes, Rig, Sun};

use crate::layout::light::{Lamp, Sunlight};

pub struct PackedLights {
    /// Its count is of the lamps that can be listed with it.
    pub sun: Sunlight,
    pub lamps: Vec<Lamp>,
    /// The way to the sun, if there is one.
    pub to_sun: Option<Vec3>,
    has_unsound: bool,
    sound_lamps: usize,
}

/// The way to a sun, and its light. `None` if it has no direction, or its light is not finite.
pub fn sunlight_of(sun: Sun) -> Option<(Vec3, Vec3)> {
    let light = Vec3::from(sun.colour) * sun.intensity;
    Some((-unit(sun.direction)?, light)).filter(|_| light.is_finite())
}

/// Of the angle from a lamp's axis to the edge of its light: -1 unless it is a spot.
pub fn edge_cosine(lamp: &Lamp) -> f32 {
    if lamp.cone_scale > 0.0 { -lamp.cone_offset / lamp.cone_scale } else { -1.0 }
}

/// How bright a lamp is at the camera.
pub fn importance(lamp: &Lamp) -> f32 {
    match lamp.per_range_squared < 0.0 {
        true => lamp.light.max_element(),
        false => lamp.light.max_element() / lamp.position.length_squared().max(1.0),
    }
}

/// The centre and radius of a sphere round all that a lamp lights. `None` if its light has no end.
pub fn reach_of(lamp: &Lamp) -> Option<(Vec3, f32)> {
    let range = Some(lamp.per_range_squared).filter(|&it| it > 1e-18)?.sqrt().recip();
    let cosine = edge_cosine(lamp);
    let (along, radius) = match cosine {
        ..=0.0 => (0.0, 1.0),
        ..=std::f32::consts::FRAC_1_SQRT_2 => (cosine, (1.0 - cosine * cosine).sqrt()),
        _ => (0.5 / cosine, 0.5 / cosine),
    };
    Some((lamp.position + lamp.direction * (along * range), 1.001 * radius * range))
}

fn keep_brightest(lamps: &mut Vec<Lamp>, spared: usize, count: usize) {
    if lamps.len() > count {
        lamps[spared..].sort_by(|a, b| importance(b).total_cmp(&importance(a)));
        lamps.truncate(count);
    }
}

impl PackedLights {
    /// It keeps the `most` important lamps.
    pub fn new(sun: Option<Sun>, lights: &[Light], eye: DVec3, most: usize) -> Self {
        let shining = sun.and_then(sunlight_of);
        let mut lamps: Vec<_> = lights.iter().filter_map(|light| lamp(light, eye)).collect();
        let (has_unsound, sound_lamps) =
            (lamps.len() < lights.len() || shining.is_some() != sun.is_some(), lamps.len());
        keep_brightest(&mut lamps, 0, most);
        let (to_sun, light) = shining.unwrap_or((Vec3::Y, Vec3::ZERO));
        let sun =
            Sunlight { to_sun, lamp_count: lamps.len().min(Rig::MAX_LIGHTS) as u32, light, casting_count: 0 };
        Self { sun, lamps, to_sun: shining.map(|_| to_sun), has_unsound, sound_lamps }
    }

    /// As many as can be listed with the sun: those that cast shadows, and then the most important.
    pub fn listed(&self) -> Cow<'_, [Lamp]> {
        let mut lamps = Cow::from(&self.lamps);
        if lamps.len() > Rig::MAX_LIGHTS {
            keep_brightest(lamps.to_mut(), self.sun.casting_count as usize, Rig::MAX_LIGHTS);
        }
        lamps
    }

    pub fn note_losses(&self, subject: impl Display, notes: &mut Notes) {
        if self.has_unsound {
            let message = "a light with no direction, no range or a value that is not a number is left out";
            notes.warn_of(NoteKind::Lights, &subject, message);
        }
        let (shaded, given) = (self.lamps.len(), self.sound_lamps);
        if shaded < given {
            let message = format!(
                "only {shaded} of these {given} lights are shaded; the faintest at the camera are dropped"
            );
            notes.warn_of(NoteKind::Lights, &subject, message);
        }
    }
}

fn lamp(light: &Light, eye: DVec3) -> Option<Lamp> {
    let (cone_scale, cone_offset) = match light.kind {
        LightKind::Spot => {
            let (outer, inner) = (light.angle.cos(), light.inner_angle.unwrap_or(0.8 * light.angle).cos());
            let scale = (inner - outer).max(1e-6).recip();
            (scale, -outer * scale)
        }
        _ => (0.0, 1.0),
    };
    let lamp = Lamp {
        position: (light.position - eye).as_vec3(),
        per_range_squared: if light.kind == LightKind::Directional { -1.0 } else { light.range.powi(-2) },
        light: Vec3::from(light.colour) * light.intensity,
        cone_scale,
        direction: unit(light.direction)?,
        cone_offset,
    };
    bytemuck::cast::<_, [f32; 12]>(lamp).iter().all(|value| value.is_finite()).then_some(lamp)
}
