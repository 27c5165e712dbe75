//! What tells one pipeline from another.

use super::compose;
use super::flags::Flags;
use super::hooks::Hooks;
use super::programs::Program;
use super::writes::Write;

/// One shader.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variant {
    pub program: Program,
    pub flags: Flags,
    pub hooks: Option<Hooks>,
    pub writes: Vec<Write>,
}

impl Variant {
    pub fn new(program: Program, flags: Flags) -> Self {
        Self { program, flags, hooks: None, writes: Vec::new() }
    }

    pub fn compute(self, entry: &'static str) -> Key {
        Key::Compute(self, entry)
    }

    pub fn render(self, state: State) -> Key {
        Key::Render(self, state.into())
    }

    pub fn source(&self) -> String {
        let (user, declared) =
            self.hooks.as_ref().map_or(("", [false; 4]), |hooks| (&hooks.source, hooks.declared));
        let world = Flags::WORLD.when(self.hooks.as_ref().is_some_and(|hooks| hooks.has_world_hook));
        compose::source(self.program, self.flags | world, &self.writes, user, declared)
    }
}

/// A render pipeline, but for its shader.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub vertex: &'static str,
    pub fragment: Option<&'static str>,
    pub buffers: Vec<Option<wgpu::VertexBufferLayout<'static>>>,
    pub primitive: wgpu::PrimitiveState,
    pub depth: Option<wgpu::DepthStencilState>,
    pub multisample: wgpu::MultisampleState,
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
}

impl State {
    /// Triangles, both sides, with no buffers, depth or targets.
    pub fn new(vertex: &'static str, fragment: &'static str) -> Self {
        Self { vertex, fragment: Some(fragment), ..Self::default() }
    }

    pub fn culling_backs(mut self, culls: bool) -> Self {
        self.primitive.cull_mode = culls.then_some(wgpu::Face::Back);
        self
    }

    /// Blends whichever targets it writes.
    pub fn blending(mut self, blend: wgpu::BlendState) -> Self {
        self.targets
            .iter_mut()
            .flatten()
            .filter(|it| !it.write_mask.is_empty())
            .for_each(|it| it.blend = Some(blend));
        self
    }

    pub fn with_depth(
        self,
        format: wgpu::TextureFormat,
        compare: wgpu::CompareFunction,
        write: bool,
    ) -> Self {
        let (stencil, bias) = Default::default();
        let depth = wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(write),
            depth_compare: Some(compare),
            stencil,
            bias,
        };
        Self { depth: Some(depth), ..self }
    }
}

/// A pipeline: a shader, and its entry point or its state.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Compute(Variant, &'static str),
    Render(Variant, Box<State>),
}

impl Key {
    pub fn variant(&self) -> &Variant {
        let (Self::Compute(variant, _) | Self::Render(variant, _)) = self;
        variant
    }
}

/// What a bucket's pipelines depend on, besides the stage.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Kind {
    pub flags: Flags,
    pub hooks: Option<Hooks>,
    pub double_sided: bool,
}

impl Kind {
    pub fn variant(&self, program: Program, flags: Flags) -> Variant {
        Variant { hooks: self.hooks.clone(), ..Variant::new(program, flags) }
    }
}
