use std::collections::BTreeMap;

use glam::Vec3;

use crate::{Binding, Bounds, Palette, Part};

/// The mesh-space boxes of one part, from which its box in any pose follows cheaply.
#[derive(Clone, Debug)]
pub(crate) struct Reach {
    binding: Binding,
    /// The vertices that each joint pulls.
    joints: Vec<(usize, Bounds)>,
    /// The deltas of each morph target.
    targets: Vec<Bounds>,
}

impl Reach {
    pub fn of(part: &Part, used: &[u32], binding: Binding) -> Self {
        let vertices = part.mesh.vertices();
        let mut joints = BTreeMap::new();
        for &vertex in used {
            let i = vertex as usize;
            let (ids, weights) = if binding.skinned {
                (vertices.joints[i], vertices.weights[i])
            } else {
                ([0; 4], [1.0, 0.0, 0.0, 0.0])
            };
            for (id, _) in ids.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
                let bounds = joints.entry(binding.first_joint + id as usize).or_insert(Bounds::EMPTY);
                *bounds = bounds.including(vertices.position(vertex));
            }
        }
        let deltas =
            vertices.targets.iter().map(|t| Bounds::of(used.iter().map(|&i| t.positions[i as usize].into())));
        Self { binding, joints: joints.into_iter().collect(), targets: deltas.collect() }
    }

    /// Each joint's box, with room for morph weights of up to these magnitudes.
    pub fn boxes(&self, most: impl Fn(usize) -> f32) -> impl Iterator<Item = (usize, Bounds)> {
        let reach = |(k, deltas): (usize, &Bounds)| {
            deltas.min.abs().max(deltas.max.abs()) * most(self.binding.first_weight + k)
        };
        let room: Vec3 = self.targets.iter().enumerate().map(reach).sum();
        self.joints.iter().map(move |&(joint, it)| (joint, Bounds { min: it.min - room, max: it.max + room }))
    }

    pub fn corners<'a>(&'a self, palette: &'a Palette) -> impl Iterator<Item = Vec3> + 'a {
        let (mut low, mut high) = (Vec3::ZERO, Vec3::ZERO);
        for (k, deltas) in self.targets.iter().enumerate() {
            let [a, b] = [deltas.min, deltas.max].map(|d| d * palette.weight(self.binding.first_weight + k));
            low += a.min(b);
            high += a.max(b);
        }
        self.joints.iter().flat_map(move |(joint, bounds)| {
            let morphed = Bounds { min: bounds.min + low, max: bounds.max + high };
            morphed.corners().map(|corner| palette.joint(*joint).transform_point3(corner))
        })
    }
}
