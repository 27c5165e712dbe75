//! Throng's own temporal filter.

use fastrand::Rng;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*, pictures::*};

test_on_every_path!(a_still_picture_settles_on_the_averaged_one, what_moves_leaves_no_trail);

fn filtering(path: Path, is_hosted: bool, first_samples: u32) -> Canvas {
    let mut canvas = Canvas::new(path);
    // An unfiltered picture ends any history that another test left.
    canvas.draw(&chart());
    canvas.set(|settings| settings.temporal = true).headless().set_hosted(is_hosted);
    canvas.headless().set_samples(first_samples);
    canvas.headless().set_depth_and_ids(false);
    canvas
}

fn a_still_picture_settles_on_the_averaged_one(path: Path) {
    let scene = with(Scene::new(Camera::look_at([0, 0, 16], [0; 3])), &Model::cube(), cloud(1, 200, 7.0));
    let mut canvas = Canvas::new(path);
    let aliased = canvas.draw(&scene).colour.pixels;
    canvas.headless().set_samples(16);
    let smooth = canvas.draw(&scene).colour.pixels;
    drop(canvas);
    let mut host = Host::new(path);
    host.renderer.settings_mut().temporal = true;
    let rendered = (0..24).map(|_| host.render(&scene, SRGB).0).last().unwrap();
    for settled in [rendered, filtering(path, true, 24).draw(&scene).colour.pixels] {
        assert!(share_differing(&settled, &smooth, 24) * 3.0 < share_differing(&aliased, &smooth, 24));
    }
}

fn what_moves_leaves_no_trail(path: Path) {
    // Noise of every hue, as leaves have: clamping to the neighbours alone would let any ghost through.
    let mut rng = Rng::with_seed(1);
    let noise = Texture::from_fn(128, 128, |_, _| [255 * u8::from(rng.bool()), rng.u8(..), rng.u8(..), 255]);
    let backdrop = with(chart(), &made_of(Model::quad(), unlit().with_colour_map(noise)), sized(128.0));
    let settled = filtering(path, false, 40).draw(&backdrop).colour.pixels;
    for (speed, blend, is_hosted) in
        [(3.0, Blend::Opaque, false), (0.5, Blend::Opaque, true), (3.0, Blend::Additive, false)]
    {
        let (mut canvas, mut last) = (filtering(path, is_hosted, 16), Vec::new());
        for frames_left in (0..16).rev() {
            let mut scene = backdrop.clone();
            let spot = Instance::at([20.0 - speed * f64::from(frames_left), 0.0, 5.0]).scale(20.0);
            scene.place("mover", &card(), spot).colour(RED).blend(blend);
            last = canvas.draw(&scene).colour.pixels;
        }
        let redness = |pixels: &[u8], columns: std::ops::Range<usize>| {
            let each = (24..40).flat_map(|row| columns.clone().map(move |column| 4 * (row * 96 + column)));
            each.map(|at| f32::from(pixels[at]) - f32::from(pixels[at + 1])).sum::<f32>()
                / (16 * columns.len()) as f32
        };
        // Its edges are at columns 58 and 78.
        let [trail, body] =
            [51..56, 60..76].map(|columns| redness(&last, columns.clone()) - redness(&settled, columns));
        assert!(
            trail.abs() < 12.0 && body > 60.0,
            "at {speed} pixels a frame, {blend:?}: {trail} behind it, and {body} on it"
        );
    }
}
