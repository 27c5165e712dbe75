//! Files that the caller supplies, in place of the disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use throng_io::{ErrorKind, Files, ModelLoader, SceneFile, SceneOptions, TextureFile};
use throng_model::{Progress, Texture};

use crate::{assert_mentions, instances, open};

const SCENE: &str = "
[sky]
environment = 'sky.png'

[[batch]]
name = 'tiles'
model = './models/../models/tile.obj'
placements = 'tables\\rows.csv'
shader = 'tint.wgsl'
material = { emissive_map = 'sky.png' }
";
const TILE: &[u8] = b"mtllib Paints/TILE.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn side_files() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("models/tile.obj", TILE.into()),
        ("models/paints/tile.mtl", "newmtl red\nKd 1 0 0\n".into()),
        ("tables/rows.csv", "x,y,z\n1,2,3\n4,5,6\n".into()),
        ("tint.wgsl", "fn surface(s: Surface) -> Surface { return s; }".into()),
        ("sky.png", Texture::from_fn(8, 4, |x, y| [x as u8, y as u8, 9, 255]).to_png().unwrap()),
    ]
}

fn open_among(files: Files, path: &str) -> Result<SceneFile, throng_io::Error> {
    SceneFile::open(path, &SceneOptions::default().files(files))
}

#[test]
fn a_scene_in_memory_is_the_scene_on_disk() {
    let held = side_files();
    let listed: Vec<_> = held.iter().map(|(path, bytes)| (*path, &bytes[..])).collect();
    let expected = open(SCENE, &listed).unwrap().scene_at(0.0);
    for folder in ["", "/", "a/b", "../up"] {
        let all = side_files().into_iter().chain([("scene.toml", SCENE.into())]);
        let files = Files::new(all.map(|(path, bytes)| (Path::new(folder).join(path), bytes)));
        let mut file = open_among(files, Path::new(folder).join("scene.toml").to_str().unwrap()).unwrap();
        assert!(file.notes().is_empty(), "in `{folder}`: {}", file.notes());
        let scene = file.scene_at(0.0);
        assert_eq!(instances(&scene, "tiles"), instances(&expected, "tiles"));
        assert_eq!(scene.placed()[0].model.materials(), expected.placed()[0].model.materials());
        assert!(scene.environment.is_some() && scene.placed()[0].style.shader().is_some());
    }
}

#[test]
fn the_disk_is_never_read_and_a_missing_file_is_named() {
    let real = Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml");
    let files = Files::new([("park.toml", "")]);
    assert_eq!(open_among(files.clone(), real.to_str().unwrap()).unwrap_err().kind(), ErrorKind::NotFound);
    assert_mentions(open_among(files, "prak.toml").unwrap_err(), &["prak.toml", "did you mean `park.toml`"]);
}

#[test]
fn a_function_is_asked_once_for_each_file_and_its_error_is_passed_on() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let files = Files::from_fn(move |path| {
        log.lock().unwrap().push(path.to_owned());
        match path.to_str() {
            Some("scene.toml") => Ok("[[object]]\nmodel = './sub/../rock.glb'".into()),
            _ => Err(io::Error::other("the server answered 503")),
        }
    });
    assert_mentions(open_among(files, "./scene.toml").unwrap().notes(), &["rock.glb", "503"]);
    assert_eq!(*asked.lock().unwrap(), ["scene.toml", "rock.glb"].map(PathBuf::from));
}

#[test]
fn a_supplied_model_keeps_to_its_folder() {
    for (model, library) in
        [("tile.obj", "../out.mtl"), ("tile.obj", "/out.mtl"), ("in/tile.obj", "../out.mtl")]
    {
        let text = format!("mtllib {library}\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
        let files = Files::from_fn(move |path| {
            assert_eq!(path, Path::new(model));
            Ok(text.clone().into())
        });
        let loaded = ModelLoader::new().files(files).open(model).unwrap();
        assert_mentions(loaded.model.warnings().join("\n"), &["outside the model's folder"]);
    }
}

#[test]
fn a_listener_hears_levels_being_built() {
    let shares = Arc::new(Mutex::new(Vec::new()));
    let heard = shares.clone();
    let progress = Progress::calling(move |share| heard.lock().unwrap().push(share));
    let vertices = (0..900).map(|at| format!("v {} {} {}\n", at % 30, at / 30, (at as f32 / 7.0).sin()));
    let faces =
        (1..870).filter(|at| at % 30 > 0).map(|at| format!("f {at} {} {} {}\n", at + 1, at + 31, at + 30));
    let text: String = vertices.chain(faces).collect();
    assert!(ModelLoader::new().progress(progress).read(text.as_bytes()).unwrap().model.levels().len() > 1);
    assert_eq!(shares.lock().unwrap().last(), Some(&1.0));
}
