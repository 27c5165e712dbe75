//! The command line.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use throng::{Lod, Settings};

/// The rate of scene time in `bench`, and in `render` unless `--fps` is given.
pub const FRAMES_PER_SECOND: f64 = 60.0;

const EXAMPLES: &str = "\
Examples:
  throng render forest --count 20000 -o forest.png   Draw a built-in scene
  throng render park.toml -o park.png                Draw a scene file
  throng render oak.glb -o oak.png                   Draw one model, framed
  throng bench park.toml                             Time a frame, pass by pass
  throng lod oak.glb -o oak-levels.glb               Add levels of detail to a model
  throng info oak.glb                                Describe a model

Gallery scenes: forest, meadow, boulders, cubes, crowd, battle, sparks, lanterns

Exit status: 0, also with warnings; 1 for a failure, or when something asked for is
not in the picture; 2 for wrong usage.";

const RENDER_EXAMPLES: &str = "\
Examples:
  throng render meadow -o meadow.png --size 1280x720
  throng render park.toml -o levels.png --show levels
  throng render park.toml -o park.png --depth depth.npy --ids ids.npy
  throng render crowd -o crowd.png --normals normals.npy --motion motion.npy
  throng render knight.glb -o knight.png --clip Walk --time 0.4
  throng render park.toml -o park.png --frames 0..119          Writes park_0000.png to park_0119.png
  throng render park.toml -o 'view-##.png' --poses poses.csv   One picture for each camera pose
  throng render park.toml -o set/view.png --poses poses.csv --cameras set/cameras.json --coco set/coco.json";

const BENCH_EXAMPLES: &str = "\
Examples:
  throng bench forest
  throng bench forest --host --temporal
  throng bench park.toml --raster hardware --png last.png --json";

#[cfg(feature = "viewer")]
const VIEW_EXAMPLES: &str = "\
Examples:
  throng view meadow
  throng view park.toml                Reloads when the scene or its files change
  throng view oak.glb                  Its levels, side by side
  throng view oak.glb --count 100000   A field of copies";

const LOD_EXAMPLES: &str = "\
Examples:
  throng lod oak.glb -o oak-levels.glb
  throng lod oak.glb -o oak.glb --levels 3 --tolerance 2   In place
  throng lod trees/*.glb -o out/                           Several files, into a folder
  throng lod tile.glb -o out/ --lock-borders --split       A file for each level of a tile";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  throng completions bash > ~/.local/share/bash-completion/completions/throng
  throng completions fish > ~/.config/fish/completions/throng.fish";

/// Draws millions of copies of real meshes.
#[derive(Parser)]
#[command(name = "throng", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Draw a scene to a PNG, JPEG or EXR file, or to a numbered sequence
    #[command(after_help = RENDER_EXAMPLES)]
    Render(Box<Render>),
    /// Measure what a frame of a scene costs
    #[command(after_help = BENCH_EXAMPLES)]
    Bench(Bench),
    /// Open a scene or a model in a window
    #[cfg(feature = "viewer")]
    #[command(after_help = VIEW_EXAMPLES)]
    View(View),
    /// Save a model with levels of detail (needs no GPU)
    #[command(after_help = LOD_EXAMPLES)]
    Lod(BuildLevels),
    /// Describe a model (needs no GPU)
    #[command(after_help = "Examples:\n  throng info oak.glb --json")]
    Info(Info),
    /// List the graphics adapters that --adapter can choose
    Adapters {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a completion script for a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Render {
    /// A scene file, a model file, or the name of a gallery scene
    pub scene: PathBuf,
    /// The picture. In a sequence, the frame's number replaces a run of # or a %04d, or else follows the name
    #[arg(short, long, value_name = "OUT.png")]
    pub output: PathBuf,
    /// The moment to draw; with --frames, the time of frame 0
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = finite, allow_negative_numbers = true)]
    pub time: f64,
    /// Jittered frames to average; 1 means no anti-aliasing
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=4096))]
    pub samples: u32,
    /// Write frames A to B, both included
    #[arg(long, value_name = "A..B", value_parser = frame_range)]
    pub frames: Option<RangeInclusive<u32>>,
    /// Frames a second, in a sequence
    #[arg(long, value_name = "RATE", default_value_t = FRAMES_PER_SECOND, value_parser = rate)]
    pub fps: f64,
    /// Camera poses, a row for each frame: x,y,z, then target_x,target_y,target_z or yaw,pitch,roll, and fov
    #[arg(long, value_name = "FILE.csv")]
    pub poses: Option<PathBuf>,
    /// Also write each pixel's depth in metres (float32; infinity for the sky)
    #[arg(long, value_name = "OUT.npy")]
    pub depth: Option<PathBuf>,
    /// Also write each pixel's instance ID (uint32; 0 for nothing), and their table as OUT.json
    #[arg(long, value_name = "OUT.npy")]
    pub ids: Option<PathBuf>,
    /// Also write each pixel's unit shading normal, in world axes (float32, 3 a pixel; 0 for the sky)
    #[arg(long, value_name = "OUT.npy")]
    pub normals: Option<PathBuf>,
    /// Also write the pixels that each surface has moved in 1/--fps s, x right and y down (float32, 2 a pixel)
    #[arg(long, value_name = "OUT.npy")]
    pub motion: Option<PathBuf>,
    /// Also write each pixel's class: the number of its thing's category (uint32; 0 for nothing), and their names as OUT.json
    #[arg(long, value_name = "OUT.npy")]
    pub classes: Option<PathBuf>,
    /// Also write every frame's camera, as OpenCV's K and world_to_camera
    #[arg(long, value_name = "OUT.json")]
    pub cameras: Option<PathBuf>,
    /// Also write every frame's COCO annotations: a box, area and run-length mask for each visible instance
    #[arg(long, value_name = "OUT.json")]
    pub coco: Option<PathBuf>,
    #[command(flatten)]
    pub way: Way,
    #[command(flatten)]
    pub switches: Switches,
}

#[derive(Args)]
pub struct Bench {
    /// A scene file, a model file, or the name of a gallery scene
    pub scene: PathBuf,
    /// Frames to time, after warming up
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    pub frames: u32,
    /// Save the last timed frame
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    #[command(flatten)]
    pub way: Way,
    #[command(flatten)]
    pub switches: Switches,
}

/// How `render` and `bench` come by their frames.
#[derive(Args, Clone, Copy)]
pub struct Way {
    /// Draw through `prepare` and `draw`, into a pass with colour and depth, as a host does
    #[arg(long)]
    pub host: bool,
    /// Blend jittered frames over time. Each picture builds on the last; with `render`, the first takes --samples of them
    #[arg(long)]
    pub temporal: bool,
}

#[cfg(feature = "viewer")]
#[derive(Args)]
pub struct View {
    /// A scene file, a model file, or the name of a gallery scene
    #[arg(default_value = "forest")]
    pub scene: PathBuf,
    #[command(flatten)]
    pub switches: Switches,
}

#[derive(Args)]
pub struct BuildLevels {
    /// glTF, GLB, OBJ, PLY, STL or GeoTIFF files, or names of built-in models
    #[arg(required = true, value_name = "MODEL")]
    pub models: Vec<PathBuf>,
    /// The file to write, which may be the input; for several models or --split, a folder
    #[arg(short, long, value_name = "OUT.glb")]
    pub output: PathBuf,
    /// The most simpler versions to make; 0 goes as deep as pays, or keeps the file's own
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub levels: usize,
    /// The error at which a level takes over [default: 1, or the file's own]
    #[arg(long, value_name = "PIXELS", value_parser = positive)]
    pub tolerance: Option<f32>,
    /// Keep leaf cards whole, so that no vertex moves
    #[arg(long)]
    pub keep_leaves: bool,
    /// Keep every vertex of open edges, so that tiles meet with no cracks
    #[arg(long)]
    pub lock_borders: bool,
    /// Replace any levels that the file holds
    #[arg(long)]
    pub rebuild: bool,
    /// Write a file for each level: NAME_LOD0.glb, NAME_LOD1.glb and so on
    #[arg(long)]
    pub split: bool,
    /// A folder that models may read side files from, besides their own
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub asset_root: Option<PathBuf>,
    /// Print the report as JSON, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Info {
    /// A glTF, GLB, OBJ, PLY, STL or GeoTIFF file, or the name of a built-in model
    pub model: PathBuf,
    /// A folder that the model may read side files from, besides its own
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub asset_root: Option<PathBuf>,
    /// Print the report as JSON, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
}

/// What every command that draws has in common.
#[derive(Args, Clone)]
#[command(next_help_heading = "Switches")]
pub struct Switches {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = size)]
    pub size: [u32; 2],
    /// How many of its main thing a gallery scene holds; in the viewer, also copies of a model
    #[arg(long, value_name = "N", value_parser = count)]
    pub count: Option<usize>,
    /// A clip for a model that is shown alone to play, by its name or number
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// Where instances are culled; levels are chosen even when off
    #[arg(long, value_enum, default_value = "auto")]
    pub cull: Cull,
    /// Skip what is hidden behind other things
    #[arg(long, value_enum, default_value = "on")]
    pub occlusion: Toggle,
    /// auto, off (the full mesh everywhere), or a level to force
    #[arg(long, value_name = "LEVEL", default_value = "auto", value_parser = lod)]
    pub lod: Lod,
    /// The error at which a level takes over, in place of the scene's
    #[arg(long, value_name = "PIXELS", value_parser = not_negative)]
    pub tolerance: Option<f32>,
    /// The share of batch and scatter instances kept, 0 to 1, in place of the scene's
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub density_scale: Option<f32>,
    /// Whether things hide the sky from each other, in place of the scene's choice
    #[arg(long, value_enum)]
    pub sky_occlusion: Option<Toggle>,
    /// Which rasteriser draws small triangles
    #[arg(long, value_enum, default_value = "auto")]
    pub raster: Raster,
    /// Use no more of the device than this tier allows
    #[arg(long, value_enum, default_value = "auto")]
    pub tier: Tier,
    /// Part of an adapter's name, or its index in `throng adapters`
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
    /// A folder that models may read side files from, besides their own
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub asset_root: Option<PathBuf>,
    /// Compress PNG, JPEG and draped textures on the GPU, to a quarter of the memory
    #[arg(long)]
    pub compress_textures: bool,
    /// What the picture shows; a mask is the share of each pixel that geometry covers
    #[arg(long, value_enum, default_value = "colour")]
    pub show: Show,
    /// Print the report as JSON, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Cull {
    Auto,
    Gpu,
    Cpu,
    Off,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Toggle {
    On,
    Off,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Raster {
    Auto,
    Hardware,
    Compute,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Tier {
    Auto,
    Native,
    Portable,
    Downlevel,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Show {
    #[value(alias = "color")]
    Colour,
    Levels,
    Wireframe,
    Mask,
}

impl Switches {
    pub fn tier(&self) -> Option<throng::Tier> {
        match self.tier {
            Tier::Auto => None,
            Tier::Native => Some(throng::Tier::Native),
            Tier::Portable => Some(throng::Tier::Portable),
            Tier::Downlevel => Some(throng::Tier::Downlevel),
        }
    }

    pub fn sky_occlusion(&self) -> Option<bool> {
        self.sky_occlusion.map(|toggle| toggle == Toggle::On)
    }

    pub fn configure(&self, settings: &mut Settings) {
        settings.occlusion = self.occlusion == Toggle::On;
        settings.lod = self.lod;
        settings.compress_textures = self.compress_textures;
        settings.cull = match self.cull {
            Cull::Auto => throng::Cull::Auto,
            Cull::Gpu => throng::Cull::Gpu,
            Cull::Cpu => throng::Cull::Cpu,
            Cull::Off => throng::Cull::Off,
        };
        settings.raster = match self.raster {
            Raster::Auto => throng::Raster::Auto,
            Raster::Hardware => throng::Raster::Hardware,
            Raster::Compute => throng::Raster::Compute,
        };
        settings.show = match self.show {
            Show::Colour => throng::Show::Colour,
            Show::Levels => throng::Show::Levels,
            Show::Wireframe => throng::Show::Wireframe,
            Show::Mask => throng::Show::Mask,
        };
    }
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|&pixels| pixels > 0);
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| "expected a width and a height above 0, such as 1280x720".to_owned())
}

fn frame_range(text: &str) -> Result<RangeInclusive<u32>, String> {
    let ends = text
        .split_once("..")
        .and_then(|(a, b)| Some((a.parse().ok()?, b.trim_start_matches('=').parse().ok()?)));
    match ends {
        Some((first, last)) if first <= last => Ok(first..=last),
        Some(_) => Err("the first frame comes after the last".to_owned()),
        None => Err("expected the first and last frame, such as 0..119".to_owned()),
    }
}

fn lod(text: &str) -> Result<Lod, String> {
    match text {
        "auto" => Ok(Lod::Auto),
        "off" => Ok(Lod::Off),
        _ => text.parse().map(Lod::Level).map_err(|_| "expected auto, off or a level's number".to_owned()),
    }
}

fn count(text: &str) -> Result<usize, String> {
    let most = throng::io::Limits::default().instances;
    let count = text.replace(['_', ','], "").parse::<f64>().ok();
    let count = count.filter(|count| count.fract() == 0.0 && (0.0..=most as f64).contains(count));
    count.map(|count| count as usize).ok_or_else(|| format!("expected a whole number from 0 to {most}"))
}

fn finite(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|&n: &f64| (n as f32).is_finite()).ok_or_else(|| "expected a number".to_owned())
}

fn rate(text: &str) -> Result<f64, String> {
    Some(finite(text)?).filter(|&n| n >= 1e-6).ok_or_else(|| "expected a number above 0".to_owned())
}

fn positive(text: &str) -> Result<f32, String> {
    Some(finite(text)? as f32).filter(|&n| n > 0.0).ok_or_else(|| "expected a number above 0".to_owned())
}

fn not_negative(text: &str) -> Result<f32, String> {
    Some(finite(text)? as f32).filter(|&n| n >= 0.0).ok_or_else(|| "expected 0 or more".to_owned())
}

fn share(text: &str) -> Result<f32, String> {
    let share = Some(finite(text)? as f32).filter(|n| (0.0..=1.0).contains(n));
    share.ok_or_else(|| "expected a number from 0 to 1".to_owned())
}
