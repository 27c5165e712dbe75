use throng::glam::{Mat3, Quat, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    a_fade_covers_each_pixel_exactly_once,
    parts_switch_and_fade_together,
    a_dolly_through_a_switch_is_smoother_with_the_fade,
    levels_can_be_forced_or_turned_off,
    a_lightmap_lights_automatic_levels_and_not_hand_made_ones,
    an_impostor_looks_like_its_mesh_however_it_is_placed,
    an_impostor_follows_its_material,
);
test_with_gpu_culling!(a_forest_looks_unchanged_with_far_fewer_triangles);

#[test]
fn the_colours_for_a_legend_are_those_in_the_picture() {
    let mut scene = with(chart(), &with_errors(card(), &[0.1, 0.2, 0.3]), sized(20.0));
    scene.tone_mapping = ToneMapping::None;
    for level in 0..4 {
        it(&mut scene).level(level);
        let picture = Canvas::new(Path::Portable).set(|settings| settings.show = Show::Levels).draw(&scene);
        assert_colour(picture.rgb(0, 0), Show::level_colour(level));
    }
}

/// The quad in white, and from an error of 0.5 on, in red.
fn white_then_red(parts: &[Vec3]) -> Model {
    let mut builder = Model::builder();
    let slots = [[1.0; 3], RED].map(|colour| builder.material(Material::new(colour).with_unlit(true)));
    let mesh = |&offset: &Vec3| baked(Model::quad(), Mat3::IDENTITY, offset).parts()[0].mesh.clone();
    parts.iter().for_each(|offset| builder.part(Part::new(mesh(offset), slots[0])));
    let mut model = builder.build().unwrap();
    let red = parts.iter().map(|offset| Part::new(mesh(offset), slots[1])).collect();
    model.set_levels(vec![Level::new(red, 0.5)], false).unwrap();
    model
}

/// A view that zooms through the levels without changing the picture's shapes.
fn at_tolerance(model: &Model, scale: f32, tolerance: f32, fade: f32) -> Scene {
    let mut scene = with(chart(), model, sized(scale));
    it(&mut scene).tolerance(tolerance).fade(fade);
    scene
}

fn red_share(picture: &Picture, columns: std::ops::Range<i32>) -> f32 {
    let pixels: Vec<_> = columns.flat_map(|x| (-15..15).map(move |y| picture.rgb(x, y))).collect();
    assert!(pixels.iter().all(|pixel| pixel[0] == 255), "there is a hole");
    pixels.iter().filter(|pixel| pixel[1] == 0).count() as f32 / pixels.len() as f32
}

fn a_fade_covers_each_pixel_exactly_once(path: Path) {
    let (model, mut canvas) = (with_errors(card(), &[0.1, 0.11, 0.2]), Canvas::new(path));
    let mut fading = 0;
    for fade in [0.3, 4.0] {
        for step in 0..24 {
            let mut scene = at_tolerance(&model, 40.0, 3.9 * 1.04f32.powi(step), fade);
            let solid = canvas.draw(&scene);
            assert_eq!((solid.covered(), solid.counters().instances_drawn), (1600, 1));
            assert_eq!(solid.colour.pixels.chunks(4).filter(|pixel| pixel[0] == 255).count(), 1600);
            fading += usize::from(solid.counters().triangles_drawn == 4);
            // A pixel hit twice would be twice as bright.
            it(&mut scene).blend(Blend::Additive).colour([0.25; 3]);
            let added = canvas.draw(&scene);
            (-20..20).for_each(|x| assert_colour(added.rgb(x, x), [0.25; 3]));
        }
    }
    assert!(fading > 20);
}

fn parts_switch_and_fade_together(path: Path) {
    let model = white_then_red(&[Vec3::new(-0.5, 0.0, -2.0), Vec3::new(0.5, 0.0, 2.0)]);
    for (tolerance, expected) in [(14.0, 0.0), (18.0, 0.2), (25.5, 0.7), (31.0, 1.0)] {
        let picture = draw(path, &at_tolerance(&model, 30.0, tolerance, 1.0));
        for columns in [-30..0, 0..30] {
            assert!((red_share(&picture, columns) - expected).abs() < 0.04);
        }
    }
}

fn a_dolly_through_a_switch_is_smoother_with_the_fade(path: Path) {
    let (model, mut canvas) = (white_then_red(&[Vec3::ZERO]), Canvas::new(path));
    let mut largest_change = |fade: f32| {
        let frame = |step: i32| {
            let mut scene = at_tolerance(&model, 1.0, 14.0, fade);
            scene.camera = Camera::look_at([0.0, 0.0, 2.6 + 0.01 * f64::from(step)], [0; 3]);
            let picture = canvas.draw(&scene);
            let middle = (-7..7).flat_map(|x| (-7..7).map(move |y| (x, y)));
            middle.filter(|&(x, y)| picture.rgb(x, y)[1] == 0).count()
        };
        let red: Vec<usize> = (0..36).map(frame).collect();
        assert_eq!((red[0], red[35]), (0, 196));
        red.windows(2).map(|pair| pair[0].abs_diff(pair[1])).max().unwrap()
    };
    assert!(largest_change(0.1) * 6 < largest_change(0.0));
}

fn levels_can_be_forced_or_turned_off(path: Path) {
    let (model, mut canvas) = (white_then_red(&[Vec3::ZERO]), Canvas::new(path));
    let (near, far) = (at_tolerance(&model, 30.0, 1.0, 0.1), at_tolerance(&model, 30.0, 99.0, 0.1));
    let mut forced = near.clone();
    it(&mut forced).level(9);
    for (scene, lod, level) in [
        (&near, Lod::Auto, 0),
        (&far, Lod::Auto, 1),
        (&far, Lod::Off, 0),
        (&near, Lod::Level(9), 1),
        (&forced, Lod::Auto, 1),
    ] {
        let picture = canvas.set(|settings| settings.lod = lod).draw(scene);
        assert_eq!(
            (red_share(&picture, -15..15), picture.counters().instances_per_level[level]),
            (level as f32, 1)
        );
    }
    canvas.set(|settings| settings.show = Show::Levels);
    assert_ne!(canvas.draw(&near).rgb(0, 0), canvas.draw(&far).rgb(0, 0));
}

fn a_lightmap_lights_automatic_levels_and_not_hand_made_ones(path: Path) {
    let mut lightmap =
        Map::from(Texture::from_fn(2, 1, |x, _| if x == 0 { [255, 0, 0, 255] } else { [0, 255, 0, 255] }));
    lightmap.uv_set = 1;
    let mut model = made_of(Model::quad(), matte().with_lightmap(lightmap));
    model.edit_mesh(0, |vertices, _| vertices.uv1 = vec![[0.75, 0.5]; 4]).unwrap();
    let mut levels = vec![Level::new(model.parts().to_vec(), 0.1), Level::new(model.parts().to_vec(), 0.2)];
    levels[1].hand_made = true;
    model.set_levels(levels, false).unwrap();
    let mut scene = with(chart(), &model, sized(20.0));
    scene.sky = Sky::plain(BLACK, BLUE);
    for (level, light) in [GREEN, GREEN, BLUE].into_iter().enumerate() {
        it(&mut scene).level(level);
        assert_colour(draw(path, &scene).rgb(-5, 0), light);
    }
}

fn mean_colour(picture: &Picture) -> Vec3 {
    let covered = picture.colour.pixels.chunks(4).zip(picture.depths()).filter(|pixel| pixel.1.is_finite());
    covered.map(|(p, _)| Vec3::new(p[0].into(), p[1].into(), p[2].into())).sum::<Vec3>()
        / picture.covered() as f32
}

fn an_impostor_looks_like_its_mesh_however_it_is_placed(path: Path) {
    let turn = Quat::from_scaled_axis(Vec3::new(0.9, 2.0, -0.4));
    for model in [Model::boulder(), Model::tree()] {
        assert!(model.impostor().is_some());
        let fitted = sized(24.0 / model.bounding_sphere().radius);
        for mut instance in [fitted, fitted.rotate(turn), fitted.yaw(1.0).stretch([-1.0, 0.7, 1.2])] {
            instance.position = -(instance.basis * model.bounding_sphere().centre).as_dvec3();
            let mut scene =
                with(Scene::new(Camera::look_at([30, 40, 300], [0; 3]).fov(0.21)), &model, instance);
            let [mesh, impostor] = [0, 99].map(|level| {
                it(&mut scene).level(level);
                draw(path, &scene)
            });
            assert_eq!(impostor.counters().triangles_drawn, 2);
            let (coverage, colours) =
                (impostor.covered() as f32 / mesh.covered() as f32, [&mesh, &impostor].map(mean_colour));
            assert!((coverage - 1.0).abs() < 0.05, "{}: {coverage} of the coverage", model.name());
            assert!(colours[0].abs_diff_eq(colours[1], 6.0), "{}: {colours:?}", model.name());
            let mut gaps: Vec<f32> =
                mesh.depths().iter().zip(impostor.depths()).map(|(a, b)| (a - b).abs()).collect();
            gaps.retain(|gap| gap.is_finite());
            gaps.sort_by(f32::total_cmp);
            assert!(gaps.len() * 10 > mesh.covered() * 8, "the outlines differ");
            assert!(gaps[gaps.len() / 2] < 3.0, "depths differ by {} pixels", gaps[gaps.len() / 2]);
        }
    }
}

fn an_impostor_follows_its_material(path: Path) {
    let (mut scene, mut canvas) =
        (with(chart(), &made_of(Model::sphere(), unlit()), sized(30.0)), Canvas::new(path));
    it(&mut scene).level(99);
    assert_colour(canvas.draw(&scene).rgb(0, 0), [1.0; 3]);
    it(&mut scene).model.set_material(0, Material::new(RED).with_unlit(true));
    assert_colour(canvas.draw(&scene).rgb(0, 0), RED);
    it(&mut scene).material(0, Material::new(BLUE).with_unlit(true));
    let picture = canvas.draw(&scene);
    assert_colour(picture.rgb(0, 0), BLUE);
    assert_eq!(picture.counters().instances_per_level[Model::sphere().levels().len()], 1);
}

fn a_forest_looks_unchanged_with_far_fewer_triangles(path: Path) {
    let mut scene = Scene::new(Camera::look_at([0, 70, 190], [0, 0, 60]));
    scene.place("ground", &level_ground(300.0), Instance::default());
    scene.place("trees", &Model::tree(), stand(1, 250, 150.0));
    scene.place("boulders", &Model::boulder(), stand(2, 100, 150.0));
    let mut canvas = Canvas::sized(path, crate::instances::GRID);
    let fast = canvas.draw(&scene);
    let full = canvas.set(|settings| (settings.lod, settings.occlusion) = (Lod::Off, false)).draw(&scene);
    assert_alike_in_blocks(&fast, &full);
    assert!(fast.counters().triangles_drawn * 30 < full.counters().triangles_drawn);
}
