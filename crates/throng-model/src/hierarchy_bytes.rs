//! A hierarchy as a file keeps it. `docs/models.md` has the format.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::hierarchy::{Hierarchy, Outline, require};
use crate::level::Origin;
use crate::{Model, ModelError};

const VERSION: u32 = 1;
const HASHED_AT_ONCE: usize = 1 << 20;

fn hash(bytes: &[u8]) -> u64 {
    let hashes: Vec<u64> = bytes.par_chunks(HASHED_AT_ONCE).map(xxh3_64).collect();
    xxh3_64(bytemuck::cast_slice(&hashes))
}

/// A part is known by its triangles at each of the first levels, since saving may put parts in another order.
fn fingerprint(model: &Model, levels: usize, part: usize) -> u64 {
    let meshes = model.levels().iter().take(levels).filter_map(|level| level.parts.get(part));
    let hashes: Vec<u64> = meshes.map(|part| hash(bytemuck::cast_slice(part.mesh.indices()))).collect();
    xxh3_64(bytemuck::cast_slice(&hashes))
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn list<T: bytemuck::Pod + Send>(&mut self, count: u32) -> Result<Vec<T>, ModelError> {
        let split = self.0.split_at_checked((count as usize).saturating_mul(size_of::<T>()));
        let own;
        (own, self.0) = split.ok_or_else(|| ModelError::Invalid("it is cut short".into()))?;
        Ok(own
            .par_chunks_exact(size_of::<T>())
            .with_min_len(1 << 16)
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }
}

fn outline(model: &Model, bytes: &[u8]) -> Result<Outline, ModelError> {
    let version = Reader(bytes).list::<u32>(1)?[0];
    require(version == VERSION, &format!("it is version {version}, and the newest known is {VERSION}"))?;
    let (body, sum) = bytes.split_last_chunk().unwrap_or((&[], &[0; 8]));
    require(hash(body) == u64::from_le_bytes(*sum), "its checksum is wrong")?;
    let mut reader = Reader(body);
    let [_, parts, groups, patches] = reader.list::<[u32; 4]>(1)?[0];
    let (fingerprints, lengths) = (reader.list::<u64>(parts)?, reader.list::<u32>(parts)?);
    let group = |[level, error]: [u32; 2]| (level, f32::from_bits(error));
    let mut outline = Outline {
        groups: reader.list(groups)?.into_iter().map(group).collect(),
        patches: reader.list(patches)?,
        orders: vec![Vec::new(); model.parts().len()],
    };
    let levels = outline.groups.last().map_or(0, |last| last.0 as usize + 1);
    let mut own: HashMap<u64, VecDeque<u32>> = HashMap::new();
    for part in 0..model.parts().len() {
        own.entry(fingerprint(model, levels, part)).or_default().push_back(part as u32);
    }
    let mut found = Vec::new();
    for (fingerprint, length) in fingerprints.iter().zip(lengths) {
        let part = own.get_mut(fingerprint).and_then(VecDeque::pop_front);
        let part =
            part.ok_or_else(|| ModelError::Invalid("the meshes have changed since it was made".into()))?;
        outline.orders[part as usize] = reader.list(length)?;
        found.push(part);
    }
    for [_, _, part, _] in &mut outline.patches {
        *part = found.get(*part as usize).copied().unwrap_or(u32::MAX);
    }
    Ok(outline)
}

impl Model {
    pub(crate) fn hierarchy_from(&self, outline: Outline) -> Result<Hierarchy, ModelError> {
        require(!self.is_animated(), "the model is animated")?;
        let placements: Vec<_> = self.parts().iter().map(|part| self.placement(part)).collect();
        Hierarchy::new(self.levels(), &placements, outline)
    }

    /// For savers: its hierarchy, for [`restore_hierarchy`](Self::restore_hierarchy).
    #[doc(hidden)]
    pub fn hierarchy_bytes(&self) -> Option<Vec<u8>> {
        let hierarchy @ Hierarchy { groups, patches, orders } = self.hierarchy()?;
        let parts: Vec<usize> =
            (0..orders.len()).filter(|&at| self.parts()[at].mesh.triangles() > 0).collect();
        let mut words = vec![VERSION, parts.len() as u32, groups.len() as u32, patches.len() as u32];
        for &part in &parts {
            words.extend(bytemuck::cast::<u64, [u32; 2]>(fingerprint(self, hierarchy.top() + 1, part)));
        }
        words.extend(parts.iter().map(|&part| orders[part].len() as u32));
        words.extend(groups.iter().flat_map(|group| [group.level, group.error.to_bits()]));
        for patch in patches {
            let part = parts.partition_point(|&part| part < patch.part as usize) as u32;
            words.extend([patch.group, patch.source, part, patch.triangles.len() as u32]);
        }
        let lists = [&words].into_iter().chain(orders).map(|list| bytemuck::cast_slice::<u32, u8>(list));
        let mut bytes = lists.collect::<Vec<_>>().concat();
        bytes.extend(hash(&bytes).to_le_bytes());
        Some(bytes)
    }

    /// For loaders: gives it the hierarchy that was saved with its levels. If that does not fit them, the error says
    /// why, and the levels serve whole until [`build_levels`](Self::build_levels) replaces them.
    #[doc(hidden)]
    pub fn restore_hierarchy(&mut self, bytes: &[u8]) -> Result<(), ModelError> {
        let restored = outline(self, bytes).and_then(|outline| self.hierarchy_from(outline));
        let geometry = self.edit_levels();
        let restored = restored.inspect_err(|_| geometry.origin = Origin::Damaged)?;
        geometry.hierarchy = Some(Arc::new(restored));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{LevelOptions, Material};

    #[test]
    fn wrong_numbers_under_a_right_checksum_are_refused_or_can_be_drawn() {
        let height = |x: f32, z: f32| (x * 3.0).sin() * (z * 2.0).cos() * 0.2;
        let mut model = Model::height_field(90, 90, [8.0; 2], height, Material::default()).unwrap();
        model.build_levels(LevelOptions::default().hierarchy(true).levels(2));
        let (whole, mut random) = (model.hierarchy_bytes().unwrap(), fastrand::Rng::with_seed(1));
        let mut refused = 0;
        for _ in 0..300 {
            let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&whole[..whole.len() - 8]);
            let wrong = [random.u32(..4), random.u32(..), u32::MAX, f32::INFINITY.to_bits()];
            words[random.usize(1..60)] = wrong[random.usize(..4)];
            let body: &[u8] = bytemuck::cast_slice(&words);
            let mut copy = model.clone();
            if copy.restore_hierarchy(&[body, &hash(body).to_le_bytes()].concat()).is_err() {
                refused += 1;
                continue;
            }
            let Hierarchy { groups, patches, .. } = copy.hierarchy().unwrap();
            for patch in patches {
                let (group, source) = (groups[patch.group as usize], groups.get(patch.source as usize));
                assert!(group.error.is_finite() && group.slack.iter().all(|slack| slack.is_finite()));
                assert!(source.is_none_or(|it| it.level + 1 == group.level && it.error <= group.error));
                assert_eq!(
                    copy.hierarchy().unwrap().faces(copy.levels(), patch).count(),
                    patch.triangles.len()
                );
            }
        }
        assert!((100..300).contains(&refused), "{refused}");
    }
}
