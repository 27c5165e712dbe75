//! What differs from a view's last frame, as the rows that `motion.wgsl` reads.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;
use throng_scene::internal::{Extras, Group, Groups, Record, Source};
use throng_scene::{Instance, Key, NoteKind, Notes, Scene};

use super::memory::{Dense, Instances, Memory, Remembered, keys_of, uniforms_of};
use crate::layout::describe::Shared;
use crate::layout::tables::{Changed, ROW_TEXELS};
use crate::resident::Resident;
use crate::resident::thing::Thing;

/// Rows that the GPU already has, in a buffer.
pub struct DenseRows {
    pub buffer: wgpu::Buffer,
    pub rows: u32,
}

/// The frame's rows: the poses that things hold, the lamps, and then whatever has changed.
#[derive(Default)]
pub struct Changes {
    /// Whole rows. `dense` follow them.
    pub texels: Vec<[u32; 4]>,
    pub dense: Vec<DenseRows>,
    /// The first texel of the list of `Changed`, and its length.
    pub list: [u32; 2],
    /// The buckets whose hooks had other uniforms.
    pub uniforms: FxHashMap<u32, Vec<u8>>,
}

/// A thing's instances as they were, where that differs.
enum Earlier<'a> {
    Sparse(Vec<(usize, &'a Instance)>),
    Dense(&'a Dense),
}

impl Remembered {
    fn instance(&self, id: usize) -> Option<&Instance> {
        if let Instances::Held(held) = &self.instances { held.get(id) } else { None }
    }

    /// For a group whose instances have kept their IDs.
    fn earlier(&self, group: &Group) -> Earlier<'_> {
        match (&self.instances, group.source.batch()) {
            (Instances::Held(held), Some(batch)) if !held.is(batch.snapshot()) => Earlier::Sparse(
                batch.snapshot().changed_since(held).filter_map(|id| Some((id, held.get(id)?))).collect(),
            ),
            (Instances::Dense(dense), Some(batch))
                if batch.is_dynamic() && dense.revision == Some(batch.cells().revision) =>
            {
                Earlier::Sparse(Vec::new())
            }
            (Instances::Dense(dense), _)
                if !matches!(group.source, Source::Objects(_) | Source::Scatter(_)) =>
            {
                Earlier::Dense(dense)
            }
            _ => Earlier::Sparse(Vec::new()),
        }
    }
}

impl Changes {
    /// The rows start with `texels`. `memory` is `None` if motion is not wanted. A texture has at most `most_rows`.
    pub fn new(
        texels: Vec<[u32; 4]>,
        memory: Option<&Memory>,
        scene: &Scene,
        groups: &Groups,
        resident: &Resident,
        most_rows: u32,
        notes: &mut Notes,
    ) -> Self {
        let mut changes = Self { texels, ..Self::default() };
        let mut list = Vec::new();
        if let Some(memory) = memory.filter(|memory| !memory.things.is_empty()) {
            let by_key = LazyCell::new(|| {
                let each = memory
                    .things
                    .iter()
                    .flat_map(|known| known.keys.iter().zip(0..).map(move |(key, id)| (key, (known, id))));
                each.collect::<FxHashMap<&Key, (&Remembered, usize)>>()
            });
            // Room is left for every thing to be listed, and for the last row's padding.
            let room = (u64::from(most_rows - 1) * u64::from(ROW_TEXELS))
                .saturating_sub(u64::from(Changed::ROWS) * resident.things.len() as u64);
            for (index, (thing, group)) in resident.things.iter().zip(&groups.groups).enumerate() {
                let Some(thing) = thing.as_ref().filter(|thing| thing.stated.style.visible) else { continue };
                let is_in_place = |known: &&Remembered| {
                    memory.formations == groups.formations || known.keys.iter().eq(keys_of(group, scene))
                };
                let (known, earlier) = match (memory.things.get(index).filter(is_in_place), &group.source) {
                    (Some(known), _) => (Some(known), known.earlier(group)),
                    (None, Source::Objects(batch)) => {
                        let found = || {
                            keys_of(group, scene)
                                .enumerate()
                                .filter_map(|(id, key)| Some((id, *by_key.get(key)?)))
                        };
                        let moved = found().filter_map(|(id, (known, was))| {
                            Some((id, known.instance(was).filter(|&it| Some(it) != batch.get(id))?))
                        });
                        (found().next().map(|(_, (known, _))| known), Earlier::Sparse(moved.collect()))
                    }
                    (None, _) => match by_key.get(&group.key) {
                        Some(&(known, _)) => (Some(known), known.earlier(group)),
                        None => continue,
                    },
                };
                if let Some(known) = known {
                    changes.add_uniforms(thing, known, resident);
                    list.extend(changes.add(thing, known, earlier, room, notes));
                }
            }
        }
        changes.finish(list);
        changes
    }

    fn add_uniforms(&mut self, thing: &Thing, known: &Remembered, resident: &Resident) {
        let now = uniforms_of(thing, resident);
        if now.len() == known.uniforms.len() && now != known.uniforms {
            let buckets = thing.tabled.iter().flat_map(|tabled| &tabled.buckets);
            let both = buckets.flat_map(|&bucket| [bucket, resident.buckets.get(bucket).shading]);
            self.uniforms.extend(both.map(|bucket| (bucket, known.uniforms.clone())));
        }
    }

    fn push<T: bytemuck::Pod>(&mut self, values: impl IntoIterator<Item = T>) -> u32 {
        let first = self.texels.len() as u32;
        values
            .into_iter()
            .for_each(|value| self.texels.extend(bytemuck::cast_slice::<T, [u32; 4]>(&[value])));
        first
    }

    fn dense_texels(&self) -> u32 {
        ROW_TEXELS * self.dense.iter().map(|dense| dense.rows).sum::<u32>()
    }

    /// A dense thing's places count from the first dense row, until `finish`.
    fn add(
        &mut self,
        thing: &Thing,
        known: &Remembered,
        earlier: Earlier<'_>,
        room: u64,
        notes: &mut Notes,
    ) -> Option<Changed> {
        let (playback, pose) = (known.playback?, &thing.look.held_pose);
        let is_reposed = known.held_pose.len() == pose.len() && known.held_pose != *pose;
        let stride = if thing.is_rich() { Extras::ROWS } else { 1 };
        let needed = match &earlier {
            Earlier::Sparse(instances) => instances.len() as u64 * u64::from(Record::ROWS + stride),
            Earlier::Dense(dense) => {
                dense.buffer.as_ref().map_or(room + 1, |_| dense.rows() * u64::from(ROW_TEXELS))
            }
        };
        if needed == 0 && !is_reposed && playback == thing.stated.playback {
            return None;
        }
        if (self.texels.len() + pose.len()) as u64 + u64::from(self.dense_texels()) + needed > room {
            let message = "its own motion is left out of the motion vectors: more has moved than one of this device's textures holds";
            notes.warn_of(NoteKind::NoMotion, &thing.stated.key, message);
            return None;
        }
        let held_pose =
            if is_reposed { self.push(known.held_pose.iter().copied()) } else { thing.held_pose_at };
        let changed = Changed { thing: thing.id, held_pose, playback: playback.into(), ..Changed::default() };
        Some(match earlier {
            Earlier::Sparse(instances) => Changed {
                records: self.push(
                    instances
                        .iter()
                        .map(|&(id, instance)| Record { id: id as u32, ..Record::new(Some(instance), 0) }),
                ),
                extras: self.push(instances.iter().flat_map(|&(_, instance)| {
                    let rows: [[u32; 4]; Extras::ROWS as usize] = bytemuck::cast(Extras::from(instance));
                    rows.into_iter().take(stride as usize)
                })),
                count: instances.len() as u32,
                stride,
                ..changed
            },
            Earlier::Dense(dense @ &Dense { count, stride, .. }) => {
                let records = self.dense_texels();
                self.dense.push(DenseRows { buffer: dense.buffer.clone()?, rows: dense.rows() as u32 });
                Changed {
                    records,
                    extras: records + Record::ROWS * count,
                    count,
                    stride,
                    is_dense: 1,
                    ..changed
                }
            }
        })
    }

    fn finish(&mut self, mut list: Vec<Changed>) {
        let first_dense =
            (self.texels.len() as u32 + Changed::ROWS * list.len() as u32).next_multiple_of(ROW_TEXELS);
        for changed in list.iter_mut().filter(|changed| changed.is_dense != 0) {
            (changed.records, changed.extras) = (first_dense + changed.records, first_dense + changed.extras);
        }
        list.sort_unstable_by_key(|changed| changed.thing);
        self.list = [self.push(list.iter().copied()), list.len() as u32];
        self.texels.resize(first_dense as usize, [0; 4]);
    }
}
