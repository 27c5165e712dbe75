//! Meshes: the original's, laid out afresh, and new ones.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};
use throng_model::{Level, Mesh, Part, Vertices};

use super::Writer;
use super::data::Usage;
use crate::Error;
use crate::gltf::extensions::VARIANTS;
use crate::gltf::json::{Properties, as_whole, label, object_mut, push, remove};
use crate::gltf::level_table::{MESH_LEVELS, OURS};
use crate::gltf::source::Source;
use crate::gltf::{Accessor, Component, tidy};

/// The attributes that a model holds itself.
const HELD: [&str; 8] =
    ["POSITION", "NORMAL", "TANGENT", "TEXCOORD_0", "TEXCOORD_1", "COLOR_0", "JOINTS_0", "WEIGHTS_0"];

fn usage_of(attribute: &str) -> Usage {
    if attribute == "POSITION" { Usage::Positions } else { Usage::Attribute }
}

impl Writer<'_> {
    /// Rewrites the original's meshes. One that only old levels used is left with no primitives, to be pruned.
    pub(super) fn carry_meshes(&mut self) -> Result<(), Error> {
        let old = &self.original.document.json;
        let meshes_of = |root: &Value| -> Result<HashSet<usize>, Error> {
            let listed =
                root.list("meshes")?.iter().filter_map(|mesh| mesh["extras"][OURS][MESH_LEVELS].as_array());
            let held = root.list("nodes")?.iter().map(|node| &node["mesh"]);
            Ok(held.chain(listed.flatten()).filter_map(as_whole).collect())
        };
        let (were_used, are_used) = (meshes_of(old)?, meshes_of(&self.json)?);
        for (index, mesh) in old.list("meshes")?.iter().enumerate() {
            let mut primitives = Vec::new();
            if are_used.contains(&index) || !were_used.contains(&index) {
                for (position, primitive) in mesh.list("primitives")?.iter().enumerate() {
                    let loaded = self.original.meshes.get(&(index, position));
                    let carried = self.carry_primitive(primitive, loaded);
                    primitives.extend(carried.map_err(|error| error.within(label("mesh", index, mesh)))?);
                }
            }
            self.json["meshes"][index]["primitives"] = primitives.into();
        }
        Ok(())
    }

    /// `None` for an empty primitive, which glTF does not allow.
    fn carry_primitive(&mut self, old: &Value, loaded: Option<&Mesh>) -> Result<Option<Value>, Error> {
        let count_of = |index: &Value| {
            as_whole(index)
                .and_then(|index| as_whole(&self.original.document.json["accessors"][index]["count"]))
        };
        let vertex_count = count_of(&old["attributes"]["POSITION"]).unwrap_or(0);
        if vertex_count == 0 || count_of(&old["indices"]) == Some(0) {
            return Ok(None);
        }
        let mut json = old.clone();
        // Other extensions describe the old layout of the data.
        remove(&mut json, "extensions");
        if let Some(variants) = old.extension(VARIANTS) {
            json["extensions"][VARIANTS] = variants.clone();
        }
        let Some(mesh) = loaded else {
            json["attributes"] = self.copy_attributes(&old["attributes"], json!({}), |_| true, None)?;
            let targets = old
                .list("targets")?
                .iter()
                .map(|target| self.copy_attributes(target, json!({}), |_| true, None));
            json["targets"] = targets.collect::<Result<_, _>>()?;
            if !old["indices"].is_null() {
                json["indices"] = self.data.copy(old, "indices", Usage::Indices)?.into();
            }
            return Ok(Some(json));
        };

        let vertices = mesh.vertices();
        if !self.vertex_sets.contains_key(&Arc::as_ptr(vertices)) {
            let mut set = self.write_vertices(vertices);
            for (name, accessor) in set.entries("attributes") {
                as_whole(accessor)
                    .into_iter()
                    .for_each(|accessor| self.data.inherit(accessor, &old["attributes"][name]));
            }
            // Flat shading copies and reorders vertices, after which the file's other attributes no longer fit.
            let in_file_order = !old["attributes"]["NORMAL"].is_null() || old["indices"].is_null();
            if in_file_order && vertices.len() == vertex_count {
                let held = set.clone();
                self.copy_unheld_attributes(old, &mut set, None)?;
                self.with_unheld_attributes
                    .extend((set != held).then(|| (Arc::as_ptr(vertices), old.clone())));
            }
            self.vertex_sets.insert(Arc::as_ptr(vertices), set);
        }
        remove(&mut json, "mode");
        let mut primitive = self.write_primitive(mesh, as_whole(&old["material"]));
        object_mut(&mut json).append(object_mut(&mut primitive));
        Ok(Some(json))
    }

    /// Writes the vertices that an automatic level has of its own, if the full mesh has attributes that they lack.
    pub(super) fn lend_unheld_attributes(&mut self, full: &[Part], level: &Level) -> Result<(), Error> {
        for (full, part) in full.iter().zip(&level.parts).filter(|_| !level.hand_made) {
            let key = Arc::as_ptr(part.mesh.vertices());
            let old = self.with_unheld_attributes.get(&Arc::as_ptr(full.mesh.vertices()));
            if let Some(old) = old.filter(|_| !self.vertex_sets.contains_key(&key)).cloned() {
                let mut set = self.write_vertices(part.mesh.vertices());
                self.copy_unheld_attributes(&old, &mut set, Some(&full.mesh.nearest_vertices(&part.mesh)))?;
                self.vertex_sets.insert(key, set);
            }
        }
        Ok(())
    }

    /// `chosen` are the vertices to copy, if not all.
    fn copy_unheld_attributes(
        &mut self,
        old: &Value,
        set: &mut Value,
        chosen: Option<&[u32]>,
    ) -> Result<(), Error> {
        // With more than four joints, the four that the model holds are not the file's first four.
        let many_joints = !old["attributes"]["JOINTS_1"].is_null();
        let wanted =
            |name: &str| !HELD.contains(&name) || (many_joints && matches!(name, "JOINTS_0" | "WEIGHTS_0"));
        set["attributes"] =
            self.copy_attributes(&old["attributes"], set["attributes"].take(), wanted, chosen)?;
        for (index, target) in old.list("targets")?.iter().enumerate() {
            let written = set["targets"][index].take();
            let wanted =
                |name: &str| !matches!(name, "POSITION" | "NORMAL") && !set["attributes"][name].is_null();
            set["targets"][index] = self.copy_attributes(target, written, wanted, chosen)?;
        }
        Ok(())
    }

    fn copy_attributes(
        &mut self,
        from: &Value,
        mut to: Value,
        wanted: impl Fn(&str) -> bool,
        chosen: Option<&[u32]>,
    ) -> Result<Value, Error> {
        for name in
            from.as_object().into_iter().flat_map(|attributes| attributes.keys()).filter(|name| wanted(name))
        {
            let copy = match chosen {
                Some(chosen) => self.data.copy_some(from, name, usage_of(name), chosen),
                None => self.data.copy(from, name, usage_of(name)),
            };
            to[name] = copy?.into();
        }
        Ok(to)
    }

    fn write_vertices(&mut self, vertices: &Vertices) -> Value {
        let mut vertices = vertices.clone();
        tidy::vertices(&mut vertices);
        let mut write = |accessors: &[(&str, Accessor)]| -> Value {
            let present = accessors.iter().filter(|(_, accessor)| accessor.count > 0);
            present.map(|(name, accessor)| (*name, self.data.add(accessor, usage_of(name)))).collect()
        };
        let attributes = write(&[
            ("POSITION", Accessor::from_floats(&vertices.positions)),
            ("NORMAL", Accessor::from_floats(&vertices.normals)),
            ("TANGENT", Accessor::from_floats(&vertices.tangents)),
            ("TEXCOORD_0", Accessor::from_floats(&vertices.uv0)),
            ("TEXCOORD_1", Accessor::from_floats(&vertices.uv1)),
            ("COLOR_0", Accessor::from_floats(&vertices.colours)),
            ("JOINTS_0", Accessor::from_slice(&vertices.joints, Component::U16)),
            ("WEIGHTS_0", Accessor::from_floats(&vertices.weights)),
        ]);
        let targets = vertices.targets.iter().map(|target| {
            write(&[
                ("POSITION", Accessor::from_floats(&target.positions)),
                ("NORMAL", Accessor::from_floats(&target.normals)),
            ])
        });
        json!({ "attributes": attributes, "targets": targets.collect::<Vec<_>>() })
    }

    fn write_primitive(&mut self, mesh: &Mesh, material: Option<usize>) -> Value {
        let key = Arc::as_ptr(mesh.vertices());
        if !self.vertex_sets.contains_key(&key) {
            let set = self.write_vertices(mesh.vertices());
            self.vertex_sets.insert(key, set);
        }
        let mut json = self.vertex_sets[&key].clone();
        json["indices"] = self.data.add_indices(mesh.indices()).into();
        // glTF wants every UV set up to the last that the mesh has or its material reads.
        let read = material.map_or(0, |material| uv_sets_read(&self.json["materials"][material]));
        let had = if mesh.vertices().uv1.is_empty() { 0 } else { 2 };
        for name in ["TEXCOORD_0", "TEXCOORD_1"].into_iter().take(read.max(had)) {
            if json["attributes"][name].is_null() {
                let zeros = Accessor::from_floats(&vec![[0.0_f32; 2]; mesh.vertices().len()]);
                json["attributes"][name] = self.data.add(&zeros, Usage::Attribute).into();
            }
        }
        if let Some(material) = material {
            json["material"] = material.into();
        }
        json
    }

    /// The mesh of these parts, none of which is empty. It is added the first time.
    pub(super) fn mesh_for(&mut self, name: &str, parts: &[&Part], source: &Source) -> usize {
        let primitives = parts.iter().map(|part| (part.mesh.identity(), source.materials[part.material]));
        let key = (parts[0].name.clone(), primitives.collect());
        self.meshes.get(&key).copied().unwrap_or_else(|| {
            let mesh = self.add_mesh(name, parts, source);
            self.meshes.insert(key, mesh);
            mesh
        })
    }

    fn add_mesh(&mut self, name: &str, parts: &[&Part], source: &Source) -> usize {
        let targets = parts.iter().map(|part| part.mesh.vertices().targets.len()).max().unwrap_or(0);
        let mut mesh = if name.is_empty() { json!({}) } else { json!({ "name": name }) };
        for part in parts {
            let mut primitive = self.write_primitive(&part.mesh, source.materials[part.material]);
            let vertices = part.mesh.vertices();
            // All primitives of a mesh need the same number of targets.
            for _ in vertices.targets.len()..targets {
                let still = self
                    .data
                    .add(&Accessor::from_floats(&vec![[0.0_f32; 3]; vertices.len()]), Usage::Positions);
                push(&mut primitive, "targets", json!({ "POSITION": still }));
            }
            push(&mut mesh, "primitives", primitive);
        }
        push(&mut self.json, "meshes", mesh)
    }

    /// The number of morph targets of a node's mesh.
    pub(super) fn targets_at(&self, node: usize) -> usize {
        let mesh = as_whole(&self.json["nodes"][node]["mesh"]).map(|mesh| &self.json["meshes"][mesh]);
        mesh.and_then(|mesh| mesh["primitives"][0]["targets"].as_array()).map_or(0, Vec::len)
    }
}

/// One more than the highest UV set that anything in a material reads.
fn uv_sets_read(json: &Value) -> usize {
    let own =
        as_whole(&json["texCoord"]).or(json.get("index").map(|_| 0)).map_or(0, |set| set.saturating_add(1));
    let inner = json.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras");
    inner.map(|(_, value)| uv_sets_read(value)).fold(own, usize::max)
}
