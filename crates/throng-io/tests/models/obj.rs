use std::fs;

use glam::{Vec2, Vec3};
use throng_io::{Error, ModelFile};
use throng_model::{Model, Wrap};

use crate::build::*;
use crate::common::{contains, loader, save_and_load};

const POINTS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

fn read(text: &str) -> Result<Model, Error> {
    Ok(loader().read(text.as_bytes())?.model)
}

#[test]
fn every_way_to_write_a_face_gives_the_same_triangle() {
    for face in
        ["f 1 2 3", "f -3 -2 -1 # last", "f 1/1 2/1 3/1", "f 1//1 2//1 3//1", "f\t1/1/1 2/1/1 \\\n 3/1/1"]
    {
        for ending in ["\n", "\r\n", "\r"] {
            let text = format!("\u{feff}# made by hand\n\n{POINTS}vt 0.25 0.25\nvn 0 0 2\n{face}")
                .replace('\n', ending);
            let model = read(&text).unwrap();
            assert_eq!(triangles_of(&model), [TRIANGLE], "{text:?}");
            let vertices = model.parts()[0].mesh.vertices();
            assert_eq!(vertices.normals, [[0.0, 0.0, 1.0]; 3]);
            assert!(vertices.uv0.iter().all(|uv| *uv == [0.25, 0.75]));
        }
    }
}

#[test]
fn a_concave_face_is_covered_exactly_from_either_side() {
    let points = "v 2 0 0\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\n";
    for (face, side) in [("f 1 2 3 4 5 6", 1.0), ("f 1 6 5 4 3 2", -1.0)] {
        let model = read(&format!("{points}{face}")).unwrap();
        let areas: Vec<f32> =
            model.rest_triangles().map(|[a, b, c]| side * (b - a).cross(c - a).z / 2.0).collect();
        assert!(areas.iter().all(|area| *area >= 0.0) && areas.iter().sum::<f32>() == 3.0, "{areas:?}");
    }
}

#[test]
fn smoothing_groups_share_normals() {
    let roof = |smoothing| read(&format!("{POINTS}v 0 0 1\ns {smoothing}\nf 1 2 3\nf 1 3 4")).unwrap();
    assert_eq!(roof("off").parts()[0].mesh.vertices().len(), 6);
    let smooth = roof("1");
    let vertices = smooth.parts()[0].mesh.vertices();
    assert_eq!(vertices.len(), 4);
    assert!(Vec3::from(vertices.normals[0]).abs_diff_eq(Vec3::new(1.0, 0.0, 1.0).normalize(), 1e-6));
}

#[test]
fn vertex_colours_are_srgb() {
    let model = read("v 0 0 0 1 0.5 0\nv 1 0 0\nv 0 1 0\nf 1 2 3").unwrap();
    let colours = &model.parts()[0].mesh.vertices().colours;
    assert!((colours[0][1] - 0.214).abs() < 1e-3);
    assert_eq!(colours[1], [1.0; 4]);
}

#[test]
fn errors_name_the_line() {
    for (line, words) in [
        ("f 1 2 4", "out of range"),
        ("f 0 1 2", "out of range"),
        ("f 1/1 2 3", "out of range"),
        ("v 1 x 3", "`x`"),
        ("v 1 2", "three"),
        ("v 1 nan 2", "finite"),
    ] {
        let error = read(&format!("{POINTS}{line}\n")).unwrap_err();
        assert!(error.line() == Some(4) && error.cause().contains(words), "{line}: {error}");
    }
}

#[test]
fn a_missing_library_and_lines_are_warnings() {
    let model = read(&format!("mtllib gone.mtl\n{POINTS}usemtl bark\nf 1 2 3\nl 1 2")).unwrap();
    assert_warns(&model, "gone.mtl");
    assert_warns(&model, "lines");
    assert_eq!(model.triangles(), 1);
}

#[test]
fn materials_and_their_maps_load_and_save() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let bark = png(&[[90, 60, 30, 255]]);
    write("old bark.png", &bark);
    write("leaf.tga", &image_file(&[[0, 200, 0, 255]; 2], image::ImageFormat::Tga));
    write("holes.png", &png(&[[255; 4], [0, 0, 0, 255]]));
    write(
        "my tree.mtl",
        b"newmtl bark\nKd 0.8 0.8 0.8\nmap_Kd -s 2 2 1 -clamp on C:\\Art\\old bark.png\n\
          newmtl leaf\nmap_Kd leaf.tga\nmap_d holes.png\n\
          newmtl paint\nKd 1 0 0.5\nKs 0 0 0\nKe 2 0 0\nNs 30\n",
    );
    let faces: String =
        ["bark", "leaf", "paint", "bark"].map(|name| format!("usemtl {name}\nf 1/1 2/1 3/1\n")).concat();
    write("tree.obj", format!("mtllib my tree.mtl\no oak\n{POINTS}vt 0 0\n{faces}").as_bytes());

    let model = Model::load(folder.path().join("tree.obj")).unwrap();
    assert_eq!(model.warnings(), [""; 0]);
    assert_eq!(model.parts().iter().map(|part| part.mesh.triangles()).collect::<Vec<_>>(), [2, 1, 1]);
    let [wood, leaf, paint] = model.materials() else { panic!("three materials") };
    let map = wood.colour_map.as_ref().unwrap();
    assert_eq!((wood.colour, map.wrap), ([1.0; 4], [Wrap::Clamp; 2]));
    assert_eq!(map.transform.transform_point2(Vec2::new(0.25, 0.75)), Vec2::splat(0.5));
    assert_eq!(leaf.colour_map.as_ref().unwrap().texture.pixels(), [0, 200, 0, 255, 0, 200, 0, 0]);
    assert_eq!((leaf.cutoff, leaf.double_sided), (Some(0.5), true));
    assert_eq!((paint.colour, paint.emissive), ([1.0, 0.0, 0.5, 1.0], [2.0, 0.0, 0.0]));
    assert_eq!([paint.specular, paint.metallic, paint.roughness], [0.0, 0.0, 0.5]);
    assert_eq!(save_and_load(&model, "obj"), model);
    assert!(contains(&model.to_glb().unwrap(), &bark));
}

#[test]
fn an_opacity_map_needs_no_colour_map_and_loses_no_texels_to_a_small_one() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mask.png"), png(&[[255; 4], [0, 0, 0, 255]])).unwrap();
    fs::write(folder.path().join("red.png"), png(&[[255, 0, 0, 255]])).unwrap();
    for (more, [r, g, b]) in [("", [255; 3]), ("map_Kd red.png", [255, 0, 0])] {
        fs::write(folder.path().join("a.mtl"), format!("newmtl a\nmap_d mask.png\n{more}")).unwrap();
        let text = format!("mtllib a.mtl\nusemtl a\n{POINTS}f 1 2 3");
        let model = loader().asset_root(folder.path()).read(text.as_bytes()).unwrap().model;
        let material = &model.materials()[0];
        assert_eq!(material.colour_map.as_ref().unwrap().texture.pixels(), [r, g, b, 255, r, g, b, 0]);
        assert_eq!(material.cutoff, Some(0.5));
    }
}
