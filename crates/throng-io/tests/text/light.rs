//! Skies, lamps and glass in scene files.

use image::{DynamicImage, ImageFormat, Rgb, Rgb32FImage};
use serde_json::json;
use throng_io::EnvironmentFile;
use throng_scene::internal::Surroundings;
use throng_scene::{Blend, Environment, Fog, NoteKind, Sky};

use crate::{assert_mentions, open};

const CUBE: &str = "[[object]]\nname = 'cube'\nmodel = 'cube'\n";

/// Its top left pixel is the only one that is not black.
fn panorama([width, height]: [u32; 2], corner: [f32; 3], format: ImageFormat) -> Vec<u8> {
    let image = Rgb32FImage::from_fn(width, height, |x, y| Rgb(if x + y == 0 { corner } else { [0.0; 3] }));
    let image = DynamicImage::from(image);
    let image = if format == ImageFormat::Png { image.into_rgb8().into() } else { image };
    let mut file = std::io::Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

#[test]
fn the_sky_and_fog_are_as_stated() {
    let text =
        "[sky]\nocclusion = true\nphysical = true\nhaze = 2\n[fog]\ndistance = 90\nbase = 5\nhalf_height = 8";
    let scene = open(text, &[]).unwrap().scene_at(0.0);
    assert_eq!(scene.sky, Sky::physical().with_occlusion(true).with_haze(2.0));
    assert_eq!(scene.fog, Some(Fog::new(90.0).thinning(5.0, 8.0)));

    let plain = open(CUBE, &[]).unwrap().scene_at(0.0);
    assert_eq!((plain.sky.occlusion, plain.sky.physical, plain.environment), (false, false, None));
    assert_mentions(open("[fog]\ndistance = 90\nbase = 5", &[]).unwrap_err(), &["needs `half_height`"]);
    assert_mentions(open("[lamps]\nshadows = 17", &[]).unwrap_err(), &["up to 16"]);
}

#[test]
fn panoramas_keep_their_light_whatever_their_format() {
    for (format, written, linear) in [
        (ImageFormat::Hdr, [4096.0, 2048.0, 0.0], [4096.0, 2048.0, 0.0]),
        (ImageFormat::OpenExr, [70000.0, 0.125, 0.0], [70000.0, 0.125, 0.0]),
        (ImageFormat::Png, [1.0, 188.0 / 255.0, 0.0], [1.0, 0.503, 0.0]),
    ] {
        let text = "[sky]\nenvironment = 'sky'\nenvironment_intensity = 2\nenvironment_yaw = 180";
        let mut file = open(text, &[("sky", &panorama([32, 16], written, format))]).unwrap();
        assert!(file.files().iter().any(|path| path.ends_with("sky")));
        let environment = file.scene_at(0.0).environment.expect("a panorama");
        assert_eq!((environment.intensity, environment.rotation), (2.0, std::f32::consts::PI));
        let Surroundings::Panorama([32, 16], pixels) = environment.surroundings().0 else {
            panic!("{format:?}")
        };
        assert!(glam::Vec3::from(pixels[0]).abs_diff_eq(linear.into(), 1e-3), "{format:?}: {:?}", pixels[0]);
        assert_eq!(pixels[1], [0.0; 3]);
    }
}

#[test]
fn a_bad_panorama_is_named_and_the_scene_opens_without_it() {
    let cross = panorama([64, 48], [1.0; 3], ImageFormat::Hdr);
    for (bytes, hint) in [(&cross[..], "twice as wide"), (b"not a picture", "sky.hdr")] {
        let mut file =
            open(format!("[sky]\nenvironment = 'sky.hdr'\n{CUBE}"), &[("sky.hdr", bytes)]).unwrap();
        assert_mentions(file.notes(), &["sky.hdr", hint]);
        assert_eq!(file.scene_at(0.0).environment, None);
    }
    for format in [ImageFormat::Hdr, ImageFormat::OpenExr] {
        let whole = panorama([32, 16], [1.0; 3], format);
        for length in (0..whole.len() - 8).step_by(7) {
            assert!(Environment::from_bytes(&whole[..length]).is_err(), "{format:?} cut to {length} bytes");
        }
    }
}

#[test]
fn things_and_materials_can_be_made_transparent() {
    let edit =
        "[[object.material]]\nslot = 0\nalpha = 0.25\ntransmission = 0.5\nclearcoat = 1\nsheen = [1, 0, 0]";
    let text = format!("{CUBE}blend = 'transparent'\nopacity = 0.5\nhides_sky = false\n{edit}");
    let scene = open(text, &[]).unwrap().scene_at(0.0);
    let cube = scene.get("cube").unwrap();
    assert_eq!(
        (cube.style.blend, cube.style.opacity(), cube.style.hides_sky),
        (Blend::Transparent, 0.5, false)
    );
    let material = &cube.style.materials()[0].1;
    assert_eq!((material.transparent, material.colour[3], material.transmission), (true, 0.25, 0.5));
    assert_eq!((material.clearcoat, material.sheen), (1.0, [1.0, 0.0, 0.0]));
}

#[test]
fn each_copy_carries_its_models_lamps_when_asked() {
    let lit = |light: usize| json!({ "KHR_lights_punctual": { "light": light } });
    let lights = json!([{ "type": "point", "intensity": 10 }, { "type": "directional" }]);
    let post = json!({
        "asset": { "version": "2.0" },
        "extensions": { "KHR_lights_punctual": { "lights": lights } },
        "scenes": [{ "nodes": [0, 1, 2] }],
        "nodes": [{ "mesh": 0 }, { "translation": [0, 3, 0], "extensions": lit(0) }, { "extensions": lit(1) }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "uri": "post.bin", "byteLength": 36 }],
    })
    .to_string();
    let corners = [[0.0f32; 3], [1.0, 0.0, 0.0], [0.0, 3.0, 0.0]];
    let files: [(_, &[u8]); 3] = [
        ("post.gltf", post.as_bytes()),
        ("post.bin", bytemuck::cast_slice(&corners)),
        ("rows.csv", b"x,y,z,scale\n10,0,0,1\n20,0,0,2\n"),
    ];
    let rig = |more: &str| {
        let text = format!("[[batch]]\nmodel = 'post.gltf'\nplacements = 'rows.csv'\n{more}");
        open(text, &files).unwrap().scene_at(0.0).rig
    };
    assert_eq!(rig(""), None);
    let rig = rig("lights = { intensity = 0.5, range = 12 }\n[lamps]\nshadows = 2").unwrap();
    let [first, second, _directional] = rig.lights() else { panic!("{rig:?}") };
    assert_eq!(
        [first.position, second.position].map(Into::<[f64; 3]>::into),
        [[10.0, 3.0, 0.0], [20.0, 6.0, 0.0]]
    );
    assert_eq!((second.intensity, second.range, rig.shadows(), rig.sun().is_some()), (5.0, 12.0, 2, true));

    let dark = open(format!("{CUBE}lights = true"), &[]).unwrap();
    assert_eq!(dark.notes().iter().map(|note| note.kind).collect::<Vec<_>>(), [NoteKind::Lights]);
}
