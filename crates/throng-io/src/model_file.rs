//! Loading and saving models.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use rayon::prelude::*;
use throng_model::{LevelOptions, Model, Progress};
use throng_scene::{Batch, Instance};

use crate::files::{folder_of, refuse_lfs_pointer};
use crate::gltf;
use crate::gltf::read::{Contents, Instancing};
use crate::gltf::write::Levels;
use crate::limits::{self, Budget};
use crate::side_files::SideFiles;
use crate::warnings::Warnings;
use crate::{Error, LandLoader, Limits, land, obj, read_file, write_atomically};

/// Model files in one call: glTF, GLB and OBJ in, and GLB out. [`ModelLoader`] has the options.
pub trait ModelFile {
    /// Loads a file, and builds levels unless it has them. Instances in the file are merged into the model.
    /// Caveats are in [`Model::warnings`].
    fn load(path: impl AsRef<Path>) -> Result<Model, Error>;

    /// As [`load`](Self::load), but a failure gives a magenta cube, which a renderer draws and reports.
    fn load_or_placeholder(path: impl AsRef<Path>) -> Model;

    /// As [`load`](Self::load), from memory. It never touches the file system.
    fn from_bytes(bytes: &[u8]) -> Result<Model, Error>;

    /// Writes one `.glb` that holds the model and its levels, atomically.
    fn save(&self, path: impl AsRef<Path>) -> Result<(), Error>;

    /// The bytes that [`save`](Self::save) writes.
    fn to_glb(&self) -> Result<Vec<u8>, Error>;
}

impl ModelFile for Model {
    fn load(path: impl AsRef<Path>) -> Result<Model, Error> {
        Ok(ModelLoader::new().merge_instances(true).open(path)?.model)
    }

    fn load_or_placeholder(path: impl AsRef<Path>) -> Model {
        let path = path.as_ref();
        Self::load(path).unwrap_or_else(|error| {
            let line = error.line().map_or(String::new(), |line| format!("line {line}: "));
            Model::missing(path.display().to_string(), line + error.cause())
        })
    }

    fn from_bytes(bytes: &[u8]) -> Result<Model, Error> {
        Ok(ModelLoader::new().merge_instances(true).read(bytes)?.model)
    }

    fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        save(self, &[], Levels::All, path.as_ref())
    }

    fn to_glb(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        gltf::write::write(self, &[], Levels::All)?.write(&mut bytes)?;
        Ok(bytes)
    }
}

fn save(model: &Model, batches: &[&Model], levels: Levels, path: &Path) -> Result<(), Error> {
    let glb = gltf::write::write(model, batches, levels)
        .map_err(|error| error.within("cannot be written").in_file(path))?;
    write_atomically(path, |out| glb.write(out))
}

/// What a model file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// Everything that is not in a batch, which may be nothing. It carries the file's warnings.
    pub model: Model,
    /// A model and its instances for each node with `EXT_mesh_gpu_instancing`.
    pub batches: Vec<(Model, Batch)>,
}

impl Loaded {
    /// Writes the file again as one `.glb`, atomically, with the levels that its models have now. Instancing
    /// is kept as it was in the file: changes to a [`Batch`] are not written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        save(&self.model, &self.batch_models(), Levels::All, path.as_ref())
    }

    /// As [`save`](Self::save), but the file holds one level in place of the full model, and no others. 0 is the full
    /// model, and past the last means the last.
    pub fn save_level(&self, level: usize, path: impl AsRef<Path>) -> Result<(), Error> {
        save(&self.model, &self.batch_models(), Levels::Only(level), path.as_ref())
    }

    fn batch_models(&self) -> Vec<&Model> {
        self.batches.iter().map(|(model, _)| model).collect()
    }
}

impl From<Model> for Loaded {
    fn from(model: Model) -> Self {
        Self { model, batches: Vec::new() }
    }
}

/// Loads glTF, GLB and OBJ files, which it tells apart by their content. A GeoTIFF of heights is loaded about its own
/// middle; [`LandLoader`] says where on the map that is.
///
/// A model may read side files from its own folder and the folders under it, and from the asset root if one is
/// set. A URL is never fetched.
#[derive(Clone, Debug)]
pub struct ModelLoader {
    asset_root: Option<PathBuf>,
    build_levels: bool,
    instancing: Instancing,
    limits: Limits,
    progress: Progress,
}

impl Default for ModelLoader {
    fn default() -> Self {
        Self {
            asset_root: None,
            build_levels: true,
            instancing: Instancing::Batches,
            limits: Limits::default(),
            progress: Progress::new(),
        }
    }
}

impl ModelLoader {
    /// A loader that builds levels, and hands out instances as batches.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets models read side files from this folder tree too. For a model in memory, names start here.
    #[must_use]
    pub fn asset_root(self, folder: impl Into<PathBuf>) -> Self {
        Self { asset_root: Some(folder.into()), ..self }
    }

    /// Whether to build levels for a model whose file has none. On by default.
    #[must_use]
    pub fn build_levels(self, build_levels: bool) -> Self {
        Self { build_levels, ..self }
    }

    /// Whether to merge the file's instances into [`Loaded::model`], leaving no batches. Off by default.
    #[must_use]
    pub fn merge_instances(self, merge: bool) -> Self {
        Self { instancing: if merge { Instancing::Merge } else { Instancing::Batches }, ..self }
    }

    /// Sets the most that a file may ask for.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Keeps `progress` up to date while levels are built.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Loads a file.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Loaded, Error> {
        let path = path.as_ref();
        self.load(read_file(path, &self.limits)?.into(), Some(path)).map_err(|error| error.in_file(path))
    }

    /// Loads a file from memory. Without an asset root, it never touches the file system.
    pub fn read(&self, bytes: &[u8]) -> Result<Loaded, Error> {
        limits::check("bytes in the file", bytes.len() as u64, self.limits.file_bytes)?;
        refuse_lfs_pointer(bytes)?;
        self.load(Bytes::copy_from_slice(bytes), None)
    }

    fn load(&self, file: Bytes, path: Option<&Path>) -> Result<Loaded, Error> {
        let budget = Budget::new(self.limits);
        let side_files = SideFiles::new(path.map(folder_of), self.asset_root.as_deref(), &budget)?;
        let mut warnings = Warnings::default();
        let name = path.map_or("model in memory".to_owned(), |path| path.display().to_string());
        let finish = |model: &mut Model| {
            model.set_name(&name);
            if self.build_levels {
                model.build_levels_reporting(LevelOptions::default(), &self.progress);
            }
        };
        if land::recognises(&file) {
            let mut model = LandLoader::model_of(&file, &name, &budget)?;
            finish(&mut model);
            return Ok(model.into());
        }
        let document = if gltf::recognises(&file) {
            gltf::unpack(&file, &side_files, &budget, &mut warnings)?
        } else if obj::recognises(&file, path) {
            obj::convert(&file, &side_files, &budget, &mut warnings)?
        } else {
            return Err(unrecognised(&file));
        };
        let Contents { mut model, batches } =
            gltf::read::read(document, self.instancing, &budget, &mut warnings)?;

        finish(&mut model);
        warnings.into_vec().into_iter().for_each(|warning| model.add_warning(warning));
        let batch = |(mut model, transforms): (Model, Vec<glam::Affine3A>)| {
            finish(&mut model);
            (model, transforms.into_iter().map(|transform| Instance::from_matrix(transform.into())).collect())
        };
        Ok(Loaded { model, batches: batches.into_par_iter().map(batch).collect() })
    }
}

/// Says what the file is instead, where its first bytes tell.
fn unrecognised(file: &[u8]) -> Error {
    const EXPORT: &str = "export it as glTF or OBJ";
    const KNOWN: [(&[u8], &str, &str); 9] = [
        (b"Kaydara FBX", "an FBX file", EXPORT),
        (b"; FBX", "an FBX file", EXPORT),
        (b"BLENDER", "a Blender file", EXPORT),
        (b"ply", "a PLY file", EXPORT),
        (b"solid ", "an STL file", EXPORT),
        (b"PK\x03\x04", "a ZIP archive", "unpack it"),
        (b"\x1f\x8b", "a gzip archive", "unpack it"),
        (b"<!doctype html", "a web page", "download the raw file"),
        (b"<html", "a web page", "download the raw file"),
    ];
    let file = file.trim_ascii_start();
    let starts_with =
        |magic: &[u8]| file.get(..magic.len()).is_some_and(|start| start.eq_ignore_ascii_case(magic));
    match KNOWN.iter().find(|(magic, ..)| starts_with(magic)) {
        Some((_, what, advice)) => Error::unsupported(format!("this is {what}; {advice}")),
        None if file.is_empty() => Error::malformed("the file is empty"),
        None => Error::malformed("this is not a glTF, GLB or OBJ file"),
    }
}
