//! Two armies steered by a compute shader, with team colours, swords, cross-fades and deaths.
//!
//! `cargo run --example battle -- [OUT.png] [SOLDIERS] [SECONDS]`

// The gallery's `battle` has the same armies.
#[path = "../../throng-viewer/src/gallery/battle/army.rs"]
mod army;

use throng::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().unwrap_or("battle.png".into());
    let count = args.next().map_or(Ok(20_000), |count| count.parse())?;

    let mut scene = Scene::new(Camera::look_at([0.5, 3.5, 5.0], [2.0, 0.5, -8.0]));
    scene.time = args.next().map_or(Ok(2.0), |seconds| seconds.parse())?;
    scene.sun = Some(Sun::towards([0.45, -0.6, -0.6]).shadows(60.0));
    let valley = |x, z| army::height(glam::vec2(x, z));
    let ground = Model::height_field(200, 200, [800.0; 2], valley, Material::new([0.17, 0.18, 0.06]))?;
    scene.place("ground", &ground, Instance::default());

    let gpu = throng::Gpu::open(None, None)?;
    army::Armies::new(&gpu, count, [Model::soldier(), Model::sword()]).place(&mut scene);
    let picture = Headless::on(&gpu, [960, 540])?.render(&scene)?;
    eprint!("{}", picture.report.notes);
    Ok(picture.colour.save(&path)?)
}
