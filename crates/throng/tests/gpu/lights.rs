use std::f32::consts::PI;

use throng::glam::Vec3;
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    lamps_fall_off_with_distance_angle_and_range,
    a_things_own_light_and_rigs_take_precedence,
    a_things_own_lights_are_shaded_until_the_least_important_are_dropped,
    ambient_light_comes_from_sky_and_ground,
    fog_takes_distant_things_to_the_colour_of_the_sky,
);

fn wall() -> Scene {
    with(chart(), &made_of(Model::quad(), matte()), sized(60.0))
}

/// Lights the wall to exactly `colour`.
fn head_on(colour: [f32; 3]) -> Light {
    Light::directional(Vec3::NEG_Z).colour(colour).intensity(PI)
}

fn lamps_fall_off_with_distance_angle_and_range(path: Path) {
    let lit = |light: Light| {
        let mut scene = wall();
        scene.rig = Some(Rig::new().with(light.intensity(50.0 * PI)));
        let picture = draw(path, &scene);
        [picture.rgb(0, 0), picture.rgb(10, 0)]
    };
    let at = [0.5, 0.5, 10.0];
    for (light, expected) in [
        (Light::point(at), [0.5, 0.25 * 0.5f32.sqrt()]),
        (Light::spot(at, Vec3::NEG_Z, 0.6), [0.5, 0.0]),
        (Light::point(at).range(9.0), [0.0, 0.0]),
    ] {
        lit(light)
            .into_iter()
            .zip(expected)
            .for_each(|(found, expected)| assert_colour(found, [expected; 3]));
    }
}

fn a_things_own_light_and_rigs_take_precedence(path: Path) {
    let mut scene = wall();
    scene.place("other", &made_of(Model::quad(), matte()), Instance::at([40, 0, 0]).scale(8.0));
    let check = |scene: &Scene, own, other| {
        let picture = draw(path, scene);
        assert_colour(picture.rgb(0, 0), own);
        assert_colour(picture.rgb(40, 0), other);
    };
    scene.sun = Some(Sun::towards(Vec3::NEG_Z).colour(RED).intensity(PI));
    check(&scene, RED, RED);
    scene.rig = Some(Rig::new().with(head_on(GREEN)));
    check(&scene, GREEN, GREEN);
    it(&mut scene).light(head_on(BLUE));
    check(&scene, BLUE, GREEN);
    it(&mut scene).rig(Rig::new().with(head_on([0.25, 0.0, 0.0])).with(head_on([0.25, 0.0, 0.0])));
    check(&scene, [0.5, 0.0, 0.0], GREEN);
}

fn a_things_own_lights_are_shaded_until_the_least_important_are_dropped(path: Path) {
    let (mut scene, share) = (wall(), 0.5 / Rig::MAX_LIGHTS as f32);
    let strong = || std::iter::repeat_n(head_on([share, 0.0, 0.0]), Rig::MAX_LIGHTS);
    it(&mut scene).rig(strong().collect());
    assert_colour(draw(path, &scene).rgb(0, 0), [0.5, 0.0, 0.0]);
    it(&mut scene).rig(std::iter::repeat_n(head_on([0.0, share / 20.0, 0.0]), 90).chain(strong()).collect());
    let picture = Canvas::new(path).draw_with_notes(&scene);
    assert_colour(picture.rgb(0, 0), [0.5, 0.0, 0.0]);
    assert_note(&picture, Severity::Warning, &["light", &Rig::MAX_LIGHTS.to_string()]);
}

fn ambient_light_comes_from_sky_and_ground(path: Path) {
    let mut scene = with(chart(), &made_of(Model::cube(), matte()), sized(30.0));
    (scene.sky.light_above, scene.sky.light_below, scene.sky.zenith, scene.sky.ground) =
        (RED, GREEN, BLUE, RED);
    for (height, light, background) in [(100, RED, RED), (-100, GREEN, BLUE)] {
        scene.camera = Camera::look_at([0, height, 0], [0; 3]).orthographic(64.0);
        let picture = draw(path, &scene);
        assert_colour(picture.rgb(0, 0), light);
        assert_colour(picture.rgb(30, 0), background);
    }
}

fn fog_takes_distant_things_to_the_colour_of_the_sky(path: Path) {
    let mut scene = with(chart(), &card(), sized(40.0).colour(RED));
    (scene.sky, scene.fog) = (Sky::plain(BLUE, BLACK), Some(Fog::new(100.0)));
    assert_colour(draw(path, &scene).rgb(0, 0), [0.05, 0.0, 0.95]);
}
