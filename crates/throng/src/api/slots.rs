//! The buffers that a view needs until it has been drawn. Views that are prepared together each have their own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use glam::Vec4;
use wgpu::{BufferUsages, CommandEncoder, TextureFormat, TextureUsages};

use crate::gpu::memory::Shape;
use crate::gpu::scratch::{Scratch, ScratchTexture};
use crate::gpu::{Context, KEEP_FRAMES};
use crate::layout::tables::ROW_TEXELS;
use crate::layout::uniforms::CASCADES;
use crate::layout::work::Entry;
use crate::plan::{Plan, Route};
use crate::resident::motion;
use crate::stage::{FrameData, ListBuffers};

/// Keeps a frame's buffers from being reused while it exists, and its instances while it is undrawn.
pub struct Lease {
    frame: u64,
    pub drawn: AtomicBool,
}

#[derive(Default)]
pub struct Slot {
    lease: Weak<Lease>,
    last_used: u64,
    pub fills: Vec<Scratch>,
    uniforms: Scratch,
    lists: [Scratch; 3],
    streams: Vec<Scratch>,
    held_poses: ScratchTexture,
    shadows: ScratchTexture,
}

#[derive(Default)]
pub struct Slots(Vec<Slot>);

impl Slots {
    fn leases(&self) -> impl Iterator<Item = Arc<Lease>> {
        self.0.iter().filter_map(|slot| slot.lease.upgrade())
    }

    /// This frame, then the prepared ones that have not been drawn.
    pub fn pending(&self, frame: u64) -> Vec<u64> {
        [frame]
            .into_iter()
            .chain(self.leases().filter(|lease| !lease.drawn.load(Relaxed)).map(|lease| lease.frame))
            .collect()
    }

    /// The earliest frame whose models must stay where they are: one that is undrawn, or that may be drawn again.
    pub fn oldest_reader(&self, frame: u64) -> u64 {
        let may_read =
            |lease: &Arc<Lease>| !lease.drawn.load(Relaxed) || lease.frame + KEEP_FRAMES / 2 >= frame;
        self.leases().filter(may_read).map(|lease| lease.frame).fold(frame, u64::min)
    }

    pub fn lease(&mut self, frame: u64) -> (&mut Slot, Arc<Lease>) {
        let free = self.0.iter().rposition(|slot| slot.lease.strong_count() == 0);
        let slot = free.map(|index| self.0.remove(index)).unwrap_or_default();
        let lease = Arc::new(Lease { frame, drawn: AtomicBool::new(false) });
        (self.0.push_mut(Slot { lease: Arc::downgrade(&lease), last_used: frame, ..slot }), lease)
    }

    pub fn sweep(&mut self, oldest: u64) {
        self.0.retain(|slot| slot.last_used >= oldest || slot.lease.strong_count() > 0);
    }
}

impl Slot {
    pub fn upload(
        &mut self,
        context: &mut Context,
        encoder: &mut CommandEncoder,
        plan: &mut Plan,
        held_poses: &[Vec4],
    ) -> FrameData {
        self.lists.iter_mut().for_each(|scratch| scratch.rest(context));
        [&mut self.held_poses, &mut self.shadows].into_iter().for_each(|texture| texture.rest(context));
        plan.uniforms.replace_first(&plan.frame);
        self.streams.resize_with(plan.streams.buffers.len(), Scratch::default);
        let stream = |(survivors, scratch): (&Vec<_>, &mut Scratch)| {
            scratch.upload(context, encoder, bytemuck::cast_slice(survivors), BufferUsages::VERTEX)
        };
        let streams = plan.streams.buffers.iter().zip(&mut self.streams).map(stream).collect();
        let shadow_maps = plan.shadow_size.filter(|_| plan.route != Route::Compute).map(|size| {
            let shape = Shape::new([size; 2], TextureFormat::Depth32Float, TextureUsages::RENDER_ATTACHMENT);
            self.shadows.fit(context, "throng shadows", Shape { layers: Some(CASCADES), ..shape })
        });
        FrameData {
            uniforms: self.uniforms.upload(context, encoder, plan.uniforms.finish(), BufferUsages::UNIFORM),
            lists: (plan.route != Route::Streamed).then(|| self.upload_lists(context, encoder, plan)),
            streams,
            held_poses: (!held_poses.is_empty())
                .then(|| self.upload_poses(context, encoder, held_poses.to_vec())),
            shadow_maps,
        }
    }

    fn upload_lists(
        &mut self,
        context: &mut Context,
        encoder: &mut CommandEncoder,
        Plan { work: plan, .. }: &Plan,
    ) -> ListBuffers {
        let ([work, list, counts], storage) = (&mut self.lists, BufferUsages::STORAGE);
        let work = work.fit(context, "throng work", 4 * plan.work_words, storage);
        let list = list.fit(
            context,
            "throng list",
            size_of::<Entry>() as u64 * u64::from(plan.lists.capacity),
            storage,
        );
        let counts = counts.fit(
            context,
            "throng counts",
            4 * plan.counts_words,
            storage | BufferUsages::INDIRECT | BufferUsages::COPY_SRC,
        );
        context.staging.write(encoder, &work, 0, bytemuck::cast_slice(&plan.words));
        encoder.clear_buffer(&counts, 0, Some(4 * plan.cleared_words));
        ListBuffers { work, list, counts }
    }

    fn upload_poses(
        &mut self,
        context: &mut Context,
        encoder: &mut CommandEncoder,
        mut texels: Vec<Vec4>,
    ) -> wgpu::TextureView {
        motion::square_off(&mut texels);
        let rows = (texels.len() as u32 / ROW_TEXELS).next_power_of_two();
        let shape = Shape::new([ROW_TEXELS, rows], TextureFormat::Rgba32Float, TextureUsages::COPY_DST);
        let poses = self.held_poses.fit(context, "throng poses", shape);
        context.staging.write_rows(
            encoder,
            poses.texture().as_image_copy(),
            ROW_TEXELS,
            bytemuck::cast_slice(&texels),
        );
        poses
    }
}
