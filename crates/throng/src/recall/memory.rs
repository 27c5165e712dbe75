//! Each thing as a view last drew it.

use glam::{DVec3, Vec4};
use throng_model::Revision;
use throng_scene::internal::{Extras, Group, Groups, Record, Snapshot, Source};
use throng_scene::{Key, Playback, Scene};
use wgpu::{BufferUsages, CommandEncoder};

use crate::gpu::Context;
use crate::gpu::scratch::Scratch;
use crate::layout::describe::Shared;
use crate::layout::tables::ROW_TEXELS;
use crate::layout::uniforms::Moment;
use crate::resident::Resident;
use crate::resident::instances::Stored;
use crate::resident::thing::Thing;

/// Holding a dynamic batch's snapshot makes each rewrite copy it, so one with more slots is copied on the GPU.
const MOST_HELD_SLOTS: usize = 4096;

/// Every slot's record, and then its extras, as rows of texels.
#[derive(Clone)]
pub struct Dense {
    /// `None` if they are more than a texture holds.
    pub buffer: Option<wgpu::Buffer>,
    pub count: u32,
    pub stride: u32,
    /// Of the batch's cells. A user's buffer or a socket has none, and may change at any time.
    pub revision: Option<Revision>,
}

impl Dense {
    pub fn rows(&self) -> u64 {
        (u64::from(self.count) * u64::from(Record::ROWS + self.stride)).div_ceil(ROW_TEXELS.into())
    }
}

#[derive(Default)]
pub enum Instances {
    /// A scatter's copies never move.
    #[default]
    Still,
    Held(Snapshot),
    Dense(Dense),
}

#[derive(Default)]
pub struct Remembered {
    /// The thing's own, or 0 if the group had none.
    id: u32,
    /// The group's key, or that of each of its objects.
    pub keys: Vec<Key>,
    pub playback: Option<Playback>,
    pub held_pose: Vec<Vec4>,
    pub uniforms: Vec<u8>,
    pub instances: Instances,
    scratch: Scratch,
}

#[derive(Default)]
pub struct Memory {
    /// With the eye, in metres.
    pub moment: Option<(Moment, DVec3)>,
    /// The scene's.
    pub time: Option<f64>,
    /// For each group.
    pub(super) things: Vec<Remembered>,
    pub(super) formations: u64,
}

pub(super) fn keys_of<'a>(group: &'a Group, scene: &'a Scene) -> impl Iterator<Item = &'a Key> {
    group.entries.iter().map(|&entry| &scene.placed()[entry as usize].key)
}

/// The uniforms of a thing's vertex hooks.
pub(super) fn uniforms_of<'a>(thing: &Thing, resident: &'a Resident) -> &'a [u8] {
    let bucket =
        thing.tabled.as_ref().filter(|_| thing.moves_vertices()).and_then(|tabled| tabled.buckets.first());
    bucket
        .and_then(|&bucket| resident.buckets.get(bucket).recipe.custom.as_ref())
        .map_or(&[], |custom| &custom.uniforms)
}

impl Memory {
    /// Call it once the frame's instances have all been written.
    pub fn remember(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        scene: &Scene,
        groups: &Groups,
        resident: &Resident,
    ) {
        self.time = Some(scene.time);
        let is_regrouped = std::mem::replace(&mut self.formations, groups.formations) != groups.formations;
        self.things.resize_with(resident.things.len(), Remembered::default);
        for ((known, thing), group) in self.things.iter_mut().zip(&resident.things).zip(&groups.groups) {
            let Some(thing) = thing else {
                *known = Remembered::default();
                continue;
            };
            if is_regrouped || known.id != thing.id {
                known.keys.clear();
                known.keys.extend(keys_of(group, scene).cloned());
                (known.id, known.playback) = (thing.id, Some(thing.stated.playback));
                known.held_pose.clone_from(&thing.look.held_pose);
                known.uniforms = uniforms_of(thing, resident).to_vec();
            }
            let is_rewritten = matches!(group.source, Source::Gpu(_) | Source::Socket(..));
            let (storage, count, revision) = match (group.source.batch(), &thing.copies.stored) {
                (None, Stored::Gpu(storage)) if is_rewritten => (storage, thing.copies.slots as u32, None),
                (Some(batch), Stored::Gpu(storage))
                    if batch.is_dynamic() && batch.snapshot().slots() > MOST_HELD_SLOTS =>
                {
                    (storage, batch.snapshot().slots() as u32, Some(batch.cells().revision))
                }
                (Some(batch), _) => {
                    if !matches!(&known.instances, Instances::Held(held) if held.is(batch.snapshot())) {
                        (known.instances, known.scratch) =
                            (Instances::Held(batch.snapshot().clone()), Scratch::default());
                    }
                    continue;
                }
                _ => {
                    (known.instances, known.scratch) = Default::default();
                    continue;
                }
            };
            let stride = if storage.is_rich() { Extras::ROWS } else { thing.reads_parameters().into() };
            let is_same =
                |dense: &Dense| revision.is_some() && (dense.revision, dense.stride) == (revision, stride);
            if !matches!(&known.instances, Instances::Dense(dense) if is_same(dense)) {
                let mut dense = Dense { buffer: None, count, stride, revision };
                dense.buffer = copy(context, encoder, &mut known.scratch, &dense, thing, resident);
                known.instances = Instances::Dense(dense);
            }
        }
    }
}

fn copy(
    context: &Context,
    encoder: &mut CommandEncoder,
    scratch: &mut Scratch,
    dense: &Dense,
    thing: &Thing,
    resident: &Resident,
) -> Option<wgpu::Buffer> {
    let (Stored::Gpu(storage), bytes) = (&thing.copies.stored, dense.rows() * 16 * u64::from(ROW_TEXELS))
    else {
        return None;
    };
    if dense.rows() > context.limits.max_texture_dimension_2d.into() || bytes > context.limits.max_buffer_size
    {
        return None;
    }
    let buffer = scratch.fit(context, "throng earlier instances", bytes, BufferUsages::COPY_SRC);
    let sizes = [Record::ROWS, dense.stride].map(|texels| 16 * u64::from(texels));
    for stretch in storage.stretches(0..dense.count as usize) {
        let starts = [0, sizes[0] * u64::from(dense.count)];
        for ((from, size), start) in
            resident.stores.instances.pages.buffers(stretch.page)?.into_iter().zip(sizes).zip(starts)
        {
            let [first, place, count] =
                [stretch.first_in_page as usize, stretch.slots.start, stretch.slots.len()]
                    .map(|slots| size * slots as u64);
            if count > 0 {
                encoder.copy_buffer_to_buffer(from, first, &buffer, start + place, count);
            }
        }
    }
    Some(buffer)
}
