//! Which WGSL files, and which groups, make up each shader.

use super::flags::Flags;
use super::groups::Group;

const INSTANCE: &str = include_str!("instance.wgsl");
const CLIPS: [&str; 3] = [include_str!("clock.wgsl"), include_str!("cue.wgsl"), include_str!("tracks.wgsl")];
const STORE: &str = include_str!("../resident/instances/store.wgsl");
const VIEW: &str = include_str!("view.wgsl");
const SRGB: &str = include_str!("srgb.wgsl");
const PIXEL: &str = include_str!("pixel.wgsl");
const COVER: &str = include_str!("cover.wgsl");
const ENTRIES: &str = include_str!("../culling/entries.wgsl");
const MARKS: &str = include_str!("../culling/marks.wgsl");
const OCCLUSION: &str = include_str!("../culling/occlusion.wgsl");
const SUMS: &str = include_str!("../culling/sums.wgsl");
const CULLING: [&str; 6] =
    [INSTANCE, VIEW, ENTRIES, MARKS, OCCLUSION, include_str!("../culling/hidden.wgsl")];
const SCREEN: &str = include_str!("../raster/screen.wgsl");
const TARGET: &str = include_str!("../raster/compute/target.wgsl");
const WIDE: &str = include_str!("../raster/compute/wide.wgsl");
const NARROW: &str = include_str!("../raster/compute/narrow.wgsl");
const SIEVED: &str = include_str!("../raster/hardware/sieved.wgsl");
const OUTPUTS: &str = include_str!("../raster/forward/outputs.wgsl");
const VISIBLE: &str = include_str!("../shade/visible.wgsl");
const SKY: &str = include_str!("sky.wgsl");
const BLUR: &str = include_str!("blur.wgsl");
const VOXELS: &str = include_str!("../light/voxels.wgsl");
const HOSTS_DEPTH: &str = include_str!("../post/hosts_depth.wgsl");
/// From a stored vertex to a lit pixel.
const LOOKS: [&str; 21] = [
    INSTANCE,
    VIEW,
    CLIPS[0],
    CLIPS[1],
    CLIPS[2],
    include_str!("hook_api.wgsl"),
    include_str!("deform.wgsl"),
    include_str!("pose.wgsl"),
    include_str!("surface.wgsl"),
    include_str!("shadows.wgsl"),
    SKY,
    BLUR,
    include_str!("openness.wgsl"),
    include_str!("material.wgsl"),
    include_str!("lamps.wgsl"),
    include_str!("layer.wgsl"),
    include_str!("lighting.wgsl"),
    include_str!("motion.wgsl"),
    PIXEL,
    include_str!("impostor.wgsl"),
    SRGB,
];
/// From an entry of the list to its vertices.
const LISTED: [&str; 2] = [ENTRIES, include_str!("listed.wgsl")];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Fill,
    Hold,
    Judge,
    Scan,
    List,
    Pose,
    Pyramid,
    /// The compute rasteriser.
    Raster,
    Sieve,
    /// Puts sieved triangles in order.
    Order,
    /// The hardware rasteriser, where it only finds what covers each pixel.
    Shapes,
    Classify,
    Shade,
    /// The hardware rasteriser, where it shades too.
    Forward,
    Sky,
    Bake,
    /// Hands what has been shaded to a pass.
    Composite,
    Temporal,
    /// Blends transparent things.
    Layers,
    SkyMap,
    /// Puts instances into the sky's field.
    Splat,
    /// Lights that field.
    Trace,
}

impl Program {
    /// Those that a user's hooks become part of.
    pub const HOOKED: [Self; 5] = [Self::Raster, Self::Sieve, Self::Shapes, Self::Shade, Self::Forward];

    /// Whether it calls the hooks, or stand-ins for them.
    pub fn has_looks(self) -> bool {
        Self::HOOKED.contains(&self) || matches!(self, Self::Pose | Self::Classify | Self::Sky | Self::Bake)
    }

    /// Whether it writes the attachments of a pass through `written`.
    pub fn has_writes(self) -> bool {
        matches!(self, Self::Forward | Self::Sky | Self::Bake | Self::Composite | Self::Layers)
    }

    pub fn files(self, flags: Flags) -> Vec<&'static str> {
        let either = |flag, with, without| if flags.contains(flag) { with } else { without };
        let streamed = include_str!("../raster/forward/streamed.wgsl");
        let store = either(Flags::NARROW, NARROW, WIDE);
        let own: &[&[&str]] = match self {
            Self::Fill => &[&[
                INSTANCE,
                STORE,
                include_str!("../resident/instances/expand.wgsl"),
                include_str!("../resident/instances/grow.wgsl"),
            ]],
            Self::Hold => &[&CLIPS, &[INSTANCE, STORE, include_str!("../resident/instances/hold.wgsl")]],
            Self::Pose => &[&LISTED, &[include_str!("../posing/posing.wgsl")]],
            Self::Judge => &[&CULLING, &[SUMS, include_str!("../culling/judge.wgsl")]],
            Self::Scan => &[&[SUMS, include_str!("../culling/scan.wgsl")]],
            Self::List => &[&CULLING, &[SUMS, include_str!("../culling/list.wgsl")]],
            Self::Pyramid => &[&[OCCLUSION, include_str!("../culling/pyramid.wgsl")]],
            Self::Raster => {
                let (cards, triangles) = (
                    include_str!("../raster/compute/cards.wgsl"),
                    include_str!("../raster/compute/triangles.wgsl"),
                );
                &[
                    &LISTED,
                    &[
                        MARKS,
                        SCREEN,
                        TARGET,
                        store,
                        either(Flags::IMPOSTOR, cards, triangles),
                        include_str!("../raster/compute/kernels.wgsl"),
                    ],
                ]
            }
            Self::Sieve => &[&LISTED, &[MARKS, SCREEN, SUMS, include_str!("../raster/hardware/sieve.wgsl")]],
            Self::Order => &[&[ENTRIES, SUMS, include_str!("../raster/hardware/order.wgsl")]],
            Self::Shapes => {
                let (cards, meshes) = (
                    include_str!("../raster/hardware/cards.wgsl"),
                    include_str!("../raster/hardware/shapes.wgsl"),
                );
                let handed = include_str!("../raster/compute/handed.wgsl");
                &[
                    &LISTED,
                    &[
                        either(Flags::COMPUTE, TARGET, ""),
                        either(Flags::COMPUTE, store, ""),
                        either(Flags::COMPUTE, handed, SIEVED),
                        either(Flags::IMPOSTOR, cards, meshes),
                    ],
                ]
            }
            Self::Classify => &[&LISTED, &[MARKS, VISIBLE, include_str!("../shade/classify.wgsl")]],
            Self::Shade => &[&LISTED, &[VISIBLE, include_str!("../shade/shade.wgsl")]],
            Self::Forward => {
                let (cards, meshes) = (
                    include_str!("../raster/forward/cards.wgsl"),
                    include_str!("../raster/forward/meshes.wgsl"),
                );
                let pulled = [LISTED[0], LISTED[1], SIEVED, include_str!("../raster/forward/pulled.wgsl")];
                let source = if flags.contains(Flags::STREAMED) { vec![streamed] } else { pulled.to_vec() };
                return [&LOOKS[..], &source, &[OUTPUTS, either(Flags::IMPOSTOR, cards, meshes)]].concat();
            }
            Self::Sky => &[&[COVER, include_str!("../raster/forward/sky.wgsl")]],
            Self::Bake => &[&[
                streamed,
                OUTPUTS,
                include_str!("../raster/forward/meshes.wgsl"),
                include_str!("../raster/bake.wgsl"),
            ]],
            Self::Composite => {
                &[&[INSTANCE, SRGB, PIXEL, COVER, HOSTS_DEPTH, include_str!("../post/composite.wgsl")]]
            }
            Self::Layers => {
                &[&[INSTANCE, SRGB, PIXEL, COVER, HOSTS_DEPTH, include_str!("../post/layers.wgsl")]]
            }
            Self::SkyMap => {
                &[&[COVER, include_str!("../light/sky_map.wgsl"), include_str!("../light/atmosphere.wgsl")]]
            }
            Self::Splat => &[&[INSTANCE, BLUR, VOXELS, include_str!("../light/splat.wgsl")]],
            Self::Trace => &[&[SKY, VOXELS, include_str!("../light/trace.wgsl")]],
            Self::Temporal => &[&[SRGB, COVER, include_str!("../post/temporal.wgsl")]],
        };
        [&LOOKS[..if self.has_looks() { LOOKS.len() } else { 0 }], &own.concat()].concat()
    }

    pub fn groups(self, flags: Flags) -> Vec<Group> {
        let [compute, is_layered, is_streamed] =
            [Flags::COMPUTE, Flags::LAYERED, Flags::STREAMED].map(|it| flags.contains(it));
        let drawing = |own| vec![Group::frame(flags), Group::maps(flags), Group::Scene, own];
        match self {
            Self::Fill => vec![Group::Fill {
                agents: flags.contains(Flags::RICH),
                heights: flags.contains(Flags::HEIGHTS),
            }],
            Self::Hold => vec![Group::Hold { moves: flags.contains(Flags::SKIN) }],
            Self::Pose => vec![Group::frame(flags), Group::maps(flags), Group::Posing],
            Self::Judge | Self::Scan | Self::List => vec![Group::frame(flags), Group::Cull],
            Self::Pyramid => vec![Group::Pyramid { compute }],
            Self::Raster if flags.contains(Flags::NARROW) => {
                vec![Group::frame(flags), Group::maps(flags), Group::raster(flags)]
            }
            Self::Raster => drawing(Group::raster(flags)),
            Self::Sieve | Self::Order => drawing(Group::Sieve),
            Self::Shapes if compute => drawing(Group::handed(flags)),
            Self::Classify => drawing(Group::classify(flags)),
            Self::Shade => drawing(Group::shade(flags)),
            Self::Sky | Self::Bake => vec![Group::frame(flags), Group::maps(flags)],
            Self::Forward if is_layered && is_streamed => {
                vec![Group::frame(flags), Group::maps(flags), Group::Peel { is_sieved: false }]
            }
            Self::Forward if is_layered => drawing(Group::Peel { is_sieved: true }),
            Self::Forward if is_streamed => vec![Group::frame(flags), Group::maps(flags)],
            Self::Shapes | Self::Forward => drawing(Group::Sieved),
            Self::Composite => vec![Group::Composite(flags & Flags::ROUTE)],
            Self::Temporal => vec![Group::temporal(flags)],
            Self::Layers => vec![Group::layers(flags)],
            Self::SkyMap => vec![Group::SkyMap { is_cube: flags.contains(Flags::CUBE) }],
            Self::Splat => vec![Group::frame(flags), Group::Splat],
            Self::Trace => vec![Group::frame(flags), Group::Trace],
        }
    }
}
