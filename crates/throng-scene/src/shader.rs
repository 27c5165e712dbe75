//! A user's own WGSL.

use std::f32::consts::PI;
use std::sync::Arc;

use bytemuck::NoUninit;
use throng_model::Texture;

use crate::wgsl::{declarations, tokens};

/// WGSL that defines any of three hooks, with the uniforms and textures they read.
///
/// ```wgsl
/// fn vertex(v: Vertex) -> Vertex { return v; }            // move or recolour a vertex
/// fn surface(s: Surface) -> Surface { return s; }         // change the material at a pixel
/// fn lighting(s: Surface) -> vec3f { return s.colour; }   // replace the lighting
/// ```
///
/// The manual's page on custom shaders lists the fields and functions a hook can use.
#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    source: Arc<str>,
    name: Option<Arc<str>>,
    has_vertex_hook: bool,
    padding: f32,
    detail: Option<f32>,
    uniforms: Arc<[u8]>,
    textures: Vec<Texture>,
}

impl Shader {
    /// The most bytes of uniforms.
    pub const MAX_UNIFORM_BYTES: usize = 1024;
    /// The most textures.
    pub const MAX_TEXTURES: usize = 4;

    /// Hooks from WGSL source. It is compiled when first drawn; mistakes come back as notes.
    pub fn new(source: impl Into<Arc<str>>) -> Self {
        let source = source.into();
        Self {
            has_vertex_hook: declarations(&tokens(&source)).iter().any(|name| name.1 == "vertex"),
            source,
            name: None,
            padding: 0.0,
            detail: None,
            uniforms: Arc::default(),
            textures: Vec::new(),
        }
    }

    /// Sets what notes call it, such as its file's path.
    pub fn with_name(self, name: impl Into<Arc<str>>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Declares the farthest the vertex hook moves a vertex, in model units, so culling allows for it.
    pub fn with_padding(self, padding: f32) -> Self {
        Self { padding, ..self }
    }

    /// Declares the size, in model units, of the finest thing that the vertex hook makes: the length of a ripple, or
    /// the width of a pair of stripes. A level whose edges are short beside it can be used early. Give
    /// `f32::INFINITY` if the hook only moves, turns or tints the model as a whole.
    ///
    /// Left out, or if it is not positive, a level waits until its edges are about two pixels long.
    pub fn with_detail(self, size: f32) -> Self {
        Self { detail: Some(size).filter(|&size| size > 0.0), ..self }
    }

    /// Sets the value of `uniforms`, whose type is the source's `struct Uniforms`.
    pub fn with_uniforms(self, uniforms: &impl NoUninit) -> Self {
        Self { uniforms: bytemuck::bytes_of(uniforms).into(), ..self }
    }

    /// Adds an sRGB texture, which `sample_texture` finds by the order of adding.
    pub fn with_texture(mut self, texture: Texture) -> Self {
        self.textures.push(texture);
        self
    }

    /// The WGSL.
    pub fn source(&self) -> &Arc<str> {
        &self.source
    }

    /// What notes call it.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The declared padding, in model units.
    pub fn padding(&self) -> f32 {
        self.padding
    }

    /// The declared size of the vertex hook's finest detail, in model units.
    pub fn detail(&self) -> Option<f32> {
        self.detail
    }

    /// How far it may move a vertex.
    pub(crate) fn reach(&self) -> f32 {
        if self.has_vertex_hook { self.padding.max(0.0) } else { 0.0 }
    }

    /// Whether some of what the vertex hook makes could be lost between the vertices of a level.
    pub(crate) fn makes_detail(&self) -> bool {
        self.has_vertex_hook && self.detail != Some(f32::INFINITY)
    }

    /// How far what the vertex hook makes can stray on a level with edges this long, in model units.
    pub(crate) fn error_across(&self, edge: f32) -> f32 {
        let Some(size) = self.detail else { return edge / 2.0 };
        // A straight edge cuts the crest off a wave, and shifts a pattern by less the more of it that it follows.
        let crest = self.reach() * (1.0 - (PI * edge / size).min(PI).cos());
        crest.max(edge / 2.0 * (edge / size).min(1.0))
    }

    /// The uniforms' bytes.
    pub fn uniforms(&self) -> &[u8] {
        &self.uniforms
    }

    /// The textures.
    pub fn textures(&self) -> &[Texture] {
        &self.textures
    }
}
