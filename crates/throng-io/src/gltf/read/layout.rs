//! Which of the file's nodes draw at each level, and the model nodes that place them.

use std::collections::HashMap;

use glam::DAffine3;
use serde_json::Value;
use throng_model::Node;

use super::hierarchy::Hierarchy;
use crate::gltf::json::{Properties, label};
use crate::gltf::transform::{read_exact, read_node};
use crate::warnings::Warnings;
use crate::{Error, Limits, limits};

/// A node of the file, drawn at one of the model's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub file_node: usize,
    /// The full model's node that it stands in for; itself, if it is one.
    pub full_node: usize,
    pub model_node: Option<usize>,
}

pub(super) struct Layout<'a> {
    root: &'a Value,
    hierarchy: &'a Hierarchy,
    limits: &'a Limits,
    pub nodes: Vec<Node>,
    /// Their transforms, in double precision.
    pub locals: Vec<DAffine3>,
    /// The file's node for each of the first `nodes`. The rest are copies, made for simpler levels.
    pub file_nodes: Vec<usize>,
    pub model_nodes: Vec<Option<usize>>,
    /// By the full node and the level node. One level node may stand in for several.
    copies: HashMap<(usize, usize), usize>,
}

impl<'a> Layout<'a> {
    pub fn new(
        root: &'a Value,
        hierarchy: &'a Hierarchy,
        limits: &'a Limits,
        warnings: &mut Warnings,
    ) -> Result<Self, Error> {
        let json = root.list("nodes")?;
        let (holders, file_nodes): (Vec<usize>, Vec<usize>) = (0..json.len())
            .filter(|&node| !hierarchy.level_nodes[node])
            .partition(|&node| hierarchy.is_holder(node, &json[node]));
        let mut model_nodes = vec![None; json.len()];
        for (model_node, &file_node) in file_nodes.iter().enumerate() {
            model_nodes[file_node] = Some(model_node);
        }
        for holder in holders {
            model_nodes[holder] = hierarchy.parents[holder].and_then(|parent| model_nodes[parent]);
        }
        let mut layout = Self {
            root,
            hierarchy,
            limits,
            nodes: Vec::new(),
            locals: Vec::new(),
            file_nodes,
            model_nodes,
            copies: HashMap::new(),
        };
        let read = |&node: &usize| layout.read(node, layout.parent_of(node), warnings);
        (layout.nodes, layout.locals) = layout.file_nodes.iter().map(read).collect::<Result<_, _>>()?;
        Ok(layout)
    }

    fn parent_of(&self, file_node: usize) -> Option<usize> {
        self.hierarchy.parents[file_node].and_then(|parent| self.model_nodes[parent])
    }

    fn read(
        &self,
        file_node: usize,
        parent: Option<usize>,
        warnings: &mut Warnings,
    ) -> Result<(Node, DAffine3), Error> {
        let json = &self.root["nodes"][file_node];
        let mut node =
            read_node(json, warnings).map_err(|error| error.within(label("node", file_node, json)))?;
        node.parent = parent;
        let exact = read_exact(json, &node)?;
        Ok((node, exact))
    }

    /// The scene at a level, depth first. A node with fewer stand-ins stays at its last.
    pub fn at_level(&mut self, level: usize, warnings: &mut Warnings) -> Result<Vec<Placed>, Error> {
        let hierarchy = self.hierarchy;
        let mut placed = Vec::new();
        let mut pending: Vec<(usize, bool)> =
            hierarchy.roots.iter().rev().map(|&root| (root, true)).collect();
        while let Some((node, parent_shows)) = pending.pop() {
            if hierarchy.level_nodes[node] {
                continue;
            }
            match hierarchy.stand_ins[node].iter().take(level).next_back() {
                Some(&stand_in) => self.place_stand_in(node, stand_in, &mut placed, warnings)?,
                None => {
                    let shows = hierarchy.named.shows(node, level).unwrap_or(parent_shows);
                    let model_node = self.model_nodes[node];
                    placed.extend(shows.then_some(Placed { file_node: node, full_node: node, model_node }));
                    pending.extend(hierarchy.children[node].iter().rev().map(|&child| (child, shows)));
                }
            }
        }
        Ok(placed)
    }

    fn place_stand_in(
        &mut self,
        full_node: usize,
        stand_in: usize,
        placed: &mut Vec<Placed>,
        warnings: &mut Warnings,
    ) -> Result<(), Error> {
        let transform = |(node, _): (Node, _)| (node.translation, node.rotation, node.scale);
        let own_parent = self.parent_of(stand_in).or(self.parent_of(full_node));
        // One in the same place takes the full node's model node, and so follows its clips and morph weights.
        let in_place = own_parent == self.parent_of(full_node)
            && transform(self.read(stand_in, None, warnings)?)
                == transform(self.read(full_node, None, warnings)?);
        let mut pending = vec![(stand_in, own_parent)];
        while let Some((file_node, parent)) = pending.pop() {
            let model_node = match in_place && file_node == stand_in {
                true => self.model_nodes[full_node],
                false => Some(self.copy(full_node, file_node, parent, warnings)?),
            };
            placed.push(Placed { file_node, full_node, model_node });
            limits::check("nodes", placed.len() as u64, self.limits.objects)?;
            pending.extend(self.hierarchy.children[file_node].iter().rev().map(|&child| (child, model_node)));
        }
        Ok(())
    }

    fn copy(
        &mut self,
        full_node: usize,
        file_node: usize,
        parent: Option<usize>,
        warnings: &mut Warnings,
    ) -> Result<usize, Error> {
        if let Some(&known) = self.copies.get(&(full_node, file_node)) {
            return Ok(known);
        }
        let index = self.nodes.len();
        limits::check("nodes", index as u64 + 1, self.limits.objects)?;
        let (node, exact) = self.read(file_node, parent, warnings)?;
        self.nodes.push(node);
        self.locals.push(exact);
        self.copies.insert((full_node, file_node), index);
        self.model_nodes[file_node].get_or_insert(index);
        Ok(index)
    }

    /// A model node, then its ancestors.
    pub fn line(&self, node: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(node, |&node| self.nodes[node].parent)
    }

    /// From a model node's space to the model's, at rest.
    pub fn world(&self, node: Option<usize>) -> DAffine3 {
        self.line(node).fold(DAffine3::IDENTITY, |inner, node| self.locals[node] * inner)
    }

    /// A model node's name, or else that of the nearest above it that has one.
    pub fn name_of(&self, node: Option<usize>) -> &str {
        self.line(node)
            .map(|node| self.nodes[node].name.as_str())
            .find(|name| !name.is_empty())
            .unwrap_or_default()
    }
}
