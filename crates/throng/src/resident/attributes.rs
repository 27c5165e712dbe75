//! What both layouts of vertices derive and pack alike.

use glam::{Vec2, Vec3};
use half::f16;
use throng_model::{Material, Vertices};

pub fn pack_halves([a, b, c, d]: [u16; 4]) -> [u32; 2] {
    [u32::from(a) | u32::from(b) << 16, u32::from(c) | u32::from(d) << 16]
}

pub fn pack_colour(colour: Option<&[f32; 4]>) -> [u32; 2] {
    pack_halves(colour.unwrap_or(&[1.0; 4]).map(|channel| f16::from_f32(channel).to_bits()))
}

/// From the set that the material's normal map reads, or else the first. Empty if the vertices lack that.
pub fn tangents_from_uvs(vertices: &Vertices, material: &Material, faces: &[[u32; 3]]) -> Vec<[f32; 4]> {
    let second_set = material.normal_map.as_ref().is_some_and(|map| map.uv_set == 1);
    let uvs = if second_set { &vertices.uv1 } else { &vertices.uv0 };
    let mut sums = vec![[Vec3::ZERO; 2]; uvs.len()];
    for corners in faces.iter().filter(|_| !uvs.is_empty()) {
        let [p, q, r] = corners.map(|i| Vec3::from(vertices.positions[i as usize]));
        let [a, b, c] = corners.map(|i| Vec2::from(uvs[i as usize]));
        let (ab, ac) = (b - a, c - a);
        // Up in a normal map is towards smaller v.
        let axes = [(q - p) * ac.y - (r - p) * ab.y, (q - p) * ac.x - (r - p) * ab.x]
            .map(|axis| axis * ab.perp_dot(ac).signum());
        corners.iter().for_each(|&i| sums[i as usize] = [0, 1].map(|k| sums[i as usize][k] + axes[k]));
    }
    let tangent = |([along, up], normal): ([Vec3; 2], &[f32; 3])| {
        along.extend(Vec3::from(*normal).cross(along).dot(up).signum()).to_array()
    };
    sums.into_iter().zip(&vertices.normals).map(tangent).collect()
}
