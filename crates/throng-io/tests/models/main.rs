//! Model files, made up on the spot.

#[path = "../common/mod.rs"]
mod common;

mod build;
mod damage;
mod foreign_levels;
mod geometry;
mod hierarchies;
mod instancing;
mod materials;
mod named_levels;
mod obj;
mod paths;
mod prepared;
mod saving;
