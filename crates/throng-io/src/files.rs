//! Reading whole files.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use crate::{Error, ErrorKind, Limits, limits};

/// Refuses a file past [`Limits::file_bytes`], and anything that is not a plain file, since a pipe or a device may never end.
pub(crate) fn open_file(path: &Path, limits: &Limits) -> Result<File, Error> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a device or a pipe" };
        return Err(Error::new(ErrorKind::Io, format!("this is {what}, not a file")));
    }
    limits::check("bytes in the file", metadata.len(), limits.file_bytes)?;
    Ok(File::open(path)?)
}

/// Reads a whole file that [`open_file`] allows, unless it is a Git LFS pointer.
pub(crate) fn read_file(path: impl AsRef<Path>, limits: &Limits) -> Result<Vec<u8>, Error> {
    let path = path.as_ref();
    let read = || {
        let file = open_file(path, limits)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limits.file_bytes) as usize);
        file.take(limits.file_bytes).read_to_end(&mut bytes)?;
        refuse_lfs_pointer(&bytes)?;
        Ok(bytes)
    };
    read().map_err(|error: Error| error.in_file(path))
}

/// The first bytes of a file, by which a large one can be refused without reading the rest.
pub(crate) fn read_start(path: &Path, limits: &Limits) -> Result<Vec<u8>, Error> {
    const START_BYTES: u64 = 1 << 16;
    let mut start = Vec::new();
    open_file(path, limits)?.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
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
