//! The compute rasteriser with 32-bit atomics, within WebGPU's default limits, against the one with 64-bit atomics.

use throng::*;

use crate::instances::GRID;
use crate::{canvas::*, fixtures::*, pictures::*};

#[track_caller]
fn assert_same_on_both(scene: &Scene, set_up: impl Fn(&mut Canvas)) -> Picture {
    let [wide, narrow] = [Path::Compute, Path::Narrow].map(|path| {
        let mut canvas = Canvas::sized(path, GRID);
        set_up(&mut canvas);
        canvas.headless().set_repeatable(true);
        let picture = canvas.draw(scene);
        canvas.headless().set_repeatable(false);
        picture
    });
    assert_eq!((narrow.report.tier, narrow.report.raster), (Tier::Portable, Raster::Compute));
    assert!(narrow.covered() > 50);
    assert_same(&narrow, &wide);
    narrow
}

#[test]
fn a_landscape_is_the_same_whoever_draws_its_large_triangles() {
    for size in [2, 64, 4096] {
        assert_same_on_both(&landscape(), |canvas| {
            _ = canvas.set(|it| it.compute_triangle_size = Some(size))
        });
    }
}

#[test]
fn a_landscape_in_every_light_is_the_same_in_a_host() {
    assert_same_on_both(&landscape_in_every_light(), |canvas| canvas.headless().set_hosted(true));
}

#[test]
fn what_the_late_round_uncovers_takes_its_own_name() {
    let mut canvases = [Path::Compute, Path::Narrow].map(|path| Canvas::on(path.gpu(), path, GRID));
    let mut scene = crate::occlusion::walled();
    for eye in [[0, 2, 30], [40, 9, 12], [-3, 1, -30]] {
        scene.camera = Camera::look_at(eye, [0; 3]);
        let [wide, narrow] = canvases.each_mut().map(|canvas| canvas.draw(&scene));
        assert!(narrow.covered() > 50);
        assert_same(&narrow, &wide);
    }
}

#[test]
fn ties_in_depth_go_to_the_same_instances_solid_or_transparent() {
    let tint = |i: usize| [(i % 3) as f32 / 2.0, (i % 2) as f32, i as f32 / 7.0];
    let stack = Batch::from_fn(7, |i| {
        Instance::at([i as f64 * 3.0, 0.0, (i / 3) as f64]).scale(30.0).colour(tint(i))
    });
    let mut scene = with(chart(), &card(), stack.clone());
    let solid = assert_same_on_both(&scene, |_| ());
    scene.place("panes", &card(), stack).opacity(0.4);
    it(&mut scene).visible(false);
    scene.place("wall", &card(), Instance::at([0, 0, -5]).scale(80.0));
    assert!(difference(&assert_same_on_both(&scene, |_| ()), &solid) > 0.1);
}

#[test]
fn a_hook_may_use_the_names_of_the_boards_functions() {
    let hook = "fn is_near(x: f32) -> bool { return x > 0.0; }
        fn store_triangle(s: Surface) -> f32 { return f32(is_near(sin(s.uv.x * 40.0))); }
        fn surface(s: Surface) -> Surface { var t = s; t.alpha = store_triangle(s); return t; }";
    let mut scene = with(chart(), &made_of(Model::quad(), unlit().with_cutoff(0.5)), sized(40.0));
    let whole = Canvas::sized(Path::Compute, GRID).draw(&scene).covered();
    it(&mut scene).shader(&Shader::new(hook));
    assert!(assert_same_on_both(&scene, |_| ()).covered().abs_diff(whole / 2) < whole / 10);
}

#[test]
fn work_that_overflows_its_queues_and_lists_is_still_named() {
    let gpu = Path::Narrow.private_gpu(|limits| limits.max_storage_buffer_binding_size = 256 << 10);
    let mut scene =
        with(Scene::new(Camera::look_at([0, 0, 16], [0; 3])), &Model::sphere(), cloud(1, 1500, 7.0));
    it(&mut scene).level(0);
    scene.place(
        "slabs",
        &Model::cube(),
        Batch::from_fn(900, |i| Instance::at([0.0, 0.0, -9.0 - i as f64 * 0.001]).scale(12.0)),
    );
    let (mut canvas, expected) = (Canvas::on(&gpu, Path::Narrow, SIZE), draw(Path::Compute, &scene));
    for size in [1, 4096] {
        let picture =
            canvas.set(|settings| settings.compute_triangle_size = Some(size)).draw_with_notes(&scene);
        assert_eq!((picture.report.raster, picture.covered()), (Raster::Compute, expected.covered()));
        assert_alike(&picture, &expected, 0.01);
    }
}

#[test]
fn shadows_too_large_for_a_binding_go_to_the_hardware_with_a_note() {
    let gpu = Path::Narrow.private_gpu(|limits| limits.max_storage_buffer_binding_size = 768 << 10);
    let mut scene = with(Scene::new(Camera::look_at([0, 2, 4], [0; 3])), &Model::cube(), Instance::default());
    scene.sun = Some(Sun::default().shadows(10.0));
    let picture = Canvas::on(&gpu, Path::Narrow, SIZE).draw_with_notes(&scene);
    assert_note_of(&picture, NoteKind::HardwareRaster);
    assert_same(&picture, &draw(Path::Portable, &scene));
}

#[test]
fn a_warmed_scene_compiles_nothing() {
    let (scene, mut canvas) = (landscape_in_every_light(), Canvas::fresh(Path::Narrow));
    let target = Target::new(SIZE, wgpu::TextureFormat::Rgba8Unorm);
    assert!(canvas.headless().warmer().warm_for_render(&scene, &target).is_empty());
    assert_eq!(canvas.headless().submit(&scene).unwrap().pipelines_compiled, 0);
}
