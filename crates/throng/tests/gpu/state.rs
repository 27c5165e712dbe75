//! What a renderer remembers from frame to frame must never show.

use fastrand::Rng;
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    after_any_changes_the_picture_equals_a_fresh_renderers,
    two_edited_clones_of_a_batch_draw_side_by_side,
    memory_is_kept_while_hidden_and_freed_after_a_delay,
    churn_leaves_memory_flat,
    a_dynamic_batchs_parameters_are_there_when_first_read,
);
test_with_gpu_culling!(uploads_follow_what_changed);

fn change(rng: &mut Rng, scene: &mut Scene, models: &mut [Model]) {
    let (key, instance, model) = (rng.u32(..8), random_instance(rng, 7.0), rng.usize(..models.len()));
    let Some(placed) = scene.get_mut(key) else {
        let batch = cloud(rng.u64(..), rng.usize(1..700), 14.0);
        let placement =
            [instance.into(), instance.into(), batch.clone().dynamic().into(), Placement::Batch(batch)];
        scene.place(key, &models[model], rng.choice(placement).unwrap());
        return;
    };
    match (rng.u32(..14), &mut placed.placement) {
        (0, _) => _ = scene.remove(key),
        (1, _) => {
            let last = scene.remove(key).unwrap();
            *scene.place(key, &last.model, Instance::default()) = last.clone();
        }
        (2, _) => _ = placed.visible(rng.bool()),
        (3, _) => _ = placed.colour(instance.colour),
        (4, _) => _ = placed.material(0, Material::new(instance.colour)),
        (5, _) => {
            models[model].set_material(0, Material::new(instance.colour));
            placed.model = models[model].clone();
        }
        (6, _) => {
            let shift = rng.f32() - 0.5;
            placed.model.edit_mesh(0, |v, _| v.positions.iter_mut().for_each(|p| p[0] += shift)).unwrap();
        }
        (7, _) => scene.camera = Camera::look_at(within(rng, 20.0), [0; 3]),
        (8, Placement::Batch(batch)) => batch.extend((0..rng.u32(..300)).map(|_| random_instance(rng, 14.0))),
        (9, Placement::Batch(batch)) => (0..40).for_each(|_| _ = batch.remove(rng.usize(..700))),
        (10, Placement::Batch(batch)) => batch.update(|_, instance| instance.position.y += 0.5),
        (11, Placement::Batch(batch)) => {
            batch.clear();
            batch.push(instance);
        }
        (_, Placement::Batch(batch)) => {
            _ = batch.get_mut(rng.usize(..30)).map(|old| *old = instance.tint(0.7))
        }
        (_, placement) => *placement = instance.into(),
    }
}

fn after_any_changes_the_picture_equals_a_fresh_renderers(path: Path) {
    let mut models = [Model::cube(), Model::quad(), with_errors(Model::cube(), &[0.3])];
    let (mut rng, mut canvas) = (Rng::with_seed(1), Canvas::new(path));
    let (mut scene, mut kept) = (Scene::new(Camera::look_at([0, 0, 20], [0; 3])), Vec::new());
    for step in 1..=150 {
        (0..rng.u32(..4)).for_each(|_| change(&mut rng, &mut scene, &mut models));
        let picture = canvas.draw_with_notes(&scene);
        if step % 5 == 0 {
            kept.push((scene.clone(), picture));
        }
    }
    assert!(kept.iter().filter(|kept| kept.1.covered() > 500).count() > 15);
    // Batches are rebuilt too, since they remember their own cells.
    let mut fresh = Canvas::fresh(path);
    for (scene, picture) in kept.iter().rev() {
        let mut rebuilt = Scene::new(scene.camera);
        for placed in scene.placed() {
            let copy = rebuilt.place(&placed.key, &placed.model, Instance::default());
            *copy = placed.clone();
            if let Placement::Batch(batch) = &mut copy.placement {
                *batch = batch.clone().dynamic();
            }
        }
        assert_same(&fresh.draw_with_notes(&rebuilt), picture);
        assert_same(&canvas.draw_with_notes(scene), picture);
    }
}

fn two_edited_clones_of_a_batch_draw_side_by_side(path: Path) {
    let first = Batch::from_fn(600, |_| Instance::at([0, 900, 0]));
    let (mut clones, mut canvas, card) = ([first.clone(), first], Canvas::new(path), card());
    for step in 0..4 {
        let mut scene = chart();
        for (key, batch) in clones.iter_mut().enumerate() {
            *batch.get_mut(step * 100 + key).unwrap() =
                Instance::at([key as f64 * 9.0, step as f64 * 4.0, 0.0]).scale(2.0);
            scene.place(key, &card, &*batch);
        }
        let picture = canvas.draw(&scene);
        assert_eq!([picture.covered_by(0), picture.covered_by(1)], [4 * (step + 1); 2]);
    }
}

fn uploads_follow_what_changed(path: Path) {
    let (mut canvas, cube) = (Canvas::new(path), Model::cube());
    let grid = |i: usize| Instance::at([(i % 300) as f64 * 9.0, 0.0, (i / 300) as f64 * 9.0]);
    let mut batches = [Batch::from_fn(90_000, grid), Batch::from_fn(90_000, grid).dynamic()];
    let mut objects: Vec<_> = (0..10_000).map(grid).collect();
    let mut uploaded = |batches: &[Batch; 2], objects: &[Instance], eye: [i32; 3]| {
        let mut scene = Scene::new(Camera::look_at(eye, [eye[0], 0, eye[2] - 1]));
        scene.place("static", &cube, &batches[0]);
        scene.place("dynamic", &cube, &batches[1]);
        objects.iter().enumerate().for_each(|(key, object)| _ = scene.place(key, &cube, object));
        canvas.draw(&scene).report.bytes_uploaded
    };
    assert!(uploaded(&batches, &objects, [0, 20, 0]) > 190_000 * 16);
    assert_eq!(uploaded(&batches, &objects, [2000, 20, 2500]), 0);
    objects[7777].position.y = 1.0;
    assert!((1..1024).contains(&uploaded(&batches, &objects, [0, 20, 0])));
    for which in 0..2 {
        batches[which].get_mut(54_321).unwrap().position.y = 1.0;
        assert!((1..65_536).contains(&uploaded(&batches, &objects, [0, 20, 0])));
    }
    assert_eq!(uploaded(&batches, &objects, [0, 20, 0]), 0);
}

fn memory_is_kept_while_hidden_and_freed_after_a_delay(path: Path) {
    let textured =
        made_of(Model::cube(), unlit().with_colour_map(Texture::from_fn(512, 512, |_, _| [255; 4])));
    let small = with(Scene::default(), &Model::cube(), Instance::default());
    let mut large = small.clone();
    large.place("large", &textured, cloud(1, 50_000, 900.0));
    let mut canvas = Canvas::fresh(path);
    let mut after =
        |frames: u32, scene: &Scene| (0..frames).map(|_| canvas.draw(scene).report).last().unwrap();
    let (least, most) = (after(2, &small).gpu_bytes, after(2, &large).gpu_bytes);
    assert!(most > least + (1 << 20));
    after(10, &small);
    assert!(
        after(1, &large).bytes_uploaded == 0 || path == Path::Downlevel,
        "alternating scenes must not thrash"
    );
    large.get_mut("large").unwrap().visible(false);
    assert!(after(130, &large).gpu_bytes > least + (1 << 20));
    let freed = after(130, &small).gpu_bytes;
    assert!(freed < least + (most - least) / 4, "{least}, then {most}, then {freed}");
}

fn churn_leaves_memory_flat(path: Path) {
    let gpu = path.gpu();
    let mut renderer = Renderer::new(gpu.adapter(), gpu.device(), gpu.queue());
    *renderer.settings_mut() = path.settings();
    let view = crate::host::texture(gpu, [8, 8], wgpu::TextureFormat::Rgba8Unorm, 1)
        .create_view(&Default::default());
    let mut rng = Rng::with_seed(2);
    let frame = |number: u32| {
        let model = baked(Model::quad(), glam::Mat3::IDENTITY, within(&mut rng, 1.0));
        let mut scene = with(Scene::default(), &Model::cube(), cloud(number.into(), rng.usize(1..300), 90.0));
        scene.place(number, &model, Instance::default()).material(0, Material::new([rng.f32(); 3]));
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let report = renderer.render(&mut encoder, &scene, &view);
        gpu.queue().submit([encoder.finish()]);
        gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
        assert!(report.notes.is_empty(), "{}", report.notes);
        report.gpu_bytes
    };
    // The compute rasteriser is slow on a software driver.
    let frames = if path == Path::Compute { 1_500 } else { 10_000 };
    let bytes: Vec<u64> = (0..frames).map(frame).collect();
    let (early, late) = (bytes[..400].iter().max().unwrap(), bytes[400..].iter().max().unwrap());
    assert!(*late <= early + early / 10, "{early} grew to {late}");
}

fn a_dynamic_batchs_parameters_are_there_when_first_read(path: Path) {
    let mut batch = cloud(1, 700, 20.0);
    batch.update(|id, instance| {
        instance.parameters = InstanceParameters { wind_phase: id as f32, ..InstanceParameters::NEUTRAL }
    });
    let pictures = [batch.clone().dynamic(), batch].map(|batch| {
        let mut scene = with(Scene::new(Camera::look_at([0, 0, 60], [0; 3])), &Model::cube(), &batch);
        let mut canvas = Canvas::new(path);
        let calm = canvas.draw(&scene);
        scene.wind = Some(Wind::new(glam::Vec3::X, 3.0));
        scene.place("again", &Model::cube(), &batch).sway(1.0).colour(RED);
        [calm, canvas.draw(&scene)]
    });
    let [[dynamic_calm, dynamic], [calm, windy]] = &pictures;
    assert!(difference(calm, windy) > 0.02);
    assert_alike(dynamic, windy, 0.002);
    assert!(path == Path::Downlevel || dynamic_calm.report.bytes_uploaded == 700 * 64);
}
