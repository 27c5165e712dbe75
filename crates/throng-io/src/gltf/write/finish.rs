//! The last steps: prune what is no longer needed, declare the extensions in use, and pack.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Writer;
use crate::Error;
use crate::gltf::extensions::{BASIS, QUANTISATION, WEBP};
use crate::gltf::glb::Glb;
use crate::gltf::json::{Properties, as_whole, items_mut, remove};
use crate::gltf::level_table::{MESH_LEVELS, OURS};

/// The new index of each item of a list that has lost some.
struct Renumbering(Vec<Option<usize>>);

impl Renumbering {
    /// Removes the items of `root[key]` that are not to be kept.
    fn prune(root: &mut Value, key: &str, keep: impl Fn(usize, &Value) -> bool) -> Self {
        let (mut kept, mut indices) = (Vec::new(), Vec::new());
        for (index, item) in items_mut(root, key).iter_mut().enumerate() {
            let stays = keep(index, item);
            indices.push(stays.then_some(kept.len()));
            kept.extend(stays.then(|| item.take()));
        }
        root[key] = kept.into();
        Self(indices)
    }

    fn get(&self, old: &Value) -> Option<usize> {
        *self.0.get(as_whole(old)?)?
    }

    /// Updates the index, or list of them, in `object[key]`. Those of removed items go.
    fn apply(&self, object: &mut Value, key: &str) {
        let Some(value) = object.get_mut(key) else { return };
        *value = match value.as_array() {
            Some(list) => list.iter().filter_map(|old| self.get(old)).collect(),
            None => self.get(value).into(),
        };
    }
}

impl Writer<'_> {
    pub(super) fn finish(mut self) -> Result<Glb, Error> {
        self.prune();
        for key in ["accessors", "bufferViews", "buffers"] {
            remove(&mut self.json, key);
        }
        let mut json = self.json.take();
        let mut used = BTreeSet::new();
        self.sweep(&mut json, false, &mut used);
        self.declare(&mut json, used)?;
        json["asset"]["version"] = "2.0".into();
        if !self.data.views.is_empty() {
            json["buffers"] = json!([{ "byteLength": self.data.length }]);
            json["bufferViews"] = self.data.views.into();
        }
        if !self.data.accessors.is_empty() {
            json["accessors"] = self.data.accessors.into();
        }
        Glb::new(json.to_string().into_bytes(), self.data.contents)
    }

    fn prune(&mut self) {
        let (root, was_level) = (&mut self.json, &self.original.level_nodes);
        let nodes = Renumbering::prune(root, "nodes", |node, _| was_level.get(node) != Some(&true));
        let meshes = Renumbering::prune(root, "meshes", |_, mesh| !mesh["primitives"][0].is_null());
        let is_whole = |skin: &Value| {
            skin.list("joints")
                .is_ok_and(|all| !all.is_empty() && all.iter().all(|joint| nodes.get(joint).is_some()))
        };
        let skins = Renumbering::prune(root, "skins", |_, skin| is_whole(skin));
        Renumbering::prune(root, "animations", |_, animation| !animation["channels"][0].is_null());
        for node in items_mut(root, "nodes") {
            nodes.apply(node, "children");
            meshes.apply(node, "mesh");
            skins.apply(node, "skin");
            node.pointer_mut("/extensions/MSFT_lod").into_iter().for_each(|lod| nodes.apply(lod, "ids"));
            if node["mesh"].is_null() {
                ["skin", "weights"].into_iter().for_each(|key| _ = remove(node, key));
            }
        }
        let lists =
            items_mut(root, "meshes").iter_mut().filter_map(|mesh| mesh.get_mut("extras")?.get_mut(OURS));
        lists.flat_map(|ours| items_mut(ours, MESH_LEVELS)).for_each(|mesh| *mesh = meshes.get(mesh).into());
        items_mut(root, "scenes").iter_mut().for_each(|scene| nodes.apply(scene, "nodes"));
        for skin in items_mut(root, "skins") {
            ["joints", "skeleton"].into_iter().for_each(|key| nodes.apply(skin, key));
        }
        let channels =
            items_mut(root, "animations").iter_mut().flat_map(|animation| items_mut(animation, "channels"));
        channels.for_each(|channel| nodes.apply(&mut channel["target"], "node"));
    }

    /// Removes the nulls and empty lists that glTF forbids, notes the extensions in use, and copies the buffer
    /// views that unknown ones refer to. Extras are not ours to touch.
    fn sweep(&mut self, json: &mut Value, in_extension: bool, used: &mut BTreeSet<String>) {
        let object = match json {
            Value::Array(items) => {
                return items.iter_mut().for_each(|item| self.sweep(item, in_extension, used));
            }
            Value::Object(object) => object,
            _ => return,
        };
        object.retain(|key, value| match value {
            Value::Object(properties) => {
                !(properties.is_empty() && matches!(key.as_str(), "extensions" | "extras"))
            }
            _ if in_extension || key == "extras" => true,
            Value::Array(items) => !items.is_empty(),
            other => !other.is_null(),
        });
        for (key, value) in object.iter_mut().filter(|(key, _)| *key != "extras") {
            if key == "extensions" {
                used.extend(value.as_object().into_iter().flat_map(|extensions| extensions.keys().cloned()));
            } else if key == "bufferView" && in_extension {
                let view = as_whole(value).and_then(|view| self.original.document.views.get(view));
                *value = view.map(|view| self.data.add_view(view.clone())).into();
            }
            self.sweep(value, in_extension || key == "extensions", used);
        }
    }

    fn declare(&self, json: &mut Value, mut used: BTreeSet<String>) -> Result<(), Error> {
        let mut required: BTreeSet<String> =
            json.list("extensionsRequired")?.iter().filter_map(Value::as_str).map(String::from).collect();
        if self.data.quantised && required.contains(QUANTISATION) {
            used.insert(QUANTISATION.into());
        }
        for texture in json.list("textures")?.iter().filter(|texture| texture["source"].is_null()) {
            required.extend(
                [WEBP, BASIS].into_iter().filter(|name| texture.extension(name).is_some()).map(String::from),
            );
        }
        required.retain(|name| used.contains(name));
        for (key, names) in [("extensionsUsed", used), ("extensionsRequired", required)] {
            remove(json, key);
            if !names.is_empty() {
                json[key] = json!(names);
            }
        }
        Ok(())
    }
}
