//! Which of a thing's materials can be seen through, and where they are drawn.
//!
//! What is all but solid is drawn with the opaque things, as a cut-out, so it has depth, IDs and a shadow. The rest is in layers.

use glam::Vec3;
use throng_model::Material;
use throng_scene::{Blend, Style};

use super::traits::Traits;
use crate::layout::tables::{PART_BLENDS, PART_FADES, Part};
use crate::shader::flags::Flags;

/// The alpha from which a surface counts as solid.
const SOLID: f32 = 0.98;
/// What clear glass lets through, head on.
const UNREFLECTED: f32 = 0.96;

pub fn blends(style: &Style, material: &Material) -> bool {
    style.blend == Blend::Transparent || material.transparent
}

/// Whether it may be seen through, whatever its mesh and its instances.
pub fn may_be_seen_through(style: &Style, material: &Material) -> bool {
    style.blend != Blend::Additive && (blends(style, material) || material.transmission > 0.0)
}

/// `SHEER` if no material of the thing can be solid.
pub fn thing_flags(style: &Style, traits: &Traits) -> Flags {
    Flags::SHEER.when(style.blend == Blend::Transparent && (traits.faded || style.opacity() < SOLID))
}

/// `of_thing` has the thing's flags. `varies` is whether its vertices or hooks may give it any alpha.
pub fn material_flags(style: &Style, material: &Material, of_thing: Flags, varies: bool) -> Flags {
    if !may_be_seen_through(style, material) {
        return Flags::empty();
    }
    let is_faint = blends(style, material) && material.colour[3] < SOLID && style.shader().is_none();
    let is_sheer = of_thing.contains(Flags::SHEER) || material.transmission > 0.0 || is_faint;
    let may_be_clear = is_sheer || varies || material.colour_map.is_some() || material.colour[3] < SOLID;
    Flags::TRANSPARENT.when(may_be_clear) | Flags::SHEER.when(is_sheer)
}

/// Adds what the layers read to a transparent material's part.
pub fn with_layers(part: Part, style: &Style, material: &Material) -> Part {
    let (blends, transmission) = (blends(style, material), material.transmission.clamp(0.0, 1.0));
    let tint = (Vec3::from_slice(&material.colour) * part.thing_colour).min(Vec3::ONE).element_sum() / 3.0;
    Part {
        flags: part.flags
            | (PART_BLENDS * u32::from(blends))
            | (PART_FADES * u32::from(style.blend == Blend::Transparent)),
        cutoff: material.cutoff.map_or(SOLID, |cutoff| cutoff.max(SOLID)),
        least_alpha: material.cutoff.unwrap_or(0.0),
        opacity: style.opacity(),
        transmission,
        clearness: UNREFLECTED * transmission * (1.0 - material.metallic) * tint,
        ..part
    }
}
