//! The less usual things that a host draws into.

use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*};

test_on_every_path!(
    a_viewports_range_of_depth_is_kept,
    a_32_bit_target_is_not_rounded,
    every_colour_pass_after_a_prepass_is_drawn,
    views_that_cannot_be_used_give_notes,
);

const MIDDLE: usize = 32 * 96 + 48;

fn a_viewports_range_of_depth_is_kept(path: Path) {
    let (scene, mut host) =
        (with(Scene::new(Camera::look_at([0, 0, 1], [0; 3])), &card(), sized(0.5)), Host::new(path));
    let (colour, depth) = ([host.texture(SRGB, 1)], host.texture(Format::Depth32Float, 1));
    for (least, most, is_said) in [(0.0, 1.0, false), (0.9, 1.0, false), (0.0, 0.2, false), (0.3, 0.6, true)]
    {
        let target = Target::new(SIZE, SRGB);
        let frame = host.prepare(&scene, &if is_said { target.depth_range(least, most) } else { target });
        let mut pass = host.pass_with(&colour, &depth);
        pass.set_viewport(0.0, 0.0, 96.0, 64.0, least, most);
        frame.draw(&mut pass);
        drop(pass);
        // The near plane is at 5 cm.
        let found = host.texels::<f32>(&depth)[MIDDLE];
        assert!((found - least - 0.05 * (most - least)).abs() < 1e-6, "{found} from {least} to {most}");
    }
}

fn a_32_bit_target_is_not_rounded(path: Path) {
    let (mut scene, mut host) = (with(chart(), &card(), sized(20.0)), Host::new(path));
    (scene.exposure, scene.tone_mapping) = (123_456.0, ToneMapping::None);
    let (colour, depth) = ([host.texture(Format::Rgba32Float, 1)], host.texture(Format::Depth32Float, 1));
    host.prepare(&scene, &Target::new(SIZE, Format::Rgba32Float)).draw(&mut host.pass_with(&colour, &depth));
    assert!((host.texels::<[f32; 4]>(&colour[0])[MIDDLE][0] - 123_456.0).abs() < 1.0);
    scene.exposure = 1.0001;
    host.renderer.render(&mut host.encoder, &scene, &whole(&colour[0]));
    assert!((host.texels::<[f32; 4]>(&colour[0])[MIDDLE][0] - 1.0001).abs() < 1e-5);
}

fn every_colour_pass_after_a_prepass_is_drawn(path: Path) {
    let (scene, mut host) = (with(chart(), &card(), sized(20.0)), Host::new(path));
    let (colour, depth) = (host.texture(SRGB, 1), host.texture(Format::Depth32Float, 1));
    host.prepare(&scene, &Target::prepass(SIZE)).draw_depth(&mut host.pass(None, &depth, Some(0.0)));
    for _twice in 0..2 {
        host.prepare(&scene, &Target::new(SIZE, SRGB)).draw(&mut host.pass(Some(&colour), &depth, None));
    }
    assert_eq!(host.read(&colour)[4 * MIDDLE], 255);
}

fn views_that_cannot_be_used_give_notes(path: Path) {
    let (scene, mut host) = (with(chart(), &card(), sized(20.0)), Host::new(path));
    let layered = |format: Format| {
        path.gpu().device().create_texture(&wgpu::TextureDescriptor {
            view_formats: &[format.add_srgb_suffix()],
            ..described(SIZE, 2, format)
        })
    };
    let layer = |texture: &wgpu::Texture, format| {
        let (dimension, array_layer_count) = (Some(wgpu::TextureViewDimension::D2), Some(1));
        texture.create_view(&wgpu::TextureViewDescriptor {
            format,
            dimension,
            array_layer_count,
            ..Default::default()
        })
    };
    let (colours, depths) = (layered(Format::Rgba8Unorm), layered(Format::Depth32Float));
    let (own, other, plain) =
        (layer(&colours, None), layer(&colours, Some(SRGB)), whole(&host.texture(SRGB, 1)));
    let twice = Outputs::new(&plain).attach(Attachment::Metallic, &plain);
    let rendered = [Outputs::new(&own), Outputs::new(&other), twice]
        .map(|outputs| host.renderer.render_to(&mut host.encoder, &scene, outputs).notes);
    let occluded = [layer(&depths, None), whole(&depths)].map(|view| {
        host.renderer
            .prepare(&mut host.encoder, &scene, &Target::new(SIZE, SRGB).occluder(&view))
            .report()
            .notes
            .clone()
    });
    host.submit();
    for (notes, cause) in
        rendered.iter().chain(&occluded).zip(["", "own format", "same texture", "", "one layer"])
    {
        assert!(
            notes.is_empty() == cause.is_empty() && notes.to_string().contains(cause),
            "{cause}: {notes}"
        );
    }
}
