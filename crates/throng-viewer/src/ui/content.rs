//! What the viewer shows: a scene over time, with what the viewer needs to know about it.

use std::path::{Path, PathBuf};

use throng::glam::DVec3;
use throng::io::SceneFile;
use throng::{Gpu, Notes, Placed, Placement, Scene};

use super::navigation::Navigation;
use super::overlay::Overlay;
use super::selection::placed_corners;
use super::showcase::Showcase;
use crate::Subject;

/// A loaded scene, ready for a [`Viewer`](super::Viewer).
pub struct Content {
    /// The file's path, or the gallery scene's name.
    pub path: PathBuf,
    /// What loading left out or doubts.
    pub notes: Notes,
    /// Metres from the scene's camera to what it looks at.
    pub(super) pivot_distance: f64,
    subject: Subject,
    showcase: Option<Showcase>,
    count: Option<usize>,
}

impl Content {
    /// A model alone gets so many `copies`, laid out for a picture of `size` pixels.
    pub fn new(path: &Path, mut subject: Subject, copies: Option<usize>, size: [u32; 2]) -> Self {
        let is_scene_file = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let is_model = subject.file().is_some() && !is_scene_file;
        let scene = subject.scene_at(0.0);
        let is_alone = matches!(scene.placed(), [Placed { placement: Placement::One(_), .. }]);
        let aspect = f64::from(size[0]) / f64::from(size[1]);
        let mut content = Self {
            path: path.to_owned(),
            notes: subject.file().map(|file| file.notes().clone()).unwrap_or_default(),
            pivot_distance: pivot_distance(&subject, &scene),
            showcase: (is_model && is_alone).then(|| Showcase::new(scene, aspect)),
            count: if let Subject::Gallery { count, .. } = subject { Some(count) } else { None },
            subject,
        };
        if content.showcase.is_some() {
            content.set_count(copies.unwrap_or(1), aspect);
        }
        content
    }

    pub(super) fn file(&self) -> Option<&SceneFile> {
        self.subject.file()
    }

    /// Only the viewer's thread may call it, since the scene may then submit work.
    pub(super) fn attach(&mut self, gpu: Gpu) {
        self.subject.attach(gpu);
    }

    /// The files to watch.
    pub fn files(&self) -> &[PathBuf] {
        self.file().map_or(&[], SceneFile::files)
    }

    /// What the count dial shows. A scene file says for itself how much it holds.
    pub fn count(&self) -> Option<usize> {
        self.count
    }

    /// Lays out this many copies of a model, framed. False for anything else, which must be built anew.
    pub(super) fn set_count(&mut self, count: usize, aspect: f64) -> bool {
        let Some(showcase) = &mut self.showcase else { return false };
        showcase.set_count(count);
        let scene = showcase.scene_at(0.0);
        let mut navigation = Navigation::new(&scene.camera, 1.0);
        scene_bounds(&scene).into_iter().for_each(|bounds| navigation.frame(bounds, aspect));
        showcase.set_camera(navigation.camera());
        (self.pivot_distance, self.count) = (navigation.distance(), Some(count));
        true
    }

    /// The scene at a moment.
    pub fn scene_at(&mut self, seconds: f64) -> Scene {
        match &mut self.showcase {
            Some(showcase) => showcase.scene_at(seconds),
            None => self.subject.scene_at(seconds),
        }
    }

    pub(super) fn label(&self, overlay: &Overlay, size: [u32; 2], tolerance: f32) {
        self.showcase.iter().for_each(|showcase| showcase.label(overlay, size, tolerance));
    }
}

/// To a scene file's target; or else to the surface in the middle of the view, or lower down.
fn pivot_distance(subject: &Subject, scene: &Scene) -> f64 {
    let surface = |down| scene.pick(scene.camera.ray([0.5, down], [1, 1])).map(|hit| hit.point);
    let pivot = match subject {
        Subject::File(file) => Some(file.target()),
        Subject::Gallery { .. } => [0.5, 0.7, 0.9].into_iter().find_map(surface),
    };
    let distance = pivot.map(|pivot| pivot.distance(scene.camera.position()));
    distance.filter(|distance| distance.is_normal()).unwrap_or(20.0)
}

pub fn bounds_of(points: impl IntoIterator<Item = DVec3>) -> Option<[DVec3; 2]> {
    let boxes = points.into_iter().filter(|point| point.is_finite()).map(|point| [point; 2]);
    boxes.reduce(|[min, max], [point, _]| [min.min(point), max.max(point)])
}

/// A box round every visible object and batch.
pub fn scene_bounds(scene: &Scene) -> Option<[DVec3; 2]> {
    let (mut points, mut batches) = (Vec::new(), Scene::default());
    for placed in scene.placed().iter().filter(|placed| placed.style.visible) {
        match &placed.placement {
            Placement::One(instance) => points.extend(placed_corners(&placed.model, instance)),
            Placement::Batch(batch) => _ = batches.place(&placed.key, &placed.model, batch),
            _ => {}
        }
    }
    bounds_of(points.into_iter().chain(throng::cell_bounds(&batches).into_iter().flatten()))
}
