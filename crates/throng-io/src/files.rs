//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use crate::{Error, ErrorKind, Limits, limits};

/// Reads a whole file. Refuses one past [`Limits::file_bytes`], a Git LFS pointer, and anything that is not
/// a plain file, since a pipe or a device may never end.
pub(crate) fn read_file(path: impl AsRef<Path>, limits: &Limits) -> Result<Vec<u8>, Error> {
    let path = path.as_ref();
    let read = || {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            let what = if metadata.is_dir() { "a folder" } else { "a device or a pipe" };
            return Err(Error::new(ErrorKind::Io, format!("this is {what}, not a file")));
        }
        limits::check("bytes in the file", metadata.len(), limits.file_bytes)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        File::open(path)?.take(limits.file_bytes).read_to_end(&mut bytes)?;
        refuse_lfs_pointer(&bytes)?;
        Ok(bytes)
    };
    read().map_err(|error| error.in_file(path))
}

/// A clone made without Git LFS holds a few lines of text in place of each large file.
pub(crate) fn refuse_lfs_pointer(bytes: &[u8]) -> Result<(), Error> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::malformed("this is a Git LFS pointer, not the file itself; run `git lfs pull`"));
    }
    Ok(())
}

/// Writes a file so that it is either the old one or the whole new one, even if the process is killed or
/// the disk fills: `write` fills a temporary file beside it, which then takes its place.
///
/// A symbolic link is followed, and an existing file keeps its permissions. A device or a pipe, which
/// cannot be replaced, is written to directly.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let path = path.as_ref();
    replace(path, write).map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
            _ => error.to_string(),
        };
        Error::new(ErrorKind::Io, format!("cannot be written: {cause}")).in_file(path)
    })
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fill(&File::options().write(true).open(path)?, write);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    // `File::create_new` honours the umask; a plain temporary file would be private to its owner.
    let temporary = tempfile::Builder::new()
        .prefix(".throng-")
        .suffix(".tmp")
        .make_in(folder_of(&target), |name| File::create_new(name))?;
    fill(temporary.as_file(), write)?;
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(&target)?;
    Ok(())
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::new(file);
    write(&mut writer)?;
    writer.flush()
}

/// The folder that holds `path`: the current one for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes eight-bit RGBA pixels, row by row from the top, as a PNG. The file is replaced whole or not at all.
pub fn save_png(path: impl AsRef<Path>, [width, height]: [u32; 2], pixels: &[u8]) -> Result<(), Error> {
    use image::ImageEncoder;
    write_atomically(path, |file| {
        if pixels.len() as u64 != 4 * u64::from(width) * u64::from(height) {
            return Err(io::Error::other(format!("{} bytes are not {width}x{height} pixels", pixels.len())));
        }
        let encoder = image::codecs::png::PngEncoder::new(file);
        encoder.write_image(pixels, width, height, image::ExtendedColorType::Rgba8).map_err(io::Error::other)
    })
}
