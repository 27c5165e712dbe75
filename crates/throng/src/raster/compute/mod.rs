//! The compute rasteriser, into a visibility buffer or the cascades' depths.

use wgpu::{BufferUsages, TextureFormat};

use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Shape;
use crate::gpu::scratch::{Scratch, ScratchTexture};
use crate::gpu::timer::{Recorder, Start};
use crate::layout::work::{Handed, Triangle};
use crate::plan::rounds::Round;
use crate::plan::{Plan, layer_bytes, shadow_bytes};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Kind, State};
use crate::stage::{Binder, set_groups};

/// The kernels that rasterise a kind of thing, its figures that have no palette if it plays clips, and its queued tiles.
pub fn kernels(kind: &Kind, device: &wgpu::Device) -> (Key, Option<Key>, Key) {
    let wide_loads =
        Flags::WIDE_LOADS.when(device.features().contains(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS));
    let kernel = |flags: Flags, entry| {
        kind.variant(Program::Raster, flags | Flags::COMPUTE | wide_loads).compute(entry)
    };
    let unposed = kind.flags.plays_clips().then(|| kernel(kind.flags, "rasterise"));
    (kernel(kind.flags.with_stored_poses(), "rasterise"), unposed, kernel(kind.flags, "fill_tiles"))
}

/// The pipeline that draws the triangles that they hand over.
pub fn handing_over(kind: &Kind) -> Key {
    let unwritten =
        wgpu::ColorTargetState { write_mask: wgpu::ColorWrites::empty(), ..TextureFormat::R8Unorm.into() };
    let state = State { targets: vec![Some(unwritten)], ..State::new("place_corner", "store_pixel") };
    kind.variant(Program::Shapes, (kind.flags | Flags::COMPUTE) - Flags::MARKS)
        .render(state.culling_backs(!kind.double_sided))
}

/// Its buffers, kept from frame to frame.
#[derive(Default)]
pub struct ComputeBuffers {
    shadows: Scratch,
    layers: Scratch,
    tiles: Scratch,
    handed: Scratch,
    /// A render pass needs an attachment, even if it only writes buffers. It is as large as any view in use.
    unwritten: ScratchTexture,
    /// The last call that needed all of its width, and all of its height.
    filled_in: [u64; 2],
}

/// One frame's use of them.
pub struct Rasteriser {
    pub visibility: wgpu::Buffer,
    pub shadows: wgpu::Buffer,
    /// The nearest few transparent surfaces at each pixel, if there are any.
    pub layers: Option<wgpu::Buffer>,
    tiles: wgpu::Buffer,
    handed: wgpu::Buffer,
    unwritten: wgpu::TextureView,
    /// Of the picture, and of a cascade.
    sizes: [[u32; 2]; 2],
}

impl ComputeBuffers {
    /// Sizes and clears the buffers.
    pub fn begin(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        plan: &Plan,
        visibility: &wgpu::Buffer,
        has_layers: bool,
    ) -> Rasteriser {
        let (size, shadow_size, queued) =
            (plan.lens.size, plan.shadow_size.unwrap_or(0), u64::from(plan.work.lists.tile_capacity));
        let shadows = self.shadows.fit(
            context,
            "throng shadows",
            shadow_bytes(shadow_size),
            BufferUsages::STORAGE | BufferUsages::COPY_SRC,
        );
        encoder.clear_buffer(visibility, 0, Some(8 * u64::from(size[0]) * u64::from(size[1])));
        if shadow_size > 0 {
            encoder.clear_buffer(&shadows, 0, Some(shadow_bytes(shadow_size)));
        }
        let layers = has_layers
            .then(|| self.layers.fit(context, "throng layers", layer_bytes(size), BufferUsages::STORAGE));
        layers.iter().for_each(|layers| encoder.clear_buffer(layers, 0, Some(layer_bytes(size))));
        let side = |axis: usize| {
            let (needed, held) = (size[axis].max(shadow_size), self.unwritten.size()[axis]);
            if needed >= held || self.filled_in[axis] < context.clock.oldest_kept() {
                self.filled_in[axis] = context.clock.call;
                return needed;
            }
            held
        };
        let shape =
            Shape::new([0, 1].map(side), TextureFormat::R8Unorm, wgpu::TextureUsages::RENDER_ATTACHMENT);
        Rasteriser {
            visibility: visibility.clone(),
            shadows,
            layers,
            tiles: self.tiles.fit(
                context,
                "throng tiles",
                queued * size_of::<Triangle>() as u64,
                BufferUsages::STORAGE,
            ),
            handed: self.handed.fit(
                context,
                "throng handed",
                queued / 2 * size_of::<Handed>() as u64,
                BufferUsages::STORAGE,
            ),
            unwritten: self.unwritten.fit(context, "throng unwritten", shape),
            sizes: [size, [shadow_size; 2]],
        }
    }

    pub fn rest(&mut self, context: &Context) {
        [&mut self.shadows, &mut self.layers, &mut self.tiles, &mut self.handed]
            .into_iter()
            .for_each(|scratch| scratch.rest(context));
        self.unwritten.rest(context);
    }
}

impl Rasteriser {
    /// What the compute pass binds, in a round with these flags. The render pass binds all but the last.
    fn bound(&self, binder: &Binder<'_>, pass: Flags) -> Vec<Bound> {
        let layers = self.layers.as_ref().filter(|_| pass.contains(Flags::LAYERED));
        let nearest = if pass.contains(Flags::CASTERS) { &self.shadows } else { &self.visibility };
        let all =
            [&binder.lists().counts].into_iter().chain(layers).chain([nearest, &self.handed, &self.tiles]);
        all.map(Bound::all).collect()
    }

    pub fn copy_shadows(&self, encoder: &mut wgpu::CommandEncoder, to: &wgpu::Texture) {
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(4 * to.width()),
            rows_per_image: Some(to.height()),
        };
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer: &self.shadows, layout },
            to.as_image_copy(),
            to.size(),
        );
    }

    /// Draws a round: in a compute pass, and then in a render pass if anything may have been handed over.
    pub fn draw(
        &self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        round: &Round,
        names: [&'static str; 2],
    ) {
        let Some(flags) = round.sections.first().map(|section| section.setup.flags) else { return };
        let own = binder.bind(Group::raster(flags), self.bound(binder, flags));
        let pass = recorder.compute(names[0]);
        for section in &round.sections {
            let (rasterise, unposed, fill_tiles) =
                kernels(&binder.kind(&section.setup), &binder.context.device);
            set_groups!(pass, binder.groups(&section.setup, Some(&own)), section.setup.offsets);
            for kernel in [rasterise].into_iter().chain(unposed) {
                binder.dispatch(pass, kernel, [section.workgroups, 1]);
            }
            if section.tile_workgroups > 0 {
                binder.dispatch(pass, fill_tiles, [section.tile_workgroups, 1]);
            }
        }
        if !round.sections.iter().any(|section| section.hands_over) {
            return;
        }
        self.draw_handed(
            binder,
            &mut recorder.render(names[1], &[&self.unwritten], None, Start::Loaded),
            round,
            flags,
        );
        // Mesa 22's software driver lets a dispatch overtake a draw's atomics, but waits before it clears one of its buffers.
        if binder.context.is_software {
            recorder.encoder().clear_buffer(&self.handed, 0, Some(4));
        }
    }

    fn draw_handed(
        &self,
        binder: &mut Binder<'_>,
        pass: &mut wgpu::RenderPass<'_>,
        round: &Round,
        flags: Flags,
    ) {
        let mut bound = self.bound(binder, flags);
        bound.pop();
        let own = binder.bind(Group::handed(flags), bound);
        let [width, height] = self.sizes[usize::from(flags.contains(Flags::CASTERS))];
        pass.set_viewport(0.0, 0.0, width as f32, height as f32, 0.0, 1.0);
        pass.set_scissor_rect(0, 0, width, height);
        for section in round.sections.iter().filter(|section| section.hands_over) {
            if binder.begin_draw(pass, handing_over(&binder.kind(&section.setup))) {
                set_groups!(pass, binder.groups(&section.setup, Some(&own)), section.setup.offsets);
                pass.draw_indirect(&binder.lists().counts, section.draw_at);
            }
        }
    }
}
