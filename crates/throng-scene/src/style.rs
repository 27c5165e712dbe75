//! How a placed thing is drawn.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_model::{Material, Model, Pose};

use crate::{Light, Rig, Shader};

/// How a thing's pixels meet what is behind them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Blend {
    /// Opaque, cut out or transparent, as each material says.
    #[default]
    Opaque,
    /// Colour times alpha is added. Depth is tested and not written; there are no shadows.
    Additive,
    /// Every material is blended by its alpha, times the thing's [`opacity`](crate::Placed::opacity) and each instance's `fade`.
    /// Nothing needs sorting. Only what is all but solid writes depth and IDs, or casts a shadow.
    Transparent,
}

/// How a thing turns its +Z side to the camera. Its instances' own rotation is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Billboard {
    /// It lies parallel to the screen.
    Facing,
    /// It stays upright and turns about Y.
    Upright,
}

/// The settings few things have, kept apart so that stating a plain object allocates nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extras {
    pub materials: Vec<(usize, Material)>,
    pub light: Option<Light>,
    pub rig: Option<Rig>,
    pub shader: Option<Shader>,
    pub pose: Option<Pose>,
    pub opacity: Option<f32>,
}

/// How a placed thing is drawn. Objects with the same model and style share draws.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Style {
    /// See [`Placed::visible`](crate::Placed::visible).
    pub visible: bool,
    /// See [`Placed::casts_shadows`](crate::Placed::casts_shadows).
    pub casts_shadows: bool,
    /// See [`Placed::casts_only`](crate::Placed::casts_only).
    pub casts_only: bool,
    /// See [`Placed::receives_shadows`](crate::Placed::receives_shadows).
    pub receives_shadows: bool,
    /// See [`Placed::hides_sky`](crate::Placed::hides_sky).
    pub hides_sky: bool,
    /// See [`Placed::blend`](crate::Placed::blend).
    pub blend: Blend,
    /// See [`Placed::billboard`](crate::Placed::billboard).
    pub billboard: Option<Billboard>,
    /// See [`Placed::level`](crate::Placed::level).
    pub level: Option<u8>,
    /// See [`Placed::range`](crate::Placed::range).
    pub range: Option<f32>,
    /// See [`Placed::tolerance`](crate::Placed::tolerance).
    pub tolerance: Option<f32>,
    /// See [`Placed::fade`](crate::Placed::fade).
    pub fade: Option<f32>,
    /// See [`Placed::sway`](crate::Placed::sway). `None` is 0 for an object, but 1 for many copies of a plant.
    pub sway: Option<f32>,
    /// See [`Placed::render_layers`](crate::Placed::render_layers).
    pub render_layers: u32,
    extras: Option<Arc<Extras>>,
}

impl Default for Style {
    #[inline]
    fn default() -> Self {
        Self {
            visible: true,
            casts_shadows: true,
            casts_only: false,
            receives_shadows: true,
            hides_sky: true,
            blend: Blend::Opaque,
            billboard: None,
            level: None,
            range: None,
            tolerance: None,
            fade: None,
            sway: None,
            render_layers: 1,
            extras: None,
        }
    }
}

impl Style {
    /// Each overridden slot, with its material.
    pub fn materials(&self) -> &[(usize, Material)] {
        self.extras.as_ref().map_or(&[], |extras| &extras.materials)
    }

    /// The material that `model`'s `slot` is drawn with.
    pub fn material<'a>(&'a self, model: &'a Model, slot: usize) -> Option<&'a Material> {
        let own = model.materials().get(slot)?;
        Some(self.materials().iter().find(|entry| entry.0 == slot).map_or(own, |entry| &entry.1))
    }

    /// See [`Placed::light`](crate::Placed::light).
    pub fn light(&self) -> Option<Light> {
        self.extras.as_ref()?.light
    }

    /// See [`Placed::rig`](crate::Placed::rig).
    pub fn rig(&self) -> Option<&Rig> {
        self.extras.as_ref()?.rig.as_ref()
    }

    /// See [`Placed::shader`](crate::Placed::shader).
    pub fn shader(&self) -> Option<&Shader> {
        self.extras.as_ref()?.shader.as_ref()
    }

    /// See [`Placed::pose`](crate::Placed::pose).
    pub fn pose(&self) -> Option<&Pose> {
        self.extras.as_ref()?.pose.as_ref()
    }

    /// See [`Placed::opacity`](crate::Placed::opacity). It is from 0 to 1.
    pub fn opacity(&self) -> f32 {
        self.extras.as_ref().and_then(|extras| extras.opacity).unwrap_or(1.0)
    }

    pub(crate) fn is_seen(&self) -> bool {
        self.visible && !self.casts_only
    }

    pub(crate) fn extras(&mut self) -> &mut Extras {
        Arc::make_mut(self.extras.get_or_insert_default())
    }
}
