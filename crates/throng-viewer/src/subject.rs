//! A scene over time.

use throng::io::SceneFile;
use throng::{Gpu, Scene};

use crate::gallery::{Entry, Exhibit};

/// What a user asked to see.
pub enum Subject {
    /// A scene file, or a model alone.
    File(Box<SceneFile>),
    /// A gallery scene.
    Gallery {
        /// What brings it to each moment.
        exhibit: Exhibit,
        /// How many of its main thing it holds.
        count: usize,
        /// Where it is drawn, once that is known.
        gpu: Option<Gpu>,
    },
}

impl Subject {
    /// `built` is what the entry's `build` gave for this count.
    pub fn of_gallery(entry: &Entry, built: Scene, count: usize) -> Self {
        Self::Gallery { exhibit: (entry.animate)(built, count), count, gpu: None }
    }

    /// `None` for a gallery scene.
    pub fn file(&self) -> Option<&SceneFile> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    /// Says where it will be drawn.
    pub fn attach(&mut self, device: Gpu) {
        if let Self::Gallery { gpu, .. } = self {
            *gpu = Some(device);
        }
    }

    /// The scene at a moment.
    pub fn scene_at(&mut self, seconds: f64) -> Scene {
        match self {
            Self::File(file) => file.scene_at(seconds),
            Self::Gallery { exhibit, gpu, .. } => exhibit(seconds, gpu.as_ref()),
        }
    }
}
