//! A scene as Python keeps it: things are found by key, batches follow their edits, and a scene file's motion goes on.

use std::collections::HashMap;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use throng::io::SceneFile;
use throng::{Key, Model, Placed, Placement, Scene};

use crate::batch::Batch;
use crate::work::lock;

/// A batch that Python holds, and how many of its edits the scene has.
pub struct Link {
    pub handle: Py<Batch>,
    pub edits: u64,
}

#[derive(Default)]
pub struct Stage {
    pub scene: Scene,
    pub file: Option<SceneFile>,
    /// The file's spinning things whose placements the user has not touched.
    pub spinning: Vec<Key>,
    indices: HashMap<Key, usize>,
    links: HashMap<Key, Link>,
}

impl Stage {
    pub fn new(scene: Scene, file: Option<SceneFile>, spinning: Vec<Key>) -> Self {
        let mut stage = Self { scene, file, spinning, ..Self::default() };
        stage.index();
        stage
    }

    /// Of two things with one key, the first counts.
    fn index(&mut self) {
        let keys = self.scene.placed().iter().map(|placed| placed.key.clone());
        self.indices = keys.enumerate().rev().map(|(index, key)| (key, index)).collect();
    }

    pub fn holds(&self, key: &Key) -> bool {
        self.indices.contains_key(key)
    }

    fn index_of(&self, key: &Key) -> PyResult<usize> {
        self.indices
            .get(key)
            .copied()
            .ok_or_else(|| PyKeyError::new_err(format!("`{key}` is not in the scene")))
    }

    pub fn get(&self, key: &Key) -> PyResult<&Placed> {
        Ok(&self.scene.placed()[self.index_of(key)?])
    }

    pub fn get_mut(&mut self, key: &Key) -> PyResult<&mut Placed> {
        let index = self.index_of(key)?;
        Ok(&mut self.scene.placed_mut()[index])
    }

    /// A thing that is placed again keeps its turn, and so its IDs.
    pub fn get_or_add(&mut self, key: &Key, model: &Model) -> &mut Placed {
        let index = *self.indices.entry(key.clone()).or_insert_with(|| {
            self.scene.place(key, model, throng::Instance::default());
            self.scene.placed().len() - 1
        });
        &mut self.scene.placed_mut()[index]
    }

    pub fn remove(&mut self, key: &Key) -> PyResult<()> {
        self.index_of(key)?;
        while self.scene.remove(key).is_some() {}
        self.release(key);
        self.index();
        Ok(())
    }

    /// Has a thing's placement stop following a batch or the file.
    pub fn release(&mut self, key: &Key) {
        self.links.remove(key);
        self.spinning.retain(|spinning| spinning != key);
    }

    /// Has a thing follow a batch.
    pub fn link(&mut self, key: &Key, link: Link) {
        self.links.insert(key.clone(), link);
    }

    pub fn linked(&self, key: &Key) -> Option<&Py<Batch>> {
        self.links.get(key).map(|link| &link.handle)
    }

    /// The scene, with its batches' edits.
    pub fn current(&mut self) -> Scene {
        for (key, link) in &mut self.links {
            let own = lock(&link.handle.get().0);
            if std::mem::replace(&mut link.edits, own.edits) != own.edits {
                self.scene.placed_mut()[self.indices[key]].placement = own.batch.clone().into();
                self.spinning.retain(|spinning| spinning != key);
            }
        }
        self.scene.share()
    }

    /// The same at another time.
    pub fn at(&mut self, seconds: f64) -> Scene {
        let mut scene = self.current();
        if let Some(file) = self.file.as_mut().filter(|_| seconds != scene.time && !self.spinning.is_empty())
        {
            for turned in file.scene_at(seconds).placed().iter().filter(|it| self.spinning.contains(&it.key))
            {
                scene.placed_mut()[self.indices[&turned.key]].placement = turned.placement.clone();
            }
        }
        scene.time = seconds;
        scene
    }

    pub fn set_time(&mut self, seconds: f64) {
        self.scene = self.at(seconds);
        for (key, link) in self.spinning.iter().filter_map(|key| Some((key, self.links.get(key)?))) {
            if let Placement::Batch(batch) = &self.scene.placed()[self.indices[key]].placement {
                lock(&link.handle.get().0).batch = batch.clone();
            }
        }
    }
}
