use fastrand::Rng;
use throng::cull::{Cullable, View, cull};
use throng::glam::{Mat3, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(the_renderer_culls_as_the_cpu_culler_does, a_frozen_camera_culls_for_another_view);
test_with_gpu_culling!(gpu_cpu_and_no_culling_give_one_picture);

fn random_case(rng: &mut Rng) -> (Scene, Model, Batch) {
    let model = with_errors(baked(Model::cube(), Mat3::IDENTITY, Vec3::new(1.0, 2.0, 0.0)), &[0.3, 0.6, 1.2]);
    let mut batch = cloud(rng.u64(..), rng.usize(1..5000), 50.0);
    batch.iter_mut().for_each(|(_, instance)| {
        instance.parameters.scale = 0.5 + rng.f32();
        instance.parameters.fade = (rng.f32() * 4.0).min(1.0);
    });
    (0..50).for_each(|_| _ = batch.remove(rng.usize(1..5000)));
    let batch = if rng.bool() { batch.dynamic() } else { batch };
    let camera = Camera::look_at(within(rng, 60.0), within(rng, 20.0)).fov(0.4 + 1.5 * rng.f32());
    let mut scene =
        Scene::new(if rng.u32(..4) == 0 { camera.orthographic(20.0 + 60.0 * rng.f32()) } else { camera });
    scene.detail.density_scale = (rng.f32() * 2.0).min(1.0);
    scene
        .place("it", &model, &batch)
        .range(40.0 + 100.0 * rng.f32())
        .fade(rng.f32() * 0.5)
        .tolerance(0.5 + rng.f32());
    (scene, model, batch)
}

fn the_renderer_culls_as_the_cpu_culler_does(path: Path) {
    /// Instances in a scene that may sit within rounding of a plane or a switch.
    const MARGIN: u64 = 1;
    let (mut rng, mut canvas, mut drawn) = (Rng::with_seed(1), Canvas::new(path), 0);
    canvas.set(|settings| settings.occlusion = false);
    for _ in 0..30 {
        let (scene, model, batch) = random_case(&mut rng);
        let Style { range: Some(range), fade: Some(fade), tolerance: Some(tolerance), .. } =
            scene.placed()[0].style
        else {
            unreachable!()
        };
        let cullable = Cullable::new(&model, &batch).range(range).fade(fade).tolerance(tolerance);
        let culled =
            cull(&[cullable], &View::new(&scene.camera, SIZE).density_scale(scene.detail.density_scale));
        let picture = canvas.draw(&scene);
        let (found, expected) = (picture.counters(), &culled.counters);
        let cells = |c: &Counters| (c.cells_considered, c.cells_drawn, c.instances_considered, c.draws);
        assert_eq!(cells(found), cells(expected));
        for level in 0..4 {
            let [a, b] = [found, expected].map(|c| c.instances_per_level.get(level).copied().unwrap_or(0));
            assert!(a.abs_diff(b) <= MARGIN, "{found:?} against {expected:?}");
        }
        assert!(found.instances_drawn.abs_diff(expected.instances_drawn) <= MARGIN);
        assert!(found.triangles_drawn.abs_diff(expected.triangles_drawn) <= 12 * MARGIN);
        let kept: std::collections::HashSet<_> = culled.survivors.iter().map(|s| s.id as usize).collect();
        assert!(picture.owners().iter().flatten().all(|owner| kept.contains(&owner.1)));
        drawn += found.instances_drawn;
    }
    assert!(drawn > 10_000);
}

fn gpu_cpu_and_no_culling_give_one_picture(path: Path) {
    let (mut rng, mut canvas) = (Rng::with_seed(2), Canvas::new(path));
    for _ in 0..8 {
        let (scene, ..) = random_case(&mut rng);
        let [gpu, cpu, off] = [Cull::Gpu, Cull::Cpu, Cull::Off]
            .map(|cull| canvas.set(|s| s.cull = cull).draw_with_notes(&scene));
        assert_same(&gpu, &off);
        // CPU culling may change the rasteriser, and so the odd pixel on an edge.
        let strays = gpu.owners().into_iter().zip(cpu.owners()).filter(|(gpu, cpu)| gpu != cpu).count();
        assert!(strays <= 6 && difference(&gpu, &cpu) < 0.002, "{strays}");
    }
}

fn a_frozen_camera_culls_for_another_view(path: Path) {
    let pair = Batch::from_iter([-20, 20].map(|x| Instance::at([x, 0, 0]).scale(4.0)));
    let frozen = Camera::look_at([20, 0, 10], [20, 0, 0]);
    let picture =
        Canvas::new(path).set(|s| s.culling_camera = Some(frozen)).draw(&with(chart(), &card(), pair));
    assert_eq!((picture.covered(), picture.rgb(20, 0)), (16, [255; 3]));
}
