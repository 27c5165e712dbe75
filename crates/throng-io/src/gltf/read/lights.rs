//! The lights of `KHR_lights_punctual`, where their nodes put them.

use std::f32::consts::FRAC_PI_4;

use glam::{DAffine3, DVec3};
use serde_json::Value;
use throng_scene::Light;

use super::layout::{Layout, Placed};
use crate::Error;
use crate::gltf::extensions::LIGHTS;
use crate::gltf::json::{Properties, label};
use crate::warnings::Warnings;

/// `shown` are the nodes of the scene. A light that cannot be read is left out, since the model is whole without it.
pub(super) fn read_all(
    root: &Value,
    layout: &Layout,
    shown: &[Placed],
    warnings: &mut Warnings,
) -> Vec<Light> {
    let of_node = |placed: &Placed| {
        let node = &root["nodes"][placed.file_node];
        let read = |reference: &Value| {
            let index = reference.whole("light")?.ok_or_else(|| Error::malformed("it names none"))?;
            read(root["extensions"][LIGHTS].item("lights", index)?, layout.world(placed.model_node))
        };
        let name = || label("node", placed.file_node, node);
        read(node.extension(LIGHTS)?)
            .map_err(|error| warnings.add(format!("the light of {} is left out: {error}", name())))
            .ok()
    };
    shown.iter().filter_map(of_node).collect()
}

fn read(json: &Value, world: DAffine3) -> Result<Light, Error> {
    let direction = world.transform_vector3(DVec3::NEG_Z).normalize_or(DVec3::NEG_Z).as_vec3();
    let mut light = match json["type"].as_str() {
        Some("directional") => Light::directional(direction),
        Some("point") => Light::point(world.translation),
        Some("spot") => {
            let outer = json["spot"].number("outerConeAngle")?.unwrap_or(FRAC_PI_4);
            let inner = json["spot"].number("innerConeAngle")?.unwrap_or(0.0);
            Light::spot(world.translation, direction, outer).inner_angle(inner)
        }
        _ => return Err(Error::unsupported("its `type` is not directional, point or spot")),
    };
    light.colour = json.vector("color")?.unwrap_or([1.0; 3]);
    light.intensity = json.number("intensity")?.unwrap_or(1.0);
    light.range = json.number("range")?.filter(|&metres| metres > 0.0).unwrap_or(f32::INFINITY);
    Ok(light)
}
