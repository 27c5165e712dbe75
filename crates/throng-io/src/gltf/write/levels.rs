//! Levels as `MSFT_lod`: each node that holds a mesh gets one stand-in, outside the scene, for each level.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::FRAC_PI_4;

use serde_json::{Value, json};
use throng_model::{Level, Model, Part};

use super::Writer;
use crate::gltf::extensions::{INSTANCING, LOD};
use crate::gltf::json::{as_whole, child_mut, items_mut, remove, remove_extension};
use crate::gltf::level_table::{LevelTable, OURS, SCREEN_COVERAGE};
use crate::gltf::source::Source;

/// The view that the coverage hints for other tools assume: 1920 × 1080, and 60° from top to bottom.
const HINT_PIXELS: f32 = 1920.0 * 1080.0;
const HINT_FOCAL_PIXELS: f32 = 935.3;

impl Writer<'_> {
    /// Empties the nodes of old levels, which are pruned at the end, and those whose instances were merged.
    pub(super) fn remove_old_levels(&mut self, merged_nodes: &[usize]) {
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
        for &node in merged_nodes {
            let node = &mut self.json["nodes"][node];
            remove_extension(node, INSTANCING);
            ["mesh", "skin", "weights"].into_iter().for_each(|key| _ = remove(node, key));
        }
    }

    pub(super) fn add_levels(&mut self, model: &Model, source: &mut Source) {
        let levels: Vec<BTreeMap<usize, Vec<&Part>>> =
            model.levels().iter().map(|level| self.by_holder(&level.parts, source, false)).collect();
        let mut table_node = source.batch_node;
        let holders: BTreeSet<usize> = levels.iter().flat_map(BTreeMap::keys).copied().collect();
        for holder in holders.into_iter().filter(|_| levels.len() > 1) {
            let anchor = levels.iter().find_map(|level| level.get(&holder)?[0].node);
            let name = anchor
                .map(|node| model.nodes()[node].name.as_str())
                .filter(|name| !name.is_empty())
                .unwrap_or("mesh");
            let node = self.isolate(holder);
            let mut before = (levels[0].get(&holder), as_whole(&self.json["nodes"][node]["mesh"]));
            let mut ids = Vec::new();
            for (number, level) in levels.iter().enumerate().skip(1) {
                let name = format!("{name}_LOD{number}");
                let stand_in = self.add_stand_in(node, &name);
                if let Some(parts) = level.get(&holder) {
                    let unchanged =
                        before.1.filter(|_| before.0 == Some(parts) && self.holds_only(before.1, parts));
                    let mesh = unchanged.unwrap_or_else(|| self.add_mesh(&name, parts, source));
                    self.hang_mesh(stand_in, mesh, parts, model, source);
                    before = (Some(parts), Some(mesh));
                }
                ids.push(stand_in);
            }
            let json = &mut self.json["nodes"][node];
            child_mut(json, "extensions")[LOD] = json!({ "ids": ids });
            extras_mut(json)[SCREEN_COVERAGE] = json!(coverage_hints(model));
            self.followers.entry(node).or_default().extend(ids);
            table_node = table_node.map(|_| node);
        }
        let object = match table_node {
            Some(node) => &mut self.json["nodes"][node],
            None => &mut self.json,
        };
        let ours = &mut extras_mut(object)[OURS];
        let is_holder = ours["holder"] == true;
        *ours = LevelTable::json_of(model);
        if is_holder {
            ours["holder"] = true.into();
        }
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

/// Extras that are not an object are kept under `value`.
fn extras_mut(object: &mut Value) -> &mut Value {
    let extras = &mut object["extras"];
    if !extras.is_object() && !extras.is_null() {
        *extras = json!({ "value": extras.take() });
    }
    extras
}

/// The least share of the screen at which each level is drawn. The last is drawn however small.
fn coverage_hints(model: &Model) -> Vec<f32> {
    let diameter = model.bounds().size().length();
    let takes_over_at = |level: &Level| {
        let pixels_per_unit =
            level.distance.map_or(model.tolerance() / level.error, |distance| HINT_FOCAL_PIXELS / distance);
        level.screen_coverage.unwrap_or(FRAC_PI_4 * (diameter * pixels_per_unit).powi(2) / HINT_PIXELS)
    };
    let never_rising = |least: &mut f32, coverage: f32| {
        *least = least.min(coverage);
        Some(*least)
    };
    model.levels()[1..].iter().map(takes_over_at).scan(1.0, never_rising).chain([0.0]).collect()
}
