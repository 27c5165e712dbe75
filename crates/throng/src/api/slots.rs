//! The buffers and textures that a view needs until it has been drawn. Views that are prepared together each have their own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use wgpu::{BufferUsages, CommandEncoder, TextureFormat, TextureUsages, TextureView};

use crate::gpu::memory::Shape;
use crate::gpu::scratch::{Scratch, ScratchTexture};
use crate::gpu::{Clock, Context, KEEP_FRAMES};
use crate::layout::tables::ROW_TEXELS;
use crate::layout::uniforms::CASCADES;
use crate::plan::{Plan, Route};
use crate::recall::{Changes, DenseRows};
use crate::record::Sheets;
use crate::stage::{FrameData, ListBuffers};

/// Keeps a frame's buffers from being reused while it exists, and its instances while it is undrawn.
pub struct Lease {
    call: u64,
    pub drawn: AtomicBool,
}

#[derive(Default)]
pub struct Slot {
    pub fills: Vec<Scratch>,
    uniforms: Scratch,
    lists: [Scratch; 3],
    streams: Vec<Scratch>,
    rows: ScratchTexture,
    shadows: ScratchTexture,
    lamp_maps: ScratchTexture,
}

#[derive(Default)]
struct Leased<T> {
    value: T,
    lease: Weak<Lease>,
    last_used: u64,
}

impl<T: Default> Leased<T> {
    fn is_free(&self) -> bool {
        self.lease.strong_count() == 0
    }

    /// Takes the one at `index`, or a new one, and moves it to the end.
    fn take<'a>(all: &'a mut Vec<Self>, index: Option<usize>, lease: &Arc<Lease>) -> &'a mut T {
        let value = index.map(|index| all.remove(index).value).unwrap_or_default();
        &mut all.push_mut(Self { value, lease: Arc::downgrade(lease), last_used: lease.call }).value
    }
}

#[derive(Default)]
pub struct Slots {
    slots: Vec<Leased<Slot>>,
    /// Each with the size of its picture.
    sheets: Vec<Leased<([u32; 2], Sheets)>>,
}

impl Slots {
    fn leases(&self) -> impl Iterator<Item = Arc<Lease>> {
        self.slots.iter().filter_map(|slot| slot.lease.upgrade())
    }

    /// This call, then those whose frames have not been drawn.
    pub fn pending(&self, clock: &Clock) -> Vec<u64> {
        [clock.call]
            .into_iter()
            .chain(self.leases().filter(|lease| !lease.drawn.load(Relaxed)).map(|lease| lease.call))
            .collect()
    }

    /// The earliest call whose models must stay where they are: its frame is undrawn, or may be drawn again.
    pub fn oldest_reader(&self, clock: &Clock) -> u64 {
        let may_read =
            |lease: &Arc<Lease>| !lease.drawn.load(Relaxed) || lease.call >= clock.ago(KEEP_FRAMES / 2);
        self.leases().filter(may_read).map(|lease| lease.call).fold(clock.call, u64::min)
    }

    pub fn lease(&mut self, clock: &Clock, size: [u32; 2]) -> (&mut Slot, &mut Sheets, Arc<Lease>) {
        let lease = Arc::new(Lease { call: clock.call, drawn: AtomicBool::new(false) });
        let free = self.slots.iter().rposition(Leased::is_free);
        // Sheets of another size are made again, so only those that no view has used lately are taken.
        let fitting = self.sheets.iter().rposition(|sheets| sheets.is_free() && sheets.value.0 == size);
        let idle =
            || self.sheets.iter().position(|sheets| sheets.is_free() && sheets.last_used < clock.ago(2));
        let index = fitting.or_else(idle);
        let sheets = Leased::take(&mut self.sheets, index, &lease);
        sheets.0 = size;
        (Leased::take(&mut self.slots, free, &lease), &mut sheets.1, lease)
    }

    pub fn sweep(&mut self, oldest: u64) {
        self.slots.retain(|slot| slot.last_used >= oldest || !slot.is_free());
        self.sheets.retain(|sheets| sheets.last_used >= oldest || !sheets.is_free());
    }
}

/// The depth of a host's texture, as Throng binds it.
pub fn depth_of(view: &TextureView, is_layered: bool) -> TextureView {
    let dimension =
        if is_layered { wgpu::TextureViewDimension::D2Array } else { wgpu::TextureViewDimension::D2 };
    view.texture().create_view(&wgpu::TextureViewDescriptor {
        aspect: wgpu::TextureAspect::DepthOnly,
        dimension: Some(dimension),
        mip_level_count: Some(1),
        ..Default::default()
    })
}

impl Slot {
    pub fn upload(
        &mut self,
        context: &mut Context,
        encoder: &mut CommandEncoder,
        plan: &mut Plan,
    ) -> FrameData {
        self.lists.iter_mut().for_each(|scratch| scratch.rest(context));
        [&mut self.rows, &mut self.shadows, &mut self.lamp_maps]
            .into_iter()
            .for_each(|texture| texture.rest(context));
        plan.uniforms.replace(0, &plan.frame);
        plan.asides
            .iter()
            .for_each(|(offset, aside)| plan.uniforms.replace(*offset, &aside.frame(plan.frame)));
        self.streams.resize_with(plan.streams.buffers.len(), Scratch::default);
        let stream = |(survivors, scratch): (&Vec<_>, &mut Scratch)| {
            scratch.upload(context, encoder, bytemuck::cast_slice(survivors), BufferUsages::VERTEX)
        };
        let streams = plan.streams.buffers.iter().zip(&mut self.streams).map(stream).collect();
        let maps = |size, layers| Shape {
            layers: Some(layers),
            ..Shape::new([size; 2], TextureFormat::Depth32Float, TextureUsages::RENDER_ATTACHMENT)
        };
        let shadow_maps = plan.shadow_size.filter(|_| !plan.route.is_computed());
        let shadow_maps =
            shadow_maps.map(|size| self.shadows.fit(context, "throng shadows", maps(size, CASCADES)));
        // GL takes one layer for a plain texture, and a multiple of six for cubes.
        let lamps = &plan.lamp_shadows;
        let lamp_maps = (lamps.layers() > 0).then(|| {
            self.lamp_maps.fit(
                context,
                "throng lamp shadows",
                maps(lamps.size, lamps.layers().next_multiple_of(6) + 1),
            )
        });
        FrameData {
            uniforms: self.uniforms.upload(context, encoder, plan.uniforms.finish(), BufferUsages::UNIFORM),
            lists: (plan.route != Route::Streamed).then(|| self.upload_lists(context, encoder, plan)),
            streams,
            rows: (!plan.changes.texels.is_empty())
                .then(|| self.upload_rows(context, encoder, &plan.changes)),
            host_shadows: plan
                .host_shadows
                .as_ref()
                .map(|shadows| depth_of(&shadows.map, shadows.is_layered())),
            shadow_maps,
            lamp_maps,
            sky_map: None,
            field: None,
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
        let list = list.fit(context, "throng list", 4 * plan.list_words, storage);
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

    fn upload_rows(
        &mut self,
        context: &mut Context,
        encoder: &mut CommandEncoder,
        changes: &Changes,
    ) -> TextureView {
        let mut row = changes.texels.len() as u32 / ROW_TEXELS;
        let needed = row + changes.dense.iter().map(|dense| dense.rows).sum::<u32>();
        // It shrinks only by a wide margin, since what moves changes from frame to frame.
        let kept = Some(self.rows.size()[1]).filter(|kept| (needed..=16 * needed).contains(kept));
        let height = kept.unwrap_or(needed.next_power_of_two().min(context.limits.max_texture_dimension_2d));
        let shape = Shape::new([ROW_TEXELS, height], TextureFormat::Rgba32Uint, TextureUsages::COPY_DST);
        let view = self.rows.fit(context, "throng frame rows", shape);
        let mut to = view.texture().as_image_copy();
        context.staging.write_rows(encoder, to, ROW_TEXELS, bytemuck::cast_slice(&changes.texels));
        for DenseRows { buffer, rows } in &changes.dense {
            let layout =
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(16 * ROW_TEXELS), ..Default::default() };
            (to.origin.y, row) = (row, row + rows);
            let size = wgpu::Extent3d { width: ROW_TEXELS, height: *rows, depth_or_array_layers: 1 };
            encoder.copy_buffer_to_texture(wgpu::TexelCopyBufferInfo { buffer, layout }, to, size);
        }
        view
    }
}
