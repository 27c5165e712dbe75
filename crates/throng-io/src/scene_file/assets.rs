//! The models, images and shaders that a scene names, once they are loaded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use throng_model::{Model, Texture};
use throng_scene::{Environment, Shader};

use super::table::{Parsed, Value};
use crate::{Error, Land, Loaded};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum ModelName {
    Builtin(&'static str),
    File(PathBuf),
    /// A height map, and the photograph over it.
    Draped([PathBuf; 2]),
}

impl ModelName {
    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Builtin(_) => &[],
            Self::File(path) => std::slice::from_ref(path),
            Self::Draped(paths) => paths,
        }
    }

    pub fn read(value: Value, folder: &Path) -> Parsed<Self> {
        let (path, text) = (value.path(folder)?, value.text()?.trim());
        let builtin = Model::BUILTINS.iter().find(|name| name.eq_ignore_ascii_case(text));
        Ok(builtin.map_or(Self::File(path), |name| Self::Builtin(name)))
    }
}

/// What could be loaded. The rest has left an error in the notes.
pub(super) struct Assets {
    pub models: BTreeMap<(ModelName, Form), Loaded>,
    /// The models that are height maps, in the order that their `company` counts in. One that failed is `None`.
    pub lands: Vec<(ModelName, Option<Land>)>,
    pub images: BTreeMap<PathBuf, Texture>,
    pub shaders: BTreeMap<PathBuf, Shader>,
    pub environment: Option<Environment>,
    /// Why the first model that failed did so.
    pub model_failure: Option<Error>,
}

/// What a thing needs of a model file that may hold instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// Its instances and its repeated meshes are batches.
    Apart,
    /// Only its instances are.
    Instanced,
    /// One model.
    Whole,
}

impl Assets {
    pub fn model(&self, name: &ModelName, form: Form) -> Option<&Loaded> {
        self.models.get(&(name.clone(), form))
    }

    /// With its place among the lands.
    pub fn land(&self, name: &ModelName) -> Option<(usize, &Land)> {
        let number = self.lands.iter().position(|land| land.0 == *name)?;
        Some((number, self.lands[number].1.as_ref()?))
    }

    pub fn image(&self, path: &Path) -> Option<&Texture> {
        self.images.get(path)
    }

    pub fn shader(&self, path: &Path) -> Option<&Shader> {
        self.shaders.get(path)
    }
}
