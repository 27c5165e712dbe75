//! The hardware path: lists of draws, and recording them in a render pass.

mod deferring;
pub mod lists;

use std::ops::Range;

use wgpu::{CompareFunction, TextureFormat, VertexStepMode};

pub use self::deferring::MOST_OWNERS;
use crate::culling::streams::Streamed;
use crate::shading::compose::Program;
use crate::shading::flags::Flags;
use crate::shading::hooks::Hooks;
use crate::shading::pipelines::{Pipelines, State, Variant};
use crate::shading::uniforms::Offsets;
use crate::target::needs_encoding;

pub const KEPT_FORMAT: TextureFormat = TextureFormat::Rg32Uint;

#[derive(Clone)]
pub enum Instances {
    /// A page, and consecutive commands.
    Indirect(usize, Range<u32>),
    /// A stream buffer, the first survivor in it, their count, and the indices.
    Streamed(usize, usize, u32, Range<u32>),
    /// One for each of an impostor's views, and the indices.
    Views(u32, Range<u32>),
    /// The whole screen, to shade a deferred surface from this page.
    Screen(usize),
}

/// What chooses a draw's pipeline, besides the pass.
#[derive(Clone, PartialEq)]
pub struct Look {
    flags: Flags,
    hooks: Option<Hooks>,
    mirrored: bool,
    double_sided: bool,
    lines: bool,
}

#[derive(Clone)]
pub struct Call {
    look: Look,
    offsets: Offsets,
    material: wgpu::BindGroup,
    vertices: wgpu::Buffer,
    vertex_count: u32,
    indices: wgpu::Buffer,
    instances: Instances,
    /// Calls are drawn in this order.
    rank: (u8, usize),
}

/// The attachments of a pass.
#[derive(Clone, Copy, PartialEq)]
pub struct Output {
    pub colour: Option<TextureFormat>,
    /// Whether deferred surfaces' attachment follows the colour.
    pub kept: bool,
    pub ids: bool,
    pub depth: TextureFormat,
    pub reversed: bool,
    pub samples: u32,
    /// Whether a fragment at the depth already there is drawn, as it must be after a prepass.
    pub accepts_ties: bool,
}

impl Output {
    pub const DEPTH: Self = Self {
        colour: None,
        kept: false,
        ids: false,
        depth: TextureFormat::Depth32Float,
        reversed: true,
        samples: 1,
        accepts_ties: false,
    };

    fn flags(&self) -> Flags {
        Flags::KEPT.when(self.kept)
            | Flags::IDS.when(self.ids)
            | Flags::ENCODE_SRGB.when(self.colour.is_some_and(needs_encoding))
    }

    fn state(
        &self,
        vertex: &'static str,
        fragment: &'static str,
        accepts_ties: bool,
        writes_depth: bool,
    ) -> State {
        let compare = match (self.reversed, accepts_ties) {
            (true, true) => CompareFunction::GreaterEqual,
            (true, false) => CompareFunction::Greater,
            (false, true) => CompareFunction::LessEqual,
            (false, false) => CompareFunction::Less,
        };
        let mut state = State::new(vertex, fragment).with_depth(self.depth, compare, writes_depth);
        state.multisample.count = self.samples;
        state.targets = self
            .colour
            .into_iter()
            .chain(self.kept.then_some(KEPT_FORMAT))
            .chain(self.ids.then_some(TextureFormat::Rgba32Uint))
            .map(|format| Some(format.into()))
            .collect();
        state
    }
}

/// Which of a list's calls to draw.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Opaque,
    /// The shading of deferred surfaces. The pass must have what they kept in group 3.
    Resolve,
    Additive,
}

/// What a frame's calls refer to by index.
#[derive(Clone)]
pub struct Bindings {
    pub pipelines: Pipelines,
    /// Group 0, and the same with no shadow maps, for drawing into them.
    pub frame: [wgpu::BindGroup; 2],
    pub pages: Vec<[wgpu::BindGroup; 2]>,
    pub commands: Option<wgpu::Buffer>,
    pub streams: Vec<wgpu::Buffer>,
}

static STREAMS: [wgpu::VertexAttribute; 4] = {
    const fn at(shader_location: u32) -> wgpu::VertexAttribute {
        wgpu::VertexAttribute { format: wgpu::VertexFormat::Uint32x4, offset: 0, shader_location }
    }
    [at(0), at(1), at(2), at(3)]
};
static STREAMED: [wgpu::VertexAttribute; 7] = wgpu::vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Uint32x4, 8 => Float32x4, 9 => Uint32x4, 10 => Uint32];

/// The vertex streams that a variant reads. Mirrors `Corner` in `forward.wgsl`.
fn streams_of(flags: Flags) -> impl Iterator<Item = usize> {
    let paint = flags.intersects(Flags::VERTEX_COLOUR | Flags::NORMAL_MAP | Flags::MORPH);
    let read =
        [!flags.contains(Flags::IMPOSTOR), flags.contains(Flags::UV), paint, flags.contains(Flags::SKIN)];
    (0..4).filter(move |&stream| read[stream])
}

impl Look {
    fn flags_in(&self, output: &Output) -> Flags {
        if output.colour.is_none() {
            return self.flags.shape_only() | Flags::DEPTH_ONLY;
        }
        // A deferred mesh writes its IDs as it is drawn, and an impostor as it is shaded.
        let (impostor, drawing) =
            (self.flags.contains(Flags::IMPOSTOR), self.flags.contains(Flags::DEFERRED));
        if drawing || self.flags.contains(Flags::RESOLVE) {
            return (self.flags | output.flags()) - Flags::IDS.when(impostor == drawing);
        }
        let cuts_out = self.flags.intersects(Flags::CUTOUT | Flags::SURFACE_HOOK)
            && !self.flags.contains(Flags::ADDITIVE);
        self.flags | output.flags() | Flags::COVERAGE.when(cuts_out && output.samples > 1)
    }

    fn pipeline(&self, pipelines: &Pipelines, flags: Flags, output: &Output) -> wgpu::RenderPipeline {
        let mut state = if flags.contains(Flags::RESOLVE) {
            // The screen is covered at the far plane, so with the test turned round the sky is skipped.
            Output { reversed: !output.reversed, ..*output }.state("cover_screen", "shade_kept", false, false)
        } else {
            self.drawing_state(flags, output)
        };
        let unwritten = [flags.contains(Flags::DEFERRED), output.ids && !flags.contains(Flags::IDS)];
        for (index, _) in
            [0, state.targets.len().saturating_sub(1)].into_iter().zip(unwritten).filter(|it| it.1)
        {
            if let Some(Some(target)) = state.targets.get_mut(index) {
                target.write_mask = wgpu::ColorWrites::empty();
            }
        }
        pipelines.render(Variant::hooked(Program::Forward, flags, self.hooks.as_ref()), state)
    }

    fn drawing_state(&self, flags: Flags, output: &Output) -> State {
        let additive = flags.contains(Flags::ADDITIVE);
        let mut state =
            output.state("place_corner", "fill_pixel", output.accepts_ties || additive, !additive);
        let layout = |array_stride, step_mode, attributes| {
            Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        };
        state.buffers = streams_of(flags)
            .map(|stream| layout(16, VertexStepMode::Vertex, &STREAMS[stream..=stream]))
            .collect();
        if flags.contains(Flags::STREAMED) {
            state.buffers.push(layout(size_of::<Streamed>() as u64, VertexStepMode::Instance, &STREAMED));
        }
        state.primitive = wgpu::PrimitiveState {
            topology: if self.lines {
                wgpu::PrimitiveTopology::LineList
            } else {
                wgpu::PrimitiveTopology::TriangleList
            },
            front_face: if self.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
            cull_mode: (!self.double_sided).then_some(wgpu::Face::Back),
            ..Default::default()
        };
        state.multisample.alpha_to_coverage_enabled = flags.contains(Flags::COVERAGE);
        if flags.contains(Flags::DEPTH_ONLY)
            && !flags.intersects(Flags::CUTOUT | Flags::FADE | Flags::SURFACE_HOOK | Flags::IMPOSTOR)
        {
            state.fragment = None;
        }
        for (index, target) in state.targets.iter_mut().flatten().enumerate().filter(|_| additive) {
            let add = wgpu::BlendComponent {
                src_factor: wgpu::BlendFactor::One,
                dst_factor: wgpu::BlendFactor::One,
                operation: wgpu::BlendOperation::Add,
            };
            target.blend = (index == 0).then_some(wgpu::BlendState { color: add, alpha: add });
            target.write_mask =
                if index == 0 { wgpu::ColorWrites::COLOR } else { wgpu::ColorWrites::empty() };
        }
        state
    }
}

impl Call {
    pub fn layer(&self) -> Layer {
        match self.look.flags {
            flags if flags.contains(Flags::ADDITIVE) => Layer::Additive,
            flags if flags.contains(Flags::RESOLVE) => Layer::Resolve,
            _ => Layer::Opaque,
        }
    }
}

impl Bindings {
    /// Makes the pipelines that drawing `calls` will need.
    pub fn compile(&self, calls: &[Call], output: &Output) {
        for run in calls
            .chunk_by(|a, b| a.look == b.look)
            .filter(|run| output.colour.is_some() || run[0].layer() == Layer::Opaque)
        {
            run[0].look.pipeline(&self.pipelines, run[0].look.flags_in(output), output);
        }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, calls: &[Call], layer: Layer, output: &Output) {
        for run in calls.chunk_by(|a, b| a.look == b.look).filter(|run| run[0].layer() == layer) {
            let flags = run[0].look.flags_in(output);
            pass.set_pipeline(&run[0].look.pipeline(&self.pipelines, flags, output));
            run.iter().for_each(|call| self.draw_call(pass, call, flags));
        }
    }

    fn draw_call(&self, pass: &mut wgpu::RenderPass<'_>, call: &Call, flags: Flags) {
        pass.set_bind_group(
            0,
            &self.frame[usize::from(flags.contains(Flags::DEPTH_ONLY))],
            call.offsets.as_slice(),
        );
        pass.set_bind_group(1, &call.material, &[]);
        pass.set_index_buffer(call.indices.slice(..), wgpu::IndexFormat::Uint32);
        let stream_bytes = 16 * u64::from(call.vertex_count);
        for (slot, stream) in (0..).zip(streams_of(flags)) {
            pass.set_vertex_buffer(
                slot,
                call.vertices.slice(stream as u64 * stream_bytes..(stream as u64 + 1) * stream_bytes),
            );
        }
        if let Instances::Indirect(page, _) | Instances::Screen(page) = call.instances {
            pass.set_bind_group(2, &self.pages[page][usize::from(flags.contains(Flags::PARAMETERS))], &[]);
        }
        match (&call.instances, &self.commands) {
            (Instances::Indirect(_, numbers), Some(commands)) => {
                pass.multi_draw_indexed_indirect(
                    commands,
                    20 * u64::from(numbers.start),
                    numbers.len() as u32,
                );
            }
            (Instances::Streamed(buffer, first, count, indices), _) => {
                // WebGL2 cannot start a draw at an instance, so the buffer starts there instead.
                let survivors = self.streams[*buffer].slice((first * size_of::<Streamed>()) as u64..);
                pass.set_vertex_buffer(streams_of(flags).count() as u32, survivors);
                pass.draw_indexed(indices.clone(), 0, 0..*count);
            }
            (Instances::Views(count, indices), _) => pass.draw_indexed(indices.clone(), 0, 0..*count),
            (Instances::Screen(_), _) => pass.draw(0..3, 0..1),
            (Instances::Indirect(..), None) => {}
        }
    }

    /// Fills what nothing has been drawn over.
    pub fn draw_sky(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        (offsets, flags): (Offsets, Flags),
        output: &Output,
    ) {
        let variant = Variant::new(Program::Forward, flags | output.flags() | Flags::SKY | Flags::STREAMED);
        pass.set_pipeline(
            &self.pipelines.render(variant, output.state("cover_screen", "fill_sky", true, false)),
        );
        pass.set_bind_group(0, &self.frame[0], offsets.as_slice());
        pass.draw(0..3, 0..1);
    }
}
