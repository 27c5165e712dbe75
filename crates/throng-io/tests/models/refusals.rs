//! Limits that headers alone show to be passed, and writing that loses nothing.

use std::fs::{self, File};
use std::io::Write;

use serde_json::json;
use throng_io::{ErrorKind, Limits, save_image, write_atomically};

use crate::build::*;
use crate::common::loader;

#[test]
fn images_that_are_too_large_together_are_refused_before_any_is_decoded() {
    // Their headers are whole and their texels are not, so decoding would only warn.
    let file = png(&[[7; 4]; 1000]);
    let (broken, folder) = (&file[..file.len() - 20], tempfile::tempdir().unwrap());
    let (mut gltf, mut obj, mut mtl) =
        (Gltf::triangle(), "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n".to_owned(), String::new());
    for number in 0..9 {
        fs::write(folder.path().join(format!("{number}.png")), broken).unwrap();
        gltf.set_texture(json!({ "uri": format!("{number}.png") }));
        gltf.push("meshes", gltf.json["meshes"][0].clone());
        obj += &format!("usemtl m{number}\nf 1 2 3\n");
        mtl += &format!("newmtl m{number}\nmap_Kd {number}.png\n");
    }
    fs::write(folder.path().join("a.mtl"), mtl).unwrap();
    let mut limits = Limits::default();
    limits.decoded_bytes = 35_000;
    for bytes in [gltf.glb(), obj.into_bytes()] {
        let error = loader().asset_root(folder.path()).limits(limits).read(&bytes).unwrap_err();
        assert!(error.kind() == ErrorKind::TooLarge && error.cause().contains("9 images"), "{error}");
    }
}

#[test]
fn a_picture_is_saved_as_its_name_says_in_a_folder_that_is_made() {
    let (folder, pixels) = (tempfile::tempdir().unwrap(), [255, 188, 0, 255].repeat(64));
    use image::ImageFormat::*;
    for (name, format, green) in [
        ("a.JPG", Jpeg, 0.737),
        ("a.exr", OpenExr, 0.503),
        ("a.png", Png, 0.737),
        ("a.webp", Png, 0.737),
        ("a", Png, 0.737),
    ] {
        let path = folder.path().join("new/folder").join(name);
        save_image(&path, [8, 8], &pixels).unwrap();
        let image =
            image::load_from_memory_with_format(&fs::read(path).unwrap(), format).unwrap().into_rgb32f();
        assert!((image[(3, 3)][1] - green).abs() < 0.01, "{name}: {:?}", image[(3, 3)]);
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_written_through() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (link, to) in [("first", "second"), ("second", "store/end"), ("circle", "circle")] {
        std::os::unix::fs::symlink(to, path(link)).unwrap();
    }
    write_atomically(path("first"), |file| file.write_all(b"new")).unwrap();
    assert!(path("first").is_symlink() && fs::read(path("store/end")).unwrap() == b"new");
    assert!(write_atomically(path("circle"), |_| Ok(())).is_err() && path("circle").is_symlink());
}

#[test]
fn what_a_kill_left_is_cleared_and_what_is_being_written_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let names =
        [".throng-Ab12Cd.tmp", ".throng-busy00.tmp", "notes.tmp"].map(|name| folder.path().join(name));
    let mut files = names.each_ref().map(|path| File::create(path).unwrap());
    files[1].lock().unwrap();
    files[0].write_all(b"half a picture").unwrap();
    write_atomically(folder.path().join("a"), |_| Ok(())).unwrap();
    assert_eq!(names.map(|path| path.exists()), [false, true, true]);
}
