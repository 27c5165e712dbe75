//! The parts of every level, and the batches, that a file's scene holds.

mod batches;

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::{DAffine3, DVec3};
use serde_json::Value;
use throng_model::{Mesh, Part};
use throng_scene::Light;

use super::hierarchy::Hierarchy;
use super::instancing::{self, Instances};
use super::layout::{Layout, Placed};
use super::mesh::{MeshReader, Primitive};
use super::repeats;
use super::shape::{InstancedShape, Shape};
use super::switching::{self, MOST_SIMPLER_LEVELS};
use super::{Options, animation, lights, origin};
use crate::gltf::extensions::{INSTANCING, RTC};
use crate::gltf::json::{Properties, as_whole, label};
use crate::gltf::level_table::{LevelTable, MESH_LEVELS, OURS};
use crate::gltf::source::Anchor;
use crate::gltf::{Document, origin_of};
use crate::limits::{self, Budget};
use crate::warnings::Warnings;
use crate::{Error, ErrorKind};

pub(super) struct Geometry {
    pub shape: Shape,
    /// What that is measured from.
    pub origin: DVec3,
    pub batches: Vec<InstancedShape>,
    pub origins: Origins,
    pub lights: Vec<Light>,
}

/// Where the pieces were in the file.
#[derive(Default)]
pub(super) struct Origins {
    pub nodes: Vec<usize>,
    pub skins: Vec<usize>,
    pub holders: BTreeMap<Anchor, usize>,
    pub emptied_nodes: Vec<usize>,
    pub meshes: HashMap<(usize, usize), Mesh>,
    pub translations: Vec<DVec3>,
    /// Whether merged instances are measured from a point that the file knows nothing of.
    pub has_pivots: bool,
}

struct Reader<'a> {
    document: &'a Document,
    hierarchy: &'a Hierarchy,
    budget: &'a Budget,
    warnings: &'a mut Warnings,
    layout: Layout<'a>,
    meshes: MeshReader<'a>,
    /// By the full node that has the extension.
    instances: HashMap<usize, Instances>,
    /// The nodes that are drawn as batches, and so are no part of the model.
    apart: HashSet<usize>,
    /// By model node: what its merged instances are measured from.
    pivots: HashMap<usize, DVec3>,
    options: Options,
    skin_indices: HashMap<usize, usize>,
    origins: Origins,
}

pub(super) fn read(
    document: &Document,
    hierarchy: &Hierarchy,
    options: Options,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Geometry, Error> {
    let mut reader = Reader {
        layout: Layout::new(&document.json, hierarchy, &budget.limits, warnings)?,
        meshes: MeshReader::new(document, budget),
        instances: HashMap::new(),
        apart: HashSet::new(),
        pivots: HashMap::new(),
        options,
        skin_indices: HashMap::new(),
        origins: Origins::default(),
        document,
        hierarchy,
        budget,
        warnings,
    };
    let full = reader.layout.at_level(0, reader.warnings)?;
    reader.read_instances(&full)?;
    let mut instanced = full.clone();
    instanced.retain(|placed| reader.instances.contains_key(&placed.file_node));
    let (merged, instanced) = if options.merges { (instanced, Vec::new()) } else { (Vec::new(), instanced) };
    let repeats = match options.finds_repeats && !options.merges {
        true => repeats::find(&document.json, hierarchy, &reader.layout, &full, options.keeps_levels),
        false => Vec::new(),
    };
    reader
        .apart
        .extend(instanced.iter().chain(repeats.iter().flat_map(|it| &it.nodes)).map(|it| it.file_node));
    reader.apart.extend(repeats.iter().flat_map(|repeat| &repeat.named_levels));
    let mut shape = reader.read_shape(&full, &merged).map_err(|error| match error.kind() {
        ErrorKind::TooLarge if !merged.is_empty() => {
            error.within("with its instances merged, not as batches")
        }
        _ => error,
    })?;
    let mut batches: Vec<_> =
        instanced.iter().map(|placed| reader.read_batch(placed, &shape.clips)).collect();
    batches.extend(repeats.iter().map(|repeat| reader.read_repeat(repeat)));
    let mut batches = batches.into_iter().collect::<Result<Vec<_>, _>>()?;

    let centre = DVec3::from(document.json["extensions"][RTC].exact("center")?.unwrap_or_default());
    batches.iter_mut().flat_map(|batch| &mut batch.copies.transforms).for_each(|it| it.translation += centre);
    let mut lights = lights::read_all(&document.json, &reader.layout, &full, reader.warnings);
    lights.iter_mut().for_each(|light| light.position += centre);
    let Reader { layout, meshes, pivots, origins, .. } = reader;
    let translations = layout.locals.iter().map(|local| local.translation).collect();
    let origins = Origins {
        nodes: layout.file_nodes,
        meshes: meshes.loaded,
        translations,
        has_pivots: !pivots.is_empty(),
        ..origins
    };
    let origin = centre + origin::recentre(&mut shape, &layout.locals, pivots);
    Ok(Geometry { shape, origin, batches, origins, lights })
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
            let instances = instancing::read(self.document, extension, self.budget);
            match instances.map_err(|error| error.within(format_args!("{name}: {INSTANCING}")))? {
                Some(instances) => {
                    total += instances.transforms.len() as u64;
                    limits::check("instances", total, self.budget.limits.instances)?;
                    self.instances.insert(file_node, instances);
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

    /// What is left of a table once the file's levels are dropped, if they are.
    fn kept(&self, table: Option<LevelTable>) -> Option<LevelTable> {
        let bare =
            |table| LevelTable { levels: Vec::new(), impostor: false, hierarchy: Value::Null, ..table };
        if self.options.keeps_levels { table } else { table.map(bare) }
    }

    /// The table of the whole file, with those of the instances and repeats that the model holds folded in.
    fn read_table(&mut self, full: &[Placed]) -> Option<LevelTable> {
        let root = &self.document.json;
        let mut table = switching::own_table(root, self.warnings)?;
        let scale = |it: DAffine3| {
            [0, 1, 2].map(|axis| it.matrix3.col(axis).length() as f32).into_iter().fold(0.0, f32::max)
        };
        let mut scales = BTreeMap::<usize, f32>::new();
        for placed in full {
            let (json, world) = (self.node(placed.file_node), self.layout.world(placed.model_node));
            if let Some(Instances { transforms, .. }) = self.instances.get(&placed.file_node) {
                let most = transforms.iter().map(|it| scale(world * it.as_daffine3())).fold(0.0, f32::max);
                switching::own_table(json, self.warnings)
                    .inspect(|own| switching::absorb(&mut table, own, most));
            } else if let Some(mesh) = as_whole(&json["mesh"]) {
                let most = scales.entry(mesh).or_default();
                *most = most.max(scale(world));
            }
        }
        for (mesh, most) in scales {
            switching::mesh_table(&root["meshes"][mesh], self.warnings)
                .inspect(|own| switching::absorb(&mut table, own, most));
        }
        self.kept(Some(table))
    }

    fn read_shape(&mut self, all: &[Placed], merged: &[Placed]) -> Result<Shape, Error> {
        let mut levels = Vec::new();
        self.origins.emptied_nodes = merged.iter().map(|placed| placed.file_node).collect();
        let at_full: HashSet<usize> = all.iter().map(|placed| placed.file_node).collect();
        let full: Vec<Placed> =
            all.iter().copied().filter(|placed| !self.apart.contains(&placed.file_node)).collect();
        self.foresee(&full)?;
        for level in 0..=self.simpler_levels(&full) {
            let mut placed = self.layout.at_level(level, self.warnings)?;
            if self.hierarchy.named.simpler > 0 {
                let nodes = placed.iter().map(|placed| placed.file_node);
                self.origins.emptied_nodes.extend(nodes.filter(|node| !at_full.contains(node)));
            }
            placed.retain(|placed| !self.apart.contains(&placed.full_node));
            if level == 0 || self.options.keeps_levels {
                levels.push(self.read_level(&placed, level)?);
            }
        }
        if !self.apart.is_empty()
            && levels.iter().all(|parts| *parts == levels[0])
            && self.hierarchy.named.simpler > 0
        {
            levels.truncate(1);
        }

        let table = self.read_table(&full);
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

    /// Refuses too many triangles by what the accessors say, before any are read or copied.
    fn foresee(&self, full: &[Placed]) -> Result<(), Error> {
        let (root, mut known) = (&self.document.json, HashMap::new());
        let count = |accessor: &Value| {
            as_whole(accessor).and_then(|index| as_whole(&root["accessors"][index]["count"]))
        };
        let of_primitive = |json: &Value| {
            let corners = count(&json["indices"]).or(count(&json["attributes"]["POSITION"])).unwrap_or(0);
            // A count that is past the file's data is damage, and reading it says so.
            if as_whole(&json["mode"]).unwrap_or(4) >= 4 && corners <= self.document.data_bytes {
                corners as u64 / 3
            } else {
                0
            }
        };
        let of_mesh = |mesh: usize| {
            root["meshes"][mesh].list("primitives").unwrap_or_default().iter().map(of_primitive).sum::<u64>()
        };
        let of_node = |placed: &Placed| {
            let mesh = as_whole(&self.node(placed.file_node)["mesh"])?;
            let copies = self.instances.get(&placed.file_node).map_or(1, |it| it.transforms.len());
            Some(known.entry(mesh).or_insert_with(|| of_mesh(mesh)).saturating_mul(copies as u64))
        };
        limits::check(
            "triangles",
            full.iter().filter_map(of_node).fold(0, u64::saturating_add),
            self.budget.limits.triangles,
        )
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
                let copies = instances.map_or(1, |instances| instances.transforms.len());
                triangles = triangles.saturating_add((mesh.triangles() as u64).saturating_mul(copies as u64));
                limits::check("triangles", triangles, limits.triangles)?;
                limits::check("parts", parts.len() as u64 + 1, limits.objects)?;
                let mesh = match instances {
                    Some(_) if copies == 0 => continue,
                    Some(instances) => {
                        self.meshes
                            .admit_copies(mesh.vertices(), mesh.vertices().len().saturating_mul(copies))?;
                        self.budget.spend(mesh.indices().len().saturating_mul(copies), size_of::<u32>())?;
                        // A clip turns a node about its own pivot, which must then stay.
                        let places = instances
                            .transforms
                            .iter()
                            .filter(|_| self.document.json["animations"].is_null());
                        let pivot = origin_of(places.map(|transform| transform.translation.as_dvec3()));
                        self.pivots.extend(model_node.filter(|_| pivot != DVec3::ZERO).zip(Some(pivot)));
                        instancing::merge(&mesh, instances, model_node.map_or(DVec3::ZERO, |_| pivot))?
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
