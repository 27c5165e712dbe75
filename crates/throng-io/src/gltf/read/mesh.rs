//! Primitives to meshes.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use throng_model::{Mesh, MorphTarget, Vertices};

use crate::Error;
use crate::gltf::json::{Properties, label};
use crate::gltf::{Accessor, Document, tidy};
use crate::limits::{self, Budget};
use crate::warnings::Warnings;

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

#[derive(Clone)]
pub(super) struct Primitive {
    pub mesh: Mesh,
    /// The index of its material in the file.
    pub material: Option<usize>,
}

/// Reads each primitive once, and each set of vertices once.
pub(super) struct MeshReader<'a> {
    document: &'a Document,
    budget: &'a Budget,
    meshes: HashMap<usize, Vec<Primitive>>,
    /// By the JSON of their attributes and targets.
    vertex_sets: HashMap<String, VertexSet>,
    vertex_count: u64,
    pub loaded: HashMap<(usize, usize), Mesh>,
}

#[derive(Clone)]
enum VertexSet {
    /// Checked, and shared by all that use it.
    Shared(Mesh),
    /// Has no normals, so each use gets flat-shaded copies.
    Flat(Arc<Vertices>),
}

impl<'a> MeshReader<'a> {
    pub fn new(document: &'a Document, budget: &'a Budget) -> Self {
        let (meshes, vertex_sets, loaded) = Default::default();
        Self { document, budget, meshes, vertex_sets, vertex_count: 0, loaded }
    }

    /// The primitives of a mesh that have triangles.
    pub fn read(&mut self, mesh: usize, warnings: &mut Warnings) -> Result<Vec<Primitive>, Error> {
        if let Some(known) = self.meshes.get(&mesh) {
            return Ok(known.clone());
        }
        let root = &self.document.json;
        let json = root.item("meshes", mesh)?;
        let name = label("mesh", mesh, json);
        let mut primitives = Vec::new();
        for (index, primitive) in json.list("primitives")?.iter().enumerate() {
            let mut read = || {
                let material = primitive.whole("material")?;
                material.map(|material| root.item("materials", material)).transpose()?;
                let mesh =
                    self.read_primitive(primitive, &mut |warning| warnings.add(format!("{name} {warning}")))?;
                Ok(mesh.map(|mesh| Primitive { mesh, material }))
            };
            if let Some(primitive) = read().map_err(|error: Error| error.within(&name))? {
                self.loaded.insert((mesh, index), primitive.mesh.clone());
                primitives.push(primitive);
            }
        }
        self.meshes.insert(mesh, primitives.clone());
        Ok(primitives)
    }

    /// Accounts for `count` more vertices like these.
    pub fn admit_copies(&mut self, vertices: &Vertices, count: usize) -> Result<(), Error> {
        self.count_vertices(count)?;
        let size = size_of::<[f32; 6]>() * (1 + vertices.targets.len()) + size_of::<[f32; 18]>();
        self.budget.spend(count, size)
    }

    fn count_vertices(&mut self, count: usize) -> Result<(), Error> {
        self.vertex_count = self.vertex_count.saturating_add(count as u64);
        limits::check("vertices", self.vertex_count, self.budget.limits.vertices)
    }

    fn read_primitive(&mut self, json: &Value, warn: &mut dyn FnMut(&str)) -> Result<Option<Mesh>, Error> {
        let mode = json.whole("mode")?.unwrap_or(TRIANGLES);
        let left_out = match mode {
            0 => Some("has points, which are not drawn"),
            1..TRIANGLES => Some("has lines, which are not drawn"),
            TRIANGLES..=FAN => {
                json["attributes"]["POSITION"].is_null().then_some("has a primitive with no positions")
            }
            _ => return Err(Error::malformed(format!("{mode} is not a primitive mode"))),
        };
        if let Some(warning) = left_out {
            warn(warning);
            return Ok(None);
        }
        let key = format!("{}{}", json["attributes"], json["targets"]);
        if !self.vertex_sets.contains_key(&key) {
            let vertices = self.read_vertices(json, warn)?;
            let set = match vertices.normals.is_empty() {
                true => VertexSet::Flat(vertices.into()),
                false => VertexSet::Shared(Mesh::new(vertices, Vec::new())?),
            };
            self.vertex_sets.insert(key.clone(), set);
        }
        let set = self.vertex_sets[&key].clone();
        let count = match &set {
            VertexSet::Shared(mesh) => mesh.vertices().len(),
            VertexSet::Flat(vertices) => vertices.len(),
        };
        let corners = match json.whole("indices")? {
            Some(index) => Accessor::open(self.document, index, self.budget)?.indices()?,
            None => self.budget.spend(count, size_of::<u32>()).map(|()| (0..count as u32).collect())?,
        };
        if mode != TRIANGLES {
            self.budget.spend(corners.len(), size_of::<[u32; 3]>())?;
        } else if corners.len() % 3 != 0 {
            warn("ends in part of a triangle, which is left out");
        }
        let indices = triangulate(corners, mode);
        if indices.is_empty() {
            warn("has a primitive with no triangles");
            return Ok(None);
        }
        Ok(Some(match set {
            VertexSet::Shared(mesh) => mesh.with_indices(indices)?,
            VertexSet::Flat(vertices) => {
                // Each use checks all the vertices again, which must count even if it has few triangles.
                self.admit_copies(&vertices, indices.len().max(count / 16))?;
                Mesh::new(vertices, indices)?
            }
        }))
    }

    fn attribute<T>(
        &self,
        attributes: &Value,
        name: &str,
        count: usize,
        convert: impl FnOnce(&Accessor) -> Result<Vec<T>, Error>,
    ) -> Result<Vec<T>, Error> {
        let read = || {
            let Some(index) = attributes.whole(name)? else { return Ok(Vec::new()) };
            let accessor = Accessor::open(self.document, index, self.budget)?;
            if accessor.count != count {
                return Err(Error::malformed(format!(
                    "it has {} elements for {count} vertices",
                    accessor.count
                )));
            }
            convert(&accessor)
        };
        read().map_err(|error| error.within(name))
    }

    fn read_vertices(&mut self, json: &Value, warn: &mut dyn FnMut(&str)) -> Result<Vertices, Error> {
        let attributes = &json["attributes"];
        let count =
            self.document.json.item("accessors", attributes.required("POSITION")?)?.required("count")?;
        self.count_vertices(count)?;
        let mut vertices = Vertices::new(self.attribute(attributes, "POSITION", count, Accessor::vectors)?);
        vertices.normals = self.attribute(attributes, "NORMAL", count, Accessor::vectors)?;
        if vertices.normals.iter().all(|normal| *normal == [0.0; 3]) {
            vertices.normals = Vec::new();
        } else {
            vertices.tangents = self.attribute(attributes, "TANGENT", count, Accessor::vectors_of_four)?;
        }
        vertices.uv0 = self.attribute(attributes, "TEXCOORD_0", count, Accessor::vectors)?;
        vertices.uv1 = self.attribute(attributes, "TEXCOORD_1", count, Accessor::vectors)?;
        vertices.colours = self.attribute(attributes, "COLOR_0", count, Accessor::vectors_of_four)?;
        self.read_influences(attributes, &mut vertices, warn)?;
        for target in json.list("targets")? {
            self.budget.spend(count, size_of::<[f32; 3]>())?;
            let mut positions = self.attribute(target, "POSITION", count, Accessor::vectors)?;
            positions.resize(count, [0.0; 3]);
            let mut morph = MorphTarget::new(positions);
            if !vertices.normals.is_empty() {
                morph.normals = self.attribute(target, "NORMAL", count, Accessor::vectors)?;
            }
            vertices.targets.push(morph);
        }
        if zero_non_finite(&mut vertices) {
            warn("has normals, UVs, colours or weights that are not numbers; they are taken as 0");
        }
        tidy::vertices(&mut vertices);
        Ok(vertices)
    }

    /// Keeps the four heaviest joints of each vertex.
    fn read_influences(
        &self,
        attributes: &Value,
        vertices: &mut Vertices,
        warn: &mut dyn FnMut(&str),
    ) -> Result<(), Error> {
        let count = vertices.len();
        for set in 0.. {
            let joints =
                self.attribute(attributes, &format!("JOINTS_{set}"), count, Accessor::vectors::<4>)?;
            let weights =
                self.attribute(attributes, &format!("WEIGHTS_{set}"), count, Accessor::vectors::<4>)?;
            if joints.is_empty() || weights.is_empty() {
                break;
            }
            let joints = joints.into_iter().map(|joints| joints.map(|joint| joint as u16));
            if set == 0 {
                (vertices.joints, vertices.weights) = (joints.collect(), weights);
                continue;
            }
            warn("has more than four joints for a vertex; the four heaviest are used");
            let kept = vertices.joints.iter_mut().zip(&mut vertices.weights);
            for ((kept_joints, kept_weights), (joints, weights)) in kept.zip(joints.zip(weights)) {
                for (joint, weight) in joints.into_iter().zip(weights) {
                    let lightest =
                        (0..4).min_by(|&a, &b| kept_weights[a].total_cmp(&kept_weights[b])).unwrap_or(0);
                    if weight > kept_weights[lightest] {
                        (kept_joints[lightest], kept_weights[lightest]) = (joint, weight);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Exporters leave NaN in the attributes of degenerate triangles. In positions it is damage, and is refused.
fn zero_non_finite(vertices: &mut Vertices) -> bool {
    let lists = [
        vertices.normals.as_flattened_mut(),
        vertices.tangents.as_flattened_mut(),
        vertices.uv0.as_flattened_mut(),
        vertices.uv1.as_flattened_mut(),
        vertices.colours.as_flattened_mut(),
        vertices.weights.as_flattened_mut(),
    ];
    let mut found = false;
    for value in lists.into_iter().flatten().filter(|value| !value.is_finite()) {
        (*value, found) = (0.0, true);
    }
    found
}

fn triangulate(mut corners: Vec<u32>, mode: usize) -> Vec<u32> {
    if mode == TRIANGLES {
        corners.truncate(corners.len() / 3 * 3);
        return corners;
    }
    let triangle = |(index, run): (usize, &[u32])| match mode {
        STRIP if index % 2 == 0 => [run[0], run[1], run[2]],
        STRIP => [run[0], run[2], run[1]],
        _ => [run[1], run[2], corners[0]],
    };
    // Strips are joined by triangles with no area.
    corners
        .windows(3)
        .enumerate()
        .map(triangle)
        .filter(|[a, b, c]| a != b && b != c && c != a)
        .flatten()
        .collect()
}
