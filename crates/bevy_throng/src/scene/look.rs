//! All that copies must have in common to be drawn together.

use bevy::prelude::*;
use throng::{Blend, Key, Placed, Placement, Scene};

use crate::components::ThrongStyle;
use crate::convert;
use crate::model::ThrongModel;

#[derive(Clone, PartialEq)]
pub struct Look {
    /// Not a handle, so that the asset goes when its entities do.
    pub model: AssetId<ThrongModel>,
    pub style: ThrongStyle,
    pub render_layers: u32,
    pub casts_shadows: bool,
    pub receives_shadows: bool,
}

impl Look {
    pub fn place<'a>(
        &self,
        scene: &'a mut Scene,
        model: &ThrongModel,
        key: &Key,
        placement: impl Into<Placement>,
    ) -> &'a mut Placed {
        let (placed, style) = (scene.place(key, model, placement), &self.style);
        placed.colour(convert::rgb(style.colour)).play(style.playback).render_layers(self.render_layers);
        placed.casts_shadows(self.casts_shadows).receives_shadows(self.receives_shadows);
        placed.blend(if model.is_additive { Blend::Additive } else { style.blend });
        let own = &mut placed.style;
        (own.range, own.tolerance, own.sway, own.billboard) =
            (style.range, style.tolerance, style.sway, style.billboard);
        if style.colour.alpha() < 1.0 {
            placed.opacity(style.colour.alpha());
        }
        if let Some(shader) = &style.shader {
            placed.shader(shader);
        }
        placed
    }
}

/// What the log calls a model.
pub fn name_of(model: &Handle<ThrongModel>) -> String {
    model.path().map_or_else(|| "a model".into(), ToString::to_string)
}
