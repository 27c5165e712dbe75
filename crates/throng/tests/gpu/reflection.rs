//! Materials, held to the glTF specification and to the conservation of energy.

use std::f32::consts::PI;

use throng::glam::Vec3;
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    a_highlight_is_that_of_the_gltf_specification,
    a_white_furnace_neither_gains_nor_loses_energy,
    a_mirror_shows_the_plain_sky,
    clearcoat_and_sheen_add_their_own_light_on_meshes_and_impostors,
);

/// The specification's Appendix B, times the cosine, for a normal along +Z.
fn specified(material: &Material, to_light: Vec3, to_eye: Vec3) -> Vec3 {
    let (between, colour) = ((to_light + to_eye).normalize(), Vec3::from_slice(&material.colour));
    let squared = material.roughness.powi(4);
    let distribution = squared / (PI * (between.z.powi(2) * (squared - 1.0) + 1.0).powi(2));
    let masked = |cosine: f32| cosine + (squared + (1.0 - squared) * cosine * cosine).sqrt();
    let specular = distribution / (masked(to_light.z) * masked(to_eye.z));
    let grazing = (1.0 - to_eye.dot(between)).powi(5);
    let dielectric = (colour / PI).lerp(Vec3::splat(specular), 0.04 + 0.96 * grazing);
    dielectric.lerp(colour.lerp(Vec3::ONE, grazing) * specular, material.metallic) * to_light.z
}

fn leaning(degrees: f32) -> Vec3 {
    Vec3::new(degrees.to_radians().sin(), 0.0, degrees.to_radians().cos())
}

fn lit_from(path: Path, material: &Material, to_light: Vec3, to_eye: Vec3, lux: f32) -> Picture {
    let mut scene = with(chart(), &made_of(Model::quad(), material.clone()), sized(60.0));
    scene.camera = Camera::look_at(to_eye * 100.0, [0; 3]).orthographic(64.0);
    scene.sun = Some(Sun::towards(-to_light).colour([1.0; 3]).intensity(lux));
    draw(path, &scene)
}

fn a_highlight_is_that_of_the_gltf_specification(path: Path) {
    let black = Material::new(BLACK).with_roughness(0.5);
    for (degrees, expected) in [(0.0, 0.051), (60.0, 0.16), (80.0, 1.61)] {
        assert_colour(
            lit_from(path, &black, leaning(-degrees), leaning(degrees), 0.5).rgb(0, 0),
            [expected / 2.0; 3],
        );
    }
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..12 {
        let material = Material::new((within(&mut random, 0.5) + 0.5).into())
            .with_metallic(random.f32().round())
            .with_roughness(0.3 + 0.7 * random.f32());
        let (to_light, to_eye) = (leaning(-80.0 * random.f32()), leaning(100.0 * random.f32() - 25.0));
        let expected = specified(&material, to_light, to_eye);
        let lux = 0.8 / expected.max_element();
        assert_colour(lit_from(path, &material, to_light, to_eye, lux).rgb(0, 0), (expected * lux).into());
    }
}

fn a_white_furnace_neither_gains_nor_loses_energy(path: Path) {
    let white = Material::new([1.0; 3]);
    let finishes = [
        white.clone(),
        white.clone().with_metallic(1.0),
        white.clone().with_metallic(0.5).with_clearcoat(1.0, 0.2),
        white.clone().with_sheen([1.0; 3], 0.4),
        white.with_transmission(0.7),
    ];
    let mut scene = chart();
    for (column, finish) in (-2..).zip(finishes) {
        for (row, roughness) in (-1..).zip([0.0, 0.5, 1.0]) {
            let ball = scene.place(
                format!("{column} {row}"),
                &Model::sphere(),
                Instance::at([18 * column, 20 * row, 0]).scale(17.0),
            );
            ball.material(0, finish.clone().with_roughness(roughness)).level(0);
        }
    }
    let mut in_a_map = scene.clone();
    scene.sky = Sky::plain([0.5; 3], [0.5; 3]);
    in_a_map.environment = Some(Environment::new(2, 1, vec![[0.5; 3]; 2]).unwrap());
    for scene in [scene, in_a_map] {
        let picture = draw(path, &scene);
        assert!(picture.covered() > 2000);
        picture
            .colour
            .pixels
            .chunks(4)
            .for_each(|pixel| assert_colour([pixel[0], pixel[1], pixel[2]], [0.5; 3]));
    }
}

fn a_mirror_shows_the_plain_sky(path: Path) {
    let mirror = Material::new([1.0; 3]).with_metallic(1.0).with_roughness(0.0);
    let mut scene = with(chart(), &made_of(Model::quad(), mirror), sized(40.0));
    scene.sky = Sky::plain(RED, [0.4; 3]);
    (scene.sky.horizon, scene.sky.zenith) = (GREEN, BLUE);
    assert_colour(draw(path, &scene).rgb(0, 0), GREEN);
    it(&mut scene).placement = sized(40.0).rotate(glam::Quat::from_rotation_x(-PI / 4.0)).into();
    assert_colour(draw(path, &scene).rgb(0, 0), BLUE);
    // A sky that gives no light is only a backdrop.
    (scene.sky.light_above, scene.sky.light_below) = (BLACK, BLACK);
    assert_colour(draw(path, &scene).rgb(0, 0), BLACK);
}

fn clearcoat_and_sheen_add_their_own_light_on_meshes_and_impostors(path: Path) {
    let dull = Material::new(BLACK).with_specular(0.0);
    // Head on, a coat is the highlight of a dielectric.
    assert_colour(
        lit_from(path, &dull.clone().with_clearcoat(1.0, 0.5), Vec3::Z, Vec3::Z, 4.0).rgb(0, 0),
        [0.204; 3],
    );
    let mut scene = with(chart(), &made_of(Model::sphere(), dull.with_sheen(BLUE, 0.5)), sized(60.0));
    scene.sun = Some(Sun::towards(Vec3::NEG_Z).colour([1.0; 3]).intensity(6.0));
    for level in [0, 99] {
        it(&mut scene).level(level);
        let picture = draw(path, &scene);
        let (middle, rim) = (picture.light(0, 0), picture.light(26, 0));
        assert!(middle.z < 0.02 && rim.z > 0.2 && rim.x == 0.0, "level {level}: {middle} and {rim}");
    }
}
