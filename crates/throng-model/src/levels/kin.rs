//! Which of the full mesh's vertices a level's own vertices stand for.

use glam::Vec3;

use super::nearest::Nearest;
use super::topology::{area_vector, corners};
use crate::Mesh;

impl Mesh {
    /// For each vertex of `level`, the nearest one of this mesh, on the same side of any seam. For savers, which have
    /// attributes that a mesh does not hold.
    #[doc(hidden)]
    pub fn nearest_vertices(&self, level: &Self) -> Vec<u32> {
        let [full, simple]: [&[Vec3]; 2] =
            [self, level].map(|mesh| bytemuck::cast_slice(&mesh.vertices().positions));
        let faces = Nearest::sorted(full, self.faces());
        let (tree, mut hint) = (Nearest::new(full, &faces), 0);
        let mut nearest = vec![None; simple.len()];
        for &face in level.faces() {
            let points = corners(simple, face);
            let (middle, normal) = (points.iter().sum::<Vec3>() / 3.0, area_vector(points));
            let faces_alike = |found: usize| {
                faces.get(found).is_some_and(|&other| area_vector(corners(full, other)).dot(normal) >= 0.0)
            };
            for (vertex, point) in face.into_iter().zip(points) {
                nearest[vertex as usize].get_or_insert_with(|| {
                    hint = tree
                        .closest(point.lerp(middle, 0.01), f32::INFINITY, hint, faces_alike)
                        .unwrap_or(hint);
                    let gap = |&i: &u32| full[i as usize].distance_squared(point).to_bits();
                    faces.get(hint).into_iter().flatten().copied().min_by_key(gap).unwrap_or(0)
                });
            }
        }
        nearest.into_iter().map(Option::unwrap_or_default).collect()
    }
}
