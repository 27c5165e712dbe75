//! Environment maps, the physical sky, haze and low fog.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use half::f16;
use throng::glam::{Quat, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, host::*, pictures::*};

test_on_every_path!(
    an_environment_is_the_background_the_light_and_the_reflection,
    a_small_bright_sun_in_a_map_keeps_its_energy,
    a_hosts_cube_map_lights_as_the_same_panorama_does,
    an_environment_that_cannot_be_used_is_noted_and_bad_texels_are_dark,
    a_physical_sky_follows_the_sun,
    haze_grows_with_distance_and_fog_thins_with_height,
);

fn panorama(width: u32, light: impl Fn(Vec3) -> Vec3) -> Environment {
    let texel = |at: u32| {
        let [around, down] =
            [(at % width) as f32 + 0.5, (at / width) as f32 + 0.5].map(|it| it / width as f32 * TAU);
        light(Vec3::new((around - PI).sin() * down.sin(), down.cos(), -(around - PI).cos() * down.sin()))
            .into()
    };
    Environment::new(width, width / 2, (0..width * width / 2).map(texel).collect()).unwrap()
}

/// It is linear, so a matt surface gets a half and a sixth of its normal.
fn rainbow(direction: Vec3) -> Vec3 {
    0.5 + direction / 4.0
}

/// A matt card, a mirror and a rough metal, from left to right.
fn three_cards(environment: Environment) -> Scene {
    let (mut scene, metal) = (chart(), Material::new([1.0; 3]).with_metallic(1.0));
    scene.environment = Some(environment);
    let turned = Instance::at([0, 20, 0]).scale(16.0).rotate(Quat::from_rotation_y(PI / 4.0));
    scene.place("matt", &made_of(Model::quad(), matte()), Instance::at([-30, 20, 0]).scale(16.0));
    scene.place("mirror", &made_of(Model::quad(), metal.clone().with_roughness(0.0)), turned);
    scene.place(
        "rough",
        &made_of(Model::quad(), metal.with_roughness(1.0)),
        Instance::at([30, 20, 0]).scale(16.0),
    );
    scene
}

fn an_environment_is_the_background_the_light_and_the_reflection(path: Path) {
    for (rotation, intensity) in [(0.0, 1.0), (FRAC_PI_2, 0.5)] {
        let scene = three_cards(panorama(64, rainbow).with_rotation(rotation).with_intensity(intensity));
        let (picture, back) = (draw(path, &scene), Quat::from_rotation_y(-rotation));
        let expected = |direction: Vec3| (rainbow(back * direction) * intensity).into();
        assert_colour(picture.rgb(0, 0), expected(Vec3::NEG_Z));
        assert_colour(picture.rgb(0, 20), expected(Vec3::X));
        assert_colour(picture.rgb(-30, 20), expected(Vec3::Z * 2.0 / 3.0));
        assert_colour(picture.rgb(30, 20), expected(Vec3::Z * 2.0 / 3.0));
    }
}

fn a_small_bright_sun_in_a_map_keeps_its_energy(path: Path) {
    const RADIUS: f32 = 0.03;
    for degrees in [0.0_f32, 35.0, 60.0] {
        let to_sun = Quat::from_rotation_x(-degrees.to_radians()) * Vec3::Z;
        // Far more than half floats hold.
        let sun = |direction: Vec3| {
            Vec3::splat(f32::from(direction.angle_between(to_sun) < RADIUS) * 5e5 / RADIUS.powi(2))
        };
        let found = draw(path, &three_cards(panorama(1024, sun).with_intensity(1e-6))).light(-30, 20).x;
        assert!((found / (0.5 * to_sun.z) - 1.0).abs() < 0.1, "{found} at {degrees}°");
    }
}

fn cube_map(gpu: &Gpu, layers: u32) -> wgpu::Texture {
    const SIDE: u32 = 16;
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let descriptor =
        wgpu::TextureDescriptor { usage, ..described([SIDE; 2], layers, wgpu::TextureFormat::Rgba16Float) };
    let texture = gpu.device().create_texture(&descriptor);
    let texel = |at: u32| {
        let [u, v] = [at % SIDE, at / SIDE % SIDE].map(|it| (it as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0);
        let faces = [[1.0, -v, -u], [-1.0, -v, u], [u, 1.0, v], [u, -1.0, -v], [u, -v, 1.0], [-u, -v, -1.0]];
        rainbow(Vec3::from(faces[(at / SIDE / SIDE) as usize]).normalize())
            .extend(1.0)
            .to_array()
            .map(|it| f16::from_f32(it).to_bits())
    };
    let texels: Vec<_> = (0..layers * SIDE * SIDE).map(texel).collect();
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(8 * SIDE), rows_per_image: Some(SIDE) };
    gpu.queue().write_texture(texture.as_image_copy(), bytemuck::cast_slice(&texels), layout, texture.size());
    texture
}

fn a_hosts_cube_map_lights_as_the_same_panorama_does(path: Path) {
    let mut canvas = Canvas::new(path);
    canvas.headless().set_hosted(true);
    let found = canvas.draw(&three_cards(Environment::from_cube_map(cube_map(path.gpu(), 6))));
    assert_alike(&found, &draw(path, &three_cards(panorama(64, rainbow))), 0.0);
}

fn an_environment_that_cannot_be_used_is_noted_and_bad_texels_are_dark(path: Path) {
    for (environment, cause) in [
        (Environment::from_cube_map(cube_map(path.gpu(), 2)), "six"),
        (Environment::from_cube_map("a name"), "wgpu::Texture"),
        (panorama(4, rainbow).with_rotation(f32::NAN), "not a number"),
    ] {
        let mut scene = three_cards(environment);
        scene.sky = Sky::plain(BLUE, GREEN);
        let picture = Canvas::new(path).draw_with_notes(&scene);
        assert_note(&picture, Severity::Error, &["environment", cause]);
        assert_colour(picture.rgb(-30, 20), GREEN);
    }
    let spoilt = |direction: Vec3| {
        if direction.z < -0.3 { Vec3::new(f32::NAN, -5.0, f32::INFINITY) } else { Vec3::splat(0.5) }
    };
    assert_colour(draw(path, &three_cards(panorama(64, spoilt))).rgb(-30, 20), [0.5; 3]);
    assert!(Environment::new(2, 2, vec![[0.0; 3]]).is_err() && Environment::new(0, 0, Vec::new()).is_err());
}

fn a_physical_sky_follows_the_sun(path: Path) {
    // The sun is behind the camera, and the card faces it.
    let seen = |degrees: f32| {
        let to_sun = Quat::from_rotation_x(-degrees.to_radians());
        let mut scene = with(
            chart(),
            &made_of(Model::quad(), matte()),
            Instance::at([0, 0, 90]).scale(3.0).rotate(to_sun),
        );
        (scene.camera, scene.sky) = (Camera::look_at([0, 0, 100], [0; 3]).fov(1.6), Sky::physical());
        scene.sun = Some(Sun::towards(to_sun * Vec3::NEG_Z).colour([1.0; 3]).intensity(2.0));
        let picture = draw(path, &scene);
        [picture.light(0, 0), picture.light(0, 30), picture.light(30, 1)]
    };
    let ([high, zenith, horizon], [low, dusk, _], [night, stars, _]) = (seen(50.0), seen(3.0), seen(-20.0));
    assert!(zenith.z > 2.0 * zenith.x && horizon.x > 1.5 * zenith.x, "{zenith} over {horizon}");
    assert!((0.7..1.0).contains(&(high.x / high.z)) && high.y > 2.0 / PI, "{high}");
    assert!(low.x > 1.5 * low.z && low.y < high.y / 2.0 && dusk.z < zenith.z / 2.0, "{low} under {dusk}");
    assert!(night.max(stars).max_element() < 0.002, "{night} under {stars}");

    let mut sunless = chart();
    sunless.sky = Sky::physical();
    assert_note_of(&Canvas::new(path).draw_with_notes(&sunless), NoteKind::Sky);
}

fn haze_grows_with_distance_and_fog_thins_with_height(path: Path) {
    let hazed = |metres: f64, haze: f32| {
        let mut scene = with(chart(), &card(), Instance::at([0.0, 0.0, -metres]).scale(40.0).colour(BLACK));
        (scene.sky, scene.sun) = (Sky::physical().with_haze(haze), Some(Sun::default()));
        draw(path, &scene).light(0, 0)
    };
    let [near, far, murky] = [hazed(0.0, 1.0), hazed(5000.0, 1.0), hazed(5000.0, 8.0)];
    assert!(near.z < 0.01 && far.z > 0.1 && far.z > far.x && murky.x > 2.0 * far.x, "{near}, {far}, {murky}");

    let mut scene = with(chart(), &card(), sized(62.0));
    it(&mut scene).colour(RED);
    (scene.sky, scene.fog) = (Sky::plain(BLUE, BLACK), Some(Fog::new(300.0).thinning(0.5, 10.0)));
    let level = draw(path, &scene);
    for (height, depth) in [(-10, 2.0_f32), (0, 1.0), (20, 0.25)] {
        assert_colour(level.rgb(0, height), [(-depth).exp(), 0.0, 1.0 - (-depth).exp()]);
    }
    // From far above, all of it lies between: its thickness at the base, times 10 m over ln 2.
    it(&mut scene).placement =
        Instance::at([0.0, 0.5, 0.0]).scale(62.0).rotate(Quat::from_rotation_x(-FRAC_PI_2)).into();
    scene.camera = Camera::look_at([0, 5000, 0], [0; 3]).orthographic(64.0);
    let clear = (-0.1 / 2.0_f32.ln()).exp();
    assert_colour(draw(path, &scene).rgb(0, 0), [clear, 0.0, 1.0 - clear]);
}
