//! PLY meshes, in text or binary, with colours on vertices or faces, and MeshLab's textures.

mod builder;
mod element;

use std::borrow::Cow;

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{Encoding, Header};
use serde_json::json;

use self::builder::Builder;
use self::element::Element;
use crate::foreign::POINT_CLOUD;
use crate::gltf::Document;
use crate::gltf::json::push;
use crate::limits::{self, Budget};
use crate::side_files::SideFiles;
use crate::warnings::Warnings;
use crate::{Error, Limits, text};

/// Elements are parsed this many at a time, since each takes more room than it keeps.
const RUN: usize = 1 << 14;

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    text::opening(bytes)
        .trim_start()
        .lines()
        .next()
        .is_some_and(|line| line.split('\r').next().map(str::trim) == Some("ply"))
}

/// The header, and a text file's body, as the parser wants them: UTF-8, with no blank lines. A binary body is as it was.
fn split(bytes: &[u8]) -> Result<(Header, Cow<'_, [u8]>), Error> {
    const END: &str = "end_header";
    let tidy = |text: &str| -> String {
        text.split(['\n', '\r'])
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .flat_map(|line| [line, "\n"])
            .collect()
    };
    let no_end = || Error::malformed("the file is cut short: its header has no end");
    let parse = |text: &str| -> Result<Header, Error> {
        // The parser takes only ASCII blanks and printable text, and comments hold anything.
        let text = tidy(text);
        let (comments, lines): (Vec<&str>, Vec<&str>) =
            text.lines().partition(|line| line.starts_with("comment") || line.starts_with("obj_info"));
        let text =
            lines.join("\n").replace(|c: char| c.is_whitespace() && c != '\n', " ") + "\n" + END + "\n";
        let header = Parser::<Element>::new().read_header(&mut Reader::new(text.as_bytes()));
        let comments =
            comments.iter().filter_map(|line| Some(line.strip_prefix("comment")?.trim().to_owned()));
        Ok(Header {
            comments: comments.collect(),
            ..header.map_err(|error| damaged(&error).within("its header"))?
        })
    };
    if text::opening(bytes).split(END).next().is_some_and(|header| header.contains("format ascii")) {
        let text = text::decode(bytes);
        let (header, body) = text.split_once(END).ok_or_else(no_end)?;
        // Text may have more digits than single precision, which it claims, can hold.
        let widened = header
            .replace("property float32 ", "property double ")
            .replace("property float ", "property double ");
        return Ok((parse(&widened)?, tidy(body).into_bytes().into()));
    }
    let end = bytes.windows(END.len()).position(|word| word == END.as_bytes()).ok_or_else(no_end)?;
    let rest = &bytes[end + END.len()..];
    let has_returns = bytes[..end].ends_with(b"\r\n") && rest.starts_with(b"\r\n");
    Ok((
        parse(&text::decode(&bytes[..end]))?,
        rest.get(1 + usize::from(has_returns)..).unwrap_or_default().into(),
    ))
}

fn damaged(error: &ply_rs_bw::parser::ParseError) -> Error {
    if error.kind() == std::io::ErrorKind::UnexpectedEof {
        return Error::malformed("the file is cut short");
    }
    let cause: String = error.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    Error::malformed(format!("{:.300}", cause.replace(char::is_control, " ")))
}

/// Refuses a point cloud or too large a mesh by the `start` of its file, if the header is all there.
pub(crate) fn check_start(start: &[u8], limits: &Limits) -> Result<(), Error> {
    split(start).map_or(Ok(()), |(header, _)| check_counts(&header, limits))
}

fn check_counts(header: &Header, limits: &Limits) -> Result<(), Error> {
    let count = |name: &str| header.elements.get(name).map_or(0, |element| element.count as u64);
    let vertex = header
        .elements
        .get("vertex")
        .filter(|it| ["x", "y", "z"].iter().all(|axis| it.properties.contains_key(*axis)));
    if count("face") + count("tristrips") == 0 {
        return Err(Error::unsupported(POINT_CLOUD));
    }
    vertex.ok_or_else(|| Error::malformed("it has no vertices with `x`, `y` and `z`"))?;
    limits::check("vertices", count("vertex"), limits.vertices)?;
    limits::check("triangles", count("face"), limits.triangles)
}

fn check(header: &Header, body_bytes: usize, budget: &Budget) -> Result<(), Error> {
    check_counts(header, &budget.limits)?;
    let least = header.elements.values().map(|it| it.count.saturating_mul(it.properties.len().max(1)));
    match least.fold(0, usize::saturating_add) > body_bytes {
        true => Err(Error::malformed("the file is cut short: it has fewer elements than its header claims")),
        false => budget.spend(header.elements["vertex"].count, size_of::<[f32; 14]>()),
    }
}

pub(crate) fn convert(
    bytes: &[u8],
    side_files: &SideFiles,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Document, Error> {
    let (header, body) = split(bytes)?;
    let textures: Vec<&str> =
        header.comments.iter().filter_map(|it| Some(it.strip_prefix("TextureFile")?.trim())).collect();
    let mut builder = Builder::new(textures.len());
    check(&header, body.len(), budget)?;
    let (parser, mut reader) = (Parser::<Element>::new(), Reader::new(&body[..]));
    // Faces that come before their vertices wait for them.
    let mut waiting = Vec::new();
    for (name, whole) in &header.elements {
        for first in (0..whole.count).step_by(RUN) {
            let mut run = whole.clone();
            run.count = RUN.min(whole.count - first);
            let elements = parser
                .read_payload_for_element(&mut reader, &run, &header)
                .map_err(|error| damaged(&error))?;
            match name.as_str() {
                "vertex" => elements.into_iter().try_for_each(|vertex| builder.add_vertex(vertex, budget))?,
                "face" => waiting.extend(elements),
                "tristrips" => waiting.extend(elements.iter().flat_map(|strips| unstrip(&strips.corners))),
                _ => {}
            }
            if builder.vertices == header.elements["vertex"].count {
                waiting.drain(..).try_for_each(|face| builder.add_face(face, budget, warnings))?;
            }
        }
    }
    if header.encoding == Encoding::Ascii && reader.get_ref().iter().any(u8::is_ascii_digit) {
        warnings.add("it has more lines than its header counts, and the rest are left out");
    }
    builder.crease();
    builder.faces.to_document("", budget, |group, document| {
        let Some(name) = textures.get(group).filter(|_| !builder.faces.uvs.is_empty()) else {
            return Ok(None);
        };
        let uri = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC).to_string();
        let image = document.add_image(json!({ "name": name, "uri": uri }), side_files.read(name));
        let texture = push(&mut document.json, "textures", json!({ "source": image }));
        let finish =
            json!({ "baseColorTexture": { "index": texture }, "metallicFactor": 0, "roughnessFactor": 0.8 });
        Ok(Some(push(
            &mut document.json,
            "materials",
            json!({ "name": name, "pbrMetallicRoughness": finish }),
        )))
    })
}

/// The triangles of strips that −1 parts.
fn unstrip(corners: &[f64]) -> impl Iterator<Item = Element> {
    let triangle = |(index, run): (usize, &[f64])| {
        let corners = if index % 2 == 0 { run.to_vec() } else { vec![run[1], run[0], run[2]] };
        Element { corners, ..Element::default() }
    };
    corners.split(|&corner| corner < 0.0).flat_map(move |strip| strip.windows(3).enumerate().map(triangle))
}
