//! How far a model reaches: at rest, in one pose, and over all its levels and clips.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::memo::once;
use crate::mesh::GRAIN;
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

    /// The greatest of what `measure` gives for these vertices at rest, by `greater`.
    fn greatest<T: Copy + Send + Sync>(
        &self,
        parts: &[(&Part, Vec<u32>)],
        least: T,
        measure: impl Fn(Vec3) -> T + Sync,
        greater: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let of_part = |(part, used): &(&Part, Vec<u32>)| {
            let (binding, palette) = (self.skeleton().binding(part), self.rest_palette());
            let of_some = |some: &[u32]| {
                some.iter().map(|&vertex| measure(palette.place(part, binding, vertex))).fold(least, &greater)
            };
            used.par_chunks(GRAIN).map(of_some).reduce_with(&greater).unwrap_or(least)
        };
        parts.iter().map(of_part).fold(least, &greater)
    }

    fn box_round(&self, parts: &[(&Part, Vec<u32>)]) -> Bounds {
        self.greatest(parts, Bounds::EMPTY, |point| Bounds { min: point, max: point }, Bounds::union)
    }

    fn farthest(&self, parts: &[(&Part, Vec<u32>)], from: Vec3) -> f32 {
        self.greatest(parts, 0.0, |point| point.distance_squared(from), f32::max).sqrt()
    }

    /// The parts of all levels with the vertices they use, less those that add nothing to an earlier one.
    fn distinct_parts(&self) -> impl Iterator<Item = (&Part, Vec<u32>)> {
        let mut complete = HashSet::new();
        // A hierarchy's levels have only points of the full model.
        let own = &self.levels()[self.hierarchy().map_or(0, |hierarchy| hierarchy.top()) + 1..];
        self.parts().iter().chain(own.iter().flat_map(|level| &level.parts)).filter_map(move |part| {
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
        once::<Vec<Reach>>(&self.geometry().cache.reach, || {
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
        if self.origin() != DVec3::ZERO {
            return self.at_origin(self.about_own_origin().rest_envelope());
        }
        *once(&self.geometry().cache.rest_envelope, || {
            let parts: Vec<_> = self.parts().iter().map(|part| (part, part.mesh.used_vertices())).collect();
            let bounds = self.box_round(&parts).or_origin();
            (bounds, Sphere { centre: bounds.centre(), radius: self.farthest(&parts, bounds.centre()) })
        })
    }

    fn at_origin(&self, (Bounds { min, max }, sphere): (Bounds, Sphere)) -> (Bounds, Sphere) {
        let [min, max, centre] =
            [min, max, sphere.centre].map(|point| (point.as_dvec3() + self.origin()).as_vec3());
        (Bounds { min, max }, Sphere { centre, radius: sphere.radius + centre.length() * f32::EPSILON })
    }

    fn envelope(&self) -> (Bounds, Sphere) {
        if self.origin() != DVec3::ZERO {
            return self.at_origin(self.about_own_origin().envelope());
        }
        let moving = if self.clips().is_empty() { &[] } else { &self.travels()[..self.clips().len()] };
        *once(&self.geometry().cache.envelope, || {
            let parts: Vec<_> = self.distinct_parts().collect();
            let at_rest = self.box_round(&parts);
            let bounds = moving.iter().fold(at_rest, |all, travel| all.union(travel.bounds)).or_origin();
            let centre = bounds.centre();
            let mut radius = self.farthest(&parts, centre);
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
