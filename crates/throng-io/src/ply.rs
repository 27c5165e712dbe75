//! PLY meshes, in text or binary, with colours on vertices or faces, and MeshLab's textures.

use std::borrow::Cow;

use glam::DVec3;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{Encoding, Header, Property, PropertyAccess, PropertyAccessResult};
use serde_json::json;

use crate::faces::{Corner, Faces, Normal, finite};
use crate::foreign::POINT_CLOUD;
use crate::gltf::Document;
use crate::gltf::json::push;
use crate::limits::{self, Budget};
use crate::side_files::SideFiles;
use crate::warnings::Warnings;
use crate::{Error, text};

/// The cosine of 35°. With no normals given, a face that leans further than this from those round a corner has an edge there.
const CREASE: f64 = 0.82;
/// Elements are parsed this many at a time, since each takes more room than it keeps.
const RUN: usize = 1 << 14;

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    text::opening(bytes)
        .trim_start()
        .lines()
        .next()
        .is_some_and(|line| line.split('\r').next().map(str::trim) == Some("ply"))
}

/// A vertex or a face.
#[derive(Default)]
struct Element {
    position: [f64; 3],
    normal: [f32; 3],
    /// sRGB, 0 to 1.
    colour: Option<[f32; 3]>,
    uv: Option<[f32; 2]>,
    corners: Vec<f64>,
    /// Two for each corner.
    uvs: Vec<f64>,
    texture: usize,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        fn list<T: Into<f64>>(items: Vec<T>) -> Vec<f64> {
            items.into_iter().map(Into::into).collect()
        }
        // With the value that stands for a whole channel of colour.
        let (number, full, numbers) = match property {
            Property::Char(it) => (it.into(), 127.0, Vec::new()),
            Property::UChar(it) => (it.into(), 255.0, Vec::new()),
            Property::Short(it) => (it.into(), 255.0, Vec::new()),
            Property::UShort(it) => (it.into(), 65_535.0, Vec::new()),
            Property::Int(it) => (it.into(), 255.0, Vec::new()),
            Property::UInt(it) => (it.into(), 255.0, Vec::new()),
            Property::Float(it) => (it.into(), 1.0, Vec::new()),
            Property::Double(it) => (it, 1.0, Vec::new()),
            Property::ListChar(it) => (0.0, 1.0, list(it)),
            Property::ListUChar(it) => (0.0, 1.0, list(it)),
            Property::ListShort(it) => (0.0, 1.0, list(it)),
            Property::ListUShort(it) => (0.0, 1.0, list(it)),
            Property::ListInt(it) => (0.0, 1.0, list(it)),
            Property::ListUInt(it) => (0.0, 1.0, list(it)),
            Property::ListFloat(it) => (0.0, 1.0, list(it)),
            Property::ListDouble(it) => (0.0, 1.0, it),
        };
        let among = |names: [&str; 3]| names.iter().position(|own| *own == name).unwrap_or(0);
        match name {
            "x" | "y" | "z" => self.position[among(["x", "y", "z"])] = number,
            "nx" | "ny" | "nz" => self.normal[among(["nx", "ny", "nz"])] = finite(number as f32),
            "red" | "r" | "diffuse_red" => self.colour.get_or_insert_default()[0] = (number / full) as f32,
            "green" | "g" | "diffuse_green" => {
                self.colour.get_or_insert_default()[1] = (number / full) as f32
            }
            "blue" | "b" | "diffuse_blue" => self.colour.get_or_insert_default()[2] = (number / full) as f32,
            "s" | "u" | "texture_u" | "texture_s" => {
                self.uv.get_or_insert_default()[0] = finite(number as f32)
            }
            "t" | "v" | "texture_v" | "texture_t" => {
                self.uv.get_or_insert_default()[1] = finite(number as f32)
            }
            "vertex_indices" | "vertex_index" => self.corners = numbers,
            "texcoord" => self.uvs = numbers,
            "texnumber" => self.texture = number as usize,
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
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
    let parse = |text: &str| {
        let text = tidy(text) + END + "\n";
        let header = Parser::<Element>::new().read_header(&mut Reader::new(text.as_bytes()));
        header.map_err(|error| damaged(&error).within("its header"))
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

/// Refuses what cannot be a mesh, or is too large, before any of the body is read.
fn check(header: &Header, body_bytes: usize, budget: &Budget) -> Result<(), Error> {
    let count = |name: &str| header.elements.get(name).map_or(0, |element| element.count as u64);
    let vertex = header
        .elements
        .get("vertex")
        .filter(|it| ["x", "y", "z"].iter().all(|axis| it.properties.contains_key(*axis)));
    if count("face") + count("tristrips") == 0 {
        return Err(Error::unsupported(POINT_CLOUD));
    }
    vertex.ok_or_else(|| Error::malformed("it has no vertices with `x`, `y` and `z`"))?;
    limits::check("vertices", count("vertex"), budget.limits.vertices)?;
    limits::check("triangles", count("face"), budget.limits.triangles)?;
    let least = header.elements.values().map(|it| it.count.saturating_mul(it.properties.len().max(1)));
    match least.fold(0, usize::saturating_add) > body_bytes {
        true => Err(Error::malformed("the file is cut short: it has fewer elements than its header claims")),
        false => budget.spend(count("vertex") as usize, size_of::<[f32; 14]>()),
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
    let mut builder = Builder { textures: textures.len(), ..Builder::default() };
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

#[derive(Default)]
struct Builder {
    faces: Faces,
    /// The first positions. Faces with colours of their own add copies after them.
    vertices: usize,
    has_vertex_uvs: bool,
    textures: usize,
    /// Each UV that faces have given a vertex, so that those that agree share it.
    known_uvs: rustc_hash::FxHashMap<[u32; 2], u32>,
}

impl Builder {
    fn add_vertex(&mut self, vertex: Element, budget: &Budget) -> Result<(), Error> {
        let within = |error: Error| error.within(format_args!("vertex {}", self.vertices));
        self.faces.add_position(vertex.position, budget).map_err(within)?;
        vertex.colour.into_iter().for_each(|colour| self.faces.colour_last(colour));
        self.faces.normals.push(vertex.normal);
        self.faces.uvs.extend(vertex.uv);
        (self.vertices, self.has_vertex_uvs) = (self.vertices + 1, vertex.uv.is_some());
        Ok(())
    }

    fn add_face(&mut self, face: Element, budget: &Budget, warnings: &mut Warnings) -> Result<(), Error> {
        let (faces, mut corners) = (&mut self.faces, Vec::with_capacity(face.corners.len()));
        for (number, &index) in face.corners.iter().enumerate() {
            if !(0.0..self.vertices as f64).contains(&index) {
                return Err(Error::malformed(format!(
                    "a face has vertex {index}, but there are {}",
                    self.vertices
                )));
            }
            let vertex = index as u32;
            let is_given = faces.normals[vertex as usize] != [0.0; 3];
            let mut corner = Corner {
                position: vertex,
                uv: self.has_vertex_uvs.then_some(vertex),
                normal: if is_given { Normal::Given(vertex) } else { Normal::Smooth(0) },
            };
            if let Some(uv) = face.uvs.as_chunks::<2>().0.get(number).map(|uv| uv.map(|it| finite(it as f32)))
            {
                corner.uv = Some(*self.known_uvs.entry(uv.map(f32::to_bits)).or_insert_with(|| {
                    faces.uvs.push(uv);
                    faces.uvs.len() as u32 - 1
                }));
            }
            // A face's colour counts only where its vertices have none.
            if let Some(colour) = face.colour.filter(|_| faces.colours.len() != self.vertices) {
                corner.position = faces.add_position(faces.positions[vertex as usize].into(), budget)?;
                faces.colour_last(colour);
            }
            corners.push(corner);
        }
        faces.add_face(&corners, face.texture.min(self.textures), budget, warnings)
    }

    /// Scans are smooth, and boxes are not.
    fn crease(&mut self) {
        let Faces { positions, groups, .. } = &mut self.faces;
        let points = |triangle: &[Corner; 3]| triangle.map(|corner| positions[corner.position as usize]);
        let normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).normalize_or_zero();
        let mut sums = vec![DVec3::ZERO; positions.len()];
        for triangle in
            groups.iter().flatten().filter(|it| it.iter().any(|corner| corner.normal == Normal::Smooth(0)))
        {
            let own = points(triangle);
            for (k, corner) in triangle.iter().enumerate() {
                let angle = (own[(k + 1) % 3] - own[k]).angle_between(own[(k + 2) % 3] - own[k]);
                sums[corner.position as usize] += normal(own) * if angle.is_nan() { 0.0 } else { angle };
            }
        }
        for (number, triangle) in (0..).zip(groups.iter_mut().flatten()) {
            let own = normal(points(triangle));
            let is_sharp = |corner: &&mut Corner| {
                corner.normal == Normal::Smooth(0)
                    && own.dot(sums[corner.position as usize].normalize_or_zero()) < CREASE
            };
            triangle.iter_mut().filter(is_sharp).for_each(|corner| corner.normal = Normal::Flat(number));
        }
    }
}
