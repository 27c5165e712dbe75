//! The statements of an OBJ file.

use std::collections::HashMap;

use super::polygon;
use super::text::{Statement, statements};
use crate::Error;
use crate::limits::{self, Budget};
use crate::warnings::Warnings;

/// Where a corner's normal comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Normal {
    Given(u32),
    /// The average over the faces of this smoothing group.
    Smooth(u32),
    /// That of the face with this number.
    Flat(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Corner {
    pub position: u32,
    pub uv: Option<u32>,
    pub normal: Normal,
}

/// The faces that share a material.
#[derive(Debug)]
pub(super) struct Group<'a> {
    pub material: &'a str,
    pub triangles: Vec<[Corner; 3]>,
}

#[derive(Debug, Default)]
pub(super) struct Obj<'a> {
    pub name: &'a str,
    pub libraries: Vec<&'a str>,
    pub positions: Vec<[f32; 3]>,
    /// sRGB, for as many of the first positions as it takes to reach the last that has one.
    pub colours: Vec<[f32; 3]>,
    pub uvs: Vec<[f32; 2]>,
    pub normals: Vec<[f32; 3]>,
    pub groups: Vec<Group<'a>>,
}

#[derive(Default)]
struct Parser<'a> {
    obj: Obj<'a>,
    group_of: HashMap<&'a str, usize>,
    group: usize,
    smoothing: Option<u32>,
    faces: u32,
    triangles: u64,
    corners: Vec<Corner>,
}

pub(super) fn parse<'a>(text: &'a str, budget: &Budget, warnings: &mut Warnings) -> Result<Obj<'a>, Error> {
    let mut parser = Parser::default();
    parser.use_material("");
    for statement in statements(text) {
        parser.apply(&statement, budget, warnings).map_err(|error| error.at_line(statement.line))?;
    }
    if parser.obj.positions.is_empty() {
        return Err(Error::malformed("it has no vertices: it is cut short, or is not an OBJ file"));
    }
    Ok(parser.obj)
}

impl<'a> Parser<'a> {
    fn apply(
        &mut self,
        statement: &Statement<'a>,
        budget: &Budget,
        warnings: &mut Warnings,
    ) -> Result<(), Error> {
        let obj = &mut self.obj;
        let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
        match statement.keyword {
            "v" => {
                let ([x, y, z, r, g, b], count) = statement.numbers()?;
                if count < 3 || ![x, y, z].iter().all(|number| number.is_finite()) {
                    return Err(Error::malformed("a vertex needs three finite numbers"));
                }
                if count == 6 {
                    obj.colours.resize(obj.positions.len(), [1.0; 3]);
                    obj.colours.push([r, g, b].map(finite));
                }
                obj.positions.push([x, y, z]);
                limits::check("vertices", obj.positions.len() as u64, budget.limits.vertices)?;
            }
            "vt" => obj.uvs.push(statement.numbers()?.0.map(finite)),
            "vn" => obj.normals.push(statement.numbers()?.0.map(finite)),
            "f" => self.add_face(statement, budget, warnings)?,
            "s" => {
                let group = statement.words().next().filter(|word| !matches!(*word, "off" | "0"));
                self.smoothing = group.map(|word| word.parse().unwrap_or(1));
            }
            "o" if obj.name.is_empty() => obj.name = statement.rest,
            "mtllib" => obj.libraries.push(statement.rest),
            "usemtl" => {
                self.use_material(statement.rest);
                limits::check("materials", self.group_of.len() as u64, budget.limits.objects)?;
            }
            "o" | "g" | "mg" | "vp" => {}
            "p" => warnings.add("it has points, which are not drawn"),
            "l" => warnings.add("it has lines, which are not drawn"),
            other => {
                warnings.add(format!("`{}` statements are ignored", format!("{other:.20}").escape_debug()))
            }
        }
        Ok(())
    }

    fn use_material(&mut self, material: &'a str) {
        self.group = *self.group_of.entry(material).or_insert_with(|| {
            self.obj.groups.push(Group { material, triangles: Vec::new() });
            self.obj.groups.len() - 1
        });
    }

    fn add_face(
        &mut self,
        statement: &Statement,
        budget: &Budget,
        warnings: &mut Warnings,
    ) -> Result<(), Error> {
        let obj = &mut self.obj;
        let computed = self.smoothing.map_or(Normal::Flat(self.faces), Normal::Smooth);
        self.faces = self.faces.wrapping_add(1);
        self.corners.clear();
        for word in statement.words() {
            let mut fields = word.split('/');
            let mut next = |what, count| {
                fields
                    .next()
                    .filter(|field| !field.is_empty())
                    .map(|field| resolve(field, what, count))
                    .transpose()
            };
            let position = next("vertex", obj.positions.len())?;
            let position =
                position.ok_or_else(|| Error::malformed(format!("`{word:.40}` names no vertex")))?;
            let uv = next("texture coordinate", obj.uvs.len())?;
            let normal =
                next("normal", obj.normals.len())?.filter(|&normal| obj.normals[normal as usize] != [0.0; 3]);
            self.corners.push(Corner { position, uv, normal: normal.map_or(computed, Normal::Given) });
            limits::check("corners in one face", self.corners.len() as u64, polygon::MOST_CORNERS)?;
        }
        if self.corners.len() < 3 {
            warnings.add("a face with fewer than three corners is left out; the file may be cut short");
            return Ok(());
        }
        self.triangles += self.corners.len() as u64 - 2;
        limits::check("triangles", self.triangles, budget.limits.triangles)?;
        budget.spend(self.corners.len() - 2, size_of::<[Corner; 3]>())?;
        let position = |corner: Corner| obj.positions[corner.position as usize];
        polygon::triangulate(&self.corners, position, &mut obj.groups[self.group].triangles);
        Ok(())
    }
}

/// Indices count from 1, or back from the latest if negative.
fn resolve(field: &str, what: &str, count: usize) -> Result<u32, Error> {
    let index: i64 = field.parse().map_err(|_| Error::malformed(format!("`{field:.40}` is not an index")))?;
    let from_zero = if index < 0 { count as i64 + index } else { index - 1 };
    let found = u32::try_from(from_zero).ok().filter(|&index| (index as usize) < count);
    found.ok_or_else(|| Error::malformed(format!("{what} {index} is out of range: there are {count} so far")))
}
