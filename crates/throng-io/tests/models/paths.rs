//! Which side files a model may read.

use std::fs;
use std::io::{self, ErrorKind::WouldBlock};
use std::net::TcpListener;
use std::path::PathBuf;

use serde_json::json;
use tempfile::TempDir;
use throng_io::{Error, ErrorKind, Loaded, ModelLoader, write_atomically};

use crate::build::*;
use crate::common::loader;

/// A folder that holds `outside.bin`, and the model's own folder, `model`.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(site.path("model/sub")).unwrap();
        site.write_buffer("outside.bin");
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write_buffer(&self, name: &str) {
        fs::write(self.path(name), Gltf::triangle().data).unwrap();
    }

    fn open(&self, loader: ModelLoader, gltf: &Gltf, buffer: &str) -> Result<Loaded, Error> {
        fs::write(self.path("model/a.gltf"), gltf.text(buffer)).unwrap();
        loader.open(self.path("model/a.gltf"))
    }

    fn refusal(&self, buffer: &str) -> Option<ErrorKind> {
        self.open(loader(), &Gltf::triangle(), buffer).err().map(|error| error.kind())
    }
}

#[test]
fn names_may_have_spaces_escapes_backslashes_and_the_wrong_case() {
    let site = Site::new();
    site.write_buffer("model/sub/Ä b.bin");
    site.write_buffer("model/100%25.bin");
    for uri in ["sub/Ä b.bin", "sub/%C3%84%20b.bin", ".\\sub\\Ä b.bin", "../model/SUB/Ä B.BIN", "100%25.bin"]
    {
        assert_eq!(site.refusal(uri), None, "{uri}");
    }
    assert_eq!(site.refusal("%FF.bin"), Some(ErrorKind::NotFound));
}

#[test]
fn files_outside_the_folder_need_an_asset_root() {
    let site = Site::new();
    let absolute = site.path("outside.bin").canonicalize().unwrap();
    for uri in [
        "../outside.bin",
        "..%2Foutside.bin",
        "..\\outside.bin",
        "sub/../../outside.bin",
        absolute.to_str().unwrap(),
    ] {
        assert_eq!(site.refusal(uri), Some(ErrorKind::Forbidden), "{uri}");
        assert!(site.open(loader().asset_root(site.path("")), &Gltf::triangle(), uri).is_ok(), "{uri}");
    }
    assert_eq!(site.refusal("../absent.bin"), Some(ErrorKind::Forbidden));
}

#[cfg(unix)]
#[test]
fn links_may_not_lead_out() {
    let site = Site::new();
    site.write_buffer("model/inside.bin");
    for (link, target) in [("out.bin", "outside.bin"), ("up", ""), ("in.bin", "model/inside.bin")] {
        std::os::unix::fs::symlink(site.path(target), site.path("model").join(link)).unwrap();
    }
    for uri in ["out.bin", "OUT.bin", "up/outside.bin"] {
        assert_eq!(site.refusal(uri), Some(ErrorKind::Forbidden), "{uri}");
    }
    assert_eq!(site.refusal("in.bin"), None);
}

#[test]
fn urls_are_never_fetched() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let (site, url) = (Site::new(), format!("http://{}/a.bin", server.local_addr().unwrap()));
    assert_eq!(site.refusal(&url), Some(ErrorKind::Forbidden));
    let mut gltf = Gltf::triangle();
    gltf.set_texture(json!({ "uri": url }));
    assert_warns(&site.open(loader(), &gltf, &data_uri(&gltf.data)).unwrap().model, "URL");
    assert_eq!(server.accept().unwrap_err().kind(), WouldBlock);
}

#[test]
fn bytes_read_side_files_only_from_an_asset_root() {
    let site = Site::new();
    let text = Gltf::triangle().text(site.path("outside.bin").canonicalize().unwrap().to_str().unwrap());
    assert_eq!(loader().read(text.as_bytes()).unwrap_err().kind(), ErrorKind::Forbidden);
    assert!(loader().asset_root(site.path("")).read(text.as_bytes()).is_ok());
}

#[test]
fn a_missing_texture_is_a_warning_and_a_missing_buffer_an_error() {
    let site = Site::new();
    let mut gltf = Gltf::triangle();
    gltf.set_texture(json!({ "uri": "bark.png" }));
    let open = |buffer: &str| site.open(loader(), &gltf, buffer);
    assert_warns(&open(&data_uri(&gltf.data)).unwrap().model, "`bark.png`: no such file");
    fs::write(site.path("model/bark.png"), "version https://git-lfs.github.com/spec/v1\n").unwrap();
    assert_warns(&open(&data_uri(&gltf.data)).unwrap().model, "git lfs pull");
    let error = open("gone.bin").unwrap_err().to_string();
    assert!(error.contains("a.gltf") && error.contains("gone.bin"), "{error}");
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let site = Site::new();
    let path = site.path("model/sub/a.glb");
    write_atomically(&path, |out| out.write_all(b"old")).unwrap();
    let failed = write_atomically(&path, |out| {
        out.write_all(&[0; 100_000])?;
        assert_eq!(fs::read(&path)?, b"old");
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_eq!(failed.unwrap_err().path(), Some(path.as_path()));
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(site.path("model/sub").read_dir().unwrap().count(), 1);
}
