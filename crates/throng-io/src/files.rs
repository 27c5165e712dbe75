//! Where files come from: the disk, or the caller.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::panic::AssertUnwindSafe;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;

use crate::{Error, ErrorKind, Limits, limits};

type Fetch = dyn Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync;

/// Files that stand in for the disk: in a browser, an archive or a database. A loader that is given them reads nothing else.
///
/// Paths name them as they would on a disk. Clones share them.
///
/// ```
/// # use throng_io::{Files, SceneFile, SceneOptions};
/// let files = Files::new([
///     ("park.toml", "[[batch]]\nmodel = 'cube'\nplacements = 'tables/crates.csv'"),
///     ("tables/crates.csv", "x,y,z\n0,0,0\n4,0,0"),
/// ]);
/// let park = SceneFile::open("park.toml", &SceneOptions::default().files(files))?;
/// assert!(park.notes().is_empty());
/// # Ok::<(), throng_io::Error>(())
/// ```
#[derive(Clone)]
pub struct Files(Option<Arc<Supply>>);

struct Supply {
    held: Mutex<BTreeMap<PathBuf, Result<Bytes, Error>>>,
    fetch: Option<AssertUnwindSafe<Box<Fetch>>>,
}

/// Without `.`, and with `..` only at the start. The current folder is the empty path.
fn tidy(path: &Path) -> PathBuf {
    path_clean::clean(path).components().filter(|part| *part != Component::CurDir).collect()
}

impl Supply {
    fn held(&self) -> std::sync::MutexGuard<'_, BTreeMap<PathBuf, Result<Bytes, Error>>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, path: &Path) -> Result<Bytes, Error> {
        let path = tidy(path);
        let known = self.held().get(&path).cloned();
        known.unwrap_or_else(|| {
            let fetch = self.fetch.as_ref().ok_or(io::Error::from(io::ErrorKind::NotFound))?;
            let fetched = (fetch.0)(&path).map(Bytes::from).map_err(Error::from);
            self.held().entry(path).or_insert(fetched).clone()
        })
    }
}

impl Files {
    pub(crate) const DISK: Self = Self(None);

    /// Files that are in memory, each with its path.
    pub fn new(files: impl IntoIterator<Item = (impl AsRef<Path>, impl Into<Vec<u8>>)>) -> Self {
        let held = files.into_iter().map(|(path, bytes)| (tidy(path.as_ref()), Ok(bytes.into().into())));
        Self(Some(Arc::new(Supply { held: Mutex::new(held.collect()), fetch: None })))
    }

    /// Files that `fetch` gives as they are needed. Each answer is kept for as long as these are.
    ///
    /// A scene file may name any path, so `fetch` decides what is allowed. A path has no `.`, and `..` only at its start.
    pub fn from_fn(fetch: impl Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(Supply {
            held: Mutex::default(),
            fetch: Some(AssertUnwindSafe(Box::new(fetch))),
        })))
    }

    /// Also gives its length. It refuses a file past [`Limits::file_bytes`], and anything that is not a plain file, since a
    /// pipe or a device may never end.
    pub(crate) fn open(&self, path: &Path, limits: &Limits) -> Result<(Box<dyn Read>, u64), Error> {
        let allowed = |length| limits::check("bytes in the file", length, limits.file_bytes).map(|()| length);
        if let Some(supply) = &self.0 {
            let bytes = supply.get(path)?;
            let length = allowed(bytes.len() as u64)?;
            return Ok((Box::new(Cursor::new(bytes)), length));
        }
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            let what = if metadata.is_dir() { "a folder" } else { "a device or a pipe" };
            return Err(Error::new(ErrorKind::Io, format!("this is {what}, not a file")));
        }
        let length = allowed(metadata.len())?;
        Ok((Box::new(File::open(path)?), length))
    }

    /// Reads a whole file that [`open`](Self::open) allows, unless it is a Git LFS pointer.
    pub(crate) fn read(&self, path: impl AsRef<Path>, limits: &Limits) -> Result<Vec<u8>, Error> {
        let path = path.as_ref();
        let read = || {
            let (file, length) = self.open(path, limits)?;
            let mut bytes = Vec::with_capacity(length as usize);
            file.take(limits.file_bytes).read_to_end(&mut bytes)?;
            refuse_lfs_pointer(&bytes)?;
            Ok(bytes)
        };
        read().map_err(|error: Error| error.in_file(path))
    }

    /// The first bytes of a file, by which a large one can be refused without reading the rest.
    pub(crate) fn read_start(&self, path: &Path, limits: &Limits) -> Result<Vec<u8>, Error> {
        const START_BYTES: u64 = 1 << 16;
        let mut start = Vec::new();
        self.open(path, limits)?.0.take(START_BYTES).read_to_end(&mut start)?;
        Ok(start)
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        self.0.as_ref().map_or_else(|| path.is_file(), |supply| supply.get(path).is_ok())
    }

    /// The one path of a folder, whatever links lead to it.
    pub(crate) fn real_folder(&self, path: &Path) -> Result<PathBuf, Error> {
        Ok(if self.0.is_some() { tidy(path) } else { fs::canonicalize(path)? })
    }

    /// The same of a file, if it exists.
    pub(crate) fn real_file(&self, path: &Path) -> Result<PathBuf, Error> {
        self.0.iter().try_for_each(|supply| supply.get(path).map(drop))?;
        self.real_folder(path)
    }

    /// What is known to be in a folder.
    pub(crate) fn within(&self, folder: &Path) -> Box<dyn Iterator<Item = PathBuf>> {
        let Some(supply) = &self.0 else {
            return Box::new(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        };
        let (folder, held) = (tidy(folder), supply.held());
        let step = |path: &PathBuf| Some(folder.join(path.strip_prefix(&folder).ok()?.iter().next()?));
        Box::new(
            Vec::from_iter(held.iter().filter(|it| it.1.is_ok()).filter_map(|it| step(it.0))).into_iter(),
        )
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(supply) => f.debug_set().entries(supply.held().keys()).finish(),
            None => f.write_str("the disk"),
        }
    }
}

/// A clone made without Git LFS holds a few lines of text in place of each large file.
pub(crate) fn refuse_lfs_pointer(bytes: &[u8]) -> Result<(), Error> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::malformed("this is a Git LFS pointer, not the file itself; run `git lfs pull`"));
    }
    Ok(())
}

/// The folder that holds `path`: the current one for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
