//! Views, what each keeps, and when that is freed.

use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*};

test_on_every_path!(
    views_of_one_size_keep_their_own_histories,
    a_view_has_its_own_last_camera_until_it_is_cut,
    a_prepass_has_its_own_motion_and_the_jitter_of_what_follows,
);
test_with_gpu_culling!(memory_is_freed_after_120_frames_however_many_views_they_have);

fn views_of_one_size_keep_their_own_histories(path: Path) {
    let (scenes, mut host) = ([[3, 4, 15], [-14, 9, -2]].map(still_life), Host::new(path));
    host.renderer.settings_mut().temporal = true;
    let textures = [(); 2].map(|()| host.texture(SRGB, 1));
    let mut run = |shown: &[usize], handles: Option<[ViewHandle; 2]>| {
        for _frame in 0..4 {
            for &index in shown {
                let view = whole(&textures[index]);
                let outputs = handles
                    .iter()
                    .fold(Outputs::new(&view), |outputs, handles| outputs.view(&handles[index]));
                host.renderer.render_to(&mut host.encoder, &scenes[index], outputs);
                // Handles need no help from the order of calls.
                handles.iter().for_each(|_| host.submit());
            }
            host.submit();
        }
        host.read(&textures[1])
    };
    let alone = run(&[1], Some(Default::default()));
    assert!(run(&[0, 1], Some(Default::default())) == alone);
    assert!(run(&[0, 1], None) == alone);
}

fn a_view_has_its_own_last_camera_until_it_is_cut(path: Path) {
    let (mut scene, mut host) = (with(chart(), &card(), sized(500.0)), Host::new(path));
    let (motion, depth) = ([host.texture(Format::Rg32Float, 1)], host.texture(Format::Depth32Float, 1));
    let mut moved = |view: &ViewHandle, x: i32| {
        scene.camera = scene.camera.moved_to([x, 0, 100]);
        let target = Target::with_attachments(SIZE, &[(Attachment::Motion, Format::Rg32Float)])
            .view(view)
            .jitter([0.01 * x as f32, 0.3]);
        host.prepare(&scene, &target).draw(&mut host.pass_with(&motion, &depth));
        host.texels::<[f32; 2]>(&motion[0])[1000].map(|pixels| (pixels * 100.0).round() / 100.0)
    };
    let [left, right] = [(); 2].map(|()| ViewHandle::new());
    assert_eq!([moved(&left, 0), moved(&right, 40)], [[0.0; 2]; 2]);
    assert_eq!([moved(&left, 2), moved(&right, 37)], [[-2.0, 0.0], [3.0, 0.0]]);
    left.cut();
    assert_eq!([moved(&left, 20), moved(&right, 36), moved(&left, 21)], [[0.0; 2], [1.0, 0.0], [-1.0, 0.0]]);
}

fn memory_is_freed_after_120_frames_however_many_views_they_have(path: Path) {
    let (empty, full) = (chart(), with(chart(), &card(), cloud(1, 50_000, 20.0)));
    let mut host = Host::new(path);
    for (views, has_handles) in [(1, false), (5, false), (5, true)] {
        let handles: Vec<_> = (0..views).map(|_| ViewHandle::new()).collect();
        let mut frame = |scene: &Scene| {
            let mut bytes = 0;
            for handle in &handles {
                let target = Target::prepass([8; 2]);
                bytes = host
                    .prepare(scene, &if has_handles { target.view(handle) } else { target })
                    .report()
                    .gpu_bytes;
                // A view with a handle may have an encoder of its own.
                has_handles.then(|| host.submit());
            }
            host.submit();
            bytes
        };
        let held = frame(&full);
        let freed_in = (1..200).find(|_| frame(&empty) + (3 << 20) < held);
        assert!(freed_in.is_some_and(|frames| (120..=130).contains(&frames)), "{views} views: {freed_in:?}");
        (0..10).for_each(|_| _ = frame(&empty));
    }
}

#[test]
fn dropping_a_handle_frees_its_history() {
    let mut host = Host::new(Path::Portable);
    host.renderer.settings_mut().temporal = true;
    let [kept, dropped] = [(); 2].map(|()| ViewHandle::new());
    let mut bytes =
        |view: &ViewHandle| host.prepare(&chart(), &Target::new(SIZE, SRGB).view(view)).report().gpu_bytes;
    let (one, two) = (bytes(&kept), bytes(&dropped));
    drop(dropped);
    assert!(two >= one + 2 * 8 * 96 * 64 && bytes(&kept) == one);
}

fn a_prepass_has_its_own_motion_and_the_jitter_of_what_follows(path: Path) {
    let (mut scene, mut host) = (with(chart(), &Model::sphere(), sized(50.0)), Host::new(path));
    host.renderer.settings_mut().temporal = true;
    let (motion, colour) = ((Attachment::Motion, Format::Rg32Float), (Attachment::Colour, SRGB));
    let depth = host.texture(Format::Depth32Float, 1);
    for attachments in [&[motion, colour][..], &[motion]] {
        let (view, textures) =
            (ViewHandle::new(), Vec::from_iter(attachments.iter().map(|it| host.texture(it.1, 1))));
        for x in 0..3 {
            scene.camera = scene.camera.moved_to([2 * x, 0, 100]);
            let prepass = Target::prepass(SIZE).prepass_attachments(&[motion]).view(&view);
            host.prepare(&scene, &prepass).draw_depth(&mut host.pass_with(&textures[..1], &depth));
            let early = (host.texels::<[f32; 2]>(&textures[0]), host.texels::<f32>(&depth));
            let target = Target::with_attachments(SIZE, attachments).view(&view);
            host.renderer
                .prepare(&mut host.encoder, &scene, &target)
                .draw(&mut host.pass_with(&textures, &depth));
            let moved = [early.0, host.texels(&textures[0])].map(|texels| texels[32 * 96 + 48][0].round());
            assert_eq!(moved, [if x == 0 { 0.0 } else { -2.0 }; 2]);
            assert!(early.1 == host.texels::<f32>(&depth), "{attachments:?} in frame {x}");
        }
    }
}

#[test]
fn more_views_than_frames_are_kept_for_still_have_their_last_cameras() {
    let (mut scene, mut host) = (with(chart(), &card(), sized(500.0)), Host::new(Path::Downlevel));
    let (motion, depth) = ([host.texture(Format::Rg32Float, 1)], host.texture(Format::Depth32Float, 1));
    let target = Target::with_attachments(SIZE, &[(Attachment::Motion, Format::Rg32Float)]);
    let views = Vec::from_iter((0..130).map(|_| ViewHandle::new()));
    for x in 0..3 {
        scene.camera = scene.camera.moved_to([x, 0, 100]);
        for view in views.iter().rev() {
            let frame = host.prepare(&scene, &target.clone().view(view));
            (view == &views[129]).then(|| frame.draw(&mut host.pass_with(&motion, &depth)));
            host.submit();
        }
    }
    assert_eq!(host.texels::<[f32; 2]>(&motion[0])[1000].map(f32::round), [-1.0, 0.0]);
}
