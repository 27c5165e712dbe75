//! What scenes cost the CPU: `cargo bench -p throng-scene`.

use std::hint::black_box;

use cpu_time::ProcessTime;
use fastrand::Rng;
use throng_model::{Material, Model};
use throng_scene::cull::{Cullable, Culled, View, cull_indices};
use throng_scene::internal::Groups;
use throng_scene::{Batch, Camera, Instance, Notes, Ray, Region, Scene};

/// The median CPU time of `work` in milliseconds, summed over cores.
fn median_ms(runs: usize, mut work: impl FnMut()) -> f64 {
    let once = |_| {
        let start = ProcessTime::now();
        work();
        start.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = (0..runs).map(once).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

/// Instances at random on a square, 10 m apart on average.
fn wood(count: usize) -> Batch {
    let (mut rng, side) = (Rng::with_seed(1), 10.0 * (count as f64).sqrt());
    let tree = |_| {
        let (x, z) = ((rng.f64() - 0.5) * side, (rng.f64() - 0.5) * side);
        Instance::at([x, 0.0, z]).yaw(rng.f32() * 6.3).scale(0.7 + 0.6 * rng.f32())
    };
    (0..count).map(tree).collect()
}

fn culling() {
    // A dynamic batch keeps its random order, so each of its cells crosses the frustum's edge.
    for (layout, batch) in
        [("cells crossing the edge", wood(1_000_000).dynamic()), ("sorted cells", wood(1_000_000))]
    {
        for (name, model) in [("cubes", Model::cube()), ("trees", Model::tree())] {
            let batches = [Cullable::new(&model, &batch)];
            let view = View::new(&Camera::look_at([0, 50, 0], [200, 0, -300]), [1920, 1080]);
            let mut culled = Culled::default();
            let ms = median_ms(101, || cull_indices(&batches, &view, black_box(&mut culled)));
            let counters = culled.counters;
            let (considered, drawn) = (counters.instances_considered as f64, counters.instances_drawn as f64);
            let (rate, share) = (considered / ms / 1e3, 100.0 * drawn / considered);
            println!("cull {name}, {layout}: {rate:.0} million a second on one core, {share:.0}% surviving");
        }
    }
}

fn painted_cube(shade: f32) -> Model {
    let mut cube = Model::cube();
    cube.set_material(0, Material::new([shade; 3]));
    cube
}

fn keyed_objects(kinds: usize) {
    let models: Vec<_> = (0..kinds).map(|kind| painted_cube(kind as f32 / kinds as f32)).collect();
    let mut groups = Groups::default();
    let props: Vec<Instance> = wood(10_000).iter().map(|(_, instance)| *instance).collect();
    let mut frame = || {
        let mut scene = Scene::default();
        props.iter().enumerate().for_each(|(key, prop)| _ = scene.place(key, &models[key % kinds], prop));
        groups.update(&scene, &mut Notes::default());
    };
    let ms = median_ms(501, &mut frame);
    let allocations = allocation_counter::measure(frame).count_total;
    println!(
        "state and diff 10,000 unchanged objects of {kinds} models: {ms:.3} ms, {allocations} allocations"
    );
}

fn editing() {
    let (mut rng, mut batch) = (Rng::with_seed(2), wood(1_000_000));
    let start = ProcessTime::now();
    let mut last = batch.cells();
    println!("sort a million instances into cells: {:.0} ms of CPU", start.elapsed().as_secs_f64() * 1e3);
    let ms = median_ms(501, || {
        batch.get_mut(rng.usize(..1_000_000)).expect("an ID in range").position.y += 1.0;
        let cells = batch.cells();
        black_box(cells.changes_since(&last));
        last = cells;
    });
    println!("edit one of a million, and find what to upload: {ms:.3} ms");
}

fn picking() {
    let (mut rng, mut scene) = (Rng::with_seed(3), Scene::default());
    scene.place("wood", &Model::tree(), wood(1_000_000));
    for (name, height, slope) in
        [("from above", 150.0, -0.3), ("from the ground", 2.0, 0.0), ("over the treetops", 14.0, 0.0)]
    {
        let ms = median_ms(201, || {
            let (x, z) = (rng.f64() * std::f64::consts::TAU).sin_cos();
            black_box(scene.pick(Ray::new([0.0, height, 0.0], [x, slope, z])));
        });
        println!("pick among a million trees, {name}: {ms:.3} ms");
    }
}

fn searching() {
    let mut rng = Rng::with_seed(4);
    for (name, mut batch, is_edited) in [
        ("sorted", wood(1_000_000), false),
        ("sorted, one moved before each search", wood(1_000_000), true),
        ("dynamic", wood(1_000_000).dynamic(), false),
        ("dynamic in no order, one moved before each search", wood(1_000_000).dynamic(), true),
    ] {
        let (mut found, runs) = (0, 201);
        batch.cells();
        let first = median_ms(1, || _ = black_box(batch.within(&Region::sphere([0; 3], 56.5))));
        let ms = median_ms(runs, || {
            if is_edited {
                batch.get_mut(rng.usize(..1_000_000)).expect("an ID in range").position.y += 1.0;
            }
            let [x, z] = [(); 2].map(|()| 9000.0 * (rng.f64() - 0.5));
            found += batch.within(&Region::sphere([x, 0.0, z], 56.5)).len();
        });
        println!(
            "find {} of a million in a sphere, {name}: {ms:.3} ms, and the first time {first:.0}",
            found / runs
        );
    }
}

fn main() {
    culling();
    keyed_objects(3);
    keyed_objects(1000);
    editing();
    picking();
    searching();
}
