//! How far it is through a solid, from each of its facets.

use glam::Vec3;
use rayon::prelude::*;

use super::Facet;
use crate::Bounds;
use crate::bvh::Bvh;

/// The distance along a ray to a facet's back. Leaves, and fronts, are no end to a solid.
fn to_back(facet: &Facet, origin: Vec3, direction: Vec3) -> Option<f32> {
    let [a, b, c] = facet.corners.map(|corner| corner - origin);
    let volumes = Vec3::new(b.cross(c).dot(direction), c.cross(a).dot(direction), a.cross(b).dot(direction));
    let is_met = volumes.min_element() >= -1e-4 * volumes.element_sum() && volumes.element_sum() > 0.0;
    Some(a.dot(b.cross(c)) / volumes.element_sum()).filter(|&distance| is_met && distance > 0.0)
}

/// Sets the thickness of each solid facet that has a back.
pub(super) fn measure(facets: &mut [Facet]) {
    let solid = facets.iter().enumerate().filter(|(_, facet)| !facet.is_leaf);
    let tree = Bvh::new(&solid.map(|(index, facet)| (Bounds::of(facet.corners), index)).collect::<Vec<_>>());
    let through = |(own, facet): (usize, &Facet)| {
        let (origin, direction) = (facet.corners.iter().sum::<Vec3>() / 3.0, -facet.normal());
        let per_step = Vec3::select(direction.cmpeq(Vec3::ZERO), Vec3::splat(1e30), direction.recip());
        let entry = |bounds: &Bounds| {
            let ends = [bounds.min, bounds.max].map(|corner| (corner - origin) * per_step);
            let (near, far) =
                (ends[0].min(ends[1]).max_element().max(0.0), ends[0].max(ends[1]).min_element());
            if near <= far * 1.0001 { near } else { f32::INFINITY }
        };
        let mut nearest = f32::MAX;
        tree.search(if facet.is_leaf { -1.0 } else { nearest }, entry, |other| {
            nearest = to_back(&facets[other], origin, direction)
                .filter(|_| other != own)
                .map_or(nearest, |it| it.min(nearest));
            nearest
        });
        Some(nearest).filter(|&nearest| nearest < f32::MAX)
    };
    let found: Vec<_> = facets.par_iter().enumerate().with_min_len(4096).map(through).collect();
    facets.iter_mut().zip(found).for_each(|(facet, thickness)| facet.thickness = thickness);
}
