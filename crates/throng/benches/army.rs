//! A hundred thousand figures, each with its own blend of two clips, its own part mask, and a sword.
//!
//! `cargo bench --bench army -- [MODEL CLIP CLIP JOINT PART...]`. Each figure hides all the parts that are named but
//! one. With `OUT` set to a folder, each last frame is saved there, beside the same moment at full detail.

use std::error::Error;
use std::f32::consts::{PI, TAU};
use std::time::Instant;

use throng::glam::Vec2;
use throng::prelude::*;
use throng::{Lod, Raster, Socket};

const FIGURES: usize = 100_000;
const FRAMES: u32 = 120;
const SOLDIER: [&str; 6] = ["soldier", "March", "Attack", "right hand", "helmet", "shield"];

fn hills(x: f32, z: f32) -> f32 {
    3.0 * (x / 61.0).sin() * (z / 47.0).cos() + 0.00012 * (x * x + z * z)
}

/// Spread over a square 600 m across, round the camera; or massed in a quarter circle, all in view.
fn army(names: &[String], model: &Model, is_massed: bool) -> Result<Scene, Box<dyn Error>> {
    let clip = |name: &String| model.clip_index(name).ok_or(format!("the model has no clip `{name}`"));
    let (clips, all) = ([clip(&names[1])?, clip(&names[2])?], model.part_mask(&names[4..])?);
    let kept = names[4..].iter().map(|name| model.part_mask([name])).collect::<Result<Vec<_>, _>>()?;
    let mut rng = fastrand::Rng::with_seed(1);
    let figure = |id: usize| {
        let at = match is_massed {
            true => {
                Vec2::from_angle((rng.f32() - 1.5) * PI / 2.0) * 1.6 * (60.0 + 4.0 / PI * id as f32).sqrt()
            }
            false => (Vec2::new(rng.f32(), rng.f32()) - 0.5) * 600.0,
        };
        let playback = Playback::of(clips[0])
            .blend(clips[1], rng.f32())
            .at(10.0 * rng.f32())
            .speed(0.8 + 0.4 * rng.f32());
        let hidden = all - rng.choice(&kept).copied().unwrap_or(0);
        Instance::at([at.x, hills(at.x, at.y), at.y]).yaw(rng.f32() * TAU).play(playback).hide(hidden)
    };
    let mut scene = Scene::new(Camera::look_at([0.0, 16.0, 0.0], [0.0, -20.0, -300.0]));
    scene.sun = Some(Sun::towards([-0.5, -0.8, -0.3]).shadows(100.0));
    let ground = Model::height_field(256, 256, [1400.0; 2], hills, Material::new([0.2, 0.24, 0.1]))?;
    scene.place("ground", &ground, Instance::default());
    scene.place("army", model, (0..FIGURES).map(figure).collect::<Batch>());
    scene.place("swords", &Model::sword(), Socket::on("army", &names[3]));
    Ok(scene)
}

/// Milliseconds a frame, and what a frame's stages took.
fn time(headless: &mut Headless, scene: &mut Scene) -> Result<(f64, String), Box<dyn Error>> {
    let mut run = || {
        let started = Instant::now();
        for frame in 1..=FRAMES {
            scene.time = f64::from(frame) / 60.0;
            eprint!("{}", headless.submit(scene)?.notes);
        }
        let last = headless.finish()?.pop();
        Ok::<_, Box<dyn Error>>((started.elapsed().as_secs_f64() * 1e3 / f64::from(FRAMES), last))
    };
    let (ms, last) = run().and_then(|_| run())?;
    let last = last.ok_or("no frame was measured")?;
    let stages: Vec<_> = last.passes.iter().map(|(name, ms)| format!("{name} {ms:.2}")).collect();
    Ok((ms, format!("{} triangles; {}", last.counters.triangles_drawn, stages.join(", "))))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut names: Vec<String> = std::env::args().skip(1).filter(|name| name != "--bench").collect();
    if names.len() < 4 {
        names = SOLDIER.map(String::from).into();
    }
    let model = Model::builtin(&names[0]).map_or_else(|| Model::load(&names[0]), Ok)?;
    let (gpu, out) = (throng::Gpu::open(None, None)?, std::env::var_os("OUT").map(std::path::PathBuf::from));
    println!("{}", gpu.name());
    for (layout, is_massed) in [("spread", false), ("massed", true)] {
        let (mut scene, mut headless) = (army(&names, &model, is_massed)?, Headless::on(&gpu, [1920, 1080])?);
        headless.settings_mut().timing = true;
        for raster in [Raster::Auto, Raster::Hardware] {
            headless.settings_mut().raster = raster;
            let (ms, stages) = time(&mut headless, &mut scene)?;
            println!("{layout}, {raster:?}: {ms:.2} ms; {stages}");
            if let Some(out) = &out {
                headless.read_colour()?.save(out.join(format!("{layout}-{raster:?}.png")))?;
            }
        }
        if let Some(out) = &out {
            (headless.settings_mut().lod, headless.settings_mut().occlusion) = (Lod::Off, false);
            headless.set_samples(1);
            headless.render(&scene)?.colour.save(out.join(format!("{layout}-full.png")))?;
        }
    }
    Ok(())
}
