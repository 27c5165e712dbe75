//! IDs, classes and boxes, and pictures that are read back later.

use std::collections::{BTreeMap, HashMap};

use throng::glam::{DVec3, Vec3Swizzles};
use throng::io::Pack;
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    boxes_are_those_of_the_ids,
    a_box_for_every_pixel_is_not_too_many,
    a_scatters_copy_has_one_id_from_anywhere,
    pending_pictures_are_those_drawn_one_by_one,
    repeatable_pictures_settle_ties_alike_in_any_order,
);

fn boxed(path: Path) -> Canvas {
    let mut canvas = Canvas::on(path.gpu(), path, [99, 67]);
    canvas.headless().set_boxes(true);
    canvas
}

#[track_caller]
fn assert_boxes_fit(picture: &Picture) -> usize {
    let mut pixels = BTreeMap::<u32, Vec<[u32; 2]>>::new();
    for (at, &id) in (0..).zip(&picture.ids.as_ref().unwrap().pixels).filter(|it| *it.1 != 0) {
        pixels.entry(id).or_default().push([at % picture.colour.width, at / picture.colour.width]);
    }
    let expected = pixels.iter().map(|(&id, own)| {
        let along = |axis: usize| own.iter().map(move |pixel| pixel[axis]);
        (
            id,
            own.len() as u32,
            [0, 1].map(|it| along(it).min().unwrap()),
            [0, 1].map(|it| along(it).max().unwrap()),
        )
    });
    let found = picture.boxes.as_ref().unwrap().iter().map(|it| (it.id, it.area, it.min, it.max));
    assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    pixels.len()
}

fn boxes_are_those_of_the_ids(path: Path) {
    let (mut scene, mut canvas) = (chart(), boxed(path));
    assert_eq!(assert_boxes_fit(&canvas.draw(&scene)), 0);
    scene.place("wall", &card(), Instance::at([0, 0, -60]).scale(60.0));
    scene.place("hidden", &card(), cloud(1, 9, 9.0)).visible(false);
    for key in 0..5 {
        scene.place(key, &Model::cube(), Instance::at([key * 20 - 40, 20, 50]).scale(9.0)).category("crate");
    }
    scene.place("dust", &Model::cube(), cloud(2, 400, 45.0)).category("wall");
    let picture = canvas.draw(&scene);
    assert!(assert_boxes_fit(&picture) > 150);
    let ids = picture.ids.as_ref().unwrap();
    assert_eq!(ids.table(), throng::IdRange::all(&scene));
    assert_eq!(ids.categories(), ["wall", "hidden", "crate"].map(Key::from));
    for (owner, class) in picture.owners().into_iter().zip(ids.classes()) {
        assert_eq!(class, owner.map_or(0, |(key, _)| if key.as_number().is_some() { 3 } else { 1 }));
    }
    assert!((0..5).all(|key| picture.covered_by(key) > 60));
}

fn a_box_for_every_pixel_is_not_too_many(path: Path) {
    let grid =
        Batch::from_fn(99 * 67, |id| Instance::at([(id % 99) as f64 - 49.0, (id / 99) as f64 - 33.0, 0.0]));
    let (mut scene, mut canvas) = (with(chart(), &card(), grid), boxed(path));
    scene.camera = scene.camera.orthographic(67.0);
    // The first outgrows the GPU's table, and the second has a larger one.
    for _ in 0..2 {
        assert_eq!(assert_boxes_fit(&canvas.draw(&scene)), 99 * 67);
    }
}

fn a_scatters_copy_has_one_id_from_anywhere(path: Path) {
    // The second has more seeds than a scatter has IDs.
    for side in [300.0, 90_000.0] {
        let (mut scene, mut canvas, ground) = (Scene::default(), boxed(path), level_ground(side));
        let rule = Scatter::on("ground").density(0.25).height(0.5).size_variation(0.0).own_ids(true);
        scene.place("ground", &ground, Instance::default());
        scene.place("it", &Model::cube(), &rule).range(60.0);
        scene.place("after", &Model::cube(), Instance::at([0, -9, 0]));
        let mut places = HashMap::<usize, DVec3>::new();
        let mut met_again = 0;
        for x in [0, 3, -2, 130, 0] {
            scene.camera = Camera::look_at([x, 20, 0], [x, 0, 0]).orthographic(16.0);
            let picture = canvas.draw(&scene);
            let (ids, size) = (picture.ids.as_ref().unwrap(), [99, 67]);
            assert!(assert_boxes_fit(&picture) > 60);
            for shown in picture.boxes.iter().flatten() {
                let (key, copy) = ids.lookup(shown.id).unwrap();
                if *key == "it".into() {
                    assert!(
                        shown.xywh()[2..].iter().all(|&pixels| pixels <= 4),
                        "two copies share {shown:?}"
                    );
                    let place = scene.camera.ray(shown.min.map(|it| it as f32), size).origin;
                    if let Some(before) = places.insert(copy, place) {
                        assert!(
                            before.xz().distance(place.xz()) < 1.0,
                            "{copy} moved from {before} to {place}"
                        );
                        met_again += 1;
                    }
                } else {
                    assert_eq!(*key, "ground".into());
                }
            }
        }
        assert!(met_again > 150);
    }
}

fn pending_pictures_are_those_drawn_one_by_one(path: Path) {
    let cube = Model::cube();
    let scenes: Vec<Scene> = (0..6)
        .map(|frame| {
            let mut scene = Scene::new(Camera::look_at([frame, 2, 30], [0; 3]));
            (0..frame).for_each(|key| _ = scene.place(key, &cube, Instance::at([key * 3, 0, 15])));
            with(scene, &cube, cloud(frame as u64, 100 + 50 * frame as usize, 12.0))
        })
        .collect();
    let mut canvas = boxed(path);
    canvas.headless().set_normals(true);
    let pending: Vec<_> = scenes.iter().map(|scene| canvas.headless().start(scene).unwrap()).collect();
    drop(canvas.headless().start(&scenes[0]));
    let reader =
        std::thread::spawn(|| pending.into_iter().rev().map(|it| it.wait().unwrap()).collect::<Vec<_>>());
    let alone: Vec<_> = scenes.iter().rev().map(|scene| canvas.draw(scene)).collect();
    for (later, alone) in reader.join().unwrap().iter().zip(&alone) {
        assert_same(later, alone);
        assert!((&later.ids, &later.boxes, &later.normals) == (&alone.ids, &alone.boxes, &alone.normals));
        assert_eq!(later.report.measured.as_ref().unwrap().frame, later.report.frame);
    }
}

fn repeatable_pictures_settle_ties_alike_in_any_order(path: Path) {
    let level = stand(5, 600, 9.0)
        .iter()
        .map(|(_, it)| Instance::at(it.position).scale(2.0).colour([it.parameters.tint; 3]))
        .collect::<Batch>();
    let mut scene = with(Scene::default(), &Model::cube(), level);
    scene.sun = Some(Sun::default().shadows(40.0));
    scene.place("post", &Model::cube(), Instance::at([0, 3, 0]).stretch([1.0, 6.0, 1.0]));
    let mut canvas = Canvas::fresh(path);
    canvas.headless().set_repeatable(true);
    for samples in [1, 2] {
        canvas.headless().set_samples(samples);
        let mut from = |turn: i32| {
            let (sin, cos) = (f64::from(turn) / 2.0).sin_cos();
            scene.camera = Camera::look_at([16.0 * sin, 9.0, 16.0 * cos], [0; 3]);
            let picture = canvas.draw(&scene);
            (picture.colour, picture.ids)
        };
        let onwards: Vec<_> = (0..6).map(&mut from).collect();
        assert!(onwards.into_iter().rev().eq((0..6).rev().map(from)));
    }
}

#[test]
fn a_lone_frame_takes_one_round_to_the_same_picture() {
    let (scene, mut canvas) = (landscape(), Canvas::fresh(Path::Compute));
    let in_two = canvas.draw(&scene);
    canvas.headless().set_repeatable(true);
    let in_one = canvas.draw(&scene);
    assert_same(&in_one, &in_two);
    let again = canvas.draw(&scene).report;
    canvas.headless().set_repeatable(false);
    assert!(again.raster != Raster::Compute || again.dispatches < canvas.draw(&scene).report.dispatches);
}

#[test]
fn ids_that_run_out_are_noted() {
    let mut scene = Scene::new(Camera::look_at([0, 9, 0], [0; 3]));
    scene.place("ground", &level_ground(32_700.0), Instance::default());
    for key in 0..5 {
        scene.place(key, &Model::cube(), Scatter::on("ground").own_ids(true).seed(key)).range(12.0);
    }
    let picture = Canvas::new(Path::Portable).draw_with_notes(&scene);
    assert_note(&picture, Severity::Warning, &["32-bit IDs"]);
    assert_eq!(picture.report.notes.get(4).len(), 1);
}

#[test]
fn a_cancelled_picture_fails_and_the_next_is_whole() {
    let (scene, progress) = (with(chart(), &card(), sized(9.0)), Progress::new());
    let mut canvas = Canvas::fresh(Path::Portable);
    let first = canvas.draw(&scene);
    canvas.headless().set_progress(progress.clone());
    progress.cancel();
    assert!(matches!(canvas.headless().render(&scene), Err(Error::Cancelled)));
    canvas.headless().set_progress(Progress::new());
    assert_same(&canvas.draw(&scene), &first);
}

#[test]
fn an_unpacked_scene_draws_the_same_bytes() {
    let scene = landscape_in_every_light();
    let unpacked = Scene::unpack(&scene.pack().unwrap()).unwrap();
    let [ours, theirs] = [&scene, &unpacked].map(|scene| draw(Path::Compute, scene));
    assert!((ours.colour, ours.ids, ours.depth) == (theirs.colour, theirs.ids, theirs.depth));
}

#[test]
fn a_calibrated_camera_sees_the_sky_along_its_own_rays() {
    let flipped = [[1.0, 0.0, 0.0, 0.0], [0.0, -1.0, 0.0, 0.0], [0.0, 0.0, -1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
    let stated = Calibration::from_rows([[60.0, 40.0, 30.0], [0.0, 45.0, 44.0], [0.0, 0.0, 1.0]], flipped);
    let mut scene = chart();
    scene.camera = Camera::from_opencv(stated, SIZE).unwrap();
    // Light on the right half of the world, and none on the left.
    let halves = (0..256 * 128).map(|at| [f32::from(at % 256 >= 128); 3]).collect();
    scene.environment = Some(Environment::new(256, 128, halves).unwrap());
    let picture = draw(Path::Portable, &scene);
    for (at, pixel) in picture.colour.pixels.chunks(4).enumerate() {
        let across = scene.camera.ray([at % 96, at / 96].map(|it| it as f32 + 0.5), SIZE).direction.x;
        assert!(across.abs() < 0.05 || (pixel[0] > 180) == (across > 0.0), "pixel {at}");
    }
}
