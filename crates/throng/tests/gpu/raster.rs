//! The rasterisers, against each other and against geometry.

use fastrand::Rng;
use throng::glam::Vec3;
use throng::*;

use crate::instances::GRID;
use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(a_floor_through_the_near_plane_has_exact_depth, a_landscape_is_the_same_on_every_run);

#[test]
fn the_report_names_the_tier_and_rasteriser() {
    let features = wgpu::Features::SHADER_INT64 | wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX;
    let atomics = Path::Compute.gpu().adapter().features().contains(features);
    let best = (if atomics { Tier::Native } else { Tier::Portable }, Raster::Compute);
    let scene = with(chart(), &card(), sized(10.0));
    for (path, expected) in [
        (Path::Compute, best),
        (Path::Portable, (Tier::Portable, Raster::Compute)),
        (Path::Downlevel, (Tier::Downlevel, Raster::Hardware)),
    ] {
        let picture =
            Canvas::new(path).set(|settings| settings.raster = Raster::Compute).draw_with_notes(&scene);
        assert_eq!(((picture.report.tier, picture.report.raster), picture.covered()), (expected, 100));
    }
}

#[test]
fn a_landscape_looks_the_same_on_every_tier() {
    let scene = landscape();
    let [compute, portable, downlevel] =
        [Path::Compute, Path::Portable, Path::Downlevel].map(|path| Canvas::sized(path, GRID).draw(&scene));
    for key in ["ground", "trees", "boulders", "walkers", "grass"] {
        assert!(portable.covered_by(key) > 20, "{key}");
    }
    assert_alike(&downlevel, &portable, 0.005);
    assert_alike(&compute, &portable, 0.02);
    assert_alike_in_blocks(&compute, &portable);
}

fn a_landscape_is_the_same_on_every_run(path: Path) {
    let mut canvas = Canvas::sized(path, GRID);
    let first = canvas.draw(&landscape());
    (0..2).for_each(|_| assert_same(&canvas.draw(&landscape()), &first));
}

/// A sheet larger than the chart, of triangles from under a pixel to tens of pixels, many with corners on pixel centres.
fn patchwork(rng: &mut Rng, material: Material) -> Model {
    let lines: Vec<f32> =
        (-30..=30).map(|i: i32| (i as f32 / 30.0).powi(5) * 90.0 + i as f32 / 2.0).collect();
    let corner = |i: usize| {
        let jitter = if rng.bool() { Vec3::ZERO } else { within(rng, 0.1) };
        (Vec3::new(lines[i % 61], lines[i / 61], 0.0) + jitter).into()
    };
    let positions = (0..61 * 61).map(corner).collect();
    let indices =
        (0..60 * 61).filter(|i| i % 61 < 60).flat_map(|i| [i, i + 1, i + 62, i, i + 62, i + 61]).collect();
    Model::new(Mesh::new(Vertices::new(positions), indices).unwrap(), material)
}

#[test]
fn there_are_no_cracks_within_or_between_the_rasterisers() {
    let (mut rng, mut canvas) = (Rng::with_seed(1), Canvas::new(Path::Compute));
    let model = patchwork(&mut rng, unlit());
    for size in [0, 2, 8, 32, 4096] {
        canvas.set(|settings| settings.compute_triangle_size = Some(size));
        let mut scene = with(chart(), &model, Instance::default());
        for _ in 0..6 {
            assert_eq!(canvas.draw(&scene).covered(), 96 * 64, "handing over at {size} pixels");
            scene.camera = Camera::look_at(within(&mut rng, 8.0) + Vec3::Z * 30.0, within(&mut rng, 4.0));
        }
    }
}

#[test]
fn edges_through_pixel_centres_belong_to_one_triangle() {
    let tiles = Batch::from_fn(64, |i| {
        Instance::at([(i % 8) as f64 * 4.0 - 15.5, (i / 8) as f64 * 4.0 - 15.5, i as f64]).scale(4.0)
    });
    let scene = with(chart(), &card(), tiles);
    let picture = draw(Path::Compute, &scene);
    let owners = picture.owners();
    assert!((0..64).all(|id| owners.iter().flatten().filter(|owner| owner.1 == id).count() == 16));
    assert!(owners == draw(Path::Portable, &scene).owners(), "the fill rules differ");
}

fn a_floor_through_the_near_plane_has_exact_depth(path: Path) {
    let scene = with(
        Scene::new(Camera::look_at([0, 2, 0], [0, 2, -1])),
        &level_ground(4000.0),
        Instance::at([70, 0, 30]),
    );
    let picture = draw(path, &scene);
    assert_eq!(picture.covered(), 96 * 32);
    for row in 0..32 {
        let expected = 2.0 * 32.0 / 30f32.to_radians().tan() / (row as f32 + 0.5);
        assert!((picture.depths()[picture.index(20, -1 - row)] / expected - 1.0).abs() < 0.02, "row {row}");
    }
}

#[test]
fn textures_recede_alike_in_both_rasterisers() {
    let checks =
        Texture::from_fn(256, 256, |x, y| [[40, 220][(x / 16 + y / 16) as usize % 2], x as u8, y as u8, 255]);
    let floor = Instance::default().scale(30.0).rotate(glam::Quat::from_rotation_x(-1.2));
    let scene = with(
        Scene::new(Camera::look_at([3, 1, 16], [0; 3])),
        &made_of(Model::quad(), unlit().with_colour_map(checks)),
        floor,
    );
    let forward = draw(Path::Portable, &scene);
    for size in [0, 4096] {
        let compute = Canvas::new(Path::Compute)
            .set(|settings| settings.compute_triangle_size = Some(size))
            .draw(&scene);
        assert!(share_differing(&compute.colour.pixels, &forward.colour.pixels, 24) < 0.01);
        assert_alike_in_blocks(&compute, &forward);
    }
}

#[test]
fn work_that_overflows_its_lists_is_still_drawn() {
    let gpu = Path::Compute.private_gpu(|limits| limits.max_storage_buffer_binding_size = 256 << 10);
    let mut scene =
        with(Scene::new(Camera::look_at([0, 0, 16], [0; 3])), &Model::sphere(), cloud(1, 1500, 7.0));
    it(&mut scene).level(0);
    let (mut canvas, expected) = (Canvas::on(&gpu, Path::Compute, SIZE), draw(Path::Portable, &scene));
    for (raster, size) in [(Raster::Compute, 1), (Raster::Compute, 32), (Raster::Hardware, 0)] {
        canvas.set(|settings| (settings.raster, settings.compute_triangle_size) = (raster, Some(size)));
        assert_alike(&canvas.draw_with_notes(&scene), &expected, 0.01);
    }
    let notes = canvas.draw_with_notes(&scene).report.notes;
    assert_eq!(notes.iter().map(|note| note.kind).collect::<Vec<_>>(), [NoteKind::ListFull]);
}
