//! Fewer joints for each vertex of a coarse level. Every joint that a vertex has is fetched wherever it is drawn.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use crate::{Mesh, Model, Palette, Part, Vertices};

/// About this many poses are tried, and never fewer than `FEWEST_IN_A_CLIP` of each clip.
const POSES: usize = 256;
const FEWEST_IN_A_CLIP: usize = 6;

pub(super) fn clip_poses(model: &Model) -> Vec<Palette> {
    let count = (POSES / model.clips().len().max(1)).max(FEWEST_IN_A_CLIP);
    let pose = |index: usize| {
        let (clip, share) = (index / count, (index % count) as f32 / (count - 1) as f32);
        model.palette(&model.pose_at(clip, model.clips()[clip].duration() * share))
    };
    let wanted = if model.skins().is_empty() { 0 } else { model.clips().len() * count };
    (0..wanted).into_par_iter().map(pose).collect()
}

/// Drops each vertex's lightest joints, as long as no pose then puts it more than `slack` from where it was.
pub(super) fn stiffened(model: &Model, poses: &[Palette], part: &Part, slack: f32) -> Part {
    let (binding, vertices) = (model.skeleton().binding(part), part.mesh.vertices());
    if !binding.skinned || poses.is_empty() || slack <= 0.0 {
        return part.clone();
    }
    let lighten = |vertex: usize| {
        let (joints, weights) = (vertices.joints[vertex], vertices.weights[vertex]);
        let mut heaviest = [0, 1, 2, 3];
        heaviest.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]).then(joints[a].cmp(&joints[b])));
        let keeping = |count: usize| {
            let kept = [0, 1, 2, 3].map(|k| if heaviest[..count].contains(&k) { weights[k] } else { 0.0 });
            kept.map(|weight| weight / kept.iter().sum::<f32>())
        };
        let stays = |fewer: &[f32; 4]| {
            poses.iter().all(|pose| {
                let pull = |k: usize| {
                    let joint = pose.joint(binding.first_joint + usize::from(joints[k]));
                    joint.transform_point3(vertices.position(vertex as u32)) * (fewer[k] - weights[k])
                };
                (0..4).map(pull).sum::<Vec3>().length() <= slack
            })
        };
        let count = weights.iter().filter(|&&weight| weight > 0.0).count();
        (1..count).map(keeping).find(stays).unwrap_or(weights)
    };
    let weights: Vec<[f32; 4]> = (0..vertices.len()).into_par_iter().map(lighten).collect();
    // glTF wants a joint that has no weight to be 0.
    let joints = vertices
        .joints
        .iter()
        .zip(&weights)
        .map(|(joints, weights)| [0, 1, 2, 3].map(|k| if weights[k] > 0.0 { joints[k] } else { 0 }));
    let vertices = Vertices { joints: joints.collect(), weights, ..Vertices::clone(vertices) };
    part.with_mesh(Mesh::trusted(Arc::new(vertices), part.mesh.indices().to_vec()))
}
