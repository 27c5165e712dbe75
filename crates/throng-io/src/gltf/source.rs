//! What a loaded model remembers of its file, so that saving loses nothing.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::DVec3;
use throng_model::{Mesh, Revision};

use super::Document;

/// A part's node, skin and name. Parts with the same anchor are the primitives of one glTF node.
pub(crate) type Anchor = (Option<usize>, Option<usize>, Arc<str>);

/// A file as it was read. The models that came from it share it.
#[derive(Debug)]
pub(crate) struct Original {
    pub document: Document,
    /// The primitives that were loaded, by mesh and position in it.
    pub meshes: HashMap<(usize, usize), Mesh>,
    /// For each node, whether it belongs to a simpler level. Saving replaces those.
    pub level_nodes: Vec<bool>,
}

/// Where the pieces of one model are in its file. What the lists do not reach was added since.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub original: Arc<Original>,
    pub nodes: Vec<usize>,
    pub skins: Vec<usize>,
    /// For each slot; `None` is the default material.
    pub materials: Vec<Option<usize>>,
    pub clips: usize,
    /// The node that holds each anchor's full mesh.
    pub holders: BTreeMap<Anchor, usize>,
    /// For the model of a batch: the node that instances it.
    pub batch_node: Option<usize>,
    /// If that node only repeats a mesh: all those that do, itself first.
    pub repeats: Vec<usize>,
    /// Each of the model's nodes' translation as the file has it, which is not measured from the model's origin.
    pub translations: Vec<DVec3>,
    /// The model's origin, which the file already accounts for.
    pub origin: DVec3,
    /// Nodes whose meshes the model holds in another way: merged from instances, or as levels marked by name.
    pub emptied_nodes: Vec<usize>,
    /// The model's geometry as it was loaded, and the version of its table of levels.
    pub levels: Option<(Revision, usize)>,
}

impl Source {
    /// With an empty document, the source of a model made in memory.
    pub fn new(original: Arc<Original>) -> Self {
        Self {
            original,
            nodes: Vec::new(),
            skins: Vec::new(),
            materials: Vec::new(),
            clips: 0,
            holders: BTreeMap::new(),
            batch_node: None,
            repeats: Vec::new(),
            translations: Vec::new(),
            origin: DVec3::ZERO,
            emptied_nodes: Vec::new(),
            levels: None,
        }
    }
}
