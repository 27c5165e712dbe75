//! The binding table.
//!
//! | Group | Holds | Storage buffers |
//! |---|---|--:|
//! | 0 | Windows on the frame's uniforms; shadow maps; held poses | 0 |
//! | 1 | A material's maps, the user's textures, the motion table, the impostor atlas | 0 |
//! | 2 | One page's records, survivors and bins, and if needed its parameters and playbacks | 3 or 5 |
//! | 3 | The compute rasteriser's geometry, queues and targets; or what deferred surfaces kept | up to 8 |
//!
//! `downlevel` binds groups 0 and 1, and only `native` has buffers in group 3. Culling has a single
//! group of eight storage buffers.

use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BindingType, BufferBindingType, ShaderStages, TextureFormat, TextureSampleType};

use super::flags::Flags;

const fn buffer(ty: BufferBindingType, has_dynamic_offset: bool) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }
}

const fn texture(sample_type: TextureSampleType, view_dimension: wgpu::TextureViewDimension) -> BindingType {
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

const fn written(format: TextureFormat) -> BindingType {
    BindingType::StorageTexture { access: wgpu::StorageTextureAccess::WriteOnly, format, view_dimension: D2 }
}

/// A window on the frame's uniforms, placed by a dynamic offset.
const UNIFORM: BindingType = buffer(BufferBindingType::Uniform, true);
const READ: BindingType = buffer(BufferBindingType::Storage { read_only: true }, false);
const WRITE: BindingType = buffer(BufferBindingType::Storage { read_only: false }, false);
const FILTERED: BindingType = texture(TextureSampleType::Float { filterable: true }, D2);
const FLOATS: BindingType = texture(TextureSampleType::Float { filterable: false }, D2);
const INTEGERS: BindingType = texture(TextureSampleType::Uint, D2);
const DEPTH_LAYERS: BindingType = texture(TextureSampleType::Depth, D2Array);
const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
const COMPARER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Frame,
    Material,
    Page { parameters: bool },
    Kept,
    Raster,
    Handed,
    Shade { half_float: bool, ids: bool },
    Receivers,
    Cull,
    Pyramid { from_visibility: bool },
    Fill,
    Post { from_visibility: bool },
}

impl Group {
    pub fn shade(flags: Flags) -> Self {
        if flags.contains(Flags::RECEIVERS) {
            return Self::Receivers;
        }
        Self::Shade { half_float: flags.contains(Flags::HALF_FLOAT), ids: flags.contains(Flags::IDS) }
    }

    pub fn bindings(self) -> Vec<(u32, BindingType)> {
        let numbered = |types: &[BindingType]| (0..).zip(types.iter().copied()).collect();
        match self {
            Self::Frame => numbered(&[[UNIFORM; 6].as_slice(), &[DEPTH_LAYERS, COMPARER, FLOATS]].concat()),
            Self::Material => numbered(
                &[[FILTERED, SAMPLER].repeat(6), vec![FILTERED; 4], vec![SAMPLER, FLOATS, INTEGERS]].concat(),
            ),
            Self::Page { parameters } => numbered(&[READ].repeat(if parameters { 5 } else { 3 })),
            Self::Kept => numbered(&[INTEGERS, FLOATS]),
            Self::Raster => numbered(&[READ, READ, READ, WRITE, READ, WRITE, WRITE, WRITE]),
            Self::Handed => vec![(0, READ), (1, READ), (3, WRITE), (5, READ), (7, READ)],
            Self::Shade { half_float, ids } => {
                let format = if half_float { TextureFormat::Rgba16Float } else { TextureFormat::Rgba8Unorm };
                let always = [(0, READ), (1, READ), (3, READ), (5, READ), (6, written(format))];
                always.into_iter().chain(ids.then_some((7, written(TextureFormat::Rgba32Uint)))).collect()
            }
            Self::Receivers => vec![(0, READ), (1, READ), (3, READ), (5, WRITE)],
            Self::Cull => numbered(&[UNIFORM, READ, READ, READ, READ, WRITE, WRITE, WRITE, WRITE]),
            Self::Pyramid { from_visibility } => {
                numbered(&[UNIFORM, WRITE, if from_visibility { READ } else { FLOATS }])
            }
            Self::Fill => numbered(&[UNIFORM, READ, WRITE, WRITE, WRITE]),
            Self::Post { from_visibility: true } => numbered(&[UNIFORM, READ]),
            Self::Post { from_visibility: false } => numbered(&[UNIFORM, FLOATS, FLOATS, FILTERED, SAMPLER]),
        }
    }

    pub fn create(self, device: &wgpu::Device) -> wgpu::BindGroupLayout {
        let stages = match self {
            Self::Frame | Self::Material | Self::Page { .. } => {
                ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE
            }
            Self::Handed => ShaderStages::VERTEX_FRAGMENT,
            Self::Kept | Self::Post { .. } => ShaderStages::FRAGMENT,
            _ => ShaderStages::COMPUTE,
        };
        let entry = |(binding, ty)| {
            // Vertex shaders may not write.
            let visibility = if ty == WRITE { stages - ShaderStages::VERTEX } else { stages };
            wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
        };
        let entries: Vec<_> = self.bindings().into_iter().map(entry).collect();
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("throng"),
            entries: &entries,
        })
    }
}
