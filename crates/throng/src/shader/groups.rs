//! The binding table, from which both the layouts and their WGSL are made.
//!
//! Drawing binds `Frame`, `Maps`, `Scene` and a group of its pass's own. `portable` allows a stage eight storage
//! buffers and sixteen textures, and uses them all. `downlevel` binds only the first two groups.

use throng_scene::internal::Record;
use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BindingType, BufferBindingType, ShaderStages, TextureFormat, TextureSampleType};

use super::flags::Flags;
use super::user_textures::Reading;
use crate::layout::describe::Shared;
use crate::layout::{descriptions, tables, work};

#[derive(Clone, Copy)]
enum Kind {
    /// A window on the frame's uniforms, placed by a dynamic offset.
    Uniform(&'static str),
    /// An array of this type.
    Read(&'static str),
    Write(&'static str),
    Images,
    /// One of a hook's textures.
    Users(Reading),
    Filtered,
    Floats,
    Integers,
    Depths(wgpu::TextureViewDimension),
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
            Self::Users(reading) => {
                texture(TextureSampleType::Float { filterable: !reading.is_unfiltered }, reading.dimension())
            }
            Self::Filtered => texture(TextureSampleType::Float { filterable: true }, D2),
            Self::Floats => texture(TextureSampleType::Float { filterable: false }, D2),
            Self::Integers => texture(TextureSampleType::Uint, D2),
            Self::Depths(dimension) => texture(TextureSampleType::Depth, dimension),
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
            Self::Images | Self::Users(Reading { is_plain: false, .. }) => {
                format!("var {name}: texture_2d_array<f32>")
            }
            Self::Filtered | Self::Floats | Self::Users(_) => format!("var {name}: texture_2d<f32>"),
            Self::Integers => format!("var {name}: texture_2d<u32>"),
            Self::Depths(D2) => format!("var {name}: texture_depth_2d"),
            Self::Depths(_) => format!("var {name}: texture_depth_2d_array"),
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
    /// With the flags of `Flags::HOST_MAP`.
    Frame(Flags),
    /// With the flags of `Flags::USER_TEXTURES`.
    Maps(Flags),
    Scene,
    /// The scene, with lists that can be written.
    Posing,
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
    /// With the flags that choose its bindings.
    Shade(Flags),
    Pyramid {
        compute: bool,
    },
    Fill {
        agents: bool,
        heights: bool,
    },
    Hold {
        moves: bool,
    },
    Composite {
        compute: bool,
    },
    /// With the flags that choose its bindings.
    Temporal(Flags),
}

/// The dynamic offsets of `Group::Frame`, in binding order.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Offsets {
    pub frame: u32,
    pub call: u32,
    pub lights: u32,
    /// A hook's uniforms, and those that it had in the view's last frame.
    pub user: [u32; 2],
    /// Only streamed instances' parts are uniforms.
    pub part: u32,
}

impl Offsets {
    pub fn as_slice(&self) -> &[u32] {
        bytemuck::cast_ref::<_, [u32; 6]>(self)
    }
}

impl Group {
    pub fn frame(flags: Flags) -> Self {
        Self::Frame(flags & Flags::HOST_MAP)
    }

    pub fn maps(flags: Flags) -> Self {
        Self::Maps(flags & Flags::USER_TEXTURES)
    }

    pub fn shade(flags: Flags) -> Self {
        Self::Shade(flags & (Flags::COMPUTE | Flags::ENCODE_SRGB | Flags::WIDE_COLOUR | Flags::SHEETS))
    }

    pub fn temporal(flags: Flags) -> Self {
        Self::Temporal(flags & (Flags::COMPUTE | Flags::ENCODE_SRGB))
    }

    fn bindings(self) -> Vec<(&'static str, Kind)> {
        use Kind::{
            Comparer, Depths, Filtered, Floats, Images, Integers, Read, Sampler, Stored, Uniform, Users,
            Write,
        };
        let (counts, counted) = (("counts", Write("atomic<u32>")), ("counted", Read("u32")));
        let (records, extras) = (("records", Read("Record")), ("extras", Read("vec4u")));
        let (vertices, tables) = (("vertices", Read("vec4u")), ("tables", Read("vec4u")));
        let visibility = ("visibility", Read("vec2u"));
        let nearest = |casters| ("nearest", Write(if casters { "atomic<u32>" } else { "atomic<u64>" }));
        let colours = |flags: Flags| {
            let format = if flags.contains(Flags::WIDE_COLOUR) {
                TextureFormat::Rgba32Float
            } else if flags.contains(Flags::ENCODE_SRGB) {
                TextureFormat::Rgba8Unorm
            } else {
                TextureFormat::Rgba16Float
            };
            ("colours", Stored(format))
        };
        let frame = ("frame", Uniform("Frame"));
        let filled = [("fill", Uniform("Fill")), ("records", Write("Record")), ("extras", Write("vec4u"))];
        match self {
            Self::Frame(flags) => {
                let hosts = Depths(if flags.contains(Flags::HOST_LAYERS) { D2Array } else { D2 });
                let own = [
                    frame,
                    ("call", Uniform("Call")),
                    ("lights", Uniform("Lights")),
                    ("uniforms", Uniform("Uniforms")),
                    ("throng_earlier_uniforms", Uniform("Uniforms")),
                    ("streamed_part", Uniform("Part")),
                    ("shadow_maps", Depths(D2Array)),
                    ("shadow_sampler", Comparer),
                    ("frame_rows", Integers),
                ];
                own.into_iter()
                    .chain(flags.contains(Flags::HOST_SHADOWS).then_some(("host_shadow_map", hosts)))
                    .collect()
            }
            Self::Maps(flags) => {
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
                // A mesh's rows are its clips, and an impostor's its texels.
                let rest = [("user_sampler", Sampler), ("model_rows", Integers)];
                let user =
                    user.into_iter().zip(0..).map(|(name, index)| (name, Users(Reading::of(flags, index))));
                maps.chain(user).chain(rest).collect()
            }
            Self::Scene | Self::Posing => {
                let read = [records, extras, vertices, ("indices", Read("u32")), tables];
                match self == Self::Scene {
                    true => [&read[..], &[("work", Read("u32")), ("list", Read("vec4u"))]].concat(),
                    false => {
                        [&read[..], &[("work", Write("u32")), ("list", Write("vec4u")), counts]].concat()
                    }
                }
            }
            Self::Cull => {
                vec![
                    records,
                    extras,
                    vertices,
                    ("pyramids", Read("f32")),
                    tables,
                    ("work", Write("u32")),
                    ("list", Write("vec4u")),
                    counts,
                ]
            }
            Self::Sieve => vec![counts],
            Self::Sieved => vec![counted],
            Self::Raster { casters } => {
                vec![counts, nearest(casters), ("handed", Write("Handed")), ("tile_queue", Write("Triangle"))]
            }
            Self::Handed { casters } => vec![counted, nearest(casters), ("handed", Read("Handed"))],
            Self::Shade(flags) => {
                let drawn = match flags.contains(Flags::COMPUTE) {
                    true => [visibility, ("shadow_depths", Read("f32"))],
                    false => [("seen_entries", Integers), ("seen_depths", Floats)],
                };
                let sheet = |name| (name, Stored(TextureFormat::Rgba32Uint));
                let sheets = [colours(flags), sheet("identities"), sheet("surfaces"), sheet("motions")];
                let written =
                    Flags::SHEETS.iter().zip(sheets).filter(|(flag, _)| flags.contains(*flag)).map(|it| it.1);
                [counts].into_iter().chain(drawn).chain(written).collect()
            }
            Self::Pyramid { compute } => {
                vec![
                    ("reduction", Uniform("Reduction")),
                    ("pyramids", Write("f32")),
                    if compute { visibility } else { ("depths", Floats) },
                ]
            }
            Self::Fill { agents, heights } => {
                let read = [("source", Read("u32")), ("counter", Read("u32"))];
                filled
                    .into_iter()
                    .chain(read)
                    .chain(agents.then_some(("source_rows", Read("vec4u"))))
                    .chain(heights.then_some(("heights", Floats)))
                    .collect()
            }
            Self::Hold { moves } => {
                let read = [("holders", Read("Record")), ("holder_extras", Read("vec4u"))];
                filled.into_iter().chain(read).chain(moves.then_some(("model_rows", Integers))).collect()
            }
            Self::Composite { compute } => {
                let depths = if compute { visibility } else { ("depths", Floats) };
                vec![
                    frame,
                    depths,
                    ("picture", Floats),
                    ("identities", Integers),
                    ("surfaces", Integers),
                    ("motions", Integers),
                ]
            }
            Self::Temporal(flags) => {
                let read = [
                    frame,
                    ("picture", Floats),
                    ("motions", Integers),
                    ("history", Filtered),
                    ("bilinear", Sampler),
                ];
                let written = [("next_history", Stored(TextureFormat::Rgba16Float)), colours(flags)];
                read.into_iter()
                    .chain(written.into_iter().filter(|_| flags.contains(Flags::COMPUTE)))
                    .collect()
            }
        }
    }

    /// Its declarations as group `number`, and the loaders of what its buffers hold.
    pub fn wgsl(self, number: usize) -> String {
        let declare = |(binding, (name, kind)): (usize, (&str, Kind))| {
            let rows = |list, fetch| descriptions(list).map(|it| it.row_loader(fetch)).collect::<String>();
            let words = |list| descriptions(list).map(|it| it.word_loader(name)).collect::<String>();
            let loaders = match name {
                "tables" => rows(tables::ROWS, ["tables[", "]"]),
                "vertices" => rows(tables::GEOMETRY, ["vertices[", "]"]),
                "frame_rows" => {
                    let fetch = "fn frame_row(at: u32) -> vec4u { return textureLoad(frame_rows, vec2u(at % ROW_TEXELS, at / ROW_TEXELS), 0); }\n";
                    [tables::CHANGES, &[Record::TYPE]].map(|list| rows(list, ["frame_row(", ")"])).concat()
                        + fetch
                }
                "work" => words(work::WORK),
                "source" => words(tables::SCATTER),
                _ if let Kind::Users(reading) = kind => reading.reader(name),
                _ => String::new(),
            };
            format!("@group({number}) @binding({binding}) {};\n{loaders}", kind.declaration(name))
        };
        self.bindings().into_iter().enumerate().map(declare).collect()
    }

    pub fn create(self, device: &wgpu::Device) -> wgpu::BindGroupLayout {
        let stages = match self {
            Self::Frame(_) | Self::Maps(_) | Self::Scene => {
                ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE
            }
            Self::Sieved | Self::Handed { .. } => ShaderStages::VERTEX_FRAGMENT,
            Self::Composite { .. } => ShaderStages::FRAGMENT,
            Self::Temporal(flags) if !flags.contains(Flags::COMPUTE) => ShaderStages::FRAGMENT,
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
