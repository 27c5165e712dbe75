use std::collections::BTreeMap;

use glam::{Affine3A, Mat3A, Mat4, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::{Level, Part};

/// A place in a model's hierarchy, at rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Node {
    /// Its name.
    pub name: String,
    /// The node it moves with.
    pub parent: Option<usize>,
    /// Relative to the parent.
    pub translation: Vec3,
    /// Relative to the parent.
    pub rotation: Quat,
    /// Relative to the parent.
    pub scale: Vec3,
    /// Morph weights of the parts attached here; missing ones are 0.
    pub weights: Vec<f32>,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            name: String::new(),
            parent: None,
            translation: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
            weights: Vec::new(),
        }
    }
}

impl Node {
    /// A named node at an offset from its parent.
    pub fn new(name: impl Into<String>, parent: Option<usize>, translation: Vec3) -> Self {
        Self { name: name.into(), parent, translation, ..Self::default() }
    }
}

/// The joints that deform a mesh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skin {
    /// The node of each joint.
    pub joints: Vec<usize>,
    /// For each joint, from the mesh's space to the joint's.
    pub inverse_binds: Vec<Mat4>,
}

impl Skin {
    /// A skin. It is checked when its model is built.
    pub fn new(joints: Vec<usize>, inverse_binds: Vec<Mat4>) -> Self {
        Self { joints, inverse_binds }
    }
}

/// Each node's local transform and morph weights. Setters ignore nodes that the model lacks, and numbers that are
/// not finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    nodes: Vec<Local>,
    /// For parts attached to no node.
    loose_weights: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Local {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
    weights: Vec<f32>,
}

impl Local {
    fn at_rest(node: &Node) -> Self {
        Self {
            translation: node.translation,
            rotation: unit(node.rotation),
            scale: node.scale,
            weights: node.weights.clone(),
        }
    }
}

fn unit(rotation: Quat) -> Quat {
    Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W))
}

impl Pose {
    pub(crate) fn at_rest(nodes: &[Node]) -> Self {
        Self { nodes: nodes.iter().map(Local::at_rest).collect(), loose_weights: Vec::new() }
    }

    /// From a node's space to its parent's. A node that the pose lacks is at rest.
    pub(crate) fn local(&self, nodes: &[Node], index: usize) -> Affine3A {
        let node = &nodes[index];
        let (translation, rotation, scale) =
            self.transform(index).unwrap_or_else(|| (node.translation, unit(node.rotation), node.scale));
        Affine3A::from_scale_rotation_translation(scale, rotation, translation)
    }

    fn edit(&mut self, node: usize, finite: bool, change: impl FnOnce(&mut Local)) -> &mut Self {
        if let Some(local) = self.nodes.get_mut(node).filter(|_| finite) {
            change(local);
        }
        self
    }

    /// Moves a node, relative to its parent.
    pub fn set_translation(&mut self, node: usize, translation: Vec3) -> &mut Self {
        self.edit(node, translation.is_finite(), |local| local.translation = translation)
    }

    /// Turns a node, relative to its parent.
    pub fn set_rotation(&mut self, node: usize, rotation: Quat) -> &mut Self {
        self.edit(node, rotation.is_finite(), |local| local.rotation = unit(rotation))
    }

    /// Scales a node, relative to its parent.
    pub fn set_scale(&mut self, node: usize, scale: Vec3) -> &mut Self {
        self.edit(node, scale.is_finite(), |local| local.scale = scale)
    }

    /// Sets the morph weights of the parts on a node.
    pub fn set_weights(&mut self, node: usize, weights: &[f32]) -> &mut Self {
        self.edit(node, weights.iter().all(|w| w.is_finite()), |local| local.weights = weights.to_vec())
    }

    /// Sets the morph weights of every part, on a node or not.
    pub fn set_all_weights(&mut self, weights: &[f32]) -> &mut Self {
        if weights.iter().all(|w| w.is_finite()) {
            self.loose_weights = weights.to_vec();
            self.nodes.iter_mut().for_each(|local| local.weights = weights.to_vec());
        }
        self
    }

    /// Mixes each node's own translation, rotation, scale and morph weights with those of another pose of the same
    /// model: a `weight` of 0 is `self`, and 1 is `other`. Rotations take the short way, so limbs keep their length.
    pub fn blend(&self, other: &Self, weight: f32) -> Self {
        let mix_weights = |a: &[f32], b: &[f32]| {
            let at = |list: &[f32], k: usize| list.get(k).copied().unwrap_or(0.0);
            (0..a.len().max(b.len())).map(|k| at(a, k) * (1.0 - weight) + at(b, k) * weight).collect()
        };
        let mix = |(a, b): (&Local, &Local)| Local {
            translation: a.translation.lerp(b.translation, weight),
            rotation: unit(a.rotation.slerp(b.rotation, weight)),
            scale: a.scale.lerp(b.scale, weight),
            weights: mix_weights(&a.weights, &b.weights),
        };
        Self {
            nodes: self.nodes.iter().zip(&other.nodes).map(mix).collect(),
            loose_weights: mix_weights(&self.loose_weights, &other.loose_weights),
        }
    }

    /// A node's translation, rotation and scale.
    pub fn transform(&self, node: usize) -> Option<(Vec3, Quat, Vec3)> {
        self.nodes.get(node).map(|local| (local.translation, local.rotation, local.scale))
    }
}

/// A pose ready to draw: one list of matrices and one of morph weights for the whole model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Palette {
    /// From mesh space to model space.
    pub joints: Vec<Affine3A>,
    /// Morph weights.
    pub weights: Vec<f32>,
}

impl Palette {
    /// Mixes matrices and weights linearly: `t` = 0 is `self`, and 1 is `other`. This shrinks limbs that turn, which
    /// [`Pose::blend`] does not.
    pub fn blend(&self, other: &Self, t: f32) -> Self {
        let mix = |(a, b): (&Affine3A, &Affine3A)| Affine3A {
            matrix3: a.matrix3 * (1.0 - t) + b.matrix3 * t,
            translation: a.translation.lerp(b.translation, t),
        };
        Self {
            joints: self.joints.iter().zip(&other.joints).map(mix).collect(),
            weights: self.weights.iter().zip(&other.weights).map(|(a, b)| a * (1.0 - t) + b * t).collect(),
        }
    }

    pub(crate) fn joint(&self, index: usize) -> &Affine3A {
        self.joints.get(index).unwrap_or(&Affine3A::IDENTITY)
    }

    pub(crate) fn weight(&self, index: usize) -> f32 {
        self.weights.get(index).copied().unwrap_or(0.0)
    }

    /// What turns and stretches the mesh round one vertex.
    #[doc(hidden)]
    pub fn basis(&self, part: &Part, binding: Binding, vertex: u32) -> Mat3A {
        if !binding.skinned {
            return self.joint(binding.first_joint).matrix3;
        }
        let (vertices, i) = (part.mesh.vertices(), vertex as usize);
        let pulls = vertices.joints[i].into_iter().zip(vertices.weights[i]);
        pulls.map(|(joint, weight)| self.joint(binding.first_joint + joint as usize).matrix3 * weight).sum()
    }

    /// One vertex's unit normal in model space.
    pub(crate) fn normal(&self, part: &Part, binding: Binding, vertex: u32) -> Vec3 {
        let (vertices, i) = (part.mesh.vertices(), vertex as usize);
        let mut normal = Vec3::from(vertices.normals[i]);
        for (k, target) in vertices.targets.iter().enumerate().filter(|(_, t)| !t.normals.is_empty()) {
            normal += Vec3::from(target.normals[i]) * self.weight(binding.first_weight + k);
        }
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = self.basis(part, binding, vertex);
        let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
        (cofactors * normal * x.dot(cofactors.x_axis).signum()).normalize_or(Vec3::Y)
    }

    /// One vertex in model space.
    pub(crate) fn place(&self, part: &Part, binding: Binding, vertex: u32) -> Vec3 {
        let (vertices, i) = (part.mesh.vertices(), vertex as usize);
        let mut position = vertices.position(vertex);
        for (k, target) in vertices.targets.iter().enumerate() {
            position += Vec3::from(target.positions[i]) * self.weight(binding.first_weight + k);
        }
        if !binding.skinned {
            return self.joint(binding.first_joint).transform_point3(position);
        }
        let pulls =
            vertices.joints[i].into_iter().zip(vertices.weights[i]).filter(|&(_, weight)| weight > 0.0);
        pulls
            .map(|(joint, weight)| {
                self.joint(binding.first_joint + joint as usize).transform_point3(position) * weight
            })
            .sum()
    }
}

/// Where a part finds its matrices and weights in a [`Palette`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Binding {
    /// The part's matrix or, if it is skinned, that of its joint 0.
    pub first_joint: usize,
    /// Whether vertices blend several matrices.
    pub skinned: bool,
    /// The weight of its first morph target.
    pub first_weight: usize,
}

/// The layout of a model's palettes, shared by all its levels.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct Skeleton {
    /// Each palette entry's node and inverse bind matrix.
    entries: Vec<(Option<usize>, Affine3A)>,
    rigid: BTreeMap<Option<usize>, usize>,
    skins: BTreeMap<usize, usize>,
    /// By node: the first weight, and how many.
    morphs: BTreeMap<Option<usize>, (usize, usize)>,
    parents_first: Vec<usize>,
}

fn skin_of(part: &Part) -> Option<usize> {
    part.skin.filter(|_| !part.mesh.vertices().joints.is_empty())
}

impl Skeleton {
    pub(crate) fn of(levels: &[Level], nodes: &[Node], skins: &[Skin]) -> Self {
        let mut skeleton = Self::default();
        for part in levels.iter().flat_map(|level| &level.parts) {
            let next = skeleton.entries.len();
            if let Some(index) = skin_of(part) {
                skeleton.skins.entry(index).or_insert_with(|| {
                    let skin = &skins[index];
                    let joints = skin.joints.iter().zip(&skin.inverse_binds);
                    skeleton.entries.extend(joints.map(|(&node, &bind)| (Some(node), affine(bind))));
                    next
                });
            } else {
                skeleton.rigid.entry(part.node).or_insert_with(|| {
                    skeleton.entries.push((part.node, Affine3A::IDENTITY));
                    next
                });
            }
            let targets = part.mesh.vertices().targets.len();
            if targets > 0 {
                let (_, count) = skeleton.morphs.entry(part.node).or_default();
                *count = targets.max(*count);
            }
        }
        if skeleton.entries.is_empty() {
            skeleton.entries.push((None, Affine3A::IDENTITY));
        }
        let mut next = 0;
        for (first, count) in skeleton.morphs.values_mut() {
            *first = next;
            next += *count;
        }
        let mut listed = vec![false; nodes.len()];
        for start in 0..listed.len() {
            let from = skeleton.parents_first.len();
            let line = std::iter::successors(Some(start), |&node| nodes[node].parent);
            skeleton
                .parents_first
                .extend(line.take_while(|&node| !std::mem::replace(&mut listed[node], true)));
            skeleton.parents_first[from..].reverse();
        }
        skeleton
    }

    /// The number of matrices in a palette: at least 1.
    pub fn joints(&self) -> usize {
        self.entries.len()
    }

    /// The node and the inverse bind matrix of one of a palette's matrices.
    pub fn entry(&self, joint: usize) -> (Option<usize>, Affine3A) {
        self.entries[joint]
    }

    /// For each of a palette's morph weights, its node and its number there.
    pub fn weight_sources(&self) -> impl Iterator<Item = (Option<usize>, usize)> {
        self.morphs.iter().flat_map(|(&node, &(_, count))| (0..count).map(move |number| (node, number)))
    }

    /// The number of morph weights in a palette.
    pub fn weights(&self) -> usize {
        self.morphs.values().next_back().map_or(0, |(first, count)| first + count)
    }

    /// `nodes` are those that it was made from. Any that the pose lacks stay at rest.
    pub(crate) fn palette(&self, nodes: &[Node], pose: &Pose) -> Palette {
        let mut world = vec![Affine3A::IDENTITY; nodes.len()];
        for &index in &self.parents_first {
            let (node, local) = (&nodes[index], pose.local(nodes, index));
            world[index] = node.parent.map_or(local, |parent| world[parent] * local);
        }
        let mut weights = Vec::with_capacity(self.weights());
        for (node, &(_, count)) in &self.morphs {
            let given = node
                .map_or(&pose.loose_weights, |n| pose.nodes.get(n).map_or(&nodes[n].weights, |l| &l.weights));
            weights.extend((0..count).map(|k| given.get(k).copied().unwrap_or(0.0)));
        }
        let joints = self.entries.iter().map(|&(node, bind)| node.map_or(bind, |n| world[n] * bind));
        Palette { joints: joints.collect(), weights }
    }

    /// Where a part of any of this model's levels reads a palette.
    pub fn binding(&self, part: &Part) -> Binding {
        let skin = skin_of(part);
        let first_joint = skin.map_or_else(|| self.rigid.get(&part.node), |skin| self.skins.get(&skin));
        Binding {
            first_joint: first_joint.copied().unwrap_or(0),
            skinned: skin.is_some(),
            first_weight: self.morphs.get(&part.node).map_or(0, |&(first, _)| first),
        }
    }
}

/// Drops the last row, whatever it holds.
fn affine(m: Mat4) -> Affine3A {
    let [x, y, z, w] = [m.x_axis, m.y_axis, m.z_axis, m.w_axis].map(glam::Vec3A::from_vec4);
    Affine3A::from_cols(x, y, z, w)
}
