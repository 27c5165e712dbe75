//! The statements of an OBJ file.

use std::collections::HashMap;

use crate::Error;
use crate::faces::{Corner, Faces, Normal, check_corners, finite};
use crate::limits::{self, Budget};
use crate::statements::{Statement, statements};
use crate::warnings::Warnings;

#[derive(Debug, Default)]
pub(super) struct Obj<'a> {
    pub name: &'a str,
    pub libraries: Vec<&'a str>,
    /// The name of each group's.
    pub materials: Vec<&'a str>,
    pub faces: Faces,
}

#[derive(Default)]
struct Parser<'a> {
    obj: Obj<'a>,
    group_of: HashMap<&'a str, usize>,
    group: usize,
    smoothing: Option<u32>,
    faces: u32,
    corners: Vec<Corner>,
}

pub(super) fn parse<'a>(text: &'a str, budget: &Budget, warnings: &mut Warnings) -> Result<Obj<'a>, Error> {
    let mut parser = Parser::default();
    parser.use_material("");
    for statement in statements(text) {
        parser.apply(&statement, budget, warnings).map_err(|error| error.at_line(statement.line))?;
    }
    if parser.obj.faces.positions.is_empty() {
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
        match statement.keyword {
            "v" => {
                let ([x, y, z, r, g, b], count) = statement.numbers::<f64, 6>()?;
                obj.faces.add_position([x, y, if count < 3 { f64::NAN } else { z }], budget)?;
                if count == 6 {
                    obj.faces.colour_last([r, g, b].map(|channel| channel as f32));
                }
            }
            "vt" => obj.faces.uvs.push(statement.numbers()?.0.map(finite)),
            "vn" => obj.faces.normals.push(statement.numbers()?.0.map(finite)),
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
            self.obj.materials.push(material);
            self.obj.materials.len() - 1
        });
    }

    fn add_face(
        &mut self,
        statement: &Statement,
        budget: &Budget,
        warnings: &mut Warnings,
    ) -> Result<(), Error> {
        let obj = &mut self.obj.faces;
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
            check_corners(self.corners.len())?;
        }
        obj.add_face(&self.corners, self.group, budget, warnings)
    }
}

/// Indices count from 1, or back from the latest if negative.
fn resolve(field: &str, what: &str, count: usize) -> Result<u32, Error> {
    let index: i64 = field.parse().map_err(|_| Error::malformed(format!("`{field:.40}` is not an index")))?;
    let from_zero = if index < 0 { count as i64 + index } else { index - 1 };
    let found = u32::try_from(from_zero).ok().filter(|&index| (index as usize) < count);
    found.ok_or_else(|| Error::malformed(format!("{what} {index} is out of range: there are {count} so far")))
}
