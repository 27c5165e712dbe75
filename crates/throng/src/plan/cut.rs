//! Cuts a hierarchy on the CPU. `is_open` in `culling/judge.wgsl` has the same arithmetic.

use glam::Vec3A;
use throng_model::hierarchy::Group;
use throng_scene::cull::View;
use throng_scene::internal::{Record, Rule, largest_scale};

use super::culled::distances;
use crate::resident::shards::{Node, Piece, Run};
use crate::resident::thing::Cutting;

/// How many of the first nodes an instance at this `measure`, or a greater one, need open. Errors only grow, so the
/// rest can stay shut without parting a group from its heirs.
pub fn nodes_within(nodes: &[Node], measure: f32, cutting: &Cutting) -> usize {
    nodes.partition_point(|node| node.group.error >= (measure * cutting.tolerance).min(Group::ALWAYS))
}

/// The patches that an instance draws, without those that are out of view.
pub fn cut(nodes: &[Node], cutting: &Cutting, record: &Record, rule: &Rule, view: &View) -> Vec<Piece> {
    let ((basis, position), padding, mut pieces) = (record.placement(), rule.padding, Vec::<Piece>::new());
    let (position, scale) = ((position - view.position).as_vec3a(), largest_scale(&basis));
    let ([least, greatest], sharpness) = (distances(view), view.pixels_per_metre / cutting.tolerance);
    let centre = |group: &Group| basis * Vec3A::from(group.centre) + position;
    let measure_of = |distance: f32| distance.max(least).min(greatest) / (scale * view.pixels_per_metre);
    let is_open = |Node { group, .. }: &Node| {
        let distance = centre(group).length() - (group.slack_at(sharpness) + cutting.reach) * scale - padding;
        group.error >= Group::ALWAYS || measure_of(distance) * cutting.tolerance < group.error
    };
    let measure = measure_of(
        (basis * Vec3A::from(rule.sphere.centre) + position).length() - rule.sphere.radius * scale,
    );
    let open: Vec<bool> = nodes[..nodes_within(nodes, measure, cutting)].iter().map(is_open).collect();
    for (node, _) in nodes.iter().zip(&open).filter(|(_, open)| **open) {
        let (&Node { slot, shard, hidden_by, .. }, middle) = (node, centre(&node.group).extend(1.0));
        let radius = (node.group.radius + cutting.reach) * scale + padding;
        if view.frustum.planes().iter().any(|plane| plane.dot(middle) < -radius) {
            continue;
        }
        let known =
            pieces.iter().position(|it| (it.slot, it.shard, it.hidden_by) == (slot, shard, hidden_by));
        let runs = match known {
            Some(known) => &mut pieces[known].runs,
            None => &mut pieces.push_mut(Piece { slot, shard, hidden_by, ..Piece::default() }).runs,
        };
        for (_, run) in node.patches.iter().filter(|patch| open.get(patch.0 as usize) != Some(&true)) {
            let adjoins = |last: &&mut Run| {
                (last.first_vertex, last.triangles.end) == (run.first_vertex, run.triangles.start)
            };
            match runs.last_mut().filter(adjoins) {
                Some(last) => last.triangles.end = run.triangles.end,
                None => runs.push(run.clone()),
            }
        }
    }
    pieces.retain(|piece| !piece.runs.is_empty());
    pieces
}
