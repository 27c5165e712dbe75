//! Makes vertex attributes what glTF demands. Doing it twice changes nothing, so a saved model loads equal.

use glam::{Vec3, Vec4};
use throng_model::Vertices;

/// Lengths further than this from 1 are scaled back.
const UNIT_TOLERANCE: f32 = 5e-4;

/// The Khronos validator allows this much in a sum of weights.
const WEIGHT_TOLERANCE: f32 = 2e-7;

fn unit(vector: Vec3, otherwise: Vec3) -> Vec3 {
    if (vector.length() - 1.0).abs() <= UNIT_TOLERANCE { vector } else { vector.normalize_or(otherwise) }
}

pub(super) fn rotation(quaternion: [f32; 4]) -> [f32; 4] {
    let vector = Vec4::from(quaternion);
    if (vector.length() - 1.0).abs() <= 1e-6 { quaternion } else { vector.normalize_or(Vec4::W).into() }
}

pub(super) fn vertices(vertices: &mut Vertices) {
    for normal in &mut vertices.normals {
        *normal = unit((*normal).into(), Vec3::Y).into();
    }
    for tangent in &mut vertices.tangents {
        let side = if tangent[3] < 0.0 { -1.0 } else { 1.0 };
        *tangent = unit(Vec3::from_slice(tangent), Vec3::X).extend(side).into();
    }
    for channel in vertices.colours.as_flattened_mut() {
        *channel = channel.clamp(0.0, 1.0);
    }
    for (joints, weights) in vertices.joints.iter_mut().zip(&mut vertices.weights) {
        influences(joints, weights);
    }
}

/// Each joint once, unused places zero, and weights that add up to 1.
fn influences(joints: &mut [u16; 4], weights: &mut [f32; 4]) {
    for place in 0..4 {
        weights[place] = weights[place].max(0.0);
        if let Some(first) = (0..place).find(|&first| joints[first] == joints[place] && weights[first] > 0.0)
        {
            weights[first] += std::mem::take(&mut weights[place]);
        }
    }
    let sum: f32 = weights.iter().sum();
    if !sum.is_normal() {
        *weights = [1.0, 0.0, 0.0, 0.0];
    } else if (sum - 1.0).abs() > WEIGHT_TOLERANCE {
        *weights = weights.map(|weight| weight / sum);
        let heaviest = (0..4).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);
        weights[heaviest] += 1.0 - weights.iter().sum::<f32>();
    }
    for place in (0..4).filter(|&place| weights[place] == 0.0) {
        joints[place] = 0;
    }
}
