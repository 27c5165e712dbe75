//! The compute rasteriser, into a visibility buffer or the cascades' depths.

mod board;
mod buffers;

use std::slice;

use wgpu::{CommandEncoder, TextureFormat, TextureView};

pub use self::board::visibility_shape;
use self::board::{Board, BoardBuffers};
use self::buffers::{Wide, WideBuffers};
use crate::gpu::Context;
use crate::gpu::binding::Bound;
use crate::gpu::memory::Shape;
use crate::gpu::scratch::ScratchTexture;
use crate::gpu::timer::{Recorder, Start};
use crate::plan::rounds::{Round, Section};
use crate::plan::{Needs, Plan, Route, Setup};
use crate::shader::flags::Flags;
use crate::shader::groups::Group;
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Kind, State};
use crate::stage::{Binder, Drawn, set_groups};

/// The kernels that rasterise a kind of thing, its figures that have no palette if it plays clips, and its queued tiles.
pub fn kernels(kind: &Kind, route: Route, device: &wgpu::Device) -> (Key, Option<Key>, Key) {
    let has_all = device.features().contains(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS);
    let pass = route.flags() | Flags::WIDE_LOADS.when(has_all && route != Route::NARROW);
    let kernel = |flags: Flags, entry| kind.variant(Program::Raster, flags | pass).compute(entry);
    let unposed = kind.flags.plays_clips().then(|| kernel(kind.flags, "rasterise"));
    (kernel(kind.flags.with_stored_poses(), "rasterise"), unposed, kernel(kind.flags, "fill_tiles"))
}

/// The pipeline that draws the triangles that they hand over.
pub fn handing_over(kind: &Kind, route: Route) -> Key {
    let unwritten =
        wgpu::ColorTargetState { write_mask: wgpu::ColorWrites::empty(), ..TextureFormat::R8Unorm.into() };
    let state = State { targets: vec![Some(unwritten)], ..State::new("place_corner", "store_pixel") };
    kind.variant(Program::Shapes, (kind.flags | route.flags()) - Flags::MARKS)
        .render(state.culling_backs(!kind.double_sided))
}

/// Its buffers, kept from frame to frame.
#[derive(Default)]
pub struct ComputeBuffers {
    wide: WideBuffers,
    board: BoardBuffers,
    /// A render pass needs an attachment, even if it only writes buffers. It is as large as any view in use.
    unwritten: ScratchTexture,
    /// The last call that needed all of its width, and all of its height.
    filled_in: [u64; 2],
}

enum Store {
    Wide(Wide),
    Board(Board),
}

/// One frame's use of them. It draws solid things, then layers, then the cascades.
pub struct Rasteriser {
    route: Route,
    store: Store,
    needs: Needs,
    unwritten: TextureView,
}

impl ComputeBuffers {
    /// Readies them for solid things. `visibility` is the view's own buffer, or its texture if there is to be a board.
    pub fn begin(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        plan: &Plan,
        visibility: &Bound,
        has_layers: bool,
    ) -> Rasteriser {
        let (needs, lists) = (plan.needs(has_layers), &plan.work.lists);
        let store = match visibility {
            Bound::Buffer(buffer, ..) => Store::Wide(self.wide.begin(context, encoder, lists, needs, buffer)),
            Bound::Texture(texture) => {
                let board = self.board.begin(context, lists, needs, texture);
                board.wipe(encoder, needs.solid().row_bytes());
                Store::Board(board)
            }
            Bound::Sampler(_) => unreachable!("a sampler has no pixels"),
        };
        let side = |axis: usize| {
            let (needed, held) = (needs.size[axis].max(needs.shadow_size), self.unwritten.size()[axis]);
            if needed >= held || self.filled_in[axis] < context.clock.oldest_kept() {
                self.filled_in[axis] = context.clock.call;
                return needed;
            }
            held
        };
        let shape =
            Shape::new([0, 1].map(side), TextureFormat::R8Unorm, wgpu::TextureUsages::RENDER_ATTACHMENT);
        Rasteriser {
            route: plan.route,
            store,
            needs,
            unwritten: self.unwritten.fit(context, "throng unwritten", shape),
        }
    }

    pub fn rest(&mut self, context: &Context) {
        self.wide.rest(context);
        self.board.rest(context);
        self.unwritten.rest(context);
    }
}

/// Fills a texture with the rows that start at `offset`.
fn copy_rows(encoder: &mut CommandEncoder, buffer: &wgpu::Buffer, offset: u64, to: &wgpu::Texture) {
    let bytes_per_row = to.format().block_copy_size(None).map(|texel| texel * to.width());
    let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: Some(to.height()) };
    encoder.copy_buffer_to_texture(
        wgpu::TexelCopyBufferInfo { buffer, layout },
        to.as_image_copy(),
        to.size(),
    );
}

impl Rasteriser {
    /// What has been drawn of solid things so far, for a pyramid.
    pub fn depths(&self) -> Bound {
        match &self.store {
            Store::Wide(wide) => Bound::all(&wide.visibility),
            Store::Board(board) => board.pixels(),
        }
    }

    /// What shading reads of solid things, or of the layers, if there are any.
    pub fn drawn(&self, counts: &wgpu::Buffer, of_layers: bool) -> Option<Drawn> {
        let (pixels, counted) = match &self.store {
            Store::Wide(wide) => {
                let pixels = if of_layers { wide.layers.as_ref()? } else { &wide.visibility };
                ([pixels, &wide.shadows].map(Bound::all).into(), counts)
            }
            Store::Board(board) => {
                let pixels = if of_layers { board.layers.as_ref()? } else { &board.visibility };
                (
                    vec![Bound::texture(pixels)],
                    if self.needs.shadow_size > 0 { &board.buffer } else { counts },
                )
            }
        };
        Some(Drawn { pixels, counted: counted.clone() })
    }

    /// Follows the last of the `rounds` of solid things.
    pub fn end_solids(&self, binder: &mut Binder<'_>, recorder: &mut Recorder<'_>, rounds: &[Round]) {
        if let Store::Board(board) = &self.store {
            self.rasterise(binder, recorder, rounds, ["raster again", "raster again, large"], true);
            copy_rows(recorder.encoder(), &board.buffer, board.start, board.visibility.texture());
        }
    }

    pub fn draw_layers(&self, binder: &mut Binder<'_>, recorder: &mut Recorder<'_>, round: &Round) {
        let names = ["transparent", "transparent, large"];
        let Store::Board(board @ Board { layers: Some(layers), .. }) = &self.store else {
            return self.draw(binder, recorder, round, names);
        };
        board.wipe(recorder.encoder(), self.needs.row_bytes());
        for is_naming in [false, true] {
            self.rasterise(binder, recorder, slice::from_ref(round), names, is_naming);
        }
        copy_rows(recorder.encoder(), &board.buffer, board.start, layers.texture());
    }

    /// Draws the casters, if there are any, and makes the `copy` that a host has asked for.
    pub fn draw_shadows(
        &self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        round: Option<&Round>,
        copy: Option<&TextureView>,
    ) {
        let (buffer, offset) = match &self.store {
            _ if self.needs.shadow_size == 0 => return,
            Store::Wide(wide) => (&wide.shadows, 0),
            Store::Board(board) => {
                board.wipe(recorder.encoder(), self.needs.shadow_bytes());
                board.take_marks(recorder.encoder(), &binder.lists().counts);
                (&board.buffer, board.start)
            }
        };
        round.inspect(|round| self.draw(binder, recorder, round, ["shadows", "shadows, large"]));
        copy.inspect(|copy| copy_rows(recorder.encoder(), buffer, offset, copy.texture()));
    }

    /// Draws a round: in a compute pass, and then in a render pass if anything may have been handed over.
    pub fn draw(
        &self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        round: &Round,
        names: [&'static str; 2],
    ) {
        self.rasterise(binder, recorder, slice::from_ref(round), names, false);
    }

    fn rasterise(
        &self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        rounds: &[Round],
        names: [&'static str; 2],
        is_naming: bool,
    ) {
        let sections = rounds.iter().flat_map(|round| &round.sections);
        let Some(flags) = sections.clone().next().map(|it| it.setup.flags | self.route.flags()) else {
            return;
        };
        let setup = |section: &Section| section.naming.filter(|_| is_naming).unwrap_or(section.setup);
        let (counts, group) = (&binder.lists().counts, Group::raster(flags));
        let (bound, own) = match &self.store {
            Store::Wide(wide) => {
                let bound = wide.bound(counts, flags);
                let own = binder.bind(group, bound.iter().cloned().chain([Bound::all(&wide.tiles)]));
                (bound, Some(own))
            }
            Store::Board(board) => {
                board.take_queues(recorder.encoder(), counts);
                let solid = flags.contains(Flags::LAYERED).then(|| Bound::texture(&board.visibility));
                ([&board.draws, &board.buffer].map(Bound::all).into_iter().chain(solid).collect(), None)
            }
        };
        let pass = recorder.compute(names[0]);
        for section in sections.clone() {
            let setup = setup(section);
            let (rasterise, unposed, fill_tiles) =
                kernels(&binder.kind(&setup), self.route, &binder.context.device);
            let groups = match &own {
                Some(own) => binder.groups(&setup, Some(own)),
                None => binder.writing_groups(&setup, group, &bound[1..]),
            };
            set_groups!(pass, groups, setup.offsets);
            for kernel in [rasterise].into_iter().chain(unposed) {
                binder.dispatch(pass, kernel, [section.workgroups, 1]);
            }
            if section.tile_workgroups > 0 {
                binder.dispatch(pass, fill_tiles, [section.tile_workgroups, 1]);
            }
        }
        let handed: Vec<_> = sections.filter(|it| it.hands_over).map(|it| (setup(it), it.draw_at)).collect();
        if !handed.is_empty() {
            let own = binder.bind(Group::handed(flags), bound);
            self.draw_handed(binder, recorder, &handed, &own, names[1]);
        }
    }

    /// Each of the `sections` comes with the byte where its draw is.
    fn draw_handed(
        &self,
        binder: &mut Binder<'_>,
        recorder: &mut Recorder<'_>,
        sections: &[(Setup, u64)],
        own: &wgpu::BindGroup,
        name: &'static str,
    ) {
        let (draws, spent) = match &self.store {
            Store::Wide(wide) => (&binder.lists().counts, &wide.handed),
            Store::Board(board) => {
                board.give_draws(recorder.encoder());
                (&board.draws, &board.draws)
            }
        };
        let mut pass = recorder.render(name, &[&self.unwritten], None, Start::Loaded);
        let is_shadow = sections[0].0.flags.contains(Flags::CASTERS);
        let [width, height] = if is_shadow { [self.needs.shadow_size; 2] } else { self.needs.size };
        pass.set_viewport(0.0, 0.0, width as f32, height as f32, 0.0, 1.0);
        pass.set_scissor_rect(0, 0, width, height);
        for (setup, draw_at) in sections {
            if binder.begin_draw(&mut pass, handing_over(&binder.kind(setup), self.route)) {
                set_groups!(pass, binder.groups(setup, Some(own)), setup.offsets);
                pass.draw_indirect(draws, *draw_at);
            }
        }
        drop(pass);
        // Mesa 22's software driver lets a dispatch overtake a draw's atomics, but waits before it clears one of its buffers.
        if binder.context.is_software {
            recorder.encoder().clear_buffer(spent, 0, Some(4));
        }
    }
}
