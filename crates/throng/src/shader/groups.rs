//! The binding table, from which both the layouts and their WGSL are made.
//!
//! Drawing binds `Frame`, `Maps`, `Scene` and a group of its pass's own. `portable` allows a stage eight storage
//! buffers and sixteen textures, and uses them all. `downlevel` binds only the first two groups.

use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BindingType, BufferBindingType, ShaderStages, TextureFormat, TextureSampleType};

use super::flags::Flags;
use crate::layout::describe::{Description, Type};
use crate::layout::{descriptions, tables, work};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A window on the frame's uniforms, placed by a dynamic offset.
    Uniform(&'static str),
    /// An array of this type.
    Read(&'static str),
    Write(&'static str),
    Images,
    Filtered,
    Floats,
    Integers,
    Depths,
    Sampler,
    Comparer,
    Stored(TextureFormat),
}

impl Kind {
    fn binding_type(self) -> BindingType {
        let buffer = |ty| BindingType::Buffer {
            ty,
            has_dynamic_offset: ty == BufferBindingType::Uniform,
            min_binding_size: None,
        };
        let texture = |sample_type, view_dimension| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        };
        match self {
            Self::Uniform(_) => buffer(BufferBindingType::Uniform),
            Self::Read(_) => buffer(BufferBindingType::Storage { read_only: true }),
            Self::Write(_) => buffer(BufferBindingType::Storage { read_only: false }),
            Self::Images => texture(TextureSampleType::Float { filterable: true }, D2Array),
            Self::Filtered => texture(TextureSampleType::Float { filterable: true }, D2),
            Self::Floats => texture(TextureSampleType::Float { filterable: false }, D2),
            Self::Integers => texture(TextureSampleType::Uint, D2),
            Self::Depths => texture(TextureSampleType::Depth, D2Array),
            Self::Sampler => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
            Self::Comparer => BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
            Self::Stored(format) => BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format,
                view_dimension: D2,
            },
        }
    }

    fn declaration(self, name: &str) -> String {
        match self {
            Self::Uniform(kind) => format!("var<uniform> {name}: {kind}"),
            Self::Read(kind) => format!("var<storage, read> {name}: array<{kind}>"),
            Self::Write(kind) => format!("var<storage, read_write> {name}: array<{kind}>"),
            Self::Images => format!("var {name}: texture_2d_array<f32>"),
            Self::Filtered | Self::Floats => format!("var {name}: texture_2d<f32>"),
            Self::Integers => format!("var {name}: texture_2d<u32>"),
            Self::Depths => format!("var {name}: texture_depth_2d_array"),
            Self::Sampler => format!("var {name}: sampler"),
            Self::Comparer => format!("var {name}: sampler_comparison"),
            Self::Stored(format) => {
                format!("var {name}: texture_storage_2d<{}, write>", format!("{format:?}").to_lowercase())
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Frame,
    Maps,
    Scene,
    Cull,
    Sieve,
    /// For drawing what was sieved.
    Sieved,
    Raster {
        casters: bool,
    },
    Handed {
        casters: bool,
    },
    Shade {
        compute: bool,
        encoded: bool,
        ids: bool,
    },
    Pyramid {
        compute: bool,
    },
    Fill,
    Post {
        compute: bool,
    },
}

/// The dynamic offsets of `Group::Frame`, in binding order.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Offsets {
    pub frame: u32,
    pub call: u32,
    pub lights: u32,
    pub user: u32,
    /// Only streamed instances' parts are uniforms.
    pub part: u32,
}

impl Offsets {
    pub fn as_slice(&self) -> &[u32] {
        bytemuck::cast_ref::<_, [u32; 5]>(self)
    }
}

impl Group {
    pub fn shade(flags: Flags) -> Self {
        let [compute, encoded, ids] =
            [Flags::COMPUTE, Flags::ENCODE_SRGB, Flags::IDS].map(|flag| flags.contains(flag));
        Self::Shade { compute, encoded, ids }
    }

    fn bindings(self) -> Vec<(&'static str, Kind)> {
        use Kind::{
            Comparer, Depths, Filtered, Floats, Images, Integers, Read, Sampler, Stored, Uniform, Write,
        };
        let (counts, counted) = (("counts", Write("atomic<u32>")), ("counted", Read("u32")));
        let (records, extras) = (("records", Read("Record")), ("extras", Read("vec4u")));
        let (vertices, tables) = (("vertices", Read("vec4u")), ("tables", Read("vec4u")));
        let visibility = ("visibility", Read("vec2u"));
        let nearest = |casters| ("nearest", Write(if casters { "atomic<u32>" } else { "atomic<u64>" }));
        match self {
            Self::Frame => vec![
                ("frame", Uniform("Frame")),
                ("call", Uniform("Call")),
                ("lights", Uniform("Lights")),
                ("uniforms", Uniform("Uniforms")),
                ("streamed_part", Uniform("Part")),
                ("shadow_maps", Depths),
                ("shadow_sampler", Comparer),
                ("held_poses", Floats),
            ],
            Self::Maps => {
                let maps =
                    ["colour_map", "metal_map", "normal_map", "occlusion_map", "emissive_map", "light_map"];
                let samplers = [
                    "colour_sampler",
                    "metal_sampler",
                    "normal_sampler",
                    "occlusion_sampler",
                    "emissive_sampler",
                    "light_sampler",
                ];
                let user = ["user_texture_0", "user_texture_1", "user_texture_2", "user_texture_3"];
                let maps = maps
                    .into_iter()
                    .zip(samplers)
                    .flat_map(|(map, sampler)| [(map, Images), (sampler, Sampler)]);
                let rest =
                    [("user_sampler", Sampler), ("motion_table", Floats), ("impostor_atlas", Integers)];
                maps.chain(user.map(|name| (name, Images))).chain(rest).collect()
            }
            Self::Scene => {
                vec![
                    records,
                    extras,
                    vertices,
                    ("indices", Read("u32")),
                    tables,
                    ("work", Read("u32")),
                    ("list", Read("Entry")),
                ]
            }
            Self::Cull => {
                vec![
                    records,
                    extras,
                    vertices,
                    ("pyramids", Read("f32")),
                    tables,
                    ("work", Write("u32")),
                    ("list", Write("Entry")),
                    counts,
                ]
            }
            Self::Sieve => vec![counts],
            Self::Sieved => vec![counted],
            Self::Raster { casters } => {
                vec![counts, nearest(casters), ("handed", Write("Handed")), ("tile_queue", Write("Triangle"))]
            }
            Self::Handed { casters } => vec![counted, nearest(casters), ("handed", Read("Handed"))],
            Self::Shade { compute, encoded, ids } => {
                let drawn = match compute {
                    true => [visibility, ("shadow_depths", Read("f32"))],
                    false => [("seen_entries", Integers), ("seen_depths", Floats)],
                };
                let colours =
                    Stored(if encoded { TextureFormat::Rgba8Unorm } else { TextureFormat::Rgba16Float });
                let identities = ids.then_some(("identities", Stored(TextureFormat::Rgba32Uint)));
                [counts].into_iter().chain(drawn).chain([("colours", colours)]).chain(identities).collect()
            }
            Self::Pyramid { compute } => {
                vec![
                    ("reduction", Uniform("Reduction")),
                    ("pyramids", Write("f32")),
                    if compute { visibility } else { ("depths", Floats) },
                ]
            }
            Self::Fill => {
                vec![
                    ("fill", Uniform("Fill")),
                    ("source", Read("u32")),
                    ("records", Write("Record")),
                    ("extras", Write("vec4u")),
                ]
            }
            Self::Post { compute: true } => vec![("blending", Uniform("Blending")), visibility],
            Self::Post { compute: false } => vec![
                ("blending", Uniform("Blending")),
                ("picture", Floats),
                ("depths", Floats),
                ("history", Filtered),
                ("bilinear", Sampler),
            ],
        }
    }

    /// Its declarations as group `number`, and the loaders of what its buffers hold.
    pub fn wgsl(self, number: usize) -> String {
        let declare = |(binding, (name, kind)): (usize, (&str, Kind))| {
            let each = |list: &'static [Type], loader: fn(&'static Description, &str) -> String| {
                descriptions(list).map(|description| loader(description, name)).collect::<String>()
            };
            let loaders = match name {
                "tables" => each(tables::ROWS, Description::row_loader),
                "vertices" => each(tables::GEOMETRY, Description::row_loader),
                "work" => each(work::WORK, Description::word_loader),
                "source" => each(tables::SCATTER, Description::word_loader),
                _ => String::new(),
            };
            format!("@group({number}) @binding({binding}) {};\n{loaders}", kind.declaration(name))
        };
        self.bindings().into_iter().enumerate().map(declare).collect()
    }

    pub fn create(self, device: &wgpu::Device) -> wgpu::BindGroupLayout {
        let stages = match self {
            Self::Frame | Self::Maps | Self::Scene => ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE,
            Self::Sieved | Self::Handed { .. } => ShaderStages::VERTEX_FRAGMENT,
            Self::Post { .. } => ShaderStages::FRAGMENT,
            _ => ShaderStages::COMPUTE,
        };
        let entry = |(binding, (_, kind)): (u32, (&str, Kind))| {
            // Vertex shaders may not write.
            let visibility =
                if matches!(kind, Kind::Write(_)) { stages - ShaderStages::VERTEX } else { stages };
            wgpu::BindGroupLayoutEntry { binding, visibility, ty: kind.binding_type(), count: None }
        };
        let entries: Vec<_> = (0..).zip(self.bindings()).map(entry).collect();
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("throng"),
            entries: &entries,
        })
    }
}
