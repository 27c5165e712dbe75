//! The files of `render` that cover every frame: its cameras, and its COCO annotations.

use std::path::{Path, PathBuf, absolute};

use serde_json::{Value, json};
use throng::{Camera, CocoFrame, Picture};

use crate::failure::{Failure, Outcome};
use crate::outputs::write_json_list;

pub struct Lists {
    pub cameras: Option<PathBuf>,
    pub coco: Option<PathBuf>,
}

/// What they say of one frame.
pub struct Entry {
    frame: u32,
    camera: Option<Value>,
    annotations: Option<CocoFrame>,
}

impl Lists {
    pub fn paths(&self) -> Vec<PathBuf> {
        self.cameras.iter().chain(&self.coco).cloned().collect()
    }

    /// All but the annotations, which need the picture.
    pub fn begin_entry(&self, frame: u32, file: &Path, camera: &Camera, size: [u32; 2]) -> Outcome<Entry> {
        let describe = |list: &PathBuf| {
            let refusal = "--cameras cannot describe an orthographic camera, which has no K; give the scene's camera a `fov`";
            let calibration = camera.to_opencv(size).ok_or_else(|| Failure::Usage(refusal.into()))?;
            let ((k, world_to_camera), [width, height]) = (calibration.to_rows(), size);
            let file_name = name_from(list, file);
            Outcome::Ok(json!({
                "frame": frame, "file_name": file_name, "width": width, "height": height,
                "K": k, "world_to_camera": world_to_camera,
            }))
        };
        Ok(Entry { frame, camera: self.cameras.as_ref().map(describe).transpose()?, annotations: None })
    }

    pub fn finish_entry(&self, entry: Entry, file: &Path, picture: &Picture) -> Entry {
        let (labels, size) =
            (picture.ids.as_ref().zip(picture.boxes.as_ref()), [picture.colour.width, picture.colour.height]);
        let annotations = self.coco.as_ref().zip(labels).map(|(list, (ids, boxes))| {
            CocoFrame::new(entry.frame.into(), &name_from(list, file), size, ids, boxes)
        });
        Entry { annotations, ..entry }
    }

    pub fn write(&self, mut entries: Vec<Entry>) -> Outcome {
        entries.sort_by_key(|entry| entry.frame);
        if let Some(path) = &self.cameras {
            write_json_list(path, entries.iter_mut().filter_map(|entry| entry.camera.take()))?;
        }
        if let Some(path) = &self.coco {
            CocoFrame::save_all(path, entries.into_iter().filter_map(|entry| entry.annotations).map(Ok))?;
        }
        Ok(())
    }
}

/// The way to `file` from the folder of `list`, so that the two can be moved together.
fn name_from(list: &Path, file: &Path) -> String {
    let [list, file] = [list, file].map(|path| path_clean::clean(absolute(path).unwrap_or(path.to_owned())));
    let way = list.parent().and_then(|folder| pathdiff::diff_paths(&file, folder)).unwrap_or(file);
    way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
