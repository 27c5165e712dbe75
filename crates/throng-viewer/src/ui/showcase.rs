//! A model on its own: its levels side by side, or a field of copies.

use throng::cull::{View, switch_distances};
use throng::glam::{DVec3, Mat3};
use throng::{Batch, Camera, Instance, Placed, Playback, Scene};

use super::overlay::Overlay;
use crate::report::grouped;

/// Copies are laid in strips this wide, so that neighbours in the batch are neighbours on the ground.
const STRIP: usize = 16;

pub struct Showcase {
    /// The light, the sky and the model alone, as `throng render` would draw it but for sky occlusion.
    original: Scene,
    /// Where each level stands, the impostor last.
    stands: Vec<DVec3>,
    /// Metres from one stand to the next.
    across: f64,
    copies: Option<Batch>,
    turned_at: f64,
}

impl Showcase {
    /// `original` holds one thing. The levels are arranged to fill a view `aspect` times as wide as tall.
    pub fn new(mut original: Scene, aspect: f64) -> Self {
        original.sky.occlusion = true;
        let model = &original.placed()[0].model;
        let count = model.levels().len() + usize::from(model.impostor().is_some());
        let size = (model.bounds().max - model.bounds().min).as_dvec3();
        // Each stand has room for a label, however thin or flat the model is.
        let room = size.max_element().max(1e-6);
        let (across, down) = (size.x.max(room * 0.9) * 1.15, size.y + room * 0.6);
        let extent =
            |columns: usize| (columns as f64 * across / aspect).max(count.div_ceil(columns) as f64 * down);
        let columns = (1..=count).min_by(|&a, &b| extent(a).total_cmp(&extent(b))).unwrap_or(1);
        let stand =
            |level| DVec3::new((level % columns) as f64 * across, (level / columns) as f64 * -down, 0.0);
        Self { stands: (0..count).map(stand).collect(), across, original, copies: None, turned_at: f64::NAN }
    }

    fn thing(&self) -> &Placed {
        &self.original.placed()[0]
    }

    /// More than one copy replaces the row of levels. The camera is aimed for either, but not framed.
    pub fn set_count(&mut self, count: usize) {
        let (side, spacing) =
            ((count as f64).sqrt().ceil() as usize, self.thing().model.bounding_sphere().radius * 2.2);
        let strip = STRIP.min(side);
        let copy = |id: usize| {
            let (column, row) = (id / (strip * side) * strip + id % strip, id / strip % side);
            Instance::at([column as f32 * spacing, 0.0, row as f32 * -spacing]).wind_phase(id as f32)
        };
        self.copies = (count > 1).then(|| Batch::from_fn(count, copy).dynamic());
        self.turned_at = f64::NAN;
        self.original.camera = match self.copies {
            Some(_) => Camera::look_at([1.0, 0.8, 2.0], [0.0; 3]),
            // A long lens, so that every level is seen from nearly the same side.
            None => Camera::look_at([0.0, 0.15, 1.0], [0.0; 3]).fov(15_f32.to_radians()),
        };
    }

    pub fn set_camera(&mut self, camera: Camera) {
        self.original.camera = camera;
    }

    pub fn scene_at(&mut self, seconds: f64) -> Scene {
        let (mut scene, model) = (self.original.clone(), self.thing().model.clone());
        let first = (!model.clips().is_empty()).then_some(0);
        let playback = self.thing().playback.clip().or(first).map_or(Playback::NONE, Playback::of);
        scene.clear();
        scene.time = seconds;
        if let Some(copies) = &mut self.copies {
            if std::mem::replace(&mut self.turned_at, seconds) != seconds {
                copies
                    .update(|id, copy| copy.basis = Mat3::from_rotation_y(seconds as f32 + (id % 63) as f32));
            }
            scene.place("copies", &model, &*copies).play(playback);
        } else {
            for (level, &stand) in self.stands.iter().enumerate() {
                scene
                    .place(format!("level {level}"), &model, Instance::at(stand))
                    .level(level)
                    .play(playback);
            }
        }
        scene
    }

    /// Under each level: its size, its error, and where it takes over through a 60° lens at this `size`.
    pub fn label(&self, overlay: &Overlay, size: [u32; 2], tolerance: f32) {
        if self.copies.is_some() {
            return;
        }
        let mut model = self.thing().model.clone();
        model.set_tolerance(tolerance);
        let (bounds, distances) =
            (model.bounds(), switch_distances(&model, &View::new(&Camera::default(), size), 1.0));
        let foot = bounds.min.midpoint(bounds.max).with_y(bounds.min.y).as_dvec3();
        for (level, (stand, distance)) in self.stands.iter().zip(distances).enumerate() {
            let (what, error) = match model.levels().get(level) {
                Some(mesh) => (format!("{} triangles", grouped(mesh.triangles() as u64)), mesh.error),
                None => ("impostor".to_owned(), model.impostor().map_or(0.0, |impostor| impostor.error)),
            };
            let text = match level {
                0 => format!("0: {what}\nfull mesh"),
                _ => format!("{level}: {what}\nerror {}\nfrom {}", length(error), length(distance)),
            };
            overlay.label(*stand + foot, self.across, text);
        }
    }
}

fn length(metres: f32) -> String {
    match metres {
        ..0.01 => format!("{:.2} mm", metres * 1000.0),
        ..1.0 => format!("{:.0} mm", metres * 1000.0),
        _ => format!("{metres:.1} m"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use throng::{Model, Placement};

    use super::*;

    fn showcase() -> Showcase {
        let mut scene = Scene::default();
        scene.place("model", &Model::sphere(), Instance::default());
        Showcase::new(scene, 1.5)
    }

    #[test]
    fn every_level_is_shown_once() {
        let scene = showcase().scene_at(0.0);
        let forced: Vec<_> =
            scene.placed().iter().map(|placed| usize::from(placed.style.level.unwrap())).collect();
        let count = Model::sphere().levels().len() + usize::from(Model::sphere().impostor().is_some());
        assert_eq!(forced, (0..count).collect::<Vec<_>>());
    }

    #[test]
    fn copies_stand_apart_and_turn_only_with_time() {
        for count in [2, 17, 1000] {
            let mut showcase = showcase();
            showcase.set_count(count);
            let scene = showcase.scene_at(1.0);
            let Placement::Batch(copies) = &scene.placed()[0].placement else { panic!("not a batch") };
            let spots: HashSet<_> = copies.iter().map(|(_, copy)| copy.position.as_ivec3()).collect();
            assert_eq!(spots.len(), count);
            assert!(showcase.scene_at(1.0) == scene && showcase.scene_at(2.0).placed() != scene.placed());
        }
    }
}
