//! Wavefront OBJ with MTL.

mod mtl;
mod parse;

use std::path::Path;

use self::mtl::Library;
use crate::foreign::POINT_CLOUD;
use crate::gltf::Document;
use crate::limits::Budget;
use crate::side_files::SideFiles;
use crate::statements::statements;
use crate::warnings::Warnings;
use crate::{Error, text};

/// OBJ has no signature: it is a file with that extension, or text that starts with one of its statements.
pub(crate) fn recognises(bytes: &[u8], path: Option<&Path>) -> bool {
    const STATEMENTS: [&str; 9] = ["v", "vt", "vn", "f", "o", "g", "s", "mtllib", "usemtl"];
    let start = text::opening(bytes);
    match statements(&start).next() {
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
    if obj.faces.groups.is_empty() {
        warnings.add(format!("it has vertices and no faces: {POINT_CLOUD}"));
    }
    let mut library = Library::read(&obj.libraries, side_files, budget, warnings);
    library.foresee(&obj.materials)?;
    obj.faces.to_document(obj.name, budget, |group, document| {
        library.add_material(obj.materials[group], document, warnings)
    })
}
