//! Records the compute path's passes.

use wgpu::{BufferUsages, CommandEncoder, TextureFormat};

use super::work::{Dispatch, Dispatches, HANDED_BYTES, TILE_BYTES};
use crate::culling::tables::Lane;
use crate::forward::Bindings;
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::measure::{Start, Timer};
use crate::gpu::memory::{Scratch, Shape, Texture};
use crate::plan::CASCADES;
use crate::shading::compose::Program;
use crate::shading::flags::Flags;
use crate::shading::layouts::Group;
use crate::shading::pipelines::{State, Variant};
use crate::shading::uniforms::Offsets;

/// The cascades' depths, then three levels of marks for each. See `receivers.wgsl`.
pub fn shadow_bytes(size: u32) -> u64 {
    4 * CASCADES as u64 * (u64::from(size).pow(2) + 3 * u64::from(size.div_ceil(8)).pow(2))
}

/// The compute path's buffers, kept from frame to frame.
#[derive(Default)]
pub struct NativeBuffers {
    visibility: Scratch,
    shadows: Scratch,
    headers: Scratch,
    tiles: Scratch,
    handed: Scratch,
    /// A render pass needs an attachment, even if it only writes buffers.
    unwritten: Option<Texture>,
}

/// One frame's compute rasterising.
pub struct Rasteriser<'a> {
    lanes: &'a [Lane<'a>],
    bindings: &'a Bindings,
    pyramids: &'a wgpu::Buffer,
    pub visibility: wgpu::Buffer,
    pub shadows: wgpu::Buffer,
    headers: wgpu::Buffer,
    tiles: wgpu::Buffer,
    handed: wgpu::Buffer,
    unwritten: wgpu::TextureView,
    /// Whether casters are culled by what the picture reads of their shadows.
    marks_receivers: bool,
}

impl NativeBuffers {
    /// Sizes and clears the buffers. `sizes` are the picture's and a shadow cascade's.
    pub fn begin<'a>(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        dispatches: &Dispatches,
        (size, shadow_size): ([u32; 2], u32),
        (lanes, bindings, pyramids): (&'a [Lane<'a>], &'a Bindings, &'a wgpu::Buffer),
    ) -> Rasteriser<'a> {
        let mut cleared = |scratch: &mut Scratch, label, bytes: u64, usage| {
            let buffer = scratch.fit(context, label, bytes, BufferUsages::STORAGE | usage);
            encoder.clear_buffer(&buffer, 0, Some(bytes));
            buffer
        };
        let visibility = cleared(
            &mut self.visibility,
            "throng visibility",
            8 * u64::from(size[0]) * u64::from(size[1]),
            BufferUsages::empty(),
        );
        let shadows =
            cleared(&mut self.shadows, "throng shadows", shadow_bytes(shadow_size), BufferUsages::empty());
        let headers = cleared(
            &mut self.headers,
            "throng headers",
            4 * u64::from(dispatches.header_words),
            BufferUsages::INDIRECT,
        );
        let [tiles, handed] =
            [(&mut self.tiles, TILE_BYTES), (&mut self.handed, HANDED_BYTES)].map(|(scratch, bytes)| {
                scratch.fit(context, "throng queue", bytes * dispatches.queue_entries, BufferUsages::STORAGE)
            });
        let shape = Shape::new(
            size.map(|side| side.max(shadow_size)),
            TextureFormat::R8Unorm,
            wgpu::TextureUsages::RENDER_ATTACHMENT,
        );
        let unwritten = context.memory.fit(&mut self.unwritten, "throng unwritten", shape);
        let marks_receivers = dispatches.marks_receivers;
        Rasteriser {
            lanes,
            bindings,
            pyramids,
            visibility,
            shadows,
            headers,
            tiles,
            handed,
            unwritten,
            marks_receivers,
        }
    }

    pub fn rest(&mut self, context: &Context) {
        for scratch in
            [&mut self.visibility, &mut self.shadows, &mut self.headers, &mut self.tiles, &mut self.handed]
        {
            scratch.rest(context);
        }
    }
}

impl Rasteriser<'_> {
    fn flags(&self, dispatch: &Dispatch) -> Flags {
        let Lane { item, seen, .. } = self.lanes[dispatch.lane];
        item.flags | item.surfaces[dispatch.slot].flags | Flags::FADE.when(seen.fades) | Flags::COMPUTE
    }

    /// The variant, and groups 0 to 3. `last` follows the vertices and indices in group 3.
    fn parts(
        &self,
        context: &mut Context,
        dispatch: &Dispatch,
        (program, flags): (Program, Flags),
        group: Group,
        last: Vec<Bound>,
    ) -> (Variant, [wgpu::BindGroup; 4]) {
        let Lane { item, page, .. } = self.lanes[dispatch.lane];
        let own = context.bind(
            group,
            [Bound::all(&item.geometry.vertices), Bound::all(&item.geometry.indices)]
                .into_iter()
                .chain(last)
                .collect(),
        );
        let page = &self.bindings.pages[page][usize::from(flags.contains(Flags::PARAMETERS))];
        let shared =
            [&self.bindings.frame[1], &item.surfaces[dispatch.slot].bind_group, page].map(Clone::clone);
        let [frame, material, page] = shared;
        (Variant::hooked(program, flags, item.hooks.as_ref()), [frame, material, page, own])
    }

    /// Rasterises into the visibility buffer, or the shadow buffer, which is `size` pixels a view.
    pub fn rasterise(
        &self,
        context: &mut Context,
        encoder: &mut CommandEncoder,
        timer: &mut Timer,
        dispatches: &[Dispatch],
        size: [u32; 2],
        names: [&'static str; 2],
    ) {
        let Some(first) = dispatches.first() else { return };
        let is_shadow = self.lanes[first.lane].sight > 0;
        let target = if is_shadow { &self.shadows } else { &self.visibility };
        let wide_loads = context.device.features().contains(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS);
        let flags = |dispatch| {
            self.flags(dispatch).shape_only()
                | Flags::DEPTH_ONLY.when(is_shadow)
                | Flags::RECEIVERS.when(is_shadow && self.marks_receivers)
                | Flags::WIDE_LOADS.when(wide_loads)
        };
        let mut pass = timer.compute(encoder, names[0]);
        for dispatch in dispatches {
            let clusters = &self.lanes[dispatch.lane].item.geometry.clusters;
            let last = [self.pyramids, target, clusters, &self.headers, &self.tiles, &self.handed]
                .map(Bound::all)
                .to_vec();
            let (variant, groups) =
                self.parts(context, dispatch, (Program::Raster, flags(dispatch)), Group::Raster, last);
            (0..).zip(&groups).for_each(|(index, group)| {
                pass.set_bind_group(index, group, offsets_for(index, &dispatch.offsets))
            });
            for (entry, workgroups) in
                [("rasterise", dispatch.workgroups), ("fill_tiles", dispatch.tile_workgroups)]
            {
                if workgroups > 0 {
                    pass.set_pipeline(&context.pipelines.compute(variant.clone(), entry));
                    pass.dispatch_workgroups(workgroups, 1, 1);
                }
            }
        }
        drop(pass);
        if !dispatches.iter().any(|dispatch| dispatch.hands_over) {
            return;
        }
        let mut pass = timer.render(encoder, names[1], &[&self.unwritten], None, Start::Loaded);
        pass.set_viewport(0.0, 0.0, size[0] as f32, size[1] as f32, 0.0, 1.0);
        pass.set_scissor_rect(0, 0, size[0], size[1]);
        let mut state = State::new("place_corner", "fill_pixel");
        state.targets.push(Some(wgpu::ColorTargetState {
            write_mask: wgpu::ColorWrites::empty(),
            ..TextureFormat::R8Unorm.into()
        }));
        for dispatch in dispatches.iter().filter(|dispatch| dispatch.hands_over) {
            let last = [target, &self.headers, &self.handed].map(Bound::all).to_vec();
            let (variant, groups) =
                self.parts(context, dispatch, (Program::Handed, flags(dispatch)), Group::Handed, last);
            pass.set_pipeline(&context.pipelines.render(variant, state.clone()));
            (0..).zip(&groups).for_each(|(index, group)| {
                pass.set_bind_group(index, group, offsets_for(index, &dispatch.offsets))
            });
            pass.draw_indirect(&self.headers, 4 * u64::from(dispatch.header + 4));
        }
    }

    /// Marks where shading the visibility buffer, which is `size` pixels, will read shadows.
    pub fn mark_receivers(
        &self,
        context: &mut Context,
        pass: &mut wgpu::ComputePass<'_>,
        dispatches: &[Dispatch],
        size: [u32; 2],
    ) {
        for dispatch in dispatches.iter().filter(|dispatch| self.flags(dispatch).contains(Flags::SHADOWS)) {
            let flags = (self.flags(dispatch) | Flags::RECEIVERS) - Flags::LAMPS - Flags::FOG;
            let last = [&self.visibility, &self.shadows].map(Bound::all).to_vec();
            let parts = self.parts(context, dispatch, (Program::Shade, flags), Group::Receivers, last);
            self.visit_pixels(pass, parts, &dispatch.offsets, size);
        }
    }

    fn visit_pixels(
        &self,
        pass: &mut wgpu::ComputePass<'_>,
        (variant, groups): (Variant, [wgpu::BindGroup; 4]),
        offsets: &Offsets,
        [width, height]: [u32; 2],
    ) {
        pass.set_pipeline(&self.bindings.pipelines.compute(variant, "shade_pixel"));
        (0..)
            .zip(&groups)
            .for_each(|(index, group)| pass.set_bind_group(index, group, offsets_for(index, offsets)));
        pass.dispatch_workgroups(width.div_ceil(16), height.div_ceil(8), 1);
    }

    /// Shades into `outputs`: colours, and IDs if wanted. `sky` has the offsets, flags and stand-in groups for the background.
    pub fn shade(
        &self,
        context: &mut Context,
        pass: &mut wgpu::ComputePass<'_>,
        dispatches: &[Dispatch],
        outputs: &[&wgpu::TextureView],
        (sky, sky_flags, plain): (Offsets, Flags, &wgpu::BindGroup),
    ) {
        let texture = outputs[0].texture();
        let written = Flags::IDS.when(outputs.len() > 1)
            | if texture.format() == TextureFormat::Rgba16Float {
                Flags::HALF_FLOAT
            } else {
                Flags::ENCODE_SRGB
            };
        let last = || {
            [Bound::all(&self.visibility), Bound::all(&self.shadows)]
                .into_iter()
                .chain(outputs.iter().copied().map(Bound::texture))
        };
        let (group, unused) = (Group::shade(written), Bound::all(self.pyramids));
        let page = context.bind(Group::Page { parameters: false }, vec![unused.clone(); 3]);
        let own = context.bind(group, [unused.clone(), unused].into_iter().chain(last()).collect());
        let background = (
            Variant::new(Program::Shade, sky_flags | written | Flags::SKY | Flags::COMPUTE),
            [self.bindings.frame[1].clone(), plain.clone(), page, own],
        );
        let surfaces = dispatches.iter().map(|each| {
            (
                self.parts(
                    context,
                    each,
                    (Program::Shade, self.flags(each) | written),
                    group,
                    last().collect(),
                ),
                each.offsets,
            )
        });
        for (parts, offsets) in surfaces.chain([(background, sky)]) {
            self.visit_pixels(pass, parts, &offsets, [texture.width(), texture.height()]);
        }
    }
}

fn offsets_for(group: u32, offsets: &Offsets) -> &[u32] {
    if group == 0 { offsets.as_slice() } else { &[] }
}
