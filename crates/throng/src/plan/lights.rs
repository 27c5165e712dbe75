//! Packs the lights that apply to each placed thing.

use std::fmt::Display;

use glam::{DVec3, Vec3};
use throng_scene::internal::LightKind;
use throng_scene::{Light, Notes, Rig, Scene, Style, Sun};

use crate::gpu::staging::Uniforms;
use crate::shading::uniforms::{LampValues, SunValues};

#[derive(Clone, Copy)]
pub struct Lighting {
    /// Where it is in the frame's uniforms.
    pub offset: u32,
    pub has_lamps: bool,
    /// The way to its sun, if it has one.
    pub to_sun: Option<Vec3>,
}

impl Lighting {
    pub fn of_scene(scene: &Scene, uniforms: &mut Uniforms, notes: &mut Notes) -> Self {
        let lamps = scene.rig.as_ref().map_or(&[][..], Rig::lights);
        Self::new(scene.active_sun(), lamps, scene.camera.position(), uniforms, (&"lights", notes))
    }

    /// A thing's own lighting, if it has any. A rig beats a single light.
    pub fn of_style(
        style: &Style,
        eye: DVec3,
        uniforms: &mut Uniforms,
        notes: (&dyn Display, &mut Notes),
    ) -> Option<Self> {
        match style.rig() {
            Some(rig) => Some(Self::new(rig.sun(), rig.lights(), eye, uniforms, notes)),
            None => Some(Self::new(None, &[style.light()?], eye, uniforms, notes)),
        }
    }

    fn new(
        sun: Option<Sun>,
        lights: &[Light],
        eye: DVec3,
        uniforms: &mut Uniforms,
        (subject, notes): (&dyn Display, &mut Notes),
    ) -> Self {
        let sound_sun = |sun: Sun| {
            Some((
                -sun.direction.try_normalize()?,
                Some(Vec3::from(sun.colour) * sun.intensity).filter(|l| l.is_finite())?,
            ))
        };
        let shining = sun.and_then(sound_sun);
        let mut lamps: Vec<_> = lights.iter().filter_map(|light| lamp(light, eye)).collect();
        if lamps.len() < lights.len() || shining.is_some() != sun.is_some() {
            notes.warn(
                subject,
                "a light with no direction, no range or a value that is not a number is left out",
            );
        }
        if lamps.len() > Rig::MAX_LIGHTS {
            let message = format!(
                "only {} of these {} lights are shaded; the faintest at the camera are dropped",
                Rig::MAX_LIGHTS,
                lamps.len()
            );
            notes.warn(subject, message);
            let importance = |lamp: &LampValues| match lamp.per_range_squared < 0.0 {
                true => lamp.light.max_element(),
                false => lamp.light.max_element() / lamp.position.length_squared().max(1.0),
            };
            lamps.sort_by(|a, b| importance(b).total_cmp(&importance(a)));
            lamps.truncate(Rig::MAX_LIGHTS);
        }
        let (to_sun, sun_light) = shining.unwrap_or((Vec3::Y, Vec3::ZERO));
        let offset =
            uniforms.push(&SunValues { to_sun, lamp_count: lamps.len() as u32, sun_light, unused: 0 });
        uniforms.extend(&lamps);
        Self { offset, has_lamps: !lamps.is_empty(), to_sun: shining.map(|_| to_sun) }
    }
}

fn lamp(light: &Light, eye: DVec3) -> Option<LampValues> {
    // A spot is at full strength over the inner four fifths of its angle.
    let (outer, inner) = (light.angle.cos(), (0.8 * light.angle).cos());
    let cone_scale = if light.kind == LightKind::Spot { (inner - outer).max(1e-6).recip() } else { 0.0 };
    let lamp = LampValues {
        position: (light.position - eye).as_vec3(),
        per_range_squared: if light.kind == LightKind::Directional { -1.0 } else { light.range.powi(-2) },
        light: Vec3::from(light.colour) * light.intensity,
        cone_scale,
        direction: light.direction.try_normalize()?,
        cone_offset: if light.kind == LightKind::Spot { -outer * cone_scale } else { 1.0 },
    };
    bytemuck::cast::<_, [f32; 12]>(lamp).iter().all(|value| value.is_finite()).then_some(lamp)
}
