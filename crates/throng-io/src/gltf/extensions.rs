//! Which glTF extensions are understood.

use serde_json::Value;

use super::json::Properties;
use crate::Error;
use crate::warnings::Warnings;

pub(crate) const DRACO: &str = "KHR_draco_mesh_compression";
pub(crate) const MESHOPT: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];
pub(crate) const QUANTISATION: &str = "KHR_mesh_quantization";
pub(crate) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(crate) const LOD: &str = "MSFT_lod";
pub(crate) const BASIS: &str = "KHR_texture_basisu";
pub(crate) const WEBP: &str = "EXT_texture_webp";
pub(crate) const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub(crate) const UNLIT: &str = "KHR_materials_unlit";
pub(crate) const SPECULAR: &str = "KHR_materials_specular";
pub(crate) const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
pub(crate) const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub(crate) const VARIANTS: &str = "KHR_materials_variants";
pub(crate) const CLEARCOAT: &str = "KHR_materials_clearcoat";
pub(crate) const SHEEN: &str = "KHR_materials_sheen";
pub(crate) const TRANSMISSION: &str = "KHR_materials_transmission";
pub(crate) const LIGHTS: &str = "KHR_lights_punctual";
pub(crate) const RTC: &str = "CESIUM_RTC";

const SUPPORTED: &[&str] = &[
    RTC,
    DRACO,
    MESHOPT[0],
    MESHOPT[1],
    QUANTISATION,
    INSTANCING,
    LOD,
    BASIS,
    WEBP,
    TEXTURE_TRANSFORM,
    UNLIT,
    SPECULAR,
    EMISSIVE_STRENGTH,
    SPECULAR_GLOSSINESS,
    CLEARCOAT,
    SHEEN,
    TRANSMISSION,
    LIGHTS,
];

/// Known to change only the finish, so a model is worth drawing without them even if it requires them.
const COSMETIC: &[&str] = &[
    VARIANTS,
    "KHR_materials_anisotropy",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_volume",
];

/// Refuses a required extension that is unknown, and warns of the others that are not supported.
pub(crate) fn check(root: &Value, warnings: &mut Warnings) -> Result<(), Error> {
    let unsupported = |key| -> Result<Vec<&str>, Error> {
        Ok(root
            .list(key)?
            .iter()
            .filter_map(Value::as_str)
            .filter(|name| !SUPPORTED.contains(name))
            .collect())
    };
    let (cosmetic, missing): (Vec<_>, Vec<_>) =
        unsupported("extensionsRequired")?.into_iter().partition(|name| COSMETIC.contains(name));
    if !missing.is_empty() {
        let names = missing.join(", ");
        return Err(Error::unsupported(format!(
            "it requires an extension that is not supported: {names:.400}"
        )));
    }
    for name in cosmetic.into_iter().chain(unsupported("extensionsUsed")?) {
        warnings.add(format!("the extension {name:.80} is not supported, and is ignored"));
    }
    Ok(())
}
