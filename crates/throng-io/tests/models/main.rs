//! Model files, made up on the spot.

#[path = "../common/mod.rs"]
mod common;

mod build;
mod damage;
mod foreign_levels;
mod geometry;
mod hierarchies;
mod instancing;
mod light;
mod materials;
mod named_levels;
mod obj;
mod origins;
mod paths;
mod plain_meshes;
mod prepared;
mod refusals;
mod repeats;
mod saving;
