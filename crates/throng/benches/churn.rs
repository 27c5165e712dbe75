//! What a frame of many models costs the CPU, at rest and as models come and go: `cargo bench -p throng --bench churn`.
//! It is slow on a software driver.

use std::time::Instant;

use fastrand::Rng;
use throng::*;

const MODELS: usize = 1000;
const OBJECTS: usize = 10_000;
const FRAMES: usize = 2000;

/// A rough patch of 500 to 4,000 triangles, with an image of its own.
fn prop(rng: &mut Rng) -> Model {
    let (side, mut vertices, mut indices) = (rng.u32(17..46), Vertices::default(), Vec::new());
    for (x, z) in (0..side).flat_map(|z| (0..side).map(move |x| (x, z))) {
        let [u, v] = [x, z].map(|steps| steps as f32 / side as f32);
        vertices.positions.push([u, 0.1 * rng.f32(), v]);
        vertices.uv0.push([u, v]);
        if x > 0 && z > 0 {
            indices.extend([side + 1, 1, side, side, 1, 0].map(|back| z * side + x - back));
        }
    }
    let (image, mut builder) =
        (Texture::from_fn(128, 128, |_, _| [rng.u8(..), 90, 40, 255]), Model::builder());
    let slot = builder.material(Material::default().with_colour_map(image));
    builder.part(Part::new(Mesh::new(vertices, indices).expect("a valid mesh"), slot));
    builder.build().expect("a valid model")
}

struct Game {
    headless: Headless,
    models: Vec<Model>,
    scene: Scene,
    rng: Rng,
}

impl Game {
    fn state(&mut self) {
        self.scene = Scene::default();
        for key in 0..OBJECTS {
            let spot = [key * 7919 % 300, 0, key * 104_729 % 293].map(|metres| metres as f32);
            self.scene.place(key, &self.models[key % MODELS], Instance::at(spot));
        }
    }

    /// Times `each` frame's work and its submission, after `before`, which is not timed. The camera never rests.
    fn run(&mut self, name: &str, before: fn(&mut Self), each: fn(&mut Self)) -> Result<(), Error> {
        let (mut times, mut bytes) = (Vec::new(), Vec::new());
        for frame in 0..FRAMES {
            before(self);
            let started = Instant::now();
            each(self);
            self.scene.camera = Camera::look_at([frame as f32 * 0.01, 20.0, 0.0], [150.0, 0.0, 150.0]);
            let stating = started.elapsed().as_secs_f64() * 1e3;
            let report = self.headless.submit(&self.scene)?;
            times.push(stating + report.cpu_ms);
            bytes.push(report.gpu_bytes >> 20);
        }
        times.sort_by(f64::total_cmp);
        let [median, p99, worst] = [FRAMES / 2, FRAMES * 99 / 100, FRAMES - 1].map(|rank| times[rank]);
        let (early, late) = bytes.split_at(FRAMES / 2);
        let [early, late] = [early, late].map(|half| half.iter().copied().max().unwrap_or(0));
        println!("{name}: median {median:.2} ms, p99 {p99:.2}, worst {worst:.2}; {early} MiB, then {late}");
        Ok(())
    }
}

fn main() -> Result<(), Error> {
    let (gpu, mut rng) = (Gpu::open(None, None)?, Rng::with_seed(1));
    let models = (0..MODELS).map(|_| prop(&mut rng)).collect();
    let mut game = Game { headless: Headless::on(&gpu, [192, 108])?, models, scene: Scene::default(), rng };
    game.state();
    game.scene.camera = Camera::look_at([0, 20, 0], [150, 0, 150]);
    println!("{OBJECTS} objects of {MODELS} models, on {}", gpu.adapter().get_info().name);
    // Untimed, since it uploads every model and compiles the pipelines.
    game.headless.submit(&game.scene)?;
    game.run("a scene that is kept", |_| (), |_| ())?;
    game.run("stated afresh each frame", |_| (), Game::state)?;
    let replace = |game: &mut Game| {
        let which = game.rng.usize(..MODELS);
        game.models[which] = prop(&mut game.rng);
    };
    game.run("one model replaced each frame", replace, Game::state)
}
