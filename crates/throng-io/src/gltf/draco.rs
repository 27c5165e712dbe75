//! Primitives compressed with `KHR_draco_mesh_compression`, turned into plain ones.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex};
use rayon::prelude::*;
use serde_json::Value;

use super::extensions::DRACO;
use super::json::{Properties, child_mut, label, remove_extension};
use super::{Accessor, Component, Document};
use crate::Error;
use crate::error::contain_panic;
use crate::limits::Budget;

/// Triangles in a byte. A perfectly regular grid reaches a few hundred.
const BEST_RATIO: u64 = 4096;

struct Decoded {
    indices: Accessor,
    attributes: Vec<(String, Accessor)>,
}

pub(super) fn unpack(document: &mut Document, budget: &Budget) -> Result<(), Error> {
    let mut compressed = Vec::new();
    for (mesh, json) in document.json.list("meshes")?.iter().enumerate() {
        let primitives = json.list("primitives")?.iter().enumerate();
        compressed.extend(
            primitives.filter(|(_, json)| json.extension(DRACO).is_some()).map(|(index, _)| (mesh, index)),
        );
    }
    let decode_one = |&(mesh, index): &(usize, usize)| {
        let json = &document.json["meshes"][mesh];
        contain_panic(|| decode(document, &json["primitives"][index], budget))
            .map_err(|error| error.within(label("mesh", mesh, json)))
    };
    let decoded: Vec<_> = compressed.par_iter().map(decode_one).collect();
    for ((mesh, index), decoded) in compressed.into_iter().zip(decoded) {
        let Decoded { indices, attributes } = decoded?;
        let mut primitive = document.json["meshes"][mesh]["primitives"][index].take();
        remove_extension(&mut primitive, DRACO);
        primitive["mode"] = 4.into();
        primitive["indices"] = indices.add_to(document).into();
        for (name, accessor) in attributes {
            child_mut(&mut primitive, "attributes")[name] = accessor.add_to(document).into();
        }
        document.json["meshes"][mesh]["primitives"][index] = primitive;
    }
    Ok(())
}

fn decode(document: &Document, primitive: &Value, budget: &Budget) -> Result<Decoded, Error> {
    let extension = &primitive["extensions"][DRACO];
    let packed = document.view(extension.required("bufferView")?)?;
    let plausible = packed.len() as u64 * BEST_RATIO;
    let mut limits = DecodeLimits::default();
    limits.max_points = budget.limits.vertices.min(plausible * 3);
    limits.max_faces = budget.limits.triangles.min(plausible);
    limits.max_decoded_bytes = budget.limits.decoded_bytes;
    let mut mesh = Mesh::new();
    MeshDecoder::new()
        .decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh)
        .map_err(|error| Error::malformed(format!("the Draco data cannot be decoded: {error}")))?;

    budget.spend(mesh.num_faces(), size_of::<[u32; 3]>())?;
    let indices: Vec<u32> = mesh.faces().iter().flatten().map(|point| point.0).collect();
    let mut attributes = Vec::new();
    for (name, _) in extension.entries("attributes") {
        let Some(declared) = primitive["attributes"].whole(name)? else { continue };
        let normalised = document.json.item("accessors", declared)?["normalized"] == true;
        let id = u32::try_from(extension["attributes"].required(name)?).ok();
        let attribute = id.and_then(|id| mesh.attribute_by_unique_id(id));
        let accessor = attribute
            .ok_or_else(|| Error::malformed("the Draco data does not hold it"))
            .and_then(|attribute| per_point(attribute, mesh.num_points(), normalised, budget));
        attributes.push((name.clone(), accessor.map_err(|error| error.within(format_args!("{name:.40}")))?));
    }
    Ok(Decoded { indices: Accessor::from_slice(&indices, Component::U32), attributes })
}

/// Draco stores each distinct value once; glTF wants one for every vertex.
fn per_point(
    attribute: &PointAttribute,
    points: usize,
    normalised: bool,
    budget: &Budget,
) -> Result<Accessor, Error> {
    let component = match attribute.data_type() {
        DataType::Int8 => Component::I8,
        DataType::Uint8 => Component::U8,
        DataType::Int16 => Component::I16,
        DataType::Uint16 => Component::U16,
        DataType::Int32 | DataType::Uint32 => Component::U32,
        DataType::Float32 => Component::F32,
        other => return Err(Error::unsupported(format!("glTF has no values of Draco's type {other:?}"))),
    };
    let width = usize::from(attribute.num_components());
    if !(1..=4).contains(&width) {
        return Err(Error::malformed(format!("it has {width} components")));
    }
    let size = width * component.bytes();
    budget.spend(points, size)?;
    let mut bytes = Vec::with_capacity(points * size);
    for point in 0..points as u32 {
        let start = (attribute.mapped_index(PointIndex(point)).0 as usize)
            .saturating_mul(attribute.byte_stride() as usize);
        let value = attribute.buffer().data().get(start..start.saturating_add(size));
        bytes.extend_from_slice(value.ok_or_else(|| Error::malformed("the Draco data is cut short"))?);
    }
    Ok(Accessor::from_bytes(bytes.into(), component, width).normalised(normalised))
}
