//! Polygons over lists of points, as OBJ, PLY and STL have them. They are turned into a glTF document, so one reader and
//! one writer serve every format.

mod polygon;
mod weld;

use glam::DVec3;
use serde_json::{Value, json};

use crate::Error;
use crate::gltf::json::push;
use crate::gltf::{Accessor, Component, Document, origin_of};
use crate::limits::{self, Budget};
use crate::warnings::Warnings;

/// Where a corner's normal comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Normal {
    Given(u32),
    /// The average over the faces of this smoothing group.
    Smooth(u32),
    /// That of the face with this number.
    Flat(u32),
}

/// Its indices are in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Corner {
    pub position: u32,
    pub uv: Option<u32>,
    pub normal: Normal,
}

#[derive(Debug, Default)]
pub(crate) struct Faces {
    pub positions: Vec<DVec3>,
    /// sRGB, for as many of the first positions as it takes to reach the last that has one.
    pub colours: Vec<[f32; 3]>,
    /// With V up.
    pub uvs: Vec<[f32; 2]>,
    pub normals: Vec<[f32; 3]>,
    /// The triangles of each material.
    pub groups: Vec<Vec<[Corner; 3]>>,
    triangles: u64,
}

pub(crate) fn check_corners(count: usize) -> Result<(), Error> {
    limits::check("corners in one face", count as u64, polygon::MOST_CORNERS)
}

impl Faces {
    pub fn add_position(&mut self, position: [f64; 3], budget: &Budget) -> Result<u32, Error> {
        if !position.iter().all(|&number| (number as f32).is_finite()) {
            return Err(Error::malformed("a vertex needs three finite numbers"));
        }
        self.positions.push(position.into());
        limits::check("vertices", self.positions.len() as u64, budget.limits.vertices)?;
        Ok(self.positions.len() as u32 - 1)
    }

    /// Gives the last position a colour.
    pub fn colour_last(&mut self, colour: [f32; 3]) {
        self.colours.resize(self.positions.len().saturating_sub(1), [1.0; 3]);
        self.colours.push(colour.map(finite));
    }

    pub fn add_face(
        &mut self,
        corners: &[Corner],
        group: usize,
        budget: &Budget,
        warnings: &mut Warnings,
    ) -> Result<(), Error> {
        if corners.len() < 3 {
            warnings.add("a face with fewer than three corners is left out; the file may be cut short");
            return Ok(());
        }
        check_corners(corners.len())?;
        self.triangles += corners.len() as u64 - 2;
        limits::check("triangles", self.triangles, budget.limits.triangles)?;
        budget.spend(corners.len() - 2, size_of::<[Corner; 3]>())?;
        self.groups.resize_with(self.groups.len().max(group + 1), Vec::new);
        polygon::triangulate(
            corners,
            |corner| self.positions[corner.position as usize],
            &mut self.groups[group],
        );
        Ok(())
    }

    /// `material` adds that of a group to the document, if it has one.
    pub fn to_document(
        &self,
        name: &str,
        budget: &Budget,
        mut material: impl FnMut(usize, &mut Document) -> Result<Option<usize>, Error>,
    ) -> Result<Document, Error> {
        let corners = self.groups.iter().flat_map(|group| group.as_flattened());
        let origin = origin_of(corners.map(|corner| self.positions[corner.position as usize]));
        let (mut document, mut primitives) = (Document::empty(), Vec::<Value>::new());
        for (group, triangles) in self.groups.iter().enumerate().filter(|it| !it.1.is_empty()) {
            let (vertices, indices) = weld::weld(self, triangles, origin, budget)?;
            let mut primitive =
                json!({ "indices": Accessor::from_slice(&indices, Component::U32).add_to(&mut document) });
            let attributes = [
                ("POSITION", Accessor::from_floats(&vertices.positions)),
                ("NORMAL", Accessor::from_floats(&vertices.normals)),
                ("TEXCOORD_0", Accessor::from_floats(&vertices.uv0)),
                ("COLOR_0", Accessor::from_floats(&vertices.colours)),
            ];
            for (name, accessor) in attributes.iter().filter(|(_, accessor)| accessor.count > 0) {
                primitive["attributes"][name] = accessor.add_to(&mut document).into();
            }
            if let Some(material) = material(group, &mut document)? {
                primitive["material"] = material.into();
            }
            primitives.push(primitive);
        }
        if !primitives.is_empty() {
            let mesh = push(&mut document.json, "meshes", json!({ "name": name, "primitives": primitives }));
            let node = push(&mut document.json, "nodes", json!({ "name": name, "mesh": mesh }));
            if origin != DVec3::ZERO {
                document.json["nodes"][node]["translation"] = json!(origin.to_array());
            }
        }
        Ok(document)
    }
}

pub(crate) fn finite(number: f32) -> f32 {
    if number.is_finite() { number } else { 0.0 }
}
