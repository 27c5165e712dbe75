//! Small, odd, full and lost devices.

use throng::*;

use crate::instances::{GRID, assert_draws_exactly};
use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    empty_and_oversized_targets_are_errors,
    the_async_forms_give_the_same_picture,
    a_new_renderer_draws_the_same_scene_after_a_lost_device,
    a_texture_larger_than_the_device_allows_is_reduced,
);
test_with_gpu_culling!(
    counts_at_a_lowered_binding_limit_are_exact,
    counts_at_a_lowered_workgroup_limit_are_exact,
    what_is_past_the_budget_is_dropped_until_there_is_room,
    no_indirect_draw_has_a_first_instance,
);

fn counts_at_a_lowered_binding_limit_are_exact(path: Path) {
    let gpu = path.private_gpu(|limits| limits.max_storage_buffer_binding_size = 1 << 20);
    let mut canvas = Canvas::on(&gpu, path, GRID);
    [16_383, 16_384, 16_385, 65_537].into_iter().for_each(|count| assert_draws_exactly(&mut canvas, count));
}

fn counts_at_a_lowered_workgroup_limit_are_exact(path: Path) {
    let gpu = path.private_gpu(|limits| limits.max_compute_workgroups_per_dimension = 64);
    let mut canvas = Canvas::on(&gpu, path, GRID);
    [4096, 4097, 16_384, 16_385, 65_537]
        .into_iter()
        .for_each(|count| assert_draws_exactly(&mut canvas, count));
}

/// With its indirect checks on and the feature off, wgpu discards any draw that has one.
fn no_indirect_draw_has_a_first_instance(path: Path) {
    let (wanted, device) = (path.gpu().adapter().get_info(), path.gpu().device());
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wanted.backend.into();
    descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    let adapters =
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::all()));
    let adapter = adapters.into_iter().find(|adapter| adapter.get_info().name == wanted.name).unwrap();
    let gpu = open(adapter, device.features() - wgpu::Features::INDIRECT_FIRST_INSTANCE, device.limits());
    let checked = Canvas::on(&gpu, path, GRID).draw(&landscape());
    assert_same(&checked, &Canvas::sized(path, GRID).draw(&landscape()));
}

#[test]
fn a_minimal_device_draws_over_128_mib_of_instances_at_4k() {
    let gpu = open(Path::Compute.gpu().adapter().clone(), wgpu::Features::empty(), wgpu::Limits::default());
    let mut canvas = Canvas::on(&gpu, Path::Compute, [3840, 2160]);
    canvas.set(|settings| settings.raster = Raster::Auto);
    let (count, card) = (2_200_000, card());
    let spot = |i: usize| Instance::at([(i % 2000) as f64 * 16.0, (i / 2000) as f64 * 16.0, 0.0]).scale(2.0);
    let mut scene = with(chart(), &card, Batch::from_fn(count, spot));
    let without = canvas.draw(&with(chart(), &card, Instance::default())).report.gpu_bytes;
    for corner in [0, count - 1] {
        scene.camera = scene.camera.moved_to(spot(corner).position + glam::DVec3::Z);
        let picture = canvas.draw(&scene);
        let ids = picture.ids.as_ref().unwrap();
        assert_eq!(ids.lookup(ids.pixels[picture.index(0, 0)]).map(|owner| owner.1), Some(corner));
        assert_eq!(picture.report.tier, Tier::Portable);
        assert!(
            picture.report.gpu_bytes - without <= 96 * count as u64,
            "{}",
            picture.report.gpu_bytes - without
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_gl_back_end_draws_the_same_landscape_within_webgl2_limits() {
    let gpu = open(gl_adapter(), wgpu::Features::empty(), wgpu::Limits::downlevel_webgl2_defaults());
    let picture = Canvas::on(&gpu, Path::Downlevel, GRID).draw(&landscape());
    assert_alike(&picture, &Canvas::sized(Path::Downlevel, GRID).draw(&landscape()), 0.02);
}

#[test]
#[cfg(target_os = "linux")]
fn the_gl_back_end_draws_every_light_within_webgl2_limits() {
    let gpu = open(gl_adapter(), wgpu::Features::empty(), wgpu::Limits::downlevel_webgl2_defaults());
    let scene = landscape_in_every_light();
    let picture = Canvas::on(&gpu, Path::Downlevel, GRID).draw_with_notes(&scene);
    assert!(!picture.report.notes.has_errors(), "{}", picture.report.notes);
    assert_alike(&picture, &Canvas::sized(Path::Downlevel, GRID).draw_with_notes(&scene), 0.02);
}

fn the_async_forms_give_the_same_picture(path: Path) {
    fn sendable<T: Send>(future: T) -> T {
        future
    }
    let scene = with(chart(), &card(), cloud(1, 30, 20.0));
    let gpu = pollster::block_on(Gpu::open_async(None, path.tier())).unwrap();
    let mut canvas = Canvas::on(&gpu, path, SIZE);
    let pending = canvas.headless().start(&scene).unwrap();
    let later = pollster::block_on(canvas.headless().render_async(&scene)).unwrap();
    for picture in [pollster::block_on(sendable(pending.wait_async())).unwrap(), later] {
        assert_same(&picture, &draw(path, &scene));
        assert_eq!(picture.counters().instances_drawn, 30);
    }
    gpu.device().destroy();
    assert!(matches!(pollster::block_on(canvas.headless().render_async(&scene)), Err(Error::Device(_))));
}

fn empty_and_oversized_targets_are_errors(path: Path) {
    let too_wide = path.gpu().device().limits().max_texture_dimension_2d + 1;
    for size in [[0, 8], [8, 0], [too_wide, 8], [u32::MAX; 2]] {
        let error = Headless::on(path.gpu(), size).expect_err("an error").to_string();
        assert!(error.contains(&size[0].to_string()), "{error}");
    }
}

fn a_new_renderer_draws_the_same_scene_after_a_lost_device(path: Path) {
    let (scene, gpu) = (crate::occlusion::walled(), path.private_gpu(|_| {}));
    let mut canvas = Canvas::on(&gpu, path, SIZE);
    let before = canvas.draw(&scene);
    gpu.device().destroy();
    assert!(canvas.headless().render(&scene).is_err());
    assert_same(&draw(path, &scene), &before);
}

fn a_texture_larger_than_the_device_allows_is_reduced(path: Path) {
    let width = path.gpu().device().limits().max_texture_dimension_2d + 2;
    let model =
        made_of(Model::quad(), unlit().with_colour_map(Texture::from_fn(width, 2, |_, _| [0, 255, 0, 255])));
    let picture = Canvas::new(path).draw_with_notes(&with(chart(), &model, sized(20.0)));
    assert_colour(picture.rgb(0, 0), GREEN);
}

fn what_is_past_the_budget_is_dropped_until_there_is_room(path: Path) {
    let (mut canvas, card) = (Canvas::fresh(path), card());
    let small = with(chart(), &card, sized(10.0));
    let budget = canvas.draw(&small).report.gpu_bytes + (12 << 20);
    let [first, second] = ["first", "second"].map(|key| {
        let mut scene = small.clone();
        scene.place(
            key,
            &card,
            Batch::from_fn(100_000, |i| Instance::at([20.0 + i as f64 * 50.0, 0.0, 0.0]).scale(2.0)),
        );
        scene
    });
    let mut both = first.clone();
    both.place("second", &card, second.get("second").unwrap().placement.clone());
    let crowded = canvas.set(|settings| settings.memory_budget = Some(budget)).draw_with_notes(&both);
    assert_note(&crowded, Severity::Error, &["second", "memory"]);
    assert!(crowded.report.gpu_bytes <= budget);
    assert_eq!([crowded.covered_by("it"), crowded.covered_by("first")], [100, 4]);
    canvas.draw_with_notes(&second);
    assert_eq!(canvas.draw(&second).covered_by("second"), 4);
    canvas.set(|settings| settings.memory_budget = None).draw(&both);
}
