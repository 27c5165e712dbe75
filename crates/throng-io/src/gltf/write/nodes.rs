//! Nodes, and the meshes and skins that hang on them.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use serde_json::{Value, json};
use throng_model::{Model, Node, Part, Property};

use super::Writer;
use super::data::Usage;
use crate::Error;
use crate::gltf::extensions::INSTANCING;
use crate::gltf::far::may_be_far;
use crate::gltf::json::{Properties, as_whole, child_mut, items_mut, push, remove};
use crate::gltf::level_table::OURS;
use crate::gltf::source::{Anchor, Source};
use crate::gltf::transform::{read_exact, read_node};
use crate::gltf::{Accessor, tidy};
use crate::warnings::Warnings;

impl Writer<'_> {
    pub(super) fn carry_nodes(&mut self) -> Result<(), Error> {
        let count = self.json.list("nodes")?.len();
        self.moving = vec![false; count];
        for animation in self.json.list("animations")? {
            for target in animation.list("channels")?.iter().map(|channel| &channel["target"]) {
                if let Some(moving) = as_whole(&target["node"]).and_then(|node| self.moving.get_mut(node)) {
                    *moving |= target["path"] != "weights";
                }
            }
        }
        for mesh in self.json.list("nodes")?.iter().filter_map(|node| as_whole(&node["mesh"])) {
            *self.users.entry(mesh).or_default() += 1;
        }
        let exact = |json: &Value| read_exact(json, &read_node(json, &mut Warnings::default())?);
        let locals = self.json.list("nodes")?.iter().map(exact).collect::<Result<Vec<_>, _>>()?;
        let is_far = locals.iter().any(|local| may_be_far(local.translation));
        for (index, local) in locals.into_iter().enumerate() {
            let mut json = self.json["nodes"][index].take();
            // A matrix may not be animated, and a rotation must be of unit length.
            let node = read_node(&json, &mut Warnings::default())?;
            if remove(&mut json, "matrix").is_some() {
                set_transform(&mut json, &node, Some(local.translation));
                // At survey coordinates, single precision would move its children by a hand's breadth.
                if is_far && !json["children"].is_null() && local.matrix3.determinant().is_normal() {
                    let (scale, rotation, _) = local.to_scale_rotation_translation();
                    (json["scale"], json["rotation"]) =
                        (json!(scale.to_array()), json!(rotation.normalize().to_array()));
                }
            } else if json.vector("rotation")?.is_some_and(|rotation| rotation != node.rotation.to_array()) {
                json["rotation"] = json!(node.rotation.to_array());
            }
            if let Some(extension) = json.extension(INSTANCING) {
                let mut attributes = json!({});
                for (name, _) in extension.entries("attributes") {
                    attributes[name] = self.data.copy(&extension["attributes"], name, Usage::Other)?.into();
                }
                json["extensions"][INSTANCING]["attributes"] = attributes;
            }
            self.json["nodes"][index] = json;
        }
        Ok(())
    }

    pub(super) fn carry_skins(&mut self) -> Result<(), Error> {
        for (index, skin) in self.original.document.json.list("skins")?.iter().enumerate() {
            if let Some(matrices) = skin.whole("inverseBindMatrices")? {
                let matrices =
                    Accessor::open(&self.original.document, matrices, &self.data.budget)?.vectors()?;
                self.json["skins"][index]["inverseBindMatrices"] = self.add_matrices(matrices).into();
            }
        }
        Ok(())
    }

    fn add_matrices(&mut self, mut matrices: Vec<[f32; 16]>) -> usize {
        for matrix in &mut matrices {
            [matrix[3], matrix[7], matrix[11], matrix[15]] = [0.0, 0.0, 0.0, 1.0];
        }
        self.data.add(&Accessor::from_floats(&matrices), Usage::Other)
    }

    pub(super) fn push_node(&mut self, json: Value) -> usize {
        self.moving.push(false);
        push(&mut self.json, "nodes", json)
    }

    /// Puts a node under another, or in the scene.
    fn attach(&mut self, node: usize, parent: Option<usize>) {
        match parent {
            Some(parent) => push(&mut self.json["nodes"][parent], "children", node),
            None => push(self.scene_mut(), "nodes", node),
        };
    }

    fn scene_mut(&mut self) -> &mut Value {
        let scene =
            as_whole(&self.json["scene"]).unwrap_or_else(|| push(&mut self.json, "scenes", json!({})));
        self.json["scene"] = scene.into();
        &mut self.json["scenes"][scene]
    }

    pub(super) fn add_nodes(&mut self, model: &Model, source: &mut Source) {
        let known = source.nodes.len();
        for (index, node) in model.nodes().iter().enumerate().skip(known) {
            let mut json = if node.name.is_empty() { json!({}) } else { json!({ "name": node.name }) };
            set_transform(&mut json, node, source.translations.get(index).copied());
            source.nodes.push(self.push_node(json));
        }
        for (index, node) in model.nodes().iter().enumerate().skip(known) {
            self.attach(source.nodes[index], node.parent.map(|parent| source.nodes[parent]));
        }
        for channel in model.clips().iter().flat_map(|clip| &clip.channels) {
            self.moving[source.nodes[channel.node]] |= channel.property != Property::Weights;
        }
    }

    /// Hangs the whole scene on one more node, at a model's origin.
    pub(super) fn add_origin(&mut self, origin: DVec3) {
        let roots = remove(self.scene_mut(), "nodes");
        let node =
            self.push_node(json!({ "name": "origin", "translation": origin.to_array(), "children": roots }));
        self.attach(node, None);
    }

    /// Gives the nodes that repeat a mesh the one that the first of them has, and leaves no other node with it.
    pub(super) fn share_mesh(&mut self, repeats: &[usize]) {
        let Some(mut mesh) = repeats.first().and_then(|&first| as_whole(&self.json["nodes"][first]["mesh"]))
        else {
            return;
        };
        if self.users.get(&mesh).is_some_and(|&users| users > repeats.len()) {
            let copy = self.json["meshes"][mesh].clone();
            mesh = push(&mut self.json, "meshes", copy);
            self.json["meshes"][mesh].get_mut("extras").map(|extras| remove(extras, OURS));
        }
        repeats.iter().for_each(|&node| self.json["nodes"][node]["mesh"] = mesh.into());
    }

    pub(super) fn add_skins(&mut self, model: &Model, source: &mut Source) {
        let top_of =
            |&node: &usize| std::iter::successors(Some(node), |&node| model.nodes()[node].parent).last();
        let mut loose_tops = BTreeSet::new();
        for skin in model.skins().iter().skip(source.skins.len()) {
            let joints: Vec<usize> = skin.joints.iter().map(|&joint| source.nodes[joint]).collect();
            let mut json = json!({ "joints": joints });
            if !joints.is_empty() {
                let matrices = skin.inverse_binds.iter().map(glam::Mat4::to_cols_array).collect();
                json["inverseBindMatrices"] = self.add_matrices(matrices).into();
            }
            source.skins.push(push(&mut self.json, "skins", json));
            let tops: BTreeSet<usize> =
                skin.joints.iter().filter_map(top_of).map(|top| source.nodes[top]).collect();
            if tops.len() > 1 {
                loose_tops.extend(tops);
            }
        }
        // glTF wants a skin's joints under one node.
        if !loose_tops.is_empty() {
            if let Some(roots) = self.scene_mut()["nodes"].as_array_mut() {
                roots.retain(|root| as_whole(root).is_none_or(|root| !loose_tops.contains(&root)));
            }
            let skeleton = self.push_node(json!({ "name": "skeleton", "children": loose_tops }));
            self.attach(skeleton, None);
        }
    }

    /// Gives a mesh to each node that holds parts and has none: those made in memory, or merged from instances.
    pub(super) fn add_meshes(&mut self, parts: &[Part], model: &Model, source: &mut Source) {
        for (holder, parts) in self.by_holder(parts, source, true) {
            if self.json["nodes"][holder]["mesh"].is_null() {
                let mesh = self.mesh_for(&parts[0].name, &parts, source);
                self.hang_mesh(holder, mesh, &parts, model, source);
            }
        }
    }

    pub(super) fn hang_mesh(
        &mut self,
        node: usize,
        mesh: usize,
        parts: &[&Part],
        model: &Model,
        source: &Source,
    ) {
        self.json["nodes"][node]["mesh"] = mesh.into();
        if let Some(skin) = parts.iter().find_map(|part| anchor_of(part).1) {
            self.json["nodes"][node]["skin"] = source.skins[skin].into();
        }
        let mut weights = parts[0].node.map_or(Vec::new(), |node| model.nodes()[node].weights.clone());
        if !weights.is_empty() {
            weights.resize(self.targets_at(node), 0.0);
            self.json["nodes"][node]["weights"] = json!(weights);
        }
    }

    /// The parts that have triangles, by the node that holds them in the full model, which is made if need be.
    pub(super) fn by_holder<'p>(
        &mut self,
        parts: &'p [Part],
        source: &mut Source,
        full: bool,
    ) -> BTreeMap<usize, Vec<&'p Part>> {
        let mut groups: BTreeMap<usize, Vec<&Part>> = BTreeMap::new();
        for part in parts.iter().filter(|part| part.mesh.triangles() > 0) {
            let anchor = anchor_of(part);
            let holder = source.holders.get(&anchor).copied().unwrap_or_else(|| {
                let holder = self.choose_holder(&anchor, source, full.then_some(&groups));
                source.holders.insert(anchor, holder);
                holder
            });
            groups.entry(holder).or_default().push(part);
        }
        groups
    }

    /// The node for an anchor that has none yet. `taken` is the full model's holders so far, or `None` for a level.
    fn choose_holder(
        &mut self,
        &(node, skin, _): &Anchor,
        source: &Source,
        taken: Option<&BTreeMap<usize, Vec<&Part>>>,
    ) -> usize {
        let is_free = |holder| taken.is_none_or(|taken| !taken.contains_key(&holder));
        // A level made by hand may name its meshes otherwise.
        if let Some((other, &holder)) = source.holders.range((node, skin, "".into())..).next()
            && (other.0, other.1) == (node, skin)
            && is_free(holder)
        {
            return holder;
        }
        match node.map(|node| source.nodes[node]) {
            Some(node) if taken.is_some() && is_free(node) => node,
            None if taken.is_some_and(BTreeMap::is_empty) => {
                let holder = self.add_holder(None);
                // The first part loads first again.
                items_mut(self.scene_mut(), "nodes").rotate_right(1);
                holder
            }
            parent => self.add_holder(parent),
        }
    }

    /// Adds a node that only holds a mesh for `parent`. Loading folds it away again.
    pub(super) fn add_holder(&mut self, parent: Option<usize>) -> usize {
        let holder = self.push_node(json!({}));
        child_mut(&mut self.json["nodes"][holder], "extras")[OURS] = json!({ "holder": true });
        self.attach(holder, parent);
        if let Some(parent) = parent {
            // First among the children, so that parts load in the order they had.
            items_mut(&mut self.json["nodes"][parent], "children").rotate_right(1);
            self.followers.entry(parent).or_default().push(holder);
        }
        holder
    }
}

fn anchor_of(part: &Part) -> Anchor {
    (part.node, part.skin.filter(|_| !part.mesh.vertices().joints.is_empty()), part.name.clone())
}

/// `translation` replaces the node's own.
fn set_transform(json: &mut Value, node: &Node, translation: Option<DVec3>) {
    let rotation = tidy::rotation(node.rotation.to_array());
    let properties = [
        (
            "translation",
            json!(translation.unwrap_or(node.translation.as_dvec3()).to_array()),
            json!([0.0, 0.0, 0.0]),
        ),
        ("rotation", json!(rotation), json!([0.0, 0.0, 0.0, 1.0])),
        ("scale", json!(node.scale.to_array()), json!([1.0, 1.0, 1.0])),
    ];
    for (key, value, default) in properties {
        remove(json, key);
        if value != default {
            json[key] = value;
        }
    }
}
