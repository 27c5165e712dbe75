//! PLY and STL, and files that are not meshes at all.

use throng_io::{Error, ErrorKind, ModelFile};
use throng_model::Model;

use crate::build::*;
use crate::common::{loader, save_and_load};

fn read(bytes: impl AsRef<[u8]>) -> Result<Model, Error> {
    Ok(loader().read(bytes.as_ref())?.model)
}

fn header(format: &str, vertex: &str, face: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\ncomment scanned\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
         {vertex}element face 1\nproperty list uchar int vertex_indices\n{face}end_header\n"
    )
}

const COLOURS: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
const ORANGE: [f32; 4] = [1.0, 0.502_886_4, 0.0, 1.0];

#[track_caller]
fn assert_triangle(model: &Model, colour: Option<[f32; 4]>) {
    let vertices = model.parts()[0].mesh.vertices();
    assert_eq!((triangles_of(model), &vertices.normals[..]), (vec![TRIANGLE], &[[0.0, 0.0, 1.0]; 3][..]));
    let is_right =
        |own: &[f32; 4]| colour.is_some_and(|it| glam::Vec4::from(it).abs_diff_eq((*own).into(), 1e-4));
    assert!(
        vertices.colours.iter().all(is_right) && vertices.colours.is_empty() == colour.is_none(),
        "{vertices:?}"
    );
    assert_eq!(model.warnings(), &[] as &[String]);
}

fn binary_ply(format: &str, order: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let vertices = TRIANGLE
        .iter()
        .flat_map(|at| [&at.map(|it| order(it.to_bits())).concat()[..], &[255, 188, 0]].concat());
    let face = [&[3][..], &[0, 1, 2].map(order).concat()].concat();
    header(format, COLOURS, "").bytes().chain(vertices).chain(face).collect()
}

fn binary_stl(header: &[u8], spare: u16) -> Vec<u8> {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    [&bytes[..], &[1, 0, 0, 0], &[0; 12], bytemuck::cast_slice(&TRIANGLE), &spare.to_le_bytes()].concat()
}

#[test]
fn every_kind_of_ply_gives_the_same_triangle() {
    let text = header("ascii", COLOURS, "") + "0 0 0 255 188 0\n1 0 0 255 188 0\n0 1 0 255 188 0\n3 0 1 2\n";
    for bytes in [
        text.clone().into_bytes(),
        format!("\u{FEFF}{}", text.replace('\n', " \r\n\r\n")).into_bytes(),
        text.replace("scanned", "mesuré").chars().map(|c| c as u8).collect(),
        text.replace("scanned", "by\u{A0}\u{7}hand\nobj_info\u{A0}é\ncomment").into_bytes(),
        text.replace("uchar red", "float red").replace(" 255 ", " 1.0 ").into_bytes(),
        (header("ascii", "", COLOURS) + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 188 0").into_bytes(),
        binary_ply("binary_little_endian", u32::to_le_bytes),
        binary_ply("binary_big_endian", u32::to_be_bytes),
    ] {
        assert_triangle(&read(bytes).unwrap(), Some(ORANGE));
    }
    assert_triangle(&save_and_load(&read(text).unwrap(), "ply"), Some(ORANGE));
}

#[test]
fn a_ply_with_no_normals_is_smooth_except_at_its_edges() {
    let normals = |height: f32| {
        let head = header("ascii", "", "").replace("vertex 3", "vertex 4").replace("face 1", "face 2");
        let model =
            read(format!("{head}0 0 0\n0 1 0\n1 0 {height}\n-1 0 {height}\n3 0 2 1\n3 0 1 3\n")).unwrap();
        model.parts()[0].mesh.vertices().len()
    };
    assert_eq!([0.2, 1.0].map(normals), [4, 6]);
}

#[test]
fn a_ply_takes_its_texture_from_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let head = header("ascii", "", "property list uchar float texcoord\n")
        .replace("scanned", "TextureFile skin.png");
    std::fs::write(folder.path().join("skin.png"), png(&[[9, 8, 7, 255]])).unwrap();
    std::fs::write(folder.path().join("a.ply"), head + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 1 0 0 0.75")
        .unwrap();
    let model = Model::load(folder.path().join("a.ply")).unwrap();
    assert_eq!(model.materials()[0].colour_map.as_ref().unwrap().texture.pixels(), [9, 8, 7, 255]);
    assert_eq!(model.parts()[0].mesh.vertices().uv0, [[0.0, 1.0], [1.0, 1.0], [0.0, 0.25]]);
}

#[test]
fn every_kind_of_stl_gives_the_same_triangle() {
    let text = "solid a b\n facet normal 0 0 0\n  outer loop\n   vertex 0 0 0\n   vertex 1e0 0 0\n   vertex 0 1 0\n  endloop\n endfacet\nendsolid a b\n";
    for text in [
        text.to_owned(),
        text.replace(' ', "\u{A0}"),
        text.to_uppercase().replace('\n', "\r\n"),
        format!("\u{FEFF}solid\nendsolid\n{text}"),
    ] {
        assert_triangle(&read(text).unwrap(), None);
    }
    let (red, blue) = (Some([1.0, 0.0, 0.0, 1.0]), Some([0.0, 0.0, 1.0, 1.0]));
    for (header, spare, colour) in [
        (&b"solid, but binary"[..], 0, None),
        (b"", 0x8000 | 31 << 10, red),
        (b"COLOR=\0\0\xff\xff", 31, red),
        (b"COLOR=\0\0\xff\xff", 0x8000, blue),
    ] {
        assert_triangle(&read(binary_stl(header, spare)).unwrap(), colour);
    }
    assert!(read(&text[..60]).is_err());
}

#[test]
fn what_is_not_a_mesh_says_what_it_is() {
    let cloud = header("ascii", "", "").replace("face 1", "face 0") + "0 0 0\n1 0 0\n0 1 0\n";
    for (bytes, words) in [
        (cloud.as_bytes(), "point cloud"),
        (b"LASF\0\0\0\0", "point cloud"),
        (br#"{"asset":{"version":"1.1"},"geometricError":9,"root":{}}"#, "3D Tiles"),
        (b"b3dm\x01\0\0\0", "3D Tiles"),
        (br#"{"type":"FeatureCollection","features":[]}"#, "placements"),
    ] {
        let error = read(bytes).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.cause().contains(words), "{error}");
    }
    assert_warns(&read("v 0 0 0\nv 1 1 1").unwrap(), "point cloud");
}

#[test]
fn damage_is_an_error_and_absurd_counts_are_refused_from_the_header() {
    let text = header("ascii", "", "") + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";
    assert_eq!(read(text.replace("vertex 3", "vertex 4000000000")).unwrap_err().kind(), ErrorKind::TooLarge);
    assert!(read(text.replace("end_header", "element nothing 9000000000\nend_header")).is_err());
    assert!(read(text.replace("3 0 1 2", "3 0 1 3")).unwrap_err().cause().contains("vertex 3"));
    for whole in [binary_ply("binary_little_endian", u32::to_le_bytes), binary_stl(b"", 0)] {
        (0..whole.len()).for_each(|length| assert!(read(&whole[..length]).is_err(), "{length} bytes"));
    }
}
