//! Putting a model in a pose.

use glam::{Affine3A, Vec3};

use crate::{Model, Palette, Part, Pose, Skeleton};

impl Model {
    /// Whether it has skins, morph targets or clips.
    pub fn is_animated(&self) -> bool {
        !self.skins().is_empty() || !self.clips().is_empty() || self.skeleton().weights() > 0
    }

    /// The layout of this model's palettes.
    #[doc(hidden)]
    pub fn skeleton(&self) -> &Skeleton {
        self.geometry().cache.skeleton.get_or_init(|| Skeleton::of(self.levels(), self.nodes(), self.skins()))
    }

    /// The pose that the nodes state.
    pub fn rest_pose(&self) -> Pose {
        Pose::at_rest(self.nodes())
    }

    /// The pose at a time in a clip, clamped to its ends. A clip that does not exist gives the rest pose.
    pub fn pose_at(&self, clip: usize, seconds: f32) -> Pose {
        self.partial_pose(clip, seconds, |_| true)
    }

    /// As [`pose_at`](Self::pose_at), with the nodes that are not wanted left at rest.
    #[doc(hidden)]
    pub fn partial_pose(&self, clip: usize, seconds: f32, is_wanted: impl Fn(usize) -> bool) -> Pose {
        let (mut pose, channels) = (self.rest_pose(), self.clips().get(clip).map(|clip| &clip.channels));
        for channel in channels.into_iter().flatten().filter(|channel| is_wanted(channel.node)) {
            channel.apply(seconds, &mut pose);
        }
        pose
    }

    /// The matrices and weights that draw a pose. Nodes that the pose lacks stay at rest.
    pub fn palette(&self, pose: &Pose) -> Palette {
        let (mut palette, origin) = (self.skeleton().palette(self.nodes(), pose), self.origin().as_vec3a());
        palette.joints.iter_mut().for_each(|joint| joint.translation += origin);
        palette
    }

    /// From a node's space to the model's, in a pose. `None` if there is no such node.
    pub fn node_transform(&self, pose: &Pose, node: usize) -> Option<Affine3A> {
        self.nodes().get(node)?;
        let outer = |inner, node| pose.local(self.nodes(), node) * inner;
        let mut transform = self.line(Some(node)).fold(Affine3A::IDENTITY, outer);
        transform.translation += self.origin().as_vec3a();
        Some(transform)
    }

    /// The palette of the rest pose.
    pub fn rest_palette(&self) -> &Palette {
        self.geometry().cache.rest_palette.get_or_init(|| self.palette(&self.rest_pose()))
    }

    /// Every vertex of one of this model's parts, posed, in model space.
    pub fn posed_positions(&self, part: &Part, palette: &Palette) -> Vec<Vec3> {
        let binding = self.skeleton().binding(part);
        (0..part.mesh.vertices().len() as u32).map(|vertex| palette.place(part, binding, vertex)).collect()
    }

    /// From the mesh of a part with no skin to the model, at rest.
    #[doc(hidden)]
    pub fn placement(&self, part: &Part) -> Affine3A {
        *self.rest_palette().joint(self.skeleton().binding(part).first_joint)
    }

    /// Whether a part's transform reverses its winding.
    pub(crate) fn is_mirrored(&self, part: &Part, palette: &Palette) -> bool {
        palette.joint(self.skeleton().binding(part).first_joint).matrix3.determinant() < 0.0
    }

    /// The full mesh's triangles at rest, in model space, counter-clockwise from outside.
    pub fn rest_triangles(&self) -> impl Iterator<Item = [Vec3; 3]> + '_ {
        self.parts().iter().flat_map(|part| {
            let positions = self.posed_positions(part, self.rest_palette());
            let mirrored = self.is_mirrored(part, self.rest_palette());
            part.mesh.faces().iter().map(move |&[a, b, c]| {
                if mirrored { [a, c, b] } else { [a, b, c] }.map(|i| positions[i as usize])
            })
        })
    }
}
