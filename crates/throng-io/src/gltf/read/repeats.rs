//! Finding the nodes that only repeat a mesh, and so can be instances of it.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::hierarchy::Hierarchy;
use super::layout::{Layout, Placed};
use crate::gltf::extensions::INSTANCING;
use crate::gltf::json::{Properties, as_whole};
use crate::gltf::level_table::{MESH_LEVELS, MESH_TABLE, OURS};

/// With fewer repeated nodes than this, a file is one thing, such as a cart with its wheels.
const FEWEST_NODES: usize = 8;

/// The nodes that draw one mesh.
pub(super) struct Repeat {
    /// The mesh at each level, the full one first.
    pub meshes: Vec<Option<usize>>,
    pub nodes: Vec<Placed>,
    /// Those that are named as their simpler levels.
    pub named_levels: Vec<usize>,
}

struct Finder<'a> {
    root: &'a Value,
    hierarchy: &'a Hierarchy,
    layout: &'a Layout<'a>,
    moving: HashSet<usize>,
    /// The nodes that are named as levels of one thing, and stand in one place.
    named: HashMap<(&'a str, [u64; 12]), Vec<usize>>,
}

/// If `keeps_levels`, a file whose levels were made for it as a whole stays whole.
pub(super) fn find(
    root: &Value,
    hierarchy: &Hierarchy,
    layout: &Layout,
    full: &[Placed],
    keeps_levels: bool,
) -> Vec<Repeat> {
    let channels = root
        .list("animations")
        .unwrap_or_default()
        .iter()
        .flat_map(|clip| clip.list("channels").unwrap_or_default());
    let moving = channels.filter_map(|channel| as_whole(&channel["target"]["node"])).collect();
    let mut finder = Finder { root, hierarchy, layout, moving, named: HashMap::new() };
    for node in hierarchy.named.nodes() {
        finder.named_site(node).into_iter().for_each(|site| finder.named.entry(site).or_default().push(node));
    }
    let table = &root["extras"][OURS];
    let is_whole = keeps_levels && (!table["levels"][0].is_null() || table["impostor"] == true);
    let has_table = |mesh: usize| root["meshes"][mesh]["extras"][OURS][MESH_TABLE].is_object();
    let mut repeats: BTreeMap<usize, Repeat> = BTreeMap::new();
    for &placed in full {
        let Some(mesh) = finder.still_mesh(placed.file_node).filter(|&mesh| !is_whole || has_table(mesh))
        else {
            continue;
        };
        let Some((meshes, named_levels)) = finder.levels(placed.file_node, mesh) else { continue };
        let repeat = repeats.entry(mesh).or_insert_with(|| Repeat {
            meshes: meshes.clone(),
            nodes: Vec::new(),
            named_levels: Vec::new(),
        });
        if repeat.meshes == meshes {
            repeat.nodes.push(placed);
            repeat.named_levels.extend(named_levels);
        }
    }
    repeats.retain(|_, repeat| repeat.nodes.len() > 1);
    let is_many = repeats.values().map(|repeat| repeat.nodes.len()).sum::<usize>() >= FEWEST_NODES;
    repeats.into_iter().filter(|(mesh, _)| is_many || has_table(*mesh)).map(|it| it.1).collect()
}

impl<'a> Finder<'a> {
    fn node(&self, index: usize) -> &'a Value {
        &self.root["nodes"][index]
    }

    fn named_site(&self, node: usize) -> Option<(&'a str, [u64; 12])> {
        let world = self.layout.world(self.layout.model_nodes[node]);
        Some((self.hierarchy.named.thing(node)?, world.to_cols_array().map(f64::to_bits)))
    }

    /// A node's mesh, unless something bends it, moves it or instances it.
    fn still_mesh(&self, node: usize) -> Option<usize> {
        let json = self.node(node);
        let mesh = as_whole(&json["mesh"])
            .filter(|_| json["skin"].is_null() && json.extension(INSTANCING).is_none())?;
        let morphs =
            self.root["meshes"][mesh]["primitives"].as_array()?.iter().any(|it| !it["targets"][0].is_null());
        (!morphs && !self.hierarchy.line(node).any(|node| self.moving.contains(&node))).then_some(mesh)
    }

    /// The mesh that a node has at each level, and the nodes that are named as those. `None` if its levels are not
    /// simply other meshes in its place.
    fn levels(&self, node: usize, mesh: usize) -> Option<(Vec<Option<usize>>, Vec<usize>)> {
        let Hierarchy { stand_ins, children, named, .. } = self.hierarchy;
        let has_levels = |node: usize| !stand_ins[node].is_empty() || named.thing(node).is_some();
        if self.hierarchy.line(node).skip(1).any(has_levels)
            || (has_levels(node) && !children[node].is_empty())
        {
            return None;
        }
        let (mut meshes, mut others) = (vec![Some(mesh)], Vec::new());
        if named.thing(node).is_some() {
            let site = &self.named[&self.named_site(node)?];
            for level in 0..=named.simpler {
                let shown: Vec<_> = site.iter().filter(|&&it| named.shows(it, level) == Some(true)).collect();
                let [&own] = shown[..] else { return None };
                if own != node && !others.contains(&own) {
                    meshes.push(Some(self.still_mesh(own).filter(|_| children[own].is_empty())?));
                    others.push(own);
                }
            }
        } else if stand_ins[node].is_empty() {
            let listed = self.root["meshes"][mesh]["extras"][OURS][MESH_LEVELS].as_array();
            meshes.extend(listed.into_iter().flatten().map(as_whole));
        } else {
            for &other in &stand_ins[node] {
                let is_alike = |key: &&str| self.node(other)[*key] == self.node(node)[*key];
                let parent = self.hierarchy.parents[other];
                let in_place = ["matrix", "translation", "rotation", "scale"].iter().all(is_alike)
                    && (parent.is_none() || parent == self.hierarchy.parents[node]);
                meshes.push(
                    (in_place && children[other].is_empty()).then(|| as_whole(&self.node(other)["mesh"]))?,
                );
            }
        }
        Some((meshes, others))
    }
}
