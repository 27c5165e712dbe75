//! What the user clicked on.

use std::thread::{self, JoinHandle};

use eframe::egui::Color32;
use throng::glam::DVec3;
use throng::io::SceneFile;
use throng::{Hit, Instance, Model, Ray, Scene};

use super::overlay::{Overlay, corners};

#[derive(Default)]
pub struct Selection {
    hit: Option<Hit>,
    /// The first ray at a large mesh builds its search tree, which is too slow for the viewer's thread, if there are others.
    search: Option<JoinHandle<Option<Hit>>>,
}

/// The corners of a model's box, as one instance places them.
pub fn placed_corners(model: &Model, instance: &Instance) -> [DVec3; 8] {
    let (bounds, transform) =
        (model.about_own_origin().draw_bounds(), instance.moved_to(model.origin()).transform());
    corners([bounds.min.as_dvec3(), bounds.max.as_dvec3()]).map(|corner| transform.transform_point3(corner))
}

impl Selection {
    pub fn pick(&mut self, scene: &Scene, ray: Ray) {
        if cfg!(target_family = "wasm") {
            self.hit = scene.pick(ray);
        } else {
            let scene = scene.clone();
            self.search = Some(thread::spawn(move || scene.pick(ray)));
        }
    }

    pub fn hit(&self) -> Option<&Hit> {
        self.hit.as_ref()
    }

    /// Where the selected instance is now, if it is still in the scene.
    pub fn corners(&self, scene: &Scene) -> Option<[DVec3; 8]> {
        let hit = self.hit.as_ref()?;
        let placed = scene.get(&hit.key)?;
        let instance = placed.instance(hit.instance)?;
        Some(placed_corners(&placed.model, instance))
    }

    pub fn highlight(&mut self, overlay: &Overlay, scene: &Scene, file: Option<&SceneFile>) {
        if let Some(search) = self.search.take_if(|search| search.is_finished()) {
            self.hit = search.join().unwrap_or_default();
        }
        if let (Some(hit), Some(corners)) = (&self.hit, self.corners(scene)) {
            overlay.cage(corners, 2.0, Color32::YELLOW);
            let [x, y, z] = hit.point.to_array();
            let name = file
                .and_then(|file| file.name(&hit.key, hit.instance))
                .map_or(String::new(), |name| format!(": {name}"));
            overlay.label(
                hit.point,
                f64::INFINITY,
                format!("{}, instance {}{name}\nat {x:.2}, {y:.2}, {z:.2}", hit.key, hit.instance),
            );
        }
    }
}
