use glam::Vec2;
use image::ImageFormat;
use serde_json::{Value, json};
use throng_model::{Material, Model, Wrap};

use crate::build::*;
use crate::common::save_and_load;

const GREEN: [u8; 4] = [0, 200, 0, 255];
const HOLE: [u8; 4] = [0; 4];

fn textured(texels: &[[u8; 4]]) -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.set_texture(json!({ "uri": data_uri(&png(texels)) }));
    gltf
}

fn material_of(json: Value) -> (Material, Model) {
    let mut gltf = textured(&[GREEN]);
    gltf.json["materials"][0] = json;
    let model = gltf.model();
    (model.materials()[0].clone(), model)
}

#[test]
fn factors_and_maps_arrive_and_share_one_texture() {
    let (material, _) = material_of(json!({
        "name": "brass",
        "pbrMetallicRoughness": { "baseColorFactor": [0.5, 0.25, 0, 1], "roughnessFactor": 0.25, "metallicRoughnessTexture": { "index": 0 } },
        "normalTexture": { "index": 0, "scale": 2 },
        "occlusionTexture": { "index": 0, "texCoord": 1, "strength": 0.5 },
        "emissiveFactor": [1, 0.5, 0],
        "extensions": {
            "KHR_materials_specular": { "specularFactor": 0.25 },
            "KHR_materials_emissive_strength": { "emissiveStrength": 4 },
        },
    }));
    assert_eq!((material.name.as_str(), material.colour), ("brass", [0.5, 0.25, 0.0, 1.0]));
    assert_eq!([material.metallic, material.roughness, material.specular], [1.0, 0.25, 0.25]);
    assert_eq!([material.normal_scale, material.occlusion_strength], [2.0, 0.5]);
    assert_eq!((material.emissive, material.unlit, material.cutoff), ([4.0, 2.0, 0.0], false, None));
    let (normal, occlusion) = (material.normal_map.unwrap(), material.occlusion_map.unwrap());
    assert_eq!((normal.uv_set, occlusion.uv_set), (0, 1));
    assert_eq!(normal.texture.revision(), material.metallic_roughness_map.unwrap().texture.revision());
}

#[test]
fn a_mask_keeps_its_cutoff() {
    assert_eq!(material_of(json!({ "alphaMode": "MASK", "alphaCutoff": 0.25 })).0.cutoff, Some(0.25));
}

#[test]
fn specular_glossiness_keeps_its_colour() {
    let older =
        json!({ "diffuseFactor": [1, 0, 0, 1], "diffuseTexture": { "index": 0 }, "glossinessFactor": 0.25 });
    let (material, _) =
        material_of(json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": older } }));
    assert_eq!((material.colour, material.metallic, material.roughness), ([1.0, 0.0, 0.0, 1.0], 0.0, 0.75));
    assert!(material.colour_map.is_some());
}

#[test]
fn only_double_sided_cut_outs_with_holes_are_translucent() {
    for (mode, double_sided, texel, expected) in [
        ("MASK", true, HOLE, 0.3),
        ("MASK", false, HOLE, 0.0),
        ("MASK", true, GREEN, 0.0),
        ("OPAQUE", true, HOLE, 0.0),
    ] {
        let mut gltf = textured(&[GREEN, texel]);
        (gltf.json["materials"][0]["alphaMode"], gltf.json["materials"][0]["doubleSided"]) =
            (mode.into(), double_sided.into());
        assert_eq!(gltf.model().materials()[0].translucency, expected, "{mode} {double_sided} {texel:?}");
    }
}

#[test]
fn samplers_and_transforms_arrive() {
    let mut gltf = textured(&[GREEN]);
    gltf.json["textures"][0]["sampler"] =
        gltf.push("samplers", json!({ "wrapS": 33071, "wrapT": 33648, "magFilter": 9728 })).into();
    let transform = json!({ "offset": [10, 20], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 3], "texCoord": 1 });
    gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"]["KHR_texture_transform"] =
        transform;
    let map = gltf.model().materials()[0].colour_map.clone().unwrap();
    assert_eq!((map.wrap, map.nearest, map.uv_set), ([Wrap::Clamp, Wrap::Mirror], true, 1));
    assert!(map.transform.transform_point2(Vec2::ONE).abs_diff_eq(Vec2::new(13.0, 18.0), 1e-5));
}

#[test]
fn images_are_known_by_their_content_and_save_as_valid_gltf() {
    for format in [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Bmp, ImageFormat::Tga] {
        let mut gltf = Gltf::triangle();
        let view = gltf.add_view(&image_file(&[GREEN], format));
        gltf.set_texture(json!({ "bufferView": view, "mimeType": "image/jpeg" }));
        let model = save_and_load(&gltf.model(), &format!("image {format:?}"));
        assert_eq!(model.materials()[0].colour_map.as_ref().unwrap().texture.pixels(), GREEN, "{format:?}");
    }
}

#[test]
fn a_damaged_image_falls_back_or_is_left_out() {
    let mut gltf = textured(&[GREEN]);
    let damaged = gltf.push("images", json!({ "uri": data_uri(&png(&[HOLE])[..40]) }));
    gltf.json["textures"][0]["extensions"]["EXT_texture_webp"] = json!({ "source": damaged });
    assert_eq!(gltf.model().materials()[0].colour_map.as_ref().unwrap().texture.pixels(), GREEN);
    gltf.json["textures"][0]["source"].take();
    assert_eq!(gltf.model().materials()[0].colour_map, None);
    assert_warns(&gltf.model(), "image 1");
}

#[test]
fn an_unlit_material_does_not_glow_and_filters_and_switches_are_saved() {
    let mut gltf = Gltf::triangle();
    gltf.set_texture(json!({ "uri": data_uri(&png(&[[9; 4]])) }));
    (gltf.json["samplers"], gltf.json["textures"][0]["sampler"]) = (json!([{ "minFilter": 9728 }]), 0.into());
    gltf.json["materials"][0]["emissiveFactor"] = json!([0.5, 0, 0]);
    gltf.json["materials"][0]["extensions"]["KHR_materials_unlit"] = json!({});
    let mut model = gltf.model();
    let material = model.material_mut(0).unwrap();
    let map = material.colour_map.as_ref().unwrap();
    assert!(material.unlit);
    assert_eq!(
        (material.emissive, map.shrink_nearest, map.mipmaps),
        ([0.0; 3], true, throng_model::Mipmaps::Off)
    );
    (material.keep_normals, material.vertex_colours, material.emissive) = (true, false, [0.25; 3]);
    assert_eq!(crate::common::save_and_load(&model, "switches").materials(), model.materials());
}
