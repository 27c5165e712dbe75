//! A file's geometry, before it has materials.

use glam::DAffine3;
use throng_model::{Clip, Node, Part, Skin};

use crate::gltf::level_table::LevelTable;

/// A model without its materials. A part's slot is its material's index in the file, or one past the last.
pub(super) struct Shape {
    /// The full model first.
    pub levels: Vec<Vec<Part>>,
    pub table: LevelTable,
    pub nodes: Vec<Node>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Clip>,
}

/// The instances of one mesh.
#[derive(Default)]
pub(crate) struct Copies {
    pub transforms: Vec<DAffine3>,
    /// Linear RGB for each, or empty.
    pub colours: Vec<[f32; 3]>,
    /// One for each if they are nodes, or else that of the node that instances them all.
    pub names: Vec<String>,
    pub are_nodes: bool,
}

pub(super) struct InstancedShape {
    /// The node that instances it, or all those that repeat it.
    pub file_nodes: Vec<usize>,
    pub shape: Shape,
    pub copies: Copies,
}
