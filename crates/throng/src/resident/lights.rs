//! Packs a sun and lamps for the shaders.

use std::fmt::Display;

use glam::{DVec3, Vec3};
use throng_scene::internal::LightKind;
use throng_scene::{Light, NoteKind, Notes, Rig, Sun};

use crate::layout::uniforms::{Lamp, Sunlight};

pub struct PackedLights {
    pub sun: Sunlight,
    pub lamps: Vec<Lamp>,
    /// The way to the sun, if there is one.
    pub to_sun: Option<Vec3>,
    has_unsound: bool,
    sound_lamps: usize,
}

impl PackedLights {
    pub fn new(sun: Option<Sun>, lights: &[Light], eye: DVec3) -> Self {
        let sound_sun = |sun: Sun| {
            Some((
                -sun.direction.try_normalize()?,
                Some(Vec3::from(sun.colour) * sun.intensity).filter(|l| l.is_finite())?,
            ))
        };
        let shining = sun.and_then(sound_sun);
        let mut lamps: Vec<_> = lights.iter().filter_map(|light| lamp(light, eye)).collect();
        let (has_unsound, sound_lamps) =
            (lamps.len() < lights.len() || shining.is_some() != sun.is_some(), lamps.len());
        if lamps.len() > Rig::MAX_LIGHTS {
            let importance = |lamp: &Lamp| match lamp.per_range_squared < 0.0 {
                true => lamp.light.max_element(),
                false => lamp.light.max_element() / lamp.position.length_squared().max(1.0),
            };
            lamps.sort_by(|a, b| importance(b).total_cmp(&importance(a)));
            lamps.truncate(Rig::MAX_LIGHTS);
        }
        let (to_sun, light) = shining.unwrap_or((Vec3::Y, Vec3::ZERO));
        let sun = Sunlight { to_sun, lamp_count: lamps.len() as u32, light, unused: 0 };
        Self { sun, lamps, to_sun: shining.map(|_| to_sun), has_unsound, sound_lamps }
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
    // A spot is at full strength over the inner four fifths of its angle.
    let (outer, inner) = (light.angle.cos(), (0.8 * light.angle).cos());
    let cone_scale = if light.kind == LightKind::Spot { (inner - outer).max(1e-6).recip() } else { 0.0 };
    let lamp = Lamp {
        position: (light.position - eye).as_vec3(),
        per_range_squared: if light.kind == LightKind::Directional { -1.0 } else { light.range.powi(-2) },
        light: Vec3::from(light.colour) * light.intensity,
        cone_scale,
        direction: light.direction.try_normalize()?,
        cone_offset: if light.kind == LightKind::Spot { -outer * cone_scale } else { 1.0 },
    };
    bytemuck::cast::<_, [f32; 12]>(lamp).iter().all(|value| value.is_finite()).then_some(lamp)
}
