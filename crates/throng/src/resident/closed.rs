//! Which triangles belong to a closed shell. From outside, a shell's back faces are hidden even if it is double-sided,
//! as most exported characters are.

use std::hash::Hash;

use glam::Vec3;
use rustc_hash::FxHashMap;

fn root(parents: &mut [u32], mut point: u32) -> usize {
    while parents[point as usize] != point {
        parents[point as usize] = parents[parents[point as usize] as usize];
        point = parents[point as usize];
    }
    point as usize
}

/// For each triangle, whether its piece has no open edge and faces outwards. Vertices with equal keys move as one.
pub fn in_closed_shells<K: Hash + Eq>(
    indices: &[u32],
    positions: &[[f32; 3]],
    key: impl Fn(usize) -> K,
) -> Vec<bool> {
    let mut points = FxHashMap::default();
    let mut weld = |vertex: u32| *points.entry(key(vertex as usize)).or_insert(vertex);
    let faces: Vec<[u32; 3]> = indices.as_chunks::<3>().0.iter().map(|face| face.map(&mut weld)).collect();
    let (mut parents, mut balances): (Vec<u32>, FxHashMap<_, i32>) =
        ((0..positions.len() as u32).collect(), FxHashMap::default());
    for (from, to) in faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        *balances.entry((from.min(to), from.max(to))).or_default() += from.cmp(&to) as i32;
        let (from, to) = (root(&mut parents, from), root(&mut parents, to));
        parents[from] = to as u32;
    }
    let mut volumes = vec![0.0; positions.len()];
    for face in &faces {
        let shell = root(&mut parents, face[0]);
        let [a, b, c] =
            face.map(|point| Vec3::from(positions[point as usize]) - Vec3::from(positions[shell]));
        volumes[shell] += a.dot(b.cross(c));
    }
    for ((point, _), _) in balances.into_iter().filter(|&(_, balance)| balance != 0) {
        volumes[root(&mut parents, point)] = 0.0;
    }
    faces.iter().map(|face| volumes[root(&mut parents, face[0])] > 0.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_shell_that_faces_outwards_is_closed() {
        let cube = throng_model::Model::cube();
        let (positions, whole) = (&cube.parts()[0].mesh.vertices().positions, cube.parts()[0].mesh.indices());
        let closed =
            |indices: &[u32]| in_closed_shells(indices, positions, |at| positions[at].map(f32::to_bits));
        assert_eq!(closed(whole), [true; 12]);
        assert_eq!(closed(&whole[3..]), [false; 11]);
        assert_eq!(closed(&whole.iter().copied().rev().collect::<Vec<_>>()), [false; 12]);
        assert_eq!(in_closed_shells(whole, positions, |at| at), [false; 12]);
    }
}
