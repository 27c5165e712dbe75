//! Part masks, sockets, and agents in a user's buffer.

use throng::glam::{Quat, Vec3};
use throng::*;

use crate::instances::buffer_of;
use crate::{canvas::*, fixtures::*, pictures::*};

test_on_every_path!(
    a_mask_draws_what_the_model_without_those_parts_does,
    a_socket_follows_its_joint_with_its_holders_id,
    what_a_socket_holds_moves_in_the_motion_vectors,
    a_socket_that_cannot_be_held_says_why,
    an_instance_fades_from_what_its_thing_plays,
);
test_with_gpu_culling!(
    agents_draw_as_a_batch_does,
    agents_are_counted_on_the_gpu_and_keep_their_ids,
    the_wgsl_sets_playbacks_as_rust_does,
    agents_and_sockets_cross_pages,
    an_agent_that_is_hidden_whole_keeps_what_it_holds,
    a_count_that_cannot_be_read_says_why,
);

const STORAGE: wgpu::BufferUsages = wgpu::BufferUsages::STORAGE;
const LIVERY: &str =
    "fn surface(s: Surface) -> Surface { var t = s; t.colour *= instance_data().rgb; return t; }";

fn parade() -> Scene {
    let mut scene = Scene::new(Camera::look_at([0.0, 3.0, 4.5], [0.0, 0.8, 0.0]));
    (scene.time, scene.sun) = (1.7, Some(Sun::default().shadows(20.0)));
    scene.place("ground", &level_ground(40.0), Instance::default());
    scene
}

fn soldiers() -> Vec<Instance> {
    let masks = [&[][..], &["helmet"], &["shield"], &["helmet", "shield"]]
        .map(|names| Model::soldier().part_mask(names).unwrap());
    let soldier = |id: usize| {
        let playback = match id % 3 {
            0 => Playback::of(id / 3).at(0.3).blend(2, 0.4),
            1 => Playback::NONE.at(0.2).speed(1.5),
            _ => Playback::NONE.fade_to(Playback::of(3).once(), 1.2, 0.8),
        };
        let at = Instance::at([(id % 3) as f64 * 1.6 - 1.6, 0.0, (id / 3) as f64 * -1.6 + 1.0])
            .yaw(id as f32)
            .scale(1.1);
        at.play(playback).hide(masks[id % 4]).colour([1.0, 0.5 + 0.1 * id as f32, 0.5]).data([
            0.2 * id as f32,
            1.0,
            0.5,
            0.0,
        ])
    };
    (0..6).map(soldier).collect()
}

fn armed(placement: impl Into<Placement>) -> Scene {
    let (mut scene, livery) = (with(parade(), &Model::soldier(), placement), Shader::new(LIVERY));
    it(&mut scene).play(Playback::of(2).at(0.1)).shader(&livery);
    let socket =
        Socket::on("it", "right hand").offset(Instance::at([0.0, 0.1, 0.0]).stretch([8.0, 1.0, 4.0]));
    scene
        .place("swords", &Model::sword(), socket.hidden_with(Model::soldier().part_mask(["helmet"]).unwrap()))
        .shader(&livery);
    scene
}

fn agents(path: Path, agents: &[Agent]) -> GpuInstances {
    GpuInstances::new(
        buffer_of(path, bytemuck::cast_slice(agents), STORAGE),
        Layout::Agent,
        agents.len() as u32,
    )
}

fn a_mask_draws_what_the_model_without_those_parts_does(path: Path) {
    let mut still = Model::builder();
    let slot = still.material(matte());
    for (name, x) in [("left", -0.4), ("right", 0.4)] {
        let node = still.node(Node::new(name, None, Vec3::new(x, 1.0, 0.0)));
        still.part(Part::new(Model::cube().parts()[0].mesh.clone(), slot).with_node(node));
    }
    for (model, name, level) in [
        (Model::soldier(), "shield", 0),
        (Model::soldier(), "shield", 3),
        (still.build().unwrap(), "left", 0),
    ] {
        let (mask, playback) = (
            model.part_mask([name]).unwrap(),
            if model.is_animated() { Playback::of(0) } else { Playback::NONE },
        );
        let [shown, hidden] = [-1, 1].map(|x| Instance::at([x, 0, 1]).play(playback));
        let drawn = |masks: [u32; 2]| {
            let mut scene =
                with(parade(), &model, Batch::from_iter([shown.hide(masks[0]), hidden.hide(masks[1])]));
            it(&mut scene).level(level);
            draw(path, &scene)
        };
        let mut apart = parade();
        apart.place("shown", &model, shown).level(level);
        apart.place("hidden", &model, hidden).level(level).hide([name]);
        let (masked, apart, whole) = (drawn([0, mask]), draw(path, &apart), drawn([0, 0]));
        assert_alike(&masked, &apart, 0.001);
        assert!(
            difference(&masked, &whole) > 0.003
                && apart.counters().triangles_drawn < whole.counters().triangles_drawn
        );
    }
}

fn a_socket_follows_its_joint_with_its_holders_id(path: Path) {
    // Enough for the batch to be sorted, so that slots are not IDs.
    let far = (0..600).map(|id| Instance::at([f64::from(id % 7) * 30.0 - 90.0, 0.0, 50.0 + f64::from(id)]));
    let mut batch: Batch = far.chain(soldiers()).collect();
    batch.remove(602);
    for placement in [Placement::from(&batch), batch.clone().dynamic().into(), soldiers()[0].into()] {
        let scene = armed(placement);
        let (mut by_hand, helmet) = (scene.clone(), Model::soldier().part_mask(["helmet"]).unwrap());
        let copy = |id| {
            let holder = scene.get("it")?.instance(id).filter(|holder| holder.hidden & helmet == 0)?;
            let joint = scene.joint("it", id, "right hand")?;
            let mut copy = Instance::at(joint.transform_point3([0.0, 0.1, 0.0].into())).data(holder.data);
            copy.basis = joint.matrix3.as_mat3();
            Some(copy.stretch([8.0, 1.0, 4.0]))
        };
        let out_of_sight = Instance::at([0, 0, 1000]);
        by_hand.get_mut("swords").unwrap().placement =
            Batch::from_fn(606, |id| copy(id).unwrap_or(out_of_sight)).into();
        let (held, by_hand) = (draw(path, &scene), draw(path, &by_hand));
        assert_alike(&held, &by_hand, 0.002);
        let strays = held.owners().into_iter().zip(by_hand.owners()).filter(|(a, b)| a != b).count();
        assert!(held.covered_by("swords") > 10 && strays < 4, "{strays} of {}", held.covered_by("swords"));
    }
}

fn what_a_socket_holds_moves_in_the_motion_vectors(path: Path) {
    let mut canvas = Canvas::new(path);
    let mut scenes = [1.7, 1.75].map(|time| {
        let mut scene = armed(Batch::from_iter(soldiers()));
        scene.time = time;
        scene
    });
    let held = canvas.headless().render_after(&scenes[0], &scenes[1]).unwrap();
    for scene in &mut scenes {
        let swords = [0, 2, 4].map(|id| {
            let joint = glam::DMat4::from(scene.joint("it", id, "right hand").unwrap());
            Instance::from(joint * glam::DMat4::from_translation([0.0, 0.1, 0.0].into()))
                .stretch([8.0, 1.0, 4.0])
        });
        scene.get_mut("swords").unwrap().placement = Batch::from_iter(swords).into();
    }
    assert_moves_alike(&held, &canvas.headless().render_after(&scenes[0], &scenes[1]).unwrap(), "swords");
}

#[track_caller]
fn assert_moves_alike(found: &Picture, expected: &Picture, key: &str) {
    let (owners, motions) =
        ([found, expected].map(Picture::owners), [found, expected].map(|it| it.motion.as_ref().unwrap()));
    let is_its = |&at: &usize| owners.iter().all(|it| it[at].as_ref().is_some_and(|it| it.0 == key.into()));
    let pairs: Vec<_> =
        (0..owners[0].len()).filter(is_its).map(|at| motions.map(|it| glam::Vec2::from(it[at]))).collect();
    assert!(pairs.iter().filter(|pair| pair[1].length() > 0.3).count() > 10);
    assert!(pairs.iter().filter(|[a, b]| a.distance(*b) > 0.1).count() < 3, "{pairs:?}");
}

fn a_socket_that_cannot_be_held_says_why(path: Path) {
    for (socket, words) in [
        (Socket::on("nobody", "head"), ["nobody", "not in the scene"]),
        (Socket::on("it", "tail"), ["`tail`", "`right hand`"]),
        (Socket::on("swords", "head"), ["swords", "must be an object"]),
        (Socket::on("it", "head").offset(sized(0.0)), ["offset", "scale of 0"]),
    ] {
        let mut scene = armed(Batch::from_iter(soldiers()));
        scene.place("hat", &Model::cube(), socket);
        let picture = Canvas::new(path).draw_with_notes(&scene);
        assert_note(&picture, Severity::Error, &words);
        assert!(picture.covered_by("swords") > 0);
    }
    let mut scene = armed(Batch::from_iter(soldiers()));
    it(&mut scene).visible(false);
    assert_eq!(draw(path, &scene).covered_by("swords"), 0);
}

fn an_instance_fades_from_what_its_thing_plays(path: Path) {
    let (own, march) = (Playback::NONE.at(0.3).fade_to(Playback::of(3).once(), 1.5, 0.8), Playback::of(0));
    let mut canvas = Canvas::new(path);
    for outer in [
        march.fade_to(Playback::of(2), 1.0, 0.2),
        march.fade_to(Playback::of(2), 9.0, 0.2),
        march.blend(2, 0.9),
    ] {
        let [found, expected] = [(own, outer), (own.within(outer), Playback::NONE)].map(|(own, outer)| {
            let mut scene = with(parade(), &Model::soldier(), Batch::from_iter([sized(2.0).play(own)]));
            it(&mut scene).play(outer);
            canvas.draw(&scene)
        });
        assert_alike(&found, &expected, 0.001);
    }
}

fn an_agent_that_is_hidden_whole_keeps_what_it_holds(path: Path) {
    let mut builder = Model::builder();
    let (slot, body) = (builder.material(matte()), builder.node(Node::new("body", None, Vec3::Y)));
    builder.node(Node::new("right hand", Some(body), Vec3::Y));
    builder.part(Part::new(Model::cube().parts()[0].mesh.clone(), slot).with_node(body));
    let figure = builder.build().unwrap();
    let pair = [-1, 1].map(|x| Instance::at([x, 0, 1]).hide(u32::from(x > 0)));
    let [found, expected] =
        [agents(path, &pair.map(Agent::from)).into(), Placement::from(Batch::from_iter(pair))].map(
            |placement| {
                let mut scene = with(parade(), &figure, placement);
                scene.place("balls", &Model::sphere(), Socket::on("it", "right hand"));
                draw(path, &scene)
            },
        );
    assert_alike(&found, &expected, 0.001);
    assert!(
        found.owners().contains(&Some(("balls".into(), 1)))
            && !found.owners().contains(&Some(("it".into(), 1)))
    );
}

fn agents_draw_as_a_batch_does(path: Path) {
    let mut canvas = Canvas::new(path);
    let before = soldiers();
    let turned = |it: &Instance| it.rotate(Quat::from_rotation_x(0.2)).play(it.playback.at(0.5));
    let after: Vec<_> = before.iter().map(turned).collect();
    let as_agents =
        |all: &[Instance]| armed(agents(path, &all.iter().map(|&it| it.into()).collect::<Vec<_>>()));
    let found = canvas.headless().render_after(&as_agents(&before), &as_agents(&after)).unwrap();
    let [earlier, scene] = [before, after].map(|all| armed(Batch::from_iter(all)));
    let expected = canvas.headless().render_after(&earlier, &scene).unwrap();
    assert!(found.report.notes.is_empty(), "{}", found.report.notes);
    assert_alike(&found, &expected, 0.002);
    assert!(found.owners().into_iter().zip(expected.owners()).filter(|(a, b)| a != b).count() < 4);
    ["it", "swords"].into_iter().for_each(|key| assert_moves_alike(&found, &expected, key));
}

fn agents_are_counted_on_the_gpu_and_keep_their_ids(path: Path) {
    let agent = |id: u32, y: f64| {
        let mut agent = Agent::from(Instance::at([f64::from(id) * 20.0 - 30.0, y, 0.0]).scale(8.0));
        agent.id = id;
        agent
    };
    let scene = |all: [Agent; 4], count: u32| {
        let counter = buffer_of(path, &[f32::from_bits(count); 80], STORAGE);
        with(chart(), &card(), agents(path, &all).counted_by(counter, 260))
    };
    // The second has died, and the last has taken its place in the buffer.
    let earlier = scene([0, 1, 2, 3].map(|id| agent(id, 0.0)), 900);
    let picture = Canvas::new(path)
        .headless()
        .render_after(&earlier, &scene([0, 3, 2, 1].map(|id| agent(id, 2.0)), 3))
        .unwrap();
    let shown = [-30, -10, 10, 30].map(|x| picture.owners()[picture.index(x, 2)].as_ref().map(|it| it.1));
    assert_eq!(shown, [Some(0), None, Some(2), Some(3)]);
    let moved = picture.motion.as_ref().unwrap()[picture.index(30, 2)];
    assert!(glam::Vec2::from(moved).distance([0.0, -2.0].into()) < 0.1, "{moved:?}");

    let points = buffer_of(path, &[-20.0, 0.0, 0.0, 8.0, 20.0, 0.0, 0.0, 8.0, f32::from_bits(1)], STORAGE);
    let counted = GpuInstances::new(points.clone(), Layout::PositionScale, 2).counted_by(points, 32);
    assert_eq!(draw(path, &with(chart(), &card(), counted)).covered(), 64);
}

fn the_wgsl_sets_playbacks_as_rust_does(path: Path) {
    const STEER: &str = "
        @group(0) @binding(0) var<storage, read_write> agents: Trio;
        struct Trio { plain: ThrongAgent, packed: array<ThrongPackedAgent, 2> }
        @compute @workgroup_size(3) fn steer(@builtin(local_invocation_index) id: u32) {
            let start = throng_later(vec2u(31536000u, 0u), -0.25);
            var agent = throng_agent(vec3f(f32(id) * 1.6 - 1.6, 0.0, 1.0));
            agent.rotation = throng_yaw(1.0);
            agent.playback = throng_blend(throng_loop(0u, start), 2u, 0.75);
            for (var fades = 0u; fades < id; fades++) {
                agent.playback = throng_fade_to(agent.playback, throng_once(3u - fades, throng_later(start, 0.5 * f32(fades))), 0.875);
            }
            agent.scale = 0.5 + 0.125 * f32(throng_clip(agent.playback)) + 0.5 * throng_clip_time(agent.playback, throng_later(start, 0.75));
            if id == 0u { agents.plain = agent; } else { agents.packed[id - 1u] = throng_packed(agent); }
        }";
    let (device, buffer) = (path.gpu().device(), buffer_of(path, &[0.0; 96], STORAGE));
    let source = wgpu::ShaderSource::Wgsl([Agent::WGSL, STEER].concat().into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    path.gpu().queue().submit([encoder.finish()]);

    let start = 31_535_999.75;
    let blend = Playback::of(0).starting(start).blend(2, 0.75);
    let fade = blend.fade_to(Playback::of(3).once(), start, 0.875);
    let all =
        [(blend, 0.875), (fade, 1.25), (fade.fade_to(Playback::of(2).once(), start + 0.5, 0.875), 0.875)];
    let batch = Batch::from_fn(3, |id| {
        Instance::at([id as f64 * 1.6 - 1.6, 0.0, 1.0]).yaw(1.0).play(all[id].0).scale(all[id].1)
    });
    let [found, expected] =
        [GpuInstances::new(buffer, Layout::Agent, 3).into(), Placement::from(batch)].map(|placement| {
            let mut scene = with(parade(), &Model::soldier(), placement);
            scene.time = start + 0.75;
            draw(path, &scene)
        });
    assert!(found.covered_by("it") > 100);
    assert_alike(&found, &expected, 0.001);
}

fn agents_and_sockets_cross_pages(path: Path) {
    let mut builder = Model::builder();
    let slot = builder.material(unlit());
    builder.node(Node::new("side", None, Vec3::X));
    builder.part(Part::new(Model::quad().parts()[0].mesh.clone(), slot));
    // A page holds 768 of them, and a binding of their buffer fewer.
    let (model, count) = (builder.build().unwrap(), 2000);
    let agent = |index: u32| {
        let id = count - 1 - index;
        let mut agent =
            Agent::from(Instance::at([f64::from(id % 48 * 2) - 47.5, f64::from(id / 48) - 20.5, 0.0]));
        agent.id = id;
        agent
    };
    let small = path.private_gpu(|limits| limits.max_storage_buffer_binding_size = 1 << 16);
    let all: Vec<Agent> = (0..count).map(agent).collect();
    let descriptor = wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(&all),
        usage: STORAGE,
    };
    let buffer = wgpu::util::DeviceExt::create_buffer_init(small.device(), &descriptor);
    let mut scene = with(chart(), &model, GpuInstances::new(buffer, Layout::Agent, count));
    scene.place("held", &card(), Socket::on("it", "side"));
    let mut canvas = Canvas::on(&small, path, SIZE);
    let picture = canvas.set(|settings| settings.occlusion = false).draw_with_notes(&scene);
    let owners = picture.owners();
    for id in 0..count as i32 {
        let at = picture.index(id % 48 * 2 - 48, id / 48 - 21);
        let expected = ["it", "held"].map(|key| Some((key.into(), id as usize)));
        assert_eq!(owners[at..at + 2], expected, "{}", picture.report.notes);
    }
}

fn a_count_that_cannot_be_read_says_why(path: Path) {
    let (one, counter) = (agents(path, &[sized(8.0).into()]), |usage| buffer_of(path, &[0.0; 4], usage));
    for (counted, words) in [
        (one.clone().counted_by(7, 0), ["count's buffer", "not a `wgpu::Buffer`"]),
        (one.clone().counted_by(counter(wgpu::BufferUsages::UNIFORM), 0), ["count's buffer", "STORAGE"]),
        (one.clone().counted_by(counter(STORAGE), 2), ["offset", "multiple of 4"]),
        (one.counted_by(counter(STORAGE), 16), ["byte 16", "has 16"]),
    ] {
        assert_note(
            &Canvas::new(path).draw_with_notes(&with(chart(), &card(), counted)),
            Severity::Error,
            &words,
        );
    }
}
