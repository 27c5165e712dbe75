//! The longest frame when a new kind of material enters a running forest: `cargo bench -p throng --bench newcomers`.
//! Each is warmed first, on another thread, unless `cold` is given. It is slow on a software driver.

mod forest;

use std::time::Instant;

use throng::*;

use self::forest::{SIZE, forest};

/// Frames that each newcomer is watched for.
const WATCHED: usize = 100;

/// A hundred copies each, in a row that runs from the foreground far enough to need impostors.
fn newcomers() -> Vec<Placed> {
    let image = |side| Texture::from_fn(side, side, |x, y| [x as u8, y as u8, 200, (x ^ y) as u8]);
    let row = |x: i32| Batch::from_fn(100, |id| Instance::at([x, 2, 30 - 4 * id as i32]).scale(2.0));
    let glow = Shader::new("fn lighting(s: Surface) -> vec3f { return s.colour * abs(s.normal); }");
    let mut scene = Scene::default();
    scene.place("normal-mapped metal", &Model::sphere(), row(-20)).material(
        0,
        Material::default().with_metallic(1.0).with_colour_map(image(512)).with_normal_map(image(512)),
    );
    scene
        .place("an unlit cut-out", &Model::quad(), row(-12))
        .material(0, Material::default().with_unlit(true).with_colour_map(image(300)).with_cutoff(0.5));
    scene.place("a hook", &Model::boulder(), row(-4)).shader(&glow);
    scene
        .place("additive billboards", &Model::quad(), row(4))
        .blend(Blend::Additive)
        .billboard(Billboard::Facing);
    scene.place("skinned figures", &Model::figure(), row(12)).play(Playback::of(0));
    scene.place("another tree", &Model::conifer(), row(20));
    scene.placed().to_vec()
}

/// One frame, from stating it until the GPU has finished it.
struct Timed {
    ms: f64,
    report: Report,
}

fn time_frames(
    headless: &mut Headless,
    scene: &mut Scene,
    mut goes_on: impl FnMut(usize) -> bool,
) -> Result<String, Error> {
    let mut frames = Vec::new();
    while goes_on(frames.len()) {
        scene.time += 1.0 / 60.0;
        let started = Instant::now();
        let mut report = headless.submit(scene)?;
        report.measured = headless.finish()?.pop();
        frames.push(Timed { ms: started.elapsed().as_secs_f64() * 1e3, report });
    }
    let (count, compiled) = (frames.len(), frames.iter().map(|it| it.report.pipelines_compiled).sum::<u64>());
    let mean = frames.iter().map(|frame| frame.ms).sum::<f64>() / count as f64;
    let (at, Timed { ms, report }) =
        frames.iter().enumerate().max_by(|a, b| a.1.ms.total_cmp(&b.1.ms)).expect("a frame was drawn");
    let (cpu, gpu) = (report.cpu_ms, report.measured.as_ref().and_then(|it| it.gpu_ms).unwrap_or(f64::NAN));
    Ok(format!(
        "mean {mean:.2} ms; longest {ms:.2}, or {:.1} times (CPU {cpu:.2}, GPU {gpu:.2}), frame {at} of {count}; {compiled} compiled",
        ms / mean
    ))
}

fn main() -> Result<(), Error> {
    let (gpu, mut scene) = (Gpu::open(None, None)?, forest());
    let (mut headless, is_cold) = (Headless::on(&gpu, SIZE)?, std::env::args().any(|arg| arg == "cold"));
    headless.set_hosted(true);
    headless.settings_mut().timing = true;
    let target = Target::new(SIZE, wgpu::TextureFormat::Rgba8UnormSrgb);
    println!("On {}", gpu.name());
    // Untimed, since the first frames upload the forest and bring the GPU up to speed.
    time_frames(&mut headless, &mut scene, |frames| frames < 3 * WATCHED)?;
    println!("the forest: {}", time_frames(&mut headless, &mut scene, |frames| frames < WATCHED)?);
    for newcomer in newcomers() {
        let (mut next, name, warmer) = (scene.clone(), newcomer.key.clone(), headless.warmer());
        *next.place(name.clone(), &newcomer.model, Instance::default()) = newcomer.clone();
        if !is_cold {
            let times = std::thread::scope(|scope| {
                let warming = scope.spawn(|| eprint!("{}", warmer.warm(&next, &target)));
                time_frames(&mut headless, &mut scene, |frames| frames == 0 || !warming.is_finished())
            })?;
            println!("{name}, while it is warmed: {times}");
        }
        scene = next;
        let times = time_frames(&mut headless, &mut scene, |frames| frames < WATCHED)?;
        println!("{name}, entering: {times}");
    }
    Ok(())
}
