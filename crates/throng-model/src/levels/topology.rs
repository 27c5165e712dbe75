//! Which vertices and triangles belong together.

use std::hash::Hash;
use std::ops::{Add, Mul};

use rustc_hash::FxHashMap;

use crate::Vertices;

/// For each item, the first one with the same key.
pub(super) fn first_equal<K: Hash + Eq>(count: usize, key: impl Fn(usize) -> K) -> Vec<u32> {
    let mut seen = FxHashMap::with_capacity_and_hasher(count, Default::default());
    (0..count).map(|i| *seen.entry(key(i)).or_insert(i as u32)).collect()
}

/// An attribute as a key, with −0 equal to 0. The rotation brings the bits that vary to where the hash wants them.
pub(super) fn bits<const N: usize>(list: &[[f32; N]], index: usize) -> [u32; N] {
    list.get(index).map_or([0; N], |value| value.map(|v| (v + 0.0).to_bits().rotate_left(16)))
}

/// For each vertex, the first one at the same position.
pub(super) fn weld(vertices: &Vertices) -> Vec<u32> {
    first_equal(vertices.len(), |i| bits(&vertices.positions, i))
}

/// For each vertex, a label shared by all that triangles join to it, once welded by `same`.
pub(super) fn islands(same: &[u32], faces: &[[u32; 3]]) -> Vec<u32> {
    fn root(parents: &mut [u32], mut i: u32) -> u32 {
        while parents[i as usize] != i {
            parents[i as usize] = parents[parents[i as usize] as usize];
            i = parents[i as usize];
        }
        i
    }
    let mut parents = same.to_vec();
    for face in faces {
        let roots = face.map(|i| root(&mut parents, i));
        for i in roots {
            parents[i as usize] = roots[0].min(roots[1]).min(roots[2]);
        }
    }
    (0..same.len() as u32).map(|i| root(&mut parents, i)).collect()
}

/// What a face adds to the balance of each of its corners. Round an inner vertex, each neighbour comes once before it
/// and once after, so their hashes cancel.
#[inline]
pub(super) fn edge_balances(face: [u32; 3]) -> [u64; 3] {
    let [a, b, c] = face.map(|i| {
        let mixed = (u64::from(i) + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed ^ (mixed >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93)
    });
    [b.wrapping_sub(c), c.wrapping_sub(a), a.wrapping_sub(b)]
}

/// For each of `count` vertices, whether an edge with no opposite ends there.
pub(super) fn on_open_edge(count: usize, faces: impl Iterator<Item = [u32; 3]>) -> Vec<bool> {
    let mut balances = vec![0_u64; count];
    for (vertex, change) in faces.flat_map(|face| face.into_iter().zip(edge_balances(face))) {
        balances[vertex as usize] = balances[vertex as usize].wrapping_add(change);
    }
    balances.into_iter().map(|balance| balance != 0).collect()
}

/// The vertices that the faces use, and the faces numbered over those alone.
pub fn compact(faces: &[[u32; 3]], vertices: usize) -> (Vec<u32>, Vec<[u32; 3]>) {
    // A table of every vertex would cost a small piece of a large mesh more than its own work.
    let sparse = vertices > 32 * faces.len();
    let mut table = vec![u32::MAX; if sparse { 0 } else { vertices }];
    let mut map = FxHashMap::with_capacity_and_hasher(usize::from(sparse) * faces.len(), Default::default());
    let mut used = Vec::new();
    let mut number = |i: u32| {
        let slot = if sparse { map.entry(i).or_insert(u32::MAX) } else { &mut table[i as usize] };
        if *slot == u32::MAX {
            *slot = used.len() as u32;
            used.push(i);
        }
        *slot
    };
    let faces = faces.iter().map(|&[a, b, c]| [number(a), number(b), number(c)]).collect();
    (used, faces)
}

#[inline]
pub(super) fn corners<T: Copy>(values: &[T], [a, b, c]: [u32; 3]) -> [T; 3] {
    [values[a as usize], values[b as usize], values[c as usize]]
}

/// The values at a triangle's corners, mixed by barycentric weights.
#[inline]
pub(super) fn mix<T: Mul<f32, Output = T> + Add<Output = T>>([a, b, c]: [T; 3], weights: glam::Vec3) -> T {
    a * weights.x + b * weights.y + c * weights.z
}

/// A triangle's normal, as long as its area.
pub(super) fn area_vector([a, b, c]: [glam::Vec3; 3]) -> glam::Vec3 {
    (b - a).cross(c - a) * 0.5
}

pub(super) fn area(positions: &[glam::Vec3], faces: &[[u32; 3]]) -> f32 {
    faces.iter().map(|&face| f64::from(area_vector(corners(positions, face)).length())).sum::<f64>() as f32
}

/// A repeatable number from 0 to 1.
pub(crate) fn chance(seed: u32) -> f32 {
    let mixed = (seed ^ 0x5BD1_E995).wrapping_mul(0x9E37_79B9);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B);
    ((mixed ^ (mixed >> 13)).wrapping_mul(0xC2B2_AE35) >> 8) as f32 / (1 << 24) as f32
}
