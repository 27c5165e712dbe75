//! Shadows between a host's world and Throng's things, both ways.

use throng::glam::camera::rh::{proj::directx, view};
use throng::glam::{Mat4, Vec3};
use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*, pictures::*};

test_on_every_path!(
    the_hosts_map_shades_as_throngs_own_does,
    a_thing_that_only_casts_is_not_seen,
    the_cascades_shade_the_hosts_world,
    a_hosts_shadow_map_follows_the_viewer,
    a_hosts_cascade_flattens_near_casters_and_has_all_that_its_slice_reads,
    a_lamps_map_ends_at_its_reach,
);

const TO_SUN: Vec3 = Vec3::new(0.6, 0.0, 0.8);

/// A wall, and the same with a card whose shadow falls 15 m to its left.
fn wall_and_caster() -> [Scene; 2] {
    let mut wall = with(chart(), &made_of(Model::quad(), matte()), sized(200.0));
    wall.sun = Some(Sun::towards(-TO_SUN).shadows(150.0));
    let mut both = wall.clone();
    both.place("caster", &card(), Instance::at([10, 5, 20]).scale(20.0)).casts_only(true);
    [wall, both]
}

/// The pixels that are dark where `wall_and_caster` has light, or the other way round. Edges are left out.
fn misplaced(is_dark: impl Fn(usize) -> bool) -> usize {
    let is_wrong = |index: &usize| {
        let outside = ((index % 96) as f32 - 42.5).abs().max(((index / 96) as f32 - 26.5).abs()) - 10.0;
        outside.abs() > 2.5 && is_dark(*index) != (outside < 0.0)
    };
    (0..96 * 64).filter(is_wrong).count()
}

fn a_thing_that_only_casts_is_not_seen(path: Path) {
    let [_, scene] = wall_and_caster();
    let picture = draw(path, &scene);
    assert_eq!((picture.covered_by("it"), misplaced(|at| picture.colour.pixels[4 * at] < 100)), (96 * 64, 0));
    assert_eq!(scene.pick(Ray::new([10, 5, 50], [0, 0, -1])).map(|hit| hit.key), Some("it".into()));
}

fn the_hosts_map_shades_as_throngs_own_does(path: Path) {
    let ([mut wall, mut both], mut host) = (wall_and_caster(), Host::new(path));
    wall.sun = Some(Sun::towards(-TO_SUN));
    let (light, depth) =
        (view::look_at_mat4(TO_SUN * 100.0, Vec3::ZERO, Vec3::Y), host.texture(Format::Depth32Float, 1));
    for (reversed, layers) in [(true, 1), (false, 2)] {
        let lens = |half: f32| {
            directx::orthographic(
                -half,
                half,
                -half,
                half,
                if reversed { 200.0 } else { 1.0 },
                if reversed { 1.0 } else { 200.0 },
            )
        };
        let map = host.gpu.device().create_texture(&described([256; 2], layers, Format::Depth32Float));
        // The first of two layers holds only a part of the shadow.
        let lenses = &[lens(6.0), lens(70.0)][2 - layers as usize..];
        for (layer, &lens) in (0..).zip(lenses) {
            both.camera = Camera::from_matrices(light, lens);
            let frame = host
                .prepare(&both, &Target::shadow_map([256; 2], wall.camera, SIZE).reversed_depth(reversed));
            let (dimension, array_layer_count) = (Some(wgpu::TextureViewDimension::D2), Some(1));
            let view = &map.create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer: layer,
                array_layer_count,
                ..Default::default()
            });
            let depth_ops = Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(f32::from(!reversed)),
                store: wgpu::StoreOp::Store,
            });
            let depth_stencil_attachment =
                Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
            frame.draw_depth(&mut host.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                depth_stencil_attachment,
                ..Default::default()
            }));
        }
        let matrices: Vec<_> =
            lenses.iter().map(|&lens| lens * light * Mat4::from_translation(Vec3::X * 7.0)).collect();
        let shadows = HostShadows::new(&whole(&map), &matrices).origin([7, 0, 0]);
        for samples in [1, 4] {
            let target = Target::new(SIZE, SRGB).samples(samples).host_shadows(shadows.clone());
            let (frame, depth) = (host.prepare(&wall, &target), host.texture(Format::Depth32Float, samples));
            frame.draw_depth(&mut host.pass(None, &depth, Some(0.0)));
            let pixels = host.draw(&frame, SRGB, &depth, None);
            assert_eq!(misplaced(|at| pixels[4 * at] < 100), 0, "{layers} layers, {samples} samples");
        }

        let too_many = Target::new(SIZE, SRGB).host_shadows(HostShadows::new(&whole(&map), &[light; 3]));
        let frame = host.renderer.prepare(&mut host.encoder, &wall, &too_many);
        assert!(frame.report().notes.to_string().contains("3 matrices"));
        assert_shows(&host.draw(&frame, SRGB, &depth, Some(0.0)), &draw(path, &wall), "unshaded");
    }
}

/// The host's own wall, at z = 0.
const HOSTS_WALL: &str = "
@fragment fn paint(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(throng_sun_shadow(vec3f(pixel.x - 48.0, 32.0 - pixel.y, 0.0), vec3f(0.0, 0.0, 1.0)));
}";

fn the_cascades_shade_the_hosts_world(path: Path) {
    let ([_, mut scene], mut host) = (wall_and_caster(), Host::new(path));
    // No pixel of Throng's is left to ask for the shadow.
    scene.remove("it");
    host.renderer.settings_mut().shadow_size = 300;
    let layout = Cascades::layout_entries(3, wgpu::ShaderStages::FRAGMENT);
    let (source, colour) = (Cascades::wgsl(0, 3) + HOSTS_WALL, host.texture(SRGB, 1));
    assert!(host.prepare(&scene, &Target::new(SIZE, SRGB)).cascades().is_none());
    let mut sunless = scene.clone();
    sunless.sun = None;
    let frames =
        [&scene, &sunless].map(|scene| host.prepare(scene, &Target::new(SIZE, SRGB).share_cascades(true)));
    let [shaded, lit] = frames.map(|frame| {
        host.paint(&colour, &source, &layout, &frame.cascades().unwrap().entries(3));
        host.read(&colour)
    });
    assert_eq!(misplaced(|at| shaded[4 * at] < 100), 0);
    assert!(lit.iter().all(|&byte| byte == 255));
}

fn a_hosts_shadow_map_follows_the_viewer(path: Path) {
    // A row along X, whose cubes become cards with no area from above, 27 m from the viewer.
    let mut model = Model::cube();
    model.set_levels(vec![Level::new(Model::quad().parts().to_vec(), 0.5)], false).unwrap();
    let viewer = Camera::look_at([-40, 2, 0], [0, 2, 0]);
    let mut scene =
        with(chart(), &model, Batch::from_fn(20, |i| Instance::at([4.0 * i as f64 - 37.5, 0.0, 0.5])));
    it(&mut scene).fade(0.0);
    scene
        .place(
            "ranged",
            &Model::cube(),
            Batch::from_fn(20, |i| Instance::at([4.0 * i as f64 - 38.0, 0.0, 10.0]).scale(2.0)),
        )
        .range(30.0)
        .level(0);
    scene.place("lawn", &level_ground(10.0), Instance::at([-40, 0, -20])).casts_shadows(false);
    scene.place("grass", &Model::cube(), Scatter::on("lawn").density(1.0)).range(40.0).level(0);
    let mut host = Host::new(path);
    let (colour, depth) = (host.texture(SRGB, 1), host.texture(Format::Depth32Float, 1));
    let light = view::look_at_mat4(Vec3::Y * 500.0, Vec3::ZERO, Vec3::NEG_Z);
    for lens in [
        directx::orthographic(-48.0, 48.0, -32.0, 32.0, 600.0, 400.0),
        directx::perspective(2.0 * 0.064f32.atan(), 1.5, 600.0, 400.0),
    ] {
        scene.camera = Camera::from_matrices(light, lens);
        host.prepare(&scene, &Target::shadow_map(SIZE, viewer, SIZE)).draw_depth(&mut host.pass(
            None,
            &depth,
            Some(0.0),
        ));
        // The sky shows wherever the map is still clear.
        let mut white = Scene::default();
        white.sky = Sky::plain([1.0; 3], BLACK);
        host.prepare(&white, &Target::new(SIZE, SRGB)).draw_sky(&mut host.pass(Some(&colour), &depth, None));
        let pixels = host.read(&colour);
        let cast = |columns: std::ops::Range<usize>, rows: std::ops::Range<usize>| {
            rows.flat_map(|row| columns.clone().map(move |column| 4 * (row * 96 + column)))
                .filter(|&at| pixels[at] == 0)
                .count()
        };
        let found = [
            cast(0..32, 30..34),
            cast(40..96, 30..34),
            cast(0..28, 40..44),
            cast(40..96, 40..44),
            cast(0..16, 4..20),
        ];
        assert!(matches!(found, [(5..), 0, (16..), 0, (30..)]), "{found:?}");
    }
    scene.camera = Camera::look_at([0, 500, 0], [0; 3]).orthographic(64.0);
    let frame = host.renderer.prepare(&mut host.encoder, &scene, &Target::depth_only(SIZE));
    assert!(frame.report().notes.iter().any(|note| note.kind == NoteKind::NoViewer));
}

fn depths_of(host: &mut Host, scene: &Scene, target: &Target, clear: f32) -> Vec<f32> {
    let (frame, depth) = (host.prepare(scene, target), host.texture(Format::Depth32Float, 1));
    frame.draw_depth(&mut host.pass(None, &depth, Some(clear)));
    host.texels(&depth)
}

fn a_hosts_cascade_flattens_near_casters_and_has_all_that_its_slice_reads(path: Path) {
    let (mut host, mut scene) = (Host::new(path), Scene::default());
    let viewer = Camera::look_at([0, 0, 0], [10, 0, 0]).fov(0.6);
    // A metre to a texel, from above. The map holds heights from -30 to 30 m.
    let sun = view::look_at_mat4(Vec3::new(40.0, 30.0, 0.0), Vec3::new(40.0, 0.0, 0.0), Vec3::NEG_Z);
    let block = |id: usize| {
        let height = [-10.0, 29.0, 700.0][id % 3];
        Instance::at([(id % 16 * 6) as f32 - 5.0, height, (id / 16 * 6) as f32 - 30.0]).scale(4.0)
    };
    scene.place("blocks", &Model::cube(), Batch::from_fn(16 * 11, block));
    for reversed in [true, false] {
        let [near, far] = if reversed { [60.0, 0.0] } else { [0.0, 60.0] };
        scene.camera = Camera::from_matrices(sun, directx::orthographic(-48.0, 48.0, -32.0, 32.0, near, far));
        let target = Target::shadow_map(SIZE, viewer, SIZE).reversed_depth(reversed).cascade(40.0, 50.0);
        let depths = depths_of(&mut host, &scene, &target, f32::from(!reversed));
        let at_block = |id: usize| {
            let place = block(id).position;
            let depth = depths[(place.z + 32.0) as usize * 96 + (place.x + 8.0) as usize];
            if reversed { depth } else { 1.0 - depth }
        };
        for id in 0..16 * 11 {
            let place = block(id).position;
            let expected = ((place.y as f32 + 2.0 + 30.0) / 60.0).min(1.0);
            if (38.0..52.0).contains(&place.x) && place.z.abs() < 18.0 {
                assert!((at_block(id) - expected).abs() < 1e-4, "{place}: {} for {expected}", at_block(id));
            } else if !(15.0..75.0).contains(&place.x) {
                assert_eq!(at_block(id), 0.0, "{place}");
            }
        }
    }
    scene.camera = viewer;
    let skewed = Target::shadow_map(SIZE, viewer, SIZE).cascade(0.0, 1.0);
    assert!(
        host.renderer
            .prepare(&mut host.encoder, &scene, &skewed)
            .report()
            .notes
            .to_string()
            .contains("orthographic")
    );
}

fn a_lamps_map_ends_at_its_reach(path: Path) {
    let (mut host, mut scene) = (Host::new(path), Scene::new(Camera::look_at([0, 0, 0], [0, 0, -1])));
    scene.place("near", &Model::cube(), Instance::at([-2, 0, -10]));
    scene.place("far", &Model::cube(), Instance::at([8, 0, -40]).scale(4.0));
    let target = Target::shadow_map(SIZE, Camera::look_at([30, 9, 0], [0, 0, -20]), SIZE);
    let mut seen = |target: Target| {
        let depths = depths_of(&mut host, &scene, &target, 0.0);
        [37, 59].map(|x| depths[32 * 96 + x] > 0.0)
    };
    assert_eq!(seen(target.clone()), [true, true]);
    assert_eq!(seen(target.clone().reach(20.0)), [true, false]);
    assert!(host.prepare(&scene, &target.reach(5.0)).is_empty());
}
