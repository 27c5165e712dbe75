//! What covers each pixel, for a host's own shaders to light.

use std::num::NonZeroU64;

use wgpu::{
    BindGroupEntry, BindGroupLayoutEntry, BindingResource, BindingType, ShaderStages, TextureSampleType,
    TextureView,
};

use super::bindings::{declarations, entries, layout};
use crate::layout::describe::Shared;
use crate::layout::uniforms::ThrongView;
use crate::layout::work::LAYERS;

const VIEW_BYTES: Option<NonZeroU64> = NonZeroU64::new(size_of::<ThrongView>() as u64);
const SHARED_WGSL: &str = concat!(include_str!("surface.wgsl"), include_str!("unpack.wgsl"));
const WORDS: BindingType = texture(TextureSampleType::Uint);

const fn texture(sample_type: TextureSampleType) -> BindingType {
    BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false }
}

/// The solid surface at each pixel of one [`Frame`](crate::Frame), unlit.
///
/// It takes three bindings in a bind group of yours, on every tier. Make the group afresh for each frame, and keep the frame
/// until your pass is recorded.
#[derive(Debug)]
pub struct Surfaces {
    /// Identities, surfaces and motion.
    pub(super) sheets: [TextureView; 3],
}

impl Surfaces {
    /// WGSL to join to your own. It declares `binding` and the next two of `group`, and these:
    ///
    /// ```wgsl
    /// fn throng_surface(pixel: vec2u) -> ThrongSurface
    /// fn throng_motion(pixel: vec2u) -> vec2f
    /// ```
    ///
    /// Pixels count from the target's top left. Motion is as [`Attachment::Motion`](crate::Attachment::Motion) has it, and
    /// is 0 unless the target [shares it](crate::Target::share_motion).
    ///
    /// ```wgsl
    #[doc = include_str!("surface.wgsl")]
    /// ```
    pub fn wgsl(group: u32, binding: u32) -> String {
        let variables = [
            "var throng_identities: texture_2d<u32>",
            "var throng_surfaces: texture_2d<u32>",
            "var throng_motions: texture_2d<u32>",
        ];
        declarations(group, binding, &variables) + SHARED_WGSL + include_str!("surfaces.wgsl")
    }

    /// The layout of those bindings, for these stages.
    pub fn layout_entries(binding: u32, visibility: ShaderStages) -> [BindGroupLayoutEntry; 3] {
        layout(binding, visibility, [WORDS; 3])
    }

    /// What goes in them.
    pub fn entries(&self, binding: u32) -> [BindGroupEntry<'_>; 3] {
        entries(binding, self.sheets.each_ref().map(BindingResource::TextureView))
    }
}

/// The nearest few transparent surfaces at each pixel of one [`Frame`](crate::Frame), unlit.
///
/// It is used as [`Surfaces`] is, in a shader of its own, and takes six bindings. Its values have fewer bits, and no
/// clearcoat, occlusion, translucency or identity.
#[derive(Debug)]
pub struct TransparentSurfaces {
    pub(super) uniforms: wgpu::Buffer,
    pub(super) offset: u64,
    pub(super) layers: [TextureView; LAYERS as usize],
    pub(super) cover_behind: TextureView,
}

impl TransparentSurfaces {
    /// How many a pixel may have: four. The last is made opaque enough to stand for those behind it too.
    pub const LAYERS: u32 = LAYERS;

    /// WGSL to join to your own. It declares `binding` and the next five of `group`, and this, where layer 0 is the nearest:
    ///
    /// ```wgsl
    /// fn throng_transparent_surface(pixel: vec2u, layer: u32) -> ThrongSurface
    /// ```
    ///
    /// Blend them from the last to the first, and test each against your depth: some may lie behind solid things.
    pub fn wgsl(group: u32, binding: u32) -> String {
        let view = ThrongView::TYPE.description().map(|it| it.declaration()).unwrap_or_default();
        let variables = [
            "var<uniform> throng_view: ThrongView",
            "var throng_layer_0: texture_2d<u32>",
            "var throng_layer_1: texture_2d<u32>",
            "var throng_layer_2: texture_2d<u32>",
            "var throng_layer_3: texture_2d<u32>",
            "var throng_cover_behind: texture_2d<f32>",
        ];
        view + &declarations(group, binding, &variables)
            + SHARED_WGSL
            + include_str!("transparent_surfaces.wgsl")
    }

    /// The layout of those bindings, for these stages.
    pub fn layout_entries(binding: u32, visibility: ShaderStages) -> [BindGroupLayoutEntry; 6] {
        let ty = wgpu::BufferBindingType::Uniform;
        let view = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: VIEW_BYTES };
        let cover = texture(TextureSampleType::Float { filterable: false });
        layout(binding, visibility, [view, WORDS, WORDS, WORDS, WORDS, cover])
    }

    /// What goes in them.
    pub fn entries(&self, binding: u32) -> [BindGroupEntry<'_>; 6] {
        let view = wgpu::BufferBinding { buffer: &self.uniforms, offset: self.offset, size: VIEW_BYTES };
        let [first, second, third, last] = self.layers.each_ref().map(BindingResource::TextureView);
        let cover = BindingResource::TextureView(&self.cover_behind);
        entries(binding, [BindingResource::Buffer(view), first, second, third, last, cover])
    }
}
