//! Labels in the format of the COCO data set.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use throng_io::{Error, ErrorKind, write_atomically};

use crate::headless::{Ids, InstanceBox};

/// The version of what Throng adds to the format.
const VERSION: u32 = 1;

/// One picture's COCO annotations: a box, an area and a run-length mask for each instance that it shows.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct CocoFrame {
    images: [Image; 1],
    categories: Vec<Category>,
    annotations: Vec<Annotation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Image {
    id: u64,
    file_name: String,
    width: u32,
    height: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Category {
    id: u32,
    name: String,
    supercategory: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Annotation {
    id: u64,
    image_id: u64,
    category_id: u32,
    bbox: [u32; 4],
    area: u32,
    iscrowd: u8,
    segmentation: Mask,
    instance_id: u32,
    key: String,
    instance: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mask {
    size: [u32; 2],
    counts: String,
}

impl CocoFrame {
    /// The annotations of a picture of `size` pixels, from its [`ids`](crate::Picture::ids) and its
    /// [`boxes`](crate::Picture::boxes). `number` is its image's ID.
    pub fn new(
        number: u64,
        file_name: &str,
        [width, height]: [u32; 2],
        ids: &Ids,
        boxes: &[InstanceBox],
    ) -> Self {
        let mut runs = runs_of(&ids.pixels, width as usize);
        let annotation = |shown: &InstanceBox| {
            let (range, mut runs) = (ids.range_of(shown.id)?, runs.remove(&shown.id)?);
            runs.lengths.extend(Some(ids.pixels.len() as u32 - runs.end).filter(|&rest| rest > 0));
            Some(Annotation {
                id: 0,
                image_id: number,
                category_id: range.class,
                bbox: shown.xywh(),
                area: shown.area,
                iscrowd: 0,
                segmentation: Mask { size: [height, width], counts: compress(&runs.lengths) },
                instance_id: shown.id,
                key: range.key.to_string(),
                instance: shown.id - range.first,
            })
        };
        let category = |(id, key)| Category { id, name: format!("{key}"), supercategory: String::new() };
        Self {
            images: [Image { id: number, file_name: file_name.to_owned(), width, height }],
            categories: (1..).zip(ids.categories()).map(category).collect(),
            annotations: boxes.iter().filter_map(annotation).collect(),
        }
    }

    /// Reads a file in which one frame was [saved](Self::save_all).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let refusal =
            |error| Error::new(ErrorKind::Malformed, format!("it is not one frame's annotations: {error}"));
        let read = || serde_json::from_slice(&std::fs::read(&path)?).map_err(refusal);
        read().map_err(|error| error.in_file(&path))
    }

    /// Writes one COCO file, atomically, holding only one of `frames` at a time. Annotations are numbered from 1. Categories are
    /// matched by name, and keep the numbers of the first frame's classes. After an error, any file that was there is unchanged.
    pub fn save_all(
        path: impl AsRef<Path>,
        frames: impl IntoIterator<Item = Result<Self, Error>>,
    ) -> Result<(), Error> {
        write_atomically(path, |file| {
            write(file, frames.into_iter().map(|frame| frame.map_err(io::Error::other)))
        })
    }
}

fn write(file: &mut dyn Write, frames: impl Iterator<Item = io::Result<CocoFrame>>) -> io::Result<()> {
    let (mut images, mut categories, mut numbers, mut count) = (Vec::new(), Vec::new(), HashMap::new(), 0);
    write!(
        file,
        r#"{{"info":{{"description":"Drawn by Throng","throng_version":{VERSION}}},"licenses":[],"annotations":["#
    )?;
    for frame in frames {
        let (frame, mut renumbered) = (frame?, FxHashMap::default());
        for category in frame.categories {
            let own = category.id;
            let id = *numbers.entry(category.name.clone()).or_insert_with(|| {
                categories.push(Category { id: categories.len() as u32 + 1, ..category });
                categories.len() as u32
            });
            renumbered.insert(own, id);
        }
        for annotation in frame.annotations {
            count += 1;
            let category_id = renumbered.get(&annotation.category_id).copied().unwrap_or_default();
            file.write_all(if count == 1 { b"\n" } else { b",\n" })?;
            file.write_all(&serde_json::to_vec(&Annotation { id: count, category_id, ..annotation })?)?;
        }
        images.extend(frame.images);
    }
    let (images, categories) = (serde_json::to_string(&images)?, serde_json::to_string(&categories)?);
    writeln!(file, "\n],\n\"images\":{images},\n\"categories\":{categories}}}")
}

/// The lengths of the runs of pixels that lack an ID and that have it, in turn, and where the last ends.
#[derive(Default)]
struct Runs {
    lengths: Vec<u32>,
    end: u32,
}

/// Down each column in turn, for every ID at once.
fn runs_of(pixels: &[u32], width: usize) -> FxHashMap<u32, Runs> {
    let columns: Vec<u32> = (0..width).flat_map(|x| pixels.iter().skip(x).step_by(width)).copied().collect();
    let (mut all, mut start) = (FxHashMap::<u32, Runs>::default(), 0);
    for run in columns.chunk_by(|a, b| a == b) {
        let (runs, length) = (all.entry(run[0]).or_default(), run.len() as u32);
        runs.lengths.extend([start - runs.end, length]);
        start += length;
        runs.end = start;
    }
    all
}

/// COCO's text for run lengths: from the fourth on, each less the one two before; then five bits to a character, low bits
/// first, in two's complement, with 32 added where more follow and 48 to make it printable.
fn compress(lengths: &[u32]) -> String {
    let mut text = String::new();
    for (index, &length) in lengths.iter().enumerate() {
        let mut rest = i64::from(length) - if index > 2 { i64::from(lengths[index - 2]) } else { 0 };
        while !(-16..16).contains(&rest) {
            text.push(char::from(48 + 32 + (rest & 31) as u8));
            rest >>= 5;
        }
        text.push(char::from(48 + (rest & 31) as u8));
    }
    text
}
