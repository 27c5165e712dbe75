use throng::glam::{DVec3, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    a_shadow_falls_where_the_sun_says_and_flags_are_kept,
    a_tree_behind_the_camera_casts_its_shadow_into_view,
    cut_outs_and_impostors_cast_their_own_shapes,
    open_ground_has_no_acne_and_contacts_do_not_float,
    shadows_hold_still_as_the_camera_turns_and_moves,
    shadows_end_at_their_distance,
);

/// White ground from 20 m above, at four pixels a metre. Shadows fall as far along +X as their caster is high.
pub fn yard() -> Scene {
    let mut scene = chart();
    scene.camera = Camera::look_at([0, 20, 0], [0; 3]).orthographic(16.0);
    scene.sun = Some(Sun::towards([1.0, -1.0, 0.0]).shadows(40.0));
    scene.place("ground", &made_of(level_ground(200.0), matte()), Instance::default());
    scene
}

/// A level sheet, 4 m square and 6 m up.
pub fn awning(x: f64, z: f64) -> Instance {
    Instance::at([x, 6.0, z]).scale(4.0).rotate(glam::Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2))
}

pub fn is_dark(picture: &Picture, x: i32, y: i32) -> bool {
    picture.rgb(x, y)[0] < 40
}

fn sharp(path: Path) -> Canvas {
    let mut canvas = Canvas::new(path);
    canvas.set(|settings| settings.shadow_size = 512);
    canvas
}

fn a_shadow_falls_where_the_sun_says_and_flags_are_kept(path: Path) {
    let (mut scene, card) = (yard(), card());
    scene.place("casts", &card, awning(-6.0, -5.0));
    scene.place("does not", &card, awning(-6.0, 0.0)).casts_shadows(false);
    scene.place("casts too", &card, awning(-6.0, 5.0));
    scene.place("additive", &card, awning(2.0, 0.0)).blend(Blend::Additive);
    scene.place("hidden", &card, awning(2.0, 5.0)).visible(false);
    let picture = draw(path, &scene);
    let dark =
        [(0, 20), (0, 0), (0, -20), (32, 0), (32, -20), (14, 20)].map(|(x, y)| is_dark(&picture, x, y));
    assert_eq!(dark, [true, false, true, false, false, false]);
    scene.get_mut("ground").unwrap().receives_shadows(false);
    assert!(!is_dark(&draw(path, &scene), 0, 20));
}

fn a_tree_behind_the_camera_casts_its_shadow_into_view(path: Path) {
    let mut scene = yard();
    scene.camera = Camera::look_at([0, 2, 0], [6, 0, 0]);
    scene.sun = Some(Sun::towards([1.0, -0.4, 0.0]).shadows(40.0));
    let open = draw(path, &scene);
    scene.place("tree", &Model::tree(), Batch::from_iter([Instance::at([-14, 0, 0])]));
    let shaded = draw(path, &scene);
    assert!(shaded.covered_by("tree") == 0 && difference(&open, &shaded) > 0.15);
}

fn cut_outs_and_impostors_cast_their_own_shapes(path: Path) {
    let picture =
        sharp(path).draw(&with(yard(), &made_of(Model::quad(), half_cut_out(unlit())), awning(-6.0, 0.0)));
    assert!(is_dark(&picture, -4, 0) && !is_dark(&picture, 4, 0));
    let mut scene = with(yard(), &Model::sphere(), Instance::at([-15, 15, 0]).scale(8.0));
    let [mesh, impostor] = [0, 99].map(|level| {
        it(&mut scene).level(level);
        sharp(path).draw(&scene)
    });
    assert!(is_dark(&impostor, 0, 0) && !is_dark(&impostor, 20, 15));
    assert!(share_differing(&mesh.colour.pixels, &impostor.colour.pixels, 100) < 0.01);
}

fn open_ground_has_no_acne_and_contacts_do_not_float(path: Path) {
    let mut scene = yard();
    scene.camera = Camera::look_at([0, 3, 0], [4, 0, -9]);
    for height in [0.1, 1.0, 30.0] {
        let sun = Sun::towards([1.0, -height, 0.3]);
        let [shadowed, plain] = [sun.shadows(40.0), sun].map(|sun| {
            scene.sun = Some(sun);
            draw(path, &scene)
        });
        assert_alike(&shadowed, &plain, 0.0);
    }
    let block = with(yard(), &Model::cube(), Instance::at([-2, 2, 0]).scale(4.0));
    assert!(is_dark(&Canvas::new(path).set(|s| s.shadow_size = 2048).draw(&block), 0, 0));
}

fn shadows_hold_still_as_the_camera_turns_and_moves(path: Path) {
    let mut scene = with(yard(), &card(), awning(-6.0, 0.0).yaw(0.4));
    let mut canvas = Canvas::new(path);
    let first = canvas.draw(&scene);
    for pixels in 1..6 {
        scene.camera = scene.camera.moved_to([f64::from(pixels) / 4.0, 20.0, 0.0]);
        let moved = canvas.draw(&scene);
        for (x, y) in (-14..14).flat_map(|x| (-14..14).map(move |y| (x, y))) {
            assert!(moved.rgb(x - pixels, y)[0].abs_diff(first.rgb(x, y)[0]) <= 4, "the edge shimmers");
        }
    }
    for step in -8..=8 {
        let eye = DVec3::new(0.0, 4.0, 9.0);
        scene.camera = Camera::look_at(eye, [f64::from(step), 0.0, 0.0]);
        let clip_from_world = scene.camera.projection(1.5, true).as_dmat4() * scene.camera.view();
        let pixel =
            (clip_from_world.project_point3(DVec3::ZERO).as_vec3() * Vec3::new(48.0, 32.0, 0.0)).floor();
        assert!(is_dark(&canvas.draw(&scene), pixel.x as i32, pixel.y as i32), "the shadow blinks at {step}");
    }
}

fn shadows_end_at_their_distance(path: Path) {
    let mut scene = with(yard(), &card(), awning(-6.0, 0.0));
    let [within, fading, beyond] = [20, 37, 41].map(|height| {
        scene.camera = Camera::look_at([0, height, 0], [0; 3]).fov(0.4);
        draw(path, &scene).rgb(0, 0)[0]
    });
    assert!(within < 40 && fading > within + 40 && beyond > fading + 20, "{within}, {fading}, {beyond}");
}
