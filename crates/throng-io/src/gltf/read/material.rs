//! Materials, with their images decoded in parallel.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use glam::{Affine2, Vec2};
use rayon::prelude::*;
use serde_json::Value;
use throng_model::{Map, Material, Mipmaps, Texture, Wrap};

use super::blending::{self, Blending};
use crate::gltf::Document;
use crate::gltf::extensions::{
    BASIS, CLEARCOAT, EMISSIVE_STRENGTH, LOD, SHEEN, SPECULAR, SPECULAR_GLOSSINESS, TEXTURE_TRANSFORM,
    TRANSMISSION, UNLIT, WEBP,
};
use crate::gltf::json::{Properties, as_whole, label};
use crate::gltf::level_table::OURS;
use crate::limits::Budget;
use crate::warnings::Warnings;
use crate::{Error, ErrorKind, images};

pub(in crate::gltf) const NEAREST: usize = 9728;
/// Each `minFilter`: whether it takes the nearest texel, and how it reads mips.
pub(in crate::gltf) const SHRINKING: [(usize, (bool, Mipmaps)); 6] = [
    (9987, (false, Mipmaps::Linear)),
    (9986, (true, Mipmaps::Linear)),
    (9985, (false, Mipmaps::Nearest)),
    (9984, (true, Mipmaps::Nearest)),
    (9729, (false, Mipmaps::Off)),
    (NEAREST, (true, Mipmaps::Off)),
];
pub(in crate::gltf) const WRAPS: [(Wrap, usize); 3] =
    [(Wrap::Repeat, 10497), (Wrap::Clamp, 33071), (Wrap::Mirror, 33648)];

const DEFAULT_CUTOFF: f32 = 0.5;

/// Double-sided cut-outs with holes are nearly always leaves, which let light through.
const LEAF_TRANSLUCENCY: f32 = 0.3;

/// The textures that could be had, by index.
type Textures = HashMap<usize, Texture>;

/// Every material in the file. One that no mesh uses keeps its colours, but its images are not decoded.
pub(super) fn read_all(
    document: &Document,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Vec<Material>, Error> {
    let root = &document.json;
    let (mut used, mut with_vertex_alpha) = (BTreeSet::new(), BTreeSet::new());
    for mesh in root.list("meshes")? {
        for primitive in mesh.list("primitives")? {
            let (material, colours) =
                (as_whole(&primitive["material"]), as_whole(&primitive["attributes"]["COLOR_0"]));
            used.extend(material);
            with_vertex_alpha.extend(
                material.filter(|_| colours.is_some_and(|it| root["accessors"][it]["type"] == "VEC4")),
            );
        }
    }
    let references = used.iter().flat_map(|&material| map_references(&root["materials"][material]));
    let textures =
        decode(document, references.filter_map(|map| as_whole(&map["index"])).collect(), budget, warnings)?;
    let read_one = |(index, json): (usize, &Value)| {
        let name = label("material", index, json);
        let mut warn = |warning: &str| warnings.add(format!("{name} {warning}"));
        read(root, json, &textures, with_vertex_alpha.contains(&index), &mut warn)
            .map_err(|error| error.within(&name))
    };
    root.list("materials")?.iter().enumerate().map(read_one).collect()
}

/// Colour, metallic-roughness, normal, occlusion, emissive, lightmap and transmission.
fn map_references(material: &Value) -> [&Value; 7] {
    let pbr = &material["pbrMetallicRoughness"];
    let (colour, metallic_roughness) = match material.extension(SPECULAR_GLOSSINESS) {
        Some(older) => (&older["diffuseTexture"], &Value::Null),
        None => (&pbr["baseColorTexture"], &pbr["metallicRoughnessTexture"]),
    };
    let [normal, occlusion, emissive] =
        ["normalTexture", "occlusionTexture", "emissiveTexture"].map(|key| &material[key]);
    let transmission = &material["extensions"][TRANSMISSION]["transmissionTexture"];
    [
        colour,
        metallic_roughness,
        normal,
        occlusion,
        emissive,
        &material["extras"][OURS]["lightmap"],
        transmission,
    ]
}

fn decode(
    document: &Document,
    wanted: BTreeSet<usize>,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Textures, Error> {
    let root = &document.json;
    let mut choices = Vec::new();
    for texture in wanted {
        let json = root.item("textures", texture)?;
        let mut images = Vec::new();
        for holder in [json.extension(WEBP), json.extension(BASIS), Some(json)].into_iter().flatten() {
            if let Some(image) = holder.whole("source")? {
                root.item("images", image).map_err(|error| error.within(label("texture", texture, json)))?;
                images.push(image);
            }
        }
        choices.push((texture, images));
    }
    let sized = |&image: &usize| Some((image, images::size(document.images[image].as_ref().ok()?, budget)?));
    let sizes: BTreeMap<usize, [u32; 2]> =
        choices.iter().filter_map(|(_, images)| images.iter().find_map(sized)).collect();
    for (&image, &size) in &sizes {
        images::check_side(size, budget)
            .map_err(|error| error.within(label("image", image, &root["images"][image])))?;
    }
    images::foresee(sizes.into_values(), budget)?;
    let decoded: Vec<OnceLock<Result<Texture, Error>>> =
        document.images.iter().map(|_| OnceLock::new()).collect();
    let decode_image = |image: usize| {
        decoded[image].get_or_init(|| images::decode(&document.images[image].clone()?, budget))
    };
    let first_sound =
        |(_, images): &(usize, Vec<usize>)| images.iter().find_map(|&image| decode_image(image).clone().ok());
    let found: Vec<Option<Texture>> = choices.par_iter().with_max_len(1).map(first_sound).collect();

    let mut textures = Textures::new();
    for ((texture, images), found) in choices.into_iter().zip(found) {
        if let Some(found) = found {
            textures.insert(texture, found);
            continue;
        }
        let failure = images.first().and_then(|&image| Some((image, decode_image(image).clone().err()?)));
        let Some((image, error)) = failure else {
            warnings.add(format!("texture {texture} has no image in a supported format; drawn without it"));
            continue;
        };
        let error = error.within(label("image", image, &root["images"][image]));
        if error.kind() == ErrorKind::TooLarge {
            return Err(error);
        }
        warnings.add(format!("a texture is missing, and the model is drawn without it: {error}"));
    }
    Ok(textures)
}

fn share(object: &Value, key: &str, default: f32) -> Result<f32, Error> {
    Ok(object.number(key)?.unwrap_or(default).clamp(0.0, 1.0))
}

fn read(
    root: &Value,
    json: &Value,
    textures: &Textures,
    has_vertex_alpha: bool,
    warn: &mut dyn FnMut(&str),
) -> Result<Material, Error> {
    let mut material = Material::default().with_name(json.name());
    if let Some(older) = json.extension(SPECULAR_GLOSSINESS) {
        material.colour = older.vector("diffuseFactor")?.unwrap_or([1.0; 4]);
        // With a map, the factor is usually 1 and says nothing.
        if older["specularGlossinessTexture"].is_null() {
            material.roughness = 1.0 - share(older, "glossinessFactor", 1.0)?;
        }
        warn("is specular-glossiness, and is drawn as a non-metal");
    } else {
        let pbr = &json["pbrMetallicRoughness"];
        material.colour = pbr.vector("baseColorFactor")?.unwrap_or([1.0; 4]);
        material.metallic = share(pbr, "metallicFactor", 1.0)?;
        material.roughness = share(pbr, "roughnessFactor", 1.0)?;
    }
    let strength = json["extensions"][EMISSIVE_STRENGTH].number("emissiveStrength")?.unwrap_or(1.0);
    material.emissive =
        json.vector::<3>("emissiveFactor")?.unwrap_or_default().map(|c| (c * strength).clamp(0.0, f32::MAX));
    material.specular = share(&json["extensions"][SPECULAR], "specularFactor", 1.0)?;
    material.normal_scale = json["normalTexture"].number("scale")?.unwrap_or(1.0);
    material.occlusion_strength = share(&json["occlusionTexture"], "strength", 1.0)?;
    material.double_sided = json["doubleSided"] == true;
    material.unlit = json.extension(UNLIT).is_some();

    let maps = [
        &mut material.colour_map,
        &mut material.metallic_roughness_map,
        &mut material.normal_map,
        &mut material.occlusion_map,
        &mut material.emissive_map,
        &mut material.lightmap,
        &mut material.transmission_map,
    ];
    for (map, reference) in maps.into_iter().zip(map_references(json)) {
        *map = read_map(root, reference, textures, warn)?;
    }
    if material.emissive_map.is_none() && json["emissiveTexture"].is_object() {
        // The factor alone would light up the whole surface.
        material.emissive = [0.0; 3];
    }
    read_coats(&json["extensions"], &mut material, warn)?;
    read_alpha(json, &mut material, has_vertex_alpha, warn)?;
    if json.extension(LOD).is_some() {
        warn("has simpler versions (MSFT_lod); the best is used at every distance");
    }

    let ours = &json["extras"][OURS];
    // glTF has an unlit material show its base colour alone. One that was made in memory may glow as well.
    if material.unlit && ours["translucency"].is_null() {
        (material.emissive, material.emissive_map) = ([0.0; 3], None);
    }
    (material.keep_normals, material.vertex_colours) =
        (ours["keepNormals"] == true, ours["vertexColours"] != false);
    material.translucency = match ours.number("translucency")? {
        Some(translucency) => translucency.clamp(0.0, 1.0),
        // Leaves are given some transmission for the light that comes through them. Glass is smooth, and has a lot.
        None if material.double_sided && has_holes(&material) && !is_glassy(&material) => {
            std::mem::take(&mut material.transmission).max(LEAF_TRANSLUCENCY)
        }
        None => 0.0,
    };
    if let Some([r0, g0, b0, r1, g1, b1]) = ours.vector("tint")? {
        material.tint = [[r0, g0, b0], [r1, g1, b1]];
    }
    Ok(material)
}

fn read_coats(extensions: &Value, material: &mut Material, warn: &mut dyn FnMut(&str)) -> Result<(), Error> {
    let [coat, sheen] = [CLEARCOAT, SHEEN].map(|name| &extensions[name]);
    material.clearcoat = share(coat, "clearcoatFactor", 0.0)?;
    material.clearcoat_roughness = share(coat, "clearcoatRoughnessFactor", 0.0)?;
    if sheen.is_object() {
        material.sheen =
            sheen.vector::<3>("sheenColorFactor")?.unwrap_or_default().map(|it| it.clamp(0.0, 1.0));
        material.sheen_roughness = share(sheen, "sheenRoughnessFactor", 0.0)?;
    }
    let has_maps =
        |json: &Value| json.as_object().is_some_and(|it| it.keys().any(|key| key.ends_with("Texture")));
    if has_maps(coat) || has_maps(sheen) {
        warn("has textures for its clearcoat or sheen, which are ignored: its factors hold everywhere");
    }
    Ok(())
}

fn read_alpha(
    json: &Value,
    material: &mut Material,
    has_vertex_alpha: bool,
    warn: &mut dyn FnMut(&str),
) -> Result<(), Error> {
    let ours = &json["extras"][OURS];
    material.transmission = share(&json["extensions"][TRANSMISSION], "transmissionFactor", 0.0)?;
    match json["alphaMode"].as_str().unwrap_or("OPAQUE") {
        "OPAQUE" => {}
        "MASK" => material.cutoff = Some(json.number("alphaCutoff")?.unwrap_or(DEFAULT_CUTOFF).max(0.0)),
        "BLEND" if ours["transparent"] == true => {
            (material.transparent, material.cutoff) = (true, ours.number("cutoff")?)
        }
        "BLEND" => match blending::judge(material, has_vertex_alpha) {
            Blending::Solid => {}
            Blending::CutOut => material.cutoff = Some(DEFAULT_CUTOFF),
            Blending::Transparent => material.transparent = true,
        },
        _ => warn("has an unknown `alphaMode`, and is drawn opaque"),
    }
    Ok(())
}

fn is_glassy(material: &Material) -> bool {
    material.transmission > 0.75 || (material.transmission > 0.0 && material.roughness < 0.25)
}

fn has_holes(material: &Material) -> bool {
    let (Some(cutoff), Some(map)) = (material.cutoff, &material.colour_map) else { return false };
    let is_hole = |texel: &[u8; 4]| f32::from(texel[3]) * material.colour[3] < cutoff * 255.0;
    map.texture.pixels().as_chunks().0.iter().any(is_hole)
}

fn read_map(
    root: &Value,
    json: &Value,
    textures: &Textures,
    warn: &mut dyn FnMut(&str),
) -> Result<Option<Map>, Error> {
    let Some((index, texture)) = json.whole("index")?.and_then(|index| textures.get_key_value(&index)) else {
        return Ok(None);
    };
    let mut map = Map::from(texture.clone());
    let transform = &json["extensions"][TEXTURE_TRANSFORM];
    // V points down, so glTF's anticlockwise angle is glam's clockwise one.
    map.transform = Affine2::from_scale_angle_translation(
        transform.vector("scale")?.map_or(Vec2::ONE, Vec2::from),
        -transform.number("rotation")?.unwrap_or(0.0),
        transform.vector("offset")?.unwrap_or_default().into(),
    );
    match transform.whole("texCoord")?.or(json.whole("texCoord")?).unwrap_or(0) {
        set @ (0 | 1) => map.uv_set = set as u8,
        set => warn(&format!("reads UV set {set}, but only two are kept; set 0 is used")),
    }
    if let Some(sampler) = root["textures"][*index].whole("sampler")? {
        let sampler = root.item("samplers", sampler)?;
        let wrap = |key| {
            WRAPS
                .iter()
                .find(|(_, code)| as_whole(&sampler[key]) == Some(*code))
                .map_or(Wrap::Repeat, |(wrap, _)| *wrap)
        };
        map.wrap = ["wrapS", "wrapT"].map(wrap);
        map.nearest = as_whole(&sampler["magFilter"]) == Some(NEAREST);
        let shrinking = SHRINKING.iter().find(|(code, _)| as_whole(&sampler["minFilter"]) == Some(*code));
        (map.shrink_nearest, map.mipmaps) = shrinking.unwrap_or(&SHRINKING[0]).1;
    }
    Ok(Some(map))
}
