//! What a host gets back besides colour.

use half::f16;
use throng::glam::{Quat, Vec2, Vec3};
use throng::wgpu::TextureFormat as Format;
use throng::*;

use crate::{canvas::*, fixtures::*, host::*, pictures::*};

test_on_every_path!(
    a_g_buffer_holds_the_material_in_the_formats_named,
    textures_of_every_kind_are_filled_by_one_call,
    normals_are_the_spheres_own_on_meshes_and_impostors,
    a_hosts_jitter_shifts_the_picture_and_its_frames_resolve_a_fade,
);

const LEFT: usize = 32 * 96 + 28;
const RIGHT: usize = 32 * 96 + 68;

/// A lit card, turned, and an unlit one, with the first one's normal.
fn two_cards() -> (Scene, Vec3) {
    let turn = Quat::from_scaled_axis(Vec3::new(0.4, -0.6, 0.0));
    let material = Material::new([0.8, 0.4, 0.02])
        .with_roughness(0.3)
        .with_metallic(0.6)
        .with_emissive([3.0, 0.0, 0.5])
        .with_translucency(0.2);
    let mut scene =
        with(chart(), &made_of(Model::quad(), material), Instance::at([-20, 0, 0]).scale(30.0).rotate(turn));
    scene.place("unlit", &card(), Instance::at([20, 0, 10]).scale(30.0)).colour([0.0, 0.5, 1.0]);
    (scene, turn * Vec3::Z)
}

#[track_caller]
fn assert_near<const N: usize>(found: [f32; N], expected: [f32; N], within: f32) {
    assert!(
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= within),
        "{found:?} is not {expected:?}"
    );
}

fn unorm<const N: usize>(bytes: [u8; N]) -> [f32; N] {
    bytes.map(|byte| f32::from(byte) / 255.0)
}

fn halves<const N: usize>(bits: [u16; N]) -> [f32; N] {
    bits.map(|bits| f16::from_bits(bits).to_f32())
}

fn a_g_buffer_holds_the_material_in_the_formats_named(path: Path) {
    let ((scene, normal), mut host) = (two_cards(), Host::new(path));
    let main = [
        (Attachment::BaseColour, Format::Rgba8Unorm),
        (Attachment::Untouched, Format::R8Uint),
        (Attachment::Material, Format::Rgba8Unorm),
        (Attachment::Emission, Format::Rgba16Float),
    ];
    let early = [
        (Attachment::Normal, Format::Rgba8Unorm),
        (Attachment::Normal, Format::Rg16Float),
        (Attachment::Depth, Format::R32Float),
        (Attachment::Metallic, Format::R8Unorm),
    ];
    let frame = host.prepare(&scene, &Target::with_attachments(SIZE, &main).prepass_attachments(&early));
    let ([main, early], depth) = (
        [main, early].map(|list| list.map(|it| host.texture(it.1, 1))),
        host.texture(Format::Depth32Float, 1),
    );
    frame.draw_depth(&mut host.pass_with(&early, &depth));
    frame.draw(&mut host.pass_with(&main, &depth));

    let (base, emission) = (host.texels::<[u8; 4]>(&main[0]), host.texels::<[u16; 4]>(&main[3]));
    assert_near(unorm(base[LEFT]), [0.8, 0.4, 0.02, 1.0], 0.005);
    assert_eq!([base[RIGHT], base[0]], [[0, 0, 0, 255], [0; 4]]);
    assert!(host.texels::<u8>(&main[1]).iter().all(|&byte| byte == 0));
    assert_near(unorm(host.texels::<[u8; 4]>(&main[2])[LEFT]), [1.0, 0.3, 0.6, 0.2], 0.005);
    assert_near(halves(emission[LEFT]), [3.0, 0.0, 0.5, 1.0], 0.01);
    assert_near(halves(emission[RIGHT]), [0.0, 0.5, 1.0, 1.0], 0.01);
    assert_near(
        unorm(host.texels::<[u8; 4]>(&early[0])[LEFT]),
        (normal * 0.5 + 0.5).extend(1.0).into(),
        0.005,
    );
    assert_near(
        halves(host.texels::<[u16; 2]>(&early[1])[LEFT]),
        (normal.truncate() / normal.abs().element_sum()).into(),
        0.002,
    );
    assert_near([host.texels::<f32>(&early[2])[RIGHT]], [90.0], 0.001);
    assert_near(unorm([host.texels::<u8>(&early[3])[LEFT]]), [0.6], 0.005);
}

fn textures_of_every_kind_are_filled_by_one_call(path: Path) {
    use Attachment::*;
    let ((scene, normal), mut host) = (two_cards(), Host::new(path));
    let kinds =
        [Colour, BaseColour, Normal, Material, Roughness, Metallic, Emission, Motion, Depth, Identity];
    let textures = kinds
        .map(|kind| host.texture(if kind == Identity { Format::Rgba32Uint } else { Format::Rgba32Float }, 1));
    let views = textures.each_ref().map(whole);
    let outputs = kinds
        .into_iter()
        .zip(&views)
        .fold(Outputs::new(&views[0]), |outputs, (kind, view)| outputs.attach(kind, view));
    let notes = host.renderer.render_to(&mut host.encoder, &scene, outputs).notes;
    assert!(notes.is_empty(), "{notes}");
    assert_shows(&host.read(&textures[0]), &draw(path, &scene), "colour");
    let expected =
        [[0.8, 0.4, 0.02], normal.into(), [1.0, 0.3, 0.6], [0.3; 3], [0.6; 3], [3.0, 0.0, 0.5], [0.0; 3]];
    for (texture, expected) in textures[1..].iter().zip(expected) {
        let texels = host.texels::<[f32; 4]>(texture);
        assert_near([0, 1, 2].map(|channel| texels[LEFT][channel]), expected, 0.005);
        assert_eq!(texels[0], [0.0; 4]);
    }
    assert_near([host.texels::<[f32; 4]>(&textures[8])[RIGHT][0]], [90.0], 0.001);
    let identities = host.texels(&textures[9]);
    assert_eq!(
        [LEFT, RIGHT, 0].map(|at| host.renderer.identify(identities[at]).map(|it| it.placed)),
        [Some(0), Some(1), None]
    );
}

fn normals_are_the_spheres_own_on_meshes_and_impostors(path: Path) {
    let mut canvas = Canvas::new(path);
    canvas.headless().set_normals(true);
    for (level, is_hosted, within) in [(0, false, 0.03), (0, true, 0.03), (99, false, 0.12)] {
        let mut scene = with(chart(), &Model::sphere(), sized(50.0).yaw(1.0));
        it(&mut scene).level(level);
        canvas.headless().set_hosted(is_hosted);
        let picture = canvas.draw(&scene);
        let normals = picture.normals.as_ref().unwrap();
        for (x, y) in [(0, 0), (15, 3), (-10, 12), (4, -18)] {
            let aside = (Vec2::new(x as f32, y as f32) + 0.5) / 25.0;
            assert_near(
                normals[picture.index(x, y)],
                aside.extend((1.0 - aside.length_squared()).sqrt()).into(),
                within,
            );
        }
        for (normal, depth) in normals.iter().zip(picture.depths()) {
            assert_near([Vec3::from(*normal).length()], [depth.is_finite().into()], 1e-4);
        }
    }
}

fn a_hosts_jitter_shifts_the_picture_and_its_frames_resolve_a_fade(path: Path) {
    let mut host = Host::new(path);
    let depth = host.texture(Format::Depth32Float, 1);
    let mut lit = |scene: &Scene, target: Target| {
        let frame = host.prepare(scene, &target);
        host.draw(&frame, SRGB, &depth, Some(0.0)).chunks(4).map(|pixel| pixel[0] == 255).collect::<Vec<_>>()
    };
    let (solid, target) = (with(chart(), &card(), sized(20.4)), Target::new(SIZE, SRGB));
    let first = |pixels: Vec<bool>| pixels.iter().position(|&is_lit| is_lit).map(|at| [at % 96, at / 96]);
    assert_eq!(first(lit(&solid, target.clone().jitter([0.0; 2]))), Some([38, 22]));
    assert_eq!(first(lit(&solid, target.clone().jitter([-0.4, 0.0]))), Some([37, 22]));
    assert_eq!(first(lit(&solid, target.clone().jitter([0.0, -0.4]))), Some([38, 21]));

    let mut faint = sized(200.0);
    faint.parameters.fade = 0.25;
    let faded = with(chart(), &card(), faint);
    let mut counts = vec![0; 96 * 64];
    for number in 100..116 {
        counts
            .iter_mut()
            .zip(lit(&faded, target.clone().frame_number(number)))
            .for_each(|(count, is_lit)| *count += u32::from(is_lit));
    }
    assert!(counts.iter().all(|count| (3..=5).contains(count)), "{:?}", &counts[..20]);
}
