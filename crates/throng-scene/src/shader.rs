//! A user's own WGSL.

use std::any::Any;
use std::f32::consts::PI;
use std::sync::Arc;

use bytemuck::NoUninit;
use serde::{Deserialize, Serialize};
use throng_model::Texture;

use crate::host_object::HostObject;
use crate::wgsl::{declarations, has_world_hook, tokens};

/// One of the textures that hooks read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum HookTexture {
    /// Colours.
    Srgb(Texture),
    /// Numbers.
    Linear(Texture),
    /// The host's.
    Gpu(HostObject),
}

/// WGSL that defines any of four hooks, with the uniforms and textures they read.
///
/// ```wgsl
/// fn vertex(v: Vertex) -> Vertex { return v; }            // move or recolour a vertex
/// fn world_vertex(v: WorldVertex) -> WorldVertex { return v; }   // the same, once it is placed
/// fn surface(s: Surface) -> Surface { return s; }         // change the material at a pixel
/// fn lighting(s: Surface) -> vec3f { return s.colour; }   // replace the lighting
/// ```
///
/// The manual's page on custom shaders lists the fields and functions a hook can use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shader {
    source: Arc<str>,
    name: Option<Arc<str>>,
    has_vertex_hook: bool,
    has_world_hook: bool,
    padding: f32,
    world_padding: f32,
    detail: Option<f32>,
    uniforms: Arc<[u8]>,
    textures: Vec<Texture>,
    bound: Vec<HookTexture>,
}

impl Shader {
    /// The most bytes of uniforms.
    pub const MAX_UNIFORM_BYTES: usize = 1024;
    /// The most textures.
    pub const MAX_TEXTURES: usize = 4;

    /// Hooks from WGSL source. It is compiled when first drawn; mistakes come back as notes.
    pub fn new(source: impl Into<Arc<str>>) -> Self {
        let source: Arc<str> = source.into();
        let found = tokens(&source);
        Self {
            has_vertex_hook: declarations(&found).iter().any(|name| name.1 == "vertex"),
            has_world_hook: has_world_hook(&found),
            source,
            name: None,
            padding: 0.0,
            world_padding: 0.0,
            detail: None,
            uniforms: Arc::default(),
            textures: Vec::new(),
            bound: Vec::new(),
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

    /// Declares the farthest the `world_vertex` hook moves a vertex, in metres, so culling allows for it.
    pub fn with_world_padding(self, metres: f32) -> Self {
        Self { world_padding: metres, ..self }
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
        self.textures.push(texture.clone());
        self.bound.push(HookTexture::Srgb(texture));
        self
    }

    /// As [`with_texture`](Self::with_texture), for an image of numbers: each byte is read as its share of 255.
    pub fn with_linear_texture(mut self, texture: Texture) -> Self {
        self.textures.push(texture.clone());
        self.bound.push(HookTexture::Linear(texture));
        self
    }

    /// As [`with_texture`](Self::with_texture), for a clone of your own `wgpu::Texture`, which is read as it is each
    /// frame. It may have layers and mips. It needs `TEXTURE_BINDING` usage, and a float or normalised format.
    pub fn with_gpu_texture(mut self, texture: impl Any + PartialEq + Send + Sync) -> Self {
        self.bound.push(HookTexture::Gpu(HostObject::new(texture)));
        self
    }

    /// The first [`MAX_TEXTURES`](Self::MAX_TEXTURES) of every kind, in order, and whether there are more.
    #[doc(hidden)]
    pub fn bound_textures(&self) -> (&[HookTexture], bool) {
        (&self.bound[..self.bound.len().min(Self::MAX_TEXTURES)], self.bound.len() > Self::MAX_TEXTURES)
    }

    /// Metres that it may move a vertex that has been placed.
    #[doc(hidden)]
    pub fn world_reach(&self) -> f32 {
        if self.has_world_hook && self.world_padding > 0.0 { self.world_padding.min(1e9) } else { 0.0 }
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

    /// The declared padding of the `world_vertex` hook, in metres.
    pub fn world_padding(&self) -> f32 {
        self.world_padding
    }

    /// The declared size of the vertex hook's finest detail, in model units.
    pub fn detail(&self) -> Option<f32> {
        self.detail
    }

    /// How far it may move a vertex.
    #[doc(hidden)]
    pub fn reach(&self) -> f32 {
        if self.has_vertex_hook { self.padding.max(0.0) } else { 0.0 }
    }

    /// Whether some of what the vertex hook makes could be lost between the vertices of a level.
    #[doc(hidden)]
    pub fn makes_detail(&self) -> bool {
        (self.has_vertex_hook || self.has_world_hook) && self.detail != Some(f32::INFINITY)
    }

    /// How far what the vertex hook makes can stray on a level with edges this long, in model units.
    pub(crate) fn error_across(&self, edge: f32) -> f32 {
        let Some(size) = self.detail else { return edge / 2.0 };
        // A straight edge cuts the crest off a wave, and shifts a pattern by less the more of it that it follows.
        let crest = (self.reach() + self.world_reach()) * (1.0 - (PI * edge / size).min(PI).cos());
        crest.max(edge / 2.0 * (edge / size).min(1.0))
    }

    /// The uniforms' bytes.
    pub fn uniforms(&self) -> &[u8] {
        &self.uniforms
    }

    /// The textures that are not the host's own.
    pub fn textures(&self) -> &[Texture] {
        &self.textures
    }

    /// Whether the texture that `sample_texture` finds at this index was added as [linear](Self::with_linear_texture).
    pub fn is_linear(&self, index: usize) -> bool {
        matches!(self.bound.get(index), Some(HookTexture::Linear(_)))
    }
}
