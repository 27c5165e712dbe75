//! Writing files, so that nothing is lost when that goes wrong.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageBuffer, ImageEncoder, ImageFormat, Rgb32FImage, Rgba};
use tempfile::NamedTempFile;
use throng_model::linear_from_srgb;

use crate::files::folder_of;
use crate::{Error, ErrorKind};

const TEMPORARY: [&str; 2] = [".throng-", ".tmp"];
/// As many as Linux follows.
const MOST_LINKS: usize = 40;
const JPEG_QUALITY: u8 = 95;

/// Writes a file so that it is either the old one or the whole new one, even if the process is killed or
/// the disk fills: `write` fills a temporary file beside it, which then takes its place.
///
/// A symbolic link is followed, even to a file that does not exist yet. A missing folder is made, and an existing file
/// keeps its permissions. A device or a pipe, which cannot be replaced, is written to directly. The first write to a
/// folder clears the temporary files that killed processes left there.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let path = path.as_ref();
    replace(path, write)
        .map_err(|error| Error::new(ErrorKind::Io, format!("cannot be written: {error}")).in_file(path))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fill(&File::options().write(true).open(path)?, write);
    }
    let links = std::iter::successors(Some(path.to_owned()), |link| {
        Some(folder_of(link).join(link.read_link().ok()?))
    });
    let target = links.take(MOST_LINKS).last().filter(|end| !end.is_symlink());
    let target = target.ok_or_else(|| io::Error::other("its links form a circle"))?;
    let folder = folder_of(&target);
    fs::create_dir_all(folder)?;
    clear_abandoned(folder);
    let temporary = claim(folder)?;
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

/// A temporary file, locked for as long as this process has it open.
fn claim(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        // `File::create_new` honours the umask; a plain temporary file would be private to its owner.
        let temporary = tempfile::Builder::new()
            .prefix(TEMPORARY[0])
            .suffix(TEMPORARY[1])
            .make_in(folder, |name| File::create_new(name))?;
        // Another process may have cleared it before it was locked. Where there are no locks, nobody clears it.
        if temporary.as_file().lock().is_err() || temporary.path().exists() {
            return Ok(temporary);
        }
    }
}

/// Once for each folder, which may hold a long sequence of frames.
fn clear_abandoned(folder: &Path) {
    static CLEARED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !CLEARED.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned()) {
        return;
    }
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random =
            name.to_str().and_then(|name| name.strip_prefix(TEMPORARY[0])?.strip_suffix(TEMPORARY[1]));
        if random.is_some_and(|random| random.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// Writes eight-bit RGBA pixels, row by row from the top, as a PNG. The file is replaced whole or not at all.
pub fn save_png(path: impl AsRef<Path>, size: [u32; 2], pixels: &[u8]) -> Result<(), Error> {
    save_as(path.as_ref(), ImageFormat::Png, size, pixels)
}

/// As [`save_png`], but `.jpg` and `.jpeg` get a JPEG, and `.exr` gets OpenEXR in linear light. Those have no alpha.
pub fn save_image(path: impl AsRef<Path>, size: [u32; 2], pixels: &[u8]) -> Result<(), Error> {
    save_as(path.as_ref(), ImageFormat::from_path(&path).unwrap_or(ImageFormat::Png), size, pixels)
}

fn save_as(path: &Path, format: ImageFormat, [width, height]: [u32; 2], pixels: &[u8]) -> Result<(), Error> {
    write_atomically(path, |file| {
        let fits = pixels.len() as u64 == 4 * u64::from(width) * u64::from(height);
        let image = ImageBuffer::<Rgba<u8>, _>::from_raw(width, height, pixels).filter(|_| fits);
        let image = image.ok_or_else(|| {
            io::Error::other(format!("{} bytes are not {width}x{height} pixels", pixels.len()))
        })?;
        match format {
            ImageFormat::Jpeg => JpegEncoder::new_with_quality(file, JPEG_QUALITY)
                .encode_image(&image)
                .map_err(io::Error::other),
            ImageFormat::OpenExr => {
                let linear: [f32; 256] = std::array::from_fn(|byte| linear_from_srgb(byte as f32 / 255.0));
                let texel =
                    |x, y| [0, 1, 2].map(|channel| linear[usize::from(image[(x, y)][channel])]).into();
                let mut bytes = Cursor::new(Vec::new());
                Rgb32FImage::from_fn(width, height, texel)
                    .write_to(&mut bytes, format)
                    .map_err(io::Error::other)?;
                file.write_all(bytes.get_ref())
            }
            _ => PngEncoder::new(file)
                .write_image(pixels, width, height, ExtendedColorType::Rgba8)
                .map_err(io::Error::other),
        }
    })
}
