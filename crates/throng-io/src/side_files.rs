//! The buffers, images and material libraries that a model names, and where they may be.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use data_url::DataUrl;
use percent_encoding::percent_decode_str;

use crate::limits::Budget;
use crate::{Error, ErrorKind, Files};

/// Reads side files, confined to the model's folder tree and the asset root.
#[derive(Debug)]
pub(crate) struct SideFiles<'a> {
    files: &'a Files,
    /// Canonical. Relative names start at the first; with none, only data URIs can be read.
    roots: Vec<PathBuf>,
    budget: &'a Budget,
    /// Those that have been read.
    found: Mutex<BTreeSet<PathBuf>>,
}

impl<'a> SideFiles<'a> {
    pub fn new(
        files: &'a Files,
        folder: Option<&Path>,
        asset_root: Option<&Path>,
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        let canonical = |root: &Path| files.real_folder(root).map_err(|error| error.within(root.display()));
        let roots = folder.into_iter().chain(asset_root).map(canonical).collect::<Result<_, _>>()?;
        Ok(Self { files, roots, budget, found: Mutex::default() })
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.found.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }

    /// Reads what a glTF `uri` stands for.
    pub fn read_uri(&self, uri: &str) -> Result<Bytes, Error> {
        if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
            return decode_data_uri(uri);
        }
        match percent_decode_str(uri).decode_utf8() {
            // Some exporters escape nothing, so a `%20` may be part of the name.
            Ok(name) if name != uri => self.read(&name).or_else(|error| self.read(uri).map_err(|_| error)),
            _ => self.read(uri),
        }
    }

    /// Reads a file by the name that the model gives it.
    pub fn read(&self, name: &str) -> Result<Bytes, Error> {
        let read = || {
            let path = self.find(&name.replace('\\', "/"))?;
            self.found.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone());
            let bytes = self
                .files
                .read(path, &self.budget.limits)
                .map_err(|error| Error::new(error.kind(), error.cause()))?;
            self.budget.spend(bytes.len(), 1)?;
            Ok(Bytes::from(bytes))
        };
        read().map_err(|error: Error| error.within(format_args!("`{name:.200}`")))
    }

    fn find(&self, name: &str) -> Result<PathBuf, Error> {
        let forbidden = |cause| Error::new(ErrorKind::Forbidden, cause);
        let outside = || forbidden("it is outside the model's folder; set an asset root that holds it");
        if is_url(name) {
            return Err(forbidden("it is a URL, and those are never fetched"));
        }
        let Some(folder) = self.roots.first() else {
            return Err(forbidden("a model read from memory has no side files, unless an asset root is set"));
        };
        let allowed = |path: &Path| self.roots.iter().any(|root| is_under(root, path));
        // Checked by name first, so that the answer does not tell whether a file outside exists.
        let path = path_clean::clean(folder.join(name));
        if !allowed(&path) {
            return Err(outside());
        }
        let real = self.files.real_file(&path).or_else(|error| {
            let root = self.roots.iter().find(|root| is_under(root, &path));
            self.files.real_file(&root.and_then(|root| in_any_case(self.files, root, &path)).ok_or(error)?)
        })?;
        if allowed(&real) { Ok(real) } else { Err(outside()) }
    }
}

/// The root of supplied files may be the empty path, with which every path starts.
fn is_under(root: &Path, path: &Path) -> bool {
    path.strip_prefix(root)
        .is_ok_and(|rest| rest.components().all(|part| matches!(part, Component::Normal(_))))
}

/// One letter before the colon is a Windows drive, not a scheme.
fn is_url(name: &str) -> bool {
    let is_scheme = |text: &str| {
        text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    name.starts_with("//") || name.split_once(":/").is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// Models made where letter case does not matter often get it wrong.
fn in_any_case(files: &Files, root: &Path, path: &Path) -> Option<PathBuf> {
    path.strip_prefix(root).ok()?.iter().try_fold(root.to_owned(), |folder, wanted| {
        files
            .within(&folder)
            .filter(|it| it.file_name().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
            .min()
    })
}

fn decode_data_uri(uri: &str) -> Result<Bytes, Error> {
    let url = DataUrl::process(uri).map_err(|_| Error::malformed("a data URI has no comma"))?;
    let bytes =
        url.decode_to_vec().map_err(|error| Error::malformed(format!("a data URI is not base64: {error}")));
    Ok(bytes?.0.into())
}
