//! Loading a town of 100,000 nodes and 200 meshes. `cargo bench -p throng-io --bench town [FOLDER]`
//!
//! A folder that is given keeps `town.toml`, and `batches.toml` with the same town as tables, for `throng bench`.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use fastrand::Rng;
use glam::{Quat, Vec3};
use throng_io::{ModelFile, ModelLoader, SceneFile, SceneOptions};
use throng_model::{Material, Mesh, Model, Node, Part, Vertices};

const NODES: usize = 100_000;
const MESHES: usize = 200;
const SETTING: &str = "[camera]\nposition = [0, 90, 60]\ntarget = [0, 0, -300]\n[sun]\nshadow_distance = 600\n\
    [[object]]\nmodel = 'cube'\nscale = [6000, 1, 6000]\nposition = [0, -0.5, -2500]\ncolour = [0.15, 0.2, 0.1]\n";

/// A block, with smaller ones on its walls.
fn house(blocks: usize, random: &mut Rng) -> Result<Mesh, Box<dyn Error>> {
    let (cube, mut share) =
        (Model::cube().parts()[0].mesh.clone(), || Vec3::from([(); 3].map(|()| random.f32())));
    let (size, mut vertices, mut indices) =
        (4.0 + share() * Vec3::new(6.0, 12.0, 6.0), Vertices::default(), Vec::new());
    for block in 0..blocks {
        let on_wall = (share() - 0.5).with_z(if block % 2 == 0 { 0.5 } else { -0.5 }) * size;
        let (centre, own) = if block == 0 { (Vec3::ZERO, size) } else { (on_wall, 0.4 + share()) };
        indices.extend(cube.indices().iter().map(|index| index + vertices.len() as u32));
        let placed = |&point| (Vec3::from(point) * own + centre + Vec3::Y * size.y / 2.0).to_array();
        vertices.positions.extend(cube.vertices().positions.iter().map(placed));
        vertices.normals.extend(&cube.vertices().normals);
    }
    Ok(Mesh::new(vertices, indices)?)
}

fn write_town(folder: &Path, blocks: usize) -> Result<(), Box<dyn Error>> {
    let (mut random, mut town, mut batches) = (Rng::with_seed(1), Model::builder(), SETTING.to_owned());
    let mut kinds = Vec::new();
    for kind in 0..MESHES {
        let (mesh, material) =
            (house(blocks, &mut random)?, Material::new([(); 3].map(|()| 0.2 + random.f32() / 2.0)));
        Model::new(mesh.clone(), material.clone()).save(folder.join(format!("{kind}.glb")))?;
        writeln!(batches, "[[batch]]\nmodel = '{kind}.glb'\nplacements = '{kind}.csv'")?;
        kinds.push((Part::new(mesh, town.material(material)), "x,y,z,yaw\n".to_owned()));
    }
    for number in 0..NODES {
        let (x, z, degrees) =
            ((number % 316) as f32 * 16.0 - 2500.0, (number / 316) as f32 * -16.0, 360.0 * random.f32());
        let ((part, rows), mut node) = (
            &mut kinds[random.usize(..MESHES)],
            Node::new(format!("House {number}"), None, Vec3::new(x, 0.0, z)),
        );
        node.rotation = Quat::from_rotation_y(degrees.to_radians());
        let node = town.node(node);
        town.part(part.clone().with_node(node));
        writeln!(rows, "{x},0,{z},{degrees}")?;
    }
    kinds
        .iter()
        .enumerate()
        .try_for_each(|(kind, (_, rows))| fs::write(folder.join(format!("{kind}.csv")), rows))?;
    town.build()?.save(folder.join("town.glb"))?;
    fs::write(folder.join("town.toml"), format!("{SETTING}[[object]]\nmodel = 'town.glb'\n"))?;
    Ok(fs::write(folder.join("batches.toml"), batches)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let folder = std::env::args()
        .skip(1)
        .find(|it| !it.starts_with('-'))
        .map_or(scratch.path().to_owned(), PathBuf::from);
    for blocks in [10, 40] {
        write_town(&folder, blocks)?;
        ModelLoader::new()
            .instance_repeats(true)
            .open(folder.join("town.glb"))?
            .save(folder.join("saved.glb"))?;
        for name in ["town.toml", "batches.toml", "saved.glb"] {
            let start = Instant::now();
            let _file = SceneFile::open(folder.join(name), &SceneOptions::default())?;
            println!(
                "{name}, with meshes of {} triangles: {:.2} s",
                12 * blocks,
                start.elapsed().as_secs_f64()
            );
        }
    }
    Ok(())
}
