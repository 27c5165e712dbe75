//! Pipelines that are made ahead of their frames.

use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*};

test_on_every_path!(
    a_warmed_scene_compiles_nothing_from_anywhere,
    a_warmed_scene_compiles_nothing_for_any_light,
    a_warmed_material_enters_with_no_compile_and_the_same_picture
);

fn a_warmed_scene_compiles_nothing_from_anywhere(path: Path) {
    let mut scene = landscape();
    scene.remove("boulders");
    assert_compiles_nothing_once_warmed(path, scene);
}

fn a_warmed_scene_compiles_nothing_for_any_light(path: Path) {
    let mut scene = landscape_in_every_light();
    for key in ["boulders", "trees", "walkers", "grass", "sparks"] {
        scene.remove(key);
    }
    assert_compiles_nothing_once_warmed(path, scene);
}

fn assert_compiles_nothing_once_warmed(path: Path, mut scene: Scene) {
    let view = ViewHandle::new();
    let g_buffer = [(Attachment::BaseColour, SRGB), (Attachment::Motion, Format::Rg16Float)];
    let mut host = Host::new(path);
    host.renderer.settings_mut().temporal = true;
    let (colour, depth) = (host.texture(Format::Rgba8Unorm, 1), host.texture(Format::Depth32Float, 1));
    let targets = [
        Target::new(SIZE, SRGB).view(&view).occluder(&whole(&depth)),
        Target::new(SIZE, SRGB).samples(4),
        Target::with_attachments(SIZE, &g_buffer).lit_pass(Format::Rgba16Float).share_cascades(true),
        Target::shadow_map(SIZE, scene.camera, SIZE),
        Target::surfaces(SIZE).share_motion(true).lit_pass(SRGB).samples(4),
    ];
    // Pipelines are compiled as they are recorded, so no frame need be drawn.
    for target in targets.iter().map(Some).chain([None]) {
        let (warmer, to_warm) = (host.renderer.warmer(), &scene);
        let warm = move || match target {
            Some(target) => warmer.warm(to_warm, target),
            None => warmer.warm_for_render(to_warm, &Target::new(SIZE, Format::Rgba8Unorm)),
        };
        let notes = std::thread::scope(|scope| scope.spawn(warm).join().unwrap());
        assert!(!notes.has_errors(), "{notes}");
        for eye in [[0, 5, 30], [0, 1, 1], [0, 900, 3000], [40, 2, -300]] {
            scene.camera = Camera::look_at(eye, [0, 3, 0]);
            let mut encoder = host.gpu.device().create_command_encoder(&Default::default());
            let report = match target {
                Some(target) => host.renderer.prepare(&mut encoder, &scene, target).report().clone(),
                None => host.renderer.render(&mut encoder, &scene, &whole(&colour)),
            };
            assert_eq!(
                (report.pipelines_compiled, report.notes.has_errors()),
                (0, false),
                "{target:?} from {eye:?}"
            );
            encoder.finish();
        }
    }
}

fn a_warmed_material_enters_with_no_compile_and_the_same_picture(path: Path) {
    let (mut scene, mut host) = (with(chart(), &card(), sized(20.0)), Host::new(path));
    assert!(host.render(&scene, SRGB).1.pipelines_compiled > 0);
    let hook = Shader::new("fn lighting(s: Surface) -> vec3f { return s.colour * vec3f(0.2, 0.7, 0.1); }");
    let leaf = Texture::from_fn(50, 30, |x, y| [255, 255, 255, 255 * u8::from(x > y)]);
    let mut newcomer = chart();
    newcomer
        .place(
            "new",
            &made_of(Model::quad(), unlit().with_colour_map(leaf).with_cutoff(0.5)),
            Instance::at([25, 0, 0]).scale(30.0),
        )
        .shader(&hook);
    assert!(host.renderer.warmer().warm_for_render(&newcomer, &Target::new(SIZE, SRGB)).is_empty());
    let placed = &newcomer.placed()[0];
    *scene.place("new", &placed.model, Instance::default()) = placed.clone();
    let (pixels, report) = host.render(&scene, SRGB);
    assert_eq!(report.pipelines_compiled, 0);
    assert_shows(&pixels, &draw(path, &scene), "warmed");
}

#[test]
fn a_refused_pipeline_is_noted_in_every_frame_and_the_rest_is_drawn() {
    // Meshes need fewer variables between their stages than impostors do.
    let gpu = Path::Downlevel.private_gpu(|limits| limits.max_inter_stage_shader_variables = 10);
    let mut scene = with(chart(), &card(), sized(20.0));
    scene.place("ball", &Model::sphere(), Instance::at([30, 0, 0]).scale(20.0)).level(99);
    let mut canvas = Canvas::on(&gpu, Path::Downlevel, SIZE);
    for (frame, is_hosted) in [false, false, true].into_iter().enumerate() {
        canvas.headless().set_hosted(is_hosted);
        let picture = canvas.draw_with_notes(&scene);
        crate::pictures::assert_note(&picture, Severity::Error, &["pipeline"]);
        assert_eq!(picture.depth.unwrap().iter().filter(|depth| depth.is_finite()).count(), 400);
        assert_eq!(picture.report.pipelines_compiled == 0, frame == 1);
    }
}

#[test]
fn pipelines_are_made_through_the_hosts_cache() {
    let (mut host, other) = (Host::new(Path::Compute), Path::Compute.private_gpu(|_| ()));
    #[allow(unsafe_code)]
    let cache = |gpu: &Gpu| {
        // SAFETY: There is no data to trust.
        unsafe {
            gpu.device().create_pipeline_cache(&wgpu::PipelineCacheDescriptor {
                label: None,
                data: None,
                fallback: true,
            })
        }
    };
    let scene = with(chart(), &card(), sized(20.0));
    // Another device's cache is refused, which shows that pipelines are given it.
    host.renderer.set_pipeline_cache(Some(&cache(&other)));
    assert!(host.render(&scene, SRGB).1.notes.to_string().contains("PipelineCache"));
    let mut host = Host::new(Path::Compute);
    host.renderer.set_pipeline_cache(Some(&cache(host.gpu)));
    assert_shows(&host.render(&scene, SRGB).0, &draw(Path::Compute, &scene), "cached");
}
