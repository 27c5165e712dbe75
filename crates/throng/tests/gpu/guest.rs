//! Drawing into a host's textures and passes.

use throng::glam::Vec3;
use throng::glam::camera::rh::{proj::directx, view};
use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*, pictures::*};

test_on_every_path!(
    render_fits_the_textures_format,
    prepare_and_draw_fit_the_hosts_formats_and_depth_direction,
    multisampling_smooths_edges_and_cut_outs,
    the_hosts_own_matrices_give_the_hosts_own_depth,
    views_prepared_together_draw_in_either_order,
    a_prepared_frame_outlives_changes_to_its_models,
    a_depth_only_draw_serves_as_a_prepass,
    a_prepass_has_exactly_the_depth_of_the_colour_pass,
    a_hosted_frame_is_the_rendered_one,
    opaque_and_additive_things_can_be_drawn_apart,
    a_viewport_may_start_anywhere,
    a_mirroring_camera_shows_the_mirror_image,
    a_target_that_cannot_be_drawn_to_gives_a_note,
    light_that_cannot_be_added_gives_a_note,
    any_view_of_a_texture_is_drawn_into_or_noted,
    measurements_arrive_tagged_with_their_frame,
);
test_with_gpu_culling!(the_hosts_depth_can_be_the_occluder);

fn render_fits_the_textures_format(path: Path) {
    let (scene, mut host) = (still_life([3, 4, 15]), Host::new(path));
    let expected = draw(path, &scene);
    for format in [SRGB, Format::Bgra8Unorm, Format::Rgba16Float, Format::Rgb10a2Unorm] {
        assert_shows(&host.render(&scene, format).0, &expected, format);
    }
}

fn prepare_and_draw_fit_the_hosts_formats_and_depth_direction(path: Path) {
    let (scene, mut host) = (still_life([3, 4, 15]), Host::new(path));
    let expected = draw(path, &scene);
    for case @ (format, depth, reversed) in [
        (Format::Bgra8UnormSrgb, Format::Depth32Float, true),
        (Format::Rgba8Unorm, Format::Depth24PlusStencil8, false),
        (Format::Rgba16Float, Format::Depth32Float, false),
    ] {
        let frame = host.prepare(&scene, &Target::new(SIZE, format).depth(depth).reversed_depth(reversed));
        let far = if reversed { 0.0 } else { 1.0 };
        assert_shows(&host.draw(&frame, format, &host.texture(depth, 1), Some(far)), &expected, case);
    }
}

fn multisampling_smooths_edges_and_cut_outs(path: Path) {
    let instance = sized(40.0).rotate(glam::Quat::from_rotation_z(0.2));
    let scene = with(chart(), &made_of(Model::quad(), half_cut_out(unlit())), instance);
    let mut host = Host::new(path);
    for (samples, smooth) in [(1, false), (4, true)] {
        let frame = host.prepare(&scene, &Target::new(SIZE, SRGB).samples(samples));
        let pixels = host.draw(&frame, SRGB, &host.texture(Format::Depth32Float, samples), Some(0.0));
        // The outer edge is on the left, and the cut-out's edge in the middle.
        for columns in [20..36, 42..54] {
            let mut reds =
                (22..42).flat_map(|row| columns.clone().map(move |x| 4 * (row * 96 + x))).map(|i| pixels[i]);
            assert_eq!(reds.any(|red| (20..235).contains(&red)), smooth, "{columns:?}");
        }
    }
}

fn the_hosts_own_matrices_give_the_hosts_own_depth(path: Path) {
    let (view, mut host) = (view::look_at_mat4(Vec3::Z * 10.0, Vec3::ZERO, Vec3::Y), Host::new(path));
    let mut scene = with(chart(), &card(), Instance::at([-2, 0, 1]).scale(2.0));
    scene.place("behind", &card(), Instance::at([2, 0, -1]).scale(2.0)).colour(RED);
    for (projection, reversed) in [
        (directx::perspective(1.0, 1.5, 0.5, 50.0), false),
        (directx::perspective(1.0, 1.5, 50.0, 0.5), true),
        (directx::orthographic(-6.0, 6.0, -4.0, 4.0, 0.5, 50.0), false),
    ] {
        scene.camera = Camera::from_matrices(view, projection);
        let frame = host.prepare(&scene, &Target::new(SIZE, SRGB).reversed_depth(reversed));
        // As though the host had drawn a wall through the origin.
        let wall = (projection * view).project_point3(Vec3::ZERO).z;
        let pixels = host.draw(&frame, SRGB, &host.texture(Format::Depth32Float, 1), Some(wall));
        assert!(pixels.chunks(4).filter(|pixel| pixel[1] == 255).count() > 100);
        assert!(pixels.chunks(4).all(|pixel| pixel[0] == pixel[1]), "the red card is behind the wall");
    }
}

fn views_prepared_together_draw_in_either_order(path: Path) {
    let (first, mut host) = (still_life([3, 4, 15]), Host::new(path));
    let mut second = first.clone();
    second.camera = Camera::look_at([-14, 9, -2], [0; 3]);
    let (scenes, depth) = ([first, second], host.texture(Format::Depth32Float, 1));
    let expected = scenes.each_ref().map(|scene| draw(path, scene));
    for order in [[0, 1], [1, 0]] {
        let frames = order.map(|view| host.prepare(&scenes[view], &Target::new(SIZE, SRGB)));
        let frames = std::thread::spawn(|| std::sync::Arc::new(frames)).join().unwrap();
        for (frame, view) in frames.iter().zip(order) {
            assert_shows(&host.draw(frame, SRGB, &depth, Some(0.0)), &expected[view], order);
        }
    }
}

fn a_prepared_frame_outlives_changes_to_its_models(path: Path) {
    let (first, mut host) = (still_life([3, 4, 15]), Host::new(path));
    host.renderer.settings_mut().wait_for_impostors = true;
    let mut second = first.clone();
    it(&mut second).material(0, half_cut_out(unlit()));
    second.remove("impostor");
    // Enough to make every pool grow, and so move.
    second.place("scan", &crate::kinds::scan(), sized(4.0));
    let (scenes, depth) = ([first, second], host.texture(Format::Depth32Float, 1));
    let frames = scenes.each_ref().map(|scene| host.prepare(scene, &Target::new(SIZE, SRGB)));
    for (index, (frame, scene)) in frames.iter().zip(&scenes).enumerate() {
        assert_shows(&host.draw(frame, SRGB, &depth, Some(0.0)), &draw(path, scene), index);
    }
}

fn a_depth_only_draw_serves_as_a_prepass(path: Path) {
    let mut host = Host::new(path);
    let screen =
        with(chart(), &made_of(Model::quad(), half_cut_out(unlit())), Instance::at([0, 0, 9]).scale(40.0));
    let depth = host.texture(Format::Depth32Float, 1);
    // Both pictures need one lens, so the host supplies it.
    let view = view::look_at_mat4(Vec3::Z * 100.0, Vec3::ZERO, Vec3::Y);
    let camera = Camera::from_matrices(view, directx::orthographic(-48.0, 48.0, -32.0, 32.0, 200.0, 1.0));
    let [mut screen, mut backdrop] = [screen, with(chart(), &card(), sized(60.0))];
    (screen.camera, backdrop.camera) = (camera, camera);
    let lit = |pixels: Vec<u8>| pixels.chunks(4).filter(|pixel| pixel[0] == 255).count();
    let frame = host.prepare(&screen, &Target::depth_only(SIZE));
    frame.draw_depth(&mut host.pass(None, &depth, Some(0.0)));
    let frame = host.prepare(&backdrop, &Target::new(SIZE, SRGB));
    assert_eq!(lit(host.draw(&frame, SRGB, &depth, None)), 3600 - 800);
    let frame = host.prepare(&screen, &Target::new(SIZE, SRGB));
    frame.draw_depth(&mut host.pass(None, &depth, Some(0.0)));
    assert_eq!(lit(host.draw(&frame, SRGB, &depth, None)), 800);
}

fn the_hosts_depth_can_be_the_occluder(path: Path) {
    let (mut cubes, mut host) = (crate::occlusion::walled(), Host::new(path));
    let mut wall = cubes.clone();
    _ = (cubes.remove("wall"), wall.remove("it"));
    let depth = host.texture(Format::Depth32Float, 1);
    for (reversed, far) in [(true, 0.0), (false, 1.0)] {
        let plain = || Target::new(SIZE, SRGB).reversed_depth(reversed);
        let [(all, expected), (fewer, found)] = [plain(), plain().occluder(&whole(&depth))].map(|target| {
            let frame = host.prepare(&wall, &Target::depth_only(SIZE).reversed_depth(reversed));
            frame.draw_depth(&mut host.pass(None, &depth, Some(far)));
            let frame = host.prepare(&cubes, &target);
            let pixels = host.draw(&frame, SRGB, &depth, None);
            (host.counters(frame.report()).instances_drawn, pixels)
        });
        assert!(found == expected && fewer > 0 && fewer * 4 <= all, "{fewer} of {all}");
    }
}

fn measurements_arrive_tagged_with_their_frame(path: Path) {
    let mut host = Host::new(path);
    host.renderer.settings_mut().timing = true;
    for count in 1..4 {
        let row = Batch::from_fn(count, |i| Instance::at([i as f64 * 9.0, 0.0, 0.0]).scale(2.0));
        let report = host.render(&with(chart(), &card(), row), SRGB).1;
        assert_eq!(host.counters(&report).instances_drawn, count as u64);
    }
}

fn a_target_that_cannot_be_drawn_to_gives_a_note(path: Path) {
    let (scene, mut host) = (with(chart(), &card(), sized(10.0)), Host::new(path));
    for (index, target) in [
        Target::new([0, 64], SRGB),
        Target::new([u32::MAX, 64], SRGB),
        Target::new(SIZE, SRGB).samples(3),
        Target::new(SIZE, SRGB).depth(SRGB),
        Target::new(SIZE, Format::Depth32Float),
        Target::new(SIZE, Format::Rgba8Uint),
        Target::new(SIZE, Format::Rgb9e5Ufloat),
        Target::new(SIZE, Format::Bc1RgbaUnorm),
        Target::new(SIZE, Format::Rgba32Float).samples(4),
        Target::new(SIZE, SRGB).samples(16),
        Target::new(SIZE, SRGB).depth(Format::Depth32FloatStencil8),
        Target::new(SIZE, SRGB).jitter([f32::NAN, 0.0]),
        Target::new(SIZE, SRGB).lit_pass(Format::R32Uint),
        Target::with_attachments(SIZE, &[(Attachment::Motion, SRGB)]),
        Target::with_attachments(SIZE, &[(Attachment::Normal, Format::R8Unorm)]),
        Target::with_attachments(SIZE, &[(Attachment::Emission, Format::Rgba32Float); 9]),
        Target::shadow_map(SIZE, Camera::look_at([0; 3], [0; 3]), SIZE),
    ]
    .iter()
    .enumerate()
    {
        assert!(
            host.renderer.prepare(&mut host.encoder, &scene, target).report().notes.has_errors(),
            "{index}"
        );
        host.submit();
    }
    let (colour, too_narrow) = (whole(&host.texture(SRGB, 1)), whole(&host.texture(Format::Rgba8Uint, 1)));
    let outputs = Outputs::new(&colour).identities(&too_narrow);
    let notes = host.renderer.render_to(&mut host.encoder, &scene, outputs).notes;
    assert!(notes.iter().any(|note| note.kind == NoteKind::Target && note.message.contains("Rgba32Uint")));
    host.submit();
    for (format, samples) in [(SRGB, 4), (Format::Depth32Float, 1)] {
        let view = whole(&host.texture(format, samples));
        assert!(host.renderer.render(&mut host.encoder, &scene, &view).notes.has_errors());
        host.submit();
    }
    assert!(host.render(&scene, SRGB).1.notes.is_empty());
}

fn a_prepass_has_exactly_the_depth_of_the_colour_pass(path: Path) {
    let (mut scene, mut host) = (landscape(), Host::new(path));
    scene.get_mut("boulders").unwrap().casts_shadows(false);
    let depth = host.texture(Format::Depth32Float, 1);
    for samples in [1, 4] {
        let shifted = |target: Target| target.jitter([0.3, -0.2]).frame_number(7).samples(samples);
        let (prepass, colour) = (shifted(Target::prepass(SIZE)), shifted(Target::new(SIZE, SRGB)));
        let (drawn_in, frame) = (
            if samples == 1 { depth.clone() } else { host.texture(Format::Depth32Float, 4) },
            host.prepare(&scene, &colour),
        );
        let alone = host.draw(&frame, SRGB, &drawn_in, Some(0.0));
        let expected = (samples == 1 && path != Path::Downlevel).then(|| host.texels::<u32>(&depth));
        host.prepare(&scene, &prepass).draw_depth(&mut host.pass(None, &drawn_in, Some(0.0)));
        assert!(expected.is_none_or(|expected| expected == host.texels::<u32>(&depth)));
        // Wherever the prepass was nearer, the colour pass would leave a hole.
        let frame = host.prepare(&scene, &colour);
        let share = share_differing(&host.draw(&frame, SRGB, &drawn_in, None), &alone, 0);
        assert!(share < 0.002, "{share} differ with {samples} samples");
    }
}

fn a_hosted_frame_is_the_rendered_one(path: Path) {
    let (mut canvas, mut scene) = (Canvas::new(path), landscape());
    scene.get_mut("grass").unwrap().range(35.0);
    for camera in [scene.camera, Camera::look_at([0, 30, 30], [0; 3]).orthographic(50.0)] {
        scene.camera = camera;
        let [rendered, hosted] = [false, true].map(|is_hosted| {
            canvas.headless().set_hosted(is_hosted);
            canvas.draw(&scene)
        });
        assert_eq!(hosted.report.raster, rendered.report.raster);
        // Forward shading tests depth in the host's own, coarser range.
        assert_alike(&hosted, &rendered, if path == Path::Downlevel { 0.01 } else { 0.001 });
        assert!(
            path == Path::Downlevel
                || (hosted.counters() == rendered.counters() && hosted.depth == rendered.depth)
        );
    }
}

fn with_a_spark() -> Scene {
    let mut scene = with(chart(), &card(), Instance::at([-10, 0, 0]).scale(30.0));
    it(&mut scene).colour([0.25, 0.0, 0.0]);
    scene
        .place("spark", &card(), Instance::at([0, 0, 5]).scale(20.0))
        .blend(Blend::Additive)
        .colour([0.25, 0.5, 0.0]);
    scene.place("hidden", &card(), Instance::at([-15, 0, -5]).scale(8.0)).blend(Blend::Additive).colour(BLUE);
    scene
}

fn opaque_and_additive_things_can_be_drawn_apart(path: Path) {
    let (scene, mut host) = (with_a_spark(), Host::new(path));
    let (colour, depth) = (host.texture(Format::Rgba16Float, 1), host.texture(Format::Depth32Float, 1));
    let at = |pixels: &[u8], x: usize| std::array::from_fn(|channel| pixels[4 * (32 * 96 + x) + channel]);
    let target = Target::with_attachments(SIZE, &[(Attachment::BaseColour, SRGB)])
        .lit_pass(Format::Rgba16Float)
        .reversed_depth(false);
    let (frame, base) = (host.prepare(&scene, &target), host.texture(SRGB, 1));
    frame.draw(&mut host.pass(Some(&base), &depth, Some(1.0)));
    frame.draw_additive(&mut host.pass(Some(&colour), &depth, None));
    let added = host.read(&colour);
    assert_colour(at(&added, 45), [0.25, 0.5, 0.0]);
    assert_colour(at(&added, 33), BLACK);

    let frame = host.prepare(&scene, &Target::new(SIZE, Format::Rgba16Float));
    frame.draw_opaque(&mut host.pass(Some(&colour), &depth, Some(0.0)));
    assert_colour(at(&host.read(&colour), 45), [0.25, 0.0, 0.0]);
    assert_colour(at(&host.draw(&frame, Format::Rgba16Float, &depth, Some(0.0)), 45), [0.5, 0.5, 0.0]);
}

fn light_that_cannot_be_added_gives_a_note(path: Path) {
    let (scene, mut host) = (with_a_spark(), Host::new(path));
    let (pixels, report) = host.render(&scene, Format::Rgba32Float);
    assert!(report.notes.is_empty(), "{}", report.notes);
    assert_shows(&pixels, &draw(path, &scene), "rendered");
    let mut opaque = scene.clone();
    _ = (opaque.remove("spark"), opaque.remove("hidden"));
    for _again in 0..2 {
        let frame = host.renderer.prepare(&mut host.encoder, &scene, &Target::new(SIZE, Format::Rgba32Float));
        let notes = frame.report().notes.get("spark");
        assert!(
            notes.iter().any(|note| note.severity == Severity::Error && note.message.contains("Rgba32Float")),
            "{notes:?}"
        );
        let pixels =
            host.draw(&frame, Format::Rgba32Float, &host.texture(Format::Depth32Float, 1), Some(0.0));
        assert_shows(&pixels, &draw(path, &opaque), "hosted");
    }
}

fn any_view_of_a_texture_is_drawn_into_or_noted(path: Path) {
    let (scene, mut host) = (still_life([3, 4, 15]), Host::new(path));
    let expected = draw(path, &scene);
    for (mip_level_count, format, shown_mips, is_drawn) in
        [(1, Some(SRGB), None, true), (3, None, Some(1), true), (3, None, None, false)]
    {
        let texture = host.gpu.device().create_texture(&wgpu::TextureDescriptor {
            mip_level_count,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[SRGB],
            ..described(SIZE, 1, Format::Rgba8Unorm)
        });
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            format,
            mip_level_count: shown_mips,
            ..Default::default()
        });
        let notes = host.renderer.render(&mut host.encoder, &scene, &view).notes;
        let pixels = host.read(&texture);
        assert_eq!(notes.is_empty(), is_drawn, "{notes}");
        if is_drawn {
            assert_shows(&pixels, &expected, mip_level_count);
        }
    }
}

fn a_viewport_may_start_anywhere(path: Path) {
    let (mut scene, mut host) = (still_life([3, 4, 25]), Host::new(path));
    // Dither follows the pixels of the whole target.
    _ = (scene.remove("impostor"), scene.sun.replace(Sun::default()));
    let expected = Canvas::sized(path, [56, 40]).draw(&scene).colour.pixels;
    let (colour, depth) = (host.texture(SRGB, 1), host.texture(Format::Depth32Float, 1));
    let frame = host.prepare(&scene, &Target::new([56, 40], SRGB));
    for is_one_call in [false, true] {
        let mut pass = host.pass(Some(&colour), &depth, Some(0.0));
        pass.set_viewport(31.0, 20.0, 56.0, 40.0, 0.0, 1.0);
        if is_one_call {
            frame.draw_with_sky(&mut pass);
        } else {
            frame.draw_sky(&mut pass);
            frame.draw(&mut pass);
        }
        drop(pass);
        let pixels = host.read(&colour);
        let inside: Vec<u8> =
            pixels.chunks(4 * 96).skip(20).take(40).flat_map(|row| &row[4 * 31..4 * 87]).copied().collect();
        assert!(share_differing(&inside, &expected, 3) < 0.01);
        assert_eq!(pixels.chunks(4).filter(|pixel| pixel[..3] != [0; 3]).count(), 56 * 40);
    }
}

fn a_mirroring_camera_shows_the_mirror_image(path: Path) {
    let (view, lens) = (
        view::look_at_mat4(Vec3::new(3.0, 4.0, 15.0), Vec3::ZERO, Vec3::Y),
        directx::perspective(1.0, 1.5, 0.5, 200.0),
    );
    let mut scene = with(Scene::new(Camera::from_matrices(view, lens)), &Model::cube(), cloud(1, 60, 6.0));
    scene.place("ground", &level_ground(40.0), Instance::at([0, -6, 0]));
    scene.place("ball", &Model::sphere(), Instance::at([7, 0, 0]).scale(5.0)).level(0);
    scene.place("signs", &card(), cloud(2, 10, 7.0)).billboard(Billboard::Facing);
    scene.sun = Some(Sun::default().shadows(400.0));
    let expected = draw(path, &scene);
    let [across, forwards] =
        [Vec3::new(-1.0, 1.0, 1.0), Vec3::new(1.0, 1.0, -1.0)].map(glam::Mat4::from_scale);
    for (index, (view, lens)) in
        [(across * view, lens), (view, across * lens), (forwards * across * view, lens * forwards)]
            .into_iter()
            .enumerate()
    {
        scene.camera = Camera::from_matrices(view, lens);
        let pixels = draw(path, &scene).colour.pixels;
        let turned: Vec<u8> =
            pixels.chunks(4 * 96).flat_map(|row| row.chunks(4).rev().flatten()).copied().collect();
        assert_shows(&turned, &expected, index);
    }
}
