//! Files that are taken for models, and are something else.

use std::path::Path;

use crate::Error;

pub(crate) const POINT_CLOUD: &str =
    "this is a point cloud, and only triangles are drawn; make a mesh of it, or use its points as placements";

/// Says what the file is, where its first bytes or its name tell.
pub(crate) fn explain(file: &[u8], path: Option<&Path>) -> Option<Error> {
    const EXPORT: &str = "export it as glTF or OBJ";
    const UNWRAP: &str = "convert it to glTF with 3d-tiles-tools";
    const KNOWN: [(&[u8], &str, &str); 11] = [
        (b"Kaydara FBX", "an FBX file", EXPORT),
        (b"; FBX", "an FBX file", EXPORT),
        (b"BLENDER", "a Blender file", EXPORT),
        (b"ISO-10303-21", "a STEP or IFC file", EXPORT),
        (b"b3dm\x01", "a tile of 3D Tiles", UNWRAP),
        (b"i3dm\x01", "a tile of 3D Tiles", UNWRAP),
        (b"cmpt\x01", "a tile of 3D Tiles", UNWRAP),
        (b"PK\x03\x04", "a ZIP archive", "unpack it"),
        (b"\x1f\x8b", "a gzip archive", "unpack it"),
        (b"<!doctype html", "a web page", "download the raw file"),
        (b"<html", "a web page", "download the raw file"),
    ];
    const CLOUDS: [&[u8]; 4] = [b"LASF", b"ASTM-E57", b"# .PCD", b"pnts\x01"];
    const CLOUD_NAMES: [&str; 6] = ["xyz", "pts", "ptx", "pcd", "splat", "spz"];
    let file = file.trim_ascii_start();
    let starts_with =
        |magic: &[u8]| file.get(..magic.len()).is_some_and(|start| start.eq_ignore_ascii_case(magic));
    let is_named =
        |name: &&str| path.and_then(Path::extension).is_some_and(|own| own.eq_ignore_ascii_case(name));
    if CLOUDS.into_iter().any(starts_with) || CLOUD_NAMES.iter().any(is_named) {
        return Some(Error::unsupported(POINT_CLOUD));
    }
    let (_, what, advice) = KNOWN.iter().find(|(magic, ..)| starts_with(magic))?;
    Some(Error::unsupported(format!("this is {what}; {advice}")))
}
