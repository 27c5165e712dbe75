//! Draws a wood with no window, then reads depth and IDs from the picture.
//!
//! `cargo run --example headless -- [OUT.png] [TREES]`

use throng::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().unwrap_or("wood.png".into());
    let count = args.next().map_or(Ok(10_000), |count| count.parse())?;

    // A sunflower spiral: evenly spread, with no rows.
    let wood = Batch::from_fn(count, |id| {
        let (angle, radius) = (id as f32 * 2.4, (id as f32).sqrt() * 5.0);
        Instance::at([angle.cos() * radius, 0.0, angle.sin() * radius]).yaw(angle).tint(angle.fract())
    });
    let ground = Instance::at([0.0, -0.5, 0.0]).stretch([2000.0, 1.0, 2000.0]);

    let mut scene = Scene::new(Camera::look_at([0.0, 18.0, 50.0], [0.0, 3.0, 0.0]));
    scene.sun = Some(Sun::towards([-0.5, -0.8, -0.3]).shadows(150.0));
    scene.place("ground", &Model::cube(), ground).colour([0.15, 0.25, 0.08]);
    scene.place("wood", &Model::tree(), &wood);

    let mut headless = Headless::new([640, 360])?;
    headless.set_depth_and_ids(true);
    let picture = headless.render(&scene)?;
    eprint!("{}", picture.report.notes);
    picture.colour.save(&path)?;

    let centre = 180 * 640 + 320;
    if let (Some(depth), Some(ids)) = (&picture.depth, &picture.ids)
        && let Some((key, instance)) = ids.lookup(ids.pixels[centre])
    {
        println!("the centre shows {key} {instance}, {:.1} m away", depth[centre]);
    }
    Ok(())
}
