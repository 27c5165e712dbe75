//! Geometry that lies too far from zero for single precision.

use std::collections::{BTreeMap, HashSet};

use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use super::extensions::INSTANCING;
use super::json::{Properties, as_whole, items_mut, push, remove};
use super::level_table::OURS;
use super::transform::{read_exact, read_node};
use super::{Accessor, Document};
use crate::Error;
use crate::limits::Budget;
use crate::warnings::Warnings;

/// From here on, single precision has steps of half a thousandth.
const FAR: f64 = 4096.0;
/// Within this many of its own radii of zero, a thing loses too little to matter.
const RADII: f64 = 8.0;

/// Whether a point could belong to something that needs an origin.
pub(super) fn may_be_far(point: DVec3) -> bool {
    point.abs().max_element() >= FAR / 2.0
}

/// Where to measure these points from: whole numbers amid them if they are far, or else zero.
pub(crate) fn origin_of(points: impl IntoIterator<Item = DVec3>) -> DVec3 {
    let boxes = points.into_iter().map(|point| [point; 2]);
    let [min, max] =
        boxes.reduce(|[min, max], [point, _]| [min.min(point), max.max(point)]).unwrap_or_default();
    let (centre, radius) = (min.midpoint(max), min.distance(max) / 2.0);
    if centre.is_finite() && centre.length() >= FAR.max(RADII * radius) {
        centre.round()
    } else {
        DVec3::ZERO
    }
}

/// Where the vertices themselves are survey coordinates, takes their middle off them and gives it to their nodes. They
/// are as coarse as the file has them, but nothing that is done to them afterwards makes that worse.
pub(super) fn rebase_vertices(document: &mut Document, budget: &Budget) -> Result<(), Error> {
    let (root, mut far) = (&document.json, BTreeMap::new());
    // Stored levels were made for the vertices as they are.
    for (index, mesh) in root.list("meshes")?.iter().enumerate().filter(|_| root["extras"][OURS].is_null()) {
        let positions = |primitive: &Value| {
            let index =
                as_whole(&primitive["attributes"]["POSITION"]).filter(|_| primitive["targets"].is_null())?;
            let accessor = Accessor::open(document, index, &Budget::new(budget.limits)).ok()?;
            may_be_far(Vec3::from(accessor.first_point()?).as_dvec3()).then_some((index, accessor))
        };
        let all: Option<Vec<_>> = mesh.list("primitives")?.iter().map(positions).collect();
        far.extend(all.map(|all| (index, all)));
    }
    if far.is_empty() {
        return Ok(());
    }
    for node in
        root.list("nodes")?.iter().filter(|it| !it["skin"].is_null() || it.extension(INSTANCING).is_some())
    {
        as_whole(&node["mesh"]).map(|mesh| far.remove(&mesh));
    }
    let mut points = BTreeMap::new();
    for (index, accessor) in far.values().flatten().filter(|_| !root["nodes"].is_null()) {
        if !points.contains_key(index) {
            budget.spend(accessor.count, size_of::<[f32; 3]>())?;
            points.insert(*index, accessor.vectors::<3>()?);
        }
    }
    let origin = origin_of(points.values().flatten().map(|&point| Vec3::from(point).as_dvec3()));
    if origin == DVec3::ZERO {
        return Ok(());
    }
    let rebased = |(index, mut own): (usize, Vec<[f32; 3]>)| {
        own.iter_mut().for_each(|point| *point = (Vec3::from(*point).as_dvec3() - origin).as_vec3().into());
        (index, Accessor::from_floats(&own).add_to(document))
    };
    let added: BTreeMap<usize, usize> = points.into_iter().map(rebased).collect();
    for (&mesh, accessors) in &far {
        for (primitive, (old, _)) in
            items_mut(&mut document.json["meshes"][mesh], "primitives").iter_mut().zip(accessors)
        {
            primitive["attributes"]["POSITION"] = added[old].into();
        }
    }
    move_meshes(&mut document.json, |mesh| far.contains_key(&mesh), origin)
}

/// A node that has children or moves stays where it is, and hands its mesh to a new child.
fn move_meshes(root: &mut Value, is_moved: impl Fn(usize) -> bool, by: DVec3) -> Result<(), Error> {
    let channels = root.list("animations")?.iter().flat_map(|clip| clip.list("channels").unwrap_or_default());
    let moving: HashSet<usize> =
        channels.filter_map(|channel| as_whole(&channel["target"]["node"])).collect();
    for index in 0..root.list("nodes")?.len() {
        let json = &mut root["nodes"][index];
        if !as_whole(&json["mesh"]).is_some_and(&is_moved) {
            continue;
        }
        if moving.contains(&index) || !json["children"][0].is_null() {
            let child = json!({ "name": json.name().to_owned(), "mesh": remove(json, "mesh"), "translation": by.to_array() });
            let child = push(root, "nodes", child);
            push(&mut root["nodes"][index], "children", child);
            continue;
        }
        let moved =
            read_exact(json, &read_node(json, &mut Warnings::default())?)?.transform_point3(by).to_array();
        match json.vector::<16>("matrix")?.filter(|matrix| *matrix != glam::Mat4::IDENTITY.to_cols_array()) {
            Some(_) => (0..3).for_each(|axis| json["matrix"][12 + axis] = moved[axis].into()),
            None => {
                remove(json, "matrix");
                json["translation"] = json!(moved);
            }
        }
    }
    Ok(())
}
