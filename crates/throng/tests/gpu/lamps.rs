//! Many lamps, and their shadows.

use std::f32::consts::PI;

use fastrand::Rng;
use throng::glam::{Mat4, Quat, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, host::*, pictures::*};

test_on_every_path!(
    thousands_of_lamps_match_a_plain_loop_over_them,
    lights_with_no_range_are_all_shaded_and_many_are_noted,
    a_hook_that_roams_gets_the_brightest_lamps_and_a_note,
    a_point_lamp_casts_shadows_to_every_side,
    only_the_most_important_lamps_cast_shadows,
);

fn random_lamps(count: usize) -> Vec<Light> {
    let mut random = Rng::with_seed(3);
    let lamp = |index: usize| {
        let at = within(&mut random, 90.0).with_y(0.5 + 2.5 * random.f32());
        let light = match index % 3 {
            0 => Light::spot(at, within(&mut random, 1.0) - Vec3::Y, 0.2 + 2.0 * random.f32()),
            _ => Light::point(at),
        };
        let range = if index % 200 == 1 { 150.0 } else { 1.0 + 9.0 * random.f32() };
        light.colour((within(&mut random, 0.5) + 0.5).into()).intensity(0.8).range(range)
    };
    (0..count).map(lamp).collect()
}

/// The light that a white, matt floor gives back.
fn summed(lamps: &[Light], point: Vec3) -> Vec3 {
    let each = |lamp: &Light| {
        let offset = lamp.position.as_vec3() - point;
        let (outer, inner) = (lamp.angle.cos(), (0.8 * lamp.angle).cos());
        let cone = (-offset.normalize().dot(lamp.direction.normalize()) - outer) / (inner - outer);
        let cone = if lamp.angle == PI { 1.0 } else { cone.clamp(0.0, 1.0) };
        let falloff = (1.0 - (offset.length() / lamp.range).powi(4)).max(0.0) / offset.length_squared();
        Vec3::from(lamp.colour) * lamp.intensity * cone * cone * falloff * offset.normalize().y / PI
    };
    lamps.iter().map(each).sum()
}

fn floor() -> Model {
    Model::height_field(8, 8, [400.0; 2], |_, _| 0.0, matte()).unwrap()
}

fn thousands_of_lamps_match_a_plain_loop_over_them(path: Path) {
    let (lamps, mut scene) = (random_lamps(2000), with(chart(), &floor(), Instance::default()));
    scene.rig = Some(lamps.iter().copied().collect());
    let among = Camera::look_at([3, 2, 20], [0, 0, 0]);
    let off_centre = Mat4::from_translation(Vec3::new(0.4, 0.3, 0.0)) * among.projection(1.5, false);
    for camera in [
        among,
        Camera::look_at([0, 150, 60], [0; 3]).fov(0.5),
        Camera::look_at([40, 60, 40], [0; 3]).orthographic(90.0),
        Camera::from_matrices(among.view().as_mat4(), off_centre),
    ] {
        scene.camera = camera;
        let (picture, mut lit) = (draw(path, &scene), 0);
        for (index, pixel) in
            picture.colour.pixels.chunks(4).enumerate().filter(|it| picture.depths()[it.0].is_finite())
        {
            let ray = camera.ray([(index % 96) as f32 + 0.5, (index / 96) as f32 + 0.5], SIZE);
            let point = (ray.origin - ray.direction * (ray.origin.y / ray.direction.y)).as_vec3();
            // The hardware snaps corners to 1/256 of a pixel, which far along a floor is a long way.
            let slack = (point - camera.position().as_vec3()) * picture.depths()[index] * 4e-5;
            let slack = if path == Path::Downlevel { slack } else { Vec3::ZERO };
            let ends = [-slack, Vec3::ZERO, slack]
                .map(|by| summed(&lamps, point + by.with_y(0.0)).min(Vec3::ONE).to_array().map(srgb));
            let is_near = |at: usize| {
                ends.iter().any(|it| it[at].saturating_add(1) >= pixel[at])
                    && ends.iter().any(|it| it[at].saturating_sub(1) <= pixel[at])
            };
            assert!((0..3).all(is_near), "{pixel:?} is not {ends:?} at {point} from {camera:?}");
            lit += usize::from(pixel[0] > 30);
        }
        assert!(lit > 500, "{lit}");
    }
}

fn from_above(lights: impl IntoIterator<Item = Light>) -> Scene {
    let mut scene = with(chart(), &floor(), Instance::default());
    scene.camera = Camera::look_at([0, 100, 0], [0; 3]).orthographic(64.0);
    scene.rig = Some(lights.into_iter().collect());
    scene
}

fn lights_with_no_range_are_all_shaded_and_many_are_noted(path: Path) {
    let scene = from_above(vec![Light::directional(Vec3::NEG_Y).intensity(PI / 600.0); 300]);
    let picture = Canvas::new(path).draw_with_notes(&scene);
    assert_colour(picture.rgb(0, 0), [0.5; 3]);
    assert_note(&picture, Severity::Warning, &["300", "no range"]);
}

fn a_hook_that_roams_gets_the_brightest_lamps_and_a_note(path: Path) {
    let hook =
        "fn lighting(s: Surface) -> vec3f { var t = s; t.position.x += 500.0; return standard_lighting(t); }";
    let out_of_view = Light::point([500, 10, 0]).intensity(50.0 * PI).range(90.0);
    for count in [20, 200] {
        let mut scene =
            from_above(random_lamps(count).into_iter().map(|it| it.intensity(1e-6)).chain([out_of_view]));
        it(&mut scene).shader(&Shader::new(hook));
        let picture = Canvas::new(path).draw_with_notes(&scene);
        assert_colour(picture.rgb(0, 0), [0.5; 3]);
        assert_eq!(picture.report.notes.iter().any(|note| note.kind == NoteKind::Lights), count == 200);
    }
}

fn a_point_lamp_casts_shadows_to_every_side(path: Path) {
    let mut canvas = Canvas::new(path);
    canvas.set(|settings| settings.shadow_size = 1024);
    for to_lamp in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).chain([Vec3::ONE.normalize()]) {
        let facing = Instance::default().rotate(Quat::from_rotation_arc(Vec3::Z, to_lamp));
        let mut scene = with(chart(), &made_of(Model::quad(), matte()), facing.scale(120.0));
        scene.camera = Camera::look_at(to_lamp * 100.0, [0; 3]).orthographic(64.0);
        // Halfway to the lamp, so its shadow is twice its size.
        scene.place("ball", &Model::sphere(), Instance::at(to_lamp * 20.0).scale(10.0));
        let lamp = Light::point(to_lamp * 40.0).intensity(800.0 * PI).range(500.0);
        scene.rig = Some(Rig::new().with(lamp));
        let unshadowed = canvas.draw(&scene);
        scene.rig = Some(Rig::new().with(lamp).with_shadows(1));
        let picture = canvas.draw(&scene);
        for (x, y) in [(1, 0), (-1, 0), (0, 1), (0, -1)] {
            assert_colour(picture.rgb(8 * x, 8 * y), BLACK);
            for far in (13..31).step_by(3) {
                assert_eq!(
                    picture.rgb(far * x, far * y),
                    unshadowed.rgb(far * x, far * y),
                    "{to_lamp} at {far}"
                );
            }
        }
        assert_eq!(picture.rgb(0, 0), unshadowed.rgb(0, 0));
    }
}

fn only_the_most_important_lamps_cast_shadows(path: Path) {
    let spot = |x: i32, candela| Light::spot([x, 20, 0], Vec3::NEG_Y, 0.7).intensity(candela).range(40.0);
    let faint = random_lamps(40).into_iter().map(|it| it.intensity(1e-6));
    let mut scene = from_above(faint.chain([spot(-24, 400.0), spot(24, 600.0), spot(900, 1e9)]));
    let block = |x| Instance::at([x, 14, 0]).stretch(Vec3::new(4.0, 0.2, 4.0));
    scene.place("blocks", &Model::cube(), [-24, 24].map(block).into_iter().collect::<Batch>());
    // The sun's cascades are drawn beside them.
    let (rig, mut host) =
        (scene.rig.clone().unwrap().with_sun(Sun::default().intensity(0.0).shadows(200.0)), Host::new(path));
    for (count, expected) in [(0, [false, false]), (1, [false, true]), (2, [true, true])] {
        scene.rig = Some(rig.clone().with_shadows(count));
        let picture = draw(path, &scene);
        assert_eq!([-20, 28].map(|x| picture.light(x, 0).x < 0.01), expected);
        let frame = host.prepare(&scene, &Target::new(SIZE, SRGB));
        assert_shows(
            &host.draw(&frame, SRGB, &host.texture(wgpu::TextureFormat::Depth32Float, 1), Some(0.0)),
            &picture,
            count,
        );
    }
    scene.get_mut("blocks").unwrap().casts_shadows(false);
    assert!(draw(path, &scene).light(28, 0).x > 0.1);
}
