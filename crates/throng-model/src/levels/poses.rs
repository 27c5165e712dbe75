//! The poses in which a model's levels are judged.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};

use crate::{Model, Palette};

const CANDIDATES_PER_CLIP: usize = 12;
const MOST_CLIP_POSES: usize = 6;
const MOST_MORPH_POSES: usize = 16;

/// Poses other than rest: the extremes of the clips, right-angle bends of joints that no clip moves, and each morph
/// target at full weight.
pub(super) fn trial_poses(model: &Model) -> Vec<Palette> {
    let mut poses = clip_extremes(model);
    let animated =
        |node: &usize| model.clips().iter().flat_map(|clip| &clip.channels).any(|c| c.node == *node);
    let idle_skins = model.skins().iter().filter(|skin| !skin.joints.iter().any(animated));
    let joints: Vec<usize> = idle_skins.flat_map(|skin| skin.joints.iter().copied()).collect();
    if !joints.is_empty() {
        for axis in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            let mut pose = model.rest_pose();
            for &joint in &joints {
                pose.set_rotation(
                    joint,
                    model.nodes()[joint].rotation * Quat::from_axis_angle(axis, FRAC_PI_2),
                );
            }
            poses.push(model.palette(&pose));
        }
    }
    let targets = model.parts().iter().map(|part| part.mesh.vertices().targets.len()).max().unwrap_or(0);
    for group in 0..targets.min(MOST_MORPH_POSES) {
        let weights: Vec<f32> = (0..targets).map(|k| f32::from(k % MOST_MORPH_POSES == group)).collect();
        poses.push(model.palette(model.rest_pose().set_all_weights(&weights)));
    }
    poses
}

/// Samples of the clips, each as unlike rest and those before it as can be.
fn clip_extremes(model: &Model) -> Vec<Palette> {
    let unlike = |a: &Palette, b: &Palette| -> f32 {
        let joints = a
            .joints
            .iter()
            .zip(&b.joints)
            .map(|(a, b)| (a.matrix3 - b.matrix3).abs().to_cols_array().iter().sum::<f32>());
        joints.chain(a.weights.iter().zip(&b.weights).map(|(a, b)| (a - b).abs())).sum()
    };
    let mut candidates = Vec::new();
    for (index, clip) in model.clips().iter().enumerate() {
        for step in 0..=CANDIDATES_PER_CLIP {
            let palette = model
                .palette(&model.pose_at(index, clip.duration() * step as f32 / CANDIDATES_PER_CLIP as f32));
            candidates.push((unlike(&palette, model.rest_palette()), palette));
        }
    }
    let mut chosen = Vec::new();
    while chosen.len() < MOST_CLIP_POSES {
        let Some(best) = (0..candidates.len()).max_by(|&a, &b| candidates[a].0.total_cmp(&candidates[b].0))
        else {
            break;
        };
        let (_, palette) = candidates.swap_remove(best);
        candidates.iter_mut().for_each(|(gap, other)| *gap = gap.min(unlike(other, &palette)));
        chosen.push(palette);
    }
    chosen
}
