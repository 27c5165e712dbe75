//! Model, land, placement and scene files for Throng.
//!
//! Every reader treats its input as untrusted: a broken file gives an [`Error`] that names the file and
//! the cause, and a file past the [`Limits`] is refused before anything large is allocated.

#[cfg(target_family = "wasm")]
extern crate throng_serial as rayon;

mod error;
mod faces;
mod files;
mod foreign;
mod geography;
mod gltf;
mod images;
mod land;
mod limits;
mod model_file;
mod obj;
mod output;
mod pack;
mod panorama;
mod placements;
mod ply;
mod scene_file;
mod shader_file;
mod side_files;
mod statements;
mod stl;
mod text;
mod texture_file;
mod warnings;

pub use error::{Error, ErrorKind};
pub use files::Files;
pub use land::{Land, LandLoader};
pub use limits::Limits;
pub use model_file::{Loaded, ModelFile, ModelLoader};
pub use output::{save_image, save_png, write_atomically};
pub use pack::Pack;
pub use panorama::EnvironmentFile;
pub use placements::{CameraPath, CameraPose, DecimalMark, Placements, PlacementsReader, Up};
pub use scene_file::{SceneFile, SceneOptions};
pub use shader_file::ShaderFile;
pub use texture_file::TextureFile;
