//! The node graph: checked, mended where exporters bend the rules, and sorted into full and simpler levels.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::named_levels::NamedLevels;
use crate::gltf::extensions::LOD;
use crate::gltf::json::{Properties, label, out_of_range, push};
use crate::gltf::level_table::OURS;
use crate::warnings::Warnings;
use crate::{Error, Limits, limits};

/// A forest, by the file's node indices.
#[derive(Debug)]
pub(super) struct Hierarchy {
    pub parents: Vec<Option<usize>>,
    pub children: Vec<Vec<usize>>,
    /// Those of the scene to draw.
    pub roots: Vec<usize>,
    /// The nodes that stand in for each one, coarsest last.
    pub stand_ins: Vec<Vec<usize>>,
    /// Whether each node is a stand-in, or under one.
    pub level_nodes: Vec<bool>,
    pub named: NamedLevels,
}

impl Hierarchy {
    /// What is mended is also mended in `root`, so that it saves as a valid file.
    pub fn read(root: &mut Value, limits: &Limits, warnings: &mut Warnings) -> Result<Self, Error> {
        if root.list("nodes")?.is_empty() && root.list("scenes")?.is_empty() {
            for mesh in 0..root.list("meshes")?.len() {
                push(root, "nodes", json!({ "mesh": mesh }));
            }
        }
        let count = root.list("nodes")?.len();
        let mut hierarchy = Self {
            parents: vec![None; count],
            children: vec![Vec::new(); count],
            roots: Vec::new(),
            stand_ins: vec![Vec::new(); count],
            level_nodes: vec![false; count],
            named: NamedLevels::default(),
        };
        hierarchy.link(root, warnings)?;
        hierarchy.check_depth(root, limits)?;
        hierarchy.read_stand_ins(root, warnings)?;
        hierarchy.read_scenes(root, warnings)?;
        hierarchy.named = NamedLevels::read(root, &hierarchy.leading_to_meshes(root));
        for (node, children) in hierarchy.children.iter().enumerate() {
            if root["nodes"][node].list("children")?.len() != children.len() {
                root["nodes"][node]["children"] = json!(children);
            }
        }
        Ok(hierarchy)
    }

    fn link(&mut self, root: &Value, warnings: &mut Warnings) -> Result<(), Error> {
        let nodes = root.list("nodes")?;
        for (parent, json) in nodes.iter().enumerate() {
            let here = |error: Error| error.within(label("node", parent, json));
            for child in json.wholes("children").map_err(here)? {
                match self.parents.get_mut(child) {
                    None => return Err(here(out_of_range("nodes", child, nodes.len()))),
                    Some(known @ None) => {
                        *known = Some(parent);
                        self.children[parent].push(child);
                    }
                    Some(Some(_)) => {
                        let child = label("node", child, &nodes[child]);
                        warnings.add(format!("{child} is listed as a child twice, and is drawn once"));
                    }
                }
            }
        }
        Ok(())
    }

    /// Peels off nodes whose parents are all gone; what is left is in a cycle or under one. It follows the links
    /// as written, since a node's second parent may be what closes a cycle.
    fn check_depth(&self, root: &Value, limits: &Limits) -> Result<(), Error> {
        let nodes = root.list("nodes")?;
        let links = nodes.iter().map(|node| node.wholes("children")).collect::<Result<Vec<_>, _>>()?;
        let mut parents_left = vec![0_usize; nodes.len()];
        links.iter().flatten().for_each(|&child| parents_left[child] += 1);
        let mut depths = vec![1; nodes.len()];
        let mut ready: Vec<usize> = (0..nodes.len()).filter(|&node| parents_left[node] == 0).collect();
        while let Some(node) = ready.pop() {
            limits::check("nodes nested in each other", depths[node], limits.nesting.into())?;
            for &child in &links[node] {
                depths[child] = depths[child].max(depths[node] + 1);
                parents_left[child] -= 1;
                if parents_left[child] == 0 {
                    ready.push(child);
                }
            }
        }
        let Some(node) = parents_left.iter().position(|&left| left > 0) else { return Ok(()) };
        let node = label("node", node, &nodes[node]);
        Err(Error::malformed(format!("the nodes form a cycle: {node}, or one above it, is its own ancestor")))
    }

    fn read_stand_ins(&mut self, root: &Value, warnings: &mut Warnings) -> Result<(), Error> {
        let (nodes, scenes) = (root.list("nodes")?, root.list("scenes")?);
        let listed: HashSet<usize> =
            scenes.iter().flat_map(|scene| scene.wholes("nodes").unwrap_or_default()).collect();
        for (node, json) in nodes.iter().enumerate() {
            // A node outside every scene must not turn the nodes of one into its levels.
            let in_a_scene =
                |_: &&Value| scenes.is_empty() || self.line(node).any(|node| listed.contains(&node));
            let Some(extension) = json.extension(LOD).filter(in_a_scene) else { continue };
            let ids = extension.wholes("ids").and_then(|ids| {
                let line: Vec<usize> = self.line(node).collect();
                for &id in &ids {
                    let stand_in = root.item("nodes", id)?;
                    if line.contains(&id) || !stand_in["extensions"][LOD]["ids"][0].is_null() {
                        return Err(Error::malformed(format!(
                            "node {id} makes a cycle or a chain of levels"
                        )));
                    }
                }
                Ok(ids)
            });
            match ids {
                Ok(ids) => self.stand_ins[node] = ids,
                Err(error) => warnings
                    .add(format!("the {LOD} `ids` of {} are ignored: {error}", label("node", node, json))),
            }
        }
        let mut pending: Vec<usize> = self.stand_ins.concat();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut self.level_nodes[node], true) {
                pending.extend(&self.children[node]);
            }
        }
        Ok(())
    }

    fn read_scenes(&mut self, root: &mut Value, warnings: &mut Warnings) -> Result<(), Error> {
        if root.list("scenes")?.is_empty() {
            let is_root = |&node: &usize| self.parents[node].is_none() && !self.level_nodes[node];
            push(
                root,
                "scenes",
                json!({ "nodes": (0..self.parents.len()).filter(is_root).collect::<Vec<_>>() }),
            );
        }
        let shown = root.whole("scene")?.unwrap_or(0);
        root.item("scenes", shown)?;
        root["scene"] = shown.into();
        let others = (0..root.list("scenes")?.len()).filter(|&scene| scene != shown);
        for scene in std::iter::once(shown).chain(others) {
            let listed = root["scenes"][scene].wholes("nodes")?;
            if let Some(&node) = listed.iter().find(|&&node| node >= self.parents.len()) {
                return Err(
                    out_of_range("nodes", node, self.parents.len()).within(format_args!("scene {scene}"))
                );
            }
            if scene == shown {
                self.detach_listed(&listed, root, warnings);
            }
            let mut seen = HashSet::new();
            let tops = listed.iter().filter_map(|&node| self.line(node).last());
            let roots: Vec<usize> = tops.filter(|&top| seen.insert(top)).collect();
            root["scenes"][scene]["nodes"] = json!(roots);
            if scene == shown {
                self.roots = roots;
            }
        }
        Ok(())
    }

    /// A scene should list only nodes with no parent. One whose ancestors are not in the scene becomes a root.
    fn detach_listed(&mut self, listed: &[usize], root: &Value, warnings: &mut Warnings) {
        let in_scene: HashSet<usize> = listed.iter().copied().collect();
        let mut bereft = HashSet::new();
        for &node in listed {
            let Some(parent) = self.parents[node] else { continue };
            let name = label("node", node, &root["nodes"][node]);
            warnings.add(format!("the scene lists {name} as a root, but it has a parent"));
            if !self.line(parent).any(|ancestor| in_scene.contains(&ancestor)) {
                self.parents[node] = None;
                bereft.insert(parent);
            }
        }
        for parent in bereft {
            self.children[parent].retain(|&child| self.parents[child].is_some());
        }
    }

    /// The nodes of the scene that have a mesh in them or under them.
    fn leading_to_meshes(&self, root: &Value) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), self.roots.clone());
        while let Some(node) = pending.pop() {
            pending.extend(&self.children[node]);
            if !root["nodes"][node]["mesh"].is_null() {
                self.line(node).find(|&node| !found.insert(node));
            }
        }
        found
    }

    /// A node, then its ancestors.
    pub fn line(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parents[node])
    }

    /// Whether saving added this node only to hold its parent's mesh.
    pub fn is_holder(&self, node: usize, json: &Value) -> bool {
        json["extras"][OURS]["holder"] == true
            && self.children[node].is_empty()
            && ["matrix", "translation", "rotation", "scale"].iter().all(|key| json[key].is_null())
    }
}
