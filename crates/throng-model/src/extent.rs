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
            if complete.contains(&key) || part.mesh.triangles() == 0 {
                return None;
            }
            let used = part.mesh.used_vertices();
            if used.len() == part.mesh.vertices().len() {
                complete.insert(key);
            }
            Some((part, used))
        })
    }

    pub(crate) fn reach(&self) -> &[Reach] {
        self.geometry().cache.reach.get_or_init(|| {
            self.distinct_parts()
                .map(|(part, used)| Reach::of(part, &used, self.skeleton().binding(part)))
                .collect()
        })
    }

    /// [`bounding_sphere`](Self::bounding_sphere), grown to hold every blend of clips too.
    #[doc(hidden)]
    pub fn blend_sphere(&self) -> Sphere {
        let sphere = self.bounding_sphere();
        if self.clips().is_empty() {
            return sphere;
        }
        let travels = self.travels();
        let radius = *self.geometry().cache.blend_radius.get_or_init(|| {
            let spheres = self.blend_spheres(&Vec::from_iter(travels));
            let reaches = spheres.iter().map(|it| 1.01 * (it.centre.distance(sphere.centre) + it.radius));
            reaches.fold(sphere.radius, f32::max)
        });
        Sphere { radius, ..sphere }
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
        let moving = if self.clips().is_empty() { &[] } else { &self.travels()[..self.clips().len()] };
        *self.geometry().cache.envelope.get_or_init(|| {
            let rest: Vec<Vec3> =
                self.distinct_parts().flat_map(|(part, used)| self.rest_points(part, used)).collect();
            let at_rest = Bounds::of(rest.iter().copied());
            let bounds = moving.iter().fold(at_rest, |all, travel| all.union(travel.bounds)).or_origin();
            let centre = bounds.centre();
            let mut radius = rest.iter().map(|point| point.distance(centre)).fold(0.0, f32::max);
            for clip in 0..self.clips().len() {
                for seconds in self.sample_times(clip) {
                    let palette = self.palette(&self.pose_at(clip, seconds));
                    let corners = self.reach().iter().flat_map(|reach| reach.corners(&palette));
                    radius = corners.map(|point| point.distance(centre)).fold(radius, f32::max);
                }
            }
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
