//! Motion vectors, held to a tenth of a pixel against positions that are reprojected on the CPU.

use throng::glam::{DVec3, Quat, Vec2, Vec3};
use throng::*;

use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    the_camera_and_every_kind_of_placement_move,
    objects_are_followed_by_their_keys,
    deformed_things_move_as_their_surfaces_do,
    a_still_scene_has_none_and_the_sky_turns,
);
test_with_gpu_culling!(instances_in_a_buffer_move);

fn pixel_of(camera: &Camera, point: DVec3) -> Vec2 {
    let ndc = (camera.projection(1.5, true).as_dmat4() * camera.view()).project_point3(point);
    (ndc.truncate().as_vec2() * Vec2::new(0.5, -0.5) + 0.5) * Vec2::new(96.0, 64.0)
}

fn centre(index: usize) -> Vec2 {
    Vec2::new((index % 96) as f32, (index / 96) as f32) + 0.5
}

/// The point that a pixel shows.
fn point_at(picture: &Picture, camera: &Camera, index: usize) -> DVec3 {
    let (ray, forward) = (camera.ray(centre(index).into(), SIZE), camera.forward().as_dvec3());
    ray.origin
        + ray.direction * (f64::from(picture.depths()[index]) - (ray.origin - camera.position()).dot(forward))
            / ray.direction.dot(forward)
}

fn instance_of(scene: &Scene, key: &Key, id: usize) -> Option<Instance> {
    match &scene.get(key)?.placement {
        Placement::One(instance) => Some(*instance),
        Placement::Batch(batch) => batch.get(id).copied(),
        _ => None,
    }
}

/// `scenes` say where the rigid instances of `picture` were and are. One that is new has stood still.
#[track_caller]
fn assert_reprojects(picture: &Picture, [earlier, scene]: [&Scene; 2]) {
    let (mut moving, motion) = (0, picture.motion.as_ref().unwrap());
    assert!(picture.report.notes.is_empty(), "{}", picture.report.notes);
    for (index, (key, id)) in
        picture.owners().into_iter().enumerate().filter_map(|(index, owner)| Some((index, owner?)))
    {
        let mut point = point_at(picture, &scene.camera, index);
        if let Some((then, now)) = instance_of(earlier, &key, id).zip(instance_of(scene, &key, id)) {
            point = then.position
                + then.basis.as_dmat3() * now.basis.as_dmat3().inverse() * (point - now.position);
        }
        let expected = centre(index) - pixel_of(&earlier.camera, point);
        assert!(
            expected.distance(motion[index].into()) < 0.1,
            "{key} {id} at {}: {:?} is not {expected}",
            centre(index),
            motion[index]
        );
        moving += usize::from(expected.length() > 0.5);
    }
    assert!(moving > 200, "only {moving} pixels move");
}

fn nudge(id: usize, instance: &mut Instance) {
    instance.position += DVec3::new(0.5, (id % 5) as f64 * -0.2, 0.3);
    instance.basis = glam::Mat3::from_quat(Quat::from_rotation_y(0.1)) * instance.basis * 1.05;
}

fn the_camera_and_every_kind_of_placement_move(path: Path) {
    let (mut canvas, far) = (Canvas::new(path), DVec3::new(5e6, 0.0, 1023.9));
    let moved = |mut batch: Batch| {
        batch.update(|_, instance| instance.position += far);
        batch
    };
    let mut earlier = Scene::new(Camera::look_at(far + DVec3::new(-1.0, 3.0, 20.0), far));
    earlier.place("ground", &level_ground(60.0), Instance::at(far - DVec3::Y * 7.0));
    earlier.place("edited", &Model::cube(), moved(cloud(1, 700, 30.0)));
    earlier.place("rebuilt", &Model::cube(), moved(cloud(2, 20, 7.0)));
    earlier.place("dynamic", &Model::quad(), moved(cloud(3, 5000, 50.0)).dynamic());
    earlier.place("impostors", &Model::sphere(), moved(cloud(4, 12, 7.0))).level(99);
    earlier.place("grass", &Model::cube(), Scatter::on("ground").density(0.05)).range(40.0);
    for is_hosted in [false, true] {
        let mut scene = earlier.clone();
        scene.camera = Camera::look_at(far + DVec3::new(0.0, 3.5, 19.0), far + DVec3::X).fov(1.0);
        let mut edit = |key: &str, change: fn(&mut Batch)| {
            let Placement::Batch(batch) = &mut scene.get_mut(key).unwrap().placement else { unreachable!() };
            change(batch);
        };
        edit("edited", |batch| (0..700).step_by(3).for_each(|id| nudge(id, batch.get_mut(id).unwrap())));
        edit("edited", |batch| _ = batch.push(Instance::at([5e6, 0.0, 1036.0])));
        edit("rebuilt", |batch| *batch = batch.iter().map(|it| *it.1).collect());
        ["rebuilt", "dynamic", "impostors"]
            .into_iter()
            .for_each(|key| edit(key, |batch| batch.update(nudge)));
        canvas.headless().set_hosted(is_hosted);
        let picture = canvas.headless().render_after(&earlier, &scene).unwrap();
        assert!(scene.placed().iter().all(|placed| picture.covered_by(&placed.key) > 10));
        assert_reprojects(&picture, [&earlier, &scene]);
        earlier = scene;
    }
}

fn objects_are_followed_by_their_keys(path: Path) {
    let (cube, spots) = (Model::cube(), cloud(5, 40, 6.0));
    let state = |ids: &mut dyn Iterator<Item = usize>, is_nudged: bool| {
        let mut scene = Scene::new(Camera::look_at([0, 0, 14], [0; 3]));
        for id in ids {
            let mut instance = *spots.get(id).unwrap();
            if is_nudged && id % 4 > 0 {
                nudge(id, &mut instance);
            }
            scene.place(id, &cube, instance).receives_shadows(!is_nudged || id % 3 > 0);
        }
        scene
    };
    let (earlier, scene) = (state(&mut (0..30), false), state(&mut (5..40).rev(), true));
    assert_reprojects(
        &Canvas::new(path).headless().render_after(&earlier, &scene).unwrap(),
        [&earlier, &scene],
    );
}

fn instances_in_a_buffer_move(path: Path) {
    let stated = |shift: f32| {
        let floats: Vec<f32> = (0..40)
            .flat_map(|id| {
                [(id % 8) as f32 * 2.0 - 8.0 + shift * (id % 3) as f32, (id / 8) as f32 * 2.0 - 4.0, 0.0]
            })
            .collect();
        let buffer = crate::instances::buffer_of(path, &floats, wgpu::BufferUsages::STORAGE);
        let empty = Scene::new(Camera::look_at([0, 0, 12], [0; 3]));
        let on_gpu = with(empty.clone(), &Model::cube(), GpuInstances::new(buffer, Layout::Position, 40));
        [on_gpu, with(empty, &Model::cube(), Population::new(Layout::Position, &floats))]
    };
    let ([earlier, earlier_twin], [scene, twin]) = (stated(0.0), stated(0.4));
    assert_reprojects(
        &Canvas::new(path).headless().render_after(&earlier, &scene).unwrap(),
        [&earlier_twin, &twin],
    );
}

/// It writes each point's UV into its normal, so that the point can be found again in an earlier picture.
const PAINTED: &str = "
struct Uniforms { lean: vec4f }
fn leaning(height: f32) -> f32 { return uniforms.lean.x * height + uniforms.lean.y * time(); }
fn vertex(v: Vertex) -> Vertex { var moved = v; moved.position.x += leaning(v.position.y); return moved; }
fn surface(s: Surface) -> Surface { var t = s; t.normal = normalize(vec3f(s.uv, 1.0)); return t; }";

/// Each covered pixel's UV, from `PAINTED`'s normals.
fn uvs(picture: &Picture) -> Vec<Option<Vec2>> {
    picture
        .normals
        .as_ref()
        .unwrap()
        .iter()
        .map(|&[u, v, one]| (one > 0.0).then(|| Vec2::new(u, v) / one))
        .collect()
}

/// Follows each pixel's motion back into the earlier picture, and finds how many pixels away its own UV lies.
fn misses(earlier: &Picture, picture: &Picture) -> Vec<(f32, f32)> {
    let then = uvs(earlier);
    let miss = |(index, uv): (usize, Option<Vec2>)| {
        let motion = Vec2::from(picture.motion.as_ref().unwrap()[index]);
        let spot = centre(index) - motion - 0.5;
        let first = spot.y.floor() as usize * 96 + spot.x.floor() as usize;
        let [a, b, c, d] = [0, 1, 96, 97].map(|step| then.get(first + step).copied().flatten());
        let (a, across, down) = (a?, b? - a?, c? - a?);
        let steps = glam::Mat2::from_cols(across, down);
        // Only within one triangle is the earlier picture linear.
        let is_linear = (steps.inverse() * (d? - a - across - down)).length() < 0.03;
        is_linear.then_some(((steps.inverse() * (uv? - a)).distance(spot.fract()), motion.length()))
    };
    uvs(picture).into_iter().enumerate().filter_map(miss).collect()
}

/// A square with UVs, whose top follows a joint.
fn bending_card() -> Model {
    let quad = Model::quad();
    let mesh = &quad.parts()[0].mesh;
    let mut vertices = Vertices::clone(mesh.vertices());
    vertices.joints = vertices.positions.iter().map(|p| [u16::from(p[1] > 0.0), 0, 0, 0]).collect();
    vertices.weights = vec![[1.0, 0.0, 0.0, 0.0]; vertices.positions.len()];
    let mut builder = Model::builder();
    let (slot, joints) = (
        builder.material(Material::default()),
        ["root", "top"].map(|name| builder.node(Node::new(name, None, Vec3::ZERO))),
    );
    let skin = builder.skin(Skin::new(joints.into(), vec![glam::Mat4::IDENTITY; 2]));
    let mut part = Part::new(Mesh::new(vertices, mesh.indices().to_vec()).unwrap(), slot);
    part.skin = Some(skin);
    builder.part(part);
    builder.clip(Clip::new(
        "lean",
        vec![Channel::new(
            joints[1],
            Property::Translation,
            Interpolation::Linear,
            vec![0.0, 4.0],
            vec![0.0, 0.0, 0.0, 0.4, 0.1, 0.0],
        )],
    ));
    builder.build().unwrap()
}

fn deformed_things_move_as_their_surfaces_do(path: Path) {
    let (bending, mut canvas) = (bending_card(), Canvas::new(path));
    let painted = |lean: [f32; 4]| Shader::new(PAINTED).with_uniforms(&lean).with_padding(1.0);
    type Change<'a> = &'a dyn Fn(&mut Scene, f32);
    let cases: [(&str, Change<'_>); 8] = [
        ("wind", &|scene, _| {
            (scene.wind, it(scene).style.sway) = (Some(Wind::new(Vec3::X, 15.0)), Some(1.0))
        }),
        ("a hook's time", &|scene, _| _ = it(scene).shader(&painted([0.0, 0.1, 0.0, 0.0]))),
        ("a hook's uniforms", &|scene, t| _ = it(scene).shader(&painted([0.3 * t, 0.0, 0.0, 0.0]))),
        ("a clip", &|scene, _| _ = it(scene).play(Playback::of(0))),
        ("a thing's clip time", &|scene, t| {
            it(scene).play(Playback::of(0).at(2.0 * t).speed(0.0)).placement =
                Batch::from_iter([sized(40.0)]).into()
        }),
        ("an instance's clip time", &|scene, t| _ = it(scene).play(Playback::of(0).at(2.0 * t).speed(0.0))),
        ("a held pose", &|scene, t| _ = it(scene).pose(bending.pose_at(0, 2.0 * t))),
        ("a billboard", &|scene, t| {
            it(scene).billboard(Billboard::Facing).placement = Instance::at([15, 0, 0]).scale(40.0).into();
            scene.camera = Camera::look_at([60.0 * t, 0.0, 100.0], [0; 3]).orthographic(64.0);
        }),
    ];
    canvas.headless().set_normals(true);
    for (name, change) in cases {
        let [earlier, scene] = [0.2, 1.0].map(|time| {
            let mut scene = with(chart(), &bending, sized(40.0));
            it(&mut scene).shader(&painted([0.0; 4]));
            scene.time = time.into();
            change(&mut scene, time);
            scene
        });
        let found =
            misses(&canvas.draw(&earlier), &canvas.headless().render_after(&earlier, &scene).unwrap());
        let (worst, moving) =
            (found.iter().map(|it| it.0).fold(0.0, f32::max), found.iter().filter(|it| it.1 > 1.0).count());
        assert!(
            worst < 0.1 && moving > 300,
            "{name}: {worst} pixels out, and {moving} of {} move",
            found.len()
        );
    }
}

fn a_still_scene_has_none_and_the_sky_turns(path: Path) {
    let (mut canvas, earlier) = (Canvas::new(path), landscape());
    let still = canvas.headless().render_after(&earlier, &earlier).unwrap();
    assert!(still.motion.unwrap().as_flattened().iter().all(|pixels| pixels.abs() < 0.01));
    assert_eq!(canvas.draw(&earlier).motion, None);

    let [earlier, scene] = [0, 1].map(|x| Scene::new(Camera::look_at([9 * x, 0, 0], [10 * x, x, -20])));
    let motion = canvas.headless().render_after(&earlier, &scene).unwrap().motion.unwrap();
    for (index, &found) in motion.iter().enumerate() {
        let direction = scene.camera.ray(centre(index).into(), SIZE).direction;
        assert!((centre(index) - pixel_of(&earlier.camera, direction * 1e6)).distance(found.into()) < 0.1);
    }
}
