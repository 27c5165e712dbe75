//! Wavefront OBJ with MTL. A file is turned into a glTF document, so one reader and one writer serve both.

mod faces;
mod mtl;
mod parse;
mod polygon;
mod text;

use std::path::Path;

use serde_json::json;

use self::mtl::Library;
use crate::Error;
use crate::gltf::json::push;
use crate::gltf::{Accessor, Component, Document};
use crate::limits::Budget;
use crate::side_files::SideFiles;
use crate::warnings::Warnings;

/// OBJ has no signature: it is a file with that extension, or text that starts with one of its statements.
pub(crate) fn recognises(bytes: &[u8], path: Option<&Path>) -> bool {
    const STATEMENTS: [&str; 9] = ["v", "vt", "vn", "f", "o", "g", "s", "mtllib", "usemtl"];
    const ENOUGH_BYTES: usize = 1 << 16;
    let start = text::decode(&bytes[..bytes.len().min(ENOUGH_BYTES)]);
    match text::statements(&start).next() {
        Some(first) if STATEMENTS.contains(&first.keyword) => true,
        _ if start.contains('\0') || start.trim_start().starts_with('<') || start.trim().is_empty() => false,
        _ => path.and_then(Path::extension).is_some_and(|extension| extension.eq_ignore_ascii_case("obj")),
    }
}

pub(crate) fn convert(
    bytes: &[u8],
    side_files: &SideFiles,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Document, Error> {
    let text = text::decode(bytes);
    let obj = parse::parse(&text, budget, warnings)?;
    let mut document = Document::empty();
    let mut library = Library::read(&obj.libraries, side_files, budget, warnings);
    let mut primitives = Vec::new();
    for group in obj.groups.iter().filter(|group| !group.triangles.is_empty()) {
        let (vertices, indices) = faces::weld(&obj, group, budget)?;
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
        if let Some(material) = library.add_material(group.material, &mut document, warnings)? {
            primitive["material"] = material.into();
        }
        primitives.push(primitive);
    }
    if !primitives.is_empty() {
        let mesh = push(&mut document.json, "meshes", json!({ "name": obj.name, "primitives": primitives }));
        push(&mut document.json, "nodes", json!({ "name": obj.name, "mesh": mesh }));
    }
    Ok(document)
}
