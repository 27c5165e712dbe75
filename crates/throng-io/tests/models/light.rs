//! What a glTF file says of light: lamps, coats, and what can be seen through.

use glam::{DVec3, Vec3};
use image::{ImageFormat, Rgba, RgbaImage};
use serde_json::{Value, json};
use throng_model::Material;

use crate::build::*;
use crate::common::save_and_load;

/// Its alpha is a function of the distance from its middle, which is 1 at its sides.
fn with_alpha(alpha: impl Fn(f32) -> f32) -> Gltf {
    let image = RgbaImage::from_fn(256, 256, |x, y| {
        let distance = (x as f32 - 127.5).hypot(y as f32 - 127.5) / 128.0;
        Rgba([40, 160, 40, (255.0 * alpha(distance).clamp(0.0, 1.0)) as u8])
    });
    let mut file = std::io::Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    let mut gltf = Gltf::triangle();
    gltf.set_texture(json!({ "uri": data_uri(file.get_ref()) }));
    gltf.json["materials"][0]["alphaMode"] = "BLEND".into();
    gltf
}

fn leaf() -> Gltf {
    with_alpha(|distance| (0.7 - distance) * 40.0)
}

fn material(gltf: &Gltf) -> Material {
    gltf.model().materials()[0].clone()
}

fn drawn_as(gltf: &Gltf) -> (bool, Option<f32>) {
    let material = material(gltf);
    (material.transparent, material.cutoff)
}

#[test]
fn blend_is_transparent_only_where_something_shows_through() {
    let (solid, cut_out, transparent) = ((false, None), (false, Some(0.5)), (true, None));
    assert_eq!(drawn_as(&with_alpha(|_| 1.0)), solid);
    assert_eq!(drawn_as(&leaf()), cut_out);
    assert_eq!(drawn_as(&with_alpha(|distance| 1.0 - distance)), transparent, "smoke");
    assert_eq!(
        drawn_as(&with_alpha(|distance| if distance < 0.4 { 0.3 } else { 1.0 })),
        transparent,
        "a pane"
    );

    let mut ghost = leaf();
    ghost.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 1, 1, 0.2]);
    assert_eq!(drawn_as(&ghost), transparent);
    let mut fading = with_alpha(|_| 1.0);
    fading.set_attribute("COLOR_0", &[[1.0f32, 1.0, 1.0, 0.5]; 3], F32);
    assert_eq!(drawn_as(&fading), transparent);
    assert_eq!(leaf().model().warnings(), [""; 0]);
}

#[test]
fn transmission_is_translucency_in_leaves_and_glass_elsewhere() {
    let of = |mut gltf: Gltf, factor: f32| {
        let json = &mut gltf.json["materials"][0];
        json["doubleSided"] = true.into();
        json["extensions"]["KHR_materials_transmission"] = json!({ "transmissionFactor": factor });
        let material = material(&gltf);
        [material.transmission, material.translucency]
    };
    assert_eq!(of(leaf(), 0.5), [0.0, 0.5]);
    assert_eq!(of(leaf(), 1.0), [1.0, 0.0], "a broken window");
    assert_eq!(of(with_alpha(|_| 1.0), 0.5), [0.5, 0.0]);
}

#[test]
fn coats_and_transparency_arrive_and_are_saved() {
    let mut gltf = with_alpha(|_| 0.5);
    gltf.json["materials"][0]["extensions"] = json!({
        "KHR_materials_clearcoat": { "clearcoatFactor": 0.75, "clearcoatRoughnessFactor": 0.25 },
        "KHR_materials_sheen": { "sheenColorFactor": [1, 0.5, 0], "sheenRoughnessFactor": 0.5 },
        "KHR_materials_transmission": { "transmissionFactor": 0.5, "transmissionTexture": { "index": 0 } },
    });
    let read = material(&gltf);
    assert_eq!([read.clearcoat, read.clearcoat_roughness, read.sheen_roughness], [0.75, 0.25, 0.5]);
    assert_eq!(
        (read.sheen, read.transmission, read.transmission_map.is_some()),
        ([1.0, 0.5, 0.0], 0.5, true)
    );
    assert_eq!(save_and_load(&gltf.model(), "coats").materials(), [read]);

    gltf.json["materials"][0]["extensions"]["KHR_materials_clearcoat"]["clearcoatTexture"] =
        json!({ "index": 0 });
    assert_warns(&gltf.model(), "clearcoat");

    // What would be taken for leaves stays as it was stated.
    let mut model = leaf().model();
    model.material_mut(0).unwrap().transparent = true;
    assert_eq!(save_and_load(&model, "blended leaves").materials(), model.materials());
}

fn with_light(light: Value) -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([light]);
    let half = std::f64::consts::FRAC_1_SQRT_2;
    let bulb = json!({
        "name": "bulb",
        "translation": [0, 3, 0],
        "rotation": [-half, 0, 0, half],
        "extensions": { "KHR_lights_punctual": { "light": 0 } },
    });
    let bulb = gltf.push("nodes", bulb);
    gltf.json["nodes"][0] =
        json!({ "mesh": 0, "translation": [5, 0, 0], "scale": [2, 2, 2], "children": [bulb] });
    gltf
}

#[test]
fn a_light_is_where_its_node_puts_it() {
    let spot = json!({ "innerConeAngle": 0.25, "outerConeAngle": 0.5 });
    let json = json!({ "type": "spot", "color": [1, 0.5, 0], "intensity": 20, "range": 9, "spot": spot });
    let [light] = with_light(json).read().unwrap().lights[..] else { panic!("not one light") };
    assert_eq!(light.position, DVec3::new(5.0, 6.0, 0.0));
    assert!(light.direction.abs_diff_eq(Vec3::NEG_Y, 1e-5), "{}", light.direction);
    assert_eq!((light.colour, light.intensity, light.range), ([1.0, 0.5, 0.0], 20.0, 9.0));
    assert_eq!((light.inner_angle, light.angle), (Some(0.25), 0.5));
}

#[test]
fn a_light_that_cannot_be_read_leaves_the_model_whole() {
    for light in [json!({ "type": "area" }), json!({ "type": "point", "intensity": "bright" }), json!(7)] {
        let loaded = with_light(light).read().unwrap();
        assert_eq!((loaded.lights.len(), loaded.model.triangles()), (0, 1));
        assert_warns(&loaded.model, "bulb");
    }
}
