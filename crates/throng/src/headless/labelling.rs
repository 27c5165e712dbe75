//! IDs, depths and boxes from a frame's identities: on the GPU, or where it has no compute shaders, once they are read back.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BufferUsages, ComputePipeline, Device, TextureView};

use super::ids::InstanceBox;
use super::owners::Owners;
use super::readback::{Copier, GRAIN, Readback};
use crate::error::Error;

/// The pixels of a workgroup: a thread for each column.
const TILE: [u32; 2] = [64, 16];
const MOST_PROBES: u32 = 32;
/// 48 MiB, which every tier can bind. The CPU finds the boxes of a picture with more instances than fit.
const MOST_SLOTS: u32 = 1 << 21;
/// The table starts with a slot for this many pixels.
const PIXELS_A_SLOT: u32 = 16;

type Slot = [u32; 6];

pub(crate) fn source() -> String {
    let [across, down] = TILE;
    format!("const TILE = vec2u({across}, {down});\nconst MOST_PROBES = {MOST_PROBES}u;\n")
        + include_str!("labelling.wgsl")
}

fn pipeline(device: &Device) -> ComputePipeline {
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source().into()),
    });
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("throng labelling"),
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

#[derive(Default)]
pub(super) struct Labeller {
    pipeline: Option<ComputePipeline>,
    owners: Option<(Vec<u32>, wgpu::Buffer)>,
    slots: Option<wgpu::Buffer>,
    /// The most instances that a picture has shown.
    most_seen: Arc<AtomicU32>,
}

/// Labels on their way back.
pub(super) enum Labelling {
    Done { ids: Readback, depths: Readback, slots: Option<Readback>, most_seen: Arc<AtomicU32> },
    ToDo { identities: Readback, owners: Owners, wants_boxes: bool },
}

pub(super) struct Labels {
    pub ids: Vec<u32>,
    pub depth: Vec<f32>,
    pub boxes: Option<Vec<InstanceBox>>,
}

impl Labeller {
    /// Fills `ids` and `depths`. With `boxes_among`, the number of IDs in the scene, it finds boxes too.
    pub fn record(
        &mut self,
        copier: &mut Copier<'_>,
        [identities, ids, depths]: [&TextureView; 3],
        Owners(owners): Owners,
        boxes_among: Option<u32>,
    ) -> Labelling {
        let (device, size) = (copier.device, identities.texture().size());
        let expected = (size.width * size.height / PIXELS_A_SLOT).max(2 * self.most_seen.load(Relaxed));
        let count = boxes_among
            .map_or(0, |all| expected.min(all.saturating_mul(2)).clamp(64, MOST_SLOTS).next_power_of_two());
        let bytes = u64::from(count + 1) * size_of::<Slot>() as u64;
        self.slots.take_if(|slots| slots.size() != bytes);
        let slots = self.slots.get_or_insert_with(|| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("throng boxes"),
                size: bytes,
                usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        });
        self.owners.take_if(|known| known.0 != owners);
        let (_, owners) = self.owners.get_or_insert_with(|| {
            let buffer = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("throng owners"),
                contents: bytemuck::cast_slice(&owners),
                usage: BufferUsages::STORAGE,
            });
            (owners, buffer)
        });
        let pipeline = self.pipeline.get_or_insert_with(|| pipeline(device));
        let resources = [
            BindingResource::TextureView(identities),
            owners.as_entire_binding(),
            BindingResource::TextureView(ids),
            BindingResource::TextureView(depths),
            slots.as_entire_binding(),
        ];
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        copier.encoder.clear_buffer(slots, 0, None);
        let mut pass = copier.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(size.width.div_ceil(TILE[0]), size.height.div_ceil(TILE[1]), 1);
        drop(pass);
        Labelling::Done {
            ids: copier.texture(ids),
            depths: copier.texture(depths),
            slots: boxes_among.map(|_| copier.buffer(slots)),
            most_seen: self.most_seen.clone(),
        }
    }
}

impl Labelling {
    /// For a picture `width` pixels across. The device must have been waited for.
    pub fn finish(self, width: u32) -> Result<Labels, Error> {
        let (ids, depth, mut boxes) = match self {
            Self::Done { ids, depths, slots, most_seen } => {
                let (ids, depth) = (ids.texels(|id: u32| id)?, depths.texels(f32::from_bits)?);
                let gathered = slots.map(gathered).transpose()?;
                let boxes = gathered.map(|boxes| boxes.unwrap_or_else(|| boxes_of(&ids, width)));
                boxes.iter().for_each(|boxes| _ = most_seen.fetch_max(boxes.len() as u32, Relaxed));
                (ids, depth, boxes)
            }
            Self::ToDo { identities, owners, wants_boxes } => {
                let pairs = identities.texels(|[thing, instance, depth, _]: [u32; 4]| {
                    [owners.id_of(thing, instance), if thing == 0 { f32::INFINITY.to_bits() } else { depth }]
                })?;
                let (ids, depth): (Vec<_>, _) = pairs
                    .into_par_iter()
                    .with_min_len(GRAIN)
                    .map(|[id, bits]| (id, f32::from_bits(bits)))
                    .unzip();
                let boxes = wants_boxes.then(|| boxes_of(&ids, width));
                (ids, depth, boxes)
            }
        };
        boxes.iter_mut().for_each(|boxes| boxes.sort_unstable_by_key(|it| it.id));
        Ok(Labels { ids, depth, boxes })
    }
}

/// `None` if the table was too small.
fn gathered(slots: Readback) -> Result<Option<Vec<InstanceBox>>, Error> {
    let mut boxes = None;
    slots.each_band(|bytes| {
        let mut slots = bytes.chunks_exact(size_of::<Slot>()).map(bytemuck::pod_read_unaligned::<Slot>);
        let unpack = |[id, area, left, top, right, bottom]: Slot| InstanceBox {
            id,
            area,
            min: [!left, !top],
            max: [right, bottom],
        };
        let is_whole = slots.next_back().is_some_and(|last| last[0] == 0);
        boxes = is_whole.then(|| slots.filter(|slot| slot[0] != 0).map(unpack).collect());
    })?;
    Ok(boxes)
}

fn boxes_of(ids: &[u32], width: u32) -> Vec<InstanceBox> {
    let mut boxes = FxHashMap::default();
    for (y, row) in (0..).zip(ids.chunks(width as usize)) {
        let mut x = 0;
        for run in row.chunk_by(|a, b| a == b) {
            let (id, length) = (run[0], run.len() as u32);
            let it = boxes.entry(id).or_insert(InstanceBox { id, area: 0, min: [x, y], max: [x, y] });
            (it.area, it.min[0], it.max) =
                (it.area + length, it.min[0].min(x), [it.max[0].max(x + length - 1), y]);
            x += length;
        }
    }
    boxes.remove(&0);
    boxes.into_values().collect()
}
