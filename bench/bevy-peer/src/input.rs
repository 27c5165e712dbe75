//! The command line, and the scene's files.

use std::path::Path;

use bevy::prelude::*;
use toml::Value;

pub fn flag(name: &str) -> bool {
    std::env::args().any(|arg| arg == name)
}

pub fn option(name: &str) -> Option<String> {
    std::env::args().skip_while(|arg| arg != name).nth(1)
}

pub fn number(value: &Value) -> f32 {
    value.as_float().or(value.as_integer().map(|n| n as f64)).expect("a number") as f32
}

pub fn vector(value: &Value) -> Vec3 {
    Vec3::new(number(&value[0]), number(&value[1]), number(&value[2]))
}

/// The scene's objects, and then its batches.
pub fn items(scene: &Value) -> impl Iterator<Item = &Value> {
    ["object", "batch"].into_iter().filter_map(|key| scene.get(key)?.as_array()).flatten()
}

/// Reads the benchmark's own `x,y,z,yaw,scale` files.
pub fn placements(path: &Path) -> Vec<Transform> {
    let text = std::fs::read_to_string(path).expect("a readable placements file");
    let row = |line: &str| {
        let v: Vec<f32> = line.split(',').map(|cell| cell.parse().expect("a number")).collect();
        Transform::from_xyz(v[0], v[1], v[2])
            .with_rotation(Quat::from_rotation_y(v[3].to_radians()))
            .with_scale(Vec3::splat(v[4]))
    };
    text.lines().skip(1).map(row).collect()
}
