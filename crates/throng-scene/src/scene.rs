//! Everything that one frame shows.

use serde::{Deserialize, Serialize};
use throng_model::{Model, Revision};

use crate::entries::Entries;
use crate::{Camera, Detail, Environment, Fog, Key, Placed, Placement, Playback, Rig, Sky, Style, Sun, Wind};

/// How light too bright for the target is brought into range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ToneMapping {
    /// Values under 0.7 are untouched; brighter ones roll off towards white.
    #[default]
    Soft,
    /// Linear light is written as it is, for a host with its own tone mapping.
    None,
}

/// Everything that one frame shows. It is a plain value: state it afresh each frame, or keep it.
///
/// ```
/// # use throng_model::Model;
/// # use throng_scene::*;
/// let mut scene = Scene::new(Camera::look_at([0.0, 2.0, 6.0], [0.0; 3]));
/// scene.place("crate", &Model::cube(), Instance::at([0.0; 3])).colour([0.8, 0.5, 0.2]);
/// assert_eq!(scene.get("crate").unwrap().colour, [0.8, 0.5, 0.2]);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    /// Where it is seen from.
    pub camera: Camera,
    /// Seconds. Wind, clips and custom shaders follow it.
    pub time: f64,
    /// The single light, used unless there is a rig.
    pub sun: Option<Sun>,
    /// Several lights, which replace `sun`. A rig can hold a sun of its own.
    pub rig: Option<Rig>,
    /// The background and ambient light.
    pub sky: Sky,
    /// A picture of the surroundings, which takes the place of the sky's colours.
    pub environment: Option<Environment>,
    /// Distance fog.
    pub fog: Option<Fog>,
    /// Wind. `None` is still air.
    pub wind: Option<Wind>,
    /// Tolerance, fade width and density.
    pub detail: Detail,
    /// Multiplies all light before tone mapping.
    pub exposure: f32,
    /// How bright light is brought into range.
    pub tone_mapping: ToneMapping,
    placed: Entries,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new(Camera::default())
    }
}

impl Scene {
    /// An empty scene under the default sun and sky.
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            time: 0.0,
            sun: Some(Sun::default()),
            rig: None,
            sky: Sky::default(),
            environment: None,
            fog: None,
            wind: None,
            detail: Detail::default(),
            exposure: 1.0,
            tone_mapping: ToneMapping::default(),
            placed: Entries::new(),
        }
    }

    /// Adds a model under a key: at an [`Instance`](crate::Instance) or a matrix, or as a
    /// [`Batch`](crate::Batch), [`Population`](crate::Population), [`Scatter`](crate::Scatter) or
    /// [`GpuInstances`](crate::GpuInstances). Of two entries with one key, the first is drawn.
    #[inline]
    pub fn place(
        &mut self,
        key: impl Into<Key>,
        model: &Model,
        placement: impl Into<Placement>,
    ) -> &mut Placed {
        // `push` would build the entry on the stack and copy it, which takes longer than all the rest.
        let placed = self.placed.edit();
        let index = placed.len();
        placed.extend(std::iter::once_with(|| Placed {
            // First, because the count's atomic increment waits for every write before it.
            model: model.clone(),
            key: key.into(),
            placement: placement.into(),
            colour: [1.0; 3],
            playback: Playback::NONE,
            category: None,
            style: Style::default(),
        }));
        &mut placed[index]
    }

    /// Everything placed, in the order given.
    pub fn placed(&self) -> &[Placed] {
        self.placed.all()
    }

    /// Everything placed, to edit.
    pub fn placed_mut(&mut self) -> &mut [Placed] {
        self.placed.edit()
    }

    /// The entry with this key. This is a linear search.
    pub fn get(&self, key: impl Into<Key>) -> Option<&Placed> {
        let key = key.into();
        self.placed().iter().find(|placed| placed.key == key)
    }

    /// The entry with this key, to edit.
    pub fn get_mut(&mut self, key: impl Into<Key>) -> Option<&mut Placed> {
        let key = key.into();
        self.placed.edit().iter_mut().find(|placed| placed.key == key)
    }

    /// Takes out the entry with this key.
    pub fn remove(&mut self, key: impl Into<Key>) -> Option<Placed> {
        let key = key.into();
        let index = self.placed().iter().position(|placed| placed.key == key)?;
        Some(self.placed.edit().remove(index))
    }

    /// Takes out everything placed, keeping the camera, light and air, and the list's memory.
    pub fn clear(&mut self) {
        self.placed.edit().clear();
    }

    /// A clone that shares this scene's list until either is edited, so that it costs the same however many things there are.
    pub fn share(&mut self) -> Self {
        self.placed.share();
        self.clone()
    }

    /// The same for as long as nothing placed is edited.
    pub(crate) fn revision(&self) -> Revision {
        self.placed.revision()
    }

    /// The sun that lights the scene: the rig's if there is a rig.
    pub fn active_sun(&self) -> Option<Sun> {
        self.rig.as_ref().map_or(self.sun, Rig::sun)
    }
}
