//! Levels against the full model, pixel by pixel, on a generated model of each kind.

use throng::glam::{Quat, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, kinds, pictures::*};

const WIDTH: usize = 256;
/// Pixels across the diagonal of the model's box, for each row of copies.
const SIZES: [usize; 4] = [128, 64, 32, 16];
const HEIGHT: usize = 240;
const LIMIT: f32 = 0.01;

fn sheet(model: &Model) -> Scene {
    let (bounds, mut copies, mut top) = (model.bounds(), Vec::new(), HEIGHT as f32 / 2.0);
    for size in SIZES.map(|size| size as f32) {
        for column in (0..WIDTH / size as usize).map(|column| column as f32) {
            let (turn, scale) = (
                Quat::from_rotation_x(0.4) * Quat::from_rotation_y(0.5 + 2.4 * column),
                size / bounds.size().length(),
            );
            let middle = Vec3::new((column + 0.5) * size - WIDTH as f32 / 2.0, top - size / 2.0, 0.0);
            copies.push(Instance::at(middle - turn * bounds.centre() * scale).scale(scale).rotate(turn));
        }
        top -= size;
    }
    let mut scene = Scene::new(Camera::look_at([0, 0, 2000], [0; 3]).orthographic(HEIGHT as f32));
    [scene.sky.zenith, scene.sky.horizon, scene.sky.ground] = [[0.3; 3]; 3];
    with(scene, model, copies.into_iter().collect::<Batch>())
}

fn around(at: usize) -> impl Iterator<Item = usize> {
    let near = |at: usize, side: usize| [at.saturating_sub(1), at, (at + 1).min(side - 1)];
    near(at / WIDTH, HEIGHT)
        .into_iter()
        .flat_map(move |row| near(at % WIDTH, WIDTH).map(|column| row * WIDTH + column))
}

/// For each row of copies, the share of its pixels whose blurred colour the other picture has nowhere within a pixel.
fn wrong_shares(full: &Picture, fast: &Picture) -> Vec<f32> {
    let [a, b] = [full, fast].map(|picture| -> Vec<Vec3> {
        let colour = |at: usize| {
            Vec3::from([0, 1, 2].map(|channel| f32::from(picture.colour.pixels[4 * at + channel])))
        };
        (0..WIDTH * HEIGHT).map(|at| around(at).map(colour).sum::<Vec3>() / 9.0).collect()
    });
    let outside = |of: &[Vec3], colour: Vec3, at: usize| {
        let (least, most) =
            around(at).fold((Vec3::MAX, Vec3::MIN), |(least, most), i| (least.min(of[i]), most.max(of[i])));
        (least - colour).max(colour - most).max_element()
    };
    let mut end = 0;
    let share = |size: &usize| {
        let pixels = end..end + size * WIDTH;
        end = pixels.end;
        let wrong =
            pixels.clone().filter(|&at| outside(&a, b[at], at).max(outside(&b, a[at], at)) > 12.0).count();
        wrong as f32 / full.depths()[pixels].iter().filter(|depth| depth.is_finite()).count() as f32
    };
    SIZES.iter().map(share).collect()
}

/// Checks a sheet, and that the smallest copies cost at most `most_triangles` each.
#[track_caller]
fn assert_unseen(mut scene: Scene, most_triangles: u64) {
    let mut canvas = Canvas::sized(Path::Portable, [WIDTH as u32, HEIGHT as u32]);
    canvas.headless().set_samples(8);
    let full = canvas.set(|settings| settings.lod = Lod::Off).draw(&scene);
    let fast = canvas.set(|settings| settings.lod = Lod::Auto).draw(&scene);
    let shares = wrong_shares(&full, &fast);
    check(
        shares.iter().all(|&share| share <= LIMIT),
        &full,
        &fast,
        format!("wrong at {SIZES:?} pixels: {shares:?}"),
    );

    let mut careless = scene.clone();
    let coarsest = it(&mut scene).model.levels().len() - 1;
    it(&mut careless).level(coarsest);
    assert!(
        wrong_shares(&full, &canvas.draw(&careless)).iter().any(|&share| share > LIMIT),
        "the check cannot fail"
    );

    let Placement::Batch(copies) = &it(&mut scene).placement else { unreachable!() };
    let smallest: Batch = copies.iter().map(|(_, copy)| *copy).skip(copies.len() - 1).collect();
    it(&mut scene).fade(0.0).placement = smallest.into();
    let triangles = canvas.draw(&scene).counters().triangles_drawn;
    assert!(triangles <= most_triangles, "{triangles} triangles at 16 pixels: {:?}", it(&mut scene).model);
}

macro_rules! unseen {
    ($($kind:ident),+) => {$(
        #[test]
        fn $kind() {
            assert_unseen(sheet(&kinds::$kind()), 99);
        }
    )+};
}

unseen!(painted_sign, tile_map, panels, labelled_tank, palette_toy, scan, upholstery);

#[test]
fn character_at_rest() {
    assert_unseen(sheet(&Model::figure()), 2);
}

#[test]
fn character_walking() {
    let mut scene = sheet(&Model::figure());
    it(&mut scene).play(Playback::of(0));
    scene.time = 0.3;
    assert_unseen(scene, 150);
}
