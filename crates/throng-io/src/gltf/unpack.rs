//! From the bytes of a glTF file to a document: parsing, reading side files and undoing compression.

use bytes::Bytes;
use rayon::prelude::*;
use serde_json::Value;

use super::extensions::{self, DRACO, MESHOPT};
use super::json::{Properties, as_whole, label, out_of_range};
use super::{Document, draco, glb, meshopt};
use crate::limits::{self, Budget};
use crate::side_files::SideFiles;
use crate::warnings::Warnings;
use crate::{Error, ErrorKind, text};

/// The top-level lists. Once a document exists, each is absent or holds only objects.
const LISTS: [&str; 13] = [
    "accessors",
    "animations",
    "buffers",
    "bufferViews",
    "cameras",
    "images",
    "materials",
    "meshes",
    "nodes",
    "samplers",
    "scenes",
    "skins",
    "textures",
];

/// Parsed JSON takes up to about this many times the room of its text.
const JSON_GROWTH: usize = 4;

/// Whether `bytes` start as a GLB or as JSON does.
pub(crate) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(glb::MAGIC) || text::opening(bytes).trim_start().starts_with('{')
}

pub(crate) fn unpack(
    file: &Bytes,
    side_files: &SideFiles,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Document, Error> {
    let (text, binary) = if file.starts_with(glb::MAGIC) { glb::split(file)? } else { (file.clone(), None) };
    budget.spend(text.len(), JSON_GROWTH)?;
    let json = parse(&text)?;
    check_outline(&json, budget)?;
    extensions::check(&json, warnings)?;
    foresee_unpacking(&json, budget)?;
    let views = read_views(&json, binary, side_files, budget)?;
    let data_bytes = views.iter().map(Bytes::len).fold(0, usize::saturating_add);
    let mut document = Document { json, views, images: Vec::new(), data_bytes };
    let images = document.json.list("images")?.iter().map(|image| read_image(&document, image, side_files));
    document.images = images.collect::<Result<_, _>>()?;
    draco::unpack(&mut document, budget)?;
    Ok(document)
}

/// The outer error is damage to the model; the inner one only costs it the image.
fn read_image(
    document: &Document,
    image: &Value,
    side_files: &SideFiles,
) -> Result<Result<Bytes, Error>, Error> {
    Ok(match (image.whole("bufferView")?, image["uri"].as_str()) {
        (Some(view), _) => Ok(document.view(view).map_err(|error| error.within("an image"))?.clone()),
        (None, Some(uri)) => side_files.read_uri(uri),
        (None, None) => Err(Error::malformed("it has neither `uri` nor `bufferView`")),
    })
}

fn parse(bytes: &[u8]) -> Result<Value, Error> {
    // Old exporters pad with zeros.
    serde_json::from_str(text::decode(bytes).trim_end_matches('\0')).map_err(|error| {
        let cause = if error.is_eof() { "the file is cut short" } else { "the JSON is not valid" };
        Error::malformed(format!("{cause}: {error}"))
    })
}

fn check_outline(json: &Value, budget: &Budget) -> Result<(), Error> {
    if json["root"].is_object() && !json["geometricError"].is_null() {
        return Err(Error::unsupported(
            "this is a 3D Tiles tileset, which lists models and is not one; open the .glb files that it names",
        ));
    }
    if matches!(json["type"].as_str(), Some("FeatureCollection" | "Feature")) {
        return Err(Error::unsupported(
            "this is GeoJSON, not a model; name it in a scene file, under [[batch]], as `placements`",
        ));
    }
    if !json["asset"].is_object() {
        return Err(Error::malformed("this is JSON, but not glTF: it has no `asset`"));
    }
    let version = &json["asset"]["version"];
    if !version.is_null() && !version.to_string().trim_start_matches('"').starts_with('2') {
        let version = version.to_string();
        return Err(Error::unsupported(format!(
            "this is glTF version {version:.20}; only version 2 can be read"
        )));
    }
    for key in LISTS {
        let items = json.list(key)?;
        // A part has several accessors and views at each level.
        let each = if matches!(key, "accessors" | "bufferViews") { 16 } else { 1 };
        limits::check(key, items.len() as u64, budget.limits.objects.saturating_mul(each))?;
        if let Some(index) = items.iter().position(|item| !item.is_object()) {
            return Err(Error::malformed(format!("item {index} of `{key}` should be an object")));
        }
    }
    Ok(())
}

/// Refuses compressed geometry by what it says that it holds, before any is decoded.
fn foresee_unpacking(json: &Value, budget: &Budget) -> Result<(), Error> {
    let whole = |value: &Value| as_whole(value).unwrap_or(0) as u64;
    let packed = json
        .list("bufferViews")?
        .iter()
        .filter_map(|view| MESHOPT.iter().find_map(|name| view.extension(name)));
    budget.foresee(
        packed
            .map(|view| whole(&view["count"]).saturating_mul(whole(&view["byteStride"])))
            .fold(0, u64::saturating_add),
    )?;
    let count =
        |accessor: &Value| as_whole(accessor).map_or(0, |index| whole(&json["accessors"][index]["count"]));
    let (mut vertices, mut corners) = (0_u64, 0_u64);
    for mesh in json.list("meshes")? {
        for primitive in mesh.list("primitives")?.iter().filter(|it| it.extension(DRACO).is_some()) {
            vertices = vertices.saturating_add(count(&primitive["attributes"]["POSITION"]));
            corners = corners.saturating_add(count(&primitive["indices"]));
        }
    }
    limits::check("vertices", vertices, budget.limits.vertices)?;
    limits::check("triangles", corners / 3, budget.limits.triangles)
}

fn read_views(
    json: &Value,
    mut binary: Option<Bytes>,
    side_files: &SideFiles,
    budget: &Budget,
) -> Result<Vec<Bytes>, Error> {
    // A buffer's failure counts only if it is used: the fallback of a compressed view is often absent.
    let mut read_buffer = |buffer: &Value| {
        let is_fallback = MESHOPT.iter().any(|name| buffer["extensions"][name]["fallback"] == true);
        let bytes = match buffer["uri"].as_str() {
            _ if is_fallback => return Err(Error::malformed("it only stands in for compressed data")),
            Some(uri) => side_files.read_uri(uri)?,
            None => binary
                .take()
                .ok_or_else(|| Error::malformed("it has no `uri`, and the file has no data chunk"))?,
        };
        Ok(bytes)
    };
    let buffers: Vec<Result<Bytes, Error>> = json.list("buffers")?.iter().map(&mut read_buffer).collect();

    let slice = |range: &Value| {
        let index = range.required("buffer")?;
        let buffer = buffers.get(index).ok_or_else(|| out_of_range("buffers", index, buffers.len()))?;
        let buffer = buffer.as_ref().map_err(|error| error.clone().within(format_args!("buffer {index}")))?;
        let start = range.whole("byteOffset")?.unwrap_or(0);
        let end = start.saturating_add(range.required("byteLength")?);
        if end > buffer.len() {
            let uri = json["buffers"][index]["uri"].as_str().filter(|uri| !uri.starts_with("data:"));
            let name = uri.map_or(String::new(), |uri| format!(" (`{uri:.200}`)"));
            let has = buffer.len();
            return Err(Error::malformed(format!(
                "buffer {index}{name} is cut short: it has {has} bytes and needs {end}"
            )));
        }
        Ok(buffer.slice(start..end))
    };
    let read_view = |(index, view): (usize, &Value)| {
        let bytes = match MESHOPT.iter().find_map(|name| view.extension(name)) {
            Some(compressed) => {
                slice(compressed).and_then(|bytes| meshopt::decode(compressed, &bytes, budget))
            }
            None => slice(view),
        };
        bytes.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::Forbidden | ErrorKind::Io => error,
            _ => error.within(label("buffer view", index, view)),
        })
    };
    // Collected in order first, so that the same file always gives the same error.
    let views: Vec<_> = json.list("bufferViews")?.par_iter().enumerate().map(read_view).collect();
    views.into_iter().collect()
}
