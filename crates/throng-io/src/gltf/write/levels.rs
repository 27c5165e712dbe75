//! Levels as `MSFT_lod`: each node that holds a mesh gets one stand-in, outside the scene, for each level.
//!
//! Stand-ins for a mesh that a great many nodes hold would outweigh the mesh. Its levels are listed on the mesh instead.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::f32::consts::FRAC_PI_4;

use serde_json::{Value, json};
use throng_model::{Level, Model, Part};

use super::Writer;
use crate::gltf::extensions::{INSTANCING, LOD};
use crate::gltf::json::{as_whole, child_mut, items_mut, remove, remove_extension};
use crate::gltf::level_table::{
    HIERARCHY, LevelTable, MESH_LEVELS, MESH_TABLE, OURS, SCREEN_COVERAGE, VERSION,
};
use crate::gltf::source::Source;

/// The view that the coverage hints for other tools assume: 1920 × 1080, and 60° from top to bottom.
const HINT_PIXELS: f32 = 1920.0 * 1080.0;
const HINT_FOCAL_PIXELS: f32 = 935.3;
/// A mesh that more nodes than this hold has its levels listed on itself.
const MOST_NODES_WITH_STAND_INS: usize = 16;

/// The mesh that one node draws at each level.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Chain {
    full: Option<usize>,
    simpler: Vec<Option<usize>>,
}

impl Writer<'_> {
    /// Empties the nodes of old levels, which are pruned at the end, and those whose meshes the model holds in
    /// another way.
    pub(super) fn remove_old_levels(&mut self, emptied_nodes: &[usize]) {
        remove_ours(&mut self.json);
        items_mut(&mut self.json, "meshes").iter_mut().for_each(remove_ours);
        for (node, &is_level) in items_mut(&mut self.json, "nodes").iter_mut().zip(&self.original.level_nodes)
        {
            if is_level {
                *node = json!({});
            }
            remove_extension(node, LOD);
            let Some(extras) = node.get_mut("extras") else { continue };
            remove(extras, SCREEN_COVERAGE);
            if extras[OURS]["holder"] == true {
                extras[OURS] = json!({ "holder": true });
            } else {
                remove(extras, OURS);
            }
        }
        for &node in emptied_nodes {
            let node = &mut self.json["nodes"][node];
            remove_extension(node, INSTANCING);
            ["mesh", "skin", "weights"].into_iter().for_each(|key| _ = remove(node, key));
        }
    }

    pub(super) fn add_levels(&mut self, model: &Model, source: &mut Source) {
        let levels: Vec<BTreeMap<usize, Vec<&Part>>> =
            model.levels().iter().map(|level| self.by_holder(&level.parts, source, false)).collect();
        let holders: BTreeSet<usize> = levels.iter().flat_map(BTreeMap::keys).copied().collect();
        let name_of = |holder: usize| {
            let anchor = levels.iter().find_map(|level| level.get(&holder)?[0].node);
            anchor
                .map(|node| model.nodes()[node].name.as_str())
                .filter(|name| !name.is_empty())
                .unwrap_or("mesh")
        };
        let (mut chains, mut users) = (Vec::new(), HashMap::<Chain, usize>::new());
        for holder in holders.into_iter().filter(|_| levels.len() > 1) {
            let parts: Vec<Option<&Vec<&Part>>> = levels.iter().map(|level| level.get(&holder)).collect();
            let chain = self.add_chain(holder, name_of(holder), &parts, source);
            let nodes = if source.repeats.is_empty() { &[holder] } else { &source.repeats[..] };
            *users.entry(chain.clone()).or_default() += nodes.len();
            chains.extend(nodes.iter().map(|&node| (holder, node, chain.clone())));
        }
        let repeated = source.repeats.first().and_then(|&node| as_whole(&self.json["nodes"][node]["mesh"]));
        let (mut table_node, hints) = (source.batch_node, coverage_hints(model));
        for (holder, node, chain) in chains {
            if users[&chain] > MOST_NODES_WITH_STAND_INS && self.list_on_mesh(&chain) {
                continue;
            }
            let node = self.isolate(node);
            // A node stays at its last stand-in, so one empty one is enough.
            let count = chain.simpler.iter().rposition(Option::is_some).map_or(1, |last| last + 2);
            let mut ids = Vec::new();
            for (number, mesh) in (1..).zip(chain.simpler).take(count) {
                let stand_in = self.add_stand_in(node, &format!("{}_LOD{number}", name_of(holder)));
                if let Some((mesh, parts)) = mesh.zip(levels[number].get(&holder)) {
                    self.hang_mesh(stand_in, mesh, parts, model, source);
                }
                ids.push(stand_in);
            }
            let json = &mut self.json["nodes"][node];
            child_mut(json, "extensions")[LOD] = json!({ "ids": ids });
            // The last is drawn however small.
            extras_mut(json)[SCREEN_COVERAGE] = hints[..ids.len()].iter().copied().chain([0.0]).collect();
            self.followers.entry(node).or_default().extend(ids);
            table_node = table_node.map(|_| node);
        }
        // Errors that were measured the old way are not passed off as new.
        let unchanged = source.levels.filter(|&(geometry, _)| geometry == model.geometry_revision());
        let version = unchanged.map_or(VERSION, |(_, version)| version);
        let ours = match (repeated, table_node) {
            (Some(mesh), _) => &mut extras_mut(&mut self.json["meshes"][mesh])[OURS][MESH_TABLE],
            (None, Some(node)) => &mut extras_mut(&mut self.json["nodes"][node])[OURS],
            (None, None) => &mut extras_mut(&mut self.json)[OURS],
        };
        let is_holder = ours["holder"] == true;
        *ours = LevelTable::json_of(model, version);
        if let Some(bytes) = model.hierarchy_bytes() {
            ours[HIERARCHY] = self.data.add_view(bytes.into()).into();
        }
        if is_holder {
            ours["holder"] = true.into();
        }
    }

    /// `parts` are the holder's at each level, the full one first.
    fn add_chain(
        &mut self,
        holder: usize,
        name: &str,
        parts: &[Option<&Vec<&Part>>],
        source: &Source,
    ) -> Chain {
        let full = as_whole(&self.json["nodes"][holder]["mesh"]);
        let (mut before, mut simpler) = ((parts[0], full), Vec::new());
        for (number, &parts) in parts.iter().enumerate().skip(1) {
            simpler.push(parts.map(|parts| {
                let unchanged =
                    before.1.filter(|_| before.0 == Some(parts) && self.holds_only(before.1, parts));
                let mesh =
                    unchanged.unwrap_or_else(|| self.mesh_for(&format!("{name}_LOD{number}"), parts, source));
                before = (Some(parts), Some(mesh));
                mesh
            }));
        }
        Chain { full, simpler }
    }

    /// Returns false if the mesh already lists other levels.
    fn list_on_mesh(&mut self, chain: &Chain) -> bool {
        let Some(full) = chain.full else { return false };
        let (listed, levels) =
            (&mut extras_mut(&mut self.json["meshes"][full])[OURS], json!({ MESH_LEVELS: chain.simpler }));
        if listed.is_null() {
            listed.clone_from(&levels);
        }
        *listed == levels
    }

    /// Whether a mesh has no primitives, such as lines, besides those of `parts`.
    fn holds_only(&self, mesh: Option<usize>, parts: &[&Part]) -> bool {
        mesh.and_then(|mesh| self.json["meshes"][mesh]["primitives"].as_array())
            .is_some_and(|all| all.len() == parts.len())
    }

    /// A stand-in replaces a node's children too, and does not follow its animation. So the mesh of a node with
    /// either moves to a child that has neither.
    fn isolate(&mut self, node: usize) -> usize {
        if !self.moving[node] && self.json["nodes"][node]["children"][0].is_null() {
            return node;
        }
        let holder = self.add_holder(Some(node));
        for key in ["mesh", "skin", "weights"] {
            if let Some(value) = remove(&mut self.json["nodes"][node], key) {
                self.json["nodes"][holder][key] = value;
            }
        }
        if let Some(instancing) = remove_extension(&mut self.json["nodes"][node], INSTANCING) {
            self.json["nodes"][holder]["extensions"][INSTANCING] = instancing;
        }
        holder
    }

    fn add_stand_in(&mut self, node: usize, name: &str) -> usize {
        let full = &self.json["nodes"][node];
        let mut json = json!({ "name": name });
        for key in ["translation", "rotation", "scale"].into_iter().filter(|key| !full[key].is_null()) {
            json[key] = full[key].clone();
        }
        if let Some(instancing) = full["extensions"].get(INSTANCING) {
            json["extensions"][INSTANCING] = instancing.clone();
        }
        self.push_node(json)
    }
}

fn remove_ours(object: &mut Value) {
    object.get_mut("extras").into_iter().for_each(|extras| _ = remove(extras, OURS));
}

/// Extras that are not an object are kept under `value`.
fn extras_mut(object: &mut Value) -> &mut Value {
    let extras = &mut object["extras"];
    if !extras.is_object() && !extras.is_null() {
        *extras = json!({ "value": extras.take() });
    }
    extras
}

/// The share of the screen below which each simpler level takes over.
fn coverage_hints(model: &Model) -> Vec<f32> {
    let diameter = model.about_own_origin().bounds().size().length();
    let takes_over_at = |level: &Level| {
        let pixels_per_unit =
            level.distance.map_or(model.tolerance() / level.error, |distance| HINT_FOCAL_PIXELS / distance);
        level.screen_coverage.unwrap_or(FRAC_PI_4 * (diameter * pixels_per_unit).powi(2) / HINT_PIXELS)
    };
    let never_rising = |least: &mut f32, coverage: f32| {
        *least = least.min(coverage);
        Some(*least)
    };
    model.levels()[1..].iter().map(takes_over_at).scan(1.0, never_rising).collect()
}
