//! What stays on the GPU from frame to frame: pools of geometry, images, instances and impostors, and the tables that
//! say what each thing draws. A thing that has not changed costs one comparison.

mod attributes;
mod baking;
pub mod buckets;
mod closed;
mod clusters;
mod compress;
mod copies;
pub mod geometry;
pub mod host_texture;
pub mod images;
pub mod impostor_size;
pub mod impostors;
pub mod instances;
mod layers;
pub mod lights;
mod look;
pub mod materials;
mod motion;
pub mod occluders;
mod palette;
mod parcels;
pub mod parts;
mod recipes;
pub mod rows;
mod scene;
pub mod shards;
mod stores;
mod tangents;
pub mod thing;
mod tiling;
mod tracks;
mod traits;
pub mod transparency;
mod upload;
mod vertices;

pub use self::layers::Fitting;
pub use self::scene::{Conditions, Resident};
pub use self::stores::Ahead;
pub use self::upload::Upload;
