use std::sync::Arc;

use throng::glam::DVec3;
use throng::*;

use crate::hook_inputs::texture_of;
use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    the_gpu_grows_what_its_cpu_twin_does,
    the_first_frame_is_complete_and_a_flight_leaves_no_trace,
    the_density_scale_applies_once,
    past_its_budget_a_scatter_shortens_its_range,
    a_scatter_that_is_out_of_range_says_so,
    a_height_map_that_cannot_be_used_says_why,
);
test_with_gpu_culling!(a_height_map_grows_what_its_mesh_does);

fn hills(side: f32) -> Model {
    let height = |x: f32, z: f32| 2.0 * (x / 7.0).sin() * (z / 9.0).cos();
    Model::height_field(48, 48, [side; 2], height, Material::new([0.2, 0.3, 0.1])).unwrap()
}

fn meadow(side: f32, density: f32, range: f32) -> Scene {
    let mut scene = Scene::new(Camera::look_at([0, 6, 0], [6, 0, 0]));
    scene.place("ground", &hills(side), Instance::default());
    scene.place("it", &Model::cube(), Scatter::on("ground").density(density).height(0.3)).range(range);
    scene
}

fn the_gpu_grows_what_its_cpu_twin_does(path: Path) {
    let (hills, stripes) = (hills(80.0), Texture::from_fn(8, 8, |x, _| [[255, 60][x as usize % 2]; 4]));
    let plain = Scatter::on("ground").density(2.0).height(0.5).seed(5);
    let choosy = plain.clone().slope(0.05, 0.25).altitude(-1.0, 1.5).align(0.7).mask(stripes);
    for (scatter, origin) in [(plain, DVec3::ZERO), (choosy, DVec3::new(7e5, 0.0, -4.3e6))] {
        let (ground, eye) = (Instance::at(origin).yaw(0.3), origin + DVec3::new(3.0, 9.0, 12.0));
        let plants = scatter.plants(&Model::cube(), &Arc::new(Ground::new(&hills, &ground)), eye, 200.0);
        let [grown, stored] = [Placement::from(scatter), Batch::from_iter(plants).into()].map(|placement| {
            let mut scene = with(Scene::new(Camera::look_at(eye, origin)), &Model::cube(), placement);
            it(&mut scene).range(200.0);
            scene.place("ground", &hills, ground).visible(false);
            Canvas::new(path).set(|settings| settings.occlusion = false).draw(&scene)
        });
        assert_alike(&grown, &stored, 0.003);
        assert!(grown.counters().instances_drawn.abs_diff(stored.counters().instances_drawn) <= 2);
    }
}

fn the_first_frame_is_complete_and_a_flight_leaves_no_trace(path: Path) {
    let (mut scene, mut canvas) = (meadow(4400.0, 9.0, 18.0), Canvas::fresh(path));
    let (home, first) = (scene.camera, canvas.draw(&scene));
    assert!(first.covered_by("it") > 1000);
    assert_same(&canvas.draw(&scene), &first);
    let fly = |step: i32| {
        scene.camera = home.moved_to([step * 25, 6, step * 3]);
        canvas.draw(&scene).report.gpu_bytes
    };
    let bytes: Vec<u64> = (1..=80).map(fly).collect();
    assert!(bytes[20..].iter().max() <= bytes[..20].iter().max(), "{bytes:?}");
    scene.camera = home;
    assert_same(&canvas.draw(&scene), &first);
}

fn the_density_scale_applies_once(path: Path) {
    let (mut scene, mut canvas) = (meadow(100.0, 16.0, 25.0), Canvas::new(path));
    canvas.set(|settings| settings.occlusion = false);
    let all = canvas.draw(&scene).counters().instances_drawn as f32;
    scene.detail.density_scale = 0.5;
    let half = canvas.draw(&scene).counters().instances_drawn as f32;
    assert!(all > 3000.0 && (half / all - 0.5).abs() < 0.03, "{half} of {all}");
}

fn past_its_budget_a_scatter_shortens_its_range(path: Path) {
    let (mut scene, mut canvas) = (meadow(4400.0, 9.0, 2000.0), Canvas::fresh(path));
    scene.camera = Camera::look_at([0, 9, 0], [1, 0, 0]);
    let picture = canvas.set(|settings| settings.memory_budget = Some(48 << 20)).draw_with_notes(&scene);
    assert_note(&picture, Severity::Warning, &["it", "range"]);
    assert!(picture.covered_by("it") > 1000 && picture.report.gpu_bytes <= 48 << 20);
}

fn a_scatter_that_is_out_of_range_says_so(path: Path) {
    let (mut scene, mut canvas) = (meadow(80.0, 1.0, 20.0), Canvas::new(path));
    for eye in [[0, 30, 0], [70, 3, 0]] {
        scene.camera = Camera::look_at(eye, [6, 0, 0]);
        let picture = canvas.draw_with_notes(&scene);
        assert_note(&picture, Severity::Warning, &["range, 20 m"]);
        assert_note_of(&picture, NoteKind::OutOfRange);
        assert_eq!(picture.covered_by("it"), 0);
    }
    scene.camera = Camera::look_at([45, 3, 0], [6, 0, 0]);
    assert!(canvas.draw(&scene).covered_by("it") > 0);
}

fn a_height_map_grows_what_its_mesh_does(path: Path) {
    // A roof is the same surface as triangles and between texels.
    let (roof, middle) = (|x: f32, z: f32| 6.0 - 0.25 * x.abs() + 0.1 * z, DVec3::new(7e5, 100.0, -4e6));
    let metres = |lift: f32| -> [f32; 6] {
        std::array::from_fn(|at| {
            100.0 + lift + roof(20.0 * (at % 3) as f32 - 20.0, 40.0 * (at / 3) as f32 - 20.0)
        })
    };
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let texture =
        texture_of(path, [3, 2], wgpu::TextureFormat::R32Float, usage, bytemuck::bytes_of(&metres(0.0)));
    let map = HeightMap::new(texture.clone(), middle - 20.0, middle + 20.0).values(80.0, 120.0);
    let (ground, mut canvas) =
        (Model::height_field(4, 4, [40.0; 2], roof, matte()).unwrap(), Canvas::new(path));
    let mut drawn = |scatter: Scatter, lift: f32| {
        let scatter = scatter.density(0.7).height(0.6).align(1.0).altitude(102.0, 108.0).slope(0.1, 1.0);
        let mut scene = with(
            Scene::new(Camera::look_at(middle + DVec3::new(5.0, 18.0, 20.0), middle)),
            &Model::cube(),
            scatter,
        );
        scene.place("ground", &ground, Instance::at(middle + DVec3::Y * f64::from(lift))).visible(false);
        canvas.draw(&scene)
    };
    for (revision, lift) in [(0, 0.0), (1, 1.5)] {
        let rows = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(12), ..Default::default() };
        path.gpu().queue().write_texture(
            texture.as_image_copy(),
            bytemuck::bytes_of(&metres(lift)),
            rows,
            texture.size(),
        );
        let grown = drawn(Scatter::on_heights(map.clone().revision(revision)), lift);
        assert!(grown.covered() > 500);
        assert_alike(&grown, &drawn(Scatter::on("ground"), lift), 0.003);
    }
}

fn a_height_map_that_cannot_be_used_says_why(path: Path) {
    let layered =
        texture_of(path, [1, 1], wgpu::TextureFormat::R8Unorm, wgpu::TextureUsages::TEXTURE_BINDING, &[0; 2]);
    let on_gpu = |cause| if path == Path::Downlevel { "downlevel" } else { cause };
    for (map, cause) in [
        (HeightMap::new(0, [0; 3], [9; 3]), on_gpu("not a `wgpu::Texture`")),
        (HeightMap::new(layered.clone(), [0; 3], [9; 3]), on_gpu("one layer")),
        (HeightMap::new(layered.clone(), [9; 3], [0; 3]), "lesser corner first"),
        (HeightMap::new(layered, [0; 3], [9; 3]).values(1.0, 1.0), "two values"),
    ] {
        let picture = Canvas::new(path).draw_with_notes(&with(chart(), &card(), Scatter::on_heights(map)));
        assert_note(&picture, Severity::Error, &["height map", cause]);
    }
}
