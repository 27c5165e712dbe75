//! Skins and clips.

use std::collections::HashSet;

use glam::{Mat4, Vec4};
use serde_json::Value;
use throng_model::{Channel, Clip, Interpolation, Property, Skin};

use crate::Error;
use crate::gltf::json::{Properties, label};
use crate::gltf::{Accessor, Document, tidy};
use crate::limits::Budget;
use crate::warnings::Warnings;

pub(in crate::gltf) const PROPERTIES: [(Property, &str); 4] = [
    (Property::Translation, "translation"),
    (Property::Rotation, "rotation"),
    (Property::Scale, "scale"),
    (Property::Weights, "weights"),
];

pub(in crate::gltf) const INTERPOLATIONS: [(Interpolation, &str); 3] = [
    (Interpolation::Linear, "LINEAR"),
    (Interpolation::Step, "STEP"),
    (Interpolation::CubicSpline, "CUBICSPLINE"),
];

/// The model's node for a node of the file, if it has one.
pub(super) type NodeOf<'a> = &'a dyn Fn(usize) -> Option<usize>;

pub(super) fn read_skin(
    document: &Document,
    index: usize,
    node_of: NodeOf,
    budget: &Budget,
) -> Result<Skin, Error> {
    let json = document.json.item("skins", index)?;
    let read = || {
        let joint = |node: usize| {
            document.json.item("nodes", node)?;
            node_of(node).ok_or_else(|| Error::malformed(format!("node {node} cannot be a joint")))
        };
        let joints = json.wholes("joints")?.into_iter().map(joint).collect::<Result<Vec<_>, _>>()?;
        let Some(matrices) = json.whole("inverseBindMatrices")? else {
            return Ok(Skin::new(joints.clone(), vec![Mat4::IDENTITY; joints.len()]));
        };
        let affine = |columns: &[f32; 16]| {
            let [x, y, z, w] = [0, 4, 8, 12].map(|start| Vec4::from_slice(&columns[start..]).with_w(0.0));
            Mat4::from_cols(x, y, z, w.with_w(1.0))
        };
        let matrices = Accessor::open(document, matrices, budget)?.vectors()?;
        let inverse_binds = matrices.iter().take(joints.len()).map(affine).collect();
        Ok(Skin::new(joints, inverse_binds))
    };
    read().map_err(|error: Error| error.within(label("skin", index, json)))
}

pub(super) fn read_clips(
    document: &Document,
    node_of: NodeOf,
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Vec<Clip>, Error> {
    let mut clips = Vec::new();
    for (index, json) in document.json.list("animations")?.iter().enumerate() {
        let name = label("animation", index, json);
        let mut moved = HashSet::new();
        let mut read = || {
            let mut channels = Vec::new();
            for channel in json.list("channels")? {
                let target = &channel["target"];
                let property = PROPERTIES.iter().find(|(_, path)| target["path"] == *path);
                let (Some(node), Some(&(property, _))) = (target.whole("node")?, property) else {
                    warnings.add(format!("{name} moves something other than a node, which is ignored"));
                    continue;
                };
                document.json.item("nodes", node)?;
                // The nodes of simpler levels repeat the channels of the full model's.
                let Some(node) = node_of(node).filter(|&node| moved.insert((node, property))) else {
                    continue;
                };
                let sampler = json.item("samplers", channel.required("sampler")?)?;
                channels.extend(read_channel(document, sampler, node, property, budget)?);
            }
            Ok(channels)
        };
        clips.push(Clip::new(json.name(), read().map_err(|error: Error| error.within(&name))?));
    }
    Ok(clips)
}

/// `None` if it has no keys.
pub(in crate::gltf) fn read_channel(
    document: &Document,
    sampler: &Value,
    node: usize,
    property: Property,
    budget: &Budget,
) -> Result<Option<Channel>, Error> {
    let named = sampler["interpolation"].as_str().unwrap_or("LINEAR");
    let Some(&(interpolation, _)) = INTERPOLATIONS.iter().find(|(_, name)| *name == named) else {
        return Err(Error::malformed(format!("`{named:.40}` is not an interpolation")));
    };
    let times = Accessor::open(document, sampler.required("input")?, budget)?;
    times.expect_width(1)?;
    let mut values = Accessor::open(document, sampler.required("output")?, budget)?.floats();
    if property == Property::Rotation {
        // A cubic key's tangents, either side of its value, are not rotations.
        let (first, step) = if interpolation == Interpolation::CubicSpline { (1, 3) } else { (0, 1) };
        values.as_chunks_mut().0.iter_mut().skip(first).step_by(step).for_each(|q| *q = tidy::rotation(*q));
    }
    Ok((times.count > 0).then(|| Channel::new(node, property, interpolation, times.floats(), values)))
}
