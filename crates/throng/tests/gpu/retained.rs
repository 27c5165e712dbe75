//! Many models at once: what they cost, and that they stay apart in the pools that they share.

use fastrand::Rng;
use throng::glam::{Mat3, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    each_of_many_models_keeps_its_own_shape_and_image,
    what_is_left_of_a_crowded_scene_survives_packing,
    adding_or_editing_a_model_sends_no_other_instances,
);
test_with_gpu_culling!(
    calls_do_not_grow_with_models_materials_or_batches,
    a_model_too_large_to_bind_is_drawn_with_a_note,
);

/// Models on the chart, in rows of twelve.
const MODELS: usize = 96;

fn texel_of(number: usize) -> [u8; 3] {
    [30 + 2 * number as u8, 250 - 2 * number as u8, 40 * (number % 7) as u8]
}

/// A card that is 2, 4 or 6 pixels wide, with a mesh of `cells` squared and an image of its own.
fn numbered(number: usize, cells: u32) -> Model {
    let ([red, green, blue], side) = (texel_of(number), [3, 16, 40, 64][number % 4]);
    let image = Texture::from_fn(side, side, |_, _| [red, green, blue, 255]);
    let size = Vec3::new(2.0 + 2.0 * (number % 3) as f32, 4.0, 0.0);
    let mut builder = Model::builder();
    let slot = builder.material(unlit().with_colour_map(image));
    builder.part(Part::new(crate::kinds::sheet([cells; 2], |at| (at - 0.5).extend(0.0) * size), slot));
    builder.build().unwrap()
}

fn spot(number: usize) -> [i32; 2] {
    [(number % 12) as i32 * 8 - 44, (number / 12) as i32 * 8 - 28]
}

fn place(scene: &mut Scene, number: usize, model: &Model) {
    let [x, y] = spot(number);
    scene.place(number, model, Instance::at([x, y, 0]));
}

#[track_caller]
fn assert_shows(picture: &Picture, numbers: &[usize]) {
    for &number in numbers {
        let (found, [x, y]) = (picture.covered_by(number), spot(number));
        assert_eq!((found, picture.rgb(x, y)), (8 + 8 * (number % 3), texel_of(number)), "model {number}");
    }
    assert_eq!(picture.covered(), numbers.iter().map(|number| 8 + 8 * (number % 3)).sum::<usize>());
}

fn each_of_many_models_keeps_its_own_shape_and_image(path: Path) {
    let (mut scene, mut canvas, mut rng) = (chart(), Canvas::fresh(path), Rng::with_seed(1));
    let mut shown = Vec::new();
    // The pools grow several times, with models in them and holes between those.
    for _ in 0..12 {
        for number in (0..16).map(|_| rng.usize(..MODELS)) {
            shown.retain(|&other| other != number);
            if scene.remove(number).is_none() {
                place(&mut scene, number, &numbered(number, 1 + 7 * (number as u32 % 5)));
                shown.push(number);
            }
        }
        assert_shows(&canvas.draw(&scene), &shown);
    }
}

fn what_is_left_of_a_crowded_scene_survives_packing(path: Path) {
    let (mut scene, mut canvas) = (chart(), Canvas::fresh(path));
    (0..MODELS).for_each(|number| place(&mut scene, number, &numbered(number, 24)));
    let crowded = canvas.draw(&scene).report.gpu_bytes;
    let left: Vec<usize> = (5..MODELS).step_by(30).collect();
    (0..MODELS).filter(|number| !left.contains(number)).for_each(|number| _ = scene.remove(number));
    let mut bytes = 0;
    for _ in 0..135 {
        let picture = canvas.draw(&scene);
        assert_shows(&picture, &left);
        bytes = picture.report.gpu_bytes;
    }
    let alone = Canvas::fresh(path).draw(&scene).report.gpu_bytes;
    // The downlevel tier cannot copy its pools, and frees only pages that are empty.
    let share = if path == Path::Downlevel { 1 } else { 4 };
    assert!(bytes <= alone + (crowded - alone) / share, "{crowded} fell to {bytes}, and {alone} would do");
}

fn adding_or_editing_a_model_sends_no_other_instances(path: Path) {
    let (mut scene, mut canvas) = (chart(), Canvas::fresh(path));
    (1..MODELS).for_each(|number| place(&mut scene, number, &numbered(number, 8)));
    let all = canvas.draw(&scene).report.bytes_uploaded;
    // The downlevel tier sends its survivors every frame.
    let idle = canvas.draw(&scene).report.bytes_uploaded;
    let changes: [fn(&mut Scene); 4] = [
        |scene| place(scene, 0, &numbered(0, 8)),
        |scene| scene.get_mut(7).unwrap().model.edit_mesh(0, |all, _| all.positions[0][2] = 1.0).unwrap(),
        |scene| _ = scene.get_mut(8).unwrap().material(0, unlit()),
        |scene| _ = scene.remove(9),
    ];
    for (index, change) in changes.iter().enumerate() {
        change(&mut scene);
        let bytes = canvas.draw(&scene).report.bytes_uploaded.saturating_sub(idle);
        assert!(bytes <= 2 * all / MODELS as u64, "change {index} sent {bytes} of {all}");
        assert!(bytes > 0 || index > 0);
    }
}

fn calls_do_not_grow_with_models_materials_or_batches(path: Path) {
    let calls = |models: usize| {
        let mut scene = Scene::new(Camera::look_at([0, 20, 60], [0; 3]));
        scene.sun = Some(Sun::default().shadows(100.0));
        for number in 0..models {
            let side = [16, 48, 64][number % 3];
            let image = Texture::from_fn(side, side, |x, _| [number as u8, x as u8, 0, 255]);
            let cube = baked(Model::cube(), Mat3::IDENTITY, Vec3::Y * number as f32 / 200.0);
            let model = made_of(cube, matte().with_roughness(number as f32 / 200.0).with_colour_map(image));
            scene.place(number, &with_errors(model, &[0.05, 0.4]), stand(number as u64, 600 / models, 30.0));
        }
        let picture = Canvas::fresh(path).draw(&scene);
        assert!(picture.counters().instances_drawn > 400);
        [picture.report.draws, picture.report.dispatches]
    };
    let few = calls(3);
    assert!(few[1] > 0);
    assert_eq!(calls(200), few);
}

fn a_model_too_large_to_bind_is_drawn_with_a_note(path: Path) {
    let gpu = path.private_gpu(|limits| limits.max_storage_buffer_binding_size = 1 << 20);
    let (mut scene, mut canvas) = (chart(), Canvas::on(&gpu, path, SIZE));
    place(&mut scene, 1, &numbered(1, 2));
    place(&mut scene, 2, &numbered(2, 200));
    let picture = canvas.draw_with_notes(&scene);
    assert_shows(&picture, &[1, 2]);
    assert_note_of(&picture, NoteKind::CpuCulling);
    scene.remove(2);
    assert_shows(&canvas.draw(&scene), &[1]);
}
