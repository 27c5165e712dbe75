//! What a frame costs the CPU, up to the submit: `cargo bench -p throng`.

use throng::glam::DVec3;
use throng::*;

/// Prints the median CPU time of the renderer's frames, and what the last one uploaded.
fn measure(gpu: &Gpu, name: &str, mut state: impl FnMut(u32) -> Scene) -> Result<(), Error> {
    // The picture is small so that a software driver keeps up. The CPU's work does not depend on it.
    let mut headless = Headless::on(gpu, [192, 108])?;
    headless.set_samples(1);
    let frames = (0..31).map(|frame| Ok(headless.render(&state(frame))?.report));
    let mut reports = frames.collect::<Result<Vec<_>, Error>>()?;
    let uploaded = reports[30].bytes_uploaded;
    reports.sort_by(|a, b| a.cpu_ms.total_cmp(&b.cpu_ms));
    println!("{name}: {:.3} ms, {uploaded} bytes uploaded", reports[15].cpu_ms);
    Ok(())
}

/// Evenly spread over a sphere 500 m in radius.
fn shell(count: usize) -> Batch {
    Batch::from_fn(count, |i| {
        let y = 1.0 - 2.0 * (i as f64 + 0.5) / count as f64;
        let (x, z) = (i as f64 * std::f64::consts::PI * (3.0 - 5f64.sqrt())).sin_cos();
        let ring = (1.0 - y * y).sqrt();
        Instance::at(DVec3::new(x * ring, y, z * ring) * 500.0).scale(0.6)
    })
}

fn main() -> Result<(), Error> {
    let (gpu, cube) = (Gpu::open(None, None)?, Model::cube());
    println!("On {}", gpu.name());
    let view = |frame: u32| Scene::new(Camera::look_at([0, frame, 0], [0, 0, -500]));
    let with = |frame: u32, batch: &Batch| {
        let mut scene = view(frame);
        scene.place("shell", &cube, batch);
        scene
    };
    let mut still = shell(1_600_000);
    measure(&gpu, "1,600,000 still instances", |frame| with(frame, &still))?;
    measure(&gpu, "the same, with one edited", |frame| {
        still.get_mut(frame as usize * 50_000).expect("an ID in range").position.y += 1.0;
        with(frame, &still)
    })?;
    let mut moving = shell(200_000).dynamic();
    measure(&gpu, "200,000 rewritten instances", |frame| {
        moving.update(|_, instance| *instance = instance.yaw(0.02));
        with(frame, &moving)
    })?;
    let props = shell(10_000);
    measure(&gpu, "10,000 unchanged objects", |frame| {
        let mut scene = view(frame);
        props.iter().for_each(|(key, prop)| _ = scene.place(key, &cube, prop));
        scene
    })
}
