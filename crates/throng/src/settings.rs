//! How a renderer works, as opposed to what a scene shows.

use std::fmt;

use throng_scene::Camera;

use crate::tier::Tier;

/// Where instances are culled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cull {
    /// On the GPU if it has compute shaders.
    #[default]
    Auto,
    /// On the GPU, with a warning if that cannot be.
    Gpu,
    /// On the CPU, which uploads the survivors each frame and does no occlusion culling.
    Cpu,
    /// Nowhere. Levels are still chosen.
    Off,
}

/// How levels of detail are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lod {
    /// By pixels of error.
    #[default]
    Auto,
    /// The full mesh everywhere.
    Off,
    /// This level everywhere; past a model's last, its last.
    Level(usize),
}

/// Which rasteriser draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Raster {
    /// Compute where it can be used and should be faster.
    #[default]
    Auto,
    /// The hardware pipeline.
    Hardware,
    /// Compute, into a visibility buffer, with a warning if that cannot be.
    Compute,
}

impl fmt::Display for Raster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Hardware => "hardware",
            Self::Compute => "compute",
        })
    }
}

/// What the picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Show {
    /// The lit scene.
    #[default]
    Colour,
    /// A colour for each level.
    Levels,
    /// Triangles' edges, coloured by level.
    Wireframe,
    /// White where there is geometry, on black.
    Mask,
}

impl Show {
    /// The linear colour that [`Levels`](Self::Levels) gives a level where it faces the camera, for a legend.
    pub fn level_colour(level: usize) -> [f32; 3] {
        // `level_colour` in `lighting.wgsl`.
        [0.0, 0.333, 0.667].map(|phase| {
            let hue = 0.5 + 0.5 * (std::f32::consts::TAU * ((level % 16) as f32 * 0.381966 + phase)).cos();
            0.04 + 0.8 * hue * hue
        })
    }
}

/// A renderer's settings. Any may be changed between frames.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Where instances are culled.
    pub cull: Cull,
    /// Whether things behind others, and casters of shadows that are not seen, are culled. It changes the speed, never the picture.
    pub occlusion: bool,
    /// How levels are chosen.
    pub lod: Lod,
    /// Which rasteriser draws.
    pub raster: Raster,
    /// What the picture shows.
    pub show: Show,
    /// Whether each pass is timed, where the device has timestamps.
    pub timing: bool,
    /// The highest tier to use. `None` is the best the device has.
    pub tier: Option<Tier>,
    /// Bytes of GPU memory past which models and instances are dropped, with a note.
    pub memory_budget: Option<u64>,
    /// The side of each of the three shadow cascades, in texels.
    pub shadow_size: u32,
    /// Triangles wider or taller than this many pixels, at most 1,536, leave the compute rasteriser
    /// for the hardware. `None` is 64 or 1,536, as timing the two decides.
    pub compute_triangle_size: Option<u32>,
    /// Whether jittered frames are blended over time: by [`Renderer::render`](crate::Renderer::render), and by `prepare`
    /// for a target with a [view](crate::Target::view). A view with a jitter of your own is left to your filter.
    /// The picture then depends on earlier frames.
    pub temporal: bool,
    /// Culls and picks levels for this camera instead of the scene's, to inspect culling from outside.
    pub culling_camera: Option<Camera>,
    /// Bytes of GPU memory that impostors share: 256 MiB by default, and at most a quarter of `memory_budget`.
    /// Where they would need more, they are made smaller and take over further away.
    pub impostor_budget: u64,
    /// Whether a frame bakes every impostor that it shows, so that its picture does not depend on earlier frames.
    /// Otherwise only a renderer's first frame does, and later ones draw meshes until the baking catches up.
    pub wait_for_impostors: bool,
    /// Whether an upload of over a million instances is submitted to the queue in pieces, with waits, to bound
    /// staging memory. Everything that was recorded before must have been submitted.
    pub submit_large_uploads: bool,
    /// Whether materials' textures of 128 texels or more a side are compressed as they are uploaded, to a byte a texel
    /// and a small loss of quality. Those from KTX2 files are compressed whatever this says.
    pub compress_textures: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cull: Cull::Auto,
            occlusion: true,
            lod: Lod::Auto,
            raster: Raster::Auto,
            show: Show::Colour,
            timing: false,
            tier: None,
            memory_budget: None,
            shadow_size: 2048,
            compute_triangle_size: None,
            temporal: false,
            culling_camera: None,
            impostor_budget: 256 << 20,
            wait_for_impostors: false,
            submit_large_uploads: false,
            compress_textures: false,
        }
    }
}
