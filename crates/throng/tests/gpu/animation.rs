//! Wind and clips.

use throng::glam::{Mat3, Vec3};
use throng::*;

use crate::shadows::{awning, is_dark, yard};
use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    wind_bends_the_top_by_phase_and_leaves_the_root,
    shadows_sway_with_their_casters,
    swaying_and_striding_things_are_not_culled_at_the_edge,
    clips_play_as_the_cpu_poses_them,
    each_walker_has_its_own_clip_time_speed_and_blend,
    skinned_levels_draw_posed,
);
test_with_gpu_culling!(a_walking_crowd_uploads_nothing);

/// The mean of a row's covered pixels, from the middle.
fn middle_of_row(picture: &Picture, y: i32) -> f32 {
    let covered: Vec<_> = (-48..48).filter(|&x| picture.depths()[picture.index(x, y)].is_finite()).collect();
    covered.iter().sum::<i32>() as f32 / covered.len() as f32 + 0.5
}

fn wind_bends_the_top_by_phase_and_leaves_the_root(path: Path) {
    let lean = |phase: f32, sway: Option<f32>| {
        let pole = Instance::default().stretch([4.0, 60.0, 1.0]).wind_phase(phase);
        let mut scene = with(chart(), &card(), Batch::from_iter([pole]));
        (scene.wind, it(&mut scene).style.sway) = (Some(Wind::new(Vec3::X, 20.0)), sway);
        let picture = draw(path, &scene);
        assert!(middle_of_row(&picture, -30).abs() <= 0.5);
        middle_of_row(&picture, 29)
    };
    let leans = [0.0, 1.5, 3.0, 4.5].map(|phase| lean(phase, Some(1.0)));
    assert!(
        leans.iter().all(|lean| lean.abs() <= 20.5) && leans.iter().any(|&lean| lean > 10.0),
        "{leans:?}"
    );
    assert!((leans[1] - leans[3]).abs() > 4.0, "{leans:?}");
    assert_eq!(lean(1.5, None), 0.0, "solid things stand still unless asked");
}

fn shadows_sway_with_their_casters(path: Path) {
    // A sheet on top of a tall model, so that it takes the whole sway.
    let mut model = baked(card(), awning(0.0, 0.0).basis, Vec3::Y * 6.0);
    model
        .edit_mesh(0, |vertices, indices| {
            *vertices = Vertices::new(
                [vertices.positions.clone(), vec![[0.0; 3], [0.01, 0.0, 0.0], [0.0, 0.01, 0.0]]].concat(),
            );
            indices.extend([4, 5, 6]);
        })
        .unwrap();
    let mut scene = with(yard(), &model, Instance::at([-6, 0, 0]).wind_phase(1.5));
    scene.wind = Some(Wind::new(Vec3::Z, 6.0));
    it(&mut scene).sway(1.0);
    let picture = draw(path, &scene);
    let sheet: Vec<_> = (-32..32).filter(|&y| picture.depths()[picture.index(-24, y)] < 15.0).collect();
    let shadow: Vec<_> = (-32..32).filter(|&y| is_dark(&picture, 0, y)).collect();
    let [sheet, shadow] = [sheet, shadow].map(|rows| rows.iter().sum::<i32>() as f32 / rows.len() as f32);
    assert!(sheet < -10.0 && (sheet - shadow).abs() <= 1.0, "{sheet} against {shadow}");
}

fn swaying_and_striding_things_are_not_culled_at_the_edge(path: Path) {
    let mut scene = chart();
    scene.wind = Some(Wind::new(Vec3::X, 20.0));
    let stalks = Batch::from_fn(200, |i| {
        Instance::at([-52.0 - i as f64 / 10.0, i as f64 / 7.0, 0.0]).scale(3.0).wind_phase(i as f32)
    });
    scene.place("stalks", &card(), stalks).sway(1.0);
    let slider = Instance::at([-70, -20, 0]).scale(4.0).play(Playback::of(1).at(0.9).speed(0.0));
    scene.place("slider", &moving_card(), Batch::from_iter([slider]));
    let mut canvas = Canvas::new(path);
    let culled = canvas.draw(&scene);
    assert!(culled.covered_by("stalks") > 20 && culled.covered_by("slider") > 10);
    assert_same(&culled, &canvas.set(|settings| settings.cull = Cull::Off).draw(&scene));
}

/// A card whose clips slide it by each interpolation in turn, and then morph it.
fn moving_card() -> Model {
    let mut builder = Model::builder();
    let mut node = Node::default();
    node.weights = vec![0.0];
    let (slot, node) = (builder.material(unlit()), builder.node(node));
    let quad = Model::quad().parts()[0].mesh.clone();
    let widen = MorphTarget::new(quad.vertices().positions.iter().map(|p| [p[0] * 6.0, 0.0, 0.0]).collect());
    let vertices = Vertices::clone(quad.vertices()).with_targets(vec![widen]);
    builder.part(Part::new(Mesh::new(vertices, quad.indices().to_vec()).unwrap(), slot).with_node(node));
    let along_x = |values: &[f32]| values.iter().flat_map(|&x| [x, 0.0, 0.0]).collect::<Vec<_>>();
    for (property, interpolation, values) in [
        (Property::Translation, Interpolation::Step, along_x(&[0.0, 8.0, 3.0])),
        (Property::Translation, Interpolation::Linear, along_x(&[0.0, 8.0, 3.0])),
        (
            Property::Translation,
            Interpolation::CubicSpline,
            along_x(&[0.0, 0.0, -20.0, 9.0, 8.0, 9.0, 0.0, 3.0, 0.0]),
        ),
        (Property::Weights, Interpolation::Linear, vec![0.0, 1.0, 0.5]),
    ] {
        let channel = Channel::new(node, property, interpolation, vec![0.0, 1.0, 2.0], values);
        builder.clip(Clip::new(format!("{property:?} {interpolation:?}"), vec![channel]));
    }
    builder.build().unwrap()
}

/// A still, unlit copy of `model` with a palette applied on the CPU.
fn frozen(model: &Model, palette: &Palette) -> Model {
    let mut builder = Model::builder();
    let slot = builder.material(unlit());
    for part in model.parts() {
        let positions = model.posed_positions(part, palette).into_iter().map(Into::into).collect();
        builder.part(Part::new(
            Mesh::new(Vertices::new(positions), part.mesh.indices().to_vec()).unwrap(),
            slot,
        ));
    }
    builder.build().unwrap()
}

#[track_caller]
fn assert_same_outline(a: &Picture, b: &Picture, most: f32) {
    let strays = a.depths().iter().zip(b.depths()).filter(|(a, b)| a.is_finite() != b.is_finite()).count();
    assert!(a.covered() > 10 && strays as f32 <= most * a.covered() as f32, "{strays} of {}", a.covered());
}

fn clips_play_as_the_cpu_poses_them(path: Path) {
    let (model, instance) = (moving_card(), Instance::at([0.3, 0.0, 0.0]).scale(4.0));
    for (clip, time) in (0..4).flat_map(|clip| [0.33, 0.98, 1.02, 3.61].map(|time| (clip, time))) {
        let pose = model.pose_at(clip, time % 2.0);
        let expected = draw(path, &with(chart(), &frozen(&model, &model.palette(&pose)), instance));
        let mut scene = with(chart(), &model, instance);
        scene.time = time.into();
        it(&mut scene).play(Playback::of(clip));
        assert_same_outline(&draw(path, &scene), &expected, 0.0);
        it(&mut scene).play(Playback::of(3 - clip)).pose(pose);
        assert_same_outline(&draw(path, &scene), &expected, 0.0);
    }
}

fn each_walker_has_its_own_clip_time_speed_and_blend(path: Path) {
    let figure = Model::figure();
    let at = |clip: usize, seconds: f32| figure.pose_at(clip, seconds % figure.clips()[clip].duration());
    let walkers = [
        (Playback::of(0).at(0.2), at(0, 1.2)),
        (Playback::of(2).speed(0.4), at(2, 0.4)),
        (Playback::of(0).at(0.5).blend(2, 0.5), at(0, 1.5).blend(&at(2, 1.5), 0.5)),
    ];
    let (mut crowd, mut statues) = (Batch::new(), chart());
    for (i, (playback, pose)) in walkers.into_iter().enumerate() {
        let instance = Instance::at([i as f64 * 30.0 - 30.0, -28.0, 0.0]).scale(26.0).yaw(1.0);
        crowd.push(instance.play(playback));
        statues.place(i, &frozen(&figure, &figure.palette(&pose)), instance);
    }
    let mut scene = with(chart(), &figure, crowd);
    scene.time = 1.0;
    it(&mut scene).level(0);
    assert_same_outline(&draw(path, &scene), &draw(path, &statues), 0.02);
}

fn skinned_levels_draw_posed(path: Path) {
    let figure = Model::figure();
    let mut instance = Instance::at([0, -28, 0]);
    instance.basis = Mat3::from_rotation_y(0.3) * 26.0;
    let mut scene = with(chart(), &figure, instance);
    let [full, simpler] = [0, 2].map(|level| {
        it(&mut scene).level(level).play(Playback::of(2).at(0.8));
        draw(path, &scene)
    });
    assert!(simpler.counters().triangles_drawn * 3 < full.counters().triangles_drawn);
    assert_same_outline(&simpler, &full, 0.15);
}

fn a_walking_crowd_uploads_nothing(path: Path) {
    let mut crowd = stand(1, 200, 8.0);
    crowd.update(|id, walker| walker.playback = Playback::of(id % 3).at(id as f32));
    let mut scene = with(Scene::new(Camera::look_at([0, 4, 11], [0; 3])), &Model::figure(), crowd);
    let mut canvas = Canvas::new(path);
    let before = canvas.draw(&scene);
    scene.time = 0.4;
    let after = canvas.draw(&scene);
    assert!(after.report.bytes_uploaded == 0 && difference(&before, &after) > 0.01);
}
