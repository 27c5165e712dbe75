//! Meshes, materials, skins and clips as plain data, with levels of detail, ray casts and built-in shapes.
//!
//! A [`Model`] is a cheap copy-on-write handle. Nothing here touches a GPU or a file.

#[cfg(target_family = "wasm")]
extern crate throng_serial as rayon;

mod alpha;
mod bounds;
mod builder;
mod builtin;
mod bvh;
mod caster;
mod clip;
mod compressed;
mod error;
mod extent;
mod freedom;
mod hiding;
#[doc(hidden)]
pub mod hierarchy;
mod hierarchy_bytes;
mod joined;
mod land;
mod level;
mod levels;
mod material;
mod memo;
mod mesh;
mod mips;
mod model;
#[doc(hidden)]
pub mod occluder;
mod origin;
mod pose;
mod posing;
mod progress;
mod ray;
mod reach;
mod revision;
#[doc(hidden)]
pub mod sharing;
mod squares;
mod texture;
mod travel;

pub use bounds::{Bounds, Sphere};
pub use builder::ModelBuilder;
pub use caster::Caster;
pub use clip::{Channel, Clip, Interpolation, Property};
pub use compressed::{Blocks, Compressed};
pub use error::ModelError;
pub use land::Lattice;
pub use level::{Impostor, Level, LevelOptions, Switch};
#[doc(hidden)]
pub use levels::{compact, sort_into_clusters};
pub use material::Material;
pub use mesh::{Mesh, MorphTarget, Part, Vertices};
pub use mips::{Mip, MipKind, linear_from_srgb};
pub use model::Model;
pub use pose::{Binding, Node, Palette, Pose, Skeleton, Skin};
pub use progress::Progress;
pub use ray::RayHit;
pub use revision::Revision;
pub use texture::{Map, Mipmaps, Texture, Wrap};
