//! Materials and images.

use bytes::Bytes;
use glam::{Affine2, Vec2};
use serde_json::{Value, json};
use throng_model::{Map, Material};

use super::Writer;
use crate::gltf::extensions::{
    BASIS, CLEARCOAT, EMISSIVE_STRENGTH, SHEEN, SPECULAR, TEXTURE_TRANSFORM, TRANSMISSION, UNLIT, WEBP,
};
use crate::gltf::json::{Properties, as_whole, child_mut, items_mut, push, remove};
use crate::gltf::level_table::OURS;
use crate::gltf::read::material::{NEAREST, SHRINKING, WRAPS};
use crate::{Error, images};

const PNG: &str = "image/png";

impl Writer<'_> {
    /// Embeds the original's images as they are. One that could not be read keeps its `uri`.
    pub(super) fn carry_images(&mut self) -> Result<(), Error> {
        for (index, file) in self.original.document.images.iter().enumerate() {
            let Ok(file) = file else { continue };
            let (mut bytes, mut media_type) = (file.clone(), images::media_type(file));
            // glTF cannot hold BMP or TGA.
            if let Some(Ok(texture)) = media_type.is_none().then(|| images::decode(file, &self.data.budget)) {
                (bytes, media_type) = (Bytes::from(images::encode_png(&texture)?), Some(PNG));
            }
            let image = &mut self.json["images"][index];
            remove(image, "uri");
            image["bufferView"] = self.data.add_view(bytes).into();
            image["mimeType"] = media_type.or(image["mimeType"].as_str()).unwrap_or(PNG).into();
        }
        for index in 0..self.json.list("textures")?.len() {
            // A texture's plain source may be only PNG or JPEG.
            let Some(image) = as_whole(&self.json["textures"][index]["source"]) else { continue };
            let extension = match self.json["images"][image]["mimeType"].as_str() {
                Some("image/webp") => WEBP,
                Some("image/ktx2") => BASIS,
                _ => continue,
            };
            let texture = &mut self.json["textures"][index];
            remove(texture, "source");
            child_mut(texture, "extensions")[extension] = json!({ "source": image });
        }
        Ok(())
    }

    /// Brings the factors of the original's materials into range.
    pub(super) fn carry_materials(&mut self) -> Result<(), Error> {
        let clamp = |value: &mut Value| {
            if let Some(number) = value.as_f64().filter(|number| !(0.0..=1.0).contains(number)) {
                *value = number.clamp(0.0, 1.0).into();
            }
        };
        for material in items_mut(&mut self.json, "materials") {
            if let Some(pbr) = material.get_mut("pbrMetallicRoughness") {
                items_mut(pbr, "baseColorFactor").iter_mut().for_each(clamp);
                for key in ["metallicFactor", "roughnessFactor"] {
                    pbr.get_mut(key).map(clamp);
                }
            }
            let emissive = material.vector::<3>("emissiveFactor")?.unwrap_or_default();
            if !emissive.iter().all(|channel| (0.0..=1.0).contains(channel)) {
                let strength =
                    material["extensions"][EMISSIVE_STRENGTH].number("emissiveStrength")?.unwrap_or(1.0);
                set_emissive(material, emissive.map(|channel| channel * strength));
            }
        }
        Ok(())
    }

    pub(super) fn add_material(&mut self, material: &Material) -> Result<usize, Error> {
        let mut json = json!({
            "name": material.name,
            "pbrMetallicRoughness": {
                "baseColorFactor": material.colour.map(share),
                "metallicFactor": share(material.metallic),
                "roughnessFactor": share(material.roughness),
            },
            "doubleSided": material.double_sided,
            "extras": { OURS: { "translucency": share(material.translucency) } },
        });
        set_emissive(&mut json, material.emissive);
        if material.transparent {
            (json["alphaMode"], json["extras"][OURS]["transparent"]) = ("BLEND".into(), true.into());
            material
                .cutoff
                .into_iter()
                .for_each(|cutoff| json["extras"][OURS]["cutoff"] = share(cutoff).into());
        } else if let Some(cutoff) = material.cutoff {
            (json["alphaMode"], json["alphaCutoff"]) = ("MASK".into(), share(cutoff).into());
        }
        if material.unlit {
            json["extensions"][UNLIT] = json!({});
        }
        if material.keep_normals {
            json["extras"][OURS]["keepNormals"] = true.into();
        }
        if !material.vertex_colours {
            json["extras"][OURS]["vertexColours"] = false.into();
        }
        if material.specular != 1.0 {
            json["extensions"][SPECULAR]["specularFactor"] = share(material.specular).into();
        }
        if material.transmission > 0.0 {
            json["extensions"][TRANSMISSION]["transmissionFactor"] = share(material.transmission).into();
        }
        if material.clearcoat > 0.0 {
            json["extensions"][CLEARCOAT] = json!({
                "clearcoatFactor": share(material.clearcoat),
                "clearcoatRoughnessFactor": share(material.clearcoat_roughness),
            });
        }
        if material.sheen != [0.0; 3] {
            json["extensions"][SHEEN] = json!({
                "sheenColorFactor": material.sheen.map(share),
                "sheenRoughnessFactor": share(material.sheen_roughness),
            });
        }
        if material.tint.as_flattened().iter().all(|channel| channel.is_finite()) {
            json["extras"][OURS]["tint"] = json!(material.tint.as_flattened());
        }
        let maps: [(&[&str], _); 7] = [
            (&["pbrMetallicRoughness", "baseColorTexture"], &material.colour_map),
            (&["pbrMetallicRoughness", "metallicRoughnessTexture"], &material.metallic_roughness_map),
            (&["normalTexture"], &material.normal_map),
            (&["occlusionTexture"], &material.occlusion_map),
            (&["emissiveTexture"], &material.emissive_map),
            (&["extras", OURS, "lightmap"], &material.lightmap),
            (&["extensions", TRANSMISSION, "transmissionTexture"], &material.transmission_map),
        ];
        for (path, map) in maps {
            if let Some(map) = map {
                *path.iter().fold(&mut json, |json, key| &mut json[*key]) = self.add_map(map)?;
            }
        }
        if material.normal_map.is_some() && material.normal_scale.is_finite() {
            json["normalTexture"]["scale"] = material.normal_scale.into();
        }
        if material.occlusion_map.is_some() {
            json["occlusionTexture"]["strength"] = share(material.occlusion_strength).into();
        }
        Ok(push(&mut self.json, "materials", json))
    }

    fn add_map(&mut self, map: &Map) -> Result<Value, Error> {
        let revision = map.texture.revision();
        if !self.images.contains_key(&revision) {
            let view = self.data.add_view(images::encode_png(&map.texture)?.into());
            self.images.insert(
                revision,
                push(&mut self.json, "images", json!({ "bufferView": view, "mimeType": PNG })),
            );
        }
        let [across, down] =
            map.wrap.map(|wrap| WRAPS.iter().find(|(known, _)| *known == wrap).unwrap_or(&WRAPS[0]).1);
        let mut sampler = json!({ "wrapS": across, "wrapT": down });
        if map.nearest {
            sampler["magFilter"] = NEAREST.into();
        }
        if let Some((code, _)) = SHRINKING[1..].iter().find(|it| it.1 == (map.shrink_nearest, map.mipmaps)) {
            sampler["minFilter"] = (*code).into();
        }
        let texture =
            json!({ "source": self.images[&revision], "sampler": push(&mut self.json, "samplers", sampler) });
        let mut reference =
            json!({ "index": push(&mut self.json, "textures", texture), "texCoord": map.uv_set.min(1) });
        if map.transform != Affine2::IDENTITY && map.transform.is_finite() {
            let Affine2 { matrix2: axes, translation } = map.transform;
            let u_direction = axes.x_axis.normalize_or(-axes.y_axis.perp().normalize_or(-Vec2::X));
            reference["extensions"][TEXTURE_TRANSFORM] = json!({
                "offset": translation.to_array(),
                "rotation": -u_direction.to_angle(),
                "scale": [axes.x_axis.dot(u_direction), axes.y_axis.dot(u_direction.perp())],
            });
        }
        Ok(reference)
    }
}

fn share(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) }
}

/// glTF's factor stops at 1, and an extension holds the rest.
fn set_emissive(material: &mut Value, emissive: [f32; 3]) {
    let strength = emissive.into_iter().fold(1.0, f32::max).min(f32::MAX);
    material["emissiveFactor"] = json!(emissive.map(|channel| share(channel / strength)));
    if strength > 1.0 || material.extension(EMISSIVE_STRENGTH).is_some() {
        child_mut(material, "extensions")[EMISSIVE_STRENGTH] = json!({ "emissiveStrength": strength });
    }
}
