//! Poses, held to the rules of glTF as they are worked out here in double precision.

use fastrand::Rng;
use throng::glam::{DAffine3, DQuat, DVec3, DVec4, Mat3, Mat4, Quat, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    every_kind_of_key_blend_and_fade_follows_gltf,
    normals_follow_uneven_scales_mirrors_and_morphs,
    a_short_move_is_kept_among_many_clips,
    a_blend_that_reaches_past_its_clips_is_not_culled,
    a_crowd_that_shares_poses_looks_as_one_that_does_not,
    a_double_sided_crowd_keeps_the_backs_that_can_be_seen,
);
test_with_gpu_culling!(poses_that_find_no_room_are_the_same, a_fade_uploads_nothing_once_stated);

const JOINTS: usize = 6;
const MARKERS: usize = 8;
const YEAR: f64 = 31_536_000.0;

/// Lays each marker out on the screen by its UVs, at the depth of one coordinate of where it is posed.
const GAUGE: &str = "
fn vertex(v: Vertex) -> Vertex {
    var laid = v;
    laid.position = vec3f(v.uv, dot(v.position, instance_data().xyz));
    return laid;
}";

fn random_channel(rng: &mut Rng, node: usize, property: Property, interpolation: Interpolation) -> Channel {
    let (keys, is_even) = (rng.usize(1..7), rng.bool());
    let mut times: Vec<f32> =
        (0..keys).map(|key| if is_even { 0.1 + 0.3 * key as f32 } else { 2.0 * rng.f32() }).collect();
    times.sort_by(f32::total_cmp);
    let value = |_| match property {
        Property::Translation => within(rng, 1.0).to_array().to_vec(),
        Property::Rotation => Quat::from_scaled_axis(within(rng, 2.5)).to_array().to_vec(),
        Property::Scale => (within(rng, 0.3) + 1.0).to_array().to_vec(),
        Property::Weights => (0..5).map(|_| rng.f32()).collect(),
    };
    let entries = keys * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
    Channel::new(node, property, interpolation, times, (0..entries).flat_map(value).collect())
}

/// Markers of four coincident vertices, on a branching skeleton, with five morph targets and a clip of each kind.
fn random_rig(rng: &mut Rng) -> Model {
    let mut builder = Model::builder();
    for joint in 0..JOINTS {
        let mut node =
            Node::new("", (joint > 0).then(|| rng.usize(joint.saturating_sub(2)..joint)), within(rng, 1.0));
        (node.rotation, node.weights) = (Quat::from_scaled_axis(within(rng, 1.0)), vec![0.2]);
        builder.node(node);
    }
    let binds = (0..JOINTS)
        .map(|_| Mat4::from_rotation_translation(Quat::from_rotation_x(rng.f32()), within(rng, 1.0)));
    let (skin, slot) =
        (builder.skin(Skin::new((0..JOINTS).collect(), binds.collect())), builder.material(unlit()));
    let fourfold =
        |rng: &mut Rng, reach| (0..MARKERS).flat_map(|_| [within(rng, reach).to_array(); 4]).collect();
    let corners = (0..MARKERS)
        .flat_map(|at| [[0, 0], [2, 0], [2, 2], [0, 2]].map(|[x, y]| [(2 * at + x) as f32, y as f32]));
    let vertices = Vertices::new(fourfold(rng, 1.0))
        .with_normals(vec![[0.0, 0.0, 1.0]; 4 * MARKERS])
        .with_uv0(corners.collect())
        .with_targets((0..5).map(|_| MorphTarget::new(fourfold(rng, 0.2))).collect())
        .with_joints((0..MARKERS).flat_map(|_| [[(); 4].map(|()| rng.u16(..JOINTS as u16)); 4]).collect())
        .with_weights(
            (0..MARKERS)
                .flat_map(|at| [[0, 1, 2, 3].map(|k| f32::from(k <= at % 4) * (0.1 + rng.f32())); 4])
                .collect(),
        );
    let indices =
        (0..MARKERS as u32).flat_map(|at| [0, 1, 2, 0, 2, 3].map(|corner| 4 * at + corner)).collect();
    builder.part(Part::new(Mesh::new(vertices, indices).unwrap(), slot).with_skin(skin).with_node(0));
    for interpolation in [Interpolation::Step, Interpolation::Linear, Interpolation::CubicSpline] {
        let moved = (0..JOINTS - 1).flat_map(|node| {
            [Property::Translation, Property::Rotation, Property::Scale].map(|it| (node, it))
        });
        let moved =
            moved.chain([(0, Property::Weights)]).filter(|it| (it.0 + interpolation as usize) % 4 != 3);
        builder.clip(Clip::new(
            "",
            moved.map(|(node, it)| random_channel(rng, node, it, interpolation)).collect(),
        ));
    }
    builder.build().unwrap()
}

fn mixed(property: Property, a: &[f64], b: &[f64], t: f64) -> Vec<f64> {
    if property != Property::Rotation {
        return a.iter().zip(b).map(|(a, b)| a + (b - a) * t).collect();
    }
    let [a, b] = [a, b].map(|q| DVec4::from_slice(q).normalize());
    let (angle, b) = (a.dot(b).abs().min(1.0).acos().max(1e-9), b * a.dot(b).signum());
    ((a * (angle * (1.0 - t)).sin() + b * (angle * t).sin()) / angle.sin()).to_array().into()
}

/// Appendix C of the specification.
fn sampled(channel: &Channel, seconds: f64) -> Vec<f64> {
    let times: Vec<f64> = channel.times.iter().map(|&time| time.into()).collect();
    let each = if channel.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
    let entries: Vec<Vec<f64>> = channel
        .values
        .chunks(channel.values.len() / times.len() / each)
        .map(|it| it.iter().map(|&x| x.into()).collect())
        .collect();
    let Some(key) = (0..times.len() - 1).find(|&key| (times[key]..times[key + 1]).contains(&seconds)) else {
        return entries[each * if seconds < times[0] { 0 } else { times.len() - 1 } + each / 2].clone();
    };
    let span = times[key + 1] - times[key];
    let t = (seconds - times[key]) / span;
    let shares = [
        2.0 * t.powi(3) - 3.0 * t * t + 1.0,
        span * (t.powi(3) - 2.0 * t * t + t),
        span * (t.powi(3) - t * t),
        3.0 * t * t - 2.0 * t.powi(3),
    ];
    match channel.interpolation {
        Interpolation::Step => entries[key].clone(),
        Interpolation::Linear => mixed(channel.property, &entries[key], &entries[key + 1], t),
        Interpolation::CubicSpline => (0..entries[0].len())
            .map(|c| (0..4).map(|k| shares[k] * entries[3 * key + 1 + k][c]).sum())
            .collect(),
    }
}

/// Where the markers are, with two clips at their seconds and the second's weight.
fn markers(model: &Model, clips: [(usize, f64); 2], weight: f64) -> Vec<DVec3> {
    let value = |node: usize, property, rest: &[f32]| {
        let [a, b] = clips.map(|(clip, seconds)| {
            let channel =
                model.clips()[clip].channels.iter().find(|it| (it.node, it.property) == (node, property));
            channel
                .map_or_else(|| rest.iter().map(|&x| x.into()).collect(), |channel| sampled(channel, seconds))
        });
        mixed(property, &a, &b, weight)
    };
    let mut world: Vec<DAffine3> = Vec::new();
    for (index, node) in model.nodes().iter().enumerate() {
        let local = DAffine3::from_scale_rotation_translation(
            DVec3::from_slice(&value(index, Property::Scale, &node.scale.to_array())),
            DQuat::from_slice(&value(index, Property::Rotation, &node.rotation.to_array())),
            DVec3::from_slice(&value(index, Property::Translation, &node.translation.to_array())),
        );
        world.push(node.parent.map_or(local, |parent| world[parent] * local));
    }
    let (vertices, weights) =
        (model.parts()[0].mesh.vertices(), value(0, Property::Weights, &[0.2, 0.0, 0.0, 0.0, 0.0]));
    let marker = |at: usize| {
        let deltas = vertices
            .targets
            .iter()
            .zip(&weights)
            .map(|(it, weight)| Vec3::from(it.positions[at]).as_dvec3() * *weight);
        let point = Vec3::from(vertices.positions[at]).as_dvec3() + deltas.sum::<DVec3>();
        let pull = |(joint, weight): (u16, f32)| {
            let bound = model.skins()[0].inverse_binds[usize::from(joint)].as_dmat4().transform_point3(point);
            world[usize::from(joint)].transform_point3(bound) * f64::from(weight)
        };
        vertices.joints[at].into_iter().zip(vertices.weights[at]).map(pull).sum()
    };
    (0..MARKERS).map(|at| marker(4 * at)).collect()
}

/// A playback of one of five kinds, and what it must show at `now`.
fn random_case(rng: &mut Rng, model: &Model, kind: usize, now: f64) -> (Playback, Vec<DVec3>) {
    let ([a, b], at, speed) = ([(); 2].map(|()| rng.usize(..3)), 3.0 * rng.f32(), 3.0 * rng.f32() - 1.0);
    let (duration, start) =
        (|clip: usize| f64::from(model.clips()[clip].duration()), now - 3.0 * rng.f64() + 0.5);
    let looped = |clip| (clip, (f64::from(at) + f64::from(speed) * now).rem_euclid(duration(clip)));
    let (first, once) = (Playback::of(a).at(at).speed(speed), (b, (now - start).clamp(0.0, duration(b))));
    let (playback, clips, weight) = match kind {
        0 => (first, [looped(a); 2], 0.0),
        1 => (first.blend(b, 0.375), [looped(a), looped(b)], 0.375),
        2 => (Playback::of(b).once().starting(start), [once; 2], 0.0),
        3 => (Playback::of(b).once().at(duration(b) as f32).speed(0.0), [(b, duration(b)); 2], 0.0),
        _ => (
            first.fade_to(Playback::of(b).once(), start, 2.0),
            [looped(a), once],
            ((now - start) / 2.0).clamp(0.0, 1.0),
        ),
    };
    (playback, markers(model, clips, weight))
}

fn every_kind_of_key_blend_and_fade_follows_gltf(path: Path) {
    let (gauge, mut canvas) = (Shader::new(GAUGE).with_padding(20.0), Canvas::new(path));
    for (seed, now) in [(1, 0.7), (2, -5.3), (3, 1000.25), (4, YEAR + 0.016)] {
        let rng = &mut Rng::with_seed(seed);
        let model = random_rig(rng);
        let cases: Vec<_> = (0..60).map(|case| random_case(rng, &model, case % 5, now)).collect();
        let corner = |id: usize| [16 * (id % 6) as i32 - 48, 2 * (id / 6) as i32 - 32, 0];
        let gauges = Batch::from_fn(180, |id| {
            Instance::at(corner(id)).play(cases[id / 3].0).data(Vec3::AXES[id % 3].extend(0.0).into())
        });
        let mut scene = with(chart(), &model, gauges);
        scene.time = now;
        it(&mut scene).shader(&gauge);
        let (picture, limit) = (canvas.draw(&scene), 1e-3 * f64::from(model.bounds().size().length()));
        for (case, (playback, expected)) in cases.iter().enumerate() {
            let on_cpu =
                model.posed_positions(&model.parts()[0], &model.palette(&playback.pose(&model, now)));
            for (marker, expected) in expected.iter().enumerate() {
                let found = DVec3::from([0, 1, 2].map(|axis| {
                    let [x, y, _] = corner(3 * case + axis);
                    100.0 - f64::from(picture.depths()[picture.index(x + 2 * marker as i32, y)])
                }));
                let misses = [found, on_cpu[4 * marker].as_dvec3()].map(|it| it.distance(*expected));
                assert!(
                    misses.iter().all(|&miss| miss < limit),
                    "{case} {marker} {found} {playback:?} at {now}: {misses:?} against {limit}"
                );
            }
        }
    }
}

/// `mesh` on a node with this scale, or skinned to it, with one clip that scales the node to `played`.
fn scaled(mut vertices: Vertices, indices: &[u32], is_skinned: bool, rest: Vec3, played: Vec3) -> Model {
    let (mut builder, mut node) = (Model::builder(), Node::default());
    (node.scale, node.weights) = (rest, vec![0.6, 0.3]);
    let (node, slot) = (builder.node(node), builder.material(matte()));
    let skin = builder.skin(Skin::new(vec![node], vec![Mat4::IDENTITY]));
    if is_skinned {
        (vertices.joints, vertices.weights) =
            (vec![[0; 4]; vertices.len()], vec![[1.0, 0.0, 0.0, 0.0]; vertices.len()]);
    }
    builder.part(
        Part::new(Mesh::new(vertices, indices.to_vec()).unwrap(), slot).with_node(node).with_skin(skin),
    );
    let channel =
        Channel::new(node, Property::Scale, Interpolation::Step, vec![0.0], played.to_array().into());
    builder.clip(Clip::new("", vec![channel]));
    builder.build().unwrap()
}

fn normals_follow_uneven_scales_mirrors_and_morphs(path: Path) {
    let mut canvas = Canvas::new(path);
    canvas.headless().set_normals(true);
    let mut assert_like = |posed: &Model, still: &Model| {
        let [posed, still] = [(posed, Playback::of(0)), (still, Playback::NONE)]
            .map(|(model, playback)| canvas.draw(&with(chart(), model, sized(30.0).yaw(0.4).play(playback))));
        let pairs = posed.normals.iter().flatten().zip(still.normals.iter().flatten());
        let wrong = pairs.filter(|(a, b)| Vec3::from(**a).distance(Vec3::from(**b)) > 0.03).count();
        assert!(still.covered() > 200 && wrong * 50 < still.covered(), "{wrong} of {}", still.covered());
    };
    let (ball, squashed, mirrored) = (Model::sphere(), Vec3::new(1.2, 1.0, 0.3), Vec3::new(-1.0, 0.6, 1.0));
    let mesh = &ball.parts()[0].mesh;
    for (is_skinned, rest, played) in [
        (false, squashed, squashed),
        (true, Vec3::ONE, squashed),
        (true, mirrored, mirrored),
        (false, mirrored, mirrored),
        (true, Vec3::ONE, mirrored),
        (false, mirrored, squashed),
    ] {
        let posed = scaled(Vertices::clone(mesh.vertices()), mesh.indices(), is_skinned, rest, played);
        assert_like(&posed, &baked(ball.clone(), Mat3::from_diagonal(played), Vec3::ZERO));
    }
    let (rng, flat) = (
        &mut Rng::with_seed(1),
        vec![[-0.7, -0.7, 0.0], [0.7, -0.7, 0.0], [0.7, 0.7, 0.0], [-0.7, 0.7, 0.0]],
    );
    let [a, b]: [Vec<Vec3>; 2] = [(); 2].map(|()| (0..4).map(|_| within(rng, 0.7)).collect());
    let moved = (0..4).map(|at| (Vec3::from(flat[at]) + 0.6 * a[at] + 0.3 * b[at]).into()).collect();
    let targets = [a, b].map(|deltas| MorphTarget::new(deltas.into_iter().map(Into::into).collect()));
    let indices = [0, 1, 2, 0, 2, 3];
    let posed =
        scaled(Vertices::new(flat).with_targets(targets.into()), &indices, false, Vec3::ONE, Vec3::ONE);
    assert_like(&posed, &Model::new(Mesh::new(Vertices::new(moved), indices.into()).unwrap(), matte()));
}

/// A card on the end of an arm `reach` long, which these clips turn about Z, by radians at seconds.
fn arm(reach: f32, clips: impl IntoIterator<Item = Vec<(f32, f32)>>) -> Model {
    let mut builder = Model::builder();
    let (slot, root) = (builder.material(unlit()), builder.node(Node::default()));
    let hand = builder.node(Node::new("hand", Some(root), Vec3::X * reach));
    builder.part(Part::new(Model::quad().parts()[0].mesh.clone(), slot).with_node(hand));
    for keys in clips {
        let turns = keys.iter().flat_map(|key| Quat::from_rotation_z(key.1).to_array()).collect();
        let times = keys.iter().map(|key| key.0).collect();
        builder.clip(Clip::new(
            "",
            vec![Channel::new(root, Property::Rotation, Interpolation::Linear, times, turns)],
        ));
    }
    builder.build().unwrap()
}

fn a_short_move_is_kept_among_many_clips(path: Path) {
    let twitch = vec![(0.0, 0.0), (600.0, 0.0), (600.01, 1.0), (600.02, 0.0), (900.0, 0.0)];
    let shown = |clips: usize, playback: Playback| {
        draw(
            path,
            &with(chart(), &arm(1.0, vec![twitch.clone(); clips]), sized(20.0).play(playback.speed(0.0))),
        )
    };
    let expected = draw(path, &with(chart(), &arm(1.0, []), sized(20.0).rotate(Quat::from_rotation_z(1.0))));
    assert_alike(&shown(300, Playback::of(299).at(600.01)), &expected, 0.001);
    assert!(expected.covered() > 30 && difference(&shown(300, Playback::of(299)), &expected) > 0.005);
}

fn a_blend_that_reaches_past_its_clips_is_not_culled(path: Path) {
    // At rest and in both clips the card is out of view. Between the clips it swings into view.
    let model = arm(20.0, [vec![(0.0, 1.7)], vec![(0.0, -1.7)]]);
    let between = Instance::at([80, 0, 0]).scale(2.0).play(Playback::of(0).blend(1, 0.5));
    let picture = draw(path, &with(chart(), &model, Batch::from_iter([between])));
    assert_eq!((picture.covered(), picture.rgb(40, 0)), (4, [255; 3]));
}

fn crowd(count: usize) -> Scene {
    let mut crowd = stand(1, count, 14.0);
    crowd.update(|id, it| {
        it.playback = Playback::of(id % 3).blend(id % 4, (id % 5) as f32 / 4.0).at(id as f32 * 0.37)
    });
    let mut soldier = Model::soldier();
    soldier.set_levels(vec![], false).unwrap();
    let mut scene = with(Scene::new(Camera::look_at([0, 8, 22], [0; 3])), &soldier, crowd);
    (scene.time, scene.sun) = (0.4, Some(Sun::default().shadows(40.0)));
    scene
}

fn a_crowd_that_shares_poses_looks_as_one_that_does_not(path: Path) {
    let mut scene = crowd(260);
    let shared = draw(path, &scene);
    it(&mut scene).level(0);
    let exact = draw(path, &scene);
    let strays = shared.owners().into_iter().zip(exact.owners()).filter(|(a, b)| a != b).count();
    assert!(
        shared.depths() != exact.depths() && strays * 20 < exact.covered(),
        "{strays} of {}",
        exact.covered()
    );
}

fn poses_that_find_no_room_are_the_same(path: Path) {
    let model = arm(1.0, [vec![(0.0, 0.0), (1.0, 2.0), (2.0, 4.0)], vec![(0.0, 1.0), (3.0, -1.0)]]);
    let mut many = cloud(1, 3000, 30.0);
    many.update(|id, it| *it = it.scale(2.0).play(Playback::of(0).blend(1, 0.3).at(id as f32 * 0.001)));
    let mut scene = with(chart(), &model, many);
    it(&mut scene).level(0);
    // Half a binding of this size holds 2,730 joints.
    let small = path.private_gpu(|limits| limits.max_storage_buffer_binding_size = 1 << 18);
    let mut canvas = Canvas::on(&small, path, SIZE);
    canvas.set(|settings| settings.occlusion = false);
    assert_alike(&canvas.draw_with_notes(&scene), &draw(path, &scene), 0.001);
    assert_note_of(&canvas.draw_with_notes(&scene), NoteKind::ListFull);
}

fn a_fade_uploads_nothing_once_stated(path: Path) {
    let (mut scene, mut canvas) = (crowd(12), Canvas::new(path));
    let Placement::Batch(batch) = &mut it(&mut scene).placement else { unreachable!() };
    batch.update(|_, it| *it = it.scale(3.0).play(it.playback.fade_to(Playback::of(3).once(), YEAR, 0.5)));
    let pictures = [-0.1, 0.2, 0.2 + 1.0 / 60.0, 2.0, 900.0].map(|since| {
        scene.time = YEAR + since;
        canvas.draw(&scene)
    });
    assert!(pictures[1..].iter().all(|picture| picture.report.bytes_uploaded == 0));
    assert!(pictures[..4].windows(2).all(|pair| pair[0].depths() != pair[1].depths()));
    assert_same(&pictures[3], &pictures[4]);
}

fn a_double_sided_crowd_keeps_the_backs_that_can_be_seen(path: Path) {
    let (mut builder, cube) = (Model::builder(), Model::cube().parts()[0].mesh.clone());
    let slot = builder.material(matte().with_double_sided(true));
    let open = cube.with_indices(cube.indices()[18..].to_vec()).unwrap();
    for (mesh, x) in [(cube, 0.0), (open, 1.5)] {
        let node = builder.node(Node::new("", None, Vec3::X * x));
        builder.part(Part::new(mesh, slot).with_node(node));
    }
    builder.clip(Clip::new("", Vec::new()));
    let mut scene = Scene::new(Camera::look_at([0, 0, 20], [0; 3]));
    // The camera is inside the last one.
    let boxes: Batch = cloud(1, 300, 14.0).iter().map(|it| *it.1).chain([sized(90.0)]).collect();
    scene.place("it", &builder.build().unwrap(), boxes).play(Playback::of(0));
    let crowd = draw(path, &scene);
    it(&mut scene).level(0);
    assert_alike(&crowd, &draw(path, &scene), 0.002);
    assert_eq!(crowd.covered(), 96 * 64);
}
