//! Throng's shadow cascades, for a host's own shaders.

use std::num::NonZeroU64;

use wgpu::{BindGroupEntry, BindGroupLayoutEntry, BindingResource, BindingType};

use super::bindings::{declarations, entries, layout};
use crate::layout::describe::Shared;
use crate::layout::uniforms::ThrongCascades;

const BYTES: Option<NonZeroU64> = NonZeroU64::new(size_of::<ThrongCascades>() as u64);

/// The sun's shadows as one [`Frame`](crate::Frame) has drawn them, by which Throng's things shade the host's world.
///
/// They take two bindings in a bind group of yours, on every tier. They cover what the camera sees, out to the sun's
/// shadow distance. Make the group afresh for each frame, and keep the frame until your pass is recorded.
#[derive(Debug)]
pub struct Cascades {
    pub(super) uniforms: wgpu::Buffer,
    pub(super) offset: u64,
    pub(super) depths: wgpu::TextureView,
}

impl Cascades {
    /// WGSL to join to your own. It declares `binding` and the next of `group`, and this function, which gives the share of
    /// the sun's light that reaches a point with a unit normal:
    ///
    /// ```wgsl
    /// fn throng_sun_shadow(position: vec3f, normal: vec3f) -> f32
    /// ```
    ///
    /// `throng_sun_shadow_from_eye` takes a position that is measured from the camera.
    pub fn wgsl(group: u32, binding: u32) -> String {
        let declaration = ThrongCascades::TYPE.description().map(|it| it.declaration()).unwrap_or_default();
        let variables = [
            "var<uniform> throng_cascades: ThrongCascades",
            "var throng_cascade_depths: texture_2d_array<f32>",
        ];
        declaration + &declarations(group, binding, &variables) + include_str!("cascades.wgsl")
    }

    /// The layout of those two bindings, for these stages.
    pub fn layout_entries(binding: u32, visibility: wgpu::ShaderStages) -> [BindGroupLayoutEntry; 2] {
        let uniforms = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: BYTES,
        };
        let depths = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        layout(binding, visibility, [uniforms, depths])
    }

    /// What goes in them.
    pub fn entries(&self, binding: u32) -> [BindGroupEntry<'_>; 2] {
        let uniforms = wgpu::BufferBinding { buffer: &self.uniforms, offset: self.offset, size: BYTES };
        entries(binding, [BindingResource::Buffer(uniforms), BindingResource::TextureView(&self.depths)])
    }
}
