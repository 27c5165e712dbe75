//! Measuring a model's nodes from an origin amid its meshes.
//!
//! A node can be given another pivot without moving anything: its own translation gains the pivot, and whatever it holds
//! loses it. So each far group gets the origin as its pivot, however it is turned or scaled, and only small numbers remain.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use throng_model::{Bounds, Interpolation, Property};

use super::shape::Shape;
use crate::gltf::far::{may_be_far, origin_of};

/// `locals` are the nodes' exact transforms, and `pivots` those that their meshes are already measured from.
pub(super) fn recentre(shape: &mut Shape, locals: &[DAffine3], mut pivots: HashMap<usize, DVec3>) -> DVec3 {
    if pivots.is_empty() && !locals.iter().any(|local| may_be_far(local.translation * 2.0)) {
        return DVec3::ZERO;
    }
    let parents: Vec<Option<usize>> = shape.nodes.iter().map(|node| node.parent).collect();
    let line = |node: usize| std::iter::successors(Some(node), |&node| parents[node]);
    let world = |node: usize| line(node).fold(DAffine3::IDENTITY, |inner, node| locals[node] * inner);
    let (mut boxes, mut points) = (HashMap::new(), Vec::new());
    for part in &shape.levels[0] {
        if let Some(skin) = part.skin {
            points.extend(shape.skins[skin].joints.iter().map(|&joint| world(joint).translation));
        } else if let Some(node) = part.node {
            let vertices = part.mesh.vertices();
            let bounds = || Bounds::of(vertices.positions.iter().map(|&point| point.into()));
            let (own, pivot) = (world(node), pivots.get(&node).copied().unwrap_or_default());
            let corners = boxes.entry(Arc::as_ptr(vertices)).or_insert_with(bounds).corners();
            points.extend(corners.map(|corner| own.transform_point3(corner.as_dvec3() + pivot)));
        }
    }
    let is_loose = shape.levels.iter().flatten().any(|part| part.node.is_none());
    let origin = if is_loose { DVec3::ZERO } else { origin_of(points) };
    if origin == DVec3::ZERO && pivots.is_empty() {
        return origin;
    }

    let joints = shape.skins.iter().flat_map(|skin| skin.joints.iter().copied());
    let holders: HashSet<usize> =
        shape.levels.iter().flatten().filter_map(|part| part.node).chain(joints).collect();
    let channels = shape.clips.iter().flat_map(|clip| &clip.channels);
    let turning: HashSet<usize> = channels
        .filter(|it| matches!(it.property, Property::Rotation | Property::Scale))
        .map(|it| it.node)
        .collect();
    let groups: HashSet<usize> = holders.iter().flat_map(|&node| line(node).skip(1)).collect();
    for &node in groups.iter().filter(|node| !holders.contains(node) && !turning.contains(node)) {
        let own = world(node);
        let pivot = own.inverse().transform_point3(origin);
        pivots.extend((may_be_far(own.translation - origin) && pivot.is_finite()).then_some((node, pivot)));
    }

    let pivot = |node: usize| pivots.get(&node).copied().unwrap_or_default();
    let change =
        |node: usize| locals[node].transform_vector3(pivot(node)) - parents[node].map_or(origin, pivot);
    for (index, node) in shape.nodes.iter_mut().enumerate() {
        node.translation = (locals[index].translation + change(index)).as_vec3();
    }
    for channel in shape.clips.iter_mut().flat_map(|clip| &mut clip.channels) {
        // A cubic key's tangents, either side of its value, are not places.
        let (first, step) = if channel.interpolation == Interpolation::CubicSpline { (1, 3) } else { (0, 1) };
        let keys = channel.values.as_chunks_mut::<3>().0.iter_mut().skip(first).step_by(step);
        for key in keys.filter(|_| channel.property == Property::Translation) {
            *key = (DVec3::from(key.map(f64::from)) + change(channel.node)).as_vec3().into();
        }
    }
    origin
}
