//! Things hiding the sky from each other and from themselves. Where there is a formula for the share, they are held to it.

use std::f32::consts::FRAC_PI_2;

use throng::glam::{DVec3, Quat, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_with_gpu_culling!(
    open_ground_keeps_all_of_its_light_however_it_is_made,
    a_ball_and_a_roof_hide_their_share_of_the_sky,
    light_bounces_with_the_colour_of_what_it_meets_and_a_furnace_keeps_it,
    the_light_at_a_place_depends_on_neither_the_cameras_turn_nor_earlier_frames,
    a_wood_darkens_the_ground_from_near_and_from_the_horizon,
    a_field_that_does_not_fit_is_noted,
);
test_on_every_path!(a_tree_shades_itself_alike_at_every_level, a_hook_with_many_textures_is_drawn_or_noted);

const SKY: f32 = 0.8;

fn flat(instance: Instance) -> Instance {
    instance.rotate(Quat::from_rotation_x(-FRAC_PI_2))
}

/// White ground under an even sky, seen from above at a metre a pixel.
fn plain() -> Scene {
    let mut scene = with(chart(), &made_of(Model::quad(), matte()), flat(sized(150.0)));
    scene.camera = Camera::look_at([0, 100, 0], [0; 3]).orthographic(64.0);
    scene.sky = Sky::plain([SKY; 3], [SKY; 3]).with_occlusion(true);
    scene
}

fn black(model: Model) -> Model {
    made_of(model, Material::new(BLACK).with_specular(0.0))
}

#[track_caller]
fn assert_share(picture: &Picture, [x, y]: [i32; 2], expected: f32, within: f32) {
    let found = picture.light(x, y).y / SKY;
    check(
        (found - expected).abs() <= within,
        picture,
        picture,
        format!("{found} of the sky at {x}, {y} is not {expected}"),
    );
}

fn open_ground_keeps_all_of_its_light_however_it_is_made(path: Path) {
    let slab = sized(1.0).stretch(Vec3::new(150.0, 0.1, 150.0));
    let slope = flat(sized(170.0)).rotate(Quat::from_rotation_z(0.4));
    for (model, instance) in [(Model::cube(), slab), (Model::quad(), slope)] {
        let mut scene = plain();
        scene.clear();
        scene.place("ground", &made_of(model, matte().with_double_sided(true)), instance).colour([0.3; 3]);
        let picture = draw(path, &scene);
        (-40..40).for_each(|x| assert_share(&picture, [x, x / 3], 0.3, 0.015));
    }
}

fn a_ball_and_a_roof_hide_their_share_of_the_sky(path: Path) {
    let mut scene = plain();
    scene.place("ball", &black(Model::sphere()), Instance::at([0, 14, 0]).scale(20.0)).casts_only(true);
    let picture = draw(path, &scene);
    for x in [0, 10, 20, 40] {
        let distance = (x as f32).hypot(14.0);
        assert_share(&picture, [x, 0], 1.0 - 100.0 * 14.0 / distance.powi(3), 0.1);
    }
    scene.get_mut("ball").unwrap().hides_sky(false);
    assert_share(&draw(path, &scene), [0, 0], 1.0, 0.02);

    // One face, turned away from the ground, and twice as wide as it is high.
    scene.place("roof", &black(Model::quad()), flat(Instance::at([0, 20, 0]).scale(40.0))).casts_only(true);
    assert_share(&draw(path, &scene), [0, 0], 1.0 - 0.554, 0.15);
}

fn light_bounces_with_the_colour_of_what_it_meets_and_a_furnace_keeps_it(path: Path) {
    let mut scene = plain();
    scene.place(
        "balls",
        &made_of(Model::sphere(), matte()),
        [-12, 12].map(|x| Instance::at([x, 10, 0]).scale(20.0)).into_iter().collect::<Batch>(),
    );
    let furnace = draw(path, &scene);
    [[0, 0], [0, 14], [12, 0], [30, 0]].into_iter().for_each(|at| assert_share(&furnace, at, 1.0, 0.06));

    // Only what the sun lights gives any light to the ground, which it grazes.
    let mut scene = plain();
    (scene.sky, scene.sun) =
        (Sky::plain(BLACK, BLACK).with_occlusion(true), Some(Sun::towards(Vec3::X).colour([1.0; 3])));
    let wall = Instance::at([20, 20, 0]).stretch(Vec3::new(20.0, 40.0, 100.0));
    scene.place("wall", &made_of(Model::cube(), matte()), wall).colour(RED);
    let [near, far, behind] = [2, -40, 40].map(|x| draw(path, &scene).light(x, 0));
    assert!(
        (0.2..0.5).contains(&near.x) && near.y < 0.02 && far.x < near.x / 2.0 && behind.x < 0.06,
        "{near}, {far}, {behind}"
    );
}

fn the_light_at_a_place_depends_on_neither_the_cameras_turn_nor_earlier_frames(path: Path) {
    let (mut scene, mut canvas) = (plain(), Canvas::sized(path, [65, 65]));
    let eye = DVec3::new(0.0, 40.0, 0.0);
    scene.camera = Camera::look_at(eye, [0; 3]).near(2.0);
    scene.place(
        "rocks",
        &black(Model::cube()),
        Batch::from_fn(9, |at| Instance::at([at as i32 / 3 * 14 - 17, 4, at as i32 % 3 * 14 - 9]).scale(8.0)),
    );
    let first = canvas.draw(&scene);
    // A quarter turn about the view's axis moves each pixel onto another.
    let view = glam::Mat4::from_rotation_z(FRAC_PI_2) * scene.camera.view().as_mat4();
    let mut turned = scene.clone();
    turned.camera = Camera::from_matrices(view, scene.camera.projection(1.0, true));
    let second = canvas.draw(&turned);
    let mut shades = std::collections::BTreeSet::new();
    for (x, y) in (-30..30).flat_map(|x| (-30..30).map(move |y| (x, y))) {
        let (before, after) = (first.rgb(x, y - 1)[0], second.rgb(-y, x - 1)[0]);
        assert!(before.abs_diff(after) <= 1 || before.min(after) == 0, "{before} and {after} at {x}, {y}");
        shades.insert(before);
    }
    assert!(shades.len() > 20);

    scene.camera = Camera::look_at(eye + DVec3::new(9.0, 0.0, 3.0), [0; 3]).near(2.0);
    canvas.draw(&scene);
    if let Placement::Batch(batch) = &mut scene.get_mut("rocks").unwrap().placement {
        batch.update(|_, rock| rock.position.x += 3.0);
    }
    let changed = canvas.draw(&scene);
    assert!(canvas.draw(&scene).report.dispatches < changed.report.dispatches, "the field is kept");
    assert_same(&changed, &Canvas::on(path.gpu(), path, [65, 65]).draw(&scene));
}

fn a_wood_darkens_the_ground_from_near_and_from_the_horizon(path: Path) {
    let mut scene = plain();
    it(&mut scene).placement = flat(sized(3000.0)).into();
    let wood = Scatter::on("it").density(0.002);
    scene.place("wood", &black(Model::tree()), stand(1, 60_000, 1000.0)).casts_only(true);
    let shares = [60.0, 3000.0].map(|height| {
        scene.camera =
            Camera::look_at([0.0, height, 0.0], [0; 3]).fov(2.0 * (60.0_f32 / height).atan()).near(8.0);
        let picture = draw(path, &scene);
        (-20..20).map(|x| picture.light(x, x).y / SKY / 40.0).sum::<f32>()
    });
    assert!(shares[0] < 0.7 && shares[1] < 0.85 && shares[1] > shares[0] - 0.15, "{shares:?}");
    // Copies that are grown on the GPU count too.
    scene.remove("wood");
    scene.camera = Camera::look_at([0, 60, 0], [0; 3]).near(8.0);
    scene.place("grown", &black(Model::tree()), wood.density(0.02)).range(150.0).casts_only(true);
    assert!(draw(path, &scene).light(0, 0).y < 0.8 * SKY);
}

fn a_field_that_does_not_fit_is_noted(path: Path) {
    let mut canvas = Canvas::fresh(path);
    let picture = canvas.set(|settings| settings.memory_budget = Some(8 << 20)).draw_with_notes(&plain());
    assert_note_of(&picture, NoteKind::SkyOcclusion);
    assert_share(&picture, [0, 0], 1.0, 0.02);
}

fn a_tree_shades_itself_alike_at_every_level(path: Path) {
    let (tree, mut canvas) = (Model::tree(), Canvas::new(path));
    let mut scene = with(chart(), &tree, Instance::at([0, -30, 0]).scale(60.0 / tree.bounds().size().y));
    scene.sky = Sky::plain(BLACK, [2.0; 3]);
    let shares = [0, tree.levels().len() - 1, 99].map(|level| {
        it(&mut scene).level(level);
        let [open, occluded] = [false, true].map(|occlusion| {
            scene.sky.occlusion = occlusion;
            let picture = canvas.draw_with_notes(&scene);
            let is_noted = picture.report.notes.iter().any(|note| note.kind == NoteKind::SkyOcclusion);
            assert_eq!(is_noted, occlusion && path == Path::Downlevel);
            (-32..32)
                .flat_map(|x| (-32..32).map(move |y| (x, y)))
                .map(|(x, y)| picture.light(x, y).y)
                .sum::<f32>()
        });
        occluded / open
    });
    assert!(
        shares.iter().all(|share| (0.3..0.8).contains(share) && (share - shares[0]).abs() < 0.06),
        "{shares:?}"
    );
}

fn a_hook_with_many_textures_is_drawn_or_noted(path: Path) {
    let hook = Shader::new(
        "fn surface(s: Surface) -> Surface { var t = s; t.colour *= sample_texture(3u, s.uv).rgb; return t; }",
    );
    let green = Texture::from_fn(2, 2, |_, _| [0, 255, 0, 255]);
    let mut scene = plain();
    scene.environment = Some(Environment::new(2, 1, vec![[SKY; 3]; 2]).unwrap());
    scene.rig = Some(Rig::new().with(Light::point([0, 5, 0]).intensity(0.0)).with_shadows(1));
    it(&mut scene).shader(&(0..4).fold(hook, |hook, _| hook.with_texture(green.clone())));
    let picture = Canvas::new(path).draw_with_notes(&scene);
    assert_colour(picture.rgb(0, 0), [0.0, SKY, 0.0]);
    let is_crowded = path.gpu().device().limits().max_sampled_textures_per_shader_stage < 19;
    assert_eq!(
        picture.report.notes.to_string().contains("no room to bind"),
        is_crowded,
        "{}",
        picture.report.notes
    );
}
