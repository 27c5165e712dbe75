//! Times level building on generated models: `cargo bench -p throng-model`.

use std::time::Instant;

use glam::Vec3;
use throng_model::{LevelOptions, Material, Model, Node, Part};

fn hills(cells: u32) -> Model {
    let height =
        |x: f32, z: f32| 30.0 * (x * 0.01).sin() * (z * 0.013).cos() + 3.0 * (x * 0.07 + z * 0.05).sin();
    Model::height_field(cells, cells, [2000.0; 2], height, Material::default()).expect("the size is positive")
}

/// A grid of small hillocks, each a part with a mesh of its own.
fn parts(count: usize) -> Model {
    let (mut builder, side) = (Model::builder(), count.isqrt());
    let slot = builder.material(Material::default());
    for i in 0..count {
        let height = |x: f32, z: f32| 0.2 * (x * 5.0 + i as f32).sin() * (z * 4.0).cos();
        let hillock = Model::height_field(6, 6, [1.0; 2], height, Material::default());
        let mesh = hillock.expect("the size is positive").parts()[0].mesh.clone();
        let node =
            builder.node(Node::new("", None, Vec3::new((i % side) as f32, 0.0, (i / side) as f32) * 1.5));
        builder.part(Part::new(mesh, slot).with_node(node));
    }
    builder.build().expect("the parts are whole")
}

fn time(name: &str, mut model: Model, levels: usize) {
    model.clear_levels();
    let run = |_| {
        let (mut copy, start) = (model.clone(), Instant::now());
        copy.build_levels(LevelOptions::default().levels(levels));
        (start.elapsed(), copy)
    };
    let (best, built) = (0..3).map(run).min_by_key(|(time, _)| *time).expect("there were three runs");
    let ms = best.as_secs_f64() * 1e3;
    println!("{name}: {ms:.0} ms, {:.2} ms per 1,000 triangles", ms * 1e3 / model.triangles() as f64);
    let row = |level: &throng_model::Level| {
        format!("{} at {:.0} px", level.triangles(), 2.0 * built.bounding_sphere().radius / level.error)
    };
    println!(
        "  {} triangles; {}",
        model.triangles(),
        built.levels()[1..].iter().map(row).collect::<Vec<_>>().join(", ")
    );
}

fn main() {
    for name in ["boulder", "figure", "tree", "conifer"] {
        time(name, Model::builtin(name).expect("it is built in"), 0);
    }
    time("boulder, four levels", Model::boulder(), 4);
    for cells in [224, 708] {
        time("hills, four levels", hills(cells), 4);
        time("hills", hills(cells), 0);
    }
    for count in [1000, 10_000] {
        time(&format!("{count} parts"), parts(count), 0);
    }
}
