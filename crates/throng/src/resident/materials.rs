//! The materials that a thing is drawn with, and their maps.

use throng_model::{Map, Material, Model};
use throng_scene::Style;

pub fn materials_of<'a>(model: &'a Model, style: &'a Style) -> impl Iterator<Item = &'a Material> {
    (0..model.materials().len()).filter_map(|slot| style.material(model, slot))
}

/// Whether its last map is of transmission, and not of light.
pub fn maps_transmission(material: &Material) -> bool {
    material.lightmap.is_none() && material.transmission > 0.0
}

/// In the order of `Part::maps`.
pub fn maps_of(material: &Material) -> [Option<&Map>; 6] {
    let Material {
        colour_map,
        metallic_roughness_map,
        normal_map,
        occlusion_map,
        emissive_map,
        lightmap,
        transmission_map,
        ..
    } = material;
    let last = if maps_transmission(material) { transmission_map } else { lightmap };
    [colour_map, metallic_roughness_map, normal_map, occlusion_map, emissive_map, last].map(Option::as_ref)
}
