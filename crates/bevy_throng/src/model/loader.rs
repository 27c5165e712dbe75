//! Reads model files through the asset server.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use serde::{Deserialize, Serialize};
use throng::io::{Files, ModelLoader};
use throng::{LevelOptions, Model};

use super::asset::ThrongModel;

/// How a file becomes a [`ThrongModel`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ThrongLoaderSettings {
    /// Whether to build levels of detail if the file has none. On by default.
    pub build_levels: bool,
}

impl Default for ThrongLoaderSettings {
    fn default() -> Self {
        Self { build_levels: true }
    }
}

/// It claims no extension, so a `.glb` that is asked for as anything else still goes to Bevy's loader.
#[derive(TypePath)]
pub struct Loader;

/// Each file that has been asked for: its bytes, or why there are none.
type Fetched = BTreeMap<PathBuf, Result<Arc<[u8]>, String>>;

/// Throng reads side files as it meets them, and Bevy's readers must be awaited. So a reading goes without those that have
/// not been fetched, and names them.
fn read(
    path: &Path,
    fetched: Fetched,
    build_levels: bool,
) -> Result<Result<Model, throng::io::Error>, BTreeSet<PathBuf>> {
    let wanted = Arc::new(Mutex::new(BTreeSet::new()));
    let wishes = wanted.clone();
    let files = Files::from_fn(move |path| match fetched.get(path) {
        Some(file) => file.as_deref().map(Vec::from).map_err(|cause| io::Error::other(cause.clone())),
        None => {
            wishes.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
            Err(io::ErrorKind::NotFound.into())
        }
    });
    let loaded =
        ModelLoader::new().files(files).asset_root("").merge_instances(true).build_levels(false).open(path);
    let wanted = std::mem::take(&mut *wanted.lock().unwrap_or_else(PoisonError::into_inner));
    if !wanted.is_empty() {
        return Err(wanted);
    }
    Ok(loaded.map(|mut loaded| {
        if build_levels {
            loaded.model.build_levels(LevelOptions::default());
        }
        loaded.model
    }))
}

impl AssetLoader for Loader {
    type Asset = ThrongModel;
    type Settings = ThrongLoaderSettings;
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        &ThrongLoaderSettings { build_levels }: &ThrongLoaderSettings,
        context: &mut LoadContext<'_>,
    ) -> Result<ThrongModel, BevyError> {
        let (path, source) = (context.path().path().to_owned(), context.path().source().clone_owned());
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let mut fetched = Fetched::from([(path.clone(), Ok(bytes.into()))]);
        loop {
            let (path, known) = (path.clone(), fetched.clone());
            let wanted = match AsyncComputeTaskPool::get()
                .spawn(async move { read(&path, known, build_levels) })
                .await
            {
                Ok(model) => return Ok(model?.into()),
                Err(wanted) => wanted,
            };
            for path in wanted {
                let file =
                    context.read_asset_bytes(AssetPath::from_path(&path).with_source(source.clone())).await;
                fetched.insert(path, file.map(Arc::from).map_err(|error| error.to_string()));
            }
        }
    }
}
