//! The binding table, from which both the layouts and their WGSL are made.
//!
//! Drawing binds `Frame`, `Maps`, `Scene` and a group of its pass's own. `portable` allows a stage eight storage
//! buffers and sixteen textures, and may use them all. `downlevel` binds only the first two groups.

use throng_scene::internal::Record;
use wgpu::TextureViewDimension::{Cube, D2, D2Array, D3};
use wgpu::{BindingType, BufferBindingType, ShaderStages, TextureFormat, TextureSampleType};

use super::flags::Flags;
use super::user_textures::Reading;
use crate::layout::describe::Shared;
use crate::layout::light::Lamp;
use crate::layout::{descriptions, tables, work};

const USER_TEXTURES: [&str; 4] = ["user_texture_0", "user_texture_1", "user_texture_2", "user_texture_3"];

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
    Filtered(wgpu::TextureViewDimension),
    Floats,
    Integers,
    Depths(wgpu::TextureViewDimension),
    Sampler,
    Comparer,
    Stored(TextureFormat),
    StoredVoxels,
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
        let access = wgpu::StorageTextureAccess::WriteOnly;
        let stored = |format, view_dimension| BindingType::StorageTexture { access, format, view_dimension };
        match self {
            Self::Uniform(_) => buffer(BufferBindingType::Uniform),
            Self::Read(_) => buffer(BufferBindingType::Storage { read_only: true }),
            Self::Write(_) => buffer(BufferBindingType::Storage { read_only: false }),
            Self::Images => texture(TextureSampleType::Float { filterable: true }, D2Array),
            Self::Users(reading) => {
                texture(TextureSampleType::Float { filterable: !reading.is_unfiltered }, reading.dimension())
            }
            Self::Filtered(dimension) => texture(TextureSampleType::Float { filterable: true }, dimension),
            Self::Floats => texture(TextureSampleType::Float { filterable: false }, D2),
            Self::Integers => texture(TextureSampleType::Uint, D2),
            Self::Depths(dimension) => texture(TextureSampleType::Depth, dimension),
            Self::Sampler => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
            Self::Comparer => BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
            Self::Stored(format) => stored(format, D2),
            Self::StoredVoxels => stored(TextureFormat::Rgba16Float, D3),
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
            Self::Filtered(D3) => format!("var {name}: texture_3d<f32>"),
            Self::Filtered(Cube) => format!("var {name}: texture_cube<f32>"),
            Self::StoredVoxels => format!("var {name}: texture_storage_3d<rgba16float, write>"),
            Self::Filtered(_) | Self::Floats | Self::Users(_) => format!("var {name}: texture_2d<f32>"),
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
    /// With the flags of `Flags::FRAME_TEXTURES`.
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
    /// For drawing what lies behind a layer: from the sieved list, or else from streams.
    Peel {
        is_sieved: bool,
    },
    /// These two have the flags of casters, of layers and of the board. With a board, the first includes the scene.
    Raster(Flags),
    Handed(Flags),
    /// These two have the flags that choose their bindings.
    Classify(Flags),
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
    /// With the flags of the route.
    Composite(Flags),
    /// With the flags that choose its bindings.
    Temporal(Flags),
    /// Likewise.
    Layers(Flags),
    SkyMap {
        is_cube: bool,
    },
    Splat,
    Trace,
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
    const SHADING: Flags =
        Flags::ROUTE.union(Flags::ENCODE_SRGB).union(Flags::WIDE_COLOUR).union(Flags::SHEETS);
    const RASTER: Flags = Flags::CASTERS.union(Flags::LAYERED).union(Flags::NARROW);

    pub fn frame(flags: Flags) -> Self {
        Self::Frame(flags & Flags::FRAME_TEXTURES)
    }

    pub fn maps(flags: Flags) -> Self {
        Self::Maps(flags & Flags::USER_TEXTURES)
    }

    pub fn classify(flags: Flags) -> Self {
        Self::Classify(flags & Self::SHADING)
    }

    pub fn shade(flags: Flags) -> Self {
        Self::Shade(flags & Self::SHADING)
    }

    pub fn temporal(flags: Flags) -> Self {
        Self::Temporal(flags & (Flags::COMPUTE | Flags::ENCODE_SRGB))
    }

    pub fn raster(flags: Flags) -> Self {
        Self::Raster(flags & Self::RASTER)
    }

    pub fn handed(flags: Flags) -> Self {
        Self::Handed(flags & Self::RASTER)
    }

    pub fn layers(flags: Flags) -> Self {
        let own = Flags::COMPUTE | Flags::ENCODE_SRGB | Flags::WIDE_COLOUR;
        Self::Layers(flags & if flags.contains(Flags::HOSTED) { Flags::HOSTED } else { own })
    }

    /// How many textures it has that are read.
    pub fn textures(self) -> u32 {
        self.bindings().iter().filter(|it| matches!(it.1.binding_type(), BindingType::Texture { .. })).count()
            as u32
    }

    fn bindings(self) -> Vec<(&'static str, Kind)> {
        use Kind::{
            Comparer, Depths, Filtered, Floats, Images, Integers, Read, Sampler, Stored, StoredVoxels,
            Uniform, Users, Write,
        };
        let (counts, counted) = (("counts", Write("atomic<u32>")), ("counted", Read("u32")));
        let (records, extras) = (("records", Read("Record")), ("extras", Read("vec4u")));
        let (vertices, tables) = (("vertices", Read("vec4u")), ("tables", Read("vec4u")));
        let visibility = |flags: Flags| {
            ("visibility", if flags.contains(Flags::NARROW) { Integers } else { Read("vec2u") })
        };
        let scene = |work, list| {
            [records, extras, vertices, ("indices", Read("u32")), tables, ("work", work), ("list", list)]
        };
        let nearest = |flags: Flags| {
            ("nearest", Write(if flags.contains(Flags::CASTERS) { "atomic<u32>" } else { "atomic<u64>" }))
        };
        let solid = |flags: Flags| flags.contains(Flags::LAYERED).then_some(visibility(flags));
        let sky_sampler = ("sky_sampler", Sampler);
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
                    sky_sampler,
                ];
                let optional = [
                    (Flags::HOST_SHADOWS, ("host_shadow_map", hosts)),
                    (Flags::SKY_MAP, ("sky_map", Filtered(D2))),
                    (Flags::OCCLUDED, ("field_light", Filtered(D3))),
                    (Flags::OCCLUDED, ("own_openness_atlas", Filtered(D3))),
                    (Flags::LAMP_SHADOWS, ("lamp_maps", Depths(D2Array))),
                ];
                own.into_iter()
                    .chain(optional.into_iter().filter(|it| flags.contains(it.0)).map(|it| it.1))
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
                let maps = maps
                    .into_iter()
                    .zip(samplers)
                    .flat_map(|(map, sampler)| [(map, Images), (sampler, Sampler)]);
                // A mesh's rows are its clips, and an impostor's its texels.
                let rest = [("user_sampler", Sampler), ("model_rows", Integers)];
                let user = USER_TEXTURES
                    .into_iter()
                    .zip(0..)
                    .filter_map(|(name, index)| Some((name, Users(Reading::of(flags, index)?))));
                maps.chain(user).chain(rest).collect()
            }
            Self::Scene => scene(Read("u32"), Read("vec4u")).into(),
            Self::Posing => scene(Write("u32"), Write("vec4u")).into_iter().chain([counts]).collect(),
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
            Self::Peel { is_sieved } => {
                is_sieved.then_some(counted).into_iter().chain([("peeled", Integers)]).collect()
            }
            Self::Raster(flags) if flags.contains(Flags::NARROW) => {
                scene(Read("u32"), Write("vec4u")).into_iter().chain([counts]).chain(solid(flags)).collect()
            }
            Self::Handed(flags) if flags.contains(Flags::NARROW) => {
                [counted, counts].into_iter().chain(solid(flags)).collect()
            }
            Self::Raster(flags) => {
                let queues = [("handed", Write("Handed")), ("tile_queue", Write("Triangle"))];
                [counts, nearest(flags)].into_iter().chain(solid(flags)).chain(queues).collect()
            }
            Self::Handed(flags) => [counted, nearest(flags)]
                .into_iter()
                .chain(solid(flags))
                .chain([("handed", Read("Handed"))])
                .collect(),
            Self::Classify(flags) | Self::Shade(flags) => {
                let drawn = match [Flags::COMPUTE, Flags::NARROW].map(|it| flags.contains(it)) {
                    [_, true] => vec![visibility(flags)],
                    [true, _] => vec![visibility(flags), ("shadow_depths", Read("f32"))],
                    _ => vec![("seen_entries", Integers), ("seen_depths", Floats)],
                };
                let counts = if self == Self::Shade(flags) { counted } else { counts };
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
                    if compute { visibility(Flags::COMPUTE) } else { ("depths", Floats) },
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
            Self::Composite(flags) => {
                let depths =
                    if flags.contains(Flags::COMPUTE) { visibility(flags) } else { ("depths", Floats) };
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
                    ("history", Filtered(D2)),
                    ("bilinear", Sampler),
                ];
                let written = [("next_history", Stored(TextureFormat::Rgba16Float)), colours(flags)];
                read.into_iter()
                    .chain(written.into_iter().filter(|_| flags.contains(Flags::COMPUTE)))
                    .collect()
            }
            Self::Layers(flags) => {
                let layers = ["layer_0", "layer_1", "layer_2", "layer_3"].map(|name| (name, Integers));
                let own = [("picture", Floats), ("depths", Floats)]
                    .into_iter()
                    .filter(|_| !flags.contains(Flags::HOSTED));
                let read = [frame].into_iter().chain(layers).chain([("cover_behind", Floats)]).chain(own);
                read.chain(flags.contains(Flags::COMPUTE).then(|| colours(flags))).collect()
            }
            Self::SkyMap { is_cube } => {
                vec![
                    ("filtering", Uniform("Filtering")),
                    ("source_map", Filtered(if is_cube { Cube } else { D2 })),
                    sky_sampler,
                ]
            }
            Self::Splat => vec![
                records,
                extras,
                ("occluders", Read("u32")),
                ("sums", Write("atomic<u32>")),
                ("splats", Write("Splat")),
                ("splat_jobs", Read("SplatJob")),
                ("occludings", Read("Occluding")),
            ],
            Self::Trace => vec![
                ("summed", Read("u32")),
                ("written_voxels", StoredVoxels),
                ("field_matter", Filtered(D3)),
                ("field_glow", Filtered(D3)),
            ],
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
                    [tables::CHANGES, &[Record::TYPE, Lamp::TYPE]]
                        .map(|list| rows(list, ["frame_row(", ")"]))
                        .concat()
                        + fetch
                }
                "list" if let Self::Raster(_) = self => {
                    descriptions(work::QUEUED).map(|it| it.row_storer(name)).collect()
                }
                "visibility" => {
                    let read = match kind {
                        Kind::Integers => {
                            "textureLoad(visibility, vec2u(at % VISIBILITY_ROW, at / VISIBILITY_ROW), 0).xy"
                        }
                        _ => "visibility[at]",
                    };
                    format!("fn visibility_at(at: u32) -> vec2u {{ return {read}; }}\n")
                }
                "work" => words(work::WORK),
                "source" => words(tables::SCATTER),
                _ if let Kind::Users(reading) = kind => reading.reader(name),
                _ => String::new(),
            };
            format!("@group({number}) @binding({binding}) {};\n{loaders}", kind.declaration(name))
        };
        let is_absent =
            |it: &(usize, &str)| matches!(self, Self::Maps(flags) if Reading::of(flags, it.0).is_none());
        let absent =
            USER_TEXTURES.into_iter().enumerate().filter(is_absent).map(|it| Reading::stand_in(it.1));
        let has_board =
            matches!(self, Self::Raster(flags) | Self::Handed(flags) if flags.contains(Flags::NARROW));
        let queued = descriptions(work::QUEUED).filter(|_| has_board).map(|it| it.row_loader(["list[", "]"]));
        self.bindings().into_iter().enumerate().map(declare).chain(absent).chain(queued).collect()
    }

    pub fn create(self, device: &wgpu::Device) -> wgpu::BindGroupLayout {
        let stages = match self {
            Self::Frame(_) | Self::Maps(_) | Self::Scene => {
                ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE
            }
            Self::Sieved | Self::Peel { .. } | Self::Handed(_) | Self::Composite(_) => {
                ShaderStages::VERTEX_FRAGMENT
            }
            Self::SkyMap { .. } => ShaderStages::FRAGMENT,
            Self::Temporal(flags) | Self::Layers(flags) if !flags.contains(Flags::COMPUTE) => {
                ShaderStages::FRAGMENT
            }
            _ => ShaderStages::COMPUTE,
        };
        let entry = |(binding, (_, kind)): (u32, (&str, Kind))| {
            let visibility = match (self, kind) {
                // Vertex shaders may not write.
                (_, Kind::Write(_)) => stages - ShaderStages::VERTEX,
                // The board is the fragment shader's eighth buffer.
                (Self::Handed(flags), Kind::Read(_)) if flags.contains(Flags::NARROW) => ShaderStages::VERTEX,
                _ => stages,
            };
            wgpu::BindGroupLayoutEntry { binding, visibility, ty: kind.binding_type(), count: None }
        };
        let entries: Vec<_> = (0..).zip(self.bindings()).map(entry).collect();
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("throng"),
            entries: &entries,
        })
    }
}
