//! Draws that hold everything they bind, so that they can be recorded later, in a pass that is not Throng's.

use std::ops::Range;

use wgpu::{BindGroup, RenderPass};

use super::mesh::Mesh;
use crate::gpu::binding::Bound;
use crate::plan::rounds::Round;
use crate::plan::streams::{Stream, survivor_words};
use crate::plan::{Plan, Setup};
use crate::raster::output::Output;
use crate::shader::flags::Flags;
use crate::shader::groups::{Group, Offsets};
use crate::shader::hooks::Hooks;
use crate::shader::pipelines::{Pipelines, Tally};
use crate::shader::programs::Program;
use crate::shader::variant::{Key, Kind, State, Variant};
use crate::shader::writes::Write;
use crate::stage::{Binder, set_groups};
use crate::target::Attachment;

/// The last five are only of rich things.
static STREAMED: [wgpu::VertexAttribute; 11] = wgpu::vertex_attr_array![
    4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Uint32x4, 8 => Uint32x4, 9 => Uint32,
    10 => Uint32x4, 11 => Uint32x4, 12 => Uint32x4, 13 => Uint32x4, 14 => Uint32x2,
];

#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Opaque,
    Additive,
    Transparent,
}

/// What chooses a draw's pipeline, besides the pass.
#[derive(PartialEq)]
pub struct Look {
    pub kind: Kind,
    pub mirrored: bool,
}

enum Source {
    /// The counts, and the byte where the section's draw is.
    Sieved(wgpu::Buffer, u64),
    /// The words of some survivors in a buffer, and their mesh unless they are impostors.
    Streamed(wgpu::Buffer, Range<usize>, Option<Mesh>),
}

struct Draw {
    look: Look,
    groups: Vec<BindGroup>,
    offsets: Offsets,
    source: Source,
}

/// One view's draws, and its sky.
pub struct Draws {
    draws: Vec<Draw>,
    sky: (Vec<BindGroup>, Setup),
}

impl Look {
    pub fn layer(&self) -> Layer {
        match self.kind.flags {
            flags if flags.contains(Flags::LAYERED) => Layer::Transparent,
            flags if flags.contains(Flags::ADDITIVE) => Layer::Additive,
            _ => Layer::Opaque,
        }
    }

    /// A transparent thing takes one of the `peeling_outputs`.
    pub fn pipeline(&self, output: &Output) -> Key {
        if self.layer() == Layer::Transparent {
            return self.peeling(output);
        }
        let (own, is_additive) = (self.kind.flags, self.layer() == Layer::Additive);
        let output = if is_additive { output.colour_alone() } else { output.clone() };
        let shares_samples =
            own.intersects(Flags::CUTOUT | Flags::SURFACE_CUTS) && !is_additive && output.samples > 1;
        // Alpha-to-coverage goes by the first attachment's alpha.
        let can_share =
            output.can_mask || output.writes.first().is_none_or(|first| first.is(Attachment::Colour));
        let coverage =
            (Flags::COVERAGE | Flags::SAMPLE_MASK.when(output.can_mask)).when(shares_samples && can_share);
        let has_surface_hook = self.kind.hooks.as_ref().is_some_and(Hooks::changes_surface);
        let flags =
            coverage | if output.sheets().is_empty() { own.shape_only(has_surface_hook) } else { own };
        let paints = !output.writes.is_empty() || flags.contains(Flags::SAMPLE_MASK);
        let mut state = self.fed(output.drawing(flags, self.kind.double_sided, "paint_pixel", paints));
        state.multisample.alpha_to_coverage_enabled = paints && coverage == Flags::COVERAGE;
        if is_additive {
            state = state.blending(blend(wgpu::BlendFactor::One));
            state
                .targets
                .iter_mut()
                .flatten()
                .for_each(|target| target.write_mask &= wgpu::ColorWrites::COLOR);
        }
        output.writing(self.kind.variant(Program::Forward, flags)).render(state)
    }

    fn peeling(&self, output: &Output) -> Key {
        let state = match output.writes[0] == Write::IDENTITIES {
            true => output.state("place_corner", "keep_layer", true),
            false => output
                .state("place_corner", "add_cover", false)
                .blending(blend(wgpu::BlendFactor::OneMinusSrc)),
        };
        self.kind
            .variant(Program::Forward, self.kind.flags)
            .render(self.fed(state.culling_backs(!self.kind.double_sided)))
    }

    /// With its buffers, its kind of primitive and its winding.
    fn fed(&self, mut state: State) -> State {
        let flags = self.kind.flags;
        if flags.contains(Flags::STREAMED) {
            let is_rich = flags.contains(Flags::RICH);
            state.buffers.push(Some(wgpu::VertexBufferLayout {
                array_stride: 4 * survivor_words(is_rich) as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &STREAMED[..if is_rich { 11 } else { 6 }],
            }));
            state.buffers.extend(Mesh::layouts(flags).filter(|_| !flags.contains(Flags::IMPOSTOR)));
        }
        if flags.contains(Flags::LINES) {
            state.primitive.topology = wgpu::PrimitiveTopology::LineList;
        }
        state.primitive.front_face = if self.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw };
        state
    }
}

/// Adds what is drawn to this share of what is there.
fn blend(dst_factor: wgpu::BlendFactor) -> wgpu::BlendState {
    let add = wgpu::BlendComponent {
        src_factor: wgpu::BlendFactor::One,
        dst_factor,
        operation: wgpu::BlendOperation::Add,
    };
    wgpu::BlendState { color: add, alpha: add }
}

/// The pass that finds a layer of transparent things, and the one that sums the `cover` of those behind the last.
pub fn peeling_outputs(cover: wgpu::TextureFormat, knows_solids: bool) -> [Output; 2] {
    let covering = Output::own([Write::Named(Attachment::Colour, cover)]);
    [Output::own([Write::IDENTITIES]), Output { depth: covering.depth.filter(|_| knows_solids), ..covering }]
}

/// `scene` has the flags of the background.
pub fn sky_pipeline(output: &Output, scene: Flags) -> Key {
    output.writing(Variant::new(Program::Sky, scene & Flags::BACKGROUND)).render(output.state(
        "cover_screen",
        "fill_sky",
        false,
    ))
}

impl Draw {
    fn new(
        binder: &mut Binder<'_>,
        setup: &Setup,
        own: Option<&BindGroup>,
        mirrored: bool,
        source: Source,
    ) -> Self {
        let look = Look { kind: binder.kind(setup), mirrored };
        Self { look, groups: binder.groups(setup, own), offsets: setup.offsets, source }
    }

    fn of_stream(
        binder: &mut Binder<'_>,
        encoder: &mut wgpu::CommandEncoder,
        stream: &Stream,
    ) -> Option<Self> {
        let (thing, geometries) =
            (binder.resident.things[stream.thing].as_ref()?, &binder.resident.stores.geometries);
        let mesh = stream.piece.as_ref().map(|piece| {
            let (geometry, mesh) = (&thing.look.geometry, Mesh::new(geometries, &thing.look.geometry, piece));
            match stream.setup.flags.contains(Flags::LINES) {
                true => mesh.of_edges(
                    &geometries.edges(binder.context, encoder, geometry, &thing.stated.model)[piece.shard],
                ),
                false => mesh,
            }
        });
        let source =
            Source::Streamed(binder.data.streams[stream.buffer].clone(), stream.survivors.clone(), mesh);
        Some(Self::new(binder, &stream.setup, None, stream.mirrored, source))
    }

    fn calls(&self) -> u64 {
        if let Source::Streamed(_, _, Some(mesh)) = &self.source { mesh.runs.len() as u64 } else { 1 }
    }

    /// `peeled` has the last layer, for a transparent thing.
    fn record(&self, pass: &mut RenderPass<'_>, peeled: Option<&BindGroup>) {
        set_groups!(pass, self.groups, self.offsets);
        peeled.inspect(|&group| pass.set_bind_group(self.groups.len().min(3) as u32, group, &[]));
        match &self.source {
            Source::Sieved(counts, at) => pass.draw_indirect(counts, *at),
            Source::Streamed(buffer, survivors, mesh) => {
                // WebGL2 cannot start a draw at an instance, so the buffer starts there instead.
                pass.set_vertex_buffer(0, buffer.slice(4 * survivors.start as u64..));
                let flags = self.look.kind.flags;
                let count = (survivors.len() / survivor_words(flags.contains(Flags::RICH))) as u32;
                match mesh {
                    Some(mesh) => mesh.draw(pass, 1, flags, count),
                    None => pass.draw(0..flags.corners(), 0..count),
                }
            }
        }
    }
}

impl Draws {
    pub fn sky_alone(binder: &mut Binder<'_>, plan: &Plan) -> Self {
        Self::new(binder, plan, Vec::new())
    }

    fn new(binder: &mut Binder<'_>, plan: &Plan, draws: Vec<Draw>) -> Self {
        binder.calls.draws +=
            draws.iter().filter(|it| it.look.layer() != Layer::Transparent).map(Draw::calls).sum::<u64>();
        Self { draws, sky: (binder.groups(&plan.screen, None), plan.screen) }
    }

    /// Of a round that has been sieved.
    pub fn of_round(binder: &mut Binder<'_>, plan: &Plan, round: Option<&Round>) -> Self {
        let counts = &binder.lists().counts;
        let own = binder.bind(Group::Sieved, [Bound::all(counts)]);
        let sections = round.iter().flat_map(|round| &round.sections);
        let draws = sections
            .map(|it| {
                Draw::new(binder, &it.setup, Some(&own), false, Source::Sieved(counts.clone(), it.draw_at))
            })
            .collect();
        Self::new(binder, plan, draws)
    }

    pub fn of_streams(
        binder: &mut Binder<'_>,
        encoder: &mut wgpu::CommandEncoder,
        plan: &Plan,
        view: usize,
    ) -> Self {
        let streams = plan.streams.streams.iter().filter(|stream| stream.view == view);
        let draws = streams.filter_map(|stream| Draw::of_stream(binder, encoder, stream)).collect();
        Self::new(binder, plan, draws)
    }

    fn runs(&self, layer: Layer) -> impl Iterator<Item = &[Draw]> {
        self.draws.chunk_by(|a, b| a.look == b.look).filter(move |run| run[0].look.layer() == layer)
    }

    pub fn has(&self, layer: Layer) -> bool {
        self.runs(layer).next().is_some()
    }

    /// The pipelines that drawing a layer takes.
    pub fn pipelines(&self, layer: Layer, output: &Output) -> impl Iterator<Item = Key> {
        self.runs(layer).map(move |run| run[0].look.pipeline(output))
    }

    pub fn draw(
        &self,
        pass: &mut RenderPass<'_>,
        layer: Layer,
        output: &Output,
        pipelines: &Pipelines,
        tally: &mut Tally,
    ) {
        for run in self.runs(layer) {
            if pipelines.set_render(pass, run[0].look.pipeline(output), tally) {
                run.iter().for_each(|draw| draw.record(pass, None));
            }
        }
    }

    /// Draws the transparent things into one of the `peeling_outputs`.
    pub fn peel(
        &self,
        binder: &mut Binder<'_>,
        pass: &mut RenderPass<'_>,
        output: &Output,
        peeled: &BindGroup,
    ) {
        for run in self.runs(Layer::Transparent) {
            if binder.pipelines.set_render(pass, run[0].look.pipeline(output), &mut binder.calls.pipelines) {
                run.iter().for_each(|draw| draw.record(pass, Some(peeled)));
                binder.calls.draws += run.iter().map(Draw::calls).sum::<u64>();
            }
        }
    }

    /// Fills what nothing has been drawn over.
    pub fn draw_sky(
        &self,
        pass: &mut RenderPass<'_>,
        output: &Output,
        pipelines: &Pipelines,
        tally: &mut Tally,
    ) {
        if pipelines.set_render(pass, sky_pipeline(output, self.sky.1.flags), tally) {
            set_groups!(pass, self.sky.0, self.sky.1.offsets);
            pass.draw(0..3, 0..1);
        }
    }
}
