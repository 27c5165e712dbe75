//! Loading and saving models.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use glam::DMat4;
use rayon::prelude::*;
use throng_model::{LevelOptions, Model, Progress};
use throng_scene::internal::Role;
use throng_scene::{Batch, Instance, Light};

use crate::files::{folder_of, refuse_lfs_pointer};
use crate::gltf;
use crate::gltf::read::{Contents, Copies, Options};
use crate::gltf::write::Levels;
use crate::limits::{self, Budget};
use crate::side_files::SideFiles;
use crate::warnings::Warnings;
use crate::{Error, Files, LandLoader, Limits, foreign, land, obj, ply, stl, write_atomically};

/// Model files in one call: glTF, GLB, OBJ, PLY and STL in, and GLB out. [`ModelLoader`] has the options.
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
    /// A model and its instances for each node with `EXT_mesh_gpu_instancing`, and then for each mesh that is
    /// [repeated](ModelLoader::instance_repeats).
    pub batches: Vec<(Model, Batch)>,
    /// The lights of a glTF file, in the model's space and in glTF's own candela and lux. [`Light::carried_by`] places one.
    pub lights: Vec<Light>,
    /// For each batch, as [`Copies::names`].
    pub(crate) names: Vec<Arc<[String]>>,
    side_files: Vec<PathBuf>,
}

impl Loaded {
    /// The name of the node that placed one instance of one of the batches, or else of the nearest node above it that has one.
    pub fn name(&self, batch: usize, instance: usize) -> Option<&str> {
        self.batches.get(batch)?.1.get(instance)?;
        name_among(self.names.get(batch)?, instance)
    }

    /// The buffers, images and material libraries that were read with it.
    pub fn side_files(&self) -> &[PathBuf] {
        &self.side_files
    }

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
        Self { model, batches: Vec::new(), lights: Vec::new(), names: Vec::new(), side_files: Vec::new() }
    }
}

/// One name stands for every instance.
pub(crate) fn name_among(names: &[String], instance: usize) -> Option<&str> {
    names.get(if names.len() == 1 { 0 } else { instance }).map(String::as_str).filter(|name| !name.is_empty())
}

/// Loads glTF, GLB, OBJ, PLY and STL files, which it tells apart by their content. A GeoTIFF of heights is loaded about its own
/// middle; [`LandLoader`] says where on the map that is.
///
/// A model may read side files from its own folder and the folders under it, and from the asset root if one is
/// set. A URL is never fetched.
#[derive(Clone, Debug)]
pub struct ModelLoader {
    asset_root: Option<PathBuf>,
    files: Files,
    build_levels: bool,
    options: Options,
    limits: Limits,
    progress: Progress,
}

impl Default for ModelLoader {
    fn default() -> Self {
        Self {
            asset_root: None,
            files: Files::DISK,
            build_levels: true,
            options: Options { merges: false, finds_repeats: false, keeps_levels: true },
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

    /// Reads models and their side files from `files`, and never from the disk.
    #[must_use]
    pub fn files(self, files: Files) -> Self {
        Self { files, ..self }
    }

    /// Whether to build levels for a model whose file has none. On by default.
    #[must_use]
    pub fn build_levels(self, build_levels: bool) -> Self {
        Self { build_levels, ..self }
    }

    /// Whether to merge the file's instances into [`Loaded::model`], leaving no batches. Off by default.
    #[must_use]
    pub fn merge_instances(self, merge: bool) -> Self {
        Self { options: Options { merges: merge, ..self.options }, ..self }
    }

    /// Whether nodes that share a mesh become a batch, as in a town or a building, so that each is culled, levelled and picked
    /// by itself. Off by default, which leaves them in [`Loaded::model`].
    ///
    /// It takes eight such nodes in a file. Those that are skinned, morphed or moved by a clip stay in the model.
    #[must_use]
    pub fn instance_repeats(self, instance_repeats: bool) -> Self {
        Self { options: Options { finds_repeats: instance_repeats, ..self.options }, ..self }
    }

    /// Whether to load the levels that the file holds. On by default.
    #[must_use]
    pub fn keep_levels(self, keep_levels: bool) -> Self {
        Self { options: Options { keeps_levels: keep_levels, ..self.options }, ..self }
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
        let open = || {
            let start = self.files.read_start(path, &self.limits)?;
            match Format::of(&start, Some(path)) {
                Some(Format::Ply) => ply::check_start(&start, &self.limits)?,
                None => foreign::explain(&start, Some(path)).map_or(Ok(()), Err)?,
                Some(_) => {}
            }
            self.load(self.files.read(path, &self.limits)?.into(), Some(path))
        };
        open().map_err(|error| error.in_file(path))
    }

    /// Loads a file from memory. Without an asset root, it never touches the file system.
    pub fn read(&self, bytes: &[u8]) -> Result<Loaded, Error> {
        limits::check("bytes in the file", bytes.len() as u64, self.limits.file_bytes)?;
        refuse_lfs_pointer(bytes)?;
        self.load(Bytes::copy_from_slice(bytes), None)
    }

    fn load(&self, file: Bytes, path: Option<&Path>) -> Result<Loaded, Error> {
        let budget = Budget::new(self.limits);
        let side_files =
            SideFiles::new(&self.files, path.map(folder_of), self.asset_root.as_deref(), &budget)?;
        let mut warnings = Warnings::default();
        let name = path.map_or("model in memory".to_owned(), |path| path.display().to_string());
        let finish = |model: &mut Model| {
            model.set_name(&name);
            if self.build_levels {
                model.build_levels_reporting(LevelOptions::default(), &self.progress);
            }
        };
        let document = match Format::of(&file, path) {
            Some(Format::Land) => {
                let mut model = LandLoader::model_of(&file, &name, &budget)?;
                finish(&mut model);
                return Ok(model.into());
            }
            Some(Format::Ply) => ply::convert(&file, &side_files, &budget, &mut warnings)?,
            Some(Format::Gltf) => gltf::unpack(&file, &side_files, &budget, &mut warnings)?,
            Some(Format::Stl) => stl::convert(&file, &budget, &mut warnings)?,
            Some(Format::Obj) => obj::convert(&file, &side_files, &budget, &mut warnings)?,
            None if file.trim_ascii().is_empty() => return Err(Error::malformed("the file is empty")),
            None => {
                let unknown = || Error::malformed("this is not a glTF, GLB, OBJ, PLY or STL file");
                return Err(foreign::explain(&file, path).unwrap_or_else(unknown));
            }
        };
        let Contents { mut model, batches, lights } =
            gltf::read::read(document, self.options, &budget, &mut warnings)?;

        finish(&mut model);
        warnings.into_vec().into_iter().for_each(|warning| model.add_warning(warning));
        let batch = |(mut model, Copies { transforms, colours, names, are_nodes }): (Model, Copies)| {
            finish(&mut model);
            let instance = |index: usize| {
                Instance::from(DMat4::from(transforms[index]))
                    .colour(colours.get(index).copied().unwrap_or([1.0; 3]))
            };
            let role = if are_nodes { Role::Parts } else { Role::FilesCopies };
            ((model, Batch::from_fn(transforms.len(), instance).with_role(role)), Arc::from(names))
        };
        let (batches, names) = batches.into_par_iter().with_max_len(1).map(batch).unzip();
        Ok(Loaded { model, batches, lights, names, side_files: side_files.into_paths() })
    }
}

#[derive(Clone, Copy)]
enum Format {
    Land,
    Ply,
    Gltf,
    Stl,
    Obj,
}

impl Format {
    fn of(bytes: &[u8], path: Option<&Path>) -> Option<Self> {
        Some(match bytes {
            _ if land::recognises(bytes) => Self::Land,
            _ if ply::recognises(bytes) => Self::Ply,
            _ if gltf::recognises(bytes) => Self::Gltf,
            _ if stl::recognises(bytes, path) => Self::Stl,
            _ if obj::recognises(bytes, path) => Self::Obj,
            _ => return None,
        })
    }
}
