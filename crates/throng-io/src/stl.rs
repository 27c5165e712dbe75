//! STL, in text or binary. Its facets are shaded flat, by their winding: the normals in a file are often zero or stale.
//!
//! Crates for it read single precision only, and neither colours nor more than one solid.

use std::path::Path;

use crate::faces::{Corner, Faces, Normal};
use crate::gltf::Document;
use crate::limits::{self, Budget};
use crate::statements::statements;
use crate::warnings::Warnings;
use crate::{Error, text};

const HEADER_BYTES: usize = 80;
/// A normal, three corners and two spare bytes.
const FACET_BYTES: usize = 50;

/// The number of facets that a binary file claims, and its bytes from the first on.
fn split(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (count, facets) = bytes.get(HEADER_BYTES..)?.split_first_chunk()?;
    Some((u32::from_le_bytes(*count).into(), facets))
}

fn is_whole_binary(bytes: &[u8]) -> bool {
    split(bytes).is_some_and(|(count, facets)| count > 0 && facets.len() as u64 == count * FACET_BYTES as u64)
}

/// A binary file may start with `solid` too.
fn is_text(bytes: &[u8]) -> bool {
    let opening = text::opening(bytes);
    let starts = opening.trim_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case("solid"));
    starts
        && !is_whole_binary(bytes)
        && !opening.trim_end_matches('\0').chars().skip(HEADER_BYTES).any(|c| c == '\0')
}

/// Binary STL has no signature: it is a file of just the length that it claims, or one with that extension.
pub(crate) fn recognises(bytes: &[u8], path: Option<&Path>) -> bool {
    let is_named =
        path.and_then(Path::extension).is_some_and(|extension| extension.eq_ignore_ascii_case("stl"));
    is_whole_binary(bytes) || is_text(bytes) || (is_named && bytes.contains(&0))
}

pub(crate) fn convert(bytes: &[u8], budget: &Budget, warnings: &mut Warnings) -> Result<Document, Error> {
    let mut faces = Faces::default();
    let name = match is_text(bytes) {
        true => read_text(&text::decode(bytes), &mut faces, budget, warnings)?,
        false => read_binary(bytes, &mut faces, budget, warnings).map(|()| String::new())?,
    };
    faces.to_document(&name, budget, |_, _| Ok(None))
}

/// `first` is the facet's first position, which no other facet has.
fn corner(position: u32, first: u32) -> Corner {
    Corner { position, uv: None, normal: Normal::Flat(first) }
}

/// Returns the first solid's name.
fn read_text(
    text: &str,
    faces: &mut Faces,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<String, Error> {
    let (mut name, mut corners, mut has_ended) = (None, Vec::<Corner>::new(), false);
    for statement in statements(text.trim_end_matches('\0')) {
        let keyword = statement.keyword.to_ascii_lowercase();
        has_ended = keyword == "endsolid" || (keyword == "end" && statement.rest.starts_with(['s', 'S']));
        let outcome = match keyword.as_str() {
            "vertex" => statement.numbers().and_then(|([x, y, z], count)| {
                let position = faces.add_position([x, y, if count < 3 { f64::NAN } else { z }], budget)?;
                corners.push(corner(position, corners.first().map_or(position, |first| first.position)));
                Ok(())
            }),
            "endloop" | "endfacet" | "end" if !corners.is_empty() => {
                faces.add_face(&std::mem::take(&mut corners), 0, budget, warnings)
            }
            "solid" => Ok(_ = name.get_or_insert(statement.rest)),
            "facet" | "outer" | "endloop" | "endfacet" | "endsolid" | "end" | "color" => Ok(()),
            other => Err(Error::malformed(format!(
                "`{}` is not a word of STL",
                format!("{other:.20}").escape_debug()
            ))),
        };
        outcome.map_err(|error| error.at_line(statement.line))?;
    }
    match (has_ended, corners.is_empty() && !faces.groups.is_empty()) {
        (true, _) => {}
        (false, true) => warnings.add("it has no `endsolid`, so it may be cut short"),
        (false, false) => return Err(Error::malformed("the file is cut short")),
    }
    Ok(name.unwrap_or_default().to_owned())
}

fn read_binary(
    bytes: &[u8],
    faces: &mut Faces,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<(), Error> {
    let (claimed, facets) = split(bytes).ok_or_else(|| Error::malformed("the file is cut short"))?;
    let facets = facets.as_chunks::<FACET_BYTES>().0;
    // Writers that stream leave the count at 0.
    let count = if claimed == 0 { facets.len() as u64 } else { claimed };
    let cut_short = || {
        Error::malformed(format!("the file is cut short: it has {} facets and claims {count}", facets.len()))
    };
    let facets = facets.get(..count as usize).ok_or_else(cut_short)?;
    limits::check("triangles", count, budget.limits.triangles)?;
    limits::check("vertices", 3 * count, budget.limits.vertices)?;
    let header = &bytes[..HEADER_BYTES];
    let own_colour =
        header.windows(10).find_map(|it| it.strip_prefix(b"COLOR=")?.first_chunk::<3>().copied());
    for facet in facets {
        let numbers = facet[12..48].as_chunks::<4>().0.as_chunks::<3>().0;
        let (first, colour) =
            (faces.positions.len() as u32, colour(u16::from_le_bytes([facet[48], facet[49]]), own_colour));
        for position in numbers {
            faces.add_position(position.map(|number| f32::from_le_bytes(number).into()), budget)?;
            colour.into_iter().for_each(|colour| faces.colour_last(colour));
        }
        faces.add_face(&[0, 1, 2].map(|offset| corner(first + offset, first)), 0, budget, warnings)?;
    }
    Ok(())
}

/// A facet's spare bytes hold five bits of each channel. Materialise marks its files with the solid's `own` colour, puts red
/// lowest and sets the top bit for no colour. VisCAM and SolidView do both the other way round.
fn colour(bits: u16, own: Option<[u8; 3]>) -> Option<[f32; 3]> {
    let [low, middle, high] = [0, 5, 10].map(|shift| f32::from(bits >> shift & 31) / 31.0);
    match (own, bits >> 15 == 1) {
        (Some(own), true) => Some(own.map(|byte| f32::from(byte) / 255.0)),
        (Some(_), false) => Some([low, middle, high]),
        (None, is_given) => is_given.then_some([high, middle, low]),
    }
}
