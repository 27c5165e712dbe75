use glam::Vec3;

use crate::bvh::Bvh;
use crate::{Bounds, Part};

/// The rest pose, prepared for many rays.
pub(crate) struct Caster {
    tree: Bvh,
    /// The number of triangles before each part.
    starts: Vec<usize>,
}

impl Caster {
    /// `place` gives every vertex of a part, in model space.
    pub fn new(parts: &[Part], place: impl Fn(&Part) -> Vec<Vec3>) -> Self {
        let (mut triangles, mut starts) = (Vec::new(), Vec::new());
        for part in parts {
            starts.push(triangles.len());
            let positions = place(part);
            triangles.extend(part.mesh.faces().iter().map(|face| face.map(|i| positions[i as usize])));
        }
        Self { tree: Bvh::new(&triangles), starts }
    }

    /// As [`Bvh::search`], but `test` gets a triangle's corners, its part and its face in that part.
    pub fn search(
        &self,
        limit: f32,
        entry: impl Fn(&Bounds) -> f32,
        mut test: impl FnMut(&[Vec3; 3], usize, usize) -> f32,
    ) {
        self.tree.search(limit, entry, |corners, id| {
            let part = self.starts.partition_point(|&start| start <= id as usize) - 1;
            test(corners, part, id as usize - self.starts[part])
        });
    }
}
