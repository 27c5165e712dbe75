//! The files that `render` writes.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use throng::io::write_atomically;
use throng::{IdRange, Key, Picture};

use crate::failure::{Failure, Outcome};

/// What the table of IDs says of a batch's instances: their `rows`, where instance n is not row n, or their `names`.
pub type Rows = HashMap<Key, (&'static str, Value)>;

/// Where one frame goes.
#[derive(Clone)]
pub struct Outputs {
    pub colour: PathBuf,
    pub depth: Option<PathBuf>,
    pub ids: Option<PathBuf>,
    pub normals: Option<PathBuf>,
    pub motion: Option<PathBuf>,
    pub classes: Option<PathBuf>,
}

impl Outputs {
    /// Finds mistakes before the work is done, rather than after. `lists` are the files that cover every frame.
    pub fn check(&self, lists: &[PathBuf]) -> Outcome {
        check_name(&self.colour, &["png", "jpg", "jpeg", "exr"], "the picture is a PNG, a JPEG or an EXR")?;
        for array in
            [&self.depth, &self.ids, &self.classes, &self.normals, &self.motion].into_iter().flatten()
        {
            check_name(array, &["npy"], "depth, IDs, classes, normals and motion are NumPy arrays")?;
        }
        lists.iter().try_for_each(|list| check_name(list, &["json"], "cameras and annotations are JSON"))?;
        let paths = [&self.paths(), lists].concat();
        for (index, path) in paths.iter().enumerate() {
            if paths[..index].contains(path) {
                return Err(Failure::Usage(format!("two outputs would both be {}", path.display())));
            }
            check_writable(path)?;
        }
        Ok(())
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let [table, names] =
            [&self.ids, &self.classes].map(|it| it.as_ref().map(|it| it.with_extension("json")));
        let others = [&self.depth, &self.ids, &table, &self.classes, &names, &self.normals, &self.motion];
        others.into_iter().flatten().chain([&self.colour]).cloned().collect()
    }

    pub fn numbered(&self, frame: u32) -> Self {
        let number = |path: &PathBuf| numbered(path, frame);
        Self {
            colour: number(&self.colour),
            depth: self.depth.as_ref().map(number),
            ids: self.ids.as_ref().map(number),
            normals: self.normals.as_ref().map(number),
            motion: self.motion.as_ref().map(number),
            classes: self.classes.as_ref().map(number),
        }
    }

    pub fn write(&self, picture: &Picture, rows: &Rows) -> Outcome {
        let (rows_down, columns) = (picture.colour.height, picture.colour.width);
        picture.colour.save(&self.colour)?;
        if let (Some(path), Some(depth)) = (&self.depth, &picture.depth) {
            write_npy(path, "<f4", &[rows_down, columns], depth.iter().map(|metres| metres.to_le_bytes()))?;
        }
        if let (Some(path), Some(ids)) = (&self.ids, &picture.ids) {
            write_npy(path, "<u4", &[rows_down, columns], ids.pixels.iter().map(|id| id.to_le_bytes()))?;
            write_json_list(
                &path.with_extension("json"),
                ids.table().iter().map(|range| id_entry(range, rows)),
            )?;
        }
        if let (Some(path), Some(ids)) = (&self.classes, &picture.ids) {
            write_npy(path, "<u4", &[rows_down, columns], ids.classes().into_iter().map(u32::to_le_bytes))?;
            let category = |(id, key): (u32, &Key)| json!({ "id": id, "name": key.to_string() });
            write_json_list(&path.with_extension("json"), (1..).zip(ids.categories()).map(category))?;
        }
        let vectors = [
            (&self.normals, picture.normals.as_ref().map(|it| it.as_flattened()), 3),
            (&self.motion, picture.motion.as_ref().map(|it| it.as_flattened()), 2),
        ];
        for (path, values, length) in vectors {
            if let Some((path, values)) = path.as_ref().zip(values) {
                write_npy(
                    path,
                    "<f4",
                    &[rows_down, columns, length],
                    values.iter().map(|value| value.to_le_bytes()),
                )?;
            }
        }
        Ok(())
    }
}

/// Refuses a name that promises another format, which may well be a file that the user wants to keep.
fn check_name(path: &Path, extensions: &[&str], format: &str) -> Outcome {
    let known = [
        "png", "npy", "jpg", "jpeg", "webp", "gif", "bmp", "tif", "tiff", "exr", "toml", "csv", "glb", "gltf",
    ];
    if has_extension(path, &known) && !has_extension(path, extensions) {
        return Err(Failure::Usage(format!("{}: {format}; name it .{}", path.display(), extensions[0])));
    }
    Ok(())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

pub fn check_writable(path: &Path) -> Outcome {
    let nearest = path.ancestors().skip(1).find(|folder| folder.exists());
    let cause = match nearest {
        _ if path.is_dir() => "it is a folder".to_owned(),
        Some(file) if !file.is_dir() => format!("{} is not a folder", file.display()),
        _ => return Ok(()),
    };
    Err(Failure::Other(format!("{}: cannot be written: {cause}", path.display())))
}

/// Refuses an output that is one of the `inputs` under any name.
pub fn spare_inputs(outputs: impl IntoIterator<Item = PathBuf>, inputs: &[PathBuf]) -> Outcome {
    let inputs: Vec<_> = inputs.iter().filter(|input| input.is_file()).collect();
    let size = |path: &Path| path.metadata().ok().map(|metadata| metadata.len());
    let sizes: Vec<_> = inputs.iter().map(|input| size(input)).collect();
    // A name may pass through a folder that is still to be made: `new/../leaf.png`.
    for output in
        outputs.into_iter().flat_map(|path| [path_clean::clean(&path), path]).filter(|path| path.is_file())
    {
        let own = size(&output);
        let mut alike = inputs.iter().zip(&sizes).filter(|it| *it.1 == own);
        if let Some((input, _)) =
            alike.find(|(input, _)| same_file::is_same_file(input, &output).unwrap_or(false))
        {
            let (output, input) = (output.display(), input.display());
            return Err(Failure::Usage(format!(
                "{output}: writing it would replace an input, {input}; choose another name"
            )));
        }
    }
    Ok(())
}

/// The width does not depend on the range, so that a job split between machines gives the same names.
fn numbered(path: &Path, frame: u32) -> PathBuf {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    if let Some((before, width, after)) = split_at_number(name) {
        return path.with_file_name(format!("{before}{frame:0width$}{after}"));
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{frame:04}"));
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}

/// The text before a run of `#` or a `%04d`, the digits that asks for, and the text after.
fn split_at_number(name: &str) -> Option<(&str, usize, &str)> {
    if let Some(start) = name.find('#') {
        let after = name[start..].trim_start_matches('#');
        return Some((&name[..start], name.len() - start - after.len(), after));
    }
    let (before, rest) = name.split_once('%')?;
    let (width, after) = rest.split_once('d')?;
    Some((before, if width.is_empty() { 1 } else { width.parse::<u8>().ok()?.into() }, after))
}

/// NumPy's format 1.0: a magic string, then a Python dictionary padded to a multiple of 64 bytes, then the rows.
fn write_npy(path: &Path, kind: &str, shape: &[u32], mut values: impl Iterator<Item = [u8; 4]>) -> Outcome {
    const HEADER_BYTES: u16 = 128 - 10;
    let shape = shape.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    Ok(write_atomically(path, |file| {
        file.write_all(b"\x93NUMPY\x01\x00")?;
        file.write_all(&HEADER_BYTES.to_le_bytes())?;
        writeln!(file, "{header:0$}", usize::from(HEADER_BYTES) - 1)?;
        values.try_for_each(|bytes| file.write_all(&bytes))
    })?)
}

/// With a line for each entry.
pub fn write_json_list(path: &Path, entries: impl Iterator<Item = Value>) -> Outcome {
    let lines: Vec<_> = entries.map(|entry| format!("\n  {entry}")).collect();
    Ok(write_atomically(path, |file| writeln!(file, "[{}\n]", lines.join(",")))?)
}

fn id_entry(range: &IdRange, rows: &Rows) -> Value {
    let mut entry = json!({ "key": range.key.to_string(), "first": range.first, "count": range.count });
    if let Some((field, list)) = rows.get(&range.key) {
        entry[*field] = list.clone();
    }
    entry
}
