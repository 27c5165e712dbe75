//! A user's own WGSL.

use std::sync::Arc;

use bytemuck::NoUninit;
use throng_model::Texture;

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
    padding: f32,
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
        Self {
            source: source.into(),
            name: None,
            padding: 0.0,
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

    /// The uniforms' bytes.
    pub fn uniforms(&self) -> &[u8] {
        &self.uniforms
    }

    /// The textures.
    pub fn textures(&self) -> &[Texture] {
        &self.textures
    }
}
