use throng::glam::{DVec3, Mat3, Quat, Vec3};
use throng::wgpu::util::DeviceExt;
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    depth_and_ids_say_what_is_at_a_pixel,
    counts_at_boundaries_are_exact,
    mirrored_and_sheared_instances_look_like_baked_meshes,
    instances_in_front_are_drawn_wherever_the_rest_are,
    coincident_instances_do_not_flicker,
    a_scene_moved_far_away_looks_the_same,
    four_hundred_copies_are_one_draw,
    parameters_scale_and_fade_an_instance,
    a_lower_density_keeps_a_subset,
    a_pick_finds_what_the_pixel_shows,
);
test_with_gpu_culling!(instances_in_a_gpu_buffer_draw_as_a_population_does);

pub const GRID: [u32; 2] = [320, 208];

/// Puts one instance on each pixel of a `GRID` canvas, and checks that each is there.
#[track_caller]
pub fn assert_draws_exactly(canvas: &mut Canvas, count: usize) {
    let spot = |i: usize| Instance::at([(i % 320) as f64 - 159.5, 103.5 - (i / 320) as f64, 0.0]).scale(0.8);
    let mut scene = with(chart(), &card(), Batch::from_fn(count, spot));
    scene.camera = scene.camera.orthographic(208.0);
    let picture = canvas.draw_with_notes(&scene);
    assert!(!picture.report.notes.has_errors(), "{}", picture.report.notes);
    assert_eq!([picture.report.instances, picture.counters().instances_drawn], [count as u64; 2]);
    let owners = picture.owners().into_iter().map(|owner| owner.map(|owner| owner.1));
    let wrong = owners.enumerate().filter(|&(i, owner)| owner != (i < count).then_some(i)).count();
    assert_eq!(wrong, 0, "of {count}");
}

fn counts_at_boundaries_are_exact(path: Path) {
    let mut canvas = Canvas::sized(path, GRID);
    for count in [0, 1, 255, 256, 257, 65_535, 65_536, 65_537] {
        assert_draws_exactly(&mut canvas, count);
    }
}

fn depth_and_ids_say_what_is_at_a_pixel(path: Path) {
    let mut scene = with(chart(), &card(), Instance::at([-20, 10, 30]).scale(10.0).colour([0.5, 0.2, 0.1]));
    scene.place(7, &card(), Batch::from_fn(3, |i| Instance::at([20.0, i as f64 * -8.0, 0.0]).scale(4.0)));
    let mut canvas = Canvas::new(path);
    let picture = canvas.draw(&scene);
    assert_colour(picture.rgb(-20, 10), [0.5, 0.2, 0.1]);
    assert_eq!((picture.covered_by("it"), picture.covered_by(7), picture.covered()), (100, 48, 148));
    assert_eq!(picture.owners()[picture.index(20, -16)], Some((7.into(), 2)));
    assert!((picture.depths()[picture.index(-20, 10)] - 70.0).abs() < 1e-3);
    assert_eq!((picture.depths()[0], picture.ids.as_ref().unwrap().pixels[0]), (f32::INFINITY, 0));

    scene.camera = Camera::look_at([0, 0, 100], [0, 0, 0]);
    let plain = canvas.draw(&scene);
    canvas.headless().set_samples(8);
    let smooth = canvas.draw(&scene);
    assert!(difference(&plain, &smooth) > 0.0, "edges are averaged");
    let on_a_card =
        |depth: &f32| depth.is_infinite() || [70.0, 100.0].iter().any(|z| (depth - z).abs() < 1e-2);
    assert!(smooth.covered() > 30 && smooth.depths().iter().all(on_a_card), "depth is never averaged");
    assert_eq!(smooth.covered(), smooth.owners().iter().flatten().count());
}

fn mirrored_and_sheared_instances_look_like_baked_meshes(path: Path) {
    let scales =
        [[1.0; 3], [-1.0, 1.0, 1.0], [-1.0; 3], [1.0, 5.0, 1.0]].map(|s| Mat3::from_diagonal(s.into()));
    let shear = Mat3::from_cols(Vec3::X, Vec3::new(0.9, 1.0, 0.4), Vec3::Z);
    let turn = Mat3::from_quat(Quat::from_scaled_axis(Vec3::new(0.3, 0.5, 0.1)));
    for (shape, double_sided) in [(Model::cube(), false), (Model::quad(), false), (Model::quad(), true)] {
        let model = made_of(shape, Material::new([0.7; 3]).with_double_sided(double_sided));
        let (mut batch, mut meshes) = (Batch::new(), Scene::default());
        for (i, basis) in scales.into_iter().chain([shear]).enumerate() {
            let mut instance = Instance::at([i as f64 * 1.6 - 3.2, 0.0, 0.0]);
            instance.basis = turn * basis;
            batch.push(instance);
            meshes.place(
                i,
                &baked(model.clone(), instance.basis, Vec3::ZERO),
                Instance::at(instance.position),
            );
        }
        assert_alike(&draw(path, &with(Scene::default(), &model, batch)), &draw(path, &meshes), 0.002);
    }
}

fn instances_in_front_are_drawn_wherever_the_rest_are(path: Path) {
    let mut batch = Batch::from_fn(2000, |i| Instance::at([0.0, 0.0, 20.0 + i as f64]));
    let mut canvas = Canvas::new(path);
    assert_eq!(canvas.draw(&with(Scene::default(), &card(), &batch)).covered(), 0);
    let added = batch.push(Instance::at([0, 0, -90_000]).scale(30_000.0));
    batch.get_mut(1000).unwrap().position.z = 0.0;
    let picture = canvas.draw(&with(Scene::default(), &card(), &batch));
    let owner = |x| picture.owners()[picture.index(x, 0)].as_ref().map(|owner| owner.1);
    assert_eq!([owner(0), owner(7)], [Some(1000), Some(added)]);
}

fn coincident_instances_do_not_flicker(path: Path) {
    let batch = Batch::from_fn(600, |i| {
        Instance::at([i as f64 % 3.0, 0.0, 0.0]).colour([i as f32 / 600.0, 0.5, 0.0])
    });
    let (scene, mut canvas) = (with(Scene::default(), &card(), batch), Canvas::new(path));
    let first = canvas.draw(&scene);
    assert!(first.covered() > 100);
    (0..100).for_each(|_| assert_same(&canvas.draw(&scene), &first));
}

fn a_scene_moved_far_away_looks_the_same(path: Path) {
    let picture = |metres: f64| {
        let shift = DVec3::new(metres, metres / 7.0, -metres);
        let mut batch = cloud(1, 1500, 12.0);
        batch.update(|_, instance| instance.position += shift);
        let mut scene = Scene::new(Camera::look_at(shift + DVec3::new(3.3, 4.1, 20.7), shift));
        (scene.detail.density_scale, scene.sun) = (0.4, None);
        scene.rig = Some(Rig::new().with(Light::point(shift + DVec3::Z * 15.0)));
        draw(path, &with(scene, &Model::cube(), batch))
    };
    let home = picture(0.0);
    [1e3, 9e3, 1e7].into_iter().for_each(|metres| assert_alike(&picture(metres), &home, 0.002));
}

fn four_hundred_copies_are_one_draw(path: Path) {
    let spot =
        |i: usize| Instance::at([(i % 20) as f64 * 3.0 - 30.0, (i / 20) as f64 * 3.0 - 30.0, 0.0]).scale(2.0);
    let (mut keyed, card, shade) = (chart(), card(), |i: usize| [i as f32 / 400.0, 0.5, 1.0]);
    (0..400).for_each(|i| _ = keyed.place(i, &card, spot(i)).colour(shade(i)));
    let batched = with(chart(), &card, Batch::from_fn(400, |i| spot(i).colour(shade(i))));
    let [keyed, batched] = [keyed, batched].map(|scene| draw(path, &scene));
    assert_eq!([keyed.counters().draws, batched.counters().draws], [1, 1]);
    assert_alike(&keyed, &batched, 0.0);
    assert_eq!(keyed.owners()[keyed.index(0, 0)], Some((210.into(), 0)));
}

fn parameters_scale_and_fade_an_instance(path: Path) {
    let covered = |x: f64, scale: f32, fade: f32| {
        let parameters = InstanceParameters { scale, fade, ..InstanceParameters::NEUTRAL };
        let instance = Instance::at([x, 0.0, 0.0]).scale(2.0).parameters(parameters);
        draw(path, &with(chart(), &card(), Batch::from_iter([instance]))).covered()
    };
    assert_eq!(covered(0.0, 20.0, 1.0), 1600);
    assert_eq!(covered(58.0, 20.0, 1.0), 400, "the scale counts in the bounds");
    assert!(covered(0.0, 20.0, 0.25).abs_diff(400) < 30);
    assert_eq!(covered(0.0, 20.0, 0.0), 0);
}

fn a_lower_density_keeps_a_subset(path: Path) {
    let spot = |i: usize| Instance::at([(i % 60) as f64 - 29.5, (i / 60) as f64 - 29.5, 0.0]);
    let mut scene = with(chart(), &card(), Batch::from_fn(3600, spot));
    scene.place("object", &card(), Instance::at([40, 0, 0]).scale(2.0));
    let mut lower = vec![None; 96 * 64];
    for density in [0.0, 0.2, 0.7, 1.0] {
        scene.detail.density_scale = density;
        let picture = draw(path, &scene);
        assert!((picture.covered_by("it") as f32 / 3600.0 - density).abs() < 0.03);
        assert_eq!(picture.covered_by("object"), 4, "single objects are not thinned");
        assert!(lower.iter().zip(picture.owners()).all(|(lower, now)| lower.is_none() || *lower == now));
        lower = picture.owners();
    }
}

fn a_pick_finds_what_the_pixel_shows(path: Path) {
    let scene = with(Scene::new(Camera::look_at([2, 3, 14], [0; 3])), &Model::cube(), cloud(2, 400, 8.0));
    let picture = draw(path, &scene);
    let disagrees = |(i, owner): &(usize, Option<(Key, usize)>)| {
        let hit = scene.pick(scene.camera.ray([(i % 96) as f32 + 0.5, (i / 96) as f32 + 0.5], SIZE));
        hit.map(|hit| (hit.key, hit.instance)) != *owner
    };
    assert!(picture.covered() > 2000);
    assert!(picture.owners().into_iter().enumerate().filter(disagrees).count() < 20);
}

pub fn buffer_of(path: Path, floats: &[f32], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(floats);
    path.gpu().device().create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

fn instances_in_a_gpu_buffer_draw_as_a_population_does(path: Path) {
    let (mut rng, model) = (fastrand::Rng::with_seed(3), with_errors(Model::cube(), &[0.3]));
    let (empty, mut canvas) = (Scene::new(Camera::look_at([0, 0, 20], [0; 3])), Canvas::new(path));
    canvas.set(|settings| settings.occlusion = false);
    for layout in [
        Layout::Matrix,
        Layout::Position,
        Layout::PositionScale,
        Layout::PositionScaleHeading,
        Layout::PositionScaleQuaternion,
    ] {
        let mut one = || match layout {
            Layout::Matrix => glam::DMat4::from(random_instance(&mut rng, 18.0).transform())
                .as_mat4()
                .to_cols_array()
                .to_vec(),
            _ => {
                let turn = Quat::from_scaled_axis(within(&mut rng, 3.0)).to_array();
                [within(&mut rng, 18.0).extend(0.5 + rng.f32()).to_array(), turn].concat()[..layout.floats()]
                    .to_vec()
            }
        };
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        let buffer = buffer_of(path, &vec![0.0; 700 * layout.floats()], usage);
        let scene = with(empty.clone(), &model, GpuInstances::new(buffer.clone(), layout, 700));
        for _rewrite in 0..2 {
            let floats: Vec<f32> = (0..700).flat_map(|_| one()).collect();
            path.gpu().queue().write_buffer(&buffer, 0, bytemuck::cast_slice(&floats));
            let found = canvas.draw(&scene);
            let expected = canvas.draw(&with(empty.clone(), &model, Population::new(layout, &floats)));
            assert_alike(&found, &expected, 0.002);
            assert_eq!(found.counters().instances_per_level, expected.counters().instances_per_level);
            assert_eq!(found.report.bytes_uploaded, 0);
        }
    }
}
