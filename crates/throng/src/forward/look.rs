//! From a draw's look and a pass's attachments to a pipeline.

use wgpu::{CompareFunction, TextureFormat, VertexStepMode};

use crate::culling::streams::Streamed;
use crate::shading::compose::Program;
use crate::shading::flags::Flags;
use crate::shading::hooks::Hooks;
use crate::shading::pipelines::{Pipelines, State, Variant};
use crate::target::needs_encoding;

pub const KEPT_FORMAT: TextureFormat = TextureFormat::Rg32Uint;

/// What chooses a draw's pipeline, besides the pass.
#[derive(Clone, PartialEq)]
pub struct Look {
    pub flags: Flags,
    pub hooks: Option<Hooks>,
    pub mirrored: bool,
    pub double_sided: bool,
    pub lines: bool,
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

    pub(super) fn flags(&self) -> Flags {
        Flags::KEPT.when(self.kept)
            | Flags::IDS.when(self.ids)
            | Flags::ENCODE_SRGB.when(self.colour.is_some_and(needs_encoding))
    }

    pub(super) fn state(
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

static STREAMS: [wgpu::VertexAttribute; 4] = {
    const fn at(shader_location: u32) -> wgpu::VertexAttribute {
        wgpu::VertexAttribute { format: wgpu::VertexFormat::Uint32x4, offset: 0, shader_location }
    }
    [at(0), at(1), at(2), at(3)]
};
static STREAMED: [wgpu::VertexAttribute; 7] = wgpu::vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Uint32x4, 8 => Float32x4, 9 => Uint32x4, 10 => Uint32];

/// The vertex streams that a variant reads. Mirrors `Corner` in `forward.wgsl`.
pub fn streams_of(flags: Flags) -> impl Iterator<Item = usize> {
    let paint = flags.intersects(Flags::VERTEX_COLOUR | Flags::NORMAL_MAP | Flags::MORPH);
    let read =
        [!flags.contains(Flags::IMPOSTOR), flags.contains(Flags::UV), paint, flags.contains(Flags::SKIN)];
    (0..4).filter(move |&stream| read[stream])
}

impl Look {
    pub fn flags_in(&self, output: &Output) -> Flags {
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

    pub fn pipeline(&self, pipelines: &Pipelines, flags: Flags, output: &Output) -> wgpu::RenderPipeline {
        let mut state = if flags.contains(Flags::RESOLVE) {
            // The screen is covered at the far plane, so with the test turned round the sky is skipped.
            Output { reversed: !output.reversed, ..*output }.state("cover_screen", "shade_kept", false, false)
        } else {
            self.drawing_state(flags, output)
        };
        if flags.contains(Flags::DEFERRED)
            && let Some(Some(colour)) = state.targets.first_mut()
        {
            colour.write_mask = wgpu::ColorWrites::empty();
        }
        if output.ids
            && !flags.contains(Flags::IDS)
            && let Some(Some(ids)) = state.targets.last_mut()
        {
            ids.write_mask = wgpu::ColorWrites::empty();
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
