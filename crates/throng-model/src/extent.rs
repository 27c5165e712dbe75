//! How far a model reaches: at rest, in one pose, and over all its levels and clips.

use std::collections::HashSet;
use std::sync::Arc;

use glam::Vec3;

use crate::reach::Reach;
use crate::{Bounds, Model, Palette, Part, Sphere};

impl Model {
    /// The box round the full mesh at rest.
    pub fn bounds(&self) -> Bounds {
        self.rest_envelope().0
    }

    /// A box that holds every level through the whole motion of every clip.
    pub fn draw_bounds(&self) -> Bounds {
        self.envelope().0
    }

    /// A sphere that holds every level through the whole motion of every clip.
    pub fn bounding_sphere(&self) -> Sphere {
        self.envelope().1
    }

    /// A box that holds every level in one pose. It is cheap, and may be a little large.
    pub fn posed_bounds(&self, palette: &Palette) -> Bounds {
        Bounds::of(self.reach().iter().flat_map(|reach| reach.corners(palette))).or_origin()
    }

    fn rest_points<'a>(&'a self, part: &'a Part, used: Vec<u32>) -> impl Iterator<Item = Vec3> + 'a {
        let (binding, palette) = (self.skeleton().binding(part), self.rest_palette());
        used.into_iter().map(move |vertex| palette.place(part, binding, vertex))
    }

    /// The parts of all levels with the vertices they use, less those that add nothing to an earlier one.
    fn distinct_parts(&self) -> impl Iterator<Item = (&Part, Vec<u32>)> {
        let mut complete = HashSet::new();
        self.levels().iter().flat_map(|level| &level.parts).filter_map(move |part| {
            let key = (Arc::as_ptr(part.mesh.vertices()), part.node, part.skin);
            if complete.contains(&key) {
                return None;
            }
            let used = part.mesh.used_vertices();
            if used.len() == part.mesh.vertices().len() {
                complete.insert(key);
            }
            Some((part, used))
        })
    }

    fn reach(&self) -> &[Reach] {
        self.geometry().cache.reach.get_or_init(|| {
            self.distinct_parts()
                .map(|(part, used)| Reach::of(part, &used, self.skeleton().binding(part)))
                .collect()
        })
    }

    /// Times that follow a clip closely: its keys, with steps between them.
    fn sample_times(&self, clip: usize) -> Vec<f32> {
        let mut keys: Vec<f32> =
            self.clips()[clip].channels.iter().flat_map(|c| c.times.iter().copied()).collect();
        keys.sort_by(f32::total_cmp);
        keys.dedup();
        let steps = (256 / keys.len().max(1)).clamp(2, 32);
        let between =
            keys.windows(2).flat_map(|k| (0..steps).map(|s| k[0] + (k[1] - k[0]) * s as f32 / steps as f32));
        between.chain(keys.last().copied()).collect()
    }

    /// A box and a sphere that hold the full mesh at rest, which is what an impostor shows.
    #[doc(hidden)]
    pub fn rest_envelope(&self) -> (Bounds, Sphere) {
        *self.geometry().cache.rest_envelope.get_or_init(|| {
            let used = self.parts().iter().flat_map(|part| self.rest_points(part, part.mesh.used_vertices()));
            let rest: Vec<Vec3> = used.collect();
            enclose(|point| rest.iter().copied().for_each(point))
        })
    }

    fn envelope(&self) -> (Bounds, Sphere) {
        *self.geometry().cache.envelope.get_or_init(|| {
            let rest: Vec<Vec3> =
                self.distinct_parts().flat_map(|(part, used)| self.rest_points(part, used)).collect();
            let (bounds, Sphere { centre, radius }) = enclose(|point| {
                rest.iter().copied().for_each(&mut *point);
                for clip in 0..self.clips().len() {
                    for seconds in self.sample_times(clip) {
                        let palette = self.palette(&self.pose_at(clip, seconds));
                        self.reach().iter().flat_map(|reach| reach.corners(&palette)).for_each(&mut *point);
                    }
                }
            });
            // An arc bulges a little between two samples of a clip.
            let margin = if self.clips().is_empty() { 0.0 } else { radius * 0.01 };
            (
                Bounds { min: bounds.min - margin, max: bounds.max + margin },
                Sphere { centre, radius: radius + margin },
            )
        })
    }
}

/// A box and a sphere round the points that `visit` gives.
pub(crate) fn enclose(visit: impl Fn(&mut dyn FnMut(Vec3))) -> (Bounds, Sphere) {
    let mut bounds = Bounds::EMPTY;
    visit(&mut |point| bounds = bounds.including(point));
    let bounds = bounds.or_origin();
    let (centre, mut radius) = (bounds.centre(), 0.0_f32);
    visit(&mut |point| radius = radius.max(point.distance(centre)));
    (bounds, Sphere { centre, radius })
}
