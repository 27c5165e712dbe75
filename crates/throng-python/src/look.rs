//! All that can be said of a placed thing besides its model and its place, and of a scene besides its things.

use pyo3::prelude::*;
use throng::{Billboard, Blend, Detail, Key, Light, Material, Placed, Pose, Rig, Scene, Shader, Style};

use crate::cross::fields;

fields!(Scene: sun, rig, sky, environment, fog, wind, exposure, tone_mapping);
fields!(Detail: tolerance, fade, density_scale);
fields!(Look:
    colour, category, visible, casts_shadows, casts_only, receives_shadows, hides_sky, range, tolerance, fade, level, blend,
    opacity, billboard, sway, light, rig, shader, pose, material
);

pub struct Look {
    colour: [f32; 3],
    category: Option<Key>,
    visible: bool,
    casts_shadows: bool,
    casts_only: bool,
    receives_shadows: bool,
    hides_sky: bool,
    range: Option<f32>,
    tolerance: Option<f32>,
    fade: Option<f32>,
    level: Option<u8>,
    blend: Blend,
    opacity: f32,
    billboard: Option<Billboard>,
    sway: Option<f32>,
    light: Option<Light>,
    rig: Option<Rig>,
    shader: Option<Shader>,
    pose: Option<Pose>,
    material: Vec<(usize, Material)>,
}

impl Default for Look {
    fn default() -> Self {
        Self::new(&Style::default(), [1.0; 3], None)
    }
}

impl Look {
    pub fn of(placed: &Placed) -> Self {
        Self::new(&placed.style, placed.colour, placed.category.clone())
    }

    fn new(style: &Style, colour: [f32; 3], category: Option<Key>) -> Self {
        Self {
            colour,
            category,
            visible: style.visible,
            casts_shadows: style.casts_shadows,
            casts_only: style.casts_only,
            receives_shadows: style.receives_shadows,
            hides_sky: style.hides_sky,
            range: style.range,
            tolerance: style.tolerance,
            fade: style.fade,
            level: style.level,
            blend: style.blend,
            opacity: style.opacity(),
            billboard: style.billboard,
            sway: style.sway,
            light: style.light(),
            rig: style.rig().cloned(),
            shader: style.shader().cloned(),
            pose: style.pose().cloned(),
            material: style.materials().to_vec(),
        }
    }

    /// It starts from a plain style, since a light, a rig, a shader or a pose cannot be taken off one.
    pub fn apply(self, placed: &mut Placed) {
        (placed.style, placed.colour, placed.category) = (Style::default(), self.colour, self.category);
        placed.visible(self.visible).casts_shadows(self.casts_shadows).casts_only(self.casts_only);
        placed.receives_shadows(self.receives_shadows).hides_sky(self.hides_sky).blend(self.blend);
        let style = &mut placed.style;
        (style.range, style.tolerance, style.fade) = (self.range, self.tolerance, self.fade);
        (style.level, style.billboard, style.sway) = (self.level, self.billboard, self.sway);
        if self.opacity < 1.0 {
            placed.opacity(self.opacity);
        }
        self.light.into_iter().fold(&mut *placed, Placed::light);
        self.rig.into_iter().fold(&mut *placed, Placed::rig);
        self.shader.iter().fold(&mut *placed, Placed::shader);
        self.pose.into_iter().fold(&mut *placed, Placed::pose);
        self.material.into_iter().fold(placed, |placed, (slot, material)| placed.material(slot, material));
    }
}
