//! The parts of every level, and the batches, that a file's scene holds.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::Affine3A;
use serde_json::Value;
use throng_model::{Clip, Mesh, Node, Part, Skin};

use super::hierarchy::Hierarchy;
use super::layout::{Layout, Placed};
use super::mesh::{MeshReader, Primitive};
use super::switching::{self, MOST_SIMPLER_LEVELS};
use super::{Instancing, animation, instancing};
use crate::gltf::Document;
use crate::gltf::extensions::INSTANCING;
use crate::gltf::json::{Properties, as_whole, label};
use crate::gltf::level_table::{LevelTable, MESH_LEVELS, OURS};
use crate::gltf::source::Anchor;
use crate::limits::{self, Budget};
use crate::warnings::Warnings;
use crate::{Error, ErrorKind};

/// A model without its materials. A part's slot is its material's index in the file, or one past the last.
pub(super) struct Shape {
    /// The full model first.
    pub levels: Vec<Vec<Part>>,
    pub table: LevelTable,
    pub nodes: Vec<Node>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Clip>,
}

pub(super) struct InstancedShape {
    pub file_node: usize,
    pub shape: Shape,
    pub transforms: Vec<Affine3A>,
}

pub(super) struct Geometry {
    pub shape: Shape,
    pub batches: Vec<InstancedShape>,
    pub origins: Origins,
}

/// Where the pieces were in the file.
#[derive(Default)]
pub(super) struct Origins {
    pub nodes: Vec<usize>,
    pub skins: Vec<usize>,
    pub holders: BTreeMap<Anchor, usize>,
    pub emptied_nodes: Vec<usize>,
    pub meshes: HashMap<(usize, usize), Mesh>,
}

struct Reader<'a> {
    document: &'a Document,
    hierarchy: &'a Hierarchy,
    budget: &'a Budget,
    warnings: &'a mut Warnings,
    layout: Layout<'a>,
    meshes: MeshReader<'a>,
    /// By the full node that has the extension.
    instances: HashMap<usize, Vec<Affine3A>>,
    skin_indices: HashMap<usize, usize>,
    origins: Origins,
}

pub(super) fn read(
    document: &Document,
    hierarchy: &Hierarchy,
    mode: Instancing,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Geometry, Error> {
    let mut reader = Reader {
        layout: Layout::new(&document.json, hierarchy, &budget.limits, warnings)?,
        meshes: MeshReader::new(document, budget),
        instances: HashMap::new(),
        skin_indices: HashMap::new(),
        origins: Origins::default(),
        document,
        hierarchy,
        budget,
        warnings,
    };
    let full = reader.layout.at_level(0, reader.warnings)?;
    reader.read_instances(&full)?;
    let (instanced, plain): (Vec<Placed>, Vec<Placed>) =
        full.iter().partition(|placed| reader.instances.contains_key(&placed.file_node));
    let shape = match mode {
        Instancing::Merge => {
            reader.read_shape(&full, &instanced, mode).map_err(|error| match error.kind() {
                ErrorKind::TooLarge if !instanced.is_empty() => {
                    error.within("with its instances merged, not as batches")
                }
                _ => error,
            })?
        }
        Instancing::Batches => reader.read_shape(&plain, &[], mode)?,
    };
    let batches = match mode {
        Instancing::Merge => Vec::new(),
        Instancing::Batches => instanced
            .iter()
            .map(|placed| reader.read_batch(placed, &shape.clips))
            .collect::<Result<_, _>>()?,
    };
    let origins = Origins { nodes: reader.layout.file_nodes, meshes: reader.meshes.loaded, ..reader.origins };
    Ok(Geometry { shape, batches, origins })
}

impl<'a> Reader<'a> {
    fn node(&self, index: usize) -> &'a Value {
        &self.document.json["nodes"][index]
    }

    fn read_instances(&mut self, full: &[Placed]) -> Result<(), Error> {
        let mut total = 0;
        for &Placed { file_node, .. } in full {
            let json = self.node(file_node);
            let Some(extension) = json.extension(INSTANCING) else { continue };
            let name = label("node", file_node, json);
            if json["mesh"].is_null() {
                self.warnings
                    .add(format!("{name} has {INSTANCING} but no mesh, so there is nothing to instance"));
                continue;
            }
            let transforms = instancing::read(self.document, extension, self.budget);
            match transforms.map_err(|error| error.within(format_args!("{name}: {INSTANCING}")))? {
                Some(transforms) => {
                    total += transforms.len() as u64;
                    limits::check("instances", total, self.budget.limits.instances)?;
                    self.instances.insert(file_node, transforms);
                }
                None => self
                    .warnings
                    .add(format!("{name} has {INSTANCING} with no attributes, and is drawn once")),
            }
        }
        Ok(())
    }

    /// The meshes that stand in for a node's at each level, if they are listed on the mesh and not on the node.
    fn mesh_levels(&self, node: usize) -> &'a [Value] {
        let mesh = as_whole(&self.node(node)["mesh"]).filter(|_| self.hierarchy.stand_ins[node].is_empty());
        let listed =
            mesh.and_then(|mesh| self.document.json["meshes"][mesh]["extras"][OURS][MESH_LEVELS].as_array());
        listed.filter(|_| !self.instances.contains_key(&node)).map_or(&[], Vec::as_slice)
    }

    fn simpler_levels(&mut self, full: &[Placed]) -> usize {
        let own = |&Placed { file_node, .. }: &Placed| {
            self.hierarchy.stand_ins[file_node].len().max(self.mesh_levels(file_node).len())
        };
        let most = full.iter().map(own).fold(self.hierarchy.named.simpler, usize::max);
        if most > MOST_SIMPLER_LEVELS {
            self.warnings
                .add(format!("the file has {most} simpler levels; the first {MOST_SIMPLER_LEVELS} are used"));
        }
        most.min(MOST_SIMPLER_LEVELS)
    }

    fn read_shape(&mut self, full: &[Placed], merged: &[Placed], mode: Instancing) -> Result<Shape, Error> {
        let mut levels = Vec::new();
        self.origins.emptied_nodes = merged.iter().map(|placed| placed.file_node).collect();
        let at_full: HashSet<usize> = full.iter().map(|placed| placed.file_node).collect();
        for level in 0..=self.simpler_levels(full) {
            let mut placed = self.layout.at_level(level, self.warnings)?;
            if self.hierarchy.named.simpler > 0 {
                let nodes = placed.iter().map(|placed| placed.file_node);
                self.origins.emptied_nodes.extend(nodes.filter(|node| !at_full.contains(node)));
            }
            placed.retain(|placed| {
                mode == Instancing::Merge || !self.instances.contains_key(&placed.full_node)
            });
            levels.push(self.read_level(&placed, level)?);
        }

        let mut table = switching::own_table(&self.document.json, self.warnings);
        for placed in merged {
            let own = switching::own_table(self.node(placed.file_node), self.warnings);
            let (Some(table), Some(own)) = (&mut table, own) else { continue };
            let world = self.layout.world(placed.model_node);
            let axes = self.instances[&placed.file_node].iter().map(|instance| (world * *instance).matrix3);
            let scale =
                axes.flat_map(|axes| [0, 1, 2].map(|axis| axes.col(axis).length())).fold(0.0, f32::max);
            switching::absorb(table, &own, scale);
        }
        let has_levels = |placed: &&Placed| !self.hierarchy.stand_ins[placed.file_node].is_empty();
        let hinted: Vec<&Value> =
            full.iter().filter(has_levels).map(|placed| self.node(placed.file_node)).collect();
        let table = switching::choose(table, levels.len() - 1, &hinted, self.warnings);

        let node_of = |node: usize| self.layout.model_nodes[node];
        let skins = self
            .origins
            .skins
            .iter()
            .map(|&skin| animation::read_skin(self.document, skin, &node_of, self.budget));
        let skins = skins.collect::<Result<_, _>>()?;
        let clips = animation::read_clips(self.document, &node_of, self.budget, self.warnings)?;
        Ok(Shape { levels, table, nodes: self.layout.nodes.clone(), skins, clips })
    }

    fn read_level(&mut self, placed: &[Placed], level: usize) -> Result<Vec<Part>, Error> {
        let limits = &self.budget.limits;
        let (mut parts, mut triangles) = (Vec::new(), 0_u64);
        for &Placed { file_node, full_node, model_node } in placed {
            let json = self.node(file_node);
            let primitives = match self.mesh_levels(file_node).iter().take(level).next_back() {
                Some(mesh) if file_node == full_node => self.primitives(as_whole(mesh), file_node)?,
                _ => self.primitives_of(file_node)?,
            };
            if primitives.is_empty() {
                continue;
            }
            if let Some(node) = model_node.filter(|&node| self.layout.nodes[node].weights.is_empty()) {
                self.layout.nodes[node].weights = self.weights_of(json)?;
            }
            for Primitive { mesh, material } in primitives {
                let instances = self.instances.get(&full_node);
                let copies = instances.map_or(1, Vec::len);
                triangles = triangles.saturating_add((mesh.triangles() as u64).saturating_mul(copies as u64));
                limits::check("triangles", triangles, limits.triangles)?;
                limits::check("parts", parts.len() as u64 + 1, limits.objects)?;
                let mesh = match instances {
                    Some(_) if copies == 0 => continue,
                    Some(transforms) => {
                        self.meshes
                            .admit_copies(mesh.vertices(), mesh.vertices().len().saturating_mul(copies))?;
                        self.budget.spend(mesh.indices().len().saturating_mul(copies), size_of::<u32>())?;
                        instancing::merge(&mesh, transforms)?
                    }
                    None => mesh,
                };
                let skin = json.whole("skin")?.filter(|_| !mesh.vertices().joints.is_empty());
                let mut part = self.part(Primitive { mesh, material }, full_node)?;
                (part.node, part.skin) = (model_node, skin.map(|skin| self.model_skin(skin)));
                if level == 0 {
                    self.origins
                        .holders
                        .entry((part.node, part.skin, part.name.clone()))
                        .or_insert(file_node);
                }
                parts.push(part);
            }
        }
        Ok(parts)
    }

    fn read_batch(&mut self, placed: &Placed, clips: &[Clip]) -> Result<InstancedShape, Error> {
        let (file_node, json) = (placed.file_node, self.node(placed.file_node));
        let line: Vec<usize> = self.layout.line(placed.model_node).collect();
        if clips.iter().flat_map(|clip| &clip.channels).any(|channel| line.contains(&channel.node)) {
            self.warnings
                .add(format!("{} is animated, but its instances stay still", label("node", file_node, json)));
        }
        let mut node = Node::new(json.name(), None, glam::Vec3::ZERO);
        node.weights = self.weights_of(json)?;
        let stand_ins = &self.hierarchy.stand_ins[file_node][..self.simpler_levels(&[*placed])];
        let mut levels = Vec::new();
        for &level_node in std::iter::once(&file_node).chain(stand_ins) {
            let parts = self
                .primitives_of(level_node)?
                .into_iter()
                .map(|primitive| Ok(self.part(primitive, file_node)?.with_node(0)));
            let parts: Vec<Part> = parts.collect::<Result<_, Error>>()?;
            let triangles = parts.iter().map(|part| part.mesh.triangles() as u64).sum();
            limits::check("triangles", triangles, self.budget.limits.triangles)?;
            levels.push(parts);
        }
        let table = switching::own_table(json, self.warnings);
        let table = switching::choose(table, stand_ins.len(), &[json], self.warnings);
        let world = self.layout.world(placed.model_node);
        let transforms: Vec<_> =
            self.instances[&file_node].iter().map(|instance| world * *instance).collect();
        if !transforms.iter().all(Affine3A::is_finite) {
            return Err(
                Error::malformed("its instances' transforms overflow").within(label("node", file_node, json))
            );
        }
        let shape = Shape { levels, table, nodes: vec![node], skins: Vec::new(), clips: Vec::new() };
        Ok(InstancedShape { file_node, shape, transforms })
    }

    fn primitives_of(&mut self, node: usize) -> Result<Vec<Primitive>, Error> {
        let json = self.node(node);
        self.primitives(json.whole("mesh").map_err(|error| error.within(label("node", node, json)))?, node)
    }

    fn primitives(&mut self, mesh: Option<usize>, node: usize) -> Result<Vec<Primitive>, Error> {
        let Some(mesh) = mesh else { return Ok(Vec::new()) };
        let here = |error: Error| error.within(label("node", node, self.node(node)));
        self.document.json.item("meshes", mesh).map_err(here)?;
        let primitives = self.meshes.read(mesh, self.warnings)?;
        self.budget.spend(primitives.len(), size_of::<Part>())?;
        Ok(primitives)
    }

    fn weights_of(&self, node: &Value) -> Result<Vec<f32>, Error> {
        let holder = match node.whole("mesh")? {
            Some(mesh) if node["weights"].is_null() => self.document.json.item("meshes", mesh)?,
            _ => node,
        };
        self.budget.spend(holder.list("weights")?.len(), size_of::<f32>())?;
        holder.numbers("weights")
    }

    /// At every level it has the name of the full node's mesh.
    fn part(&self, Primitive { mesh, material }: Primitive, full_node: usize) -> Result<Part, Error> {
        let root = &self.document.json;
        let name = as_whole(&self.node(full_node)["mesh"]).map_or("", |mesh| root["meshes"][mesh].name());
        self.budget.spend(name.len(), 1)?;
        Ok(Part::new(mesh, material.unwrap_or(root.list("materials")?.len())).with_name(name))
    }

    fn model_skin(&mut self, file_skin: usize) -> usize {
        *self.skin_indices.entry(file_skin).or_insert_with(|| {
            self.origins.skins.push(file_skin);
            self.origins.skins.len() - 1
        })
    }
}
