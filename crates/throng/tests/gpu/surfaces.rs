//! Surfaces that a host reads in its own shaders, render layers, and detail for another size.

use throng::glam::{Vec3, Vec4, Vec4Swizzles};
use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*};

test_on_every_path!(
    shared_surfaces_are_those_of_the_attachments,
    transparent_surfaces_come_nearest_first_and_the_last_stands_for_the_rest,
    a_view_draws_only_its_layers,
    levels_follow_the_size_that_is_shown,
);

/// What a WGSL expression of `pixel` is, at every pixel.
fn evaluate(host: &mut Host, frame: &Frame, expression: &str) -> Vec<Vec4> {
    let stages = wgpu::ShaderStages::FRAGMENT;
    let (source, layout, entries) = match expression.contains("transparent") {
        true => (
            TransparentSurfaces::wgsl(0, 2),
            TransparentSurfaces::layout_entries(2, stages).to_vec(),
            frame.transparent_surfaces().unwrap().entries(2).to_vec(),
        ),
        false => (
            Surfaces::wgsl(0, 2),
            Surfaces::layout_entries(2, stages).to_vec(),
            frame.surfaces().unwrap().entries(2).to_vec(),
        ),
    };
    let source = format!(
        "{source}
        @fragment fn paint(@builtin(position) at: vec4f) -> @location(0) vec4u {{
            let pixel = vec2u(at.xy);
            {expression}
            return bitcast<vec4u>(value);
        }}"
    );
    let texture = host.texture(Format::Rgba32Uint, 1);
    host.paint(&texture, &source, &layout, &entries);
    host.texels(&texture)
}

fn solid(host: &mut Host, frame: &Frame, value: &str) -> Vec<Vec4> {
    evaluate(
        host,
        frame,
        &format!("let s = throng_surface(pixel); let value = select(vec4f(), vec4f({value}), s.is_there);"),
    )
}

fn shared_surfaces_are_those_of_the_attachments(path: Path) {
    let (mut host, mut scene) = (Host::new(path), Scene::new(Camera::look_at([0, 3, 7], [0, 0, 0])));
    let mut varnished =
        Material::new([0.6, 0.3, 0.1]).with_metallic(0.4).with_roughness(0.3).with_emissive([0.0, 3.0, 0.5]);
    (varnished.clearcoat, varnished.clearcoat_roughness, varnished.specular, varnished.translucency) =
        (0.8, 0.2, 0.5, 0.6);
    scene.place("ball", &made_of(Model::sphere(), varnished), sized(3.0));
    scene.place("lamp", &made_of(Model::cube(), unlit()), Instance::at([4, 0, 0])).receives_shadows(false);
    let views = [(); 2].map(|()| ViewHandle::new());
    let shared = Target::surfaces(SIZE).share_motion(true).view(&views[0]);
    let named = [
        Attachment::BaseColour,
        Attachment::Normal,
        Attachment::Material,
        Attachment::Emission,
        Attachment::Motion,
        Attachment::Depth,
    ];
    let textures = named.map(|_| host.texture(Format::Rgba16Float, 1));
    let (colour, attached) = (whole(&host.texture(SRGB, 1)), textures.each_ref().map(whole));
    let outputs = named
        .iter()
        .zip(&attached)
        .fold(Outputs::new(&colour).view(&views[1]), |all, (&it, view)| all.attach(it, view));
    let [_, frame] = [0.0, 0.3].map(|x| {
        scene.camera = scene.camera.moved_to([x, 3.0, 7.0]);
        host.submit();
        host.renderer.render_to(&mut host.encoder, &scene, outputs);
        // The host's own passes may be multisampled.
        host.prepare(&scene, &shared.clone().samples(4))
    });
    assert!(frame.report().notes.is_empty() && !frame.is_empty() && frame.transparent_surfaces().is_none());
    let values = [
        "s.base_colour, 1.0",
        "s.normal, 1.0",
        "s.occlusion, s.roughness, s.metallic, s.translucency",
        "s.emission, 1.0",
        "throng_motion(pixel), 0.0, 1.0",
        "vec3f(s.depth), 1.0",
    ];
    let is_there = solid(&mut host, &frame, "1.0");
    assert!(is_there.iter().filter(|it| it.x == 1.0).count() > 400);
    for (texture, value) in textures.iter().zip(values) {
        let expected: Vec<[u16; 4]> = host.texels(texture);
        let found = solid(&mut host, &frame, value);
        for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
            let is_sky = is_there[at].x == 0.0 && value.contains("motion");
            assert!(
                is_sky
                    || found
                        .abs_diff_eq(expected.map(|bits| half::f16::from_bits(bits).to_f32()).into(), 0.01),
                "{value}: {found} for {expected:?}"
            );
        }
    }
    let (ball, lamp) = (32 * 96 + 46, 32 * 96 + 75);
    let finish = solid(&mut host, &frame, "s.clearcoat, s.clearcoat_roughness, s.specular, s.alpha");
    assert!(finish[ball].abs_diff_eq(Vec4::new(0.8, 0.2, 0.5, 1.0), 0.01), "{}", finish[ball]);
    let flags = solid(&mut host, &frame, "f32(s.is_unlit), f32(s.receives_shadows), vec2f(s.identity)");
    assert_eq!([flags[ball].xy().to_array(), flags[lamp].xy().to_array()], [[0.0, 1.0], [1.0, 0.0]]);
    assert_eq!(
        host.renderer.identify([flags[lamp].z as u32, flags[lamp].w as u32, 0, 0]).map(|it| it.placed),
        Some(1)
    );
}

fn transparent_surfaces_come_nearest_first_and_the_last_stands_for_the_rest(path: Path) {
    let (mut host, mut scene) = (Host::new(path), Scene::new(Camera::look_at([0, 0, 10], [0, 0, 0])));
    let pane = made_of(
        Model::quad(),
        Material::new([0.8, 0.4, 0.1]).with_roughness(0.5).with_emissive([2.0, 0.0, 1.0]),
    );
    let panes = Batch::from_fn(6, |id| Instance::at([0, 0, [3, -2, 1, 0, 2, -1][id]]).scale(3.0).yaw(0.3));
    scene.place("panes", &pane, panes).opacity(0.3);
    let frame = host.prepare(&scene, &Target::surfaces(SIZE));
    assert!(solid(&mut host, &frame, "1.0").iter().all(|it| it.x == 0.0));
    let mut layer = |number: u32, value: &str| {
        let expression =
            format!("let s = throng_transparent_surface(pixel, {number}u); let value = vec4f({value});");
        let found = evaluate(&mut host, &frame, &expression);
        [found[32 * 96 + 48], found[0]]
    };
    for (number, alpha) in [(0, 0.3), (1, 0.3), (3, 1.0 - 0.7f32.powi(3))] {
        let [found, corner] = layer(number, "s.depth, s.alpha, s.roughness, f32(s.is_there)");
        assert!(
            found.abs_diff_eq(Vec4::new(7.0 + number as f32, alpha, 0.5, 1.0), 0.04) && corner.w == 0.0,
            "{number}: {found}"
        );
    }
    for (value, expected) in [
        ("base_colour", [0.8, 0.4, 0.1]),
        ("normal", [0.296, 0.0, 0.955]),
        ("emission / 4.0", [0.5, 0.0, 0.25]),
    ] {
        let found = layer(1, &format!("s.{value}, 0.0"))[0].xyz();
        assert!(found.abs_diff_eq(Vec3::from(expected), 0.02), "{value}: {found}");
    }
}

fn a_view_draws_only_its_layers(path: Path) {
    let (mut host, mut scene) = (Host::new(path), chart());
    scene.sun = Some(Sun::towards([0.5, 0.0, -1.0]).shadows(150.0));
    let things = [("wall", 0, 60.0, 0b011), ("left", 20, 10.0, 0b001), ("right", 30, 6.0, 0b110)];
    let place = |scene: &mut Scene, mask: u32| {
        for (key, z, size, layers) in things.into_iter().filter(|it| it.3 & mask != 0) {
            scene
                .place(key, &made_of(Model::quad(), matte()), Instance::at([z - 25, 0, z]).scale(size))
                .render_layers(layers);
        }
    };
    let (bare, depth) = (scene.clone(), host.texture(Format::Depth32Float, 1));
    place(&mut scene, u32::MAX);
    let mut pictures = Vec::new();
    for mask in [0b001, 0b010, 0b100, 0b101, 0b1000] {
        let mut alone = bare.clone();
        place(&mut alone, mask);
        let frame = host.prepare(&scene, &Target::new(SIZE, SRGB).render_layers(mask));
        assert_eq!(
            (frame.is_empty(), frame.report().instances),
            (mask == 0b1000, alone.placed().len() as u64)
        );
        let pixels = host.draw(&frame, SRGB, &depth, Some(0.0));
        assert_shows(&pixels, &draw(path, &alone), format!("layers {mask:b}"));
        assert!(!pictures.contains(&pixels));
        pictures.push(pixels);
    }
}

fn levels_follow_the_size_that_is_shown(path: Path) {
    let (mut host, mut scene) = (Host::new(path), Scene::new(Camera::look_at([0, 2, 0], [0, 0, -20])));
    scene.place(
        "boulders",
        &Model::boulder(),
        Batch::from_fn(12, |id| Instance::at([0, 0, -3 - 2 * id as i32])),
    );
    host.renderer.settings_mut().occlusion = false;
    let mut levels = |target: Target| {
        let frame = host.prepare(&scene, &target);
        host.counters(frame.report()).instances_per_level
    };
    let large = SIZE.map(|side| 4 * side);
    let shown = levels(Target::surfaces(SIZE));
    assert_ne!(levels(Target::surfaces(large)), shown);
    assert_eq!(levels(Target::surfaces(large).detail_size(SIZE)), shown);
}
