//! Scene files: TOML that names models, placements, lights and a camera.
//!
//! The text becomes a plan, in which every mistake is found before anything is loaded. The plan's files are
//! then loaded together, and assembled into one scene value that each frame clones.

mod assemble;
mod assets;
mod camera;
mod clips;
mod context;
mod doubts;
mod floor;
mod framing;
mod lands;
mod levels;
mod lighting;
mod loading;
mod look;
mod plan;
mod selector;
mod source;
mod spin;
mod table;
mod thing;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use throng_model::{Model, Progress};
use throng_scene::{Camera, Key, Notes, Scene};

use self::assemble::Assembly;
use self::camera::Flight;
use self::loading::with_suggestion;
use self::plan::Plan;
use self::source::Source;
use self::spin::Spin;
use self::table::Table;
use crate::model_file::name_among;
use crate::placements::RowNumbers;
use crate::{Error, Files, Limits, ModelLoader, foreign, land, limits, ply};

/// Some hundreds of thousands of objects. More belong in a table of placements.
const MOST_BYTES: u64 = 64 << 20;

fn aspect_of([width, height]: [u32; 2]) -> f32 {
    width.max(1) as f32 / height.max(1) as f32
}

/// How a [`SceneFile`] is opened.
#[derive(Clone, Debug)]
#[must_use]
pub struct SceneOptions {
    aspect: f32,
    asset_root: Option<PathBuf>,
    files: Files,
    limits: Limits,
    build_levels: bool,
    clip: Option<String>,
    progress: Progress,
}

impl Default for SceneOptions {
    fn default() -> Self {
        Self {
            aspect: 16.0 / 9.0,
            asset_root: None,
            files: Files::DISK,
            limits: Limits::default(),
            build_levels: true,
            clip: None,
            progress: Progress::new(),
        }
    }
}

impl SceneOptions {
    /// Sets the picture's size in pixels, whose shape a scene with no camera is framed for. The default is 16:9.
    pub fn picture_size(self, size: [u32; 2]) -> Self {
        Self { aspect: aspect_of(size), ..self }
    }

    /// Lets models read side files from this folder tree, besides their own.
    pub fn asset_root(self, folder: impl Into<PathBuf>) -> Self {
        Self { asset_root: Some(folder.into()), ..self }
    }

    /// Reads the scene file, and all that it names, from `files` and never from the disk.
    pub fn files(self, files: Files) -> Self {
        Self { files, ..self }
    }

    /// Sets the most that each file may ask for.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets whether to build levels for the models whose files have none. On by default.
    pub fn build_levels(self, build_levels: bool) -> Self {
        Self { build_levels, ..self }
    }

    /// Has a model that is opened alone play the clip with this name or number. A scene file says for itself what is
    /// played, and is refused.
    pub fn clip(self, name: impl Into<String>) -> Self {
        Self { clip: Some(name.into()), ..self }
    }

    /// Keeps `progress` up to date while levels are built.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Levels are left until the scene is assembled.
    fn loader(&self) -> ModelLoader {
        let loader = ModelLoader::new().files(self.files.clone()).limits(self.limits).build_levels(false);
        self.asset_root.iter().fold(loader, ModelLoader::asset_root)
    }
}

/// A scene file with everything it names loaded, which gives the [`Scene`] at any moment.
///
/// A mistake in the file itself is an [`Error`] that shows the line. A model, table, image or shader that will
/// not load is left out, with an error among the [`notes`](Self::notes).
#[derive(Clone, Serialize, Deserialize)]
pub struct SceneFile {
    scene: Scene,
    flight: Flight,
    spins: Vec<Spin>,
    notes: Notes,
    files: Vec<PathBuf>,
    rows: BTreeMap<Key, RowNumbers>,
    names: BTreeMap<Key, Arc<[String]>>,
}

impl SceneFile {
    /// Opens a scene file. A model file, or the name of a built-in model, gives that model alone, framed.
    pub fn open(path: impl AsRef<Path>, options: &SceneOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let builtin =
            Model::BUILTINS.iter().copied().find(|name| path == Path::new(name) && !options.files.has(path));
        if builtin.is_some()
            || ["glb", "gltf", "obj", "vrm", "fbx", "ply", "stl", "blend", "tif", "tiff"]
                .contains(&extension.as_str())
        {
            return Self::of_model(path, builtin, options);
        }
        let start = options
            .files
            .read_start(path, &options.limits)
            .map_err(|error| with_suggestion(error.in_file(path), &options.files))?;
        if ["csv", "tsv", "geojson", "geojsonl"].contains(&extension.as_str()) {
            let cause =
                "this is a table, not a scene; name it in a scene file, under [[batch]], as `placements`";
            return Err(Error::malformed(cause).in_file(path));
        }
        if extension != "toml"
            && (start.starts_with(b"glTF")
                || land::recognises(&start)
                || ply::recognises(&start)
                || start.trim_ascii_start().starts_with(b"{"))
        {
            return Self::of_model(path, None, options);
        }
        if let Some(error) = foreign::explain(&start, Some(path)) {
            return Err(error.in_file(path));
        }
        if options.clip.is_some() {
            let cause = "a clip can be chosen only for a model that is shown alone; give a thing of this scene a `clip`";
            return Err(Error::malformed(cause).in_file(path));
        }
        let (folder, bytes) =
            (path.parent().unwrap_or(Path::new("")), options.files.read(path, &options.limits)?);
        let mut file = Self::read(&bytes, folder, options).map_err(|error| error.in_file(path))?;
        file.files.insert(0, path.to_owned());
        Ok(file)
    }

    /// Reads the text of a scene file whose paths are relative to `folder`.
    pub fn read(text: &[u8], folder: impl AsRef<Path>, options: &SceneOptions) -> Result<Self, Error> {
        limits::check("bytes in the scene file", text.len() as u64, MOST_BYTES)?;
        let source = Source::new(text)?;
        let document = source.parse().map_err(|mistake| source.report(mistake))?;
        let plan =
            Plan::read(Table::root(&document), folder.as_ref()).map_err(|mistake| source.report(mistake))?;
        let mut file = Self::load(&plan, options).0;
        doubts::note_byte_colours(document.get_ref(), &mut file.notes);
        Ok(file)
    }

    fn of_model(path: &Path, builtin: Option<&'static str>, options: &SceneOptions) -> Result<Self, Error> {
        let (file, failure) = Self::load(&Plan::of_model(path, builtin, options.clip.as_deref()), options);
        failure.map(|error| with_suggestion(error, &options.files)).map_or(Ok(file), Err)
    }

    fn load(plan: &Plan, options: &SceneOptions) -> (Self, Option<Error>) {
        let mut notes = Notes::default();
        let (assets, tables) = loading::load(plan, options, &mut notes);
        let mut assembly = Assembly::new(plan, &assets, tables, notes);
        let ground = assembly.ground(plan.camera.above);
        let Assembly { mut scene, spins, mut notes, rows, names, lock_borders, lands, .. } = assembly;
        if options.build_levels {
            levels::build(
                &mut scene,
                &lock_borders,
                |key| lands.iter().any(|land| land.0 == *key),
                &options.progress,
            );
        }
        let flight = plan.camera.resolve(&scene, options.aspect, ground, &mut notes);
        let mut files = plan.files();
        files.extend(
            assets
                .models
                .values()
                .flat_map(|loaded| loaded.side_files())
                .collect::<BTreeSet<_>>()
                .into_iter()
                .cloned(),
        );
        let (rows, names) = (rows.into_iter().collect(), names.into_iter().collect());
        (Self { scene, flight, spins, notes, files, rows, names }, assets.model_failure)
    }

    /// The scene at a moment. It depends on `seconds` alone, not on which moments were asked for before.
    ///
    /// Still things cost nothing. Spinning batches are rewritten in place, on all cores, so drop
    /// one frame's scene before asking for the next, or they are copied first.
    pub fn scene_at(&mut self, seconds: f64) -> Scene {
        self.spins.iter().for_each(|spin| spin.apply(&mut self.scene, seconds));
        self.scene.time = seconds;
        self.scene.camera = self.flight.camera_at(seconds);
        self.scene.share()
    }

    /// The camera of [`scene_at`](Self::scene_at), without the work of the rest.
    pub fn camera_at(&self, seconds: f64) -> Camera {
        self.flight.camera_at(seconds)
    }

    /// The things that [`scene_at`](Self::scene_at) places anew at each moment. The rest never change.
    pub fn spinning(&self) -> impl Iterator<Item = &Key> {
        self.spins.iter().map(|spin| &spin.key)
    }

    /// Replaces its [picture size](SceneOptions::picture_size), in pixels. A camera with no position frames the scene again.
    pub fn set_picture_size(&mut self, size: [u32; 2]) {
        self.flight.frame(aspect_of(size));
    }

    /// The point that the camera looks at, at time 0.
    pub fn target(&self) -> DVec3 {
        self.flight.target
    }

    /// For a batch read from a table, the row that each of its instances came from, in order of ID.
    ///
    /// Rows count from 0 below the header. Skipped rows count; empty rows and comments do not.
    pub fn rows(&self, key: impl Into<Key>) -> Option<impl Iterator<Item = usize>> {
        self.rows.get(&key.into()).map(RowNumbers::iter)
    }

    /// For a batch that a model file holds, the name of the node that placed one of its instances.
    pub fn name(&self, key: impl Into<Key>, instance: usize) -> Option<&str> {
        name_among(self.names.get(&key.into())?, instance)
    }

    /// What was left out or is in doubt.
    pub fn notes(&self) -> &Notes {
        &self.notes
    }

    /// The scene file, each file it names, whether or not it loaded, and the side files that its models read: what to
    /// watch, to reload on a change.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }
}

impl fmt::Debug for SceneFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneFile")
            .field("files", &self.files)
            .field("notes", &self.notes)
            .finish_non_exhaustive()
    }
}
